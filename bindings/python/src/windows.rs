//! Windows of contigs. Their coordinates cross as rows of four `int64`.

use apexz::sequence::{Rows, Sampling, Window};
use pyo3::prelude::*;

use crate::archive::Archive;
use crate::error::{Count, Result, invalid};
use crate::interrupt::detached;
use crate::memory::Buffer;

/// Its member, number, name and length.
type Contig = (u32, u32, Vec<u8>, u64);

/// The windows of an archive, as rows of one form.
#[pyclass(frozen, module = "apexz._native")]
pub struct Windows {
    archive: Py<Archive>,
    rows: Rows,
}

#[pymethods]
impl Windows {
    #[new]
    fn new(archive: Py<Archive>, length: Count<usize>, encoding: &str, pad: bool) -> Result<Self> {
        Ok(Self { archive, rows: Rows::new(length.0).encoding(encoding.parse()?).pad(pad) })
    }

    #[staticmethod]
    fn contigs(py: Python<'_>, archive: &Archive) -> Result<Vec<Contig>> {
        let contigs = detached(py, || archive.0.contigs())?;
        Ok(contigs.iter().map(|it| (it.member, it.number, it.name.into(), it.len)).collect())
    }

    /// Refuses a batch of so many rows before anything is allocated for it.
    fn check(&self, py: Python<'_>, count: Count) -> Result<()> {
        let size = (self.rows.size() as u64).saturating_mul(count.0);
        detached(py, || self.archive.get().0.checked_len(size).map(drop))
    }

    fn read(&self, py: Python<'_>, coordinates: Buffer, mut out: Buffer) -> Result<()> {
        let number = |value: i64, what: &str| {
            u32::try_from(value).map_err(|_| invalid(format!("there is no {what} {value}")))
        };
        let window = |fields: &[[u8; 8]; 4]| {
            let [member, contig, start, reverse] = fields.map(i64::from_ne_bytes);
            let (member, contig) = (number(member, "member")?, number(contig, "contig")?);
            Ok(Window { member, contig, start, is_reverse: reverse != 0 })
        };
        let windows = coordinates.bytes().as_chunks().0.as_chunks().0.iter().map(window);
        let (windows, out) = (windows.collect::<Result<Vec<_>>>()?, out.bytes_mut()?);
        detached(py, || self.archive.get().0.contigs()?.read(&windows, &self.rows, out))
    }

    /// `sampling` is the seed, the probability of the other strand, and the largest share of N.
    fn sample(
        &self,
        py: Python<'_>,
        sampling: (Count, f64, f64),
        numbers: Buffer,
        mut out: Buffer,
        mut coordinates: Buffer,
    ) -> Result<()> {
        let sampling = Sampling::new(sampling.0.0).reverse_complement(sampling.1).max_n(sampling.2);
        let numbers = numbers.bytes().as_chunks().0.iter().map(|&it| u64::from_ne_bytes(it));
        let (archive, out) = (&self.archive.get().0, out.bytes_mut()?);
        let windows =
            detached(py, || archive.contigs()?.sample(&sampling, numbers, &self.rows, out))?;
        let places = coordinates.bytes_mut()?.as_chunks_mut().0.as_chunks_mut().0;
        for (place, Window { member, contig, start, is_reverse }) in places.iter_mut().zip(windows)
        {
            *place = [member.into(), contig.into(), start, is_reverse.into()].map(i64::to_ne_bytes);
        }
        Ok(())
    }
}
