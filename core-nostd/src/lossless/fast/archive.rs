//! A reader for the fast profile alone, so that a linker can drop everything else.

use core::fmt;

use super::block::Block;
use crate::lossless::header::{Body, HEADER_LEN, Header};
use crate::lossless::index::{Index, Pages, find_trailer};
use crate::lossless::page::Page;
use crate::source::slice_at;
use crate::{Error, Fault, Isa, Result};

/// An archive of the fast profile in addressable memory, read a block at a time with no scratch.
///
/// It does a part of what [`Archive`](crate::lossless::Archive) does, in a fraction of the code.
///
/// ```
/// use apexz_core::lossless::FastArchive;
///
/// # let flash: &[u8] = include_bytes!("../../../tests/fixtures/fast_text_trailer.aet");
/// let (archive, mut buf) = (FastArchive::open(flash)?, [0; 16 << 10]);
/// let mut lines = 0;
/// for block in 0..archive.blocks() {
///     lines += archive.read_block(block, &mut buf)?.iter().filter(|&&byte| byte == b'\n').count();
/// }
/// assert_eq!(lines, 202);
/// # Ok::<(), apexz_core::Error>(())
/// ```
#[derive(Clone)]
pub struct FastArchive<'a> {
    bytes: &'a [u8],
    header: Header,
    pages: Pages,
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
        let mut stored = [0; HEADER_LEN];
        let header = Header::read(bytes.into(), &mut stored)?;
        match header.body {
            Body::Streams(_) if header.blocks > 0 => return Err(Error::NotFast),
            // Every profile stores an empty original as version 2.
            Body::Streams(_) | Body::Fast { .. } => {}
        }
        let mut pages = Pages::without_index(1);
        if use_trailer && let Some(trailer) = find_trailer(bytes.into(), &header, &stored)? {
            (_, pages) = Index::read(&trailer, bytes.into(), header.blocks)?;
        }
        Ok(Self { bytes, header, pages })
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
        self.pages.len > 0
    }

    /// Decodes `block` into the front of `buf`, and returns that part.
    #[inline]
    pub fn read_block<'b>(&self, block: u32, buf: &'b mut [u8]) -> Result<&'b [u8]> {
        let (header, isa) = (&self.header, Isa::best());
        let (min_match, payload) = match header.body {
            Body::Fast { min_match, payload } if block < header.blocks => (min_match, payload),
            Body::Fast { .. } | Body::Streams(_) => {
                let (offset, size) = (block.into(), header.blocks.into());
                return Err(Error::OutOfRange { offset, len: 1, size });
            }
        };
        let len = header.block_len(block);
        let short = Error::OutputSize { needed: len as u64, given: buf.len() as u64 };
        let out = buf.get_mut(..len).ok_or(short)?;

        let fetch = |offset, len| slice_at(self.bytes, offset, len).ok_or(Fault::Read);
        let number = block / self.pages.blocks;
        let page = Page::load(header, &self.pages, number, fetch)?;
        page.verify(isa, number)?;
        let (offset, stored) = page.table.stored(header, payload, block)?;
        let stored = Block::parse(fetch(offset, stored as usize)?, min_match)?;
        let summed = super::run(isa, stored, out, page.has_sums())?;
        page.check_block(isa, header, block, out, summed)?;
        Ok(out)
    }
}

impl fmt::Debug for FastArchive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FastArchive").field("header", &self.header).finish_non_exhaustive()
    }
}
