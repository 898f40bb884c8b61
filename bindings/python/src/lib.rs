//! The native half of the Python package. It is private: `python/apexz` holds the public calls,
//! their documentation, and `_native.pyi`, which must follow this crate.
//!
//! Every call that decodes, encodes or waits releases the GIL, and Ctrl-C can end it.

mod archive;
mod array;
mod cuda;
mod descriptor;
mod error;
mod extremes;
mod field;
mod files;
mod hdf5;
mod interrupt;
mod io;
mod labels;
mod memory;
mod original;
mod records;
mod tensors;
mod windows;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::archive::{Archive, Options, Record};
    #[pymodule_export]
    use crate::array::{Array, FloatOptions};
    #[pymodule_export]
    use crate::cuda::{Card, Loader, Resident, ResidentContigs, Tensor, queue_read};
    #[pymodule_export]
    use crate::error::{DecodeError, DeviceError};
    #[pymodule_export]
    use crate::extremes::extremes;
    #[pymodule_export]
    use crate::field::FieldOptions;
    #[pymodule_export]
    use crate::files::{Input, Output};
    #[pymodule_export]
    use crate::hdf5::hdf5_filter;
    #[pymodule_export]
    use crate::io::{ReadOptions, Source, redact};
    #[pymodule_export]
    use crate::original::{Encoder, Reader};
    #[pymodule_export]
    use crate::records::Records;
    #[pymodule_export]
    use crate::tensors::{files_of, parse_safetensors, write_tensors};
    #[pymodule_export]
    use crate::windows::Windows;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
