//! Deals numbers into shards by their top bits, so that each shard can be sorted on its own thread.

use super::sort::ITEM_LEN;
use crate::io::spill::Spill;
use crate::{Result, memory};

const SHARD_BITS: u32 = 6;
/// Enough to keep 16 threads evenly busy.
pub(super) const SHARDS: usize = 1 << SHARD_BITS;

/// Numbers in bounded memory. A shard's older ones lie in a temporary file, as a chain of chunks.
#[derive(Debug)]
pub(super) struct Shards {
    /// The items in a chunk.
    chunk_len: usize,
    shards: Vec<Shard>,
    /// Each chunk is followed by the end of its shard's previous one.
    chunks: Spill,
}

#[derive(Clone, Debug, Default)]
struct Shard {
    recent: Vec<u128>,
    /// Where its latest chunk ends, or 0.
    chunk_end: u64,
}

impl Shards {
    /// Shards that together hold about `memory` bytes, and never more than 16 MiB.
    pub(super) fn new(memory: usize) -> Self {
        let chunk_len = (memory.min(16 << 20) / SHARDS / ITEM_LEN).max(8) - 1;
        Self { chunk_len, shards: vec![Shard::default(); SHARDS], chunks: Spill::new(0) }
    }

    /// The least number that belongs in `shard`.
    pub(super) fn start(shard: usize) -> u128 {
        (shard as u128) << (u128::BITS - SHARD_BITS)
    }

    #[inline]
    pub(super) fn push(&mut self, item: u128) -> Result<()> {
        let Shard { recent, chunk_end } =
            &mut self.shards[(item >> (u128::BITS - SHARD_BITS)) as usize];
        if recent.len() == self.chunk_len {
            recent.push((*chunk_end).into());
            self.chunks.push(bytemuck::cast_slice(recent))?;
            *chunk_end = self.chunks.size();
            recent.clear();
        }
        memory::reserve(recent, 1).map(|()| recent.push(item))
    }

    /// Shows `visit` every item of `shard`, in no particular order.
    pub(super) fn replay(
        &self,
        shard: usize,
        mut visit: impl FnMut(u128) -> Result<()>,
    ) -> Result<()> {
        let (shard, mut buffer) = (&self.shards[shard], Vec::<u128>::new());
        let mut end = shard.chunk_end;
        while end > 0 {
            let chunk = memory::room(&mut buffer, self.chunk_len + 1)?;
            let start = end - size_of_val(chunk) as u64;
            self.chunks.read_at(bytemuck::cast_slice_mut(chunk), start)?;
            chunk[..self.chunk_len].iter().copied().try_for_each(&mut visit)?;
            end = chunk[self.chunk_len] as u64;
        }
        shard.recent.iter().copied().try_for_each(visit)
    }
}
