//! Compresses one genome on the GPU, to an `.apz` archive that a [`Plan`](crate::lossless::Plan) decodes.

pub use crate::dense::bases::encode::encoder::Encoder;
