//! An open float file: reads on many threads, whole or in part.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use apexz_core::float::{Array as Core, Layout};
use bytemuck::cast_slice_mut;

use super::{Element, ElementType, Header, JOB, Promise, Selection};
use crate::input::with_source;
use crate::memory::zeroed;
use crate::{DecodeError, Error, Isa, ReadAt, Result, threads};

/// The most values of a selection that [`Array::write_selection`] holds at a time.
const SELECTED_IN_MEMORY: u64 = 1 << 24;

/// Decompresses a whole file into a new vector, in the order in which its values are stored.
pub fn decompress<F: Element>(file: &[u8]) -> Result<Vec<F>> {
    Array::new(file)?.to_vec()
}

/// An open float file. Any number of threads can read from it at once.
///
/// A read fetches only the groups of tiles that it needs, and checks them if the file has checksums.
#[derive(Clone, Debug)]
pub struct Array<R = File> {
    input: R,
    size: u64,
    layout: Layout,
    /// Where each group's records start. Empty if the file's index is used.
    offsets: Vec<u64>,
    threads: usize,
    isa: Isa,
}

impl Array<File> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(File::open(path).map_err(Error::Read)?)
    }
}

impl<R: ReadAt> Array<R> {
    /// Opens a file in memory or in any storage. One that announces checksums must have them.
    pub fn new(input: R) -> Result<Self> {
        let size = input.size().map_err(Error::Read)?;
        let layout = with_source(&input, size, |source| Layout::parse(source, true))?;
        Self::with_layout(input, size, layout).with_offsets()
    }

    /// Opens a file without checking its checksums, to salvage what a damaged one holds.
    pub fn new_unverified(input: R) -> Result<Self> {
        let size = input.size().map_err(Error::Read)?;
        let layout = with_source(&input, size, |source| Layout::parse(source, false))?;
        let mut array = Self::with_layout(input, size, layout);
        // If the table is what is damaged, an index still says where the other groups are.
        array.offsets = array.sum_table().or_else(|error| array.read_index().ok_or(error))?;
        Ok(array)
    }

    /// Opens a bare stream of `count` values, whose stored bound is `bound`.
    pub fn bare(input: R, element: ElementType, count: u64, bound: f64) -> Result<Self> {
        let size = input.size().map_err(Error::Read)?;
        Self::with_layout(input, size, Layout::bare(size, element, count, bound)?).with_offsets()
    }

    fn with_layout(input: R, size: u64, layout: Layout) -> Self {
        Self { input, size, layout, offsets: Vec::new(), threads: 0, isa: Isa::best() }
    }

    fn with_offsets(mut self) -> Result<Self> {
        if self.layout.index_at.is_none() {
            self.offsets = self.sum_table()?;
        }
        Ok(self)
    }

    fn sum_table(&self) -> Result<Vec<u64>> {
        let mut offsets = zeroed(self.header().groups())?;
        self.with_core(|core| core.find_offsets(&mut offsets))?;
        Ok(offsets)
    }

    fn read_index(&self) -> Option<Vec<u64>> {
        let offsets = with_source(&self.input, self.size, |source| {
            let layout = Layout::parse(source, true)?;
            let start = |group| Ok(layout.indexed(source, group)?.map(|(start, ..)| start));
            (0..layout.header.groups()).map(start).collect::<Result<_>>()
        });
        offsets.ok()?
    }

    /// Uses at most this many threads for each call, or one per core for 0, which is the default.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Decodes with this vector unit rather than the best.
    #[must_use]
    #[doc(hidden)]
    pub fn isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The type, shape and stored bound.
    pub fn header(&self) -> &Header {
        &self.layout.header
    }

    /// What the encoder guaranteed. Reads are checked against checksums exactly if this is `Some`.
    pub fn promise(&self) -> Option<Promise> {
        self.layout.promise
    }

    /// Fills `out` with the values from number `start` on, in the order in which they are stored.
    pub fn read<F: Element>(&self, start: u64, out: &mut [F]) -> Result<()> {
        self.with_core(|core| core.check_range::<F>(start, out.len() as u64))?;
        // Jobs after the first start where a group does.
        let first = out.len().min(JOB - (start % JOB as u64) as usize);
        let workers = threads::count(self.threads, (out.len() / JOB) as u64);
        let (head, tail) = out.split_at_mut(first);
        let tail = (start + first as u64..).step_by(JOB).zip(tail.chunks_mut(JOB));
        let jobs = [(start, head)].into_iter().chain(tail);
        threads::for_each(workers, jobs, Vec::new, |scratch, (start, out)| {
            self.read_here(start, out, scratch)
        })
    }

    /// All the values, in the order in which they are stored.
    pub fn to_vec<F: Element>(&self) -> Result<Vec<F>> {
        self.with_core(|core| core.check_range::<F>(0, 0))?;
        let mut values = zeroed(self.header().shape.len())?;
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection<F: Element>(&self, selection: &Selection, out: &mut [F]) -> Result<()> {
        self.with_core(|core| core.check_range::<F>(0, 0))?;
        let (needed, given) = (selection.shape().len(), out.len() as u64);
        if needed != given {
            return Err(DecodeError::OutputSize { needed, given }.into());
        }
        // In Fortran order every part of the result would decode nearly every tile.
        let is_divisible = !self.header().shape.is_fortran_order();
        let most = if is_divisible { (needed / 64).max(JOB as u64) } else { needed };
        let mut rest = out;
        let jobs = parts(*selection, most).map(|part| {
            let out = rest.split_off_mut(..part.shape().len() as usize);
            (part, out.expect("the parts add up to the selection"))
        });
        let workers = threads::count(self.threads, needed / most.max(1));
        threads::for_each(workers, jobs, Vec::new, |scratch, (part, out)| {
            self.with_core(|core| decode(&core, Request::Part(&part), cast_slice_mut(out), scratch))
        })
    }

    /// Writes all the values as little-endian bytes, in the order in which they are stored.
    pub fn write_raw(&self, mut out: impl Write + Send) -> Result<()> {
        self.write_values(false, &mut out)
    }

    /// Writes a `.npy` file with the shape, axis order and byte order of the original.
    pub fn write_npy(&self, mut out: impl Write + Send) -> Result<()> {
        let Header { element, shape, big_endian, .. } = *self.header();
        out.write_all(&super::npy::header(element, &shape, big_endian)).map_err(Error::Write)?;
        self.write_values(big_endian, &mut out)
    }

    /// Writes the selected values as little-endian bytes, in C order.
    pub fn write_selection(&self, selection: &Selection, mut out: impl Write) -> Result<()> {
        crate::with_element!(self.header().element, F => {
            let mut buf: Vec<F> = zeroed(selection.shape().len().min(SELECTED_IN_MEMORY))?;
            parts(*selection, SELECTED_IN_MEMORY).try_for_each(|part| {
                let values = &mut buf[..part.shape().len() as usize];
                self.read_selection(&part, values)?;
                out.write_all(bytes_of(values, false)).map_err(Error::Write)
            })
        })
    }

    /// Checks every byte of the file. One without checksums is only checked to be well formed.
    pub fn verify(&self) -> Result<()> {
        if let Some(&Range { start, end }) = self.damaged_ranges()?.first() {
            return Err(DecodeError::Checksum { start, end }.into());
        }
        let Some(trailer) = self.layout.trailer else { return Ok(()) };
        with_source(&self.input, self.size, |source| trailer.verify(source, &mut vec![0; 1 << 16]))
    }

    /// The ranges of original bytes that fail their checksums, in order. All others can be read.
    pub fn damaged_ranges(&self) -> Result<Vec<Range<u64>>> {
        crate::with_element!(self.header().element, F => self.find_damage::<F>())
    }

    fn find_damage<F: Element>(&self) -> Result<Vec<Range<u64>>> {
        let (len, per_group) = (self.header().shape.len(), self.header().values_per_group());
        let found = Mutex::new(Vec::new());
        threads::for_each(
            threads::count(self.threads, len / JOB as u64),
            (0..self.header().groups()).map(|group| group * per_group),
            || (vec![F::ZERO; per_group.min(len) as usize], Vec::new()),
            |(values, scratch), start| {
                let values = &mut values[..per_group.min(len - start) as usize];
                match self.read_here(start, values, scratch) {
                    Err(Error::Decode(DecodeError::Checksum { start, end })) => {
                        found.lock().unwrap_or_else(PoisonError::into_inner).push(start..end);
                        Ok(())
                    }
                    result => result,
                }
            },
        )?;
        let mut ranges = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, range| {
            (range.end == next.start).then(|| range.end = next.end).is_some()
        });
        Ok(ranges)
    }

    fn write_values(&self, big_endian: bool, out: &mut (dyn Write + Send)) -> Result<()> {
        let len = self.header().shape.len();
        let mut starts = (0..len.div_ceil(JOB as u64)).map(|job| job * JOB as u64);
        crate::with_element!(self.header().element, F => threads::pipeline(
            threads::count(self.threads, len / JOB as u64),
            <(u64, Vec<F>, Vec<u8>)>::default,
            |(start, ..)| Ok(starts.next().map(|next| *start = next).is_some()),
            |(start, values, scratch)| {
                values.resize((len - *start).min(JOB as u64) as usize, 0.0);
                self.read_here(*start, values, scratch)
            },
            |(_, values, _)| out.write_all(bytes_of(values, big_endian)).map_err(Error::Write),
        ))
    }

    /// Reads on this thread.
    fn read_here<F: Element>(
        &self,
        start: u64,
        out: &mut [F],
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        self.with_core(|core| decode(&core, Request::From(start), cast_slice_mut(out), scratch))
    }

    fn with_core<T>(&self, run: impl FnOnce(Core<'_>) -> Result<T, DecodeError>) -> Result<T> {
        with_source(&self.input, self.size, |source| {
            run(Core::from_parts(source, self.layout, &self.offsets).with_isa(self.isa))
        })
    }
}

#[doc(hidden)]
impl<R: ReadAt> Array<R> {
    /// The file.
    pub fn input(&self) -> &R {
        &self.input
    }

    /// Where its parts lie.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Where a group's records start, counted from the first record. For the group past the last,
    /// where they all end. An offset from the index is not checked.
    pub fn group_offset(&self, group: u64) -> Result<u64> {
        if group >= self.header().groups() {
            return Ok(self.header().records_len());
        }
        let indexed =
            with_source(&self.input, self.size, |source| self.layout.indexed(source, group))?;
        Ok(indexed.map_or_else(|| self.offsets[group as usize], |(start, ..)| start))
    }
}

enum Request<'a> {
    From(u64),
    Part(&'a Selection),
}

/// Not generic, so that the kernels are compiled here and not in every caller. `out` holds values of
/// the array's type.
fn decode(
    core: &Core<'_>,
    request: Request<'_>,
    out: &mut [u8],
    scratch: &mut Vec<u8>,
) -> Result<(), DecodeError> {
    scratch.resize(core.scratch_len(), 0);
    crate::with_element!(core.header().element, F => match request {
        Request::From(start) => core.read::<F>(start, cast_slice_mut(out), scratch),
        Request::Part(part) => core.read_selection::<F>(part, cast_slice_mut(out), scratch),
    })
}

/// Cuts a selection into parts of at most `most` values, in the order of its result.
fn parts(selection: Selection, most: u64) -> impl Iterator<Item = Selection> {
    let mut pending = vec![selection];
    std::iter::from_fn(move || {
        let mut part = pending.pop()?;
        while let Some([front, back]) = part.halves().filter(|_| part.shape().len() > most) {
            pending.push(back);
            part = front;
        }
        Some(part)
    })
}

/// Puts `values` in the byte order asked for.
fn bytes_of<F: Element>(values: &mut [F], big_endian: bool) -> &[u8] {
    if big_endian != cfg!(target_endian = "big") {
        values.iter_mut().for_each(|value| *value = value.swap_bytes());
    }
    bytemuck::cast_slice(values)
}
