//! A reader that keeps its scratch, and what that holds, from one read to the next.

use core::fmt;

use super::layout::{Layout, OpenOptions};
use super::reader::{Cache, Reader};
use super::scratch::{ScratchLayout, misalignment};
use super::streams::cursor::Cursors;
use super::streams::refill::{by_cursor, by_pair};
use super::{DefaultZstd, Zstd};
use crate::error::check_output;
use crate::isa::{Isa, WithIsa};
use crate::storage::{Storage, StorageError};
use crate::{Result, Source, SourceKind};

/// An open `.aet` archive, with the memory to decode it.
///
/// Reads that follow one another share their work, so the archive is fetched and decoded once however
/// small they are. The decoder is `Send` and `Sync` if its storage `S`, its scratch `B` and its zstd
/// decoder `Z` are.
///
/// ```
/// use apexz_core::lossless::Decoder;
///
/// let flash = include_bytes!("../../../spec/fixtures/acepx2/open_text_trailer.aet");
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

/// All of a decoder but its storage, so that both can be borrowed at once.
pub(super) struct State<B, Z> {
    pub(super) setup: Setup,
    scratch: B,
    zstd: Option<Z>,
    /// `None` before the first read.
    held: Option<Held>,
}

pub(super) struct Setup {
    pub(super) layout: Layout,
    kind: SourceKind,
    isa: Isa,
    /// Whether too little scratch for whole chunks leads to cursors, where the archive allows them.
    pub(super) allows_cursors: bool,
}

/// How the scratch is divided, and what it holds.
struct Held {
    /// The length and the misalignment of the scratch. An array that moves may get another.
    place: (usize, usize),
    parts: ScratchLayout,
    cache: Cache,
    cursors: Option<Cursors>,
    /// Where the last read ended.
    end: u64,
}

impl Setup {
    /// The best division of `len` bytes of scratch, or else the smallest, and whether it is for
    /// cursors.
    fn divide(&self, len: usize, has_zstd: bool, may_use_cursors: bool) -> (ScratchLayout, bool) {
        let Self { layout, kind, .. } = self;
        let [full, lean] =
            [false, true].map(|is_lean| ScratchLayout::new(layout, *kind, has_zstd, is_lean));
        match ScratchLayout::for_cursors(layout, *kind)
            .filter(|_| may_use_cursors && self.allows_cursors)
        {
            _ if full.len() <= len => (full, false),
            // Lean scratch decodes faster than cursors, but fetches each chunk four times.
            Some(least) if lean.len() > len || *kind == SourceKind::Reader => (least, true),
            _ => (lean, false),
        }
    }
}

impl Layout {
    /// A decoder of the archive that this was parsed from, without scratch so far.
    ///
    /// A `storage` of `()` makes one that [is lent its source](DecoderExt::read_from) for each read.
    pub fn into_decoder<S>(self, storage: S, kind: SourceKind) -> Decoder<S> {
        let setup = Setup { layout: self, kind, isa: Isa::best(), allows_cursors: true };
        Decoder {
            storage,
            state: State { setup, scratch: [], zstd: DefaultZstd::IF_ENABLED, held: None },
        }
    }
}

impl<S: Storage> Decoder<S> {
    /// Checks the archive's framing and its trailer, if it has one or announces one.
    ///
    /// Before it reads, the decoder needs [scratch](Self::with_scratch).
    pub fn open(storage: S) -> Result<Self, StorageError<S::Error>> {
        Self::open_with(storage, true)
    }

    /// Opens without looking at the trailer, to salvage an archive that lost it.
    pub fn open_unverified(storage: S) -> Result<Self, StorageError<S::Error>> {
        Self::open_with(storage, false)
    }

    fn open_with(mut storage: S, use_trailer: bool) -> Result<Self, StorageError<S::Error>> {
        let options = OpenOptions { use_trailer, ..OpenOptions::default() };
        let (layout, kind) = storage.with_source(|source| {
            Ok((Layout::open(source, options, &mut [0; 256])?, source.kind()))
        })?;
        Ok(layout.into_decoder(storage, kind))
    }
}

impl<S, B, Z> Decoder<S, B, Z> {
    /// Decodes in `scratch`: an array, a slice or a vector of at least
    /// [`scratch_len`](Self::scratch_len) bytes.
    pub fn with_scratch<C: AsMut<[u8]>>(self, scratch: C) -> Decoder<S, C, Z> {
        let State { setup, zstd, .. } = self.state;
        let state = State { setup, scratch, zstd, held: None };
        Decoder { storage: self.storage, state }
    }

    /// Decodes in `scratch` from here on, and returns the scratch that it had.
    pub fn replace_scratch(&mut self, scratch: B) -> B {
        self.state.held = None;
        core::mem::replace(&mut self.state.scratch, scratch)
    }

    /// Decodes zstd frames with `zstd`. Their room counts in the scratch sizes from here on.
    pub fn with_zstd<Y: Zstd>(self, zstd: Y) -> Decoder<S, B, Y> {
        let State { setup, scratch, .. } = self.state;
        let state = State { setup, scratch, zstd: Some(zstd), held: None };
        Decoder { storage: self.storage, state }
    }

    /// Closes the archive, and gives the storage and the scratch back.
    pub fn into_parts(self) -> (S, B) {
        (self.storage, self.state.scratch)
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.state.setup.layout.header.size
    }

    /// The unit of decoding and of checking: the original bytes in each block but the last.
    pub fn block_size(&self) -> u32 {
        self.state.setup.layout.header.block_size
    }

    /// Whether reads check what they return against checksums.
    pub fn is_verified(&self) -> bool {
        self.state.setup.layout.index.is_some()
    }

    /// The least scratch that a read needs.
    ///
    /// For the open profile with checksums that is a block and about 13 KiB, and reads are several
    /// times slower with it. [`open_scratch_len`](super::open_scratch_len) gives a size at compile
    /// time.
    pub fn scratch_len(&self) -> usize {
        self.state.setup.divide(0, self.state.zstd.is_some(), true).0.len()
    }

    /// The scratch with which reads run at full speed.
    pub fn full_scratch_len(&self) -> usize {
        self.state.setup.divide(usize::MAX, self.state.zstd.is_some(), true).0.len()
    }
}

impl<S: Storage, B: AsMut<[u8]>, Z: Zstd> Decoder<S, B, Z> {
    /// Fills `out` with the original bytes from `offset`. On an error its content means nothing.
    pub fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<(), StorageError<S::Error>> {
        let is_sequential = self.state.should_read_ahead(offset);
        self.storage
            .with_source(|source| self.state.read::<true>(source, out, offset, is_sequential))
    }

    /// Fills `out`, which is [`size`](Self::size) long, and checks it against the header's hash.
    pub fn decompress(&mut self, out: &mut [u8]) -> Result<(), StorageError<S::Error>> {
        check_output(self.size(), out.len())?;
        self.read_at(out, 0)?;
        Ok(self.state.setup.layout.check_hash(out)?)
    }
}

impl<B: AsMut<[u8]>, Z: Zstd> State<B, Z> {
    /// A chunk is fetched whole, so decoding less of it would only mean fetching it again.
    fn should_read_ahead(&self, offset: u64) -> bool {
        self.setup.kind == SourceKind::Reader
            || self.held.as_ref().is_some_and(|held| held.end == offset)
    }

    /// With `CURSORS`, too little scratch for whole chunks leads to cursors. Without, their code is
    /// not linked.
    pub(super) fn read<const CURSORS: bool>(
        &mut self,
        source: Source<'_>,
        out: &mut [u8],
        offset: u64,
        is_sequential: bool,
    ) -> Result<()> {
        let (layout, isa, scratch) = (&self.setup.layout, self.setup.isa, self.scratch.as_mut());
        if out.is_empty() {
            return layout.check_range(offset, 0);
        }
        let place = (scratch.len(), misalignment(scratch));
        if self
            .held
            .as_ref()
            .is_some_and(|held| held.place != place || !CURSORS && held.cursors.is_some())
        {
            self.held = None;
        }
        let Held { parts, cache, cursors, end, .. } = self.held.get_or_insert_with(|| {
            let (parts, has_cursors) =
                self.setup.divide(scratch.len(), self.zstd.is_some(), CURSORS);
            Held {
                place,
                parts,
                cache: Cache::default(),
                cursors: has_cursors.then(Cursors::default),
                end: 0,
            }
        });
        *end = offset.saturating_add(out.len() as u64);
        let zstd = self.zstd.as_mut().map(|zstd| zstd as _);
        let (refill, cursors) =
            (if CURSORS && cursors.is_some() { by_cursor } else { by_pair }, cursors.as_mut());
        Reader { layout, source, parts, scratch, cache, zstd, refill, cursors, isa, is_sequential }
            .read(offset, out)
    }
}

/// What a reader with threads needs of a [`Decoder`].
pub trait DecoderExt {
    /// The archive's framing.
    fn layout(&self) -> &Layout;

    /// Like [`Decoder::read_at`], from a `source` with the archive's bytes that is lent for this read.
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
    fn layout(&self) -> &Layout {
        &self.state.setup.layout
    }

    fn read_from(
        &mut self,
        source: Source<'_>,
        out: &mut [u8],
        offset: u64,
        is_sequential: bool,
    ) -> Result<()> {
        self.state.read::<false>(source, out, offset, is_sequential)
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
            .field("header", &self.state.setup.layout.header)
            .finish_non_exhaustive()
    }
}
