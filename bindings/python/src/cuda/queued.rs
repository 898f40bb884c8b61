//! A read on the caller's stream, which a CUDA graph can capture.

#![allow(unsafe_code)]

use apexz_gpu::Stream;
use pyo3::prelude::*;

use super::{Resident, Tensor};
use crate::error::Result;

/// Queues the filling of `out` from `offset`, and neither waits nor allocates.
///
/// The caller keeps `resident` and both tensors until the stream has run it.
#[pyfunction]
pub fn queue_read(
    resident: &Resident,
    stream: usize,
    offset: u64,
    out: &Tensor,
    scratch: &Tensor,
) -> Result<()> {
    let device = resident.stream.device();
    out.check_apart(&resident.file)?;
    // SAFETY: as in DLPack, the caller vouches that the number is a live stream of this card.
    let stream = unsafe { Stream::from_raw(device, stream as *mut _) };
    let archive = resident.plan.resident(resident.file.bytes(device)?);
    Ok(archive.read_at(&stream, out.bytes_mut(device)?, offset, scratch.bytes_mut(device)?)?)
}
