//! Decodes tokens with rANS, each from a table of its own.

mod avx2;
mod avx512;
mod neon;
mod search;
mod simd128;
mod slots;

use slots::{Round, Slots};
pub(super) use slots::{SLOTS_LEN, Tables, build};

use super::lines::Lines;
use super::token::{TABLE_BITS, TABLE_SLOTS};
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::rans::{LANES, MIN_STATE};
use crate::isa::{Isa, dispatch};

/// The states and the words of a tile.
pub(super) struct Decoder<'a> {
    isa: Isa,
    tables: &'a Tables<'a>,
    lanes: usize,
    states: [u32; LANES],
    words: slots::Words<'a>,
}

impl<'a> Decoder<'a> {
    /// Takes all of `input`.
    pub(super) fn new(
        isa: Isa,
        tables: &'a Tables<'a>,
        lanes: usize,
        mut input: Fields<'a>,
    ) -> Result<Self, Rule> {
        let mut states = [MIN_STATE; LANES];
        let stored = input.bytes(4 * lanes).or(Err(Rule::V11))?.as_chunks().0;
        states.iter_mut().zip(stored).for_each(|(state, &it)| *state = u32::from_le_bytes(it));
        let (words, odd) = input.0.as_chunks();
        Rule::V13.require(odd.is_empty() && states.iter().all(|&state| state >= MIN_STATE))?;
        Ok(Self { isa, tables, lanes, states, words: slots::Words::new(words) })
    }

    /// Decodes a token for each of `tables`, whose length is a multiple of [`LANES`].
    ///
    /// Each round waits for the last, so there is time to prefetch some of the lines `ahead`.
    pub(super) fn read(&mut self, tables: &[u8], tokens: &mut [i8], ahead: &mut Lines) {
        let Self { isa, tables: all, lanes, states, words } = self;
        let (isa, lanes) = (*isa, *lanes);
        let rounds = tables.as_chunks().0.iter().zip(tokens.as_chunks_mut().0).inspect(
            #[inline(always)]
            |_| ahead.fetch(),
        );
        dispatch!(isa, [avx512, avx2, neon, simd128]::read(all, lanes, states, words, rounds), else {
            for round in rounds {
                words.used += read_plain(all.slots, &mut states[..lanes], words.next(), round);
            }
        });
    }

    /// Checks that the tokens have taken every word, and no more.
    pub(super) fn finish(&self) -> Result<(), Rule> {
        Rule::V13.require(self.words.is_used_up() && self.states == [MIN_STATE; LANES])
    }
}

/// Returns how many of `words` it took.
fn read_plain(
    slots: &Slots,
    states: &mut [u32],
    words: &[[u8; 2]; LANES],
    (tables, tokens): Round<'_>,
) -> usize {
    let mut used = 0;
    for i in 0..LANES {
        let state = &mut states[i & (states.len() - 1)];
        let slot = slots::look_up(slots, tables[i], *state);
        tokens[i] = slot as i8;
        *state = (slot >> 20) * (*state >> TABLE_BITS) + (slot >> 8) % TABLE_SLOTS as u32;
        if *state < MIN_STATE {
            *state = *state << 16 | u32::from(u16::from_le_bytes(words[used]));
            used += 1;
        }
    }
    used
}
