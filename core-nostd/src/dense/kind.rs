//! The kinds of block.

/// How a block is coded. It is matched exhaustively, so a new kind breaks every `match` on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// LZ77 and rANS, or the bytes as they are.
    Bytes = 1,
    /// FASTQ as columns.
    Reads = 2,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 2] = [Self::Bytes, Self::Reads];

    /// The kind of a block record with this id.
    pub fn from_id(id: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as u8 == id)
    }

    /// Its name in the specification, which is also that of its Cargo feature.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Reads => "reads",
        }
    }

    /// Its bit in a member's set of kinds.
    pub const fn bit(self) -> u32 {
        1 << self as u8
    }
}
