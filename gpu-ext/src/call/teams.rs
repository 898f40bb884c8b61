//! Gives each block of a call to one warp, or to a team of them.

#![allow(unsafe_code)]

use super::abi::TEAM;
use crate::cuda::{Arguments, Grid, Kernel, WARP};
use crate::{Result, Stream};

/// A team works on 4 KiB at a time, so it would gain little on blocks up to this size.
pub(crate) const SMALL_BLOCK: u32 = 8 << 10;
/// Single warps are more frugal. They win once the blocks would fill the card with teams this often.
const ROUNDS: u32 = 3;

/// The two builds of a kernel that decodes blocks.
#[derive(Debug)]
pub(crate) struct Teams<A> {
    alone: Kernel<A>,
    shared: Kernel<A>,
    most_shared: u32,
}

impl<A: Arguments> Teams<A> {
    pub(crate) fn new(alone: Kernel<A>, shared: Kernel<A>) -> Result<Self> {
        Ok(Self { most_shared: ROUNDS * shared.resident_blocks(TEAM * WARP, 0)?, alone, shared })
    }

    /// Queues the build that suits `count` blocks of `block_size`.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`] with a thread block for each block.
    pub(crate) unsafe fn launch(
        &self,
        stream: &Stream,
        (count, block_size): (u32, u32),
        arguments: A,
    ) -> Result<()> {
        let is_shared = block_size > SMALL_BLOCK && count <= self.most_shared;
        let (kernel, warps) = if is_shared { (&self.shared, TEAM) } else { (&self.alone, 1) };
        // SAFETY: the caller vouches for the arguments, and each build gets its own size of team.
        unsafe { kernel.launch(stream, Grid::new(count, warps * WARP), arguments) }
    }
}
