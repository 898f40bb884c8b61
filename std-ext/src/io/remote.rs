//! Reads many parts of a remote file in few round trips.
//!
//! A decoder learns where its next bytes lie from those that it has just read, so each job is a chain
//! of reads. All jobs are therefore tried against the cache alone. What they missed is fetched
//! together, and those that stopped are tried again. That takes as many rounds as the longest chain
//! has links, and needs no knowledge of any format.

use std::ops::Range;
use std::sync::Mutex;
use std::{fmt, io, mem};

use super::read_at::{ReadAt, Remote};
use crate::threads::lock;
use crate::{Error, Result, interrupt};

/// The most bytes that remote storage keeps.
pub(crate) const CACHE_LEN: u64 = 128 << 20;
/// Fetching this many bytes in vain is cheaper than another request.
pub(crate) const MERGE_GAP: u64 = 64 << 10;

/// Runs each of `jobs`, which decode about `job_len` bytes, on the calling thread.
///
/// `run` must read through the storage that it is given. It is called again after a read has failed.
pub(crate) fn in_rounds<J>(
    remote: &dyn Remote,
    job_len: u64,
    mut jobs: impl Iterator<Item = J>,
    mut run: impl FnMut(&dyn ReadAt, &mut J) -> Result<()>,
) -> Result<()> {
    let group_len = (CACHE_LEN / 2 / (job_len + MERGE_GAP)).max(1) as usize;
    let cached = Cached { remote, missed: Mutex::default() };
    loop {
        let (mut group, mut fetched) = (Vec::from_iter(jobs.by_ref().take(group_len)), 0);
        if group.is_empty() {
            return Ok(());
        }
        // Beyond this, one round could push out of the cache what an earlier one has brought.
        while fetched <= CACHE_LEN / 2 {
            let mut missed = Vec::new();
            for mut job in mem::take(&mut group) {
                interrupt::check()?;
                let result = run(&cached, &mut job);
                match mem::take(&mut *lock(&cached.missed)) {
                    own if own.is_empty() || result.is_ok() => result?,
                    own => {
                        missed.extend(own);
                        group.push(job);
                    }
                }
            }
            match remote.prefetch(&mut missed).map_err(Error::Read)? {
                0 => break,
                len => fetched += len,
            }
        }
        group.iter_mut().try_for_each(|job| run(remote, job))?;
    }
}

/// Remote storage whose reads fail, rather than wait.
struct Cached<'a> {
    remote: &'a dyn Remote,
    missed: Mutex<Vec<Range<u64>>>,
}

impl ReadAt for Cached<'_> {
    fn size(&self) -> io::Result<u64> {
        self.remote.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        if self.remote.read_cached(buf, offset) {
            return Ok(());
        }
        lock(&self.missed).push(offset..offset.saturating_add(buf.len() as u64));
        Err(io::ErrorKind::WouldBlock.into())
    }

    fn read_batch(&self, requests: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        let mut result = Ok(());
        for (offset, buf) in requests {
            result = result.and(self.read_exact_at(buf, *offset));
        }
        result
    }
}

/// Why remote storage could not be read.
#[derive(Debug)]
#[cfg_attr(not(feature = "http"), allow(dead_code, reason = "only HTTP makes one"))]
pub(crate) struct NetworkError(pub(crate) String);

impl fmt::Display for NetworkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NetworkError {}

/// Whether a read failed on the way to the file, so that a salvage must not take its bytes for lost.
pub(crate) fn is_network_error(error: &io::Error) -> bool {
    cfg!(feature = "http") && error.get_ref().is_some_and(|inner| inner.is::<NetworkError>())
}
