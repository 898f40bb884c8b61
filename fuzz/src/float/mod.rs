//! The float codec.

pub(crate) mod array;
pub(crate) mod npy;
pub(crate) mod promise;
pub(crate) mod read;
pub(crate) mod slices;
