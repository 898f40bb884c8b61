//! Version 2: kernels decode the chunks of four streams into scratch, and the blocks from those.

pub(super) mod chunks;
pub(super) mod decoder;
mod hybrid;
mod packs;
