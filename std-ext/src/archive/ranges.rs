//! Region reads, alone or in batches.

use apexz_core::low_level::check_range;

use super::view::View;
use super::worker::Worker;
use crate::io::remote::in_rounds;
use crate::{ReadAt, Result, memory, threads};

/// The decoding that makes a job worth handing to a thread.
const JOB_LEN: u64 = 1 << 20;
/// A range that starts within this distance of the last one's end probably shares its chunks.
const NEAR: u64 = 1 << 16;

type Request<'a> = (u64, &'a mut [u8]);

impl View<'_> {
    pub(super) fn read_ranges(self, ranges: &mut [Request<'_>]) -> Result<()> {
        for (offset, out) in &*ranges {
            check_range(*offset, out.len() as u64, self.size())?;
        }
        let (framing, block_size) = (&self.shared.framing, self.shared.framing.block_size().into());
        let remote = self.input.as_remote();
        if let ([(offset, out)], None) = (&mut *ranges, remote)
            && out.len() as u64 <= JOB_LEN.next_multiple_of(block_size)
        {
            return self.worker().read(*offset, out, false);
        }

        // Cutting at fixed borders lets threads share a long range without sharing a block.
        // The blocks of a remote file are jobs of their own, so that all are fetched in one round.
        let job_len = if remote.is_some() { 1 } else { JOB_LEN };
        let cut_end = |offset| framing.cut_at(offset, job_len).end;
        let mut parts: Vec<Request<'_>> = Vec::new();
        memory::reserve(&mut parts, ranges.len())?;
        for (offset, out) in ranges {
            let (mut offset, mut rest) = (*offset, &mut **out);
            while !rest.is_empty() {
                let len = (cut_end(offset) - offset).min(rest.len() as u64);
                let (part, tail) = rest.split_at_mut(len as usize);
                parts.push((offset, part));
                (offset, rest) = (offset + len, tail);
            }
        }
        parts.sort_unstable_by_key(|part| part.0);

        let work: u64 = parts.iter().map(|part| block_size.max(part.1.len() as u64)).sum();
        let jobs = parts.chunk_by_mut(|a, b| b.0 < cut_end(a.0));
        if let Some(remote) = remote {
            let mut worker = self.worker();
            return in_rounds(remote, block_size, jobs, |input, parts| {
                while let Some((offset, out)) = parts.first_mut() {
                    worker.read_from(input, *offset, out, false)?;
                    parts.split_off_first_mut();
                }
                Ok(())
            });
        }
        threads::for_each(self.threads(work / JOB_LEN), jobs, || self.worker(), read_sorted)
    }
}

fn read_sorted(worker: &mut Worker<'_>, mut parts: &mut [Request<'_>]) -> Result<()> {
    while let [(offset, out), rest @ ..] = parts {
        let reads_on = rest.first().is_some_and(|next| next.0 < *offset + out.len() as u64 + NEAR);
        worker.read(*offset, out, reads_on)?;
        parts = rest;
    }
    Ok(())
}
