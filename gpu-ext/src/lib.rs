//! CUDA decoders and encoders for the apexz formats.
//!
//! The crate builds without CUDA and needs only NVIDIA's driver to run: version 525 or later, on a
//! card of compute capability 7.5 or later. Without one, [`Device::open`] returns an error.
//!
//! Calls take device memory and a [`Stream`]. Both can be the caller's own, from the CUDA runtime
//! or from a framework: see [`DeviceSlice::from_raw`] and [`Stream::from_raw`].
//!
//! All that is documented outside [`low_level`] stays compatible from one release to the next.

mod archive;
mod call;
mod contigs;
mod cuda;
mod dense;
mod error;
#[cfg(test)]
#[path = "../tests/abi/export.rs"]
mod export;
pub mod field;
pub mod float;
pub mod genome;
pub mod lossless;
pub mod low_level;
pub mod planes;
mod sequence;

pub use cuda::{
    Device, DeviceBuffer, DeviceReader, DeviceSlice, DeviceSliceMut, PinnedBuffer, Stream,
};
pub use error::{Error, Result};
