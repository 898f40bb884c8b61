//! What a [`Decoder`](super::Decoder) keeps from one read to the next.

use super::framing::Framing;
use super::layout::Layout;
use super::reader::{Cache, Reader};
use super::scratch::{ScratchLayout, misalignment};
use super::streams::cursor::Cursors;
use super::streams::refill::{by_cursor, by_pair};
use super::{Rule, Zstd};
#[cfg(feature = "bytes")]
use crate::dense::progress::Progress;
use crate::{Isa, Result, Source, SourceKind};

/// All of a decoder but its storage, so that both can be borrowed at once.
pub(super) struct State<B, Z> {
    pub(super) setup: Setup,
    pub(super) scratch: B,
    pub(super) zstd: Option<Z>,
    pub(super) memory: Memory,
}

pub(super) struct Setup {
    pub(super) framing: Framing,
    pub(super) kind: SourceKind,
    pub(super) isa: Isa,
    /// Whether too little scratch for whole chunks leads to cursors, where the archive allows them.
    pub(super) allows_cursors: bool,
}

/// What earlier reads have left in the scratch. The default is nothing.
#[derive(Default)]
pub(super) struct Memory {
    lossless: Option<Held>,
    #[cfg(feature = "bytes")]
    dense: Progress,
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
    fn divide(
        &self,
        layout: &Layout,
        len: usize,
        has_zstd: bool,
        may_use_cursors: bool,
    ) -> (ScratchLayout, bool) {
        let kind = self.kind;
        let [full, lean] =
            [false, true].map(|is_lean| ScratchLayout::new(layout, kind, has_zstd, is_lean));
        match ScratchLayout::for_cursors(layout, kind)
            .filter(|_| may_use_cursors && self.allows_cursors)
        {
            _ if full.len() <= len => (full, false),
            // Lean scratch decodes faster than cursors, but fetches each chunk four times.
            Some(least) if lean.len() > len || kind == SourceKind::Reader => (least, true),
            _ => (lean, false),
        }
    }
}

impl<B, Z> State<B, Z> {
    /// The scratch that is used if `len` bytes are given, or else the least that will do.
    pub(super) fn scratch_len(&self, len: usize) -> usize {
        match &self.setup.framing {
            Framing::Lossless(layout) => {
                self.setup.divide(layout, len, self.zstd.is_some(), true).0.len()
            }
            #[cfg(feature = "bytes")]
            Framing::Dense(catalog) => catalog.scratch.total(),
        }
    }

    /// Whether a read at `offset` should fetch and decode more than it needs.
    pub(super) fn should_read_ahead(&self, offset: u64) -> bool {
        match &self.setup.framing {
            // A chunk is fetched whole, so decoding less of it would only mean fetching it again.
            Framing::Lossless(_) => {
                self.setup.kind == SourceKind::Reader
                    || self.memory.lossless.as_ref().is_some_and(|held| held.end == offset)
            }
            #[cfg(feature = "bytes")]
            Framing::Dense(_) => self.memory.dense.end == Some(offset),
        }
    }

    /// Prepares for a read of the block at `offset`, and returns where that block ends at the latest.
    /// Also says whether to read ahead, which for `.apz` would fetch other blocks too.
    #[cfg(feature = "async")]
    #[cfg_attr(not(feature = "bytes"), allow(unused_variables))]
    pub(super) fn seek(&mut self, source: Source<'_>, offset: u64) -> Result<(u64, bool)> {
        match &self.setup.framing {
            Framing::Lossless(layout) => {
                Ok(((offset + 1).next_multiple_of(layout.header.block_size.into()), true))
            }
            #[cfg(feature = "bytes")]
            Framing::Dense(catalog) => {
                Ok((self.memory.dense.seek(catalog, source, offset)?, false))
            }
        }
    }
}

impl<B: AsMut<[u8]>, Z: Zstd> State<B, Z> {
    /// With `CURSORS`, too little scratch for whole chunks leads to cursors. Without, their code is
    /// not linked.
    pub(super) fn read<const CURSORS: bool>(
        &mut self,
        source: Source<'_>,
        out: &mut [u8],
        offset: u64,
        is_sequential: bool,
    ) -> Result<()> {
        match &self.setup.framing {
            Framing::Lossless(_) => self.read_aet::<CURSORS>(source, out, offset, is_sequential),
            #[cfg(feature = "bytes")]
            Framing::Dense(catalog) => {
                let (file, scratch) = ((catalog, source, self.setup.isa), self.scratch.as_mut());
                self.memory.dense.read(file, scratch, (offset, out), is_sequential)
            }
        }
    }

    /// The same, without linking the reader of `.apz`.
    pub(super) fn read_aet<const CURSORS: bool>(
        &mut self,
        source: Source<'_>,
        out: &mut [u8],
        offset: u64,
        is_sequential: bool,
    ) -> Result<()> {
        let (isa, scratch) = (self.setup.isa, self.scratch.as_mut());
        let layout = self.setup.framing.layout().ok_or(Rule::H1)?;
        if out.is_empty() {
            return layout.check_range(offset, 0);
        }
        let (place, held) = ((scratch.len(), misalignment(scratch)), &mut self.memory.lossless);
        if held
            .as_ref()
            .is_some_and(|held| held.place != place || !CURSORS && held.cursors.is_some())
        {
            *held = None;
        }
        let Held { parts, cache, cursors, end, .. } = held.get_or_insert_with(|| {
            let (parts, has_cursors) =
                self.setup.divide(layout, scratch.len(), self.zstd.is_some(), CURSORS);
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
