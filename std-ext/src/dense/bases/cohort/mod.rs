//! What the writer of a cohort knows of the blocks that it has written.
//!
//! It learns from their payloads alone, so an append knows exactly what the first writer knew.

mod address_map;
mod founders;
mod pool;
mod seeds;

pub(super) use address_map::AddressMap;
use apexz_core::low_level::dense::bases::flag;
pub(super) use founders::{Expanded, Founders};
pub(super) use pool::Pool;
pub(super) use seeds::{SEED_LEN, Seeds, seeds_in};

use crate::Result;
use crate::dense::kept::KeptBlock;

/// The sources that the next blocks may copy from.
#[derive(Default)]
pub(in crate::dense) struct Cohort {
    pub(super) pool: Pool,
    pub(super) seeds: Seeds,
    pub(super) founders: Founders,
}

impl Cohort {
    /// Adds `blocks`, which follow all that it has, on at most so many `threads`.
    pub(in crate::dense) fn learn(
        &mut self,
        blocks: impl IntoIterator<Item = KeptBlock>,
        threads: usize,
    ) -> Result<()> {
        for block in blocks {
            let front = block.source()?.front;
            if front.is_in_pool() {
                self.pool.push(block.start, front.literals)?;
            }
            if front.flags & flag::FOUNDER != 0 {
                self.founders.push(block)?;
            }
        }
        self.seeds.update(self.pool.bases(), threads)
    }

    pub(in crate::dense) fn is_empty(&self) -> bool {
        self.pool.bases().is_empty()
    }
}
