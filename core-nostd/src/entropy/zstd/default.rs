//! The decoder that the `zstd` feature brings.

use super::{Zstd, ZstdError};

/// ruzstd if the `zstd` feature is on. Without it there is no such value, and no zstd decoder.
#[derive(Debug)]
pub struct DefaultZstd(
    #[cfg(feature = "zstd")] (),
    #[cfg(not(feature = "zstd"))] core::convert::Infallible,
);

impl DefaultZstd {
    #[cfg(not(feature = "zstd"))]
    pub(crate) const IF_ENABLED: Option<Self> = None;
    #[cfg(feature = "zstd")]
    pub(crate) const IF_ENABLED: Option<Self> = Some(Self(()));
}

impl Zstd for DefaultZstd {
    #[cfg(not(feature = "zstd"))]
    fn decode(&mut self, _: &[u8], _: &mut [u8]) -> Result<(), ZstdError> {
        match self.0 {}
    }

    #[cfg(feature = "zstd")]
    fn decode(&mut self, mut frame: &[u8], out: &mut [u8]) -> Result<(), ZstdError> {
        use ZstdError::Invalid;
        use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
        use ruzstd::io::Read;

        // A reused decoder would reserve the window that the frame declares; a new one grows with
        // the output, which the limit below stops within a block of the expected length.
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(u64::MAX);
        decoder.init(&mut frame).map_err(|_| Invalid)?;
        let limit = BlockDecodingStrategy::UptoBytes(out.len() + 1);
        let is_whole = decoder.decode_blocks(&mut frame, limit).map_err(|_| Invalid)?;
        if !is_whole || decoder.can_collect() != out.len() {
            return Err(Invalid);
        }
        decoder.read_exact(out).map_err(|_| Invalid)?;
        let stated = decoder.get_checksum_from_data();
        let is_intact = stated.is_none() || stated == decoder.get_calculated_checksum();
        is_intact.then_some(()).ok_or(Invalid)
    }
}
