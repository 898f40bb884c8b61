//! Turns a byte range into blocks, and decodes and verifies each.

use super::fast::{self, block::Block};
use super::header::Body;
use super::layout::Layout;
use super::scratch::{Buffers, ScratchLayout};
use super::streams::chunk::Context;
use super::streams::cursor::Cursors;
use super::streams::window::{Loader, Refill, Window};
use super::streams::zstd::ZstdChunks;
use crate::checksum::Prefix;
use crate::{Error, Isa, Result, Source};

/// What a scratch buffer still holds from earlier reads. The default is nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Cache {
    page: Option<u32>,
    block: Option<u32>,
    windows: [Window; 4],
}

/// Everything that one read needs.
pub(super) struct Reader<'a> {
    pub(super) layout: &'a Layout,
    pub(super) source: Source<'a>,
    pub(super) parts: &'a ScratchLayout,
    pub(super) scratch: &'a mut [u8],
    /// What `scratch` holds from earlier reads with the same `layout` and `parts`.
    pub(super) cache: &'a mut Cache,
    pub(super) zstd: Option<&'a mut dyn ZstdChunks>,
    /// How chunks are decoded. `parts` must have the room for it.
    pub(super) refill: Refill,
    pub(super) cursors: Option<&'a mut Cursors>,
    pub(super) isa: Isa,
    /// Whether the next read will start where this one ends, which makes reading ahead pay.
    pub(super) is_sequential: bool,
}

impl Reader<'_> {
    /// Fills `out` with the original bytes from `offset`.
    #[inline(never)] // Keeps its stack frame apart from the caller's.
    pub(super) fn read(&mut self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        self.layout.check_range(offset, out.len() as u64)?;
        let (needed, given) = (self.parts.total(), self.scratch.len() as u64);
        if given < needed {
            // Default archives tend to need more than firmware has, and more would not help.
            let lacks_zstd = self.zstd.is_none()
                && self.layout.index.as_ref().is_some_and(|index| index.has_zstd);
            return Err(if lacks_zstd {
                Error::NeedsZstd
            } else {
                Error::ScratchSize { needed, given }
            });
        }
        let header = &self.layout.header;
        let last = header.block_at((offset + out.len() as u64).saturating_sub(1));
        while !out.is_empty() {
            let block = header.block_at(offset);
            let skip = (offset - header.block_start(block)) as usize;
            let (part, rest) = out.split_at_mut(out.len().min(header.block_len(block) - skip));
            self.read_block(block, last, skip, part)?;
            offset += part.len() as u64;
            out = rest;
        }
        Ok(())
    }

    /// Fills `out` from byte `skip` of `block`, in a read that goes on to block `last`.
    fn read_block(&mut self, block: u32, last: u32, skip: usize, out: &mut [u8]) -> Result<()> {
        let (layout, header, source, isa) =
            (self.layout, &self.layout.header, self.source, self.isa);
        let Buffers { page, stored, block: spare, work, frames, windows } =
            self.parts.split(self.scratch);
        let (len, wanted) = (header.block_len(block), skip..skip + out.len());
        if self.cache.block == Some(block) {
            out.copy_from_slice(&spare[wanted]);
            return Ok(());
        }
        let is_whole = out.len() == len;
        if !is_whole {
            self.cache.block = None;
        }
        let decoded = if is_whole { &mut *out } else { &mut spare[..len] };

        let number = block / layout.pages.blocks;
        let is_loaded = self.cache.page.take() == Some(number);
        let page = layout.page(source, number, page, is_loaded)?;
        self.cache.page = Some(number);

        let summed = match header.body {
            Body::Fast { min_match, payload } => {
                let (offset, len) = page.table.stored(header, payload, block)?;
                crate::trailer::Rule::A4.require(len <= layout.max_stored)?;
                let stored = Block::parse(source.get(offset, len as usize, stored)?, min_match)?;
                fast::run(isa, stored, decoded, page.has_sums())?
            }
            Body::Streams(_) => {
                let slices = page.table.checked_slices(header, &layout.streams, block)?;
                let stops_here = !self.is_sequential && last < page.table.blocks.end;
                let read_end =
                    if stops_here { page.table.slices(last).end() } else { [u64::MAX; 4] };
                let zstd = self.zstd.as_deref_mut().map(|zstd| zstd as &mut dyn ZstdChunks);
                // A block checksum proves more than the rest of a chunk could.
                let is_thorough = layout.index.is_none();
                let context = Context { isa, zstd, work, frames, is_thorough, destination: None };
                let (refill, cursors) = (self.refill, self.cursors.as_deref_mut());
                Loader { layout, source, page: &page, read_end, stored, context, refill, cursors }
                    .decode_block(&mut self.cache.windows, windows, &slices, decoded)
                    .map_err(|fault| layout.explain(fault))?;
                Prefix::default()
            }
        };
        page.check_block(isa, header, block, decoded, summed)?;
        if !is_whole {
            self.cache.block = Some(block);
            out.copy_from_slice(&spare[wanted]);
        }
        Ok(())
    }
}
