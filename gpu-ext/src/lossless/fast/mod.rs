//! Version 3, the fast profile: one kernel decodes each block from its place in the file.

#![allow(unsafe_code)]

use super::abi::{self, Blocks, DecodeTokens};
use crate::call::abi::Status;
use crate::cuda::{Grid, Kernel, Ptr};
use crate::{Device, Result, Stream};

#[derive(Debug)]
pub(super) struct Decoder {
    tokens: Kernel<DecodeTokens>,
    min_match: u32,
}

impl Decoder {
    pub(super) fn new(device: &Device, min_match: u32) -> Result<Self> {
        Ok(Self { tokens: abi::decode_tokens(device)?, min_match })
    }

    /// Queues the decoding of the selected blocks.
    ///
    /// # Safety
    ///
    /// `blocks` must point to room for its selection, and `file` cover the selected blocks.
    pub(super) unsafe fn launch(
        &self,
        stream: &Stream,
        file: Ptr<u8>,
        blocks: Blocks,
        status: Ptr<Status>,
    ) -> Result<()> {
        let (grid, min_match) = (Grid::warps(blocks.selection.count), self.min_match);
        let blocks = Blocks { min_match, ..blocks };
        // SAFETY: rule F2, which `Tables::read` checked, keeps each block inside its stored range.
        unsafe { self.tokens.launch(stream, grid, DecodeTokens { blocks, file, status }) }
    }
}
