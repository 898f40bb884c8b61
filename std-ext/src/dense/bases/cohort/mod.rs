//! What the writer of a cohort knows of the blocks that it has written.
//!
//! It learns from their payloads alone, so an append knows exactly what the first writer knew.

mod address_map;
mod founders;
mod pool;
mod seeds;

pub(super) use address_map::AddressMap;
use apexz_core::dense::Rule;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::{Front, QUEUE_LEN, Spaces, expand, flag, packed_room};
pub(super) use founders::{Expanded, Founders};
pub(super) use pool::Pool;
pub(super) use seeds::{SEED_LEN, Seeds, seeds_in};

use crate::dense::kept::KeptBlock;
use crate::{Isa, Result, memory};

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
                self.pool.push(block.start, &front)?;
            }
            if front.flags & flag::FOUNDER != 0 {
                self.founders.push(block)?;
            }
        }
        self.seeds.update(self.pool.bases(), threads)
    }

    /// Whether readers will do the work that the `copies` payload of a block with this start and span
    /// asks for. It may end with its script.
    pub(super) fn is_affordable(
        &self,
        isa: Isa,
        (start, span): (u64, usize),
        payload: &[u8],
    ) -> Result<bool> {
        let front = Front::parse(Kind::Copies, payload, span)?;
        let script = front.script()?.ok_or(Rule::G2)?;
        let mut scratch = memory::zeroed((QUEUE_LEN + packed_room(script.len())) as u64)?;
        let (queue, out) = scratch.split_at_mut(QUEUE_LEN);
        let spaces = Spaces { start, pool: &mut &self.pool, founders: &mut &self.founders };
        match expand(isa, (&front, &script), 0..script.len(), spaces, out, queue) {
            Err(apexz_core::Error::Dense(Rule::G9)) => Ok(false),
            outcome => Ok(outcome.map(|_| true)?),
        }
    }

    pub(in crate::dense) fn is_empty(&self) -> bool {
        self.pool.bases().is_empty()
    }
}
