//! Queues the kernels of a batch of windows, by coordinate or drawn from a seed.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::low_level::sequence::{MAX_ATTEMPTS, RowsExt, SamplingExt};
use apexz::sequence::{Rows, Sampling};
use apexz_core::low_level::check_output;
use bytemuck::{Pod, Zeroable};

use super::abi::{
    Batch, Columns, Draw, DrawRows, Form, JoinLines, PlaceRows, ROW_PART, ROW_THREADS, Row,
    WriteRows,
};
use super::index::ContigIndex;
use crate::call::abi::{Status, Windows};
use crate::call::arena::Arena;
use crate::call::decoder::Decoder;
use crate::call::launch::{Call, Files, MAX_GRID};
use crate::cuda::{Grid, Ptr};
use crate::{DeviceSlice, DeviceSliceMut, Error, Result};

/// The longest text of a row. Kernels count its bytes in 32 bits.
const MAX_TEXT: u64 = 1 << 30;

/// Where the windows of a batch lie, as arrays with an element for each.
///
/// The fields are those of [`apexz::sequence::Window`].
#[derive(Clone, Copy, Debug)]
pub struct Coordinates<'a> {
    /// The member, by its place in the archive.
    pub member: DeviceSlice<'a, i64>,
    /// The contig, by its place in the member.
    pub contig: DeviceSlice<'a, i64>,
    /// The lowest base in the contig, from 0.
    pub start: DeviceSlice<'a, i64>,
    /// Other than 0 for a window on the other strand. Without it, none is.
    pub reverse: Option<DeviceSlice<'a>>,
}

/// Where a batch of drawn windows goes. Their coordinates are given only on request.
#[derive(Debug)]
pub struct SampleBatch<'a> {
    /// A row for each window.
    pub rows: DeviceSliceMut<'a>,
    /// The member, the contig and the start of each.
    pub places: Option<[DeviceSliceMut<'a, i64>; 3]>,
    /// 1 for each that is on the other strand, and 0 for the rest.
    pub reverse: Option<DeviceSliceMut<'a>>,
}

impl<'a> From<DeviceSliceMut<'a>> for SampleBatch<'a> {
    fn from(rows: DeviceSliceMut<'a>) -> Self {
        Self { rows, places: None, reverse: None }
    }
}

/// A batch whose arguments are checked, with its room in the scratch of a call.
pub(crate) struct Job<'a> {
    call: Call<'a>,
    index: &'a ContigIndex,
    archive: (&'a dyn Decoder, Files),
    batch: Batch,
    generators: Ptr<u64>,
    texts: Windows,
    form: Form,
    out: Ptr<u8>,
}

/// The scratch for `count` windows of `length` letters.
pub(crate) fn scratch_len(
    (index, decoder): (&ContigIndex, &dyn Decoder),
    count: u64,
    length: u64,
) -> u64 {
    let text_len = index.text.text_len(length);
    Arena::measure(|arena| {
        take_room(arena, count, text_len);
        decoder.take_batch(arena, count, text_len);
    })
}

/// Also returns the room for a generator for each row.
fn take_room(arena: &mut Arena, count: u64, text_len: u64) -> (Batch, Ptr<u64>) {
    let each = |len: usize| count.saturating_mul(len as u64);
    let batch = Batch {
        rows: arena.take(each(size_of::<Row>())),
        offsets: arena.take(each(size_of::<u64>())),
        texts: arena.take(count.saturating_mul(text_len)),
        others: arena.take(each(size_of::<u32>())),
        ..Batch::zeroed()
    };
    (batch, arena.take(each(size_of::<u64>())))
}

impl<'a> Job<'a> {
    /// # Safety
    ///
    /// The files of `archive` must cover all of its decoder's, and `out` must outlive the job.
    pub(crate) unsafe fn new(
        mut call: Call<'a>,
        (index, archive): (&'a ContigIndex, (&'a dyn Decoder, Files)),
        (count, rows): (u64, &Rows),
        out: &DeviceSliceMut<'_>,
    ) -> Result<Self> {
        let ((length, encoding, pads), size) = (rows.settings()?, archive.0.size());
        check_output(count.saturating_mul(rows.size() as u64), out.len())?;
        let text_len = index.text.text_len(length as u64);
        if index.text.end.max(text_len) > size {
            return Err(Error::invalid("the index of contigs is that of another archive"));
        }
        let parts = count.saturating_mul((length as u64).div_ceil(ROW_PART.into()));
        if text_len.max(length as u64) > MAX_TEXT || parts > MAX_GRID {
            return Err(Error::invalid("the windows are too long or too many for a GPU"));
        }
        let (room, generators) = call.keep(|arena| take_room(arena, count, text_len))?;
        let texts =
            Windows::new((room.offsets, count as usize), text_len as u32, size, room.texts)?;
        let batch = Batch {
            last_offset: texts.last_offset,
            count: texts.count,
            length: length as u32,
            text_len: texts.len,
            pads: pads.into(),
            ..room
        };
        let (form, out) = (index.form(encoding)?, out.as_slice().ptr());
        Ok(Self { call, index, archive, batch, generators, texts, form, out })
    }

    pub(crate) fn read(mut self, at: Coordinates<'_>) -> Result<()> {
        let columns = self.columns([at.member, at.contig, at.start].map(Some), at.reverse)?;
        let (index, status) = (self.index.tables(), self.call.status());
        let place = PlaceRows { index, batch: self.batch, columns, status };
        // SAFETY: each column has an element for each row, and the kernel checks what they say.
        unsafe { self.index.place.launch(self.call.stream, self.texts.marking(), place) }?;
        self.write(false)
    }

    pub(crate) fn sample(
        mut self,
        sampling: &Sampling,
        numbers: Range<u64>,
        out: &SampleBatch<'_>,
    ) -> Result<()> {
        let places = [0, 1, 2].map(|i| out.places.as_ref().map(|places| places[i].as_slice()));
        let columns = self.columns(places, out.reverse.as_ref().map(DeviceSliceMut::as_slice))?;
        let ((seed, reverse, max_n), length) = (sampling.settings()?, self.batch.length);
        let (contigs, starts) = self.index.starts(length.into())?;
        let draw = Draw {
            generators: self.generators,
            seed,
            first_number: numbers.start,
            reverse_below: (reverse * (1u64 << 53) as f64).ceil() as u64,
            starts,
            contigs,
            most_others: most_others(length, max_n),
        };
        let is_limited = draw.most_others < length;
        for attempt in 0..MAX_ATTEMPTS {
            let draw =
                DrawRows { index: self.index.tables(), batch: self.batch, columns, draw, attempt };
            // SAFETY: each column is null or has room for each row, and `starts` counted the starts.
            unsafe { self.index.draw.launch(self.call.stream, self.texts.marking(), draw) }?;
            self.write(is_limited)?;
            if !is_limited || self.is_settled(draw.draw.most_others)? {
                return Ok(());
            }
        }
        Err(sampling.failure(length.into()).into())
    }

    /// Waits for the rows. Returns whether none has to be drawn again, or the verdict is bad.
    fn is_settled(&self, most_others: u32) -> Result<bool> {
        // SAFETY: both lie in the call's scratch.
        let (status, others) = unsafe {
            let others = (self.batch.others.address(), self.batch.count as usize);
            let status = DeviceSlice::<Status>::from_raw(self.call.status().address(), 1);
            (status, DeviceSlice::<u32>::from_raw(others.0, others.1))
        };
        let stream = self.call.stream;
        let is_done = stream.to_host(others)?.iter().all(|&others| others <= most_others);
        Ok(is_done || stream.to_host(status)?[0].flags != 0)
    }

    /// Queues the decoding of the rows that have been placed.
    fn write(&mut self, counts_others: bool) -> Result<()> {
        let others = if counts_others { self.batch.others } else { Ptr::NULL };
        let (batch, (decoder, files)) = (Batch { others, ..self.batch }, self.archive);
        let (stream, status) = (self.call.stream, self.call.status());
        if batch.count == 0 {
            return Ok(());
        }
        let grid = Grid::new(batch.count * batch.length.div_ceil(ROW_PART), ROW_THREADS);
        // SAFETY: `new` has checked the output and found room for the texts. The kernels stay inside
        // a row's text, whatever the scratch says of it.
        unsafe {
            decoder.windows(&mut self.call, files, self.texts)?;
            if self.index.text.longest_step > 0 {
                let join = JoinLines { batch, status };
                self.index.join.launch(stream, Grid::warps(batch.count), join)?;
            }
            self.index.write.launch(
                stream,
                grid,
                WriteRows { batch, form: self.form, out: self.out },
            )
        }
    }

    fn columns(
        &self,
        [member, contig, start]: [Option<DeviceSlice<'_, i64>>; 3],
        reverse: Option<DeviceSlice<'_>>,
    ) -> Result<Columns> {
        Ok(Columns {
            member: self.column(member)?,
            contig: self.column(contig)?,
            start: self.column(start)?,
            reverse: self.column(reverse)?,
        })
    }

    fn column<T: Pod>(&self, column: Option<DeviceSlice<'_, T>>) -> Result<Ptr<T>> {
        let (Some(column), count) = (column, self.batch.count as usize) else {
            return Ok(Ptr::NULL);
        };
        if column.len() != count || !column.address().is_multiple_of(size_of::<T>() as u64) {
            let why =
                format!("each array of coordinates must be aligned and have {count} elements");
            return Err(Error::invalid(why));
        }
        Ok(column.ptr())
    }
}

/// The most letters of `length` whose share is at most `max_n`, as the CPU's division rounds it.
fn most_others(length: u32, max_n: f64) -> u32 {
    let above = length.min((max_n * f64::from(length)) as u32 + 1);
    (0..=above).rfind(|&others| f64::from(others) / f64::from(length) <= max_n).unwrap_or(0)
}
