//! Writes the numbers and lists of a payload, in simple forms or in drawn ones.

use rand::rngs::SmallRng;

use super::fields::Fields;
use super::list;
use crate::bytes::leb;
use crate::draw::Draw;

pub(super) struct Writer<'a> {
    /// It also draws what no rule binds, such as spare bits.
    pub(super) rng: &'a mut SmallRng,
    is_plain: bool,
    pub(super) fields: Fields,
}

impl<'a> Writer<'a> {
    pub(super) fn plain(rng: &'a mut SmallRng) -> Self {
        Self { rng, is_plain: true, fields: Fields::default() }
    }

    pub(super) fn drawn(rng: &'a mut SmallRng) -> Self {
        Self { is_plain: false, ..Self::plain(rng) }
    }

    /// A `leb` of at most five bytes.
    pub(super) fn number(&mut self, name: &'static str, value: usize) {
        self.fields.push(name, if self.is_plain { leb(value, 1) } else { self.rng.leb(value, 5) });
    }

    /// The length of `bytes`, and those.
    pub(super) fn sized(&mut self, name: &'static str, bytes: &[u8]) {
        self.number(name, bytes.len());
        self.fields.field(name).extend(bytes);
    }

    pub(super) fn values(&mut self, name: &'static str, values: &[u32]) {
        let list = if self.is_plain { list::plain(values) } else { list::draw(self.rng, values) };
        self.fields.push(name, list);
    }

    /// A list for each column, unless there are no `rows`.
    pub(super) fn columns<const N: usize>(&mut self, names: [&'static str; N], rows: &[[u32; N]]) {
        for (i, name) in names.into_iter().enumerate().filter(|_| !rows.is_empty()) {
            self.values(name, &rows.iter().map(|row| row[i]).collect::<Vec<_>>());
        }
    }
}
