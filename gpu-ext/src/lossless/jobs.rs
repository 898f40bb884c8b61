//! The kernels' parameters and tables. `kernels/lossless` says what each field means.

use apexz_core::lossless::Rule;
use bytemuck::{Pod, Zeroable};

/// `lit`, `off`, `len` and `cmd`.
pub(super) const STREAMS: usize = 4;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(super) struct Piece {
    pub(super) at: u64,
    pub(super) stored: u32,
    pub(super) len: u32,
    pub(super) to: u32,
    pub(super) kind: u32,
}

impl Piece {
    pub(super) const RAW: u32 = 1;
    pub(super) const RANS: u32 = 2;
    pub(super) const FRAME: u32 = 3;
    pub(super) const SUMMED_FRAME: u32 = 4;
    const REFUSED: u32 = 5;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(super) struct Chunk {
    pub(super) pieces: [Piece; 4],
    pub(super) parts_at: u64,
    pub(super) len: u32,
    pub(super) kind: u32,
}

impl Chunk {
    pub(super) const PLAIN: u32 = 0;
    pub(super) const PACK: u32 = 1;
    pub(super) const OPEN_PACK: u32 = 2;

    pub(super) fn plain(piece: Piece) -> Self {
        let none = Piece::default();
        Self { pieces: [piece, none, none, none], parts_at: 0, len: piece.len, kind: Self::PLAIN }
    }

    /// A chunk that fails the calls that touch it, and no others.
    pub(super) fn refused(rule: Rule) -> Self {
        Self::plain(Piece { kind: Piece::REFUSED, len: rule_code(rule).into(), ..Piece::default() })
    }
}

/// How kernels name a rule.
pub(super) fn rule_code(rule: Rule) -> u16 {
    rule.name().bytes().fold(0, |code, byte| code << 8 | u16::from(byte))
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(super) struct Selection {
    pub(super) list: u64,
    pub(super) marks: u64,
    pub(super) first: u32,
    pub(super) count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(super) struct Stream {
    pub(super) selection: Selection,
    pub(super) chunks: u64,
    pub(super) file: u64,
    pub(super) decoded: u64,
    pub(super) parts: u64,
    pub(super) chunk_size: u32,
    pub(super) parts_size: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Blocks {
    pub(super) selection: Selection,
    pub(super) table: u64,
    pub(super) checksums: u64,
    pub(super) out: u64,
    pub(super) edges: u64,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) size: u64,
    pub(super) block_size: u32,
    pub(super) min_match: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Windows {
    pub(super) offsets: u64,
    pub(super) last_offset: u64,
    pub(super) count: u32,
    pub(super) len: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(super) struct Marks {
    pub(super) list: u64,
    pub(super) marks: u64,
    pub(super) units: u32,
    pub(super) unit_size: u32,
    pub(super) room: u32,
    pub(super) unused: u32,
}
