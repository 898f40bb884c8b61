//! Takes the payload of a block apart.

use super::packed::Packed;
use super::script::Script;
use super::values::{Column, take_count, take_leb};
use crate::dense::Rule;
use crate::dense::kind::Kind;
use crate::entropy::fields::Fields;

/// The bits of a payload's first byte.
pub mod flag {
    /// Later blocks may copy its literals.
    pub const POOL: u8 = 1;
    /// Later blocks may copy its bases.
    pub const FOUNDER: u8 = 2;
    /// Its script has patches.
    pub const PATCHES: u8 = 4;
    /// Some of its bases are in lower case.
    pub const CASE: u8 = 8;
    /// Some of its letters are no bases.
    pub const OTHERS: u8 = 16;
    /// Its text is more than one stretch of even lines.
    pub const BREAKS: u8 = 32;
}

/// The largest span of a `copies` block, and of a source.
pub const MAX_COPIES_LEN: usize = 256 << 10;
/// The most letters on a line.
pub const MAX_WIDTH: usize = 1 << 26;

/// The start of a payload, which is all that a copy from the pool needs.
#[derive(Clone, Copy)]
pub struct Front<'a> {
    /// A sum of [`flag`]s.
    pub flags: u8,
    /// The bases that it stores.
    pub literals: Packed<'a>,
    /// The bytes of the whole payload.
    pub stored: usize,
    kind: Kind,
    span: usize,
    rest: Fields<'a>,
}

impl<'a> Front<'a> {
    /// The start of the payload of a block of this `kind` and `span`.
    #[inline]
    pub fn parse(kind: Kind, payload: &'a [u8], span: usize) -> Result<Self, Rule> {
        let mut rest = Fields(payload);
        let (flags, len) = (rest.byte().or(Err(Rule::G1))?, take_leb(&mut rest)?);
        let is_allowed = match kind {
            Kind::Copies => span <= MAX_COPIES_LEN,
            _ => flags & (flag::FOUNDER | flag::PATCHES) == 0,
        };
        Rule::G2.require(is_allowed && flags < 2 * flag::BREAKS && len <= span)?;
        let bytes = rest.0;
        rest.bytes(len.div_ceil(4)).or(Err(Rule::G1))?;
        Ok(Self {
            flags,
            literals: Packed::new(bytes, len),
            stored: payload.len(),
            kind,
            span,
            rest,
        })
    }

    /// Whether later blocks may copy its literals.
    #[inline]
    pub fn is_in_pool(&self) -> bool {
        self.span <= MAX_COPIES_LEN && (self.kind == Kind::Bases || self.flags & flag::POOL != 0)
    }

    pub(super) fn span(&self) -> usize {
        self.span
    }

    /// The script of a `copies` block.
    #[inline]
    pub fn script(&self) -> Result<Option<Script<'a>>, Rule> {
        self.take_script(&mut { self.rest })
    }

    #[inline]
    fn take_script(&self, fields: &mut Fields<'a>) -> Result<Option<Script<'a>>, Rule> {
        (self.kind == Kind::Copies)
            .then(|| Script::parse(fields, self.flags & flag::PATCHES != 0, self.span))
            .transpose()
    }
}

/// The fields of a payload. The values of its lists are checked as they are used.
pub struct Payload<'a> {
    pub(super) front: Front<'a>,
    pub(super) script: Option<Script<'a>>,
    pub(super) case: Column<'a>,
    /// Gaps, sizes and bytes.
    pub(super) runs: [Column<'a>; 3],
    /// Those of the first stretch.
    pub(super) style: usize,
    pub(super) column: usize,
    /// Stretches, sizes and styles.
    pub(super) breaks: [Column<'a>; 3],
    pub(super) raw: &'a [u8],
}

impl<'a> Payload<'a> {
    /// The payload of a block of this `kind` and `span`.
    #[inline]
    pub fn parse(kind: Kind, payload: &'a [u8], span: usize) -> Result<Self, Rule> {
        let front = Front::parse(kind, payload, span)?;
        let (fields, has) = (&mut { front.rest }, |flag| front.flags & flag != 0);
        let script = front.take_script(fields)?;
        let [case] = take_table(fields, has(flag::CASE), span)?;
        let runs = take_table(fields, has(flag::OTHERS), span)?;
        let (style, column) = (take_leb(fields)?, take_leb(fields)?);
        let breaks = take_table(fields, has(flag::BREAKS), span)?;
        Ok(Self { front, script, case, runs, style, column, breaks, raw: fields.0 })
    }

    /// The number of its bases.
    pub fn bases(&self) -> usize {
        self.script.as_ref().map_or(self.front.literals.len(), Script::len)
    }

    pub(super) fn span(&self) -> usize {
        self.front.span
    }
}

/// Takes a count and lists of that length, if the table `is_present`.
#[inline]
fn take_table<'a, const N: usize>(
    fields: &mut Fields<'a>,
    is_present: bool,
    span: usize,
) -> Result<[Column<'a>; N], Rule> {
    let (count, mut columns) = (take_count(fields, is_present, span)?, [Column::default(); N]);
    for column in &mut columns {
        *column = Column::parse(fields, count)?;
    }
    Ok(columns)
}
