//! The `bytes` kind: LZ77 commands whose streams are coded with rANS, as `spec/apz-bytes.md` says.

mod distances;
mod pieces;
pub mod segment;

use core::ops::Range;

use self::pieces::PieceDecoder;
use self::segment::{PLANES, Segment, Segments, most_decoded};
use super::Rule;
use crate::Isa;
use crate::entropy::rans::TABLE_LEN;
use crate::lz::commands::{FIRST_DISTANCES, Input, LOOKAHEAD, PADDING, Progress};

/// The scratch that decodes any block of up to `block_len` bytes.
pub const fn work_len(block_len: usize) -> usize {
    tables_len(block_len) + most_decoded(block_len) + PADDING
}

/// A second table is faster, but would weigh on the small blocks that firmware reads.
const fn tables_len(block_len: usize) -> usize {
    if block_len > 2 * TABLE_LEN { 2 * TABLE_LEN } else { TABLE_LEN }
}

/// Decodes `payload` into `out`, the whole block, at least as far as `wanted` reaches.
///
/// `work` has at least [`work_len`] bytes.
pub fn decode(
    isa: Isa,
    payload: &[u8],
    work: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    if payload.len() == out.len() {
        out[wanted.clone()].copy_from_slice(&payload[wanted]);
        return Ok(());
    }
    let (tables, work) = work.split_at_mut(tables_len(out.len()));
    let mut decoder = PieceDecoder { isa, tables: tables.as_chunks_mut().0 };
    for segment in Segments::new(payload, out.len()) {
        let segment = segment?;
        decode_segment(&mut decoder, &segment, work, &mut out[..segment.end()], wanted.end)?;
        if wanted.end <= segment.end() {
            break;
        }
    }
    Ok(())
}

/// Decodes `segment`, with which `out` ends, at least up to `stop`.
fn decode_segment(
    decoder: &mut PieceDecoder<'_>,
    segment: &Segment<'_>,
    work: &mut [u8],
    out: &mut [u8],
    stop: usize,
) -> Result<(), Rule> {
    let (start, pieces) = (segment.start(), segment.pieces());
    let wanted = stop.min(out.len()) - start;
    let [all_literals, distances, .., lengths, commands] = pieces.map(|piece| piece.len());
    if commands == 0 {
        return decoder.one((pieces[0], &mut out[start..][..wanted])).map_err(|_| Rule::Y6);
    }

    // The commands stop when the literals run low, and by then they have passed `stop`.
    let literals = all_literals.min(wanted + LOOKAHEAD);
    let (lit_out, mut rest) = work.split_at_mut(literals);
    let [lit, others @ ..] = pieces;
    let [low, middle, high, len, cmd] =
        others.map(|piece| (piece, rest.split_off_mut(..piece.len()).expect("rule Y3")));
    for (a, b) in [((lit, lit_out), cmd), (middle, high), (low, len)] {
        decoder.two(a, b).map_err(|_| Rule::Y6)?;
    }

    let input = |at: usize, len| Input { padded: &work[at..], len, used: 0, has_more: false };
    let lengths_at = literals + PLANES * distances;
    let mut inputs = [
        Input { has_more: literals < all_literals, ..input(0, literals) },
        input(literals, distances),
        input(lengths_at, lengths),
        input(lengths_at + lengths, commands),
    ];
    let mut progress = Progress { produced: start, distances: FIRST_DISTANCES };
    distances::run_commands(decoder.isa, &mut progress, &mut inputs, out).map_err(|_| Rule::Y7)
}
