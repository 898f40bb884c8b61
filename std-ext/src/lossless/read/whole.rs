//! Decoding the whole original, on threads.

use std::hash::Hasher;
use std::io::Write;

use apexz_core::lossless::Rule;
use twox_hash::XxHash3_64;

use super::View;
use crate::{DecodeError, Error, Result, threads};

impl View<'_> {
    pub(super) fn decompress_into(self, out: &mut [u8]) -> Result<()> {
        let size = self.shared.layout.header.size;
        if out.len() as u64 != size {
            return Err(DecodeError::OutputSize { needed: size, given: out.len() as u64 }.into());
        }
        let (threads, job_len) = self.split_whole();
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
        let size = self.shared.layout.header.size;
        let (threads, job_len) = self.split_whole();
        let (mut offsets, mut hasher) = ((0..size).step_by(job_len), self.hasher(always_hash));
        threads::pipeline(
            threads,
            || (self.worker(), 0, Vec::new()),
            |(_, offset, _)| Ok(offsets.next().map(|next| *offset = next).is_some()),
            |(worker, offset, out)| {
                out.resize((size - *offset).min(job_len as u64) as usize, 0);
                worker.read(*offset, out, threads == 1)
            },
            |(_, _, out)| {
                hasher.iter_mut().for_each(|hasher| hasher.write(out));
                output.write_all(out).map_err(Error::Write)
            },
        )?;
        output.flush().map_err(Error::Write)?;
        self.check_hash(hasher)
    }

    /// The threads for the whole original, and the bytes of one job: whole blocks.
    pub(super) fn split_whole(self) -> (usize, usize) {
        let header = &self.shared.layout.header;
        let threads = self.threads((header.size >> 20).min(header.blocks.into()));
        // One thread keeps its output in cache. Several decode the chunks at a job's borders twice,
        // so their jobs are as long as an even share of the work allows.
        let job_len = match threads {
            1 => 128 << 10,
            _ => (header.size / (4 * threads as u64)).clamp(1 << 20, 4 << 20) as usize,
        };
        (threads, job_len.next_multiple_of(header.block_size as usize))
    }

    fn hasher(self, always: bool) -> Option<XxHash3_64> {
        let is_only_check = self.shared.options.verify && self.shared.layout.index.is_none();
        (always || is_only_check).then(XxHash3_64::new)
    }

    fn check_hash(self, hasher: Option<XxHash3_64>) -> Result<()> {
        let hash = self.shared.layout.header.hash;
        Ok(Rule::X1.require(hasher.is_none_or(|hasher| hasher.finish() == hash))?)
    }
}
