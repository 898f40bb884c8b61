//! A reader that keeps its scratch, and what that holds, from one read to the next.

use core::fmt;
#[cfg(feature = "bytes")]
use core::ops::Range;

use super::framing::Framing;
use super::layout::Layout;
use super::state::{Memory, Setup, State};
use super::{DefaultZstd, Zstd};
use crate::error::check_output;
use crate::isa::{Isa, WithIsa};
use crate::storage::{Storage, StorageError};
use crate::{Result, Source, SourceKind};

/// An open `.aet` archive or, with the feature `bytes`, an `.apz` file, and the memory to decode it.
///
/// Reads that follow one another share their work, so the archive is fetched and decoded once however
/// small they are. The decoder is `Send` and `Sync` if its storage `S`, its scratch `B` and its zstd
/// decoder `Z` are.
///
/// ```
/// use apexz_core::lossless::Decoder;
///
/// let flash = include_bytes!("../../tests/fixtures/open_text_trailer.aet");
/// let decoder = Decoder::open(flash)?;
/// let scratch = vec![0; decoder.full_scratch_len()];
/// let mut decoder = decoder.with_scratch(scratch);
///
/// let mut words = [0; 14];
/// decoder.read_at(&mut words, 34)?;
/// assert_eq!(&words, b"Apache License");
/// # Ok::<(), apexz_core::Error>(())
/// ```
pub struct Decoder<S, B = [u8; 0], Z = DefaultZstd> {
    pub(crate) storage: S,
    pub(super) state: State<B, Z>,
}

impl Layout {
    /// A decoder of the archive that this was parsed from, without scratch so far.
    ///
    /// A `storage` of `()` makes one that [is lent its source](DecoderExt::read_from) for each read.
    pub fn into_decoder<S>(self, storage: S, kind: SourceKind) -> Decoder<S> {
        Decoder::new(Framing::Lossless(self), storage, kind)
    }
}

impl<S> Decoder<S> {
    pub(super) fn new(framing: Framing, storage: S, kind: SourceKind) -> Self {
        let setup = Setup { framing, kind, isa: Isa::best(), allows_cursors: true };
        let (zstd, memory) = (DefaultZstd::IF_ENABLED, Memory::default());
        Self { storage, state: State { setup, scratch: [], zstd, memory } }
    }
}

impl<S: Storage> Decoder<S> {
    /// Checks the archive's framing and its trailer, if it has one or announces one.
    ///
    /// Before it reads, the decoder needs [scratch](Self::with_scratch).
    pub fn open(storage: S) -> Result<Self, StorageError<S::Error>> {
        Self::open_with(storage, true)
    }

    /// Opens without looking at the trailer, to salvage an archive that lost it. The blocks of an
    /// `.apz` file are then read without their checksums.
    pub fn open_unverified(storage: S) -> Result<Self, StorageError<S::Error>> {
        Self::open_with(storage, false)
    }

    fn open_with(mut storage: S, verifies: bool) -> Result<Self, StorageError<S::Error>> {
        let (framing, kind) =
            storage.with_source(|source| Ok((Framing::open(source, verifies)?, source.kind())))?;
        Ok(Self::new(framing, storage, kind))
    }
}

#[cfg(feature = "bytes")]
impl<S: Storage, B, Z> Decoder<S, B, Z> {
    /// Where the member with this name lies in the original. Only an `.apz` file has members.
    pub fn find_member(
        &mut self,
        name: &str,
    ) -> Result<Option<Range<u64>>, StorageError<S::Error>> {
        let found =
            self.storage.with_source(|source| self.state.setup.framing.find(source, name))?;
        Ok(found.map(|found| found.1))
    }

    /// Like [`Archive::for_each_member`](super::Archive::for_each_member).
    pub fn for_each_member(
        &mut self,
        mut visit: impl FnMut(&str, Range<u64>),
    ) -> Result<(), StorageError<S::Error>> {
        let framing = &self.state.setup.framing;
        self.storage.with_source(|source| framing.for_each_member(source, &mut visit))
    }
}

impl<S, B, Z> Decoder<S, B, Z> {
    /// Decodes in `scratch`: an array, a slice or a vector of at least
    /// [`scratch_len`](Self::scratch_len) bytes.
    pub fn with_scratch<C: AsMut<[u8]>>(self, scratch: C) -> Decoder<S, C, Z> {
        let State { setup, zstd, .. } = self.state;
        let state = State { setup, scratch, zstd, memory: Memory::default() };
        Decoder { storage: self.storage, state }
    }

    /// Decodes in `scratch` from here on, and returns the scratch that it had.
    pub fn replace_scratch(&mut self, scratch: B) -> B {
        self.state.memory = Memory::default();
        core::mem::replace(&mut self.state.scratch, scratch)
    }

    /// Decodes zstd frames with `zstd`. Their room counts in the scratch sizes from here on.
    pub fn with_zstd<Y: Zstd>(self, zstd: Y) -> Decoder<S, B, Y> {
        let State { setup, scratch, .. } = self.state;
        let state = State { setup, scratch, zstd: Some(zstd), memory: Memory::default() };
        Decoder { storage: self.storage, state }
    }

    /// Closes the archive, and gives the storage and the scratch back.
    pub fn into_parts(self) -> (S, B) {
        (self.storage, self.state.scratch)
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.state.setup.framing.summary().0
    }

    /// The unit of decoding and of checking: the original bytes in each block but the last.
    /// If members differ in it, this is the largest.
    pub fn block_size(&self) -> u32 {
        self.state.setup.framing.summary().1
    }

    /// Whether reads check what they return against checksums.
    pub fn is_verified(&self) -> bool {
        self.state.setup.framing.summary().2
    }

    /// The least scratch that a read needs.
    ///
    /// For the open profile with checksums that is a block and about 13 KiB, and reads are several
    /// times slower with it. [`open_scratch_len`](super::open_scratch_len) gives a size at compile
    /// time.
    pub fn scratch_len(&self) -> usize {
        self.state.scratch_len(0)
    }

    /// The scratch with which reads run at full speed.
    pub fn full_scratch_len(&self) -> usize {
        self.state.scratch_len(usize::MAX)
    }
}

impl<S: Storage, B: AsMut<[u8]>, Z: Zstd> Decoder<S, B, Z> {
    /// Fills `out` with the original bytes from `offset`. On an error its content means nothing.
    pub fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<(), StorageError<S::Error>> {
        let is_sequential = self.state.should_read_ahead(offset);
        self.storage
            .with_source(|source| self.state.read::<true>(source, out, offset, is_sequential))
    }

    /// Fills `out`, which is [`size`](Self::size) long, and checks it against the header's hash, if
    /// there is one.
    pub fn decompress(&mut self, out: &mut [u8]) -> Result<(), StorageError<S::Error>> {
        check_output(self.size(), out.len())?;
        self.read_at(out, 0)?;
        Ok(self.state.setup.framing.check_hash(out)?)
    }
}

/// What a reader with threads needs of a [`Decoder`].
pub trait DecoderExt {
    /// The framing of an `.aet` archive.
    fn layout(&self) -> Option<&Layout>;

    /// Like [`Decoder::read_at`] for an `.aet` archive, from a `source` that is lent for this read.
    ///
    /// `is_sequential` says that the next read follows closely, which makes reading ahead pay.
    fn read_from(
        &mut self,
        source: Source<'_>,
        out: &mut [u8],
        offset: u64,
        is_sequential: bool,
    ) -> Result<()>;
}

impl<S, B: AsMut<[u8]>, Z: Zstd> DecoderExt for Decoder<S, B, Z> {
    fn layout(&self) -> Option<&Layout> {
        self.state.setup.framing.layout()
    }

    fn read_from(
        &mut self,
        source: Source<'_>,
        out: &mut [u8],
        offset: u64,
        is_sequential: bool,
    ) -> Result<()> {
        self.state.read_aet::<false>(source, out, offset, is_sequential)
    }
}

impl<S, B, Z> WithIsa for Decoder<S, B, Z> {
    fn with_isa(mut self, isa: Isa) -> Self {
        self.state.setup.isa = isa;
        self
    }
}

impl<S, B, Z> fmt::Debug for Decoder<S, B, Z> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("size", &self.size())
            .field("block_size", &self.block_size())
            .finish_non_exhaustive()
    }
}
