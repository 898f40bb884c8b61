//! What an archive is made of.

use apexz_core::low_level::lossless::chunk::has_frames;
use apexz_core::low_level::lossless::stream::Coding;
use apexz_core::low_level::lossless::{Body, Layout, ScratchLayout};
use apexz_core::{Source, SourceKind};

use super::framing::Framing;
use super::view::View;
use crate::Result;
use crate::dense::read::catalog::Catalog;
use crate::lossless::Profile;

/// What an archive is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The version of the container: 2 or 3 for `.aet`, and 1 for `.apz`.
    pub version: u32,
    /// The narrowest profile that covers it. Without a zstd frame, a version 2 archive is open.
    /// Every `.apz` archive is dense.
    pub profile: Profile,
    /// The bytes of the original.
    pub original_size: u64,
    /// The bytes of the whole file.
    pub file_size: u64,
    /// The bytes of the trailer, or 0.
    pub trailer_size: u64,
    /// The original bytes in each block, or in the largest.
    pub block_size: u32,
    /// The number of blocks.
    pub blocks: u32,
    /// XXH3-64 of the original, or 0 in `.apz`, whose checksums are in its blocks.
    pub hash: u64,
    /// The least scratch with which the `Archive` of `apexz-core` reads it from memory, in bytes.
    pub core_scratch: u64,
    /// The least scratch with which the core's `Decoder` reads it from memory, in bytes, if it is
    /// built as for firmware: without the feature `simd`.
    pub decoder_scratch_from_memory: u64,
    /// The same from storage that is read at offsets, such as SPI flash.
    pub decoder_scratch_from_storage: u64,
}

impl View<'_> {
    pub(super) fn info(self) -> Result<Info> {
        match &self.shared.framing {
            Framing::Lossless(layout) => self.lossless_info(layout),
            Framing::Dense(catalog) => Ok(self.dense_info(catalog)),
        }
    }

    fn dense_info(self, catalog: &Catalog) -> Info {
        let blocks: u64 = catalog.parts().iter().map(|part| part.stored.blocks()).sum();
        let least = |source| catalog.scratch(source).plain_total(catalog.kinds()) as u64;
        Info {
            version: apexz_core::low_level::dense::VERSION.into(),
            profile: Profile::Dense,
            original_size: catalog.size(),
            file_size: self.input.file_size(),
            trailer_size: 0,
            block_size: catalog.block_size(),
            blocks: blocks.try_into().unwrap_or(u32::MAX),
            hash: 0,
            core_scratch: catalog.scratch(SourceKind::Slice).total() as u64,
            decoder_scratch_from_memory: least(SourceKind::Slice),
            decoder_scratch_from_storage: least(SourceKind::Reader),
        }
    }

    fn lossless_info(self, layout: &Layout) -> Result<Info> {
        let header = layout.header();
        let profile = match header.body() {
            Body::Fast { .. } => Profile::Fast,
            Body::Streams(_) if self.input.with_source(|source| has_zstd(layout, source))? => {
                Profile::Default
            }
            Body::Streams(_) => Profile::Open,
        };
        let has_zstd = profile == Profile::Default;
        let least = |source| ScratchLayout::least(layout, source, has_zstd).total();
        Ok(Info {
            version: header.version(),
            profile,
            original_size: header.size(),
            file_size: self.input.file_size(),
            trailer_size: layout.trailer().map_or(0, |trailer| trailer.end() - trailer.start()),
            block_size: header.block_size(),
            blocks: header.blocks(),
            hash: header.hash(),
            core_scratch: ScratchLayout::lean(layout, SourceKind::Slice, has_zstd).total(),
            decoder_scratch_from_memory: least(SourceKind::Slice),
            decoder_scratch_from_storage: least(SourceKind::Reader),
        })
    }
}

fn has_zstd(layout: &Layout, source: Source<'_>) -> Result<bool> {
    if let Some(index) = layout.index() {
        return Ok(index.has_zstd);
    }
    let mut found = false;
    for stream in layout.streams() {
        stream.for_each_chunk(source, &mut [0; 4096], |chunk| {
            if !found {
                let mode_len = usize::from(chunk.coding == Coding::Tagged);
                found = has_frames(chunk.coding, source.fetch(chunk.offset, mode_len, &mut [0])?);
            }
            Ok(())
        })?;
    }
    Ok(found)
}
