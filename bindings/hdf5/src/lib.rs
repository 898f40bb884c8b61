//! The HDF5 filter of `spec/hdf5.md`.
//!
//! It links no libhdf5. A process may hold several, as it does with the wheels of h5py and netCDF4,
//! and an identifier means something only to the one that made it. So each callback finds the library
//! that called it.
//
//   a new dataset:   plugin → dataset → library → loader
//   a chunk:         plugin → chunk → parameters

mod chunk;
mod dataset;
mod library;
mod loader;
mod parameters;
mod plugin;

pub use dataset::ID;
pub use plugin::H5PLget_plugin_info;
