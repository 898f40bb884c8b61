//! Groups histograms so that coding each with the sum of its group takes few bits.

use super::cost::prices;
use crate::entropy::LOG_BITS;

/// Histograms of equal length, each made of rows that have a table of their own.
pub(super) struct Items<'a> {
    counts: &'a [u32],
    len: usize,
    row_len: usize,
    /// For each item, the places and values of its counts that are not 0.
    sparse: Vec<Vec<(u32, u32)>>,
}

impl<'a> Items<'a> {
    pub(super) fn new(counts: &'a [u32], len: usize, row_len: usize) -> Self {
        let nonzero =
            |item: &[u32]| (0..).zip(item.iter().copied()).filter(|pair| pair.1 > 0).collect();
        Self { counts, len, row_len, sparse: counts.chunks(len).map(nonzero).collect() }
    }

    fn prices(&self, counts: &[u32]) -> Vec<u32> {
        let mut all = Vec::with_capacity(self.len);
        counts.chunks(self.row_len).for_each(|row| all.extend(prices(row)));
        all
    }

    fn cost(&self, item: usize, prices: &[u32]) -> u64 {
        self.sparse[item]
            .iter()
            .map(|&(at, count)| u64::from(count) * u64::from(prices[at as usize]))
            .sum()
    }

    /// The sum of each group's histograms.
    pub(super) fn sums(&self, groups: &[u8]) -> Vec<u32> {
        let mut sums = vec![0; group_count(groups) * self.len];
        for (item, &group) in self.sparse.iter().zip(groups) {
            let sum = &mut sums[usize::from(group) * self.len..];
            item.iter().for_each(|&(at, count)| sum[at as usize] += count);
        }
        sums
    }

    /// Gives each item a group, of which there are at most `most`, each saving at least `least_gain`
    /// bits. Group 0 has the most symbols.
    pub(super) fn cluster(&self, most: usize, least_gain: u64) -> Vec<u8> {
        let items = 0..self.sparse.len();
        let own: Vec<_> = self.counts.chunks(self.len).map(|counts| self.prices(counts)).collect();
        let floors: Vec<_> = items.clone().map(|item| self.cost(item, &own[item])).collect();
        let mut groups = vec![0; items.len()];
        let common = self.prices(&self.sums(&groups));
        let mut costs: Vec<_> = items.clone().map(|item| self.cost(item, &common)).collect();
        // The item that its group serves worst starts a new one, and draws those that prefer it.
        for group in 1..most as u8 {
            let loss = |&item: &usize| costs[item].saturating_sub(floors[item]);
            let seed = items.clone().max_by_key(loss).unwrap_or(0);
            let offers: Vec<_> = items.clone().map(|item| self.cost(item, &own[seed])).collect();
            let gain: u64 =
                costs.iter().zip(&offers).map(|(cost, &offer)| cost.saturating_sub(offer)).sum();
            if gain >> LOG_BITS <= least_gain {
                break;
            }
            for item in items.clone() {
                if offers[item] < costs[item] {
                    (groups[item], costs[item]) = (group, offers[item]);
                }
            }
        }
        for _ in 0..3 {
            self.reassign(&mut groups);
        }
        self.renumber(&mut groups);
        groups
    }

    /// Moves each item to the group that codes it best.
    fn reassign(&self, groups: &mut [u8]) {
        let prices = self.prices(&self.sums(groups));
        for (item, group) in groups.iter_mut().enumerate() {
            let costs = prices.chunks(self.len).map(|prices| self.cost(item, prices));
            *group = costs.zip(0..).min().map_or(0, |best| best.1);
        }
    }

    /// Numbers the groups from the largest on. An item without symbols joins the one before it.
    fn renumber(&self, groups: &mut [u8]) {
        let sizes =
            self.sums(groups).chunks(self.len).map(|sum| sum.iter().sum()).collect::<Vec<u32>>();
        let mut before = 0;
        for (group, item) in groups.iter_mut().zip(&self.sparse) {
            if !item.is_empty() {
                let key = (sizes[usize::from(*group)], *group);
                before = sizes.iter().zip(0..).filter(|&(&size, other)| (size, other) > key).count()
                    as u8;
            }
            *group = before;
        }
    }
}

/// The number of groups.
pub(super) fn group_count(groups: &[u8]) -> usize {
    groups.iter().max().map_or(0, |&last| usize::from(last) + 1)
}
