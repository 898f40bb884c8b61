//! Calls on an archive that lies in device memory.

#![allow(unsafe_code)]

use std::array;
use std::ops::Range;

use apexz::float::Selection;
use apexz::low_level::sequence::RowsExt;
use apexz::sequence::{Rows, Sampling};
use apexz_core::low_level::check_output;

use super::plan::Plan;
use crate::call::abi::{STREAMS, Windows};
use crate::call::arena::Arena;
use crate::call::launch::{Call, Files};
use crate::contigs::batch::{Coordinates, Job, SampleBatch};
use crate::contigs::index::ContigIndex;
use crate::sequence::reads::{ReadBatch, ReadIndex};
use crate::{DeviceSlice, DeviceSliceMut, Result, Stream};

/// A [`Plan`] and its archive in device memory.
///
/// The calls only queue kernels: they allocate nothing, never wait, and can be captured in a CUDA
/// graph. What they return is about their arguments; [`Plan::verdict`] tells whether the archive
/// was sound, and until it has, the output cannot be trusted. Each call in flight needs a scratch
/// buffer of its own, aligned to 16 bytes. If work on another stream changes a call's buffers while
/// it runs, its output and verdict mean nothing, but it stays inside those buffers.
#[derive(Clone, Copy, Debug)]
pub struct Resident<'a> {
    plan: &'a Plan,
    /// Each stream's stored bytes, and where they start in their file.
    held: [(DeviceSlice<'a>, u64); STREAMS],
}

impl Plan {
    /// Pairs the plan with the archive's file in device memory, at any alignment.
    pub fn resident<'a>(&'a self, file: DeviceSlice<'a>) -> Resident<'a> {
        self.resident_from(0, file)
    }

    /// Pairs the plan with a part of the file, which starts at `offset`. Calls that need other
    /// bytes fail. With [`input_range`](Self::input_range) this spreads an archive over many cards.
    pub fn resident_from<'a>(&'a self, offset: u64, part: DeviceSlice<'a>) -> Resident<'a> {
        let held = array::from_fn(|name| match &self.decoded[name] {
            Some(decoded) => (decoded.as_slice(), 0),
            None => (part, offset),
        });
        Resident { plan: self, held }
    }
}

impl Resident<'_> {
    /// Fills `out` with the original bytes from `offset`, checking block checksums if there are any.
    ///
    /// It is fastest when `out` is aligned to 16 bytes as `offset` is.
    pub fn read_at(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        offset: u64,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        self.decode(stream, &out, offset, scratch, self.plan.scratch_len(1)).map(drop)
    }

    /// Fills `out`, which is [`Plan::size`] long, with the whole original.
    ///
    /// It is checked as on the CPU: by block checksums, or else by the header's hash, unless the
    /// archive was opened without verification.
    pub fn decompress(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        if self.plan.needed_hash().is_some() {
            return self.decompress_and_hash(stream, out, scratch);
        }
        check_output(self.plan.size(), out.len())?;
        self.read_at(stream, out, 0, scratch)
    }

    /// As [`decompress`](Self::decompress), but it always checks the header's hash. That is a serial
    /// chain, and takes several times as long as decoding. An `.apz` archive has no such hash.
    pub fn decompress_and_hash(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        check_output(self.plan.size(), out.len())?;
        let call = self.decode(stream, &out, 0, scratch, self.plan.min_scratch_len())?;
        self.plan.hash.iter().try_for_each(|hash| hash.check(&call, out.as_slice()))
    }

    /// Fills `out` with a window of `len` bytes from each of `offsets`, back to back.
    ///
    /// Windows that share blocks or chunks share the work. One that passes the end of the original
    /// is left unwritten and fails the verdict.
    pub fn read_windows(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        offsets: DeviceSlice<'_, u64>,
        len: u32,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        self.plan.range(0, len.into())?;
        check_output((offsets.len() as u64).saturating_mul(len.into()), out.len())?;
        let files = self.files(&(0..self.plan.size()))?;
        let least = self.plan.windows_scratch_len(offsets.len(), len);
        let mut call = self.plan.start(stream, scratch, least)?;
        if out.is_empty() {
            return Ok(());
        }
        let offsets = (offsets.ptr(), offsets.len());
        let windows = Windows::new(offsets, len, self.plan.size(), out.as_slice().ptr())?;
        // SAFETY: `range` has checked `len`, which is not 0 if there is output; `check_output` has
        // checked the output, and `files` the whole archive.
        unsafe { self.plan.decoder.windows(&mut call, files, windows) }
    }

    /// Fills `out` with the selected values of a [field](apexz::dense::field), in C order.
    ///
    /// Only the tiles that they lie in are read, checked and decoded.
    pub fn read_selection(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        selection: &Selection,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        let files = self.files(&(0..self.plan.size()))?;
        let call = self.plan.start(stream, scratch, Arena::measure(|_| ()) as usize)?;
        // SAFETY: `files` has checked the whole archive.
        unsafe { self.plan.decoder.slice(&call, files, selection, &out) }
    }

    /// Fills a row of `out` with the read of each of `numbers`, which count from 0.
    ///
    /// `index` is of the same archive. A number past the last read gets an empty row and fails the
    /// verdict.
    pub fn read_batch(
        &self,
        stream: &Stream,
        out: ReadBatch<'_>,
        index: &ReadIndex,
        numbers: DeviceSlice<'_, u64>,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        let files = self.files(&(0..self.plan.size()))?;
        let least = self.plan.reads_scratch_len(index, numbers.len());
        let mut call = self.plan.start(stream, scratch, least)?;
        // SAFETY: `files` has checked the whole archive.
        unsafe { index.launch(&mut call, (&*self.plan.decoder, files), numbers, out) }
    }

    /// Fills `out` with the rows that [`Contigs::read`](apexz::sequence::Contigs::read) gives.
    ///
    /// `index` is of the same archive. A window in no contig, or one that passes an end of its
    /// contig while `rows` are not padded, is all padding and fails the verdict.
    pub fn read_contigs(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        (index, rows): (&ContigIndex, &Rows),
        coordinates: Coordinates<'_>,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        let count = coordinates.start.len() as u64;
        self.contig_job(stream, &out, index, (count, rows), scratch)?.read(coordinates)
    }

    /// Draws the windows with these `numbers`, which are those of
    /// [`Contigs::sample`](apexz::sequence::Contigs::sample).
    ///
    /// If `sampling` limits the share of N, this call waits for the rows and draws again until all
    /// keep the limit. A graph cannot capture it then.
    pub fn sample_contigs(
        &self,
        stream: &Stream,
        out: SampleBatch<'_>,
        (index, rows): (&ContigIndex, &Rows),
        (sampling, numbers): (&Sampling, Range<u64>),
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        let count = numbers.end.saturating_sub(numbers.start);
        let job = self.contig_job(stream, &out.rows, index, (count, rows), scratch)?;
        job.sample(sampling, numbers, &out)
    }

    fn contig_job<'a>(
        &'a self,
        stream: &'a Stream,
        out: &'a DeviceSliceMut<'_>,
        index: &'a ContigIndex,
        (count, rows): (u64, &Rows),
        scratch: DeviceSliceMut<'a>,
    ) -> Result<Job<'a>> {
        let files = self.files(&(0..self.plan.size()))?;
        let least = self.plan.contigs_scratch_len(index, count as usize, rows.settings()?.0);
        let call = self.plan.start(stream, scratch, least)?;
        // SAFETY: `files` has checked the whole archive, and the job borrows `out`.
        unsafe { Job::new(call, (index, (&*self.plan.decoder, files)), (count, rows), out) }
    }

    fn decode<'a>(
        &'a self,
        stream: &'a Stream,
        out: &DeviceSliceMut<'_>,
        offset: u64,
        scratch: DeviceSliceMut<'a>,
        least_scratch: usize,
    ) -> Result<Call<'a>> {
        let files = self.files(&self.plan.range(offset, out.len() as u64)?)?;
        let call = self.plan.start(stream, scratch, least_scratch)?;
        // SAFETY: `Plan::range` has checked the range, and `Files::new` that the files cover it.
        unsafe { self.plan.decoder.range(&call, files, offset, out) }?;
        Ok(call)
    }

    fn files(&self, range: &Range<u64>) -> Result<Files> {
        let decoder = &self.plan.decoder;
        Files::new(self.held, &decoder.stored(&decoder.blocks_of(range)))
    }
}
