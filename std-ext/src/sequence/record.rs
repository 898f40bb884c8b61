//! A record that a lookup has found, and how messages name one.

use std::ops::Range;

use apexz_core::low_level::sequence::Location;

/// A sequence or a read. It is small: [`bases`](super::Sequences::bases) fetches what it stands for.
#[derive(Clone, Debug, Eq)]
pub struct Record {
    pub(super) name: Vec<u8>,
    pub(super) location: Location,
    /// Its text if that is short and the lookup had decoded it anyway, or nothing.
    pub(super) text: Vec<u8>,
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.location == other.location
    }
}

impl Record {
    /// The first word of the header line.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Its place in the file, from 0.
    pub fn number(&self) -> u64 {
        self.location.number
    }

    /// The number of bases.
    pub fn len(&self) -> u64 {
        self.location.len
    }

    /// Whether it has no bases.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// This range of the original, if the record holds it.
    pub(super) fn held(&self, range: Range<u64>) -> Option<&[u8]> {
        part(&self.text, self.location.text.start, range)
    }
}

/// `range` of the original, if it lies within `text`, which starts at `offset`.
pub(super) fn part(text: &[u8], offset: u64, range: Range<u64>) -> Option<&[u8]> {
    let index = |at: u64| usize::try_from(at.checked_sub(offset)?).ok();
    text.get(index(range.start)?..index(range.end)?)
}

/// A name or region as messages show it: in quotes, cut short, and harmless to a terminal.
pub fn quoted(text: &[u8]) -> String {
    const MAX_LEN: usize = 200;
    let shown = String::from_utf8_lossy(&text[..text.len().min(MAX_LEN)]);
    // The tables that tell which characters print would be a twenty-fifth of the browser module.
    let shown: String = match cfg!(target_family = "wasm") {
        true => shown.chars().flat_map(char::escape_default).collect(),
        false => shown.escape_debug().collect(),
    };
    format!("'{shown}{}'", if text.len() > MAX_LEN { "…" } else { "" })
}
