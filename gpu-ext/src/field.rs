//! Compresses arrays of floats to [fields](apexz::dense::field) on the GPU.
//!
//! A field is an `.apz` archive, so a [`Plan`](crate::lossless::Plan) decodes it: whole, by range, or
//! [by slice](crate::lossless::Resident::read_selection).

pub use crate::dense::field::encode::encoder::Encoder;
pub use crate::dense::field::encode::input::{DeviceInput, max_compressed_len};
