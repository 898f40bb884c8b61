//! The GPU that a call runs on.

use std::sync::{Mutex, PoisonError};

use apexz_gpu::{Device, Result};

/// The card that this thread chose with `cudaSetDevice`.
///
/// Cards stay open until the process ends, so each kernel is loaded once.
pub(crate) fn current() -> Result<Device> {
    static OPEN: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let ordinal = Device::current_ordinal()?;
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(device) = open.iter().find(|device| device.ordinal() == ordinal) {
        return Ok(device.clone());
    }
    let device = Device::open(ordinal)?;
    open.push(device.clone());
    Ok(device)
}

/// A `cudaStream_t`.
pub(crate) type RawStream = *mut std::ffi::c_void;
