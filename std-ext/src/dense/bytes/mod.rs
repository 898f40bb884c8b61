//! The encoder of the `bytes` kind.

use crate::{Isa, Result, memory};

/// The default block size for a member that starts with `sample`.
pub(super) fn block_size(_sample: &[u8], _level: u8) -> u32 {
    2 << 20
}

/// One thread's encoder.
pub(super) struct Encoder;

impl Encoder {
    pub(super) fn new(_isa: Isa, _level: u8) -> Self {
        Self
    }

    /// Appends the payload for `block`, which is no longer than that.
    pub(super) fn encode(&mut self, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        memory::extend(out, block)
    }
}
