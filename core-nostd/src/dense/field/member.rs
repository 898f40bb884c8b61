//! A member that is a field: finds its model, and fetches single tiles.

use core::ops::Range;

use super::block::TileIndex;
use super::grid::{Grid, Tile};
use super::model::{MAX_MODEL_LEN, Model};
use crate::dense::container::index::{MAX_PAGE_LEN, PAGE_BLOCKS, entries};
use crate::dense::container::member::Member;
use crate::dense::container::record::{CHECK_LEN, Head, MAX_FRAME_LEN, MAX_HEAD_LEN};
use crate::dense::kind::Kind;
use crate::entropy::leb;
use crate::{Error, Isa, Result, Source};

/// A stored field.
#[derive(Clone, Debug)]
pub struct Field {
    member: Member,
    model: Model,
    /// The number of its shared record.
    shared: u64,
    verifies: bool,
}

/// Where the tiles of a block lie. A reader keeps the last one, to save two reads for each tile.
#[derive(Clone, Copy, Debug)]
pub struct Located {
    number: u64,
    grid: Grid,
    index: TileIndex,
    /// Where the index starts in the file.
    start: u64,
}

impl Field {
    /// Finds the model of `member`, which is not empty. Checksums are checked if it `verifies`.
    #[inline(never)] // Keeps its buffer off the caller's stack frame.
    pub fn open(source: Source<'_>, member: &Member, verifies: bool) -> Result<Self> {
        if member.kinds() & !1 != Kind::Field.bit() {
            return Err(Error::NotField);
        }
        let buf = &mut [0; MAX_MODEL_LEN + MAX_FRAME_LEN];
        let mut through = |block: u64| {
            let (number, _) = find_block(source, member, block)?;
            let stored = member.shared_payload(
                source,
                (Kind::Field, number),
                verifies.then(Isa::best),
                buf,
            )?;
            Ok((Model::parse(stored)?, number))
        };
        // Any block names the model, so damage to the first need not cost the others.
        let mut model = through(0);
        for block in 1..member.blocks().min(PAGE_BLOCKS) {
            if model.as_ref().is_err_and(Error::is_damage) {
                model = through(block).or(model);
            }
        }
        let (model, shared) = model?;
        let header = model.header();
        // The container lets any blocks follow each other, and then they are only bytes.
        let is_whole = header.shape.len() * header.element.size() as u64 == member.size();
        if !is_whole || model.block_grid(member.block_range(0).end).is_err() {
            return Err(Error::NotField);
        }
        Ok(Self { member: *member, model, shared, verifies })
    }

    /// Where it is stored.
    pub fn member(&self) -> &Member {
        &self.member
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The rows of each block but the last.
    pub fn block_rows(&self) -> u64 {
        let row = self.model.grid().row_len() * self.model.header().element.size() as u64;
        self.member.block_range(0).end / row
    }

    /// The box and the body of a tile, which is read into `buf` unless `source` is a slice.
    pub fn fetch<'a>(
        &self,
        (source, isa): (Source<'a>, Isa),
        (block, number): (u64, u64),
        last: &mut Option<Located>,
        buf: &'a mut [u8],
    ) -> Result<(Tile, &'a [u8])> {
        let Located { grid, index, start, .. } = match last {
            Some(located) if located.number == block => *located,
            _ => *last.insert(self.locate(source, block)?),
        };
        let (tile, entries) = (grid.tile(number), index.entries(number));
        let damage = self.damage(block, &tile);
        let (len, room) = ((entries.end - entries.start) as usize, &mut [0; 8]);
        let place =
            index.place(number, source.get(start + entries.start, len, room)?).or(Err(damage))?;
        let len = (place.end - place.start) as usize;
        if len > self.model.max_tile_len() {
            return Err(damage);
        }
        match self.model.split_tile(isa, number, source.get(start + place.start, len, buf)?) {
            (_, false) if self.verifies => Err(damage),
            (body, _) => Ok((tile, body)),
        }
    }

    fn locate(&self, source: Source<'_>, number: u64) -> Result<Located> {
        let (range, (shared, place)) =
            (self.member.block_range(number), find_block(source, &self.member, number)?);
        // No tile's checksum covers this, and damage is far likelier than a writer that mixes models.
        if shared != self.shared {
            return Err(Error::Checksum { start: range.start, end: range.end });
        }
        let grid = self.model.block_grid(range.end - range.start)?;
        let index = TileIndex::new(grid.tiles(), place.end - place.start)?;
        Ok(Located { number, grid, index, start: place.start })
    }

    /// The error that names the bytes from the first value of `tile` to its last.
    fn damage(&self, block: u64, tile: &Tile) -> Error {
        let span: u64 = (0..3).map(|axis| (tile.size[axis] as u64 - 1) * tile.strides[axis]).sum();
        let byte = |value: u64| {
            self.member.block_range(block).start + value * self.model.header().element.size() as u64
        };
        Error::Checksum { start: byte(tile.first), end: byte(tile.first + span + 1) }
    }
}

/// The shared record that a block names, and where the rest of its payload lies in the file.
fn find_block(source: Source<'_>, member: &Member, number: u64) -> Result<(u64, Range<u64>)> {
    let (range, page, buf) =
        (member.block_range(number), member.page(number / PAGE_BLOCKS), &mut [0; MAX_PAGE_LEN]);
    let damage = Error::Checksum { start: range.start, end: range.end };
    let page = source.get(page.start, (page.end - page.start) as usize, buf)?;
    let entry = entries(page, member.width()).nth((number % PAGE_BLOCKS) as usize);
    let place = entry.and_then(|entry| member.in_file(entry.place)).ok_or(damage)?;
    let len = (place.end - place.start).min((MAX_HEAD_LEN + leb::MAX_LEN) as u64);
    let front = source.get(place.start, len as usize, buf)?;
    let is_sound = |head: &Head| {
        (head.id(), head.number(), u64::from(head.span()))
            == (Kind::Field as u8, number, range.end - range.start)
            && head.record_len() <= place.end - place.start
    };
    let head = Head::parse(front).ok().filter(is_sound).ok_or(damage)?;
    let end = head.record_len() - CHECK_LEN as u64;
    let mut rest = &front[head.head_len()..end.min(len) as usize];
    let shared = leb::take(&mut rest).ok_or(damage)?;
    Ok((shared, place.start + end.min(len) - rest.len() as u64..place.start + end))
}
