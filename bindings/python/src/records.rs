//! Whole records and pairs of them, in batches.

use apexz::low_level::sequence::find_reads;
use apexz::sequence::{Batch, Pairs, Sequences, subsample};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::archive::Archive;
use crate::error::{Count, Result};
use crate::interrupt::detached;

/// The records of an archive, or its pairs. In a list of pairs, the mates alternate.
#[pyclass(frozen, module = "apexz._native")]
pub struct Records {
    archive: Py<Archive>,
    is_paired: bool,
    /// The second mates, if they are in an archive of their own.
    mates: Option<Py<Archive>>,
}

enum Open<'a> {
    Single(Sequences<'a>),
    Paired(Pairs<'a>),
}

#[pymethods]
impl Records {
    #[new]
    fn new(archive: Py<Archive>, is_paired: bool, mates: Option<Py<Archive>>) -> Self {
        Self { archive, is_paired, mates }
    }

    fn count(&self, py: Python<'_>) -> Result<u64> {
        detached(py, || {
            self.open().map(|open| match open {
                Open::Single(sequences) => sequences.count(),
                Open::Paired(pairs) => pairs.count(),
            })
        })
    }

    /// The first of those from `start` to `stop`.
    fn batch<'py>(&self, py: Python<'py>, start: u64, stop: u64) -> Result<Bound<'py, PyList>> {
        let batch = detached(py, || match self.open()? {
            Open::Single(sequences) => sequences.batch(start..stop),
            Open::Paired(pairs) => pairs.batch(start..stop),
        })?;
        tuples(py, &batch)
    }

    fn numbered<'py>(&self, py: Python<'py>, numbers: Vec<u64>) -> Result<Bound<'py, PyList>> {
        let batch = detached(py, || match self.open()? {
            Open::Single(sequences) => sequences.load(&sequences.records_at(&numbers)?),
            Open::Paired(pairs) => pairs.load(&pairs.records_at(&numbers)?),
        })?;
        tuples(py, &batch)
    }

    fn named<'py>(&self, py: Python<'py>, names: Vec<Vec<u8>>) -> Result<Bound<'py, PyList>> {
        let batch = detached(py, || -> Result<_> {
            Ok(match self.open()? {
                Open::Single(sequences) => {
                    sequences.load(&all(find_reads(sequences, &names)?, &names)?)
                }
                Open::Paired(pairs) => pairs.load(&all(pairs.find_many(&names)?, &names)?),
            }?)
        })?;
        tuples(py, &batch)
    }

    #[staticmethod]
    fn subsample(py: Python<'_>, total: u64, count: Count, seed: Count) -> Result<Vec<u64>> {
        detached(py, || subsample(total, count.0, seed.0))
    }
}

impl Records {
    fn open(&self) -> apexz::Result<Open<'_>> {
        let sequences = self.archive.get().0.sequences()?;
        match &self.mates {
            Some(mates) => Pairs::new(sequences, mates.get().0.sequences()?).map(Open::Paired),
            None if self.is_paired => sequences.pairs().map(Open::Paired),
            None => Ok(Open::Single(sequences)),
        }
    }
}

/// What was found for each name, or the first name that was not.
fn all<T>(found: Vec<Option<T>>, names: &[Vec<u8>]) -> PyResult<Vec<T>> {
    let missing = |name| PyKeyError::new_err(String::from_utf8_lossy(name).into_owned());
    found.into_iter().zip(names).map(|(found, name)| found.ok_or_else(|| missing(name))).collect()
}

/// The fields of each record, in the order of `apexz.Record`.
fn tuples<'py>(py: Python<'py>, batch: &Batch) -> Result<Bound<'py, PyList>> {
    let text = |bytes: &[u8]| {
        PyString::from_bytes(py, bytes).or_else(|_| {
            let bytes = crate::memory::bytes_of(py, bytes)?;
            PyString::from_encoded_object(&bytes, None, Some(c"surrogateescape"))
        })
    };
    let list = PyList::empty(py);
    for entry in batch.iter() {
        let (name, description) = (text(entry.name)?, text(entry.description)?);
        let qualities = entry.qualities.map(text).transpose()?;
        list.append((name, description, text(entry.bases)?, qualities, entry.number))?;
    }
    Ok(list)
}
