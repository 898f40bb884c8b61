//! Reads values from a float file: fetches the groups that hold them, checks them, decodes tiles.

use super::group::{Group, group_checksum};
use super::header::SLACK;
use super::runs::Run;
use super::{
    ENTRY_LEN, Element, ElementType, Header, Layout, MAX_GROUP_TILES, Promise, Rule, Selection,
    TILE,
};
use crate::{Error, Isa, Result, Source};

type TableBuffer = [u8; MAX_GROUP_TILES * ENTRY_LEN];

/// An open float file.
///
/// If the file has a trailer, a read touches only the groups of tiles that it needs, and checks
/// each against its checksum. Otherwise it sums the table up to the last of them.
///
/// ```
/// use apexz_core::float::{Array, Selection};
///
/// # let flash: &[u8] = include_bytes!("../../../spec/fixtures/fsz/v1_first_rung.fsz");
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
struct Mark {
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

    #[doc(hidden)]
    pub fn from_parts(source: Source<'a>, layout: Layout, offsets: &'a [u64]) -> Self {
        Self { source, layout, offsets, isa: Isa::best() }
    }

    /// Decodes with this vector unit rather than the best.
    #[must_use]
    #[doc(hidden)]
    pub fn with_isa(self, isa: Isa) -> Self {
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

    /// The bytes of scratch that are enough for any read: none if the source is a slice.
    ///
    /// Less will do as long as it holds the records of each group that is read.
    pub fn scratch_len(&self) -> usize {
        if self.source.is_slice() { 0 } else { self.header().scratch_len() }
    }

    /// Fills `out` with the values from number `start` on, in the order in which they are stored.
    pub fn read<F: Element>(&self, start: u64, out: &mut [F], scratch: &mut [u8]) -> Result<()> {
        self.check_range::<F>(start, out.len() as u64)?;
        let run = Run { start, step: 1, count: out.len() as u64, out_at: 0, out_step: 1 };
        self.read_runs([run].into_iter().filter(|run| run.count > 0), out, scratch)
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection<F: Element>(
        &self,
        selection: &Selection,
        out: &mut [F],
        scratch: &mut [u8],
    ) -> Result<()> {
        if *selection.parent() != self.header().shape {
            return Err(Error::OtherShape);
        }
        self.check_range::<F>(0, selection.parent().len())?;
        let (needed, given) = (selection.shape().len(), out.len() as u64);
        if needed != given {
            return Err(Error::OutputSize { needed, given });
        } else if needed == 0 {
            return Ok(());
        }
        self.read_runs(selection.runs(), out, scratch)
    }

    /// Refuses a request for the wrong type, or for values that the array does not have.
    #[doc(hidden)]
    pub fn check_range<F: Element>(&self, offset: u64, len: u64) -> Result<()> {
        if F::TYPE != self.header().element {
            return Err(Error::ElementType);
        }
        Error::check_range(offset, len, self.header().shape.len())
    }

    /// The runs ascend, so each group is fetched once and each tile decoded once.
    fn read_runs<F: Element>(
        &self,
        mut runs: impl Iterator<Item = Run>,
        out: &mut [F],
        scratch: &mut [u8],
    ) -> Result<()> {
        let per_group = self.header().values_per_group();
        let (mut table, mut mark) = ([0; _], Mark::default());
        let (mut values, mut decoded) = ([F::ZERO; TILE], None);
        let mut pending = runs.next();
        while let Some(Run { start, .. }) = pending {
            let number = start / per_group;
            let (mut group, records) = self.fetch(number, &mut mark, &mut table, scratch)?;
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
        &self,
        number: u64,
        mark: &mut Mark,
        table: &'b mut TableBuffer,
        scratch: &'b mut [u8],
    ) -> Result<(Group<'b>, &'b [u8])>
    where
        'a: 'b,
    {
        let header = self.header();
        let Some((start, end, checksum)) = self.layout.indexed(self.source, number)? else {
            let start = match self.offsets.get(number as usize) {
                Some(&start) => start,
                None => self.sum_table(mark, number + 1, table)?,
            };
            let group = Group::new(header, self.entries(number, table)?)?;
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
        let group = Group::new(header, entries)?;
        Rule::S9.require(group.len == len)?;
        Ok((group, records))
    }

    /// Moves `mark` on to group `until`, and returns where the last group that it passed starts.
    fn sum_table(&self, mark: &mut Mark, until: u64, table: &mut TableBuffer) -> Result<u64> {
        let (header, mut start) = (self.header(), mark.offset);
        while mark.group < until {
            start = mark.offset;
            mark.offset += Group::new(header, self.entries(mark.group, table)?)?.len as u64;
            mark.group += 1;
        }
        Rule::S9.require(mark.group < header.groups() || mark.offset == header.records_len())?;
        Ok(start)
    }

    /// Sums the whole table into `offsets`, which has a place for each group.
    #[doc(hidden)]
    pub fn find_offsets(&self, offsets: &mut [u64]) -> Result<()> {
        let (mut table, mut mark) = ([0; _], Mark::default());
        for (until, offset) in (1..).zip(offsets) {
            *offset = self.sum_table(&mut mark, until, &mut table)?;
        }
        Ok(())
    }

    fn entries<'b>(&self, group: u64, table: &'b mut TableBuffer) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        let most = (self.header().tiles_per_group() * ENTRY_LEN) as u64;
        let len = most.min(self.header().table_len() - group * most);
        self.source.fetch(self.layout.table_at + group * most, len as usize, table)
    }

    /// `len` bytes of records, and as much of the slack as the file and the scratch have.
    fn records<'b>(&self, start: u64, len: usize, scratch: &'b mut [u8]) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        let at = self.layout.records_at() + start;
        let room = if self.source.is_slice() { usize::MAX } else { scratch.len() };
        let lent = (self.source.size() - at).min(room.min(len + SLACK) as u64);
        self.source.fetch(at, len.max(lent as usize), scratch)
    }

    /// The error for a group that cannot be trusted.
    #[doc(hidden)]
    pub fn damage(&self, group: u64) -> Error {
        let header = self.header();
        let byte = |group: u64| {
            header.shape.len().min(group * header.values_per_group()) * header.element.size() as u64
        };
        Error::Checksum { start: byte(group), end: byte(group + 1) }
    }
}
