//! The `reads` kind: FASTQ as columns (`spec/apz-reads.md`).
//
// A tables record takes the path `tables` → `model` → `search`, and a block this one:
//
//   block                        finds the parts of the payload
//   track → classes, symbols     decodes the bases and the qualities
//   text → edge → names, record  joins them with the names into records

mod block;
mod classes;
mod edge;
mod limits;
mod model;
mod names;
mod record;
mod search;
mod symbols;
mod tables;
mod text;
mod track;
mod wide;

use core::ops::Range;

pub use classes::{ByColumn, Classes};
pub use limits::*;
pub use model::{MODEL_LEN, PLAIN_MODEL_LEN};
pub use record::{Shape, Sink, Style};
pub use symbols::tile::{ROWS, Row, Tile};
pub use tables::{Automaton, Coding, TrackTables, parse_tables};
pub use wide::MARGIN;

use super::Rule;
use crate::Isa;
use crate::entropy::rans::LANES;
use crate::entropy::{fields, list};
use block::Block;
use model::Model;

/// The scratch for a block of `block_len` bytes.
pub const fn work_len(block_len: usize) -> usize {
    // The names take over the room in which the symbols were decoded.
    names::room_len(block_len) + block_len + 2 * track::SLACK
}

/// Builds `model` from stored `tables`.
#[inline(never)] // The npm package splits its modules here.
pub fn load(isa: Isa, tables: &[u8], model: &mut [u8]) -> Result<(), Rule> {
    model::build(isa, parse_tables(tables)?, model)
}

/// Decodes at least `out[wanted]`, where `out` is the whole block.
#[inline(never)] // The npm package splits its modules here.
pub fn decode(
    isa: Isa,
    model: &[u8],
    payload: &[u8],
    work: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    let models = Model::both(model);
    let (room, values) = work.split_at_mut(names::room_len(out.len()));
    let mut template = names::Template::default();
    let codings = models.map(|model| model.coding);
    let block = Block::parse(payload, out.len(), codings, &mut template)?;
    let mut needed = block.tracks.each_ref().map(|track| 0..track.len);
    // The lanes can stop early only if what is wanted lies within one. Finding it uses up the template.
    if wanted.len() * LANES < out.len() && codings != [Coding::Packed; 2] {
        needed = text::values_in(isa, &block, &mut template, room, &wanted)?;
        Block::parse(payload, out.len(), codings, &mut template)?;
    }
    let prefetch = (wanted.len() == out.len()).then_some(out.as_ptr().addr());
    let tracks = track::decode_both(isa, &models, (&block, needed), room, values, prefetch)?;
    text::write(isa, &block, &mut template, tracks, room, out, wanted)
}

impl From<fields::Cut> for Rule {
    fn from(_: fields::Cut) -> Self {
        Self::N1
    }
}

impl From<list::Error> for Rule {
    fn from(error: list::Error) -> Self {
        match error {
            list::Error::Cut => Self::N1,
            list::Error::Malformed => Self::N2,
        }
    }
}
