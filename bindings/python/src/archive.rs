//! The lossless codec and its sequences.

use std::fs::File;
use std::io::{Cursor, Read, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use apexz::io::InputFile;
use apexz::low_level::check_range;
use apexz::low_level::dense::AnyArray;
use apexz::low_level::dense::tensors::npy_header;
use apexz::low_level::io::Signature;
use apexz::low_level::sequence::search;
use apexz::{dense, lossless, sequence};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::array::Array;
use crate::error::{Count, Result, invalid};
use crate::files::{Input, Output, Salvaged, made_from, salvaged};
use crate::interrupt::detached;
use crate::io::{ReadOptions, Source, Storage};
use crate::memory::{Buffer, bytes_of, filled};

#[pyclass(frozen, module = "apexz._native")]
pub struct Options(pub lossless::Options);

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

    /// Returns the archive and the warnings.
    fn compress<'py>(
        &self,
        py: Python<'py>,
        data: Buffer,
    ) -> Result<(Bound<'py, PyBytes>, Vec<String>)> {
        let data = data.bytes();
        let (archive, summary) = detached(py, || lossless::compress_with_summary(data, &self.0))?;
        Ok((bytes_of(py, &archive)?, warnings(data, summary)))
    }

    /// Returns the warnings.
    fn compress_stream(
        &self,
        py: Python<'_>,
        src: &mut Input,
        dst: &mut Output,
    ) -> Result<Vec<String>> {
        let summary = detached(py, || lossless::compress_stream(&mut *src, dst, &self.0))?;
        Ok(warnings(&src.head, summary))
    }

    /// Writes an `.apz` archive of what `members` yields: a name and an input, or a list of names and
    /// paths. Returns the warnings.
    fn compress_members(&self, members: &Bound<'_, PyAny>, dst: &mut Output) -> Result<Vec<Note>> {
        add_members(dense::Writer::new(dst, &self.0)?, members)
    }

    /// The same, added to the archive at `path`.
    fn append_members(
        &self,
        members: &Bound<'_, PyAny>,
        path: PathBuf,
        sources: Vec<PyRef<'_, Input>>,
    ) -> Result<Vec<Note>> {
        made_from(&sources).wrap(File::open(&path)?).map_err(invalid)?;
        add_members(detached(members.py(), || dense::Writer::append(path, &self.0))?, members)
    }
}

/// A member's name, and a warning about it.
type Note = (String, String);

fn named(name: &str, warnings: Vec<String>) -> impl Iterator<Item = Note> {
    warnings.into_iter().map(|warning| (name.into(), warning))
}

/// Adds the regular files with these names and paths, which are read at the same time.
fn add_files(
    writer: &mut dense::Writer<impl Write + Send>,
    files: &[(String, PathBuf)],
) -> Result<Vec<Note>> {
    let (mut heads, mut summaries, mut opened) = (Vec::new(), Vec::new(), Ok(()));
    let mut open = |path| -> std::io::Result<_> {
        let (mut file, mut head) = (InputFile::open(path)?, Vec::new());
        file.by_ref().take(Signature::HEAD_LEN as u64).read_to_end(&mut head)?;
        heads.push(head.clone());
        Ok(Cursor::new(head).chain(file))
    };
    let inputs = files
        .iter()
        .map_while(|(name, path)| Some((name, open(path).map_err(|it| opened = Err(it)).ok()?)));
    writer.add_all(inputs, |summary| summaries.push(summary))?;
    opened?;
    let all = files.iter().zip(heads).zip(summaries);
    Ok(all.flat_map(|((file, head), summary)| named(&file.0, warnings(&head, summary))).collect())
}

fn add_members(
    mut writer: dense::Writer<impl Write + Send>,
    members: &Bound<'_, PyAny>,
) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    for group in members.try_iter()? {
        let group = group?;
        if group.is_instance_of::<PyList>() {
            let files: Vec<_> = group.extract()?;
            notes.extend(detached(members.py(), || add_files(&mut writer, &files))?);
        } else {
            let (name, input): (String, Bound<'_, Input>) = group.extract()?;
            let input = &mut *input.borrow_mut();
            let summary = detached(members.py(), || writer.add(&name, &mut *input))?;
            notes.extend(named(&name, warnings(&input.head, summary)));
        }
    }
    detached(members.py(), || writer.finish())?;
    Ok(notes)
}

/// What to tell the user about an original that starts with `head`.
fn warnings(head: &[u8], summary: lossless::Summary) -> Vec<String> {
    let packed = Signature::detect(head).filter(|known| known.is_compressed());
    let hint =
        packed.map(|known| format!("the input is {known}, which hardly shrinks: unpack it first"));
    hint.into_iter().chain(summary.warnings).collect()
}

/// An open archive, and the storage that it reads.
#[pyclass(frozen, module = "apexz._native")]
pub struct Archive(pub Arc<lossless::Archive<Storage>>, pub Storage);

#[pymethods]
impl Archive {
    #[new]
    fn new(py: Python<'_>, source: &Source, options: &ReadOptions) -> Result<Self> {
        let open = || lossless::Archive::with_options(source.0.clone(), &options.0);
        Ok(Self(detached(py, open)?.into(), source.0.clone()))
    }

    fn members(&self) -> Vec<&str> {
        self.0.members().iter().map(dense::Member::name).collect()
    }

    fn member(&self, name: &str) -> Result<Self> {
        match self.0.member(name) {
            Err(_) if !self.members().contains(&name) => Err(PyKeyError::new_err(name.to_owned()))?,
            member => Ok(Self(member?.into(), self.1.clone())),
        }
    }

    /// The original as an array, if it is one that has an error bound.
    fn array(&self, py: Python<'_>) -> Result<Option<Array>> {
        Ok(detached(py, || AnyArray::of(self.0.clone()))?.map(Array))
    }

    fn warnings(&self, py: Python<'_>) -> Result<Vec<String>> {
        detached(py, || Result::Ok(Vec::from_iter(self.0.warning())))
    }

    #[getter]
    fn size(&self) -> u64 {
        self.0.size()
    }

    #[getter]
    fn is_verified(&self) -> bool {
        self.0.is_verified()
    }

    /// Refuses a range, or so many of its length, before anything is allocated for them.
    #[pyo3(signature = (offset, length, times = 1))]
    fn check_request(
        &self,
        py: Python<'_>,
        offset: Count,
        length: Count,
        times: u64,
    ) -> Result<()> {
        self.check_range(offset, length)?;
        self.check_total(py, length.0.saturating_mul(times))
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        offset: Count,
        length: Count,
    ) -> Result<Bound<'py, PyBytes>> {
        self.check_request(py, offset, length, 1)?;
        let read = |mut out: Vec<&mut [u8]>| self.0.read_at(out.remove(0), offset.0);
        Ok(filled(py, [length.0].into_iter(), read)?.remove(0))
    }

    fn ranges<'py>(
        &self,
        py: Python<'py>,
        spans: Vec<(Count, Count)>,
    ) -> Result<Vec<Bound<'py, PyBytes>>> {
        spans.iter().try_for_each(|&(offset, length)| self.check_range(offset, length))?;
        let total = spans.iter().fold(0u64, |total, span| total.saturating_add(span.1.0));
        self.check_total(py, total)?;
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
        detached(py, || self.read_each(offsets, out.chunks_mut(length.max(1))))
    }

    /// Fills each buffer from its offset.
    fn read_each_into(&self, py: Python<'_>, mut parts: Vec<(Count, Buffer)>) -> Result<()> {
        let parts = parts.iter_mut().map(|(offset, out)| Ok((offset.0, out.bytes_mut()?)));
        let mut ranges = parts.collect::<PyResult<Vec<_>>>()?;
        detached(py, || self.0.read_ranges(&mut ranges))
    }

    /// The same reads with no Python between them, for the benchmark to compare with.
    fn read_and_discard(&self, offsets: Vec<u64>, length: u16) -> Result<()> {
        let mut out = vec![0; length.into()];
        Ok(offsets.into_iter().try_for_each(|offset| self.0.read_at(&mut out, offset))?)
    }

    fn decompress<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let size = detached(py, || self.0.checked_size())?;
        let decode = |mut out: Vec<&mut [u8]>| self.0.decompress_into(out.remove(0));
        Ok(filled(py, [size as u64].into_iter(), decode)?.remove(0))
    }

    fn decompress_into(&self, py: Python<'_>, mut out: Buffer) -> Result<()> {
        let out = out.bytes_mut()?;
        detached(py, || self.0.decompress_into(out))
    }

    fn write_to(
        &self,
        py: Python<'_>,
        dst: &mut Output,
        salvage: bool,
        as_npy: bool,
    ) -> Result<Option<Salvaged>> {
        detached(py, || {
            // A tensor has no header of its own, and would not open as a `.npy` file.
            let tensor = as_npy.then(|| self.0.tensor().ok().flatten()).flatten();
            if let Some(tensor) = tensor.filter(|it| it.range() == (0..self.0.size())) {
                let header = npy_header(tensor.element_type(), tensor.shape())?;
                dst.write_all(&header).map_err(apexz::Error::Write)?;
            }
            match salvage {
                true => self.0.salvage_to(dst).map(salvaged).map(Some),
                false => self.0.decompress_to(dst).map(|()| None),
            }
        })
    }

    fn verify(&self, py: Python<'_>) -> Result<()> {
        detached(py, || self.0.verify())
    }

    /// The first record of this name, and whether there is another.
    fn find(&self, py: Python<'_>, name: &[u8]) -> Result<Option<(Record, bool)>> {
        let found = detached(py, || search(self.0.sequences()?, name))?;
        Ok(found.map(|(record, is_repeated)| (Record(record), is_repeated)))
    }

    fn record_count(&self, py: Python<'_>) -> Result<u64> {
        detached(py, || self.0.sequences().map(|sequences| sequences.count()))
    }

    fn description(&self, py: Python<'_>, record: &Record) -> Result<Vec<u8>> {
        detached(py, || self.0.sequences()?.description(&record.0))
    }

    fn records(&self, py: Python<'_>, start: u64, stop: u64) -> Result<Vec<Record>> {
        let list = || self.0.sequences()?.records(start..stop).collect::<apexz::Result<Vec<_>>>();
        Ok(detached(py, list)?.into_iter().map(Record).collect())
    }

    /// The record, start, stop and warnings of a region as samtools writes it.
    fn region(&self, py: Python<'_>, text: &[u8]) -> Result<(Record, u64, u64, Vec<String>)> {
        let region = detached(py, || self.0.sequences()?.region(text))?;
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
        let letters = detached(py, || match qualities {
            true => self.0.sequences()?.qualities(&record.0, start..stop),
            false => self.0.sequences()?.bases(&record.0, start..stop),
        })?;
        Ok(PyString::from_bytes(py, &letters)?)
    }
}

impl Archive {
    fn check_range(&self, offset: Count, length: Count) -> apexz::Result<()> {
        Ok(check_range(offset.0, length.0, self.0.size())?)
    }

    fn check_total(&self, py: Python<'_>, total: u64) -> Result<()> {
        let check = || Ok(self.0.checked_len(total).map(drop)?);
        // Only a large total makes the check decode, and taking the GIL back can be slow.
        if total <= 1 << 20 { check() } else { detached(py, check) }
    }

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
