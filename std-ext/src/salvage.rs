//! Writing what is left of a damaged file, for both codecs.

use std::io::Write;
use std::ops::Range;

use crate::io::remote::is_network_error;
use crate::{DecodeError, Error, Result, interrupt};

/// What a salvage found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Salvage {
    /// The ranges of original bytes that could not be read, in order. The output has zeros there,
    /// or NaN in an array, so everything else keeps its place.
    pub lost: Vec<Range<u64>>,
    /// Whether checksums or the hash vouch for everything else.
    pub is_verified: bool,
    /// The first fault that was met, or `None` for a sound file.
    pub cause: Option<String>,
}

/// What one job could not read: ranges of original bytes, and why the first of them failed.
#[derive(Default)]
pub(crate) struct Losses {
    pub(crate) ranges: Vec<Range<u64>>,
    cause: Option<Error>,
}

impl Losses {
    /// Fills `out`, which starts at byte `offset` of the original, through `read`.
    ///
    /// If that fails with an error that `is_loss`, each `unit` of values is read alone, and those
    /// that fail are set to `filler`.
    pub(crate) fn read<T: Copy>(
        offset: u64,
        out: &mut [T],
        (unit, filler): (usize, T),
        is_loss: fn(&Error) -> bool,
        mut read: impl FnMut(u64, &mut [T]) -> Result<()>,
    ) -> Result<Self> {
        let mut losses = Self::default();
        match read(offset, out) {
            Err(error) if is_loss(&error) => {}
            result => return result.map(|()| losses),
        }
        for (part, start) in out.chunks_mut(unit).zip((offset..).step_by(unit * size_of::<T>())) {
            match read(start, part) {
                Err(error) if is_loss(&error) => {
                    part.fill(filler);
                    let lost = start..start + size_of_val(part) as u64;
                    losses.append(Self { ranges: vec![lost], cause: Some(error) });
                }
                result => result?,
            }
        }
        Ok(losses)
    }

    /// Adds losses that lie further on.
    pub(crate) fn append(&mut self, later: Self) {
        self.cause = self.cause.take().or(later.cause);
        later.ranges.into_iter().for_each(|range| self.add(range));
    }

    /// Adds a range that lies further on.
    pub(crate) fn add(&mut self, range: Range<u64>) {
        match self.ranges.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.ranges.push(range),
        }
    }
}

/// Whether a salvage goes on after `error`. Reads fail past a cut, and on a bad sector.
pub(crate) fn is_loss(error: &Error) -> bool {
    error.is_damage() || matches!(error, Error::Read(cause) if !is_network_error(cause))
}

/// Writes the jobs of a salvage in order.
///
/// Nothing is written before the first byte that could be read, so a file of which nothing is left
/// gives an error, and not as many zeros as its header claims.
pub(crate) struct Salvager<'a> {
    output: &'a mut (dyn Write + Send),
    /// What stands before the data, until it is written.
    header: &'a [u8],
    /// While all jobs have been lost whole: for each run of them with one filler, the longest and their
    /// total length.
    held: Vec<(Vec<u8>, u64)>,
    len: u64,
    losses: Losses,
}

impl<'a> Salvager<'a> {
    pub(crate) fn new(output: &'a mut (dyn Write + Send), header: &'a [u8]) -> Self {
        Self { output, header, held: Vec::new(), len: 0, losses: Losses::default() }
    }

    /// Takes the next job.
    pub(crate) fn push(&mut self, bytes: &[u8], losses: Losses) -> Result<()> {
        self.len += bytes.len() as u64;
        self.losses.append(losses);
        if self.is_all_lost() {
            if self.held.last().is_none_or(|run| run.0.first() != bytes.first()) {
                self.held.push(Default::default());
            }
            let (longest, len) = self.held.last_mut().expect("a run");
            *len += bytes.len() as u64;
            return crate::memory::extend(longest, bytes.get(longest.len()..).unwrap_or_default());
        }
        let held = std::mem::take(&mut self.held);
        let before = held.iter().flat_map(|(filler, len)| {
            let starts = (0..*len).step_by(filler.len().max(1));
            starts.map(move |at| &filler[..(len - at).min(filler.len() as u64) as usize])
        });
        [std::mem::take(&mut self.header)].into_iter().chain(before).chain([bytes]).try_for_each(
            |bytes| {
                interrupt::check()?;
                self.output.write_all(bytes).map_err(Error::Write)
            },
        )
    }

    /// `damage` is what was wrong apart from the losses.
    pub(crate) fn finish(self, damage: Option<DecodeError>, is_verified: bool) -> Result<Salvage> {
        let is_all_lost = self.is_all_lost();
        match damage.map(Error::Decode).or(self.losses.cause) {
            Some(cause) if is_all_lost => Err(cause),
            cause => {
                let written = self.output.write_all(self.header).and_then(|()| self.output.flush());
                written.map_err(Error::Write)?;
                let cause = cause.map(|cause| cause.to_string());
                Ok(Salvage { lost: self.losses.ranges, is_verified, cause })
            }
        }
    }

    fn is_all_lost(&self) -> bool {
        self.losses.ranges.first() == Some(&(0..self.len))
    }
}
