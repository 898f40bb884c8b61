//! A reader that keeps nothing between its reads.

use super::DefaultZstd;
use super::layout::{Layout, OpenOptions};
use super::reader::{Cache, Reader};
use super::scratch::ScratchLayout;
use super::streams::window::by_chunk;
use crate::error::check_output;
use crate::isa::{Isa, WithIsa};
use crate::{Result, Source};

/// An open `.aet` archive.
///
/// Each read starts afresh, and decodes the chunks that it needs from their starts. For many reads
/// that lie close together, a [`Decoder`](super::Decoder) does far less work.
///
/// ```
/// use apexz_core::lossless::Archive;
///
/// # let flash: &[u8] = include_bytes!("../../../spec/fixtures/acepx2/open_text_trailer.aet");
/// let archive = Archive::open(flash)?;
/// let mut scratch = [0; 75 << 10];
/// assert!(archive.is_verified() && archive.scratch_len() <= scratch.len());
///
/// let mut words = [0; 14];
/// archive.read_at(&mut words, 34, &mut scratch)?;
/// assert_eq!(&words, b"Apache License");
/// # Ok::<(), apexz_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Archive<'a> {
    source: Source<'a>,
    layout: Layout,
    isa: Isa,
}

impl<'a> Archive<'a> {
    /// Checks the archive's framing and its trailer, if it has one or announces one.
    pub fn open(source: impl Into<Source<'a>>) -> Result<Self> {
        Self::open_with(source.into(), true)
    }

    /// Opens without looking at the trailer, to salvage an archive that lost it.
    pub fn open_unverified(source: impl Into<Source<'a>>) -> Result<Self> {
        Self::open_with(source.into(), false)
    }

    fn open_with(source: Source<'a>, use_trailer: bool) -> Result<Self> {
        let options = OpenOptions { use_trailer, ..OpenOptions::default() };
        Ok(Self { source, layout: Layout::open(source, options, &mut [0; 256])?, isa: Isa::best() })
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.layout.header.size
    }

    /// The unit of decoding and of checking: the original bytes in each block but the last.
    pub fn block_size(&self) -> u32 {
        self.layout.header.block_size
    }

    /// Whether [`read_at`](Self::read_at) checks what it returns against checksums.
    pub fn is_verified(&self) -> bool {
        self.layout.index.is_some()
    }

    /// The least scratch that a read needs. It depends on block and chunk sizes, not on the
    /// archive's length.
    pub fn scratch_len(&self) -> usize {
        self.parts(true).len()
    }

    /// The scratch with which long reads run at full speed.
    pub fn full_scratch_len(&self) -> usize {
        self.parts(false).len()
    }

    fn parts(&self, is_lean: bool) -> ScratchLayout {
        ScratchLayout::new(&self.layout, self.source.kind(), cfg!(feature = "zstd"), is_lean)
    }

    /// Fills `out` with the original bytes from `offset`. On an error its content means nothing.
    pub fn read_at(&self, out: &mut [u8], offset: u64, scratch: &mut [u8]) -> Result<()> {
        let mut zstd = DefaultZstd::IF_ENABLED;
        Reader {
            layout: &self.layout,
            source: self.source,
            parts: &self.parts(scratch.len() < self.full_scratch_len()),
            scratch,
            cache: &mut Cache::default(),
            zstd: zstd.as_mut().map(|zstd| zstd as _),
            refill: by_chunk,
            cursors: None,
            isa: self.isa,
            is_sequential: false,
        }
        .read(offset, out)
    }

    /// Fills `out`, which is [`size`](Self::size) long, and checks it against the header's hash.
    pub fn decompress(&self, out: &mut [u8], scratch: &mut [u8]) -> Result<()> {
        check_output(self.size(), out.len())?;
        self.read_at(out, 0, scratch)?;
        self.layout.check_hash(out)
    }
}

impl WithIsa for Archive<'_> {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}
