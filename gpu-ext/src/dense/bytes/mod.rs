//! The `bytes` kind: one kernel decodes each block, a segment at a time.

#![allow(unsafe_code)]

mod abi;

use apexz_core::low_level::dense::bytes::segment::most_decoded;

use self::abi::{DecodeSegments, LITERALS_AT};
use super::abi::{Blocks, Checks};
use super::kind::KindDecoder;
use crate::call::launch::Call;
use crate::call::teams::Teams;
use crate::{Device, Result};

/// The executor loads whole vectors, up to this far past the literals.
const PADDING: usize = 32;

#[derive(Debug)]
pub(super) struct Decoder(Teams<DecodeSegments>);

impl Decoder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Teams::new(abi::decode_segments(device)?, abi::share_segments(device)?).map(Self)
    }
}

impl KindDecoder for Decoder {
    fn work_len(&self, block_size: u32) -> u64 {
        (LITERALS_AT + most_decoded(block_size as usize) + PADDING) as u64
    }

    unsafe fn launch(&self, call: &Call<'_>, blocks: Blocks, _: &mut Option<Checks>) -> Result<()> {
        let sizes = (blocks.selection.count, blocks.block_size);
        let arguments = DecodeSegments { blocks, status: call.status() };
        // SAFETY: the kernel holds each segment to rule Y3, so its pieces fit `work_len`.
        unsafe { self.0.launch(call.stream, sizes, arguments) }
    }
}
