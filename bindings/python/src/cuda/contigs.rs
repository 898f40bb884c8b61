//! Windows of the contigs of a resident archive.

use std::array;

use apexz::sequence::{Rows, Sampling};
use apexz_gpu::lossless::{ContigIndex, Coordinates, SampleBatch};
use pyo3::prelude::*;

use super::{Resident, Tensor};
use crate::archive::Archive;
use crate::error::{Count, Result, invalid};
use crate::interrupt::detached;

/// The bytes of a member, a contig, a start and a strand.
const WIDTHS: [usize; 4] = [8, 8, 8, 1];

#[pyclass(frozen, module = "apexz._native")]
pub struct ResidentContigs {
    resident: Py<Resident>,
    index: ContigIndex,
}

#[pymethods]
impl ResidentContigs {
    /// `host` is the archive that `resident` was made from.
    #[new]
    fn new(py: Python<'_>, resident: Py<Resident>, host: &Archive) -> Result<Self> {
        let stream = &resident.get().stream;
        let index = detached(py, || ContigIndex::new(stream, &host.0.contigs()?))?;
        Ok(Self { resident, index })
    }

    /// Fills `out` with a row for each member, contig, start and strand. A column that is not among
    /// `on_device` is taken from `on_host`, which has eight bytes a row for each such.
    fn read_into(
        &self,
        py: Python<'_>,
        form: (Count<usize>, String, bool),
        on_device: [Option<Bound<'_, Tensor>>; 4],
        on_host: &Bound<'_, PyAny>,
        out: &Tensor,
    ) -> Result<()> {
        let (Count(length), encoding, pad) = form;
        let (resident, rows) = (self.resident.get(), Rows::new(length).encoding(encoding.parse()?));
        let (stream, count) = (&resident.stream, row_count(out));
        let on_device = on_device.each_ref().map(|column| column.as_ref().map(Bound::get));
        on_device.iter().flatten().try_for_each(|column| out.check_apart(column))?;
        resident.with_numbers(py, on_host, &[out], |staged| {
            let mut starts = (0..staged.len() / count.max(1)).map(|column| column * count);
            let [member, contig, start, reverse] = array::from_fn(|i| match on_device[i] {
                Some(column) => column.bytes(stream.device()),
                None if count == 0 => Ok(staged.cast()),
                None => {
                    let at = starts.next().ok_or_else(|| invalid("a column is missing"))?;
                    Ok(staged.slice(at..at + count).cast().slice(0..count * WIDTHS[i]))
                }
            });
            let (member, contig, start) = (member?.cast(), contig?.cast(), start?.cast());
            let at = Coordinates { member, contig, start, reverse: Some(reverse?) };
            let out = out.bytes_mut(stream.device())?;
            let scratch_len = resident.plan.contigs_scratch_len(&self.index, count, length);
            resident.run(scratch_len, |archive, scratch| {
                archive.read_contigs(stream, out, (&self.index, &rows.pad(pad)), at, scratch)
            })
        })
    }

    /// Fills `out` with the windows from number `first` on, and `columns` with their coordinates.
    fn sample_into(
        &self,
        py: Python<'_>,
        form: (Count<usize>, String),
        draw: (Count, f64, f64, Count),
        out: &Tensor,
        columns: Option<[Bound<'_, Tensor>; 4]>,
    ) -> Result<()> {
        let ((Count(length), encoding), (Count(seed), reverse, max_n, Count(first))) = (form, draw);
        let (resident, rows) = (self.resident.get(), Rows::new(length).encoding(encoding.parse()?));
        let sampling = Sampling::new(seed).reverse_complement(reverse).max_n(max_n);
        let (stream, count) = (&resident.stream, row_count(out));
        let mut out = SampleBatch::from(out.bytes_mut(stream.device())?);
        if let Some(columns) = &columns {
            let [member, contig, start, reverse] =
                columns.each_ref().map(|column| column.get().bytes_mut(stream.device()));
            out.places = Some([member?.cast(), contig?.cast(), start?.cast()]);
            out.reverse = Some(reverse?);
        }
        let draw = (&sampling, first..first.saturating_add(count as u64));
        let scratch_len = resident.plan.contigs_scratch_len(&self.index, count, length);
        py.detach(|| {
            resident.run(scratch_len, |archive, scratch| {
                archive.sample_contigs(stream, out, (&self.index, &rows), draw, scratch)
            })
        })
    }
}

fn row_count(out: &Tensor) -> usize {
    out.shape().first().map_or(0, |&count| count as usize)
}
