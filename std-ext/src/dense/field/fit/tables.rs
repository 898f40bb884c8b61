//! Shares a few tables among all passes and contexts.
//!
//! Tables are kept in the order of their spread, so that a pass needs only thresholds to choose one.

use std::array::from_fn;
use std::hint::select_unpredictable;

use apexz_core::low_level::dense::field::{
    Choice, Coding, ESCAPE, MAX_TABLES, PerPass, TABLE_SLOTS, Table, activity, stored_passes,
};

use super::histograms::{BUCKETS, Counts, Histograms, ideal_bits};
use crate::entropy::rans::normalise_to;
use crate::entropy::{LOG_BITS, log2};

/// The bits that a threshold takes in the model, roughly.
const THRESHOLD_BITS: f64 = 5.0;
/// An array gets n tables once its tokens take n² times this many bytes.
const TABLES_SCALE: f64 = 200.0;
/// How often the items are dealt to the tables anew. A quick fit does it once.
const ROUNDS: usize = 5;
/// A quick fit joins buckets until an item has this many tokens.
const QUICK_TOKENS: u32 = 48;

/// The tokens of a pass in one bucket, or in a few from there on.
struct Item {
    bucket: usize,
    /// Without the zeros at their end.
    counts: Vec<u32>,
    /// What they would take with a table of their own, in the units of [`log2`].
    bits: u64,
    table: usize,
}

/// The items of each pass that has tokens.
pub(super) struct Items(Vec<((usize, usize), Vec<Item>)>);

impl Items {
    pub(super) fn new(histograms: &Histograms, axes: usize, is_quick: bool) -> Self {
        let least = if is_quick { QUICK_TOKENS } else { 1 };
        let item = |(bucket, counts): (usize, Vec<u32>)| Item {
            bucket,
            bits: ideal_bits(&counts),
            counts,
            table: 0,
        };
        let of = |(tier, class)| histograms.of(tier, class, least).map(item).collect();
        Self(stored_passes(axes).map(|pass| (pass, of(pass))).collect())
    }

    fn iter(&self) -> impl Iterator<Item = &Item> {
        self.0.iter().flat_map(|pass| &pass.1)
    }

    /// The bytes that the tokens would take if each item had a table of its own.
    pub(super) fn ideal_len(&self) -> u64 {
        self.iter().map(|item| item.bits).sum::<u64>() >> (LOG_BITS + 3)
    }

    /// Sets the tables and the choices of `coding`. Each token stands for `share` of the array's.
    pub(super) fn cluster(mut self, share: f64, is_quick: bool, coding: &mut Coding) {
        let len = self.ideal_len() as f64 * share;
        self.begin(((len / TABLES_SCALE).sqrt() as usize).clamp(1, MAX_TABLES));
        let penalty = (THRESHOLD_BITS * f64::from(1 << LOG_BITS) * (1.0 / share).max(0.5)) as f32;
        for _ in 0..if is_quick { 1 } else { ROUNDS } {
            let sums = self.sums();
            let prices = prices(&sums);
            self.0.iter_mut().for_each(|pass| assign(&mut pass.1, (&prices, sums.len()), penalty));
        }
        let sums = self.sums();
        coding.table_count = sums.len().max(1);
        coding.tables[0] = table(&[0; _]);
        coding.tables.iter_mut().zip(&sums).for_each(|(out, sum)| *out = table(sum));
        coding.choices = PerPass::default();
        for ((tier, class), items) in &self.0 {
            coding.choices.0[*tier][*class] =
                choice(items).unwrap_or(coding.choices.coarser(*tier, *class));
        }
    }

    /// Deals the items to so many `tables` by their spread, such that each gets a like share of the bits.
    fn begin(&mut self, tables: usize) {
        let weight = |item: &Item| (item.bits as f64).sqrt();
        let mut items: Vec<_> = self
            .0
            .iter_mut()
            .flat_map(|it| &mut it.1)
            .map(|it| (spread(&it.counts), weight(it), it))
            .collect();
        items.sort_by_key(|it| it.0.to_bits());
        let (total, mut before) = (items.iter().map(|it| it.1).sum::<f64>() + 1.0, 0.0);
        for (_, weight, item) in items {
            item.table = (before / total * tables as f64) as usize;
            before += weight;
        }
    }

    /// The counts of each table that is used. The tables are numbered anew, without gaps.
    fn sums(&mut self) -> Vec<Counts> {
        let mut sums = vec![[0; _]; MAX_TABLES];
        for item in self.iter() {
            let sum: &mut Counts = &mut sums[item.table];
            sum.iter_mut().zip(&item.counts).for_each(|(sum, count)| *sum += count);
        }
        let is_used = from_fn::<_, MAX_TABLES, _>(|table| sums[table] != [0; _]);
        let numbers =
            from_fn::<_, MAX_TABLES, _>(|table| is_used[..table].iter().filter(|&&it| it).count());
        self.0.iter_mut().flat_map(|pass| &mut pass.1).for_each(|it| it.table = numbers[it.table]);
        sums.into_iter().zip(is_used).filter(|it| it.1).map(|it| it.0).collect()
    }
}

/// The mean activity.
fn spread(counts: &[u32]) -> f64 {
    let sum: u64 = counts
        .iter()
        .enumerate()
        .map(|(token, &count)| u64::from(activity(token as i8)) * u64::from(count))
        .sum();
    sum as f64 / f64::from(counts.iter().sum::<u32>())
}

/// For each magnitude, its bits under each table, in the units of [`log2`].
type Prices = [[f32; MAX_TABLES]; ESCAPE as usize + 1];

fn prices(tables: &[Counts]) -> Prices {
    let mut prices = [[0.0; _]; _];
    for (table, counts) in tables.iter().enumerate() {
        let total = log2(4 * counts.iter().sum::<u32>() + 4);
        for (prices, &count) in prices.iter_mut().zip(counts) {
            prices[table] = (total - if count > 0 { log2(4 * count + 1) } else { 0 }) as f32;
        }
    }
    prices
}

/// Gives the `items` of a pass those of so many `tables` that ascend and cost least, with `penalty`
/// for each step up.
fn assign(items: &mut [Item], (prices, tables): (&Prices, usize), penalty: f32) {
    // For each table, the least cost up to the item in hand. For each item, the table before on that path.
    let (mut costs, mut paths) = ([0.0; MAX_TABLES], [[0; MAX_TABLES]; BUCKETS.len()]);
    for (item, path) in items.iter().zip(&mut paths) {
        let mut own = [0.0; MAX_TABLES];
        for (&count, prices) in item.counts.iter().zip(prices) {
            for table in 0..MAX_TABLES {
                own[table] += count as f32 * prices[table];
            }
        }
        let (mut least, mut before) = (f32::INFINITY, 0);
        for table in 0..tables {
            least += penalty;
            before = select_unpredictable(costs[table] < least, table as u8, before);
            least = if costs[table] < least { costs[table] } else { least };
            (costs[table], path[table]) = (least + own[table], before);
        }
    }
    let mut table = (0..tables).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
    for (item, path) in items.iter_mut().zip(paths).rev() {
        (item.table, table) = (table, path[table].into());
    }
}

fn choice(items: &[Item]) -> Option<Choice> {
    let mut choice = Choice { first: items.first()?.table as u8 + 1, ..Choice::default() };
    for pair in items.windows(2) {
        for _ in pair[0].table..pair[1].table {
            choice.thresholds[choice.len] = BUCKETS[pair[1].bucket];
            choice.len += 1;
        }
    }
    Some(choice)
}

/// The table for `counts`. The rarest magnitudes are left to the escape.
fn table(counts: &Counts) -> Table {
    const ESCAPE_AT: usize = ESCAPE as usize;
    let total = counts.iter().sum::<u32>() as usize;
    // A magnitude takes two slots from the others, and saves each of its tokens about ten bits.
    let (mut last, mut best, mut gain) = (0, 0, 0);
    for (magnitude, &count) in counts.iter().enumerate().take(ESCAPE_AT).skip(1) {
        gain += 10 * i64::from(count) - (3 * total / TABLE_SLOTS) as i64 - 1;
        if gain > best {
            (last, best) = (magnitude, gain);
        }
    }
    // Slots are dealt in pairs, since both signs have equally many.
    let mut kept = [0; 256];
    (0..=last).for_each(|magnitude| kept[magnitude] = counts[magnitude].max(1));
    kept[ESCAPE_AT] = counts[last + 1..].iter().sum::<u32>().max(1);
    let pairs = normalise_to(&kept, TABLE_SLOTS / 2);
    let mut slots: [u16; _] = from_fn(|magnitude| pairs[magnitude] as u16);
    slots[ESCAPE_AT] = 2 * slots[ESCAPE_AT] - 1;
    slots[0] = 2 * slots[0] + 1;
    Table(slots)
}
