//! Counts the symbols of a sample.

use std::ops::AddAssign;

use apexz_core::low_level::rans::LANES;

use crate::dense::reads::model::Chooser;
use crate::dense::reads::track::Track;
use crate::threads;

/// What `count` finds in a share of `tracks` on each of `threads`. There is at least one share.
pub(super) fn in_shares<T: Send>(
    (tracks, threads): (&[Track], usize),
    count: impl Fn(&[Track]) -> T + Sync,
) -> Vec<T> {
    let start = |share: usize| tracks.len() * share / threads;
    threads::map(threads, 0..threads, |share| count(&tracks[start(share)..start(share + 1)]))
}

/// Adds each of `counts` to its place in `sums`.
pub(super) fn add<T: Copy + AddAssign>(sums: &mut [T], counts: &[T]) {
    sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += count);
}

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
pub(super) fn count_by_place(chooser: &Chooser, tracks: &[Track], threads: usize) -> Vec<u32> {
    let Chooser { symbols, map, next, .. } = chooser;
    let (symbols, map, next) = (*symbols, &map[..], &next[..]);
    let shares = in_shares((tracks, threads), |tracks| {
        let mut counts = vec![0; map.len() * symbols];
        walk(tracks, |context: &mut usize, class_start, symbol| {
            let place = class_start + *context;
            counts[place * symbols + symbol] += 1;
            *context = next[usize::from(map[place]) * symbols + symbol].into();
        });
        counts
    });
    let mut sums = vec![0; map.len() * symbols];
    shares.iter().for_each(|counts| add(&mut sums, counts));
    sums
}

/// The same by table.
pub(super) fn count_by_table(chooser: &Chooser, tracks: &[Track], threads: usize) -> Vec<u32> {
    let mut counts = vec![0; chooser.next.len()];
    let by_place = count_by_place(chooser, tracks, threads);
    for (row, &table) in by_place.chunks(chooser.symbols).zip(&chooser.map) {
        add(&mut counts[usize::from(table) * chooser.symbols..], row);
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
