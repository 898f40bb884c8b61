//! Draws windows from a seed, as `spec/windows.md` says.
//!
//! Each window has a generator of its own, so any thread, or any thread of a GPU, can draw any window.

use super::rows::count_others;
use super::table::{ContigTable, Entry};
use super::window::Window;
use crate::sequence::sample::SplitMix64;
use crate::{Error, Isa, Result};

/// The most places that are tried for one window.
pub const MAX_ATTEMPTS: u32 = 1000;

/// How windows are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Sampling {
    pub(super) seed: u64,
    pub(super) reverse_complement: f64,
    pub(super) max_n: f64,
}

impl Sampling {
    /// All windows on the forward strand, whatever their letters.
    pub fn new(seed: u64) -> Self {
        Self { seed, reverse_complement: 0.0, max_n: 1.0 }
    }

    /// Sets the probability that a window is on the other strand. It changes no window's place.
    pub fn reverse_complement(self, probability: f64) -> Self {
        Self { reverse_complement: probability, ..self }
    }

    /// Sets the largest share of a window's letters that may be other than `ACGT`, in either case.
    ///
    /// A window with more is drawn again. It is an error if 1,000 in a row have more.
    pub fn max_n(self, share: f64) -> Self {
        Self { max_n: share, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        for (name, value) in
            [("reverse_complement", self.reverse_complement), ("max_n", self.max_n)]
        {
            if !(0.0..=1.0).contains(&value) {
                return Err(Error::Invalid(format!("{name} must be from 0 to 1, not {value}")));
            }
        }
        Ok(())
    }

    /// Whether a window may have these `letters`.
    pub(super) fn admits(&self, isa: Isa, letters: &[u8]) -> bool {
        self.max_n == 1.0 || count_others(isa, letters) as f64 / letters.len() as f64 <= self.max_n
    }

    /// The window with this `number`. `read` fills its row, and says whether that is admitted.
    pub(super) fn draw(
        &self,
        number: u64,
        starts: &Starts<'_>,
        mut read: impl FnMut(&Entry, &Window) -> Result<bool>,
    ) -> Result<Window> {
        let key = SplitMix64(self.seed).next().wrapping_add(number);
        let mut random = SplitMix64(SplitMix64(key).next());
        let is_reverse =
            ((random.next() >> 11) as f64) < self.reverse_complement * (1u64 << 53) as f64;
        for _ in 0..MAX_ATTEMPTS {
            let (entry, start) = starts.get(random.below(starts.count));
            let window = Window { member: entry.member, contig: entry.number, start, is_reverse };
            if read(entry, &window)? {
                return Ok(window);
            }
        }
        Err(self.exhausted(starts.length))
    }

    /// The error for a window of `length` that has used up its attempts.
    pub(super) fn exhausted(&self, length: u64) -> Error {
        let max_n = self.max_n;
        Error::Invalid(format!(
            "{MAX_ATTEMPTS} windows of {length} in a row had a share of N above max_n, {max_n}"
        ))
    }
}

/// The starts at which a window lies within a contig. They are numbered through the contigs from the
/// longest on, so one table serves every length.
pub(super) struct Starts<'a> {
    table: &'a ContigTable,
    length: u64,
    /// The contigs that are long enough, and their starts.
    contigs: usize,
    count: u64,
}

/// How many contigs have `length` bases or more, which must be some. `by_len` has the longest first.
pub fn long_enough<T>(by_len: &[T], len: impl Fn(&T) -> u64, length: u64) -> Result<usize> {
    match by_len.partition_point(|it| len(it) >= length) {
        0 => {
            let most = by_len.first().map_or(0, len);
            Err(Error::Invalid(format!("no contig has {length} bases: the longest has {most}")))
        }
        contigs => Ok(contigs),
    }
}

impl<'a> Starts<'a> {
    pub(super) fn new(table: &'a ContigTable, length: usize) -> Result<Self> {
        let length = length as u64;
        let contigs = long_enough(&table.by_len, |it| table.entries[it.0].len, length)?;
        let starts = Self { table, length, contigs, count: 0 };
        Ok(Self { count: starts.before(contigs), ..starts })
    }

    /// The starts in the longest `contigs`.
    fn before(&self, contigs: usize) -> u64 {
        let Some(last) = contigs.checked_sub(1) else { return 0 };
        self.table.by_len[last].1 - contigs as u64 * (self.length - 1)
    }

    /// The contig and the place in it of the start with this `number`.
    fn get(&self, number: u64) -> (&'a Entry, i64) {
        let (mut rank, mut size) = (0, self.contigs);
        while size > 1 {
            let half = size / 2;
            rank += if self.before(rank + half) <= number { half } else { 0 };
            size -= half;
        }
        (&self.table.entries[self.table.by_len[rank].0], (number - self.before(rank)) as i64)
    }
}
