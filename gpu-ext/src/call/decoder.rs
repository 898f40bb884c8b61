//! What the calls need of a container.

#![allow(unsafe_code)]

use std::fmt::Debug;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};

use apexz::DecodeError;
use apexz::float::Selection;

use super::abi::{Rule, STREAMS, Windows};
use super::arena::Arena;
use super::launch::{Call, Files, MAX_GRID};
use crate::cuda::Ptr;
use crate::{DeviceSliceMut, Error, Result};

/// One archive's tables on the host and on the device, and the kernels that decode its blocks.
pub(crate) trait Decoder: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The bytes of the original.
    fn size(&self) -> u64;

    /// That of the largest blocks.
    fn block_size(&self) -> u32;

    /// Whether blocks are checked against checksums.
    fn is_verified(&self) -> bool;

    /// The blocks that hold these bytes of the original.
    fn blocks_of(&self, bytes: &Range<u64>) -> Range<u32>;

    /// The bytes of the original that a block holds, if there is such a block.
    fn bytes_of(&self, block: u32) -> Option<Range<u64>>;

    /// The stored bytes of each stream that these blocks need.
    fn stored(&self, blocks: &Range<u32>) -> [Range<u64>; STREAMS];

    /// The scratch of a [`pass`](Self::pass) over these blocks.
    fn pass_len(&self, blocks: &Range<u32>) -> u64;

    /// At least the scratch of a pass over any `len` bytes of the original.
    fn most_for_pass(&self, len: u64) -> u64;

    /// Takes the scratch that [`windows`](Self::windows) needs for `count` of `len` bytes.
    fn take_batch(&self, arena: &mut Arena, count: u64, len: u64);

    /// Queues the decoding of `blocks`. `out` stands for `range` of the original.
    ///
    /// # Safety
    ///
    /// The blocks must be among those of the range, and `files` must cover what they need.
    unsafe fn pass(
        &self,
        call: &Call<'_>,
        files: Files,
        blocks: &Range<u32>,
        range: &Range<u64>,
        out: Ptr<u8>,
    ) -> Result<()>;

    /// Queues the decoding of `windows`.
    ///
    /// # Safety
    ///
    /// `files` must cover the whole archive. The windows must not be empty, and must point to their
    /// offsets and to room for them all.
    unsafe fn windows(&self, call: &mut Call<'_>, files: Files, windows: Windows) -> Result<()>;

    /// The scratch with which [`slice`](Self::slice) takes one pass.
    fn slice_len(&self, _: &Selection) -> Result<u64> {
        Err(DecodeError::NotField.into())
    }

    /// Queues the decoding of a selection of the field that the original is.
    ///
    /// # Safety
    ///
    /// `files` must cover the whole archive.
    unsafe fn slice(
        &self,
        _: &Call<'_>,
        _: Files,
        _: &Selection,
        _: &DeviceSliceMut<'_>,
    ) -> Result<()> {
        Err(DecodeError::NotField.into())
    }

    /// The error for a rule that a kernel reported, if the container has such a rule.
    fn refusal(&self, broken: Rule) -> Option<Error>;

    /// Fills `out` from byte `offset` of the original, in as few passes as the scratch allows.
    ///
    /// # Safety
    ///
    /// The range must lie in the original, and `files` must cover what its blocks need.
    unsafe fn range(
        &self,
        call: &Call<'_>,
        files: Files,
        offset: u64,
        out: &DeviceSliceMut<'_>,
    ) -> Result<()> {
        let range = offset..offset + out.len() as u64;
        let fits = |blocks: &Range<u32>| {
            self.pass_len(blocks) <= call.scratch_len() && blocks.len() as u64 <= MAX_GRID
        };
        // SAFETY: each pass has some of the blocks of the range, which `files` cover.
        cut(self.blocks_of(&range), fits).try_for_each(|blocks| unsafe {
            self.pass(call, files, &blocks, &range, out.as_slice().ptr())
        })
    }
}

/// Cuts `blocks` into the longest runs that `fit`, or else single ones.
///
/// What fits must fit in part too.
pub(crate) fn cut(
    mut blocks: Range<u32>,
    fit: impl Fn(&Range<u32>) -> bool,
) -> impl Iterator<Item = Range<u32>> {
    std::iter::from_fn(move || {
        let (start, mut good, mut most) = (blocks.next()?, 1u32, blocks.len() as u32 + 1);
        // The tries grow slowly, since one may cost as much as it has blocks.
        while good < most {
            let len = (good + (most - good).div_ceil(2)).min(good.saturating_mul(2));
            if fit(&(start..start + len)) { good = len } else { most = len - 1 }
        }
        blocks.start = start + good;
        Some(start..blocks.start)
    })
}

/// The most units of `size` bytes that a range of `len` bytes touches.
pub(crate) fn most_spanned(len: u64, size: u32) -> u64 {
    len.checked_sub(1).map_or(0, |len| len.div_ceil(size.into()).saturating_add(1))
}
