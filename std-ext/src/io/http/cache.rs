//! What has been fetched of a file or is on its way, and what to ask for next.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::fault::Fault;
use crate::io::remote::{CACHE_LEN, MERGE_GAP};

/// Requests start and end at multiples of this, so small reads that lie close share one.
const GRAIN: u64 = 16 << 10;
/// A longer range is fetched by several requests at once.
const MAX_REQUEST_LEN: u64 = 8 << 20;
/// A reader that goes on where it stopped gets this many times what it has used, up to the most.
const GROWTH: u64 = 4;
pub(super) const MAX_READ_AHEAD: u64 = 16 << 20;
/// The extents that are looked at to find that out.
const LOOK_BACK: usize = 64;

/// The range of one request, and its outcome once there is one.
pub(super) struct Extent {
    pub(super) range: Range<u64>,
    pub(super) bytes: OnceLock<Result<Vec<u8>, Fault>>,
}

impl Extent {
    fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

struct Entry {
    extent: Arc<Extent>,
    last_use: u64,
    /// The bytes that have been read from it, up to its length.
    used: u64,
}

/// Extents that do not overlap. Those that were not used for the longest time make room.
pub(super) struct Cache {
    file_size: u64,
    /// By their starts.
    entries: BTreeMap<u64, Entry>,
    len: u64,
    clock: u64,
}

impl Cache {
    pub(super) fn new(file_size: u64) -> Self {
        Self { file_size, entries: BTreeMap::new(), len: 0, clock: 0 }
    }

    /// The extents that hold some of `range`, in order. This counts as a read of it.
    pub(super) fn read(&mut self, range: &Range<u64>) -> Vec<Arc<Extent>> {
        self.clock += 1;
        let mut extents = Vec::new();
        for entry in self.entries.range_mut(self.first_start(range)..range.end).map(|it| it.1) {
            let own = &entry.extent.range;
            let len = own.end.min(range.end) - own.start.max(range.start);
            (entry.last_use, entry.used) = (self.clock, entry.extent.len().min(entry.used + len));
            extents.push(entry.extent.clone());
        }
        extents
    }

    /// Enters extents for what is missing of `wanted`, which are sorted by their starts. The caller
    /// must give each its outcome. What would push the others out of the cache is left out.
    pub(super) fn claim(&mut self, wanted: &[Range<u64>]) -> Vec<Arc<Extent>> {
        let mut missing = self.missing(wanted);
        if let [only] = &mut missing[..] {
            self.read_ahead(only);
        }
        let mut room = CACHE_LEN / 2;
        let requests = missing.into_iter().flat_map(requests_for).map_while(|range| {
            room = room.checked_sub(range.end - range.start)?;
            Some(range)
        });
        requests.map(|range| self.insert(range)).collect()
    }

    pub(super) fn insert(&mut self, range: Range<u64>) -> Arc<Extent> {
        let extent = Arc::new(Extent { range, bytes: OnceLock::new() });
        self.clock += 1;
        self.len += extent.len();
        let entry = Entry { extent: extent.clone(), last_use: self.clock, used: 0 };
        self.entries.insert(extent.range.start, entry);
        extent
    }

    pub(super) fn remove(&mut self, extent: &Arc<Extent>) {
        let start = extent.range.start;
        if self.entries.get(&start).is_some_and(|entry| Arc::ptr_eq(&entry.extent, extent)) {
            self.entries.remove(&start);
            self.len -= extent.len();
        }
    }

    /// Keeps to the limit. It then frees some more, so that it seldom has to sort.
    pub(super) fn trim(&mut self) {
        if self.len <= CACHE_LEN {
            return;
        }
        let mut by_age =
            Vec::from_iter(self.entries.values().map(|it| (it.last_use, it.extent.clone())));
        by_age.sort_unstable_by_key(|it| it.0);
        for (_, extent) in by_age {
            if self.len > CACHE_LEN / 8 * 7 {
                self.remove(&extent);
            }
        }
    }

    /// The start of the extent that holds the first byte of `range`, or else that byte.
    fn first_start(&self, range: &Range<u64>) -> u64 {
        let before = self.entries.range(..range.start).next_back().map(|it| &it.1.extent.range);
        before.filter(|it| it.end > range.start).map_or(range.start, |it| it.start)
    }

    /// The parts of `wanted` that no extent has, with those that lie close merged.
    fn missing(&self, wanted: &[Range<u64>]) -> Vec<Range<u64>> {
        let (mut missing, mut seen) = (Vec::<Range<u64>>::new(), 0);
        let mut push = |gap: Range<u64>| match missing.last_mut() {
            _ if gap.is_empty() => {}
            Some(last)
                if gap.start - last.end <= MERGE_GAP
                    && self.entries.range(last.end..gap.start).next().is_none() =>
            {
                last.end = gap.end;
            }
            _ => missing.push(gap),
        };
        for range in wanted.iter().filter(|range| !range.is_empty()) {
            let end = range.end.min(self.file_size).next_multiple_of(GRAIN).min(self.file_size);
            let range = seen.max(range.start / GRAIN * GRAIN)..end;
            if range.is_empty() {
                continue;
            }
            seen = range.start;
            for (&start, entry) in self.entries.range(self.first_start(&range)..end) {
                push(seen..start);
                seen = entry.extent.range.end;
            }
            push(seen..end);
            seen = seen.max(end);
        }
        missing
    }

    /// Extends `range` if most of what lies before it has been read. So scattered reads never earn
    /// long requests, and a stream earns its own, however many threads share it.
    fn read_ahead(&self, range: &mut Range<u64>) {
        let mut before = self.entries.range(..range.start).rev().map(|it| it.1).peekable();
        let Some(start) = before.peek().map(|entry| entry.extent.range.end) else { return };
        let (mut used, mut earned) = (0, 0);
        for entry in before.take(LOOK_BACK) {
            used += entry.used;
            if 2 * used > range.start - entry.extent.range.start {
                earned = used.min(MAX_READ_AHEAD / GROWTH);
            }
        }
        if range.start - start < earned {
            let end = range.start + GROWTH * earned / GRAIN * GRAIN;
            let next = self.entries.range(range.end..).next().map_or(self.file_size, |it| *it.0);
            *range = start..end.min(next).max(range.end);
        }
    }
}

/// Cuts `range` into requests of about equal length.
fn requests_for(Range { start, end }: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let count = (end - start).div_ceil(MAX_REQUEST_LEN);
    let len = (end - start).div_ceil(count).next_multiple_of(GRAIN);
    (start..end).step_by(len as usize).map(move |at| at..end.min(at + len))
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Reads `range` as a file does, and returns the lengths of the requests that it took.
    fn read(cache: &mut Cache, range: Range<u64>) -> Vec<u64> {
        let claimed = cache.claim(std::slice::from_ref(&range));
        let extents = cache.read(&range);
        assert!(
            extents[0].range.start <= range.start && extents.last().unwrap().range.end >= range.end
        );
        assert!(extents.windows(2).all(|two| two[0].range.end == two[1].range.start));
        cache.trim();
        assert!(cache.len <= CACHE_LEN);
        claimed.iter().map(|extent| extent.len()).collect()
    }

    #[test]
    fn interleaved_streams_are_fetched_once_and_in_long_requests() {
        let (mut cache, mut requests) = (Cache::new(1000 << 20), Vec::new());
        for step in 0..10 << 10 {
            for (start, len) in [(0, 50), (500, 30), (800, 19), (990, 1)] {
                let at = (start << 20) + step * (len << 10);
                requests.extend(read(&mut cache, at..at + (len << 10)));
            }
        }
        assert!(requests.iter().sum::<u64>() < 1100 << 20 && requests.len() < 170, "{requests:?}");
    }

    #[test]
    fn scattered_reads_stay_short() {
        let (mut cache, mut rng) = (Cache::new(750 << 20), SmallRng::seed_from_u64(1));
        let mut fetched = 0;
        for _ in 0..20_000 {
            let at = rng.random_range(0..749 << 20);
            fetched += read(&mut cache, at..at + (16 << 10)).iter().sum::<u64>();
        }
        assert!(fetched / 20_000 < 40 << 10, "{fetched}");
    }

    #[test]
    fn close_ranges_share_a_request_unless_an_extent_lies_between() {
        let mut cache = Cache::new(100 * GRAIN + 5);
        cache.insert(41 * GRAIN..42 * GRAIN);
        let wanted = [0, 0, 3, 20, 40, 41, 42, 100, 200].map(|at| at * GRAIN + 1..at * GRAIN + 9);
        let claimed = cache.claim(&wanted);
        let grains = claimed.iter().map(|it| (it.range.start / GRAIN, it.len().div_ceil(GRAIN)));
        assert!(grains.eq([(0, 4), (20, 1), (40, 1), (42, 1), (100, 1)]));
    }
}
