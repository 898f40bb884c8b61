//! Brings ranges of an archive's original to the card, decoding them there.

#![allow(unsafe_code)]

use std::sync::{Arc, Mutex};
use std::{io, panic, thread};

use apexz::{ReadAt, lossless};
use apexz_gpu::lossless::Pipeline;
use apexz_gpu::{PinnedBuffer, Stream};
use pyo3::prelude::*;

use super::{Card, Tensor, lock};
use crate::archive::Archive;
use crate::error::Result;
use crate::interrupt::detached;
use crate::io::{Source, Storage};

/// The bytes of a file that are read between two looks for Ctrl-C.
const READ_LEN: usize = 16 << 20;

/// An archive that stays on the host. It is planned once, and keeps its buffers between calls.
#[pyclass(frozen, module = "apexz._native")]
pub struct Loader {
    stream: Arc<Stream>,
    /// It borrows from `_archive`, so it must be dropped first.
    pipeline: Mutex<Pipeline<'static>>,
    _archive: Arc<lossless::Archive<Storage>>,
}

#[pymethods]
impl Loader {
    #[new]
    fn new(py: Python<'_>, card: &Card, archive: &Archive) -> Result<Self> {
        let (stream, archive) = (card.queue.clone(), archive.0.clone());
        // SAFETY: the result holds the `Arc`, whose content never moves, for longer than the pipeline.
        let borrowed = unsafe { &*Arc::as_ptr(&archive) };
        let pipeline = detached(py, || Pipeline::new(stream.device(), borrowed))?.into();
        Ok(Self { stream, pipeline, _archive: archive })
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

    /// Fills each tensor from its offset. Another thread calls `meanwhile`.
    fn read_into(
        &self,
        py: Python<'_>,
        parts: Vec<(u64, Py<Tensor>)>,
        meanwhile: Option<Py<PyAny>>,
    ) -> Result<()> {
        let device = self.stream.device();
        let ranges = parts.iter().map(|(offset, out)| Ok((*offset, out.get().bytes_mut(device)?)));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        detached(py, || -> Result<_> {
            thread::scope(|scope| {
                let call = |it: Py<PyAny>| move || Python::attach(move |py| it.call0(py).map(drop));
                let other =
                    meanwhile.map(|it| thread::Builder::new().spawn_scoped(scope, call(it)));
                let other = other.transpose()?;
                // The framework has ordered only this stream behind its own work on the tensors.
                self.stream.synchronize()?;
                lock(&self.pipeline).read_ranges_to_device(ranges)?;
                let joined = other.map_or(Ok(Ok(())), |other| other.join());
                Ok(joined.unwrap_or_else(|why| panic::resume_unwind(why))?)
            })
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
