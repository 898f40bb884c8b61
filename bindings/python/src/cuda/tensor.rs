//! An array in device memory: our own, or one that a framework lent.

#![allow(unsafe_code)]

use std::sync::Arc;

use apexz_gpu::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::dlpack::{self, Dtype, View};
use super::spares::Spares;
use crate::error::{Result, invalid};

#[pyclass(frozen, module = "apexz._native")]
pub struct Tensor {
    view: View,
    /// Keeps the memory of `view` alive.
    owner: Arc<dyn Send + Sync>,
}

#[pymethods]
impl Tensor {
    #[new]
    fn borrow(capsule: Bound<'_, PyCapsule>) -> Result<Self> {
        Ok(Self { view: dlpack::import(&capsule)?, owner: Arc::new(capsule.unbind()) })
    }

    fn capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        dlpack::export(py, &self.view, Box::new(self.owner.clone()))
    }

    /// An array of this shape and type in this one's memory, from byte `offset`.
    fn part(&self, offset: usize, shape: Vec<u64>, dtype: &str) -> Result<Self> {
        let view = View { dtype: Dtype::named(dtype)?, shape, ..self.view };
        if offset.saturating_add(byte_len(&view)) > byte_len(&self.view) {
            return Err(invalid("the part passes the end of the array"));
        }
        let view = View { address: view.address + offset as u64, ..view };
        Ok(Self { view, owner: self.owner.clone() })
    }

    #[getter]
    pub fn dtype(&self) -> Result<&'static str> {
        self.view.dtype.name()
    }

    #[getter]
    pub fn shape(&self) -> &[u64] {
        &self.view.shape
    }

    #[getter]
    fn device(&self) -> u32 {
        self.view.device
    }
}

impl Tensor {
    pub fn empty(device: &Device, shape: Vec<u64>, dtype: &str) -> Result<Self> {
        Self::allocate(device, shape, dtype, |len| {
            DeviceBuffer::<u8>::new(device, len).map(|it| (it.as_slice().address(), it))
        })
    }

    /// As `empty`, for a result that may be one of many.
    pub fn from_spares(
        device: &Device,
        shape: Vec<u64>,
        dtype: &str,
        spares: &Arc<Spares>,
    ) -> Result<Self> {
        Self::allocate(device, shape, dtype, |len| spares.lend(device, len))
    }

    fn allocate<Owner: Send + Sync + 'static>(
        device: &Device,
        shape: Vec<u64>,
        dtype: &str,
        memory: impl FnOnce(usize) -> apexz_gpu::Result<(u64, Owner)>,
    ) -> Result<Self> {
        let view =
            View { address: 0, device: device.ordinal(), dtype: Dtype::named(dtype)?, shape };
        let (address, owner) = memory(byte_len(&view))?;
        Ok(Self { view: View { address, ..view }, owner: Arc::new(owner) })
    }

    /// The first `len` bytes, as `uint8` values.
    pub fn prefix(&self, len: usize) -> Result<Self> {
        self.part(0, vec![len as u64], "uint8")
    }

    /// The memory, for a call on `device` that finishes before the borrow ends.
    pub fn bytes(&self, device: &Device) -> Result<DeviceSlice<'_>> {
        let (here, there) = (device.ordinal(), self.view.device);
        if here != there {
            return Err(invalid(format!(
                "an array is on GPU {there}, but the call is on GPU {here}"
            )));
        }
        // SAFETY: `owner` keeps that much memory alive on this card.
        Ok(unsafe { DeviceSlice::from_raw(self.view.address, byte_len(&self.view)) })
    }

    /// As `bytes`, to write.
    pub fn bytes_mut(&self, device: &Device) -> Result<DeviceSliceMut<'_>> {
        let bytes = self.bytes(device)?;
        // SAFETY: as in `bytes`, and the host can hold no reference to device memory.
        Ok(unsafe { DeviceSliceMut::from_raw(bytes.address(), bytes.len()) })
    }

    /// Refuses an output that shares memory with the input.
    pub fn check_apart(&self, other: &Self) -> Result<()> {
        let [a, b] = [&self.view, &other.view].map(|v| (v.address, v.address + byte_len(v) as u64));
        if a.0.max(b.0) < a.1.min(b.1) { Err(invalid("out overlaps the input")) } else { Ok(()) }
    }
}

/// Saturates, so that an absurd shape fails to allocate.
fn byte_len(view: &View) -> usize {
    view.shape.iter().fold(view.dtype.size(), |all, &len| all.saturating_mul(len as usize))
}
