//! A reader that keeps nothing between its reads.

#[cfg(feature = "bytes")]
use core::ops::Range;

use super::DefaultZstd;
use super::framing::Framing;
use super::layout::Layout;
use super::reader::{Cache, Reader};
use super::scratch::ScratchLayout;
use super::streams::window::by_chunk;
#[cfg(feature = "bytes")]
use crate::dense::progress::Progress;
use crate::error::check_output;
use crate::isa::{Isa, WithIsa};
use crate::{Result, Source};

/// An open `.aet` archive or, with the feature `bytes`, an `.apz` file.
///
/// Each read starts afresh, and decodes the chunks that it needs from their starts. For many reads
/// that lie close together, a [`Decoder`](super::Decoder) does far less work.
///
/// ```
/// use apexz_core::lossless::Archive;
///
/// # let flash: &[u8] = include_bytes!("../../tests/fixtures/open_text_trailer.aet");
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
    framing: Framing,
    isa: Isa,
}

impl<'a> Archive<'a> {
    /// Checks the archive's framing and its trailer, if it has one or announces one.
    pub fn open(source: impl Into<Source<'a>>) -> Result<Self> {
        Self::open_with(source.into(), true)
    }

    /// Opens without looking at the trailer, to salvage an archive that lost it. The blocks of an
    /// `.apz` file are then read without their checksums.
    pub fn open_unverified(source: impl Into<Source<'a>>) -> Result<Self> {
        Self::open_with(source.into(), false)
    }

    fn open_with(source: Source<'a>, verifies: bool) -> Result<Self> {
        Ok(Self { source, framing: Framing::open(source, verifies)?, isa: Isa::best() })
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.framing.summary().0
    }

    /// The unit of decoding and of checking: the original bytes in each block but the last.
    /// If members differ in it, this is the largest.
    pub fn block_size(&self) -> u32 {
        self.framing.summary().1
    }

    /// Whether [`read_at`](Self::read_at) checks what it returns against checksums.
    pub fn is_verified(&self) -> bool {
        self.framing.summary().2
    }

    /// The least scratch that a read needs. It depends on block and chunk sizes, not on the
    /// archive's length.
    pub fn scratch_len(&self) -> usize {
        self.scratch_len_if(true)
    }

    /// The scratch with which long reads run at full speed.
    pub fn full_scratch_len(&self) -> usize {
        self.scratch_len_if(false)
    }

    fn scratch_len_if(&self, is_lean: bool) -> usize {
        match &self.framing {
            Framing::Lossless(layout) => self.parts(layout, is_lean).len(),
            #[cfg(feature = "bytes")]
            Framing::Dense(catalog) => catalog.scratch.total(),
        }
    }

    fn parts(&self, layout: &Layout, is_lean: bool) -> ScratchLayout {
        ScratchLayout::new(layout, self.source.kind(), cfg!(feature = "zstd"), is_lean)
    }

    /// Fills `out` with the original bytes from `offset`. On an error its content means nothing.
    pub fn read_at(&self, out: &mut [u8], offset: u64, scratch: &mut [u8]) -> Result<()> {
        let (source, isa, mut zstd) = (self.source, self.isa, DefaultZstd::IF_ENABLED);
        match &self.framing {
            Framing::Lossless(layout) => Reader {
                layout,
                source,
                parts: &self.parts(layout, scratch.len() < self.full_scratch_len()),
                scratch,
                cache: &mut Cache::default(),
                zstd: zstd.as_mut().map(|zstd| zstd as _),
                refill: by_chunk,
                cursors: None,
                isa,
                is_sequential: false,
            }
            .read(offset, out),
            #[cfg(feature = "bytes")]
            Framing::Dense(catalog) => {
                Progress::default().read((catalog, source, isa), scratch, (offset, out), false)
            }
        }
    }

    /// Fills `out`, which is [`size`](Self::size) long, and checks it against the header's hash, if
    /// there is one.
    pub fn decompress(&self, out: &mut [u8], scratch: &mut [u8]) -> Result<()> {
        check_output(self.size(), out.len())?;
        self.read_at(out, 0, scratch)?;
        self.framing.check_hash(out)
    }
}

#[cfg(feature = "bytes")]
impl Archive<'_> {
    /// Where the member with this name lies in the original. Only an `.apz` file has members.
    pub fn find_member(&self, name: &str) -> Result<Option<Range<u64>>> {
        Ok(self.framing.find(self.source, name)?.map(|found| found.1))
    }

    /// Shows `visit` the name and the place of each member. They come in order, except that
    /// archives which were joined come last first.
    pub fn for_each_member(&self, mut visit: impl FnMut(&str, Range<u64>)) -> Result<()> {
        self.framing.for_each_member(self.source, &mut visit)
    }
}

impl WithIsa for Archive<'_> {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}
