//! The `.apz` container and its kinds.

pub(crate) mod block;
pub(crate) mod container;
pub(crate) mod field;
mod read;
pub(crate) mod round_trip;
pub(crate) mod salvage;
pub(crate) mod tensor_file;
mod tensors;
