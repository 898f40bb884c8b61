//! Codes tiles on the CPU and lays their records out (`spec/fsz.md`, sections 3, 4, 6 and 7).

mod compatible;
mod holes;
pub(crate) mod piece;
mod records;
mod residuals;
mod strict;

use apexz_core::low_level::float::{
    ENTRY_LEN, HeaderExt, MAX_GROUP_TILES, SLOT_TILES, TILE, Version, group_checksum,
};
use apexz_core::low_level::simd::{self, Kernel, Lanes};

use self::piece::{Outcome, Piece, TileCoder};
use self::records::Records;
use self::residuals::{Coded, Work};
use self::strict::Quantiser;
use super::Element;
use super::plan::Attempt;
use super::range::is_ordinary;
use crate::memory::zeroed;
use crate::{Isa, Result};

/// Planes are copied in whole sets, so a record can overshoot by this much.
const OVERSHOOT: usize = 128;

/// Codes whole groups, or the end of the array, into `piece`.
pub(super) fn encode<F: Element>(
    isa: Isa,
    attempt: &Attempt,
    first_group: u64,
    values: &[F],
    piece: &mut Piece,
) -> Result<Outcome> {
    let header = &attempt.header;
    let tiles = values.len().div_ceil(TILE);
    let room = tiles * header.max_tile_len() + OVERSHOOT;
    if piece.records.len() < room {
        piece.records = zeroed(room as u64)?;
    }
    piece.table.resize(tiles * ENTRY_LEN, 0);
    piece.index.clear();

    let most = if header.tiles_per_group() == SLOT_TILES {
        tiles.min(SLOT_TILES)
    } else {
        MAX_GROUP_TILES
    };
    piece.staged.resize(piece.staged.len().max(most), Coded::default());
    let mut out = Records { bytes: &mut piece.records, len: 0 };
    let groups = values.chunks(header.values_per_group() as usize);
    let tables = piece.table.chunks_mut(header.tiles_per_group() * ENTRY_LEN);
    for ((number, values), table) in (first_group..).zip(groups).zip(tables) {
        let (start, entries) = (out.len, table.as_chunks_mut().0);
        let group =
            GroupEncoder { attempt, values, entries, staged: &mut piece.staged, out: &mut out };
        let outcome = match (header.version(), attempt.limit) {
            (_, None) => simd::run(isa, V1(group, compatible::Coder::new(header.stored_bound))),
            (Version::One, Some(limit)) => {
                let quantiser = Quantiser::new(2.0 * header.stored_bound, limit);
                let coder = WithoutHoles { quantiser, fill: F::from_f64(attempt.fill) };
                simd::run(isa, V1(group, coder))
            }
            (Version::Two, Some(limit)) => simd::run(isa, V2(group, limit)),
        };
        if outcome != Outcome::Coded {
            return Ok(outcome);
        } else if header.is_marked() {
            let checksum = group_checksum(isa, number, table, &out.bytes[start..out.len]);
            piece.index.push((start as u64, checksum));
        }
    }
    piece.records_len = out.len;
    Ok(Outcome::Coded)
}

/// One group to code.
struct GroupEncoder<'a, 'r, F> {
    attempt: &'a Attempt,
    values: &'a [F],
    entries: &'a mut [[u8; ENTRY_LEN]],
    /// Tiles wait here, by slot and lane, until the group is complete.
    staged: &'a mut [Coded],
    out: &'a mut Records<'r>,
}

/// Codes a group in version 1. The coder is a type because a closure would lose the vector unit.
struct V1<'a, 'r, F, C>(GroupEncoder<'a, 'r, F>, C);

impl<F: Element, C: TileCoder<F>> Kernel for V1<'_, '_, F, C> {
    type Output = Outcome;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Outcome {
        let Self(GroupEncoder { attempt, values, entries, staged, out }, coder) = self;
        let slots = attempt.header.tiles_per_group() / SLOT_TILES;
        let (whole, rest) = values.as_chunks::<TILE>();
        let last = (!rest.is_empty()).then(|| padded(rest, coder.padding(rest)));
        let mut work = Work::<V, F>::new();
        for (t, entry) in entries.iter_mut().enumerate() {
            let tile = whole.get(t).or(last.as_ref()).expect("each entry has a tile");
            let coded = &mut staged[(t & (slots - 1)) * SLOT_TILES + (t >> slots.ilog2())];
            work.place = tile.as_ptr();
            let outcome = coder.code(tile, &mut work, coded);
            if outcome != Outcome::Coded {
                return outcome;
            }
            *entry = coded.entry.to_v1();
        }
        for (slot, lanes) in staged.chunks(SLOT_TILES).enumerate().take(slots) {
            out.push_blocks::<F>(&lanes[..entries.len().saturating_sub(slot).div_ceil(slots)]);
        }
        Outcome::Coded
    }
}

/// Codes a group in version 2, with errors below this limit.
struct V2<'a, 'r, F>(GroupEncoder<'a, 'r, F>, f64);

impl<F: Element> Kernel for V2<'_, '_, F> {
    type Output = Outcome;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Outcome {
        let Self(GroupEncoder { attempt, values, entries, staged, out }, limit) = self;
        let (mut coder, mut work) = (holes::Coder::new(attempt, limit), Work::new());
        let (whole, rest) = values.as_chunks::<TILE>();
        let last = rest.last().map(|&last| padded(rest, last));
        for (t, entry) in entries.iter_mut().enumerate() {
            let tile = whole.get(t).or(last.as_ref()).expect("each entry has a tile");
            work.place = tile.as_ptr();
            let len = TILE.min(values.len() - t * TILE);
            *entry = coder.write::<V>(tile, len, &mut work, &mut staged[0], out).to_v2();
        }
        Outcome::Coded
    }
}

/// The strict encoder in version 1.
struct WithoutHoles<F> {
    quantiser: Quantiser<F>,
    fill: F,
}

impl<F: Element> TileCoder<F> for WithoutHoles<F> {
    fn padding(&self, values: &[F]) -> F {
        values[values.len() - 1]
    }

    #[inline(always)]
    fn code<V: Lanes>(&self, tile: &[F; TILE], work: &mut Work<V, F>, out: &mut Coded) -> Outcome {
        // NaN and infinities fail the check, but a fill value might pass it.
        let has_fill =
            !self.fill.into().is_nan() && holes::any(&holes::special::<V, F>(tile, self.fill));
        if !has_fill && self.quantiser.code(tile, work, out) {
            Outcome::Coded
        } else if tile.iter().all(|&value| is_ordinary(value, self.fill)) {
            Outcome::Missed
        } else {
            Outcome::Special
        }
    }
}

fn padded<F: Element>(values: &[F], padding: F) -> [F; TILE] {
    let mut tile = [padding; TILE];
    tile[..values.len()].copy_from_slice(values);
    tile
}
