//! Counts the symbols of a sample.

use apexz_core::low_level::rans::LANES;

use crate::dense::reads::model::Chooser;
use crate::dense::reads::track::Track;

/// Calls `visit` with the lane's state, the class byte and the symbol at each place of `tracks`, in the order of
/// decoding. A lane's state is the default at its start.
#[inline(always)]
pub(super) fn walk<State: Copy + Default>(
    tracks: &[Track],
    mut visit: impl FnMut(&mut State, usize, usize),
) {
    /// Lanes that run together, so that none waits for its own look-ups.
    const ABREAST: usize = 4;
    for track in tracks {
        let len = track.lane_len;
        for first in (0..LANES).step_by(ABREAST) {
            let lane = |bytes, i: usize| -> &[u8] { &(bytes as &[u8])[(first + i) * len..][..len] };
            let lanes: [_; ABREAST] =
                std::array::from_fn(|i| (lane(&track.classes, i), lane(&track.symbols, i)));
            let mut states = [State::default(); ABREAST];
            for at in 0..len {
                for (state, (classes, symbols)) in states.iter_mut().zip(lanes) {
                    visit(state, classes[at].into(), symbols[at].into());
                }
            }
        }
    }
}

/// Counts the symbols of `tracks`, whose classes are those of `chooser`, by place in its map.
pub(super) fn count_by_place(chooser: &Chooser, tracks: &[Track]) -> Vec<u32> {
    let Chooser { symbols, map, next, .. } = chooser;
    let (symbols, map, next) = (*symbols, &map[..], &next[..]);
    let mut counts = vec![0; map.len() * symbols];
    walk(tracks, |context: &mut usize, class_start, symbol| {
        let place = class_start + *context;
        counts[place * symbols + symbol] += 1;
        *context = next[usize::from(map[place]) * symbols + symbol].into();
    });
    counts
}

/// The same by table.
pub(super) fn count_by_table(chooser: &Chooser, tracks: &[Track]) -> Vec<u32> {
    let mut counts = vec![0; chooser.next.len()];
    for (row, &table) in count_by_place(chooser, tracks).chunks(chooser.symbols).zip(&chooser.map) {
        let sums = &mut counts[usize::from(table) * chooser.symbols..];
        sums.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
    }
    counts
}

/// Counts the symbols of `tracks` by the symbol before.
pub(super) fn count_by_symbol(tracks: &[Track], symbols: usize) -> Vec<u32> {
    let mut counts = vec![0; symbols * symbols];
    walk(tracks, |before: &mut usize, _, symbol| {
        counts[std::mem::replace(before, symbol) * symbols + symbol] += 1;
    });
    counts
}
