//! Brings ranges of an archive's original to the card, decoding them there.

#![allow(unsafe_code)]

use std::sync::Arc;
use std::{io, mem};

use apexz::{ReadAt, lossless};
use apexz_gpu::PinnedBuffer;
use apexz_gpu::lossless::Pipeline;
use apexz_gpu::low_level::PipelineExt;
use pyo3::prelude::*;

use super::{Card, Tensor, lock};
use crate::archive::Archive;
use crate::error::Result;
use crate::interrupt::detached;
use crate::io::{Source, Storage};

/// The bytes of a file that are read between two looks for Ctrl-C.
const READ_LEN: usize = 16 << 20;

/// An archive that stays on the host. It is planned once.
#[pyclass(frozen, module = "apexz._native")]
pub struct Loader {
    card: Py<Card>,
    /// It borrows from `_archive`, so it must be dropped first.
    pipeline: Pipeline<'static>,
    _archive: Arc<lossless::Archive<Storage>>,
}

#[pymethods]
impl Loader {
    #[new]
    fn new(py: Python<'_>, card: Py<Card>, archive: &Archive) -> Result<Self> {
        let (device, archive) = (card.get().queue.device(), archive.0.clone());
        // SAFETY: the result holds the `Arc`, whose content never moves, for longer than the pipeline.
        let borrowed = unsafe { &*Arc::as_ptr(&archive) };
        let pipeline = detached(py, || Pipeline::new(device, borrowed))?;
        Ok(Self { card, pipeline, _archive: archive })
    }

    /// A copy of `source` in page-locked memory.
    #[staticmethod]
    fn pinned(py: Python<'_>, card: &Card, source: &Source) -> Result<Source> {
        detached(py, || -> Result<_> {
            let mut copy = PinnedBuffer::new(card.queue.device(), source.0.size()? as usize)?;
            for (piece, offset) in copy.chunks_mut(READ_LEN).zip((0..).step_by(READ_LEN)) {
                apexz::low_level::check_interrupt()?;
                source.0.read_exact_at(piece, offset)?;
            }
            Ok(Source(Arc::new(Pinned(copy))))
        })
    }

    /// Fills each tensor from its offset, and calls `meanwhile` while the last bytes are under way.
    fn read_into(
        &self,
        py: Python<'_>,
        parts: Vec<(u64, Py<Tensor>)>,
        meanwhile: Py<PyAny>,
    ) -> Result<()> {
        let card = self.card.get();
        let device = card.queue.device();
        let ranges = parts.iter().map(|(offset, out)| Ok((*offset, out.get().bytes_mut(device)?)));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        detached(py, || -> Result<_> {
            let call = || Python::attach(|py| meanwhile.call0(py).map(drop));
            // A load on another thread makes its own, and need not wait for this one.
            let mut channels = mem::take(&mut *lock(&card.channels));
            let read = self.pipeline.read_ranges_to_device(&mut channels, ranges, call);
            *lock(&card.channels) = channels;
            Ok(read??)
        })
    }
}

struct Pinned(PinnedBuffer);

impl ReadAt for Pinned {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.0.read_exact_at(buf, offset)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        Some(&self.0)
    }
}
