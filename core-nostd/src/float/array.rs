//! Reads values from a float file: fetches the groups that hold them, checks them, decodes tiles.

use bytemuck::cast_slice_mut;

use super::group::{GroupReader, group_checksum};
use super::header::{Header, HeaderExt, SLACK};
use super::layout::{Layout, Promise};
use super::tile::{ENTRY_LEN, MAX_GROUP_TILES, TILE};
use super::{Element, ElementType, Rule, Selection};
use crate::array::runs::Run;
use crate::error::{check_output, check_range};
use crate::isa::{Isa, WithIsa};
use crate::{Error, Result, Source, SourceKind};

type Runs<'a> = &'a mut dyn Iterator<Item = Run>;

const TABLE_BUFFER_LEN: usize = MAX_GROUP_TILES * ENTRY_LEN;
type TableBuffer = [u8; TABLE_BUFFER_LEN];

/// An open float file.
///
/// If the file has a trailer, a read touches only the groups of tiles that it needs, and checks
/// each against its checksum. Otherwise it sums the table up to the last of them.
///
/// ```
/// use apexz_core::float::{Array, Selection};
///
/// # let flash: &[u8] = include_bytes!("../../tests/fixtures/v1_first_rung.fsz");
/// let array = Array::open(flash)?;
/// let shape = array.header().shape;
/// assert_eq!(shape.dims(), [20, 30]);
///
/// // A file in memory needs no scratch.
/// let (mut row, mut column) = ([0f32; 30], [0f32; 20]);
/// array.read(2 * 30, &mut row, &mut [])?;
/// array.read_selection(&Selection::parse(&shape, ":,5")?, &mut column, &mut [])?;
/// assert_eq!(row[5], column[2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Array<'a> {
    source: Source<'a>,
    layout: Layout,
    /// Where each group's records start, if the caller has worked that out.
    offsets: &'a [u64],
    isa: Isa,
}

/// How far the table has been summed: the next group, and where its records start.
#[derive(Default)]
struct TableSum {
    group: u64,
    offset: u64,
}

impl<'a> Array<'a> {
    /// Opens a file. One that announces a trailer must have it.
    pub fn open(source: impl Into<Source<'a>>) -> Result<Self> {
        let source = source.into();
        Ok(Self::from_parts(source, Layout::parse(source, true)?, &[]))
    }

    /// Opens a file and ignores its trailer, to salvage what a damaged one holds.
    pub fn open_unverified(source: impl Into<Source<'a>>) -> Result<Self> {
        let source = source.into();
        Ok(Self::from_parts(source, Layout::parse(source, false)?, &[]))
    }

    /// Opens a bare stream: a payload of version 1 without its header.
    pub fn bare(
        source: impl Into<Source<'a>>,
        element: ElementType,
        count: u64,
        bound: f64,
    ) -> Result<Self> {
        let source = source.into();
        Ok(Self::from_parts(source, Layout::bare(source.size(), element, count, bound)?, &[]))
    }

    /// The type, shape and stored bound.
    pub fn header(&self) -> &Header {
        self.layout.header()
    }

    /// What the encoder guaranteed. Reads are checked against checksums exactly if this is `Some`.
    pub fn promise(&self) -> Option<Promise> {
        self.layout.promise()
    }

    /// The bytes of scratch that are enough for any read: none if the source is a slice.
    ///
    /// Less will do as long as it holds the records of each group that is read.
    pub fn scratch_len(&self) -> usize {
        match self.source.kind() {
            SourceKind::Slice => 0,
            SourceKind::Reader => self.header().scratch_len(),
        }
    }

    /// Fills `out` with the values from number `start` on, in the order in which they are stored.
    pub fn read<F: Element>(&self, start: u64, out: &mut [F], scratch: &mut [u8]) -> Result<()> {
        self.check_range::<F>(start, out.len() as u64)?;
        let run = Run { start, step: 1, count: out.len() as u64, out_at: 0, out_step: 1 };
        self.read_runs(&mut (run.count > 0).then_some(run).into_iter(), out, scratch)
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection<F: Element>(
        &self,
        selection: &Selection,
        out: &mut [F],
        scratch: &mut [u8],
    ) -> Result<()> {
        if selection.parent != self.header().shape {
            return Err(Error::OtherShape);
        }
        self.check_range::<F>(0, selection.parent.len())?;
        check_output(selection.shape().len(), out.len())?;
        if out.is_empty() { Ok(()) } else { self.read_runs(&mut selection.runs(), out, scratch) }
    }

    /// Refuses a request for the wrong type, or for values that the array does not have.
    fn check_range<F: Element>(&self, offset: u64, len: u64) -> Result<()> {
        if F::TYPE != self.header().element {
            return Err(Error::ElementType);
        }
        check_range(offset, len, self.header().shape.len())
    }

    /// Leads to code that is not generic, so that the kernels are compiled here, and not again in
    /// every crate that reads.
    #[inline]
    fn read_runs<F: Element>(
        &self,
        runs: Runs<'_>,
        out: &mut [F],
        scratch: &mut [u8],
    ) -> Result<()> {
        match F::TYPE {
            ElementType::F32 => self.read_f32(runs, cast_slice_mut(out), scratch),
            ElementType::F64 => self.read_f64(runs, cast_slice_mut(out), scratch),
        }
    }

    #[inline(never)]
    fn read_f32(&self, runs: Runs<'_>, out: &mut [f32], scratch: &mut [u8]) -> Result<()> {
        self.decode_runs(runs, out, scratch)
    }

    #[inline(never)]
    fn read_f64(&self, runs: Runs<'_>, out: &mut [f64], scratch: &mut [u8]) -> Result<()> {
        self.decode_runs(runs, out, scratch)
    }

    /// The runs ascend, so each group is fetched once and each tile decoded once.
    fn decode_runs<F: Element>(
        &self,
        runs: Runs<'_>,
        out: &mut [F],
        scratch: &mut [u8],
    ) -> Result<()> {
        let per_group = self.header().values_per_group();
        let (mut table, mut sum) = ([0; TABLE_BUFFER_LEN], TableSum::default());
        let (mut values, mut decoded) = ([F::ZERO; TILE], None);
        let mut pending = runs.next();
        while let Some(Run { start, .. }) = pending {
            let number = start / per_group;
            let (mut group, records) = self.fetch(number, &mut sum, &mut table, scratch)?;
            let first = number * per_group;
            while let Some(run) = pending.as_mut().filter(|run| run.start - first < per_group) {
                let tile = (run.start - first) as usize / TILE;
                if let Some(out) = run.take_whole_tile(out) {
                    group.decode(self.isa, tile, records, out)?;
                } else {
                    if decoded.replace((number, tile)) != Some((number, tile)) {
                        group.decode(self.isa, tile, records, &mut values)?;
                    }
                    run.take_from_tile(&values, out);
                }
                if run.count == 0 {
                    pending = runs.next();
                }
            }
        }
        Ok(())
    }

    /// A group and its records, checked if the file has checksums.
    fn fetch<'b>(
        &'b self,
        number: u64,
        sum: &mut TableSum,
        table: &'b mut TableBuffer,
        scratch: &'b mut [u8],
    ) -> Result<(GroupReader<'b>, &'b [u8])> {
        let header = self.header();
        let Some((start, end, checksum)) = self.layout.indexed(self.source, number)? else {
            let start = match self.offsets.get(number as usize) {
                Some(&start) => start,
                None => self.sum_table(sum, number + 1, table)?,
            };
            let group = GroupReader::new(header, self.entries(number, table)?)?;
            Rule::S9.require(start.saturating_add(group.len as u64) <= header.records_len())?;
            let records = self.records(start, group.len, scratch)?;
            return Ok((group, records));
        };

        let entries = self.entries(number, table)?;
        let is_placed = start <= end && end <= header.records_len() && (number > 0 || start == 0);
        if !is_placed || end - start > header.max_group_len() {
            return Err(self.damage(number));
        }
        let len = (end - start) as usize;
        let records = self.records(start, len, scratch)?;
        if group_checksum(self.isa, number, entries, &records[..len]) != checksum {
            return Err(self.damage(number));
        }
        let group = GroupReader::new(header, entries)?;
        Rule::S9.require(group.len == len)?;
        Ok((group, records))
    }

    /// Moves `sum` on to group `until`, and returns where the last group that it passed starts.
    fn sum_table(&self, sum: &mut TableSum, until: u64, table: &mut TableBuffer) -> Result<u64> {
        let (header, mut start) = (self.header(), sum.offset);
        while sum.group < until {
            start = sum.offset;
            sum.offset += GroupReader::new(header, self.entries(sum.group, table)?)?.len as u64;
            sum.group += 1;
        }
        Rule::S9.require(sum.group < header.groups() || sum.offset == header.records_len())?;
        Ok(start)
    }

    fn entries<'b>(&'b self, group: u64, table: &'b mut TableBuffer) -> Result<&'b [u8]> {
        let most = (self.header().tiles_per_group() * ENTRY_LEN) as u64;
        let len = most.min(self.header().table_len() - group * most);
        self.source.fetch(self.layout.table_at() + group * most, len as usize, table)
    }

    /// `len` bytes of records, and as much of the slack as the file and the scratch have.
    fn records<'b>(&'b self, start: u64, len: usize, scratch: &'b mut [u8]) -> Result<&'b [u8]> {
        let at = self.layout.records_at() + start;
        let room = if self.source.kind() == SourceKind::Slice { usize::MAX } else { scratch.len() };
        let lent = (self.source.size() - at).min(room.min(len + SLACK) as u64);
        self.source.fetch(at, len.max(lent as usize), scratch)
    }
}

/// What a reader with threads or a GPU needs of an [`Array`].
pub trait ArrayExt<'a>: Sized {
    /// The file that `layout` was parsed from. `offsets` are those of `find_offsets`, or none.
    fn from_parts(source: Source<'a>, layout: Layout, offsets: &'a [u64]) -> Self;
    /// Sums the whole table into `offsets`, which has a place for each group.
    fn find_offsets(&self, offsets: &mut [u64]) -> Result<()>;
    /// The error for a group that cannot be trusted.
    fn damage(&self, group: u64) -> Error;
}

impl<'a> ArrayExt<'a> for Array<'a> {
    fn from_parts(source: Source<'a>, layout: Layout, offsets: &'a [u64]) -> Self {
        Self { source, layout, offsets, isa: Isa::best() }
    }

    fn find_offsets(&self, offsets: &mut [u64]) -> Result<()> {
        let (mut table, mut sum) = ([0; TABLE_BUFFER_LEN], TableSum::default());
        for (until, offset) in (1..).zip(offsets) {
            *offset = self.sum_table(&mut sum, until, &mut table)?;
        }
        Ok(())
    }

    fn damage(&self, group: u64) -> Error {
        let header = self.header();
        let byte = |group: u64| {
            header.shape.len().min(group * header.values_per_group()) * header.element.size() as u64
        };
        Error::Checksum { start: byte(group), end: byte(group + 1) }
    }
}

impl WithIsa for Array<'_> {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}
