//! The `planes` kind.

mod abi;
mod decoder;

pub(super) use decoder::Decoder;
