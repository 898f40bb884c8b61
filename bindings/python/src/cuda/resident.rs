//! A lossless archive that stays in device memory.

use std::sync::{Arc, Mutex, OnceLock};

use apexz_gpu::lossless::{self, Plan, ReadBatch, ReadIndex};
use apexz_gpu::low_level::PlanExt;
use apexz_gpu::{DeviceBuffer, DeviceSlice, DeviceSliceMut, Stream};
use pyo3::prelude::*;

use super::card::upload;
use super::{Card, Tensor, lock};
use crate::archive::Archive;
use crate::array::{Array, Axes};
use crate::error::{Count, Result};
use crate::interrupt::detached;
use crate::memory::Buffer;

#[pyclass(frozen, module = "apexz._native")]
pub struct Resident {
    pub(super) stream: Arc<Stream>,
    pub(super) plan: Plan,
    /// Members share it.
    pub(super) file: Arc<Tensor>,
    /// Uploaded for the first batch of reads.
    index: OnceLock<ReadIndex>,
    /// Both only grow, so that a loop of equal calls allocates nothing.
    scratch: Mutex<DeviceBuffer>,
    offsets: Mutex<DeviceBuffer>,
}

#[pymethods]
impl Resident {
    #[new]
    fn new(py: Python<'_>, card: &Card, archive: &Archive) -> Result<Self> {
        let stream = &card.queue;
        detached(py, || Self::of(stream, archive, || upload(stream, &archive.1).map(Arc::new)))
    }

    /// For an archive whose `file` is on the card already.
    #[staticmethod]
    fn in_place(py: Python<'_>, card: &Card, archive: &Archive, file: &Tensor) -> Result<Self> {
        let file = file.prefix(file.bytes(card.queue.device())?.len())?;
        detached(py, || Self::of(&card.queue, archive, || Ok(file.into())))
    }

    /// For a member of this archive, whose bytes are on the card already.
    fn member(&self, py: Python<'_>, member: &Archive) -> Result<Self> {
        detached(py, || Self::of(&self.stream, member, || Ok(self.file.clone())))
    }

    /// The scratch of a read of so many bytes.
    fn scratch_len(&self, len: u64) -> usize {
        self.plan.modest_scratch_len(self.plan.scratch_len(len))
    }

    /// Fills `out` from `offset`. Without one it is the whole original, which a hash may cover.
    fn read_into(&self, py: Python<'_>, offset: Option<Count>, out: &Tensor) -> Result<()> {
        let out = out.bytes_mut(self.stream.device())?;
        py.detach(|| {
            self.run(self.scratch_len(out.len() as u64), |archive, scratch| match offset {
                Some(Count(offset)) => archive.read_at(&self.stream, out, offset, scratch),
                None => archive.decompress(&self.stream, out, scratch),
            })
        })
    }

    /// Fills `out` with a part of `array`, which is the original, in C order.
    fn select_into(&self, py: Python<'_>, array: &Array, axes: Axes, out: &Tensor) -> Result<()> {
        let (part, out) = (array.selection(axes)?, out.bytes_mut(self.stream.device())?);
        let scratch_len = self.plan.modest_scratch_len(self.plan.selection_scratch_len(&part)?);
        py.detach(|| {
            self.run(scratch_len, |archive, scratch| {
                archive.read_selection(&self.stream, out, &part, scratch)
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
        self.with_numbers(py, offsets, &[out], |offsets| {
            let out = out.bytes_mut(device)?;
            self.run(self.plan.windows_scratch_len(offsets.len(), length.0), |archive, scratch| {
                archive.read_windows(&self.stream, out, offsets, length.0, scratch)
            })
        })
    }

    /// `host` is the archive that this was made from.
    fn read_count(&self, py: Python<'_>, host: &Archive) -> Result<u64> {
        Ok(self.index(py, host)?.count())
    }

    /// Fills the bases, the qualities and the lengths with a read for each number. Those are as the
    /// offsets of windows.
    fn reads_into(
        &self,
        py: Python<'_>,
        host: &Archive,
        numbers: &Bound<'_, PyAny>,
        width: Count<u32>,
        out: [Bound<'_, Tensor>; 3],
    ) -> Result<()> {
        let (stream, out) = (&self.stream, out.each_ref().map(Bound::get));
        (0..out.len()).try_for_each(|i| out[i].check_apart(out[(i + 1) % out.len()]))?;
        let index = self.index(py, host)?;
        self.with_numbers(py, numbers, &out, |numbers| {
            let [bases, qualities, lengths] = out.map(|tensor| tensor.bytes_mut(stream.device()));
            let (bases, qualities, lengths) = (bases?, qualities?, lengths?.cast());
            let out = ReadBatch { bases, qualities, lengths, width: width.0 };
            self.run(self.plan.reads_scratch_len(index, numbers.len()), |archive, scratch| {
                archive.read_batch(stream, out, index, numbers, scratch)
            })
        })
    }
}

impl Resident {
    fn of(
        stream: &Arc<Stream>,
        archive: &Archive,
        file: impl FnOnce() -> Result<Arc<Tensor>>,
    ) -> Result<Self> {
        let empty = || DeviceBuffer::new(stream.device(), 0).map(Mutex::new);
        let (scratch, offsets, index) = (empty()?, empty()?, OnceLock::new());
        let (plan, file) = (Plan::new(stream, &archive.0)?, file()?);
        Ok(Self { stream: stream.clone(), plan, file, index, scratch, offsets })
    }

    fn index(&self, py: Python<'_>, host: &Archive) -> Result<&ReadIndex> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = detached(py, || ReadIndex::new(&self.stream, &host.0.sequences()?))?;
        Ok(self.index.get_or_init(|| index))
    }

    /// Runs `read` on 64-bit `numbers`, which are uploaded unless they are on the card.
    pub(super) fn with_numbers(
        &self,
        py: Python<'_>,
        numbers: &Bound<'_, PyAny>,
        outputs: &[&Tensor],
        read: impl FnOnce(DeviceSlice<'_, u64>) -> Result<()> + Send,
    ) -> Result<()> {
        if let Ok(numbers) = numbers.cast::<Tensor>() {
            let numbers = numbers.get();
            outputs.iter().try_for_each(|out| out.check_apart(numbers))?;
            return py.detach(|| read(numbers.bytes(self.stream.device())?.cast()));
        }
        let numbers: Buffer = numbers.extract()?;
        py.detach(|| {
            let mut staging = lock(&self.offsets);
            let mut staged = self.grown(&mut staging, numbers.bytes().len())?;
            self.stream.upload(numbers.bytes(), staged.reborrow())?;
            read(staged.as_slice().cast())
        })
    }

    /// Queues `call`, waits, and gives its verdict.
    pub(super) fn run(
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
