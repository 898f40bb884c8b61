//! libzstd behind the core's seam for zstd frames.

use apexz_core::lossless::Rule;
use apexz_core::lossless::format::zstd::{Frame, Zstd};
use zstd_safe::DCtx;

/// It allocates its tables when it meets its first frame.
#[derive(Default)]
pub(crate) struct Libzstd {
    context: Option<DCtx<'static>>,
    /// Whether the last frame failed for want of those tables.
    pub(crate) lacks_memory: bool,
}

impl Zstd for Libzstd {
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Rule> {
        self.context = self.context.take().or_else(DCtx::try_create);
        self.lacks_memory = self.context.is_none();
        let context = self.context.as_mut().ok_or(Rule::Z1)?;
        Rule::Z1.require(context.decompress(out, frame.bytes) == Ok(frame.len))
    }
}
