//! What an encoder makes of a tile, and of a run of groups.

use apexz_core::low_level::float::TILE;
use apexz_core::low_level::simd::Lanes;

use super::residuals::{Coded, Work};

/// How an attempt went on a piece.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// Every tile is coded.
    #[default]
    Coded,
    /// The attempt fails.
    Missed,
    /// It fails on a special value, as any other of version 1 would.
    Special,
}

/// The coded form of a run of groups. Its buffers are reused.
#[derive(Debug, Default)]
pub struct Piece {
    /// The entries of its tiles.
    pub table: Vec<u8>,
    /// Its records, and then anything.
    pub records: Vec<u8>,
    /// The bytes of its records.
    pub records_len: usize,
    /// If the header is marked: each group's start in `records`, and its checksum.
    pub index: Vec<(u64, u64)>,
    pub(super) staged: Vec<Coded>,
}

/// One of the two encoders of version 1.
pub(super) trait TileCoder<F> {
    /// What fills up a last tile of these values.
    fn padding(&self, values: &[F]) -> F;
    fn code<V: Lanes>(&self, tile: &[F; TILE], work: &mut Work<V, F>, out: &mut Coded) -> Outcome;
}
