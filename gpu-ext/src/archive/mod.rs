//! The calls that read an archive of either container. [`lossless`](crate::lossless) exports them.

mod channel;
pub(crate) mod pipeline;
pub(crate) mod plan;
pub(crate) mod resident;
