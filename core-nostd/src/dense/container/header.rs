//! The header of an archive.

use super::record::{OFFSET_LEN, check, offset_at, offset_bytes};
use crate::bytes::{put, u32_at};
use crate::codec::DENSE_MAGIC;
use crate::dense::Rule;
use crate::{Isa, Result, Source};

/// The bytes of a header.
pub const HEADER_LEN: usize = 16;
/// The format's version.
pub const VERSION: u8 = 1;

const END_AT: usize = 6;
const CHECK_AT: usize = END_AT + OFFSET_LEN;

/// What a header says. The default is that of a new archive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The length of the archive, once an append has set it. With 0, the first directory ends it.
    pub end: u64,
}

impl Header {
    /// Checks a header.
    pub fn parse(bytes: &[u8; HEADER_LEN]) -> Result<Self, Rule> {
        let is_intact = check(Isa::PORTABLE, 0, &bytes[..CHECK_AT]) == u32_at(bytes, CHECK_AT);
        Rule::C1.require(bytes.starts_with(&DENSE_MAGIC) && is_intact)?;
        Rule::C2.require(bytes[DENSE_MAGIC.len()..END_AT] == [VERSION, 0])?;
        Ok(Self { end: offset_at(bytes, END_AT) })
    }

    /// Checks the header at `base`.
    pub fn read(source: Source<'_>, base: u64) -> Result<Self> {
        Rule::C3.require(base + HEADER_LEN as u64 <= source.size())?;
        let mut bytes = [0; HEADER_LEN];
        source.copy(base, &mut bytes)?;
        Ok(Self::parse(&bytes)?)
    }

    /// The header as it is stored.
    pub fn to_bytes(self) -> [u8; HEADER_LEN] {
        let mut bytes = [0; HEADER_LEN];
        put(&mut bytes, 0, DENSE_MAGIC);
        put(&mut bytes, DENSE_MAGIC.len(), [VERSION]);
        put(&mut bytes, END_AT, offset_bytes(self.end));
        let check = check(Isa::PORTABLE, 0, &bytes[..CHECK_AT]);
        put(&mut bytes, CHECK_AT, check.to_le_bytes());
        bytes
    }

    /// Whether it makes a directory the archive's last, if that ends at `end` and follows `earlier`
    /// others.
    pub fn commits(self, end: u64, earlier: u64) -> bool {
        if self.end == 0 { earlier == 0 } else { self.end == end }
    }
}
