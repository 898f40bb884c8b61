//! Files of tensors, which are safetensors and `.npy` files, and slices of their arrays.

pub(crate) mod bounded;
pub(crate) mod layout;
pub(crate) mod number;
pub(crate) mod reader;
pub(crate) mod safetensors;
