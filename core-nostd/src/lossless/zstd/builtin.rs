//! The decoder that the `zstd` feature brings.

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use ruzstd::io::Read;

use super::{Frame, Zstd};
use crate::Fault;
use crate::lossless::Rule;

/// The core's own decoder.
pub(in crate::lossless) struct Ruzstd;

impl Zstd for Ruzstd {
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Fault> {
        // A reused decoder would reserve the window that the frame declares; a new one grows with
        // the output, which the limit below stops within a block of the expected length.
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(u64::MAX);
        let mut input = frame.bytes;
        decoder.init(&mut input).map_err(|_| Rule::Z1)?;
        let limit = BlockDecodingStrategy::UptoBytes(out.len() + 1);
        let is_whole = decoder.decode_blocks(&mut input, limit).map_err(|_| Rule::Z1)?;
        Rule::Z1.require(is_whole && decoder.can_collect() == out.len())?;
        decoder.read_exact(out).map_err(|_| Rule::Z1)?;
        let stated = decoder.get_checksum_from_data();
        Ok(Rule::Z1.require(stated.is_none() || stated == decoder.get_calculated_checksum())?)
    }
}
