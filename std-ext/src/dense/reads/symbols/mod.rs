//! rANS in 32 lanes, where an automaton chooses the table of each symbol.
//!
//! The automaton runs forwards and rANS backwards, so one pass notes the code of each symbol, and a
//! second encodes them.

mod avx2;

use apexz_core::low_level::dense::reads::*;
use apexz_core::low_level::dispatch;
use apexz_core::low_level::rans::{LANES, MIN_STATE};

use super::model::{Coder, Codes};
use super::track::Track;
use crate::Isa;
use crate::entropy::rans::words::Words;

/// The coded tracks of a block.
#[derive(Default)]
pub(super) struct Stream {
    /// For each step so far, the first slot and the frequency of each lane's symbol. It only grows.
    steps: Vec<Row>,
    len: usize,
    words: Vec<[u8; 2]>,
}

impl Stream {
    /// Adds the symbols of `track`, whose classes are those of `coder`.
    pub(super) fn push(&mut self, isa: Isa, coder: &Coder, track: &Track) {
        let (start, codes) = (self.len, &*coder.codes);
        self.len += track.lane_len;
        self.steps.resize(self.steps.len().max(self.len), [0; LANES]);
        let mut map = [0; MAP_LEN];
        map[..coder.chooser.map.len()].copy_from_slice(&coder.chooser.map);
        let (map, contexts) = (&map, &mut [0; LANES]);
        let (classes, symbols) = (&mut Tile::default(), &mut Tile::default());
        for (i, steps) in self.steps[start..self.len].chunks_mut(Tile::LEN).enumerate() {
            classes.load(isa, &track.classes[i * Tile::LEN..], track.lane_len);
            symbols.load(isa, &track.symbols[i * Tile::LEN..], track.lane_len);
            dispatch!(isa, [avx2]::find_codes(map, codes, classes, symbols, contexts, steps),
                else find_codes(map, codes, classes, symbols, contexts, steps));
        }
    }

    /// Appends the states and the words, and starts afresh.
    pub(super) fn finish(&mut self, isa: Isa, out: &mut Vec<u8>) {
        let steps = &self.steps[..std::mem::take(&mut self.len)];
        let room = (steps.len() + 1) * LANES;
        self.words.resize(self.words.len().max(room), [0; 2]);
        let words = &mut Words { buffer: &mut self.words[..room], start: room };
        let states = &mut [MIN_STATE; LANES];
        dispatch!(isa, [avx2]::encode_steps(steps, states, words), else {
            for step in steps.iter().rev() {
                states.iter_mut().zip(step).rev().for_each(|(x, &code)| words.encode::<SLOT_BITS>(x, code));
            }
        });
        out.extend_from_slice(states.map(u32::to_le_bytes).as_flattened());
        out.extend_from_slice(words.buffer[words.start..].as_flattened());
    }
}

/// Runs the automaton for as many `steps` as there are.
fn find_codes(
    map: &[u8; MAP_LEN],
    codes: &Codes,
    classes: &Tile,
    symbols: &Tile,
    contexts: &mut Row,
    steps: &mut [Row],
) {
    for (i, step) in steps.iter_mut().enumerate() {
        let byte = |tile: &Tile, lane: usize| tile.0[i / STEPS][lane] >> (i % STEPS * 8) & 0x7F;
        for (lane, (out, context)) in step.iter_mut().zip(&mut *contexts).enumerate() {
            let table = usize::from(map[(byte(classes, lane) + *context) as usize % MAP_LEN]);
            let code = codes[table % MAX_TABLES * MAX_SYMBOLS + byte(symbols, lane) as usize];
            *context = (code >> SLOT_BITS) % MAX_TABLES as u32;
            *out = code ^ *context << SLOT_BITS;
        }
    }
}
