//! A lossless archive that stays in device memory.

use std::sync::{Arc, Mutex};

use apexz_gpu::lossless::{self, Plan};
use apexz_gpu::{DeviceBuffer, DeviceSliceMut, Stream};
use pyo3::prelude::*;

use super::card::upload;
use super::{Card, Tensor, lock};
use crate::archive::Archive;
use crate::error::{Count, Result};
use crate::interrupt::detached;
use crate::memory::Buffer;

/// A range that would need more scratch than this is decoded in several passes.
const SCRATCH_BUDGET: usize = 1 << 30;

#[pyclass(frozen, module = "apexz._native")]
pub struct Resident {
    stream: Arc<Stream>,
    plan: Plan,
    file: Tensor,
    /// Both only grow, so that a loop of equal calls allocates nothing.
    scratch: Mutex<DeviceBuffer>,
    offsets: Mutex<DeviceBuffer>,
}

#[pymethods]
impl Resident {
    #[new]
    fn new(py: Python<'_>, card: &Card, archive: &Archive) -> Result<Self> {
        let stream = card.queue.clone();
        detached(py, || -> Result<_> {
            let empty = || DeviceBuffer::new(stream.device(), 0).map(Mutex::new);
            let (scratch, offsets) = (empty()?, empty()?);
            let (plan, file) = (Plan::new(&stream, &archive.0)?, upload(&stream, &archive.1)?);
            Ok(Self { stream, plan, file, scratch, offsets })
        })
    }

    /// Fills `out` from `offset`. Without one it is the whole original, which a hash may cover.
    fn read_into(&self, py: Python<'_>, offset: Option<Count>, out: &Tensor) -> Result<()> {
        let out = out.bytes_mut(self.stream.device())?;
        let one_pass = self.plan.scratch_len(out.len() as u64);
        let scratch_len = one_pass.min(SCRATCH_BUDGET).max(self.plan.min_scratch_len());
        py.detach(|| {
            self.run(scratch_len, |archive, scratch| match offset {
                Some(Count(offset)) => archive.read_at(&self.stream, out, offset, scratch),
                None => archive.decompress(&self.stream, out, scratch),
            })
        })
    }

    /// Fills `out` with a window from each offset. They are 64-bit, on the card or on the host.
    fn windows_into(
        &self,
        py: Python<'_>,
        offsets: &Bound<'_, PyAny>,
        length: Count<u32>,
        out: &Tensor,
    ) -> Result<()> {
        let device = self.stream.device();
        let read = |offsets: apexz_gpu::DeviceSlice<'_>| {
            let (offsets, out) = (offsets.cast::<u64>(), out.bytes_mut(device)?);
            self.run(self.plan.windows_scratch_len(offsets.len(), length.0), |archive, scratch| {
                archive.read_windows(&self.stream, out, offsets, length.0, scratch)
            })
        };
        if let Ok(offsets) = offsets.cast::<Tensor>() {
            let offsets = offsets.get();
            out.check_apart(offsets)?;
            return py.detach(|| read(offsets.bytes(device)?));
        }
        let offsets: Buffer = offsets.extract()?;
        py.detach(|| {
            let mut staging = lock(&self.offsets);
            let mut staged = self.grown(&mut staging, offsets.bytes().len())?;
            self.stream.upload(offsets.bytes(), staged.reborrow())?;
            read(staged.as_slice())
        })
    }
}

impl Resident {
    /// Queues `call`, waits, and gives its verdict.
    fn run(
        &self,
        scratch_len: usize,
        call: impl FnOnce(lossless::Resident<'_>, DeviceSliceMut<'_>) -> apexz_gpu::Result<()>,
    ) -> Result<()> {
        let mut buffer = lock(&self.scratch);
        let mut scratch = self.grown(&mut buffer, scratch_len)?;
        call(self.plan.resident(self.file.bytes(self.stream.device())?), scratch.reborrow())?;
        Ok(self.plan.verdict(&self.stream, scratch.as_slice())?)
    }

    fn grown<'a>(&self, buffer: &'a mut DeviceBuffer, len: usize) -> Result<DeviceSliceMut<'a>> {
        if buffer.len() < len {
            *buffer = DeviceBuffer::new(self.stream.device(), len)?;
        }
        Ok(buffer.as_mut_slice().slice(0..len))
    }
}
