//! The core's reader, with scratch of its own.

use apexz_core::low_level::dense::{Cache, Reader, ScratchLayout};
use apexz_core::{Result, Source, SourceKind};

use super::catalog::Catalog;
use crate::Isa;

/// Room to fetch many small blocks from a file with one call.
const READ_AHEAD: usize = 256 << 10;

/// One thread's decoder.
pub(crate) struct Decoder {
    parts: ScratchLayout,
    scratch: Vec<u8>,
    cache: Cache,
    isa: Isa,
    verifies: bool,
}

impl Decoder {
    pub(crate) fn scratch_len(catalog: &Catalog, source: SourceKind) -> u64 {
        let ahead = if source == SourceKind::Reader { READ_AHEAD } else { 0 };
        (catalog.scratch(source).total() + ahead) as u64
    }

    pub(crate) fn new(parts: ScratchLayout, scratch: Vec<u8>, isa: Isa, verifies: bool) -> Self {
        Self { parts, scratch, cache: Cache::default(), isa, verifies }
    }

    /// Fills `out` from `offset`, which the caller has checked.
    pub(crate) fn read(
        &mut self,
        catalog: &Catalog,
        source: Source<'_>,
        (mut offset, mut out): (u64, &mut [u8]),
        is_sequential: bool,
    ) -> Result<()> {
        while !out.is_empty() {
            let (part, piece);
            part = catalog.part_at(offset);
            (piece, out) =
                out.split_at_mut((part.range().end - offset).min(out.len() as u64) as usize);
            let Self { parts, scratch, cache, isa, verifies } = self;
            let (member, origin, isa, verifies) = (&part.stored, part.origin, *isa, *verifies);
            let find = |offset| catalog.sibling_at(part, offset);
            let members = Some(&find as _);
            Reader {
                source,
                member,
                members,
                origin,
                parts,
                scratch,
                cache,
                isa,
                verifies,
                is_sequential,
            }
            .read(offset - origin, piece)?;
            offset += piece.len() as u64;
        }
        Ok(())
    }
}
