//! Improves the context that follows each *move*, which is a table and one of its symbols.

use std::array::from_fn;

use apexz_core::low_level::dense::reads::{MAP_LEN, MAX_TABLES};
use apexz_core::low_level::rans::LANES;
use apexz_core::low_level::simd;

use super::cost::{ideal_cost, prices};
use super::counts::{add, in_shares};
use crate::Isa;
use crate::dense::reads::model::Chooser;
use crate::dense::reads::track::Track;
use crate::entropy::LOG_BITS;

/// Prices here count in 2^-`PRICE_BITS` bits, so that their sums fit.
const PRICE_BITS: u32 = 7;

/// The most idle contexts that a round puts to use. Later rounds find better uses for the rest.
const NEW_CONTEXTS: usize = 4;

/// What a symbol of some class does in each context.
#[derive(Clone, Copy, Default)]
struct Outcome {
    prices: [u16; MAX_TABLES],
    next: [u8; MAX_TABLES],
}

/// What follows each move in a sample. The last move stands for the start of a lane.
struct Survey {
    /// What the next few symbols would have taken, had the move led to each context.
    costs: Vec<[u32; MAX_TABLES]>,
    /// The count of each symbol right after it.
    followers: Vec<u32>,
    /// What those symbols take now.
    paid: Vec<u64>,
}

/// Leads each move to the context that codes what follows it best. `by_table` counts the moves of
/// `sample`, which comes with the threads for it. A move that is served badly gets a context of its
/// own, if one is idle.
pub(super) fn choose(
    isa: Isa,
    chooser: &mut Chooser,
    by_table: &[u32],
    sample: (&[Track], usize),
    least_gain: u64,
) {
    let shares = in_shares(sample, |tracks| Survey::new(isa, chooser, by_table, tracks));
    let Some(survey) = shares.into_iter().reduce(Survey::join) else { return };
    let Chooser { symbols, contexts, map, next, .. } = chooser;
    let tables_of = |context: usize| map.iter().skip(context).step_by(*contexts);
    let first_twin =
        |context: usize| (0..context).find(|&twin| tables_of(twin).eq(tables_of(context)));
    let canonical: Vec<_> =
        (0..*contexts).map(|context| first_twin(context).unwrap_or(context)).collect();

    let mut is_idle: [bool; MAX_TABLES] = from_fn(|context| context > 0);
    let mut regrets = Vec::new();
    for (i, (next, costs)) in next.iter_mut().zip(&survey.costs).enumerate() {
        let (least, best) = costs[..*contexts].iter().copied().zip(0..).min().unwrap_or_default();
        let old = usize::from(*next);
        // A change must save some bits, or rare moves would follow the noise.
        let chosen = if costs[old] - least > 4 << PRICE_BITS { best } else { old };
        *next = canonical[chosen] as u8;
        is_idle[canonical[chosen]] &= by_table[i] == 0;
        let floor = ideal_cost(&survey.followers[i * *symbols..][..*symbols], *symbols);
        let regret = (survey.paid[i] >> PRICE_BITS).saturating_sub(floor);
        regrets.extend(
            (regret > least_gain && canonical[chosen] == canonical[old]).then_some((regret, i)),
        );
    }
    regrets.sort_unstable();
    let idle = (0..*contexts).filter(|&context| is_idle[context]).take(NEW_CONTEXTS);
    for (context, &(_, i)) in idle.zip(regrets.iter().rev()) {
        // It starts as a copy, and gets tables of its own when they are grouped again.
        map.chunks_mut(*contexts).for_each(|tables| tables[context] = tables[usize::from(next[i])]);
        next[i] = context as u8;
    }
}

impl Survey {
    fn new(isa: Isa, chooser: &Chooser, by_table: &[u32], tracks: &[Track]) -> Self {
        let Chooser { symbols, contexts, ref map, ref next, .. } = *chooser;
        let table_prices: Vec<u32> = by_table.chunks(symbols).flat_map(prices).collect();
        let mut outcomes = vec![Outcome::default(); map.len() / contexts * symbols];
        let first_outcome: [usize; MAP_LEN] = from_fn(|place| place / contexts * symbols);
        for (place, &table) in map.iter().enumerate() {
            let moves = usize::from(table) * symbols..;
            for (outcome, i) in outcomes[first_outcome[place]..][..symbols].iter_mut().zip(moves) {
                outcome.prices[place % contexts] =
                    (table_prices[i] >> (LOG_BITS - PRICE_BITS)) as u16;
                outcome.next[place % contexts] = next[i];
            }
        }

        let moves = next.len() + 1;
        let (costs, followers) = (vec![[0; MAX_TABLES]; moves], vec![0; moves * symbols]);
        let mut survey = Self { costs, followers, paid: vec![0; moves] };
        let mut steps = Vec::new();
        for (track, lane) in
            tracks.iter().flat_map(|track| (0..LANES).map(move |lane| (track, lane)))
        {
            let places = lane * track.lane_len..(lane + 1) * track.lane_len;
            let (mut context, mut before) = (0, next.len());
            steps.clear();
            for (&class_start, &symbol) in
                track.classes[places.clone()].iter().zip(&track.symbols[places])
            {
                let (class_start, symbol) = (usize::from(class_start), usize::from(symbol));
                let outcome = &outcomes[first_outcome[class_start] + symbol];
                survey.followers[before * symbols + symbol] += 1;
                survey.paid[before] += u64::from(outcome.prices[context]);
                steps.push((before, outcome));
                before = usize::from(map[class_start + context]) * symbols + symbol;
                context = outcome.next[context].into();
            }
            let costs = &mut survey.costs[..];
            simd::run_plain(
                isa,
                #[inline(always)]
                || match contexts {
                    ..=8 => look_ahead::<8>(&steps, costs),
                    9..=16 => look_ahead::<16>(&steps, costs),
                    _ => look_ahead::<MAX_TABLES>(&steps, costs),
                },
            );
        }
        survey
    }

    fn join(mut self, other: Self) -> Self {
        let costs = self.costs.as_flattened_mut().iter_mut().zip(other.costs.as_flattened());
        costs.for_each(|(sum, &cost)| *sum = sum.saturating_add(cost));
        add(&mut self.followers, &other.followers);
        add(&mut self.paid, &other.paid);
        self
    }
}

/// Goes backwards through a lane, whose `steps` are a move and the outcome of the symbol after it,
/// and keeps what the rest of the lane would take from each of `N` contexts. Each symbol counts a
/// quarter less than the one before, since the moves that far on may change too.
#[inline(always)]
fn look_ahead<const N: usize>(steps: &[(usize, &Outcome)], costs: &mut [[u32; MAX_TABLES]]) {
    // Any byte is an index of this, which saves a check.
    let mut ahead = [0u16; 256];
    for &(before, outcome) in steps.iter().rev() {
        let later: [u16; N] = from_fn(|context| ahead[usize::from(outcome.next[context])]);
        let now: [u16; N] = from_fn(|i| outcome.prices[i] + later[i] - (later[i] >> 2));
        ahead[..N].copy_from_slice(&now);
        costs[before]
            .iter_mut()
            .zip(now)
            .for_each(|(sum, cost)| *sum = sum.saturating_add(cost.into()));
    }
}
