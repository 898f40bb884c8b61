//! The public face of the lossless decoder.

use xxhash_rust::xxh3::xxh3_64;

use super::Rule;
use super::layout::{Layout, OpenOptions};
use super::reader::{Cache, Reader};
use super::scratch::Plan;
use crate::{Error, Isa, Result, Source};

/// An open `.aet` archive.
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

    /// Uses `isa` instead of the fastest vector unit.
    #[must_use]
    #[doc(hidden)]
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.layout.header.size
    }

    /// The unit of decoding. Reads that cover whole blocks waste nothing.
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
        usize::try_from(self.plan(true).total()).unwrap_or(usize::MAX)
    }

    /// The scratch with which long reads run at full speed.
    pub fn full_scratch_len(&self) -> usize {
        usize::try_from(self.plan(false).total()).unwrap_or(usize::MAX)
    }

    fn plan(&self, lean: bool) -> Plan {
        Plan::new(&self.layout, self.source.is_slice(), cfg!(feature = "zstd"), lean)
    }

    /// Fills `out` with the original bytes from `offset`. On an error its content means nothing.
    pub fn read_at(&self, out: &mut [u8], offset: u64, scratch: &mut [u8]) -> Result<()> {
        Reader {
            layout: &self.layout,
            source: self.source,
            plan: &self.plan(scratch.len() < self.full_scratch_len()),
            scratch,
            cache: &mut Cache::default(),
            #[cfg(feature = "zstd")]
            zstd: Some(&mut super::zstd::Ruzstd),
            #[cfg(not(feature = "zstd"))]
            zstd: None,
            isa: self.isa,
            is_sequential: false,
        }
        .read(offset, out)
    }

    /// Fills `out`, which is [`size`](Self::size) long, and checks it against the header's hash.
    pub fn decompress(&self, out: &mut [u8], scratch: &mut [u8]) -> Result<()> {
        if out.len() as u64 != self.size() {
            return Err(Error::OutputSize { needed: self.size(), given: out.len() as u64 });
        }
        self.read_at(out, 0, scratch)?;
        Ok(Rule::X1.require(xxh3_64(out) == self.layout.header.hash)?)
    }
}
