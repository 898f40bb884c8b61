//! Opening an archive: everything that is checked once and then shared by all reads.

use super::Rule;
use super::header::{Body, Header};
use super::index::{self, Index, Page};
use super::stream::{Chunk, Stream};
use super::table::{Place, TablePage};
use crate::trailer::Trailer;
use crate::{Error, Fault, Isa, Result, Source};

/// How many body offsets of each stream are remembered when there is no trailer to ask.
const LANDMARKS: usize = 16;

/// How to open an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenOptions {
    /// Whether to look for a trailer. Without, nothing behind the archive is read.
    pub use_trailer: bool,
    /// The token chunk size of early writers, which did not record it. Not zero.
    pub old_chunk_len: u64,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { use_trailer: true, old_chunk_len: 512 << 10 }
    }
}

/// The checked framing of an archive. Its size does not depend on the archive's.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The header.
    pub header: Header,
    /// `lit`, `off`, `len` and `cmd`; all empty in version 3.
    pub streams: [Stream; 4],
    /// The trailer, if there is one.
    pub trailer: Option<Trailer>,
    /// The trailer's index, if there is one.
    pub index: Option<Index>,
    /// The stored size of the largest chunk, or of the largest block in version 3.
    pub max_stored: u64,
    /// Without an index: the body offsets of evenly spaced chunks.
    landmarks: [[u64; LANDMARKS]; 4],
}

impl Layout {
    /// Reads and checks the framing.
    ///
    /// With a trailer this takes a few small reads. Without, it scans the chunk tables, or the block
    /// offsets of version 3, through `buf`, whose length is a multiple of 8 and at least 16.
    pub fn open(source: Source<'_>, options: OpenOptions, buf: &mut [u8]) -> Result<Self, Fault> {
        let mut bytes = [0; _];
        let header = Header::read(source, &mut bytes)?;
        let mut layout = Self {
            header,
            streams: [Stream::default(); 4],
            trailer: None,
            index: None,
            max_stored: 0,
            landmarks: [[0; LANDMARKS]; 4],
        };
        if options.use_trailer {
            (layout.trailer, layout.index) = Index::find(source, &header, &bytes)?.unzip();
        }
        if let Body::Streams(stored) = header.body {
            layout.read_heads(source, stored, options.old_chunk_len)?;
        }
        match (layout.index, header.body) {
            (Some(index), _) => layout.max_stored = index.max_stored,
            (None, Body::Streams(_)) => layout.scan_chunks(source, buf)?,
            (None, Body::Fast { .. }) => layout.scan_blocks(source, buf)?,
        }
        Ok(layout)
    }

    fn read_heads(
        &mut self,
        source: Source<'_>,
        stored: [u64; 4],
        old_chunk: u64,
    ) -> Result<(), Fault> {
        let mut start = self.header.data_start();
        for (which, stored) in stored.into_iter().enumerate() {
            let mut head = [0; 16];
            if let Some(index) = &self.index {
                head = index.heads[which];
            } else {
                let len = stored.min(16) as usize;
                source.copy(start, &mut head[..len])?;
            }
            let span = (start, start + stored);
            self.streams[which] = Stream::parse(which, &head, span, self.header.size, old_chunk)?;
            start += stored;
        }
        Ok(())
    }

    fn scan_chunks(&mut self, source: Source<'_>, buf: &mut [u8]) -> Result<(), Fault> {
        for (stream, landmarks) in self.streams.iter().zip(&mut self.landmarks) {
            let stride = landmark_stride(stream);
            stream.walk::<Fault>(source, (0, stream.bodies), stream.chunks, buf, |chunk| {
                self.max_stored = self.max_stored.max(chunk.stored);
                if chunk.index.is_multiple_of(stride) {
                    landmarks[(chunk.index / stride) as usize] = chunk.offset;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn scan_blocks(&mut self, source: Source<'_>, buf: &mut [u8]) -> Result<(), Fault> {
        let step = buf.len() / 8 - 1;
        for first in (0..self.header.blocks).step_by(step) {
            let blocks = first..first.saturating_add(step as u32).min(self.header.blocks);
            let (offset, len) = TablePage::span(&self.header, &blocks);
            let page = TablePage { blocks, bytes: source.get(offset, len, buf)? };
            for block in page.blocks.clone() {
                if let Place::Stored { len, .. } = self.place(&page, block)? {
                    self.max_stored = self.max_stored.max(len);
                }
            }
        }
        Ok(())
    }

    /// Refuses a range that passes the end of the original.
    pub fn check_range(&self, offset: u64, len: u64) -> Result<()> {
        let size = self.header.size;
        let inside = offset <= size && len <= size - offset;
        if inside { Ok(()) } else { Err(Error::OutOfRange { offset, len, size }) }
    }

    /// The blocks in each page.
    pub fn page_blocks(&self) -> u32 {
        self.index.as_ref().map_or(index::page_blocks(self.header.block_size), |i| i.page_blocks)
    }

    /// The bytes that [`page`](Self::page) needs for a source that is not a slice.
    pub fn page_buffer_len(&self) -> u64 {
        let table = super::table::ENTRY_LEN as u64 * (u64::from(self.page_blocks()) + 2);
        table + self.index.as_ref().map_or(0, Index::page_len)
    }

    /// Page `number` of the block table and of the index, fetched into `buf` and verified.
    ///
    /// `is_loaded` says that the last call with this `buf` succeeded for the same page.
    pub fn page<'a>(
        &'a self,
        source: Source<'a>,
        number: u32,
        buf: &'a mut [u8],
        is_loaded: bool,
    ) -> Result<(TablePage<'a>, Option<Page<'a>>), Fault> {
        let load = |offset, len: usize, buf: &'a mut [u8]| match source {
            Source::Reader(_) if is_loaded => Ok(&buf[..len]),
            _ => source.get(offset, len, buf),
        };
        let blocks = TablePage::blocks(&self.header, self.page_blocks(), number);
        let (offset, len) = TablePage::span(&self.header, &blocks);
        let (table_buf, page_buf) = buf.split_at_mut(len.min(buf.len()));
        let table = TablePage { blocks, bytes: load(offset, len, table_buf)? };
        let Some(index) = &self.index else { return Ok((table, None)) };

        let (offset, len) = index.span(number);
        let page = Page { index, bytes: load(offset, len, page_buf)? };
        if !is_loaded {
            page.verify(Isa::best(), number, table.bytes)?;
        }
        Ok((table, Some(page)))
    }

    /// Checks the table entry of `block`, one of the page's.
    pub fn place(&self, page: &TablePage<'_>, block: u32) -> Result<Place, Rule> {
        page.place(&self.header, &self.streams, block)
    }

    /// Shows `visit` each block's number, checked place and, with a trailer, checksum.
    ///
    /// `buf` is as for [`page`](Self::page).
    pub fn for_each_block(
        &self,
        source: Source<'_>,
        buf: &mut [u8],
        mut visit: impl FnMut(u32, Place, Option<u64>) -> Result<()>,
    ) -> Result<()> {
        for number in 0..self.header.blocks.div_ceil(self.page_blocks()) {
            let (table, page) = self.page(source, number, buf, false)?;
            for block in table.blocks.clone() {
                visit(block, self.place(&table, block)?, page.map(|page| page.block_sum(block)))?;
            }
        }
        Ok(())
    }

    /// Finds chunk `wanted` of stream `which` without an index, walking on from `near` if that is
    /// closer than a landmark.
    pub(super) fn find_chunk(
        &self,
        source: Source<'_>,
        which: usize,
        wanted: u64,
        near: Option<Chunk>,
        buf: &mut [u8],
    ) -> Result<Chunk, Fault> {
        let stream = &self.streams[which];
        let (stride, mut found) = (landmark_stride(stream), None);
        let from = match near {
            Some(near) if near.index < wanted && wanted - near.index <= wanted % stride + 1 => {
                (near.index + 1, near.offset + near.stored)
            }
            _ => (wanted - wanted % stride, self.landmarks[which][(wanted / stride) as usize]),
        };
        stream.walk::<Fault>(source, from, wanted + 1, buf, |chunk| {
            found = Some(chunk);
            Ok(())
        })?;
        Ok(found.ok_or(Rule::B2)?)
    }
}

fn landmark_stride(stream: &Stream) -> u64 {
    stream.chunks.div_ceil(LANDMARKS as u64).max(1)
}
