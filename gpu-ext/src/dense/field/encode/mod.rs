//! Compresses fields. The host plans and frames them as it does for the CPU.

mod abi;
mod batch;
pub(crate) mod encoder;
pub(crate) mod input;
mod range;
