//! A reader for the fast profile alone, so that a linker can drop everything else.

use super::fast::Block;
use super::header::{Body, Header};
use super::index::{Index, Page};
use super::table::TablePage;
use crate::{Error, Isa, Result, Source};

/// An archive of the fast profile in addressable memory, read a block at a time with no scratch.
///
/// It does a part of what [`Archive`](super::Archive) does, in a fraction of the code.
///
/// ```
/// use apexz_core::lossless::FastArchive;
///
/// fn unpack(flash: &[u8], mut write: impl FnMut(&[u8])) -> apexz_core::Result<()> {
///     let (archive, mut buf) = (FastArchive::open(flash)?, [0; 16 << 10]);
///     for block in 0..archive.blocks() {
///         write(archive.read_block(block, &mut buf)?);
///     }
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct FastArchive<'a> {
    bytes: &'a [u8],
    header: Header,
    index: Option<Index>,
}

impl<'a> FastArchive<'a> {
    /// Checks the header, and the trailer if the archive has one or announces one.
    #[inline]
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Self::open_with(bytes, true)
    }

    /// Opens without looking at the trailer. Damage may then give wrong bytes, but nothing worse.
    #[inline]
    pub fn open_unverified(bytes: &'a [u8]) -> Result<Self> {
        Self::open_with(bytes, false)
    }

    #[inline(always)]
    fn open_with(bytes: &'a [u8], use_trailer: bool) -> Result<Self> {
        let mut stored = [0; _];
        let header = Header::read(bytes.into(), &mut stored)?;
        // Every profile stores an empty original as version 2.
        if header.blocks > 0 && matches!(header.body, Body::Streams(_)) {
            return Err(Error::NotFast);
        }
        let found = if use_trailer { Index::find(bytes.into(), &header, &stored)? } else { None };
        Ok(Self { bytes, header, index: found.map(|(_, index)| index) })
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.header.size
    }

    /// The original bytes in each block but the last.
    pub fn block_size(&self) -> u32 {
        self.header.block_size
    }

    /// The number of blocks.
    pub fn blocks(&self) -> u32 {
        self.header.blocks
    }

    /// Whether [`read_block`](Self::read_block) checks what it returns against checksums.
    pub fn is_verified(&self) -> bool {
        self.index.is_some()
    }

    /// Decodes `block` into the front of `buf`, and returns that part.
    #[inline]
    pub fn read_block<'b>(&self, block: u32, buf: &'b mut [u8]) -> Result<&'b [u8]> {
        let (header, isa) = (&self.header, Isa::best());
        let (Body::Fast { min_match, payload }, true) = (header.body, block < header.blocks) else {
            return Err(Error::OutOfRange {
                offset: block.into(),
                len: 1,
                size: header.blocks.into(),
            });
        };
        let len = header.block_len(block);
        let short = Error::OutputSize { needed: len as u64, given: buf.len() as u64 };
        let out = buf.get_mut(..len).ok_or(short)?;

        let fetch = |(offset, len)| Source::Slice(self.bytes).get(offset, len, &mut []);
        let page_blocks = self.index.as_ref().map_or(1, |index| index.page_blocks);
        let number = block / page_blocks;
        let blocks = TablePage::blocks(header, page_blocks, number);
        let table = TablePage { bytes: fetch(TablePage::span(header, &blocks))?, blocks };
        let mut page = None;
        if let Some(index) = &self.index {
            let page = page.insert(Page { index, bytes: fetch(index.span(number))? });
            page.verify(isa, number, table.bytes)?;
        }

        let (offset, stored) = table.stored(header, payload, block)?;
        Block::parse(fetch((offset, stored as usize))?)?.decode(isa, min_match as usize, out)?;
        page.map_or(Ok(()), |page| page.check_block(isa, header, block, out))?;
        Ok(out)
    }
}
