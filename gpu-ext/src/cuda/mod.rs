//! The part of the CUDA driver that the codecs use, behind owning types.
//!
//! All work runs in the card's primary context, which the CUDA runtime uses too, so pointers and
//! streams pass freely between the two. Each call leaves the thread's current context as it was.

#![allow(unsafe_code)]

/// Calls a driver function and names it in the error. The caller supplies the `unsafe` block.
macro_rules! driver {
    ($call:ident($($arg:expr),* $(,)?)) => {
        $crate::cuda::check(stringify!($call), cudarc::driver::sys::$call($($arg),*))
    };
}

mod device;
mod kernel;
mod memory;
mod pinned;
mod stream;

use cudarc::driver::{DriverError, sys};

pub use device::Device;
pub(crate) use kernel::{Kernel, Launch, Ptx, ptx};
pub use memory::{DeviceBuffer, DeviceSlice, DeviceSliceMut};
pub use pinned::PinnedBuffer;
pub use stream::{Graph, Stream};

use crate::{Error, Result};

fn check(call: &'static str, code: sys::CUresult) -> Result<()> {
    if code == sys::CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let error = DriverError(code);
    let message = error.error_string().unwrap_or(c"unknown error").to_string_lossy().into_owned();
    Err(Error::Driver { call: call.trim_end_matches("_v2"), code: code as u32, message })
}

fn is_out_of_memory(error: &Error) -> bool {
    const CODE: u32 = sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
    matches!(error, Error::Driver { code: CODE, .. })
}

/// A driver object: a context, stream, event, graph, module or function.
#[derive(Debug)]
struct Handle<T>(*mut T);

// SAFETY: the pointer is opaque, and the driver lets any thread use its objects.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as for `Send`; the driver does its own locking.
unsafe impl<T> Sync for Handle<T> {}
