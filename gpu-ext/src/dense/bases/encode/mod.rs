//! Compresses one genome. The card codes the regular blocks, and the CPU's own encoder the rest.

mod abi;
mod batch;
pub(crate) mod encoder;
mod found;
