//! Shares a few tables among all passes and contexts.
//!
//! Tables are kept in the order of their spread, so that a pass needs only thresholds to choose one.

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
/// How often the items are dealt to the tables anew.
const ROUNDS: usize = 5;

/// The tokens of one bucket of a pass.
struct Item<'a> {
    bucket: usize,
    /// Without the zeros at their end.
    counts: &'a [u32],
    table: usize,
}

/// The items of each pass that has tokens.
pub(super) struct Items<'a>(Vec<((usize, usize), Vec<Item<'a>>)>);

impl<'a> Items<'a> {
    pub(super) fn new(histograms: &'a Histograms, axes: usize) -> Self {
        let item = |(bucket, counts): (usize, &'a Counts)| {
            let has_any = counts.iter().fold(0, |any, count| any | count) > 0;
            let last = has_any.then(|| counts.iter().rposition(|&count| count > 0))??;
            Some(Item { bucket, counts: &counts[..=last], table: 0 })
        };
        let of = |(tier, class)| {
            histograms.of(tier, class).iter().enumerate().filter_map(item).collect()
        };
        Self(stored_passes(axes).map(|pass| (pass, of(pass))).collect())
    }

    fn iter(&self) -> impl Iterator<Item = &Item<'a>> {
        self.0.iter().flat_map(|pass| &pass.1)
    }

    /// The bytes that the tokens would take if each item had a table of its own.
    pub(super) fn ideal_len(&self) -> u64 {
        self.iter().map(|item| ideal_bits(item.counts)).sum::<u64>() >> (LOG_BITS + 3)
    }

    /// Sets the tables and the choices of `coding`. Each token stands for `share` of the array's.
    pub(super) fn cluster(mut self, share: f64, coding: &mut Coding) {
        let len = self.ideal_len() as f64 * share;
        self.begin(((len / TABLES_SCALE).sqrt() as usize).clamp(1, MAX_TABLES));
        let penalty = (THRESHOLD_BITS * f64::from(1 << LOG_BITS) * (1.0 / share).max(0.5)) as u64;
        for _ in 0..ROUNDS {
            let prices: Vec<Counts> = self.sums().iter().map(prices).collect();
            self.0.iter_mut().for_each(|pass| assign(&mut pass.1, &prices, penalty));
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
        let weight = |item: &Item<'_>| (ideal_bits(item.counts) as f64).sqrt();
        let mut items: Vec<_> = self
            .0
            .iter_mut()
            .flat_map(|it| &mut it.1)
            .map(|it| (spread(it.counts), weight(it), it))
            .collect();
        items.sort_by(|a, b| a.0.total_cmp(&b.0));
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
            sum.iter_mut().zip(item.counts).for_each(|(sum, count)| *sum += count);
        }
        let used: Vec<usize> = (0..MAX_TABLES).filter(|&table| sums[table] != [0; _]).collect();
        for item in self.0.iter_mut().flat_map(|pass| &mut pass.1) {
            item.table = used.partition_point(|&table| table < item.table);
        }
        used.into_iter().map(|table| sums[table]).collect()
    }
}

/// The mean activity.
fn spread(counts: &[u32]) -> f64 {
    let sum: u64 = (0..=ESCAPE)
        .zip(counts)
        .map(|(token, &count)| u64::from(activity(token)) * u64::from(count))
        .sum();
    sum as f64 / f64::from(counts.iter().sum::<u32>())
}

/// The bits of each magnitude under a table for `counts`, in the units of [`log2`].
fn prices(counts: &Counts) -> Counts {
    let total = log2(4 * counts.iter().sum::<u32>() + 4);
    counts.map(|count| total - log2(4 * count + 1))
}

/// Gives the `items` of a pass the ascending tables that cost least, with `penalty` for each step up.
fn assign(items: &mut [Item<'_>], prices: &[Counts], penalty: u64) {
    // For each item and table, the least cost up to there, and the table before on that path.
    let mut paths: Vec<[(u64, usize); MAX_TABLES]> = Vec::new();
    for item in &*items {
        let (mut path, mut best) = ([(u64::MAX, 0); MAX_TABLES], (u64::MAX - penalty, 0));
        for (table, prices) in prices.iter().enumerate() {
            best =
                (best.0 + penalty, best.1).min((paths.last().map_or(0, |it| it[table].0), table));
            let own: u64 = item
                .counts
                .iter()
                .zip(prices)
                .map(|(&count, &price)| u64::from(count) * u64::from(price))
                .sum();
            path[table] = (best.0 + own, best.1);
        }
        paths.push(path);
    }
    let mut table = paths
        .last()
        .and_then(|path| (0..prices.len()).min_by_key(|&table| path[table].0))
        .unwrap_or(0);
    for (item, path) in items.iter_mut().zip(paths).rev() {
        (item.table, table) = (table, path[table].1);
    }
}

fn choice(items: &[Item<'_>]) -> Option<Choice> {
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
    let mut slots: [u16; _] = std::array::from_fn(|magnitude| pairs[magnitude] as u16);
    slots[ESCAPE_AT] = 2 * slots[ESCAPE_AT] - 1;
    slots[0] = 2 * slots[0] + 1;
    Table(slots)
}
