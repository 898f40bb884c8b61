//! Opens a float file and decodes parts of it, with no regard to the type of its storage.

use std::io::Write;

use apexz_core::float::{Array as Core, Rule};
use apexz_core::low_level::float::{
    ArrayExt, HeaderExt, Layout, MAX_GROUP_TILES, SelectionExt, TILE,
};
use apexz_core::low_level::{WithIsa, check_output, check_range};
use bytemuck::cast_slice_mut;

use super::element::with_element;
use super::read_ahead::ReadAhead;
use super::{ElementType, Header, Selection, transpose};
use crate::io::read_at::with_source;
use crate::io::read_options::ReadOptionsExt;
use crate::io::remote::in_rounds;
use crate::io::storage::AnyStorage;
use crate::{DecodeError, Error, ReadAt, ReadOptions, Result, memory, threads};

/// The values that a thread takes at a time: whole groups, few enough to stay in its cache.
pub(super) const JOB: usize = 4 * MAX_GROUP_TILES * TILE;

/// The part of an array that does not depend on the type of its storage.
#[derive(Clone, Debug)]
pub(super) struct Shared {
    pub(super) layout: Layout,
    /// Where each group's records start. Empty if the file's index is used.
    offsets: Vec<u64>,
    pub(super) options: ReadOptions,
}

impl Shared {
    pub(super) fn open(input: &mut AnyStorage<'_>, options: &ReadOptions) -> Result<Self> {
        input.open(options, |input, use_trailer| {
            let layout = input.with_source(|source| Layout::parse(source, use_trailer))?;
            let offsets = match layout.index_at() {
                Some(_) => Vec::new(),
                // If the table is what is damaged, an index still says where the other groups are.
                None => sum_table(input, layout).or_else(|error| read_index(input).ok_or(error))?,
            };
            Ok(Self { layout, offsets, options: options.clone() })
        })
    }

    pub(super) fn bare(
        input: &AnyStorage<'_>,
        element: ElementType,
        count: u64,
        bound: f64,
    ) -> Result<Self> {
        let layout = Layout::bare(input.file_size(), element, count, bound)?;
        Ok(Self { layout, offsets: sum_table(input, layout)?, options: ReadOptions::new() })
    }
}

fn sum_table(input: &AnyStorage<'_>, layout: Layout) -> Result<Vec<u64>> {
    // The header of a file that is salvaged has not been held against its length.
    Rule::S8.require(layout.records_at() <= input.file_size())?;
    let mut offsets = memory::zeroed(layout.header().groups())?;
    let ahead = ReadAhead::new(&input, &layout, layout.header().groups());
    with_source(&ahead, input.assumed_size(), |source| {
        Core::from_parts(source, layout, &[]).find_offsets(&mut offsets)
    })?;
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

/// An array with the type of its storage erased, so that the decoders are compiled once.
///
/// Its buffers are the bytes of values of the array's type, and are aligned for that type.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) input: &'a AnyStorage<'a>,
    pub(super) shared: &'a Shared,
}

/// What to decode.
#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    /// The stored values from this number on.
    From(u64),
    Part(&'a Selection),
}

impl<'a> View<'a> {
    pub(super) fn header(self) -> &'a Header {
        self.shared.layout.header()
    }

    /// Refuses a caller's buffer of the other type.
    pub(super) fn of_type(self, element: ElementType) -> Result<Self> {
        if element == self.header().element {
            Ok(self)
        } else {
            Err(DecodeError::ElementType.into())
        }
    }

    pub(super) fn warning(self) -> Option<String> {
        let is_unchecked = !self.shared.options.verify || self.input.damage().is_some();
        let verified = || self.input.with_source(|source| Layout::parse(source, true));
        is_unchecked.then(verified).and_then(AnyStorage::second_file_warning)
    }

    pub(super) fn read(self, start: u64, out: &mut [u8]) -> Result<()> {
        let (each, size) = (self.header().element.size(), self.header().shape.len());
        let len = (out.len() / each) as u64;
        check_range(start, len, size)?;
        // Jobs after the first start where a group does.
        let first = len.min(JOB as u64 - start % JOB as u64);
        let (head, tail) = out.split_at_mut(first as usize * each);
        let tail = (start + first..).step_by(JOB).zip(tail.chunks_mut(JOB * each));
        let jobs = [(start, head)].into_iter().chain(tail);
        let threads = self.shared.options.threads_for(len / JOB as u64);
        threads::for_each(threads, jobs, Vec::new, |scratch, (start, out)| {
            self.decode(Request::From(start), out, scratch)
        })
    }

    pub(super) fn read_selection(self, selection: &Selection, mut out: &mut [u8]) -> Result<()> {
        let each = self.header().element.size();
        let needed = selection.shape().len();
        check_output(needed, out.len() / each)?;
        // In Fortran order every part of the result would decode nearly every tile.
        let is_divisible = !self.header().shape.is_fortran_order();
        let (remote, per_group) = (self.input.as_remote(), self.header().values_per_group());
        let most = match remote {
            _ if !is_divisible => needed,
            // Each part asks for one group in a round, so there should be many.
            Some(_) => (needed / 256).clamp(1, per_group),
            None => (needed / 64).clamp(JOB as u64, 1 << 26),
        };
        let jobs = parts(*selection, most).map(|part| {
            let out = out.split_off_mut(..part.shape().len() as usize * each);
            (part, out.expect("the parts add up to the selection"))
        });
        if let Some(remote) = remote.filter(|_| is_divisible) {
            let mut scratch = Vec::new();
            return in_rounds(remote, per_group * each as u64, jobs, |input, (part, out)| {
                self.decode_from(input, Request::Part(part), out, &mut scratch)
            });
        }
        let threads = self.shared.options.threads_for(needed / most.max(1));
        threads::for_each(threads, jobs, Vec::new, |scratch, (part, out)| {
            self.decode(Request::Part(&part), out, scratch)
        })
    }

    /// Decodes on this thread.
    pub(super) fn decode(
        self,
        request: Request<'_>,
        out: &mut [u8],
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        self.decode_from(&self.input, request, out, scratch)
    }

    /// The same through `input`, which stands for the array's storage.
    #[inline]
    fn decode_from(
        self,
        input: &dyn ReadAt,
        request: Request<'_>,
        out: &mut [u8],
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        let (Shared { layout, offsets, options }, header) = (self.shared, self.header());
        let groups = match request {
            Request::From(_) => {
                (out.len() / header.element.size()) as u64 / header.values_per_group()
            }
            Request::Part(_) => 1,
        };
        let ahead = ReadAhead::new(input, layout, groups);
        with_source(&ahead, self.input.assumed_size(), |source| {
            let core = Core::from_parts(source, *layout, offsets).with_isa(options.isa);
            scratch.resize(core.scratch_len(), 0);
            with_element!(header.element, F => match request {
                Request::From(start) => core.read::<F>(start, cast_slice_mut(out), scratch),
                Request::Part(part) => core.read_selection::<F>(part, cast_slice_mut(out), scratch),
            })
        })
    }

    pub(super) fn group_offset(self, group: u64) -> Result<u64> {
        if group >= self.header().groups() {
            return Ok(self.header().records_len());
        }
        let indexed = self.input.with_source(|source| self.shared.layout.indexed(source, group))?;
        Ok(indexed.map_or_else(|| self.shared.offsets[group as usize], |(start, ..)| start))
    }
}

/// Writes `selection` in C order, holding about `most` bytes of it at a time. `read` fills a buffer
/// with a part of it, whose elements are `V`.
pub(crate) fn write_in_parts<V: bytemuck::Pod>(
    selection: &Selection,
    most: u64,
    read: &(dyn Fn(&Selection, &mut [u8]) -> Result<()> + Sync),
    out: &mut dyn Write,
) -> Result<()> {
    let most = most / size_of::<V>() as u64;
    let read = |part: &Selection, values: &mut [V]| read(part, bytemuck::cast_slice_mut(values));
    let mut write =
        |values: &mut [V]| out.write_all(bytemuck::cast_slice(values)).map_err(Error::Write);
    if selection.shape().len() > most && selection.parent().is_fortran_order() {
        return transpose::write(selection, most, 1, read, write);
    }
    let mut buf = Vec::new();
    parts(*selection, most).try_for_each(|part| {
        let values = memory::room(&mut buf, part.shape().len() as usize)?;
        read(&part, values).and_then(|()| write(values))
    })
}

/// Cuts a selection into parts of at most `most` values, in the order of its result.
pub(crate) fn parts(selection: Selection, most: u64) -> impl Iterator<Item = Selection> {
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
