//! The `planes` kind.

mod abi;
mod decoder;
pub(crate) mod encode;

pub(super) use decoder::Decoder;
