//! Reads ranges of a whole file's original, across members, and remembers where it was.

use super::catalog::{Catalog, Part};
use super::reader::{Cache, Reader};
use super::scratch::misalignment;
use crate::error::check_range;
use crate::{Isa, Result, Source};

/// Directories are fetched in pieces of this size, while blocks are decoded on the same stack.
const BUFFER_LEN: usize = 256;

/// What earlier reads have found, and what they have left in the scratch. The default is nothing.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    /// The member in which the last read ended.
    part: Option<Part>,
    /// The length and the misalignment of the scratch. An array that moves may get another.
    place: (usize, usize),
    cache: Cache,
    /// Where the last read ended, if there was one.
    pub(crate) end: Option<u64>,
}

impl Progress {
    /// Fills `out` with the original bytes from `offset`.
    #[inline(never)] // Keeps its stack frame apart from that of the other container's reader.
    pub(crate) fn read(
        &mut self,
        (catalog, source, isa): (&Catalog, Source<'_>, Isa),
        scratch: &mut [u8],
        (offset, out): (u64, &mut [u8]),
        is_sequential: bool,
    ) -> Result<()> {
        check_range(offset, out.len() as u64, catalog.size)?;
        if out.is_empty() {
            return Ok(());
        }
        let (place, end) = ((scratch.len(), misalignment(scratch)), offset + out.len() as u64);
        if self.place != place {
            (self.place, self.cache) = (place, Cache::default());
        }
        self.end = Some(end);

        let known = self.known(catalog, offset).filter(|part| end <= part.range().end);
        let mut read = |part: &Part, _: &[u8]| {
            let (from, to) = (offset.max(part.origin), end.min(part.range().end));
            if from >= to {
                return Ok(());
            }
            if to == end {
                self.part = Some(*part);
            }
            Reader {
                source,
                member: &part.stored,
                members: None,
                origin: part.origin,
                parts: &catalog.scratch,
                scratch,
                cache: &mut self.cache,
                isa,
                verifies: catalog.verifies,
                is_sequential,
            }
            .read(from - part.origin, &mut out[(from - offset) as usize..(to - offset) as usize])
        };
        match known {
            Some(part) => read(&part, &[]),
            None => catalog.for_each_part(source, &mut [0; BUFFER_LEN], &mut read),
        }
    }

    /// Finds the member that holds `offset`, so that a read there needs no directory. Returns the end
    /// of the block at `offset`.
    #[cfg(feature = "async")]
    pub(crate) fn seek(
        &mut self,
        catalog: &Catalog,
        source: Source<'_>,
        offset: u64,
    ) -> Result<u64> {
        if self.known(catalog, offset).is_none() {
            // Pieces of the size that opening took may still be in the storage's buffer.
            let buf = &mut [0; super::container::directory::LABEL_BUFFER_LEN];
            catalog.for_each_part(source, buf, &mut |part, _| {
                self.part = part.range().contains(&offset).then_some(*part).or(self.part);
                Ok(())
            })?;
        }
        let Part { origin, stored } = self.known(catalog, offset).ok_or(super::Rule::C9)?;
        Ok(origin + stored.block_range((offset - origin) / u64::from(stored.block_size())).end)
    }

    /// The member that holds `offset`, if it is at hand.
    fn known(&self, catalog: &Catalog, offset: u64) -> Option<Part> {
        catalog.only.or(self.part).filter(|part| part.range().contains(&offset))
    }
}
