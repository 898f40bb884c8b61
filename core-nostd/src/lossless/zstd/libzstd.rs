//! The decoder that the `libzstd` feature brings.

extern crate alloc;

use alloc::vec::Vec;

use zstd_safe::DCtx;

use super::frame::MIN_WINDOW_LOG;
use super::{Frame, Zstd};
use crate::Fault;
use crate::lossless::Rule;

/// The largest window exponent that libzstd takes on every machine.
const PORTABLE_WINDOW_LOG: u8 = 30;
/// Where a frame declares its window.
const WINDOW_AT: usize = 5;

/// The reference zstd decoder. It allocates its tables when it meets its first frame.
#[derive(Default)]
pub struct Libzstd(Option<DCtx<'static>>);

impl Zstd for Libzstd {
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Fault> {
        self.0 = self.0.take().or_else(DCtx::try_create);
        let context = self.0.as_mut().ok_or(Fault::ZstdMemory)?;
        let (mut bytes, mut copy) = (frame.bytes, Vec::new());
        // Decoding into one buffer makes no use of the window, so a copy may declare a smaller one.
        if frame.window_log > PORTABLE_WINDOW_LOG {
            copy.try_reserve_exact(bytes.len()).map_err(|_| Fault::ZstdMemory)?;
            copy.extend_from_slice(bytes);
            copy[WINDOW_AT] = (PORTABLE_WINDOW_LOG - MIN_WINDOW_LOG) << 3;
            bytes = &copy;
        }
        Ok(Rule::Z1.require(context.decompress(out, bytes) == Ok(frame.len))?)
    }
}
