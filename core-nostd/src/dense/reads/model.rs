//! The tables as the decoder uses them, in the caller's scratch.

use super::classes::ByColumn;
use super::limits::*;
use super::search::{self, Search};
use super::tables::{Coding, TrackTables};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::rans::simd::fill_runs;
use crate::vectorised::vectorised;

/// An *entry* has all that decoding needs of a slot. From its lowest bit on, that is the next context,
/// the symbol, the slot's offset within the symbol's, and the frequency.
pub(super) const SYMBOL_SHIFT: u32 = 5;
pub(super) const OFFSET_SHIFT: u32 = 12;
pub(super) const FREQUENCY_SHIFT: u32 = 22;

/// A build without vector kernels is likely to be short of memory. It keeps only the entry of each
/// symbol's first slot, and searches those, which takes an eighth of the room.
const TABLE_LEN: usize = if cfg!(feature = "simd") { SLOTS } else { MAX_SYMBOLS };

pub(super) type Entries = [[u8; 4]; MAX_TABLES * TABLE_LEN];

/// The coding, whether columns matter, the first context, the symbols if searched, and the letters.
const HEAD_LEN: usize = 64;
const LETTERS_AT: usize = 16;
const CLASSES_LEN: usize = size_of::<ByColumn>();
const TRACK_LEN: usize = HEAD_LEN + MAP_LEN + CLASSES_LEN + size_of::<Entries>();

/// The scratch for the built tables.
pub const MODEL_LEN: usize = 2 * TRACK_LEN;
/// What [`MODEL_LEN`] is in a build without the `simd` feature.
pub const PLAIN_MODEL_LEN: usize = MODEL_LEN - 2 * MAX_TABLES * 4 * (TABLE_LEN - MAX_SYMBOLS);

/// The built model of one track.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub(super) coding: Coding,
    /// The first letters. For singles, an entry's symbol is the letter itself; for pairs, it has a rank
    /// in each nibble.
    pub(super) letters: &'a [u8; 16],
    /// For each column, where its class starts in the map, unless there is only one class.
    pub(super) class_starts: Option<&'a ByColumn>,
    /// With one class, a context is held as the number of its table, so that no kernel needs the map.
    pub(super) first_context: u32,
    pub(super) map: &'a [u8; MAP_LEN],
    /// Unless the tables are searched, which then take this room.
    pub(super) entries: &'a Entries,
    /// The number of symbols if they are, and else 0.
    searched: u8,
}

impl<'a> Model<'a> {
    /// The models that [`build`] left in `scratch`.
    pub(super) fn both(scratch: &'a [u8]) -> [Self; 2] {
        [0, TRACK_LEN].map(|at| {
            let (head, rest) = scratch[at..][..TRACK_LEN].split_at(HEAD_LEN);
            let (map, rest) = rest.split_at(MAP_LEN);
            let (classes, entries) = rest.split_at(CLASSES_LEN);
            Self {
                coding: Coding::ALL[usize::from(head[0]) % Coding::ALL.len()],
                letters: &head[LETTERS_AT..].as_chunks().0[0],
                class_starts: (head[1] != 0).then_some(&classes.as_chunks().0[0]),
                first_context: head[2].into(),
                map: &map.as_chunks().0[0],
                entries: &entries.as_chunks().0.as_chunks().0[0],
                searched: head[3],
            }
        })
    }

    /// The tables, if they are searched.
    #[inline(always)]
    pub(super) fn search(&self) -> Option<Search<'a>> {
        (search::EXISTS && self.searched > 0)
            .then(|| Search::new(self.entries.as_flattened(), self.searched.into()))
    }

    /// The entry for `state` in the table of a class and a context. Only the lowest byte of
    /// `class_start` counts.
    #[inline(always)]
    pub(super) fn entry<const HAS_CLASSES: bool>(
        &self,
        class_start: u32,
        context: u32,
        state: u32,
    ) -> u32 {
        let place = class_start.wrapping_add(context) as usize % MAP_LEN;
        let table = if HAS_CLASSES { self.map[place].into() } else { context as usize };
        let (table, slot) = (table % MAX_TABLES, state % SLOTS as u32);
        let Some(search) = self.search() else {
            return look_up(&self.entries.as_chunks::<TABLE_LEN>().0[table], slot);
        };
        let (symbol, offset, frequency) = search.find(table, slot);
        entry(frequency, search.bytes[symbol], search.next[table][symbol]) | offset << OFFSET_SHIFT
    }
}

pub(super) fn build(isa: Isa, both: [TrackTables<'_>; 2], scratch: &mut [u8]) -> Result<(), Rule> {
    for (tables, scratch) in both.iter().zip(scratch[..MODEL_LEN].chunks_mut(TRACK_LEN)) {
        let (head, rest) = scratch.split_at_mut(HEAD_LEN);
        let (map, rest) = rest.split_at_mut(MAP_LEN);
        let (classes, entries) = rest.split_at_mut(CLASSES_LEN);
        let letters = tables.letters();
        head.fill(0);
        head[0] = tables.coding() as u8;
        head[LETTERS_AT..].iter_mut().zip(letters).for_each(|(to, &letter)| *to = letter);
        let Some(automaton) = tables.automaton() else { continue };

        let has_classes = automaton.classes() > 1;
        map.copy_from_slice(&automaton.map());
        let held = |context: u32| if has_classes { context as u8 } else { map[context as usize] };
        (head[1], head[2]) = (has_classes.into(), held(0));
        let is_searched = search::suits(isa, automaton.symbols());
        head[3] = if is_searched { automaton.symbols() as u8 } else { 0 };
        classes[..COLUMNS].copy_from_slice(&automaton.class_starts());
        let mut symbols = [0; MAX_SYMBOLS];
        for (s, symbol) in symbols[..automaton.symbols()].iter_mut().enumerate() {
            *symbol = match tables.coding() {
                Coding::Pairs => ((s / letters.len()) << 4 | (s % letters.len())) as u8,
                _ => letters[s],
            };
        }
        automaton.rows(|table, frequencies, next| {
            let row = frequencies.iter().zip(next).zip(&symbols);
            let row = row.map(|((&frequency, &next), &symbol)| (frequency, symbol, held(next)));
            if is_searched {
                return search::put(entries, table, row);
            }
            let firsts = row.map(|(frequency, symbol, next)| entry(frequency, symbol, next));
            let entries = entries.as_chunks_mut().0.as_chunks_mut::<TABLE_LEN>().0;
            vectorised(
                isa,
                #[inline(always)]
                || fill(&mut entries[table], firsts.clone()),
            );
        })?;
    }
    Ok(())
}

/// The entry of a symbol's first slot.
#[inline(always)]
fn entry(frequency: u32, symbol: u8, next: u8) -> u32 {
    frequency << FREQUENCY_SHIFT | u32::from(symbol) << SYMBOL_SHIFT | u32::from(next)
}

/// Fills a table from the entries of each symbol's first slot.
#[inline(always)]
fn fill<const LEN: usize>(table: &mut [[u8; 4]; LEN], firsts: impl Iterator<Item = u32>) {
    let (mut slot, mut symbol) = (0, 0);
    for first in firsts {
        let frequency = first >> FREQUENCY_SHIFT;
        if LEN == SLOTS {
            fill_runs::<OFFSET_SHIFT>(&mut table[slot as usize..], frequency as usize, first);
        } else if frequency > 0 {
            // The offset's place holds the slot, and the last symbol fills the table.
            table[symbol..].fill((first | slot << OFFSET_SHIFT).to_ne_bytes());
            symbol += 1;
        }
        slot += frequency;
    }
}

#[inline(always)]
fn look_up<const LEN: usize>(table: &[[u8; 4]; LEN], slot: u32) -> u32 {
    if LEN == SLOTS {
        return u32::from_ne_bytes(table[slot as usize]);
    }
    let first_slot = |entry: &[u8; 4]| (u32::from_ne_bytes(*entry) >> OFFSET_SHIFT) % SLOTS as u32;
    let entry = table[table[1..].partition_point(|entry| first_slot(entry) <= slot)];
    let first = first_slot(&entry);
    u32::from_ne_bytes(entry) ^ (first ^ slot.wrapping_sub(first)) << OFFSET_SHIFT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_searched_table_gives_the_entries_of_a_full_one() {
        for frequencies in [&[1023, 1][..], &[0, 1, 0, 500, 523, 0], &[8; MAX_SYMBOLS]] {
            let firsts = (0..).zip(frequencies).map(|(symbol, frequency): (u32, &u32)| {
                frequency << FREQUENCY_SHIFT | symbol << SYMBOL_SHIFT | (symbol % 32)
            });
            let (mut full, mut searched) = ([[0; 4]; SLOTS], [[0; 4]; MAX_SYMBOLS]);
            fill(&mut full, firsts.clone());
            fill(&mut searched, firsts);
            for slot in 0..SLOTS as u32 {
                assert_eq!(
                    look_up(&searched, slot),
                    look_up(&full, slot),
                    "{frequencies:?} {slot}"
                );
            }
        }
    }
}
