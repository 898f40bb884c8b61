//! rANS in 32 lanes, where an automaton chooses the table of each symbol.

mod avx2;
mod avx512;
mod neon;
mod simd128;
mod state;
pub(super) mod tile;

use state::{Classes, PREFETCH_LEN, State, Words};
use tile::{ROWS, Row, Tile};

use super::limits::{MAX_SYMBOLS, MAX_TABLES, SLOT_BITS, SLOTS, STEPS};
use super::model::{FREQUENCY_SHIFT, Model, OFFSET_SHIFT, SYMBOL_SHIFT};
use crate::bytes::u32_at;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::rans::{LANES, MIN_STATE};
use crate::isa::{Isa, dispatch};

/// The scratch for the last words of a stream.
pub(super) const ROOM_LEN: usize = size_of::<Words>();

/// The states and the words that are left.
pub(super) struct Stream<'a> {
    state: State,
    words: &'a [[u8; 2]],
}

impl<'a> Stream<'a> {
    /// `prefetch` is the address that the text will go to, unless that is likely to be cached.
    pub(super) fn new(stored: &'a [u8], prefetch: Option<usize>) -> Result<Self, Rule> {
        let mut fields = Fields(stored);
        let states = fields.bytes(4 * LANES)?;
        let states: Row = core::array::from_fn(|lane| u32_at(states, 4 * lane));
        let (words, odd) = fields.0.as_chunks();
        Rule::N10.require(odd.is_empty() && states.iter().all(|&state| state >= MIN_STATE))?;
        Ok(Self { state: State { states, contexts: [0; LANES], prefetch }, words })
    }

    /// Decodes the first `steps` symbols of a track's lanes, which have `lane_len`. If `model` has
    /// classes, `lanes` holds them at first. It has a margin.
    pub(super) fn decode(
        &mut self,
        isa: Isa,
        model: &Model<'_>,
        lanes: &mut [u8],
        (steps, lane_len): (usize, usize),
        room: &mut [u8],
    ) -> Result<(), Rule> {
        let spare: &mut Words = &mut room.as_chunks_mut().0.as_chunks_mut().0[0];
        let (mut tile, state) = (Tile::default(), &mut self.state);
        state.contexts = [model.first_context; LANES];
        for at in (0..steps).step_by(Tile::LEN) {
            let count = ROWS.min((steps - at) / STEPS);
            if model.class_starts.is_some() || count < ROWS {
                tile.load(isa, &lanes[at..], lane_len);
            }
            let rows = &mut tile.0[..count];
            let words: &Words = self.words.first_chunk().unwrap_or_else(|| {
                spare[..self.words.len()].copy_from_slice(self.words);
                spare
            });
            let used = match model.class_starts {
                Some(_) => run::<true>(isa, model, state, words, rows),
                None => run::<false>(isa, model, state, words, rows),
            };
            self.words = self.words.get(used..).ok_or(Rule::N10)?;
            state.prefetch = state.prefetch.map(|at| at.wrapping_add(count * STEPS * PREFETCH_LEN));
            tile.store(isa, &mut lanes[at..], lane_len);
        }
        Ok(())
    }

    /// Checks the end of the stream, once every track is decoded.
    pub(super) fn finish(&self) -> Result<(), Rule> {
        Rule::N10.require(self.words.is_empty() && self.state.states == [MIN_STATE; LANES])
    }
}

/// Turns `rows` into symbols, and returns how many of `words` that took.
fn run<const HAS_CLASSES: bool>(
    isa: Isa,
    model: &Model<'_>,
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let classes = Classes::<HAS_CLASSES>;
    if let Some(search) = model.search() {
        return dispatch!(isa, [avx512]::search_rows(classes, (model, search), state, words, rows),
            else decode_rows(classes, model, state, words, rows));
    }
    dispatch!(isa, [avx512, avx2, neon, simd128]::decode_rows(classes, model, state, words, rows),
        else decode_rows(classes, model, state, words, rows))
}

fn decode_rows<const HAS_CLASSES: bool>(
    _: Classes<HAS_CLASSES>,
    model: &Model<'_>,
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let mut used = 0;
    for row in rows {
        for _ in 0..STEPS {
            for ((x, context), bytes) in
                state.states.iter_mut().zip(&mut state.contexts).zip(&mut *row)
            {
                let entry = model.entry::<HAS_CLASSES>(*bytes, *context, *x);
                *context = entry % MAX_TABLES as u32;
                *bytes = *bytes >> 8 | ((entry >> SYMBOL_SHIFT) % MAX_SYMBOLS as u32) << 24;
                let offset = (entry >> OFFSET_SHIFT) % SLOTS as u32;
                let next = (entry >> FREQUENCY_SHIFT) * (*x >> SLOT_BITS) + offset;
                let refilled =
                    next << 16 | u32::from(u16::from_le_bytes(words[used % words.len()]));
                *x = core::hint::select_unpredictable(next < MIN_STATE, refilled, next);
                used += usize::from(next < MIN_STATE);
            }
        }
    }
    used
}
