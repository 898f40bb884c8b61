//! Decoding the whole original, on threads.

use std::hash::Hasher;
use std::io::Write;

use apexz_core::lossless::Rule;
use apexz_core::low_level::check_output;
use twox_hash::XxHash3_64;

use super::view::View;
use super::worker::{MAX_JOB_LEN, Worker};
use crate::memory::room;
use crate::{Error, Result, threads};

/// How the whole original is shared out.
#[derive(Clone, Copy)]
pub(super) struct Split {
    threads: usize,
    /// The bytes of one job: whole blocks.
    job_len: usize,
}

impl View<'_> {
    pub(super) fn decompress_into(self, out: &mut [u8]) -> Result<()> {
        check_output(self.shared.layout.header().size(), out.len())?;
        let Split { threads, job_len } = self.split();
        let mut jobs = (0..).step_by(job_len).zip(out.chunks_mut(job_len));
        let Some(mut hasher) = self.hasher(false) else {
            return threads::for_each(
                threads,
                jobs,
                || self.worker(),
                |worker, (offset, out)| worker.read(offset, out, threads == 1),
            );
        };
        threads::pipeline(
            threads,
            || (self.worker(), (0, Default::default())),
            |(_, job)| Ok(jobs.next().map(|next| *job = next).is_some()),
            |(worker, (offset, out))| worker.read(*offset, out, threads == 1),
            |(_, (_, out))| {
                hasher.write(out);
                Ok(())
            },
        )?;
        self.check_hash(Some(hasher))
    }

    /// Writes the original. The hash is checked if `always_hash`, or if nothing else checks it.
    pub(super) fn decompress_to(
        self,
        output: &mut (dyn Write + Send),
        always_hash: bool,
    ) -> Result<()> {
        // Whoever salvages wants all that comes before the damage.
        if self.shared.options.verify {
            self.spot_check_size()?;
        }
        let (split, mut hasher) = (self.split(), self.hasher(always_hash));
        self.stream(
            split,
            |worker, offset, out| worker.read(offset, out, split.threads == 1),
            |out, ()| {
                hasher.iter_mut().for_each(|hasher| hasher.write(out));
                output.write_all(out).map_err(Error::Write)
            },
        )?;
        output.flush().map_err(Error::Write)?;
        self.check_hash(hasher)
    }

    /// Gives `work` each job's offset and a buffer of its length, on threads. `drain` then gets the
    /// buffers and what `work` returned, in order.
    pub(super) fn stream<T: Default>(
        self,
        Split { threads, job_len }: Split,
        work: impl Fn(&mut Worker<'_>, u64, &mut [u8]) -> Result<T> + Sync,
        mut drain: impl FnMut(&[u8], T) -> Result<()> + Send,
    ) -> Result<()> {
        let size = self.shared.layout.header().size();
        let len_at = |offset: u64| (size - offset).min(job_len as u64) as usize;
        let mut offsets = (0..size).step_by(job_len);
        threads::pipeline(
            threads,
            || (self.worker(), 0, Vec::new(), T::default()),
            |(_, offset, ..)| Ok(offsets.next().map(|next| *offset = next).is_some()),
            |(worker, offset, buf, result)| {
                *result = work(worker, *offset, room(buf, len_at(*offset))?)?;
                Ok(())
            },
            |(_, offset, buf, result)| drain(&buf[..len_at(*offset)], std::mem::take(result)),
        )
    }

    pub(super) fn split(self) -> Split {
        let header = self.shared.layout.header();
        let threads = self.threads((header.size() >> 20).min(header.blocks().into()));
        // One thread keeps its output in cache. Several decode the chunks at a job's borders twice,
        // so their jobs are as long as an even share of the work allows.
        let job_len = match threads {
            1 => 128 << 10,
            _ => (header.size() / (4 * threads as u64)).clamp(1 << 20, MAX_JOB_LEN) as usize,
        };
        Split { threads, job_len: job_len.next_multiple_of(header.block_size() as usize) }
    }

    pub(super) fn hasher(self, always: bool) -> Option<XxHash3_64> {
        let is_only_check = self.shared.options.verify && self.shared.layout.index().is_none();
        (always || is_only_check).then(XxHash3_64::new)
    }

    pub(super) fn check_hash(self, hasher: Option<XxHash3_64>) -> Result<()> {
        let hash = self.shared.layout.header().hash();
        Ok(Rule::X1.require(hasher.is_none_or(|hasher| hasher.finish() == hash))?)
    }
}
