//! libzstd behind the core's seam for zstd frames.

use apexz_core::lossless::Rule;
use apexz_core::lossless::format::zstd::{Frame, Zstd};
use zstd_safe::DCtx;

/// A zstd decoder. It allocates its tables when it meets its first frame.
#[doc(hidden)]
#[derive(Default)]
pub struct Libzstd(Option<DCtx<'static>>);

impl Zstd for Libzstd {
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Rule> {
        let context = self.0.get_or_insert_with(DCtx::create);
        Rule::Z1.require(context.decompress(out, frame.bytes) == Ok(frame.len))
    }
}
