//! An open float file: reads on many threads, whole or in part.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use apexz_core::float::{Array as Core, Rule};
use apexz_core::low_level::WithIsa;
use apexz_core::low_level::float::{ArrayExt, HeaderExt, Layout, SelectionExt};
use bytemuck::cast_slice_mut;

use super::{Element, ElementType, Header, JOB, Promise, Selection, npy, transpose};
use crate::io::storage::{AnyStorage, Storage};
use crate::memory::{self, zeroed};
use crate::salvage::{Losses, Salvager, is_loss};
use crate::{DecodeError, Error, Isa, ReadAt, ReadOptions, Result, Salvage, threads};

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
    input: Storage<R>,
    layout: Layout,
    /// Where each group's records start. Empty if the file's index is used.
    offsets: Vec<u64>,
    options: ReadOptions,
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
        Self::with_options(input, &ReadOptions::new())
    }

    /// Opens a file without checking its checksums, to salvage what a damaged one holds.
    pub fn new_unverified(input: R) -> Result<Self> {
        Self::with_options(input, &ReadOptions::new().verify(false))
    }

    /// Opens the file in `input`, to be read as `options` say.
    pub fn with_options(input: R, options: &ReadOptions) -> Result<Self> {
        let mut input = Storage::new(input)?;
        let (layout, offsets) = AnyStorage::open(&mut input, options, parse)?;
        Ok(Self { input, layout, offsets, options: options.clone() })
    }

    /// Opens a bare stream of `count` values, whose stored bound is `bound`.
    pub fn bare(input: R, element: ElementType, count: u64, bound: f64) -> Result<Self> {
        let input = Storage::new(input)?;
        let layout = Layout::bare(AnyStorage::file_size(&input), element, count, bound)?;
        let offsets = sum_table(&input, layout)?;
        Ok(Self { input, layout, offsets, options: ReadOptions::new() })
    }

    /// Uses at most this many threads for each call, or one per core for 0, which is the default.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { options: self.options.threads(threads), ..self }
    }

    /// Decodes with this vector unit rather than the best.
    #[must_use]
    #[doc(hidden)]
    pub fn isa(self, isa: Isa) -> Self {
        Self { options: self.options.isa(isa), ..self }
    }

    /// The type, shape and stored bound.
    pub fn header(&self) -> &Header {
        &self.layout.header()
    }

    /// What the encoder guaranteed. Reads are checked against checksums exactly if this is `Some`.
    pub fn promise(&self) -> Option<Promise> {
        self.layout.promise()
    }

    /// `count`, the total values of any request, once it is fit to allocate by.
    ///
    /// It is refused if its bytes are above a [memory limit](ReadOptions::memory_limit) that was set.
    pub fn checked_len(&self, count: u64) -> Result<usize> {
        let bytes = count.saturating_mul(self.header().element.size() as u64);
        if self.options.memory_limit.is_some() {
            self.options.check_memory(bytes)?;
        }
        isize::try_from(bytes).map(|_| count as usize).map_err(|_| memory::refused(bytes))
    }

    /// What a user should be told about this file, although it opened.
    pub fn warning(&self) -> Option<String> {
        let is_unchecked = !self.options.verify || self.storage().damage().is_some();
        let verified = || self.storage().with_source(|source| Layout::parse(source, true));
        is_unchecked.then(verified).and_then(AnyStorage::second_file_warning)
    }

    /// Fills `out` with the values from number `start` on, in the order in which they are stored.
    pub fn read<F: Element>(&self, start: u64, out: &mut [F]) -> Result<()> {
        self.with_core(|core| core.check_range::<F>(start, out.len() as u64))?;
        // Jobs after the first start where a group does.
        let first = out.len().min(JOB - (start % JOB as u64) as usize);
        let workers = self.options.threads_for((out.len() / JOB) as u64);
        let (head, tail) = out.split_at_mut(first);
        let tail = (start + first as u64..).step_by(JOB).zip(tail.chunks_mut(JOB));
        let jobs = [(start, head)].into_iter().chain(tail);
        threads::for_each(workers, jobs, Vec::new, |scratch, (start, out)| {
            self.read_here(Request::From(start), out, scratch)
        })
    }

    /// All the values, in the order in which they are stored.
    pub fn to_vec<F: Element>(&self) -> Result<Vec<F>> {
        self.with_core(|core| core.check_range::<F>(0, 0))?;
        let mut values = zeroed(self.checked_len(self.header().shape.len())? as u64)?;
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
        let most = if is_divisible { (needed / 64).clamp(JOB as u64, 1 << 26) } else { needed };
        let mut rest = out;
        let jobs = parts(*selection, most).map(|part| {
            let out = rest.split_off_mut(..part.shape().len() as usize);
            (part, out.expect("the parts add up to the selection"))
        });
        let workers = self.options.threads_for(needed / most.max(1));
        threads::for_each(workers, jobs, Vec::new, |scratch, (part, out)| {
            self.read_here(Request::Part(&part), out, scratch)
        })
    }

    /// Writes all the values as little-endian bytes, in the order in which they are stored.
    pub fn write_raw(&self, mut out: impl Write + Send) -> Result<()> {
        self.write_values(false, &mut out)
    }

    /// Writes a `.npy` file with the shape, axis order and byte order of the original.
    pub fn write_npy(&self, mut out: impl Write + Send) -> Result<()> {
        let Header { element, shape, big_endian, .. } = *self.header();
        out.write_all(&npy::header(element, &shape, big_endian)).map_err(Error::Write)?;
        self.write_values(big_endian, &mut out)
    }

    /// Writes the selected values as little-endian bytes, in C order.
    pub fn write_selection(&self, selection: &Selection, mut out: impl Write) -> Result<()> {
        crate::with_element!(self.header().element, F => self.write_selected::<F>(selection, &mut out))
    }

    fn write_selected<F: Element>(&self, selection: &Selection, out: &mut dyn Write) -> Result<()> {
        let mut write =
            |values: &mut [F]| out.write_all(bytes_of(values, false)).map_err(Error::Write);
        let len = selection.shape().len();
        if len > SELECTED_IN_MEMORY && self.header().shape.is_fortran_order() {
            let read = |part: &Selection, out: &mut [F]| {
                self.read_here(Request::Part(part), out, &mut Vec::new())
            };
            return transpose::write(
                selection,
                SELECTED_IN_MEMORY,
                self.options.threads,
                read,
                write,
            );
        }
        let mut buf: Vec<F> = zeroed(len.min(SELECTED_IN_MEMORY))?;
        parts(*selection, SELECTED_IN_MEMORY).try_for_each(|part| {
            let values = &mut buf[..part.shape().len() as usize];
            self.read_selection(&part, values)?;
            write(values)
        })
    }

    /// Writes all the values that can be read, with NaN for the rest: as [`write_npy`](Self::write_npy)
    /// does if `as_npy`, and else as [`write_raw`](Self::write_raw).
    ///
    /// Open the array with [`ReadOptions::salvage`], or a file that is cut short is refused. It is an
    /// error if nothing can be read.
    pub fn salvage_to(&self, mut out: impl Write + Send, as_npy: bool) -> Result<Salvage> {
        let Header { element, shape, big_endian, .. } = *self.header();
        let header = if as_npy { npy::header(element, &shape, big_endian) } else { Vec::new() };
        let mut salvager = Salvager::new(&mut out, &header);
        self.stream(as_npy && big_endian, is_loss, &mut |bytes, losses| {
            salvager.push(bytes, losses)
        })?;
        salvager.finish(self.storage().damage(), self.promise().is_some())
    }

    /// Checks every byte of the file. One without checksums is only checked to be well formed.
    pub fn verify(&self) -> Result<()> {
        if let Some(&Range { start, end }) = self.damaged_ranges()?.first() {
            return Err(DecodeError::Checksum { start, end }.into());
        }
        let Some(trailer) = self.layout.trailer() else { return Ok(()) };
        self.storage().with_source(|source| trailer.verify(source, &mut vec![0; 1 << 16]))
    }

    /// The ranges of original bytes that fail their checksums, in order. All others can be read.
    pub fn damaged_ranges(&self) -> Result<Vec<Range<u64>>> {
        let mut all = Losses::default();
        let is_loss = |error: &Error| matches!(error, Error::Decode(DecodeError::Checksum { .. }));
        self.stream(cfg!(target_endian = "big"), is_loss, &mut |_, losses| {
            all.append(losses);
            Ok(())
        })?;
        Ok(all.ranges)
    }

    fn write_values(&self, big_endian: bool, out: &mut (dyn Write + Send)) -> Result<()> {
        self.stream(big_endian, |_| false, &mut |bytes, _| {
            out.write_all(bytes).map_err(Error::Write)
        })
    }

    /// Shows `visit` the bytes of all values in order, with NaN for the groups whose error `is_loss`.
    fn stream(
        &self,
        big_endian: bool,
        is_loss: fn(&Error) -> bool,
        visit: &mut (dyn FnMut(&[u8], Losses) -> Result<()> + Send),
    ) -> Result<()> {
        let (len, per_group) =
            (self.header().shape.len(), self.header().values_per_group() as usize);
        let mut starts = (0..len.div_ceil(JOB as u64)).map(|job| job * JOB as u64);
        crate::with_element!(self.header().element, F => threads::pipeline(
            self.options.threads_for(len / JOB as u64),
            <(u64, Vec<F>, Losses, Vec<u8>)>::default,
            |(start, ..)| Ok(starts.next().map(|next| *start = next).is_some()),
            |(start, values, losses, scratch)| {
                memory::resize(values, (len - *start).min(JOB as u64) as usize)?;
                let each = size_of::<F>() as u64;
                *losses = Losses::read(*start * each, values, (per_group, F::NAN), is_loss, |at, out| {
                    self.read_here(Request::From(at / each), out, scratch)
                })?;
                Ok(())
            },
            |(_, values, losses, _)| visit(bytes_of(values, big_endian), std::mem::take(losses)),
        ))
    }

    /// Reads on this thread.
    fn read_here<F: Element>(
        &self,
        request: Request<'_>,
        out: &mut [F],
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        self.with_core(|core| decode(&core, request, cast_slice_mut(out), scratch))
    }

    fn with_core<T>(&self, run: impl FnOnce(Core<'_>) -> Result<T, DecodeError>) -> Result<T> {
        self.storage().with_source(|source| {
            run(Core::from_parts(source, self.layout, &self.offsets).with_isa(self.options.isa))
        })
    }

    fn storage(&self) -> &AnyStorage<'_> {
        &self.input
    }
}

/// The layout, and where each group's records start unless the file's index is used.
fn parse(input: &AnyStorage<'_>, use_trailer: bool) -> Result<(Layout, Vec<u64>)> {
    let layout = input.with_source(|source| Layout::parse(source, use_trailer))?;
    if layout.index_at().is_some() {
        return Ok((layout, Vec::new()));
    }
    // If the table is what is damaged, an index still says where the other groups are.
    Ok((layout, sum_table(input, layout).or_else(|error| read_index(input).ok_or(error))?))
}

fn sum_table(input: &AnyStorage<'_>, layout: Layout) -> Result<Vec<u64>> {
    // The header of a file that is salvaged has not been held against its length.
    Rule::S8.require(layout.records_at() <= input.file_size())?;
    let mut offsets = zeroed(layout.header().groups())?;
    input.with_source(|source| Core::from_parts(source, layout, &[]).find_offsets(&mut offsets))?;
    Ok(offsets)
}

fn read_index(input: &AnyStorage<'_>) -> Option<Vec<u64>> {
    let offsets = input.with_source(|source| {
        let layout = Layout::parse(source, true)?;
        let start = |group| Ok(layout.indexed(source, group)?.map(|(start, ..)| start));
        (0..layout.header().groups()).map(start).collect::<Result<_>>()
    });
    offsets.ok()?
}

#[doc(hidden)]
impl<R: ReadAt> Array<R> {
    /// The file.
    pub fn input(&self) -> &R {
        &self.input.input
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
        let indexed = self.storage().with_source(|source| self.layout.indexed(source, group))?;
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
