//! Turns a tables record into what the kernel looks symbols up in.

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::reads::{Coding, SLOTS, TrackTables, parse_tables};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::abi::{COLUMNS, FREQUENCY_SHIFT, INDEX_SLOTS, SLOT_SHIFT, SYMBOL_SHIFT, TrackModel};

const HEAD_WORDS: usize = size_of::<[TrackModel; 2]>() / 4;
const INDEX_WORDS: usize = SLOTS / INDEX_SLOTS;

/// The words of the model, which are whole vectors.
pub(super) fn build(stored: &[u8]) -> Result<Vec<u32>, Rule> {
    let (mut words, [bases, qualities]) = (vec![0; HEAD_WORDS], parse_tables(stored)?);
    let heads = [add_track(&bases, &mut words)?, add_track(&qualities, &mut words)?];
    words[..HEAD_WORDS].copy_from_slice(cast_slice(&heads));
    words.resize(words.len().next_multiple_of(4), 0);
    Ok(words)
}

/// Appends the tables of a track to `words`.
fn add_track(track: &TrackTables<'_>, words: &mut Vec<u32>) -> Result<TrackModel, Rule> {
    let (letters, coding) = (track.letters(), track.coding());
    let mut model = TrackModel { width: coding.width() as u32, ..TrackModel::zeroed() };
    cast_slice_mut::<_, u8>(&mut model.letters).iter_mut().zip(letters).for_each(|(a, b)| *a = *b);
    let Some(automaton) = track.automaton() else { return Ok(model) };

    let (indexes, class_starts) = (words.len(), automaton.class_starts());
    let index_of = |table: usize| indexes + table * INDEX_WORDS;
    model.has_classes = (automaton.classes() > 1).into();
    model.map = automaton.map().map(|table| index_of(table.into()) as u16);
    model.class_starts = std::array::from_fn(|column| class_starts[column.min(COLUMNS - 1)]);
    words.resize(index_of(automaton.tables()), 0);
    automaton.rows(|table, frequencies, next| {
        let (mut slot, mut before) = (0, words.len() as u32 - 1);
        for (s, (&frequency, &next)) in frequencies.iter().zip(next).enumerate() {
            if frequency == 0 {
                continue;
            }
            let symbol = match coding {
                Coding::Pairs => (s / letters.len()) << 4 | (s % letters.len()),
                _ => letters[s].into(),
            };
            let (first, symbol) = ((slot as u32) << SLOT_SHIFT, (symbol as u32) << SYMBOL_SHIFT);
            words.push(frequency << FREQUENCY_SHIFT | first | symbol | next);
            words[index_of(table) + slot / INDEX_SLOTS] |= 1 << (slot % INDEX_SLOTS);
            slot += frequency as usize;
        }
        for word in &mut words[index_of(table)..][..INDEX_WORDS] {
            let firsts = word.count_ones();
            *word |= before << INDEX_SLOTS;
            before += firsts;
        }
    })?;
    Ok(model)
}
