//! The memory that one thread needs to decode, kept between calls.

use std::sync::Mutex;

use apexz_core::lossless::format::{Cache, Plan, Reader};

use super::{Shared, View};
use crate::Result;
use crate::lossless::Libzstd;
use crate::memory::zeroed;

/// The most output that a thread holds, unless a block is longer.
pub(super) const MAX_JOB_LEN: u64 = 4 << 20;
/// Unless the caller sets a memory limit, threads are given up before their buffers together pass
/// this range. The larger the file, the higher within it.
const THREADS_BUDGET: [u64; 2] = [192 << 20, 2 << 30];
/// Idle workers beyond the first are freed once they hold this much.
const IDLE_BUDGET: u64 = 256 << 20;

#[derive(Default)]
struct Memory {
    scratch: Vec<u8>,
    cache: Cache,
    zstd: Libzstd,
}

/// The memory of idle workers.
///
/// Nobody ever waits for the lock: in a forked child it may be held for ever. Whoever misses it
/// allocates, or frees.
pub(super) struct Pool {
    plan: Plan,
    #[expect(clippy::vec_box, reason = "moving a pointer keeps the lock short")]
    idle: Mutex<Vec<Box<Memory>>>,
}

impl Pool {
    pub(super) fn new(plan: Plan) -> Self {
        Self { plan, idle: Mutex::default() }
    }
}

/// One thread's decoder. Its memory goes back to the pool when it is dropped.
pub(super) struct Worker<'a> {
    view: View<'a>,
    memory: Option<Box<Memory>>,
}

impl<'a> View<'a> {
    pub(super) fn worker(self) -> Worker<'a> {
        let memory = self.shared.pool.idle.try_lock().ok().and_then(|mut idle| idle.pop());
        Worker { view: self, memory }
    }

    /// The threads to use for so many jobs.
    pub(super) fn threads(self, jobs: u64) -> usize {
        let Shared { layout, options, pool, .. } = self.shared;
        let each = pool.plan.total() + MAX_JOB_LEN.max(layout.header.block_size.into());
        let earned = self.trusted_size().clamp(THREADS_BUDGET[0], THREADS_BUDGET[1]);
        options.threads_for(jobs.min(options.memory_limit.unwrap_or(earned) / each))
    }
}

impl Worker<'_> {
    /// Fills `out` from `offset`. `reads_on` says that this worker's next read follows closely.
    pub(super) fn read(&mut self, offset: u64, out: &mut [u8], reads_on: bool) -> Result<()> {
        let shared = self.view.shared;
        let Memory { scratch, cache, zstd } = &mut **self.memory.get_or_insert_default();
        if scratch.is_empty() {
            *scratch = zeroed(shared.pool.plan.total())?;
        }
        self.view.with_source(|source| {
            let mut reader = Reader {
                layout: &shared.layout,
                source,
                plan: &shared.pool.plan,
                scratch,
                cache,
                zstd: Some(zstd),
                isa: shared.options.isa,
                is_sequential: reads_on,
            };
            reader.read(offset, out)
        })
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        let pool = &self.view.shared.pool;
        if let (Some(memory), Ok(mut idle)) = (self.memory.take(), pool.idle.try_lock())
            && pool.plan.total().saturating_mul(idle.len() as u64) < IDLE_BUDGET
        {
            idle.push(memory);
        }
    }
}
