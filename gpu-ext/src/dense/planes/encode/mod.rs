//! Writes blocks of planes, with the CPU's bytes.

mod abi;
mod batch;
pub(crate) mod encoder;
