//! One kernel checks and decodes each block of planes. It needs no scratch.

#![allow(unsafe_code)]

use bytemuck::Zeroable;

use super::abi::{self, DECODER_THREADS, DecodePlanes};
use crate::call::launch::Call;
use crate::cuda::{Grid, Kernel};
use crate::dense::abi::{Blocks, Checks};
use crate::dense::kind::KindDecoder;
use crate::{Device, Result};

#[derive(Debug)]
pub(in crate::dense) struct Decoder(Kernel<DecodePlanes>);

impl Decoder {
    pub(in crate::dense) fn new(device: &Device) -> Result<Self> {
        abi::decode_planes(device).map(Self)
    }
}

impl KindDecoder for Decoder {
    fn work_len(&self, _: u32) -> u64 {
        0
    }

    unsafe fn launch(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        checks: &mut Option<Checks>,
    ) -> Result<()> {
        let checks = checks.take().unwrap_or(Checks::zeroed());
        let grid = Grid::new(blocks.selection.count, DECODER_THREADS);
        // SAFETY: the kernel reads within each record, and writes within each block.
        unsafe {
            self.0.launch(call.stream, grid, DecodePlanes { blocks, checks, status: call.status() })
        }
    }
}
