//! The kinds of block.

/// How a block is coded. It is matched exhaustively, so a new kind breaks every `match` on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// LZ77 and rANS, or the bytes as they are.
    Bytes = 1,
    /// FASTQ as columns.
    Reads = 2,
    /// FASTA with two bits for each base.
    Bases = 3,
    /// FASTA whose bases are mostly copied from earlier blocks.
    Copies = 4,
    /// Floats within an error bound, in tiles.
    Field = 5,
    /// Numbers without loss, as byte planes.
    Planes = 6,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Bytes, Self::Reads, Self::Bases, Self::Copies, Self::Field, Self::Planes];

    /// The bits of the ids whose payload may be longer than their span: those from `field` on,
    /// whether they are known or not.
    pub const GROWING: u32 = u32::MAX << Self::Field as u8;

    /// The kind of a block record with this id.
    pub fn from_id(id: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as u8 == id)
    }

    /// The ids among these `kinds` that this version does not know.
    pub fn unknown_ids(kinds: u32) -> impl Iterator<Item = u8> {
        (1..32).filter(move |&id| kinds >> id & 1 != 0 && Self::from_id(id).is_none())
    }

    /// Its name in the specification.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Reads => "reads",
            Self::Bases => "bases",
            Self::Copies => "copies",
            Self::Field => "field",
            Self::Planes => "planes",
        }
    }

    /// The longest payload of a block with so many original bytes.
    pub const fn max_payload(self, span: u32) -> u64 {
        Self::max_payload_among(self.bit(), span)
    }

    /// The same for a block of any of these `kinds`.
    ///
    /// The first kinds give way to `bytes` where they would gain nothing. An array keeps to its own.
    pub const fn max_payload_among(kinds: u32, span: u32) -> u64 {
        span as u64 + if kinds & Self::GROWING == 0 { 0 } else { span as u64 / 128 + 64 }
    }

    /// The Cargo feature that decodes it.
    pub const fn feature(self) -> &'static str {
        if self.is_genome() { Self::Bases.name() } else { self.name() }
    }

    /// Whether it is one of the two kinds for FASTA.
    pub const fn is_genome(self) -> bool {
        matches!(self, Self::Bases | Self::Copies)
    }

    /// Its bit in a member's set of kinds.
    pub const fn bit(self) -> u32 {
        1 << self as u8
    }
}
