//! The lossless codec and its sequences.

use std::ops::Range;

use apexz::lossless::{self, ReadOptions};
use apexz::sequence;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::error::{Count, Result, invalid};
use crate::io::{Source, Storage, Stream};
use crate::memory::{Buffer, filled};

#[pyclass(frozen, module = "apexz._native")]
pub struct Options(lossless::Options);

#[pymethods]
impl Options {
    #[new]
    fn new(
        profile: &str,
        level: Option<Count<u8>>,
        block_size: Option<Count<u32>>,
        threads: Count<usize>,
    ) -> Result<Self> {
        let mut options = lossless::Options::new().profile(profile.parse()?).threads(threads.0);
        if let Some(Count(level)) = level {
            options = options.level(level);
        }
        if let Some(Count(bytes)) = block_size {
            options = options.block_size(bytes);
        }
        // Refuses bad values now, so that a codec does when it is configured.
        lossless::compress_bound(0, &options)?;
        Ok(Self(options))
    }

    fn compress(&self, py: Python<'_>, data: Buffer) -> Result<Vec<u8>> {
        Ok(py.detach(|| lossless::compress(data.bytes(), &self.0))?)
    }

    /// Returns the warnings.
    fn compress_stream(
        &self,
        py: Python<'_>,
        src: Py<PyAny>,
        dst: Py<PyAny>,
    ) -> Result<Vec<String>> {
        let (mut src, mut dst) = (Stream(src), Stream(dst));
        Ok(py.detach(|| lossless::compress_stream(&mut src, &mut dst, &self.0))?.warnings)
    }
}

#[pyclass(frozen, module = "apexz._native")]
pub struct Archive(pub lossless::Archive<Storage>);

#[pymethods]
impl Archive {
    #[new]
    fn new(
        py: Python<'_>,
        source: &Source,
        verify: bool,
        threads: Count<usize>,
        memory_limit: Option<Count>,
    ) -> Result<Self> {
        let options = ReadOptions::new().verify(verify).threads(threads.0);
        let options = memory_limit.into_iter().fold(options, |all, most| all.memory_limit(most.0));
        Ok(Self(py.detach(|| lossless::Archive::with_options(source.0.clone(), &options))?))
    }

    #[getter]
    fn size(&self) -> u64 {
        self.0.size()
    }

    #[getter]
    fn is_verified(&self) -> bool {
        self.0.is_verified()
    }

    /// Refuses a range before anything is allocated for it.
    fn check_range(&self, py: Python<'_>, offset: Count, length: Count) -> Result<()> {
        self.0.layout().check_range(offset.0, length.0)?;
        if length.0 == self.0.size() {
            py.detach(|| self.0.checked_size())?;
        }
        Ok(self.0.options().check_memory(length.0)?)
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        offset: Count,
        length: Count,
    ) -> Result<Bound<'py, PyBytes>> {
        self.check_range(py, offset, length)?;
        let read = |mut out: Vec<&mut [u8]>| self.0.read_at(out.remove(0), offset.0);
        Ok(filled(py, [length.0].into_iter(), read)?.remove(0))
    }

    fn ranges<'py>(
        &self,
        py: Python<'py>,
        spans: Vec<(Count, Count)>,
    ) -> Result<Vec<Bound<'py, PyBytes>>> {
        spans.iter().try_for_each(|&(offset, length)| self.check_range(py, offset, length))?;
        let total = spans.iter().fold(0u64, |total, span| total.saturating_add(span.1.0));
        self.0.options().check_memory(total)?;
        filled(py, spans.iter().map(|span| span.1.0), |out| {
            self.read_each(spans.iter().map(|span| span.0), out)
        })
    }

    /// Fills equal parts of `out`, one from each offset.
    fn read_into(&self, py: Python<'_>, offsets: Vec<Count>, mut out: Buffer) -> Result<()> {
        let out = out.bytes_mut()?;
        let length = out.len() / offsets.len().max(1);
        if length * offsets.len() != out.len() {
            return Err(invalid("the output is not a whole number of windows"));
        }
        Ok(py.detach(|| self.read_each(offsets, out.chunks_mut(length.max(1))))?)
    }

    /// The same reads with no Python between them, for the benchmark to compare with.
    fn read_and_discard(&self, offsets: Vec<u64>, length: u16) -> Result<()> {
        let mut out = vec![0; length.into()];
        Ok(offsets.into_iter().try_for_each(|offset| self.0.read_at(&mut out, offset))?)
    }

    fn decompress<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let size = py.detach(|| self.0.checked_size())?;
        let decode = |mut out: Vec<&mut [u8]>| self.0.decompress_into(out.remove(0));
        Ok(filled(py, [size as u64].into_iter(), decode)?.remove(0))
    }

    fn decompress_into(&self, py: Python<'_>, mut out: Buffer) -> Result<()> {
        let out = out.bytes_mut()?;
        Ok(py.detach(|| self.0.decompress_into(out))?)
    }

    fn decompress_to(&self, py: Python<'_>, dst: Py<PyAny>) -> Result<()> {
        let mut dst = Stream(dst);
        Ok(py.detach(|| self.0.decompress_to(&mut dst))?)
    }

    fn verify(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| self.0.verify())?)
    }

    fn find(&self, py: Python<'_>, name: &[u8]) -> Result<Option<Record>> {
        Ok(py.detach(|| self.0.sequences()?.find(name))?.map(Record))
    }

    fn records(&self, py: Python<'_>, start: u64, stop: u64) -> Result<Vec<Record>> {
        py.detach(|| self.0.sequences()?.records(start..stop).map(|r| Ok(Record(r?))).collect())
    }

    /// The record, start, stop and warnings of a region as samtools writes it.
    fn region(&self, py: Python<'_>, text: &[u8]) -> Result<(Record, u64, u64, Vec<String>)> {
        let region = py.detach(|| self.0.sequences()?.region(text))?;
        let Range { start, end } = region.range();
        Ok((Record(region.record().clone()), start, end, region.warnings().to_vec()))
    }

    fn letters<'py>(
        &self,
        py: Python<'py>,
        record: &Record,
        start: u64,
        stop: u64,
        qualities: bool,
    ) -> Result<Bound<'py, PyString>> {
        let letters = py.detach(|| match qualities {
            true => self.0.sequences()?.qualities(&record.0, start..stop),
            false => self.0.sequences()?.bases(&record.0, start..stop),
        })?;
        // Letters are printable ASCII, so nothing is lost.
        Ok(PyString::new(py, &String::from_utf8_lossy(&letters)))
    }
}

impl Archive {
    fn read_each<'a>(
        &self,
        offsets: impl IntoIterator<Item = Count>,
        out: impl IntoIterator<Item = &'a mut [u8]>,
    ) -> apexz::Result<()> {
        let mut ranges: Vec<_> = offsets.into_iter().map(|offset| offset.0).zip(out).collect();
        self.0.read_ranges(&mut ranges)
    }
}

#[pyclass(frozen, module = "apexz._native")]
pub struct Record(sequence::Record);

#[pymethods]
impl Record {
    #[getter]
    fn name(&self) -> &[u8] {
        self.0.name()
    }

    #[getter]
    fn number(&self) -> u64 {
        self.0.number()
    }

    #[getter]
    fn length(&self) -> u64 {
        self.0.len()
    }
}
