//! Opening an archive: everything that is checked once and then shared by all reads.

use super::Rule;
use super::header::{Body, ENTRY_LEN, HEADER_LEN, Header};
use super::index::{Index, MARK, Pages, find_trailer, page_blocks, refuse_mark};
use super::page::Page;
use super::streams::scan::SeekTable;
use super::streams::stream::{LIT, Stream};
use super::table::largest_block;
use crate::error::check_range;
use crate::macros::getters;
use crate::trailer::Trailer;
use crate::{Fault, Isa, Result, Source};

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
    pub(super) header: Header,
    pub(super) streams: [Stream; 4],
    trailer: Option<Trailer>,
    pub(super) index: Option<Index>,
    /// The stored size of the largest chunk, or of the largest block in version 3.
    pub(super) max_stored: u64,
    pub(super) pages: Pages,
    /// Where the chunks lie, if there is no index to ask.
    pub(super) seek_tables: [SeekTable; 4],
}

impl Layout {
    getters! {
        /// The trailer, if there is one.
        trailer: Option<Trailer>,
    }

    /// The header.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// `lit`, `off`, `len` and `cmd`; all empty in version 3.
    pub fn streams(&self) -> &[Stream; 4] {
        &self.streams
    }

    /// The trailer's index, if there is one. Reads are then checked against block checksums.
    pub fn index(&self) -> Option<&Index> {
        self.index.as_ref()
    }

    /// Reads and checks the framing.
    ///
    /// With a trailer this takes a few small reads. Without, it scans the chunk tables, or the block
    /// offsets of version 3, through `buf`, which has at least 16 bytes.
    #[inline(never)] // Keeps its stack frame apart from the caller's.
    pub fn open(source: Source<'_>, options: OpenOptions, buf: &mut [u8]) -> Result<Self, Fault> {
        let mut bytes = [0; HEADER_LEN];
        let header = Header::read(source, &mut bytes)?;
        let mut layout = Self {
            header,
            streams: [Stream::default(); 4],
            trailer: None,
            index: None,
            max_stored: 0,
            pages: Pages::without_index(page_blocks(header.block_size)),
            seek_tables: [SeekTable::default(); 4],
        };
        if options.use_trailer {
            layout.trailer = find_trailer(source, &header, &bytes)?;
        }
        if let Some(trailer) = &layout.trailer {
            let (index, pages) = Index::read(trailer, source, header.blocks)?;
            (layout.index, layout.pages, layout.max_stored) =
                (Some(index), pages, index.max_stored);
        }
        match (header.body, layout.index.is_some()) {
            (Body::Streams(stored), is_indexed) => {
                layout.read_heads(source, &stored, options.old_chunk_len)?;
                if !is_indexed {
                    let scanned = layout.scan_streams(source, options.use_trailer, buf);
                    scanned.map_err(|fault| layout.explain(fault))?;
                }
            }
            (Body::Fast { payload, .. }, false) => {
                layout.max_stored = largest_block(&header, payload, source, buf)?;
            }
            (Body::Fast { .. }, true) => {}
        }
        Ok(layout)
    }

    /// Parses the head of each stream, from the index if there is one.
    pub(super) fn read_heads(
        &mut self,
        source: Source<'_>,
        stored: &[u64; 4],
        old_chunk_len: u64,
    ) -> Result<(), Fault> {
        let (mut start, mut head) = (self.header.data_start(), [0; 16]);
        for (which, stored) in stored.iter().enumerate() {
            match &self.index {
                Some(index) => head = index.heads[which],
                None => source.copy(start, &mut head)?,
            }
            let span = (start, start + stored);
            self.streams[which] =
                Stream::parse(which, &head, span, self.header.size, old_chunk_len)?;
            start = span.1;
        }
        Ok(())
    }

    fn scan_streams(
        &mut self,
        source: Source<'_>,
        heeds_mark: bool,
        buf: &mut [u8],
    ) -> Result<(), Fault> {
        for which in 0..4 {
            let stream = &self.streams[which];
            let (largest, slack) = self.seek_tables[which].scan(stream, source, buf)?;
            self.max_stored = self.max_stored.max(largest);
            // Literals can hold any bytes, so only slack counts as the mark.
            if heeds_mark && which == LIT && slack >= MARK.len() as u64 {
                refuse_mark(source, stream.end)?;
            }
        }
        Ok(())
    }

    /// Adds to a fault in the streams that it may come from a chunk size that was only assumed.
    pub(super) fn explain(&self, fault: Fault) -> Fault {
        match fault {
            Fault::Lossless(rule) if self.streams.iter().any(|stream| stream.is_assumed) => {
                Fault::EarlyArchive(rule)
            }
            _ => fault,
        }
    }

    /// Refuses a range that passes the end of the original.
    pub fn check_range(&self, offset: u64, len: u64) -> Result<()> {
        check_range(offset, len, self.header.size)
    }

    /// Checks the whole original against the header's hash.
    pub(super) fn check_hash(&self, original: &[u8]) -> Result<()> {
        Ok(Rule::X1.require(xxhash_rust::xxh3::xxh3_64(original) == self.header.hash)?)
    }

    /// Page `number`, fetched into `buf` and verified.
    ///
    /// `is_loaded` says that the last call with this `buf` succeeded for the same page.
    pub(super) fn page<'a>(
        &self,
        source: Source<'a>,
        number: u32,
        mut buf: &'a mut [u8],
        is_loaded: bool,
    ) -> Result<Page<'a>, Fault> {
        let page = Page::load(&self.header, &self.pages, number, |offset, len| {
            match (source, buf.split_off_mut(..len).unwrap_or_default()) {
                (Source::Reader(_), part) if is_loaded => Ok(part),
                (_, part) => source.get(offset, len, part),
            }
        })?;
        if !is_loaded {
            page.verify(Isa::best(), number)?;
        }
        Ok(page)
    }

    /// The bytes that a page needs, from a source that is not a slice.
    pub fn page_buffer_len(&self) -> u64 {
        (ENTRY_LEN * (self.pages.blocks as usize + 2)) as u64 + self.pages.len
    }
}
