//! Hands the HDF5 filter to `hdf5.py`, which registers it.

use pyo3::prelude::*;

/// Its number, and the address of its class.
#[pyfunction]
pub fn hdf5_filter() -> (i32, usize) {
    (apexz_hdf5::ID, apexz_hdf5::H5PLget_plugin_info().expose_provenance())
}
