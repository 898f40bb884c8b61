//! Decoding the whole original, on threads.

use std::hash::Hasher;
use std::io::Write;
use std::ops::Range;

use apexz_core::lossless::Rule;
use apexz_core::low_level::check_output;
use apexz_core::low_level::dense::Kind;
use twox_hash::XxHash3_64;

use super::framing::Framing;
use super::view::View;
use super::worker::{MAX_JOB_LEN, Worker};
use crate::dense::read::stream;
use crate::io::read_at::Sequential;
use crate::memory::room;
use crate::{Error, ReadAt, Result, threads};

/// How the whole original is shared out.
#[derive(Clone, Copy)]
pub(super) struct Split {
    threads: usize,
    /// About the bytes of one job.
    job_len: u64,
}

impl View<'_> {
    pub(super) fn decompress_into(self, mut out: &mut [u8]) -> Result<()> {
        check_output(self.size(), out.len())?;
        if self.is_remote_cohort() {
            return self.decompress_in_order(&mut out);
        }
        let Split { threads, job_len } = self.split();
        let mut jobs = self.shared.framing.cuts(job_len).map(|cut| {
            let part = out.split_off_mut(..(cut.end - cut.start) as usize);
            (cut.start, part.expect("the cuts add up to the size"))
        });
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
        if self.is_remote_cohort() {
            return self.decompress_in_order(output);
        }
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

    /// Read block by block, such a file would have its pool fetched again for each member.
    fn is_remote_cohort(self) -> bool {
        let Framing::Dense(catalog) = &self.shared.framing else { return false };
        self.input.as_remote().is_some()
            && !catalog.is_member()
            && catalog.kinds() & Kind::Copies.bit() != 0
    }

    /// Writes the original of a whole `.apz` file as a reader of a pipe does, which keeps the pool.
    fn decompress_in_order(self, output: &mut (dyn Write + Send)) -> Result<()> {
        let (mut input, mut len) = (Sequential::new(self.input, self.input.file_size()), 0);
        stream::decode(&mut input, &self.shared.options, self.size(), &mut |_, _, bytes| {
            len += bytes.len() as u64;
            if len <= self.size() { output.write_all(bytes) } else { Ok(()) }
        })?;
        apexz_core::dense::Rule::C9.require(len == self.size())?;
        output.flush().map_err(Error::Write)
    }

    /// Gives `work` each job's offset and a buffer of its length, on threads. `drain` then gets the
    /// buffers and what `work` returned, in order.
    pub(super) fn stream<T: Default>(
        self,
        Split { threads, job_len }: Split,
        work: impl Fn(&mut Worker<'_>, u64, &mut [u8]) -> Result<T> + Sync,
        mut drain: impl FnMut(&[u8], T) -> Result<()> + Send,
    ) -> Result<()> {
        let mut cuts = self.shared.framing.cuts(job_len);
        let len = |cut: &Range<u64>| (cut.end - cut.start) as usize;
        threads::pipeline(
            threads,
            || (self.worker(), 0..0, Vec::new(), T::default()),
            |(_, cut, ..)| Ok(cuts.next().map(|next| *cut = next).is_some()),
            |(worker, cut, buf, result)| {
                *result = work(worker, cut.start, room(buf, len(cut))?)?;
                Ok(())
            },
            |(_, cut, buf, result)| drain(&buf[..len(cut)], std::mem::take(result)),
        )
    }

    pub(super) fn split(self) -> Split {
        let (size, block_size) = (self.size(), self.shared.framing.block_size());
        let threads = self.threads((size >> 20).min(size.div_ceil(block_size.into())));
        // One thread keeps its output in cache. Several decode the chunks at a job's borders twice,
        // so their jobs are as long as an even share of the work allows. `.apz` has no such chunks.
        let job_len = match (threads, &self.shared.framing) {
            (1, _) => 128 << 10,
            (_, Framing::Lossless(_)) => (size / (4 * threads as u64)).clamp(1 << 20, MAX_JOB_LEN),
            (_, Framing::Dense(_)) => 1 << 20,
        };
        Split { threads, job_len }
    }

    pub(super) fn hasher(self, always: bool) -> Option<XxHash3_64> {
        let is_only_check = self.shared.options.verify && !self.is_verified();
        self.shared.framing.hash().filter(|_| always || is_only_check).map(|_| XxHash3_64::new())
    }

    pub(super) fn check_hash(self, hasher: Option<XxHash3_64>) -> Result<()> {
        let hash = self.shared.framing.hash();
        Ok(Rule::X1.require(hasher.is_none_or(|hasher| Some(hasher.finish()) == hash))?)
    }
}
