//! The decoder that the `libzstd` feature brings.

extern crate alloc;

use alloc::vec::Vec;

use zstd_safe::DCtx;

use super::{MIN_WINDOW_LOG, Zstd, ZstdError};

/// Declares the largest window that libzstd takes on a 32-bit machine.
const PORTABLE_WINDOW: u8 = (30 - MIN_WINDOW_LOG) << 3;
/// The flag of a frame that declares no window.
const SINGLE_SEGMENT: u8 = 0x20;

/// The reference zstd decoder. It allocates its tables when it meets its first frame.
#[derive(Default)]
pub struct Libzstd(Option<DCtx<'static>>);

impl Zstd for Libzstd {
    fn decode(&mut self, frame: &[u8], out: &mut [u8]) -> Result<(), ZstdError> {
        self.0 = self.0.take().or_else(DCtx::try_create);
        let context = self.0.as_mut().ok_or(ZstdError::Memory)?;
        let (mut frame, mut copy) = (frame, Vec::new());
        // Decoding into one buffer makes no use of the window, so a copy may declare a smaller one.
        if let [_, _, _, _, flags, window, ..] = *frame
            && flags & SINGLE_SEGMENT == 0
            && window > PORTABLE_WINDOW
        {
            copy.try_reserve_exact(frame.len()).map_err(|_| ZstdError::Memory)?;
            copy.extend_from_slice(frame);
            copy[5] = PORTABLE_WINDOW;
            frame = &copy;
        }
        (context.decompress(out, frame) == Ok(out.len())).then_some(()).ok_or(ZstdError::Invalid)
    }
}
