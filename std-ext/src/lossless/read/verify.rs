//! Checking an archive, and finding what is left of a damaged one.

use std::io;
use std::ops::Range;

use super::View;
use super::worker::Worker;
use crate::Result;
use crate::memory::zeroed;

impl View<'_> {
    pub(super) fn verify(self) -> Result<()> {
        self.decompress_to(&mut io::sink(), true)?;
        let layout = &self.shared.layout;
        let Some(trailer) = layout.trailer else { return Ok(()) };
        let mut buf = zeroed(layout.page_buffer_len().next_multiple_of(1 << 16))?;
        self.with_source(|source| {
            trailer.verify(source, &mut buf)?;
            layout.check_copies(source, self.shared.options.to_open().old_chunk_len, &mut buf)
        })
    }

    pub(super) fn damaged_ranges(self) -> Result<Vec<Range<u64>>> {
        let block_size = self.shared.layout.header.block_size as usize;
        let mut all = Vec::<Range<u64>>::new();
        self.stream(
            self.split(),
            |worker, offset, out| damaged_blocks(worker, offset, out, block_size),
            |_, damaged| {
                for range in damaged {
                    match all.last_mut() {
                        Some(last) if last.end == range.start => last.end = range.end,
                        _ => all.push(range),
                    }
                }
                Ok(())
            },
        )?;
        Ok(all)
    }
}

/// The blocks that fail to decode, of those that `out` has room for from `offset`.
fn damaged_blocks(
    worker: &mut Worker<'_>,
    offset: u64,
    out: &mut [u8],
    block_size: usize,
) -> Result<Vec<Range<u64>>> {
    let mut is_damaged = |offset, out: &mut [u8]| match worker.read(offset, out, false) {
        Err(error) if error.is_damage() => Ok(true),
        result => result.map(|()| false),
    };
    let mut damaged = Vec::new();
    if is_damaged(offset, out)? {
        for (block, start) in out.chunks_mut(block_size).zip((offset..).step_by(block_size)) {
            if is_damaged(start, block)? {
                damaged.push(start..start + block.len() as u64);
            }
        }
    }
    Ok(damaged)
}
