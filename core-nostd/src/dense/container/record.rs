//! Records: everything in an archive but its header.

use crate::Isa;
use crate::bytes::{array_at, u32_at};
use crate::checksum::checksum;
use crate::dense::Rule;
use crate::dense::kind::Kind;
use crate::entropy::leb;

/// The ids of the records that frame the blocks.
pub mod id {
    /// Added to a kind's id, it gives that of the kind's shared records.
    pub const SHARED: u8 = 0x40;
    /// The start of a member.
    pub const MEMBER: u8 = 0xF5;
    /// The places of a member's blocks.
    pub const INDEX: u8 = 0xF6;
    /// A member's sequence index.
    pub const SEQUENCES: u8 = 0xF7;
    /// The list of members.
    pub const DIRECTORY: u8 = 0xF8;
}

/// The largest block.
pub const MAX_BLOCK_SIZE: u32 = 64 << 20;
/// The largest payload of a shared record or of a member record.
pub const MAX_SHARED_LEN: u64 = 1 << 20;
/// The bytes of a stored offset.
pub const OFFSET_LEN: usize = 6;
/// Every offset and size is below this.
pub const OFFSET_LIMIT: u64 = 1 << (8 * OFFSET_LEN);
/// The longest head: an id and three numbers.
pub const MAX_HEAD_LEN: usize = 1 + 3 * leb::MAX_LEN;
/// The bytes of the checksum that ends a record.
pub const CHECK_LEN: usize = 4;
/// The most that a record adds to its payload.
pub const MAX_FRAME_LEN: usize = MAX_HEAD_LEN + CHECK_LEN;

/// Spans that are multiples of this are stored short.
const SPAN_UNIT: u64 = 4096;

/// What a record is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A block, of any kind.
    Block,
    /// What the blocks of a kind share.
    Shared,
    /// [`id::MEMBER`].
    Member,
    /// [`id::INDEX`].
    Index,
    /// [`id::SEQUENCES`].
    Sequences,
    /// [`id::DIRECTORY`].
    Directory,
}

/// The checked front of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    id: u8,
    role: Role,
    number: u64,
    span: u32,
    stored: u64,
    head_len: usize,
}

impl Head {
    /// The head at the start of `bytes`. If they end within it, the archive is cut short.
    #[inline]
    pub fn parse(bytes: &[u8]) -> Result<Self, Rule> {
        let (&id, mut rest) = bytes.split_first().ok_or(Rule::C3)?;
        let role = match id {
            0x01..0x20 => Role::Block,
            0x41..0x60 => Role::Shared,
            id::MEMBER => Role::Member,
            id::INDEX => Role::Index,
            id::SEQUENCES => Role::Sequences,
            id::DIRECTORY => Role::Directory,
            _ => return Err(Rule::C4),
        };
        let mut field = || {
            let fault = if rest.len() < leb::MAX_LEN { Rule::C3 } else { Rule::C4 };
            leb::take(&mut rest).ok_or(fault)
        };
        let number = field()?;
        let span = if role == Role::Block { parse_span(field()?).ok_or(Rule::C4)? } else { 0 };
        let stored = field()?;
        let most = match role {
            Role::Block => Kind::max_payload_among(1 << id, span),
            Role::Shared | Role::Member => MAX_SHARED_LEN,
            Role::Index | Role::Sequences | Role::Directory => OFFSET_LIMIT - 1,
        };
        Rule::C4.require(number < OFFSET_LIMIT && stored <= most)?;
        Ok(Self { id, role, number, span, stored, head_len: bytes.len() - rest.len() })
    }

    crate::macros::getters! {
        /// The first byte.
        id: u8,
        /// What the record is for.
        role: Role,
        /// Its meaning depends on the role.
        number: u64,
        /// The original bytes of a block.
        span: u32,
        /// The bytes of the payload.
        stored: u64,
        /// The bytes before the payload.
        head_len: usize,
    }

    /// The bytes of the whole record.
    #[inline]
    pub fn record_len(&self) -> u64 {
        self.stored + (self.head_len + CHECK_LEN) as u64
    }
}

/// A record in memory. Its checksum is yet to be verified.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    head: Head,
    /// The head and the payload.
    covered: &'a [u8],
    check: u32,
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`.
    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Rule> {
        let head = Head::parse(bytes)?;
        Rule::C3.require(head.record_len() <= bytes.len() as u64)?;
        let covered = &bytes[..head.record_len() as usize - CHECK_LEN];
        Ok(Self { head, covered, check: u32_at(bytes, covered.len()) })
    }

    crate::macros::getters! {
        /// Its front.
        head: Head,
        /// Its stored checksum.
        check: u32,
    }

    /// What lies between the head and the checksum.
    #[inline]
    pub fn payload(&self) -> &'a [u8] {
        &self.covered[self.head.head_len..]
    }

    /// Whether it matches its checksum. The `seed` is its offset in the archive, and for a block
    /// that plus its member's start in the original.
    #[inline]
    pub fn is_intact(&self, isa: Isa, seed: u64) -> bool {
        check(isa, seed, self.covered) == self.check
    }
}

/// The longest record of a block with this `span`, in a member that has these `kinds`.
#[inline]
pub const fn max_record_len(span: u32, kinds: u32) -> u64 {
    Kind::max_payload_among(kinds, span) + MAX_FRAME_LEN as u64
}

/// The checksum of a record or of the header.
#[inline]
pub fn check(isa: Isa, seed: u64, covered: &[u8]) -> u32 {
    checksum(isa, seed, covered) as u32
}

/// The number that stands for a block's length.
pub fn span_code(len: u32) -> u64 {
    let len = u64::from(len);
    if len.is_multiple_of(SPAN_UNIT) { 2 * len / SPAN_UNIT } else { 2 * len + 1 }
}

/// The length that `code` stands for, if a block may have it.
#[inline]
pub fn parse_span(code: u64) -> Option<u32> {
    let len = (code / 2).checked_mul(if code.is_multiple_of(2) { SPAN_UNIT } else { 1 })?;
    (1..=MAX_BLOCK_SIZE.into()).contains(&len).then_some(len as u32)
}

/// The stored offset at `at`.
#[inline]
pub fn offset_at(bytes: &[u8], at: usize) -> u64 {
    let [a, b, c, d, e, f] = array_at(bytes, at);
    u64::from_le_bytes([a, b, c, d, e, f, 0, 0])
}

/// An offset as it is stored.
pub fn offset_bytes(offset: u64) -> [u8; OFFSET_LEN] {
    array_at(&offset.to_le_bytes(), 0)
}
