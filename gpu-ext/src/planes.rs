//! Compresses [tensors](apexz::dense::Tensor) without loss on the GPU.
//!
//! Each is a member of an `.apz` archive, so a [`Plan`](crate::lossless::Plan) decodes it.

pub use crate::dense::planes::encode::encoder::{Encoder, max_compressed_len};
