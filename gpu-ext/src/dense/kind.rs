//! What the container needs of a kind of block.

#![allow(unsafe_code)]

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::abi::{Blocks, Checks};
use crate::Result;
use crate::call::abi::Windows;
use crate::call::launch::Call;

/// The kernels of one kind, and what they need of one file's shared records.
pub(super) trait KindDecoder: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The scratch for one block of up to `block_size` bytes.
    fn work_len(&self, block_size: u32) -> u64;

    /// Queues the decoding of those of `blocks` that are of this kind. The kernels may run on
    /// records that fail their checksums. Taking `checks` promises to make them for all of `blocks`,
    /// whatever their kind.
    ///
    /// # Safety
    ///
    /// `blocks` must be of the file that this was made for, with the file's bytes and the room that
    /// its selection needs. Kernels must pass over a block whose member does not list their kind,
    /// as `BlockJob::is_of` does, since it may lack that room.
    unsafe fn launch(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        checks: &mut Option<Checks>,
    ) -> Result<()>;

    /// A bit for each kind whose windows [`cut`](Self::cut) decodes. Without any, the blocks that
    /// windows touch are decoded whole.
    fn cuts(&self) -> u32 {
        0
    }

    /// Queues the decoding of just those bytes of `windows` that lie in blocks of those kinds, and
    /// any `checks` of the windows' offsets and of the blocks that they touch.
    ///
    /// # Safety
    ///
    /// `blocks` must select every block of the file, with its bytes. `windows` must point to their
    /// offsets and to room for them all.
    unsafe fn cut(&self, _: &Call<'_>, _: Blocks, _: Windows, _: Option<Checks>) -> Result<()> {
        Ok(())
    }
}
