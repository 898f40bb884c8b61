//! Checking an archive, and finding what is left of a damaged one.

use std::io;
use std::ops::Range;

use apexz_core::Source;
use apexz_core::lossless::format::{Body, Layout, OpenOptions};
use apexz_core::trailer::Rule;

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
            check_chunk_tables(layout, source, &mut buf)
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

/// Holds the streams' own heads and tables, which ACEAPEX reads, against the trailer's copies,
/// which we read.
fn check_chunk_tables(layout: &Layout, source: Source<'_>, buf: &mut [u8]) -> Result<()> {
    if let Body::Fast { .. } = layout.header.body {
        return Ok(());
    }
    let bare = Layout::open(source, OpenOptions { use_trailer: false, ..Default::default() }, buf)?;
    Rule::A5.require(bare.streams == layout.streams)?;
    let mut chunks: [Vec<_>; 4] = Default::default();
    for (stream, chunks) in bare.streams.iter().zip(&mut chunks) {
        stream.for_each_chunk(source, buf, |chunk| {
            chunks.push(chunk);
            Ok(())
        })?;
    }
    for number in 0..layout.header.blocks.div_ceil(layout.page_blocks()) {
        let (table, Some(page)) = layout.page(source, number, buf, false)? else { break };
        for (which, stream) in layout.streams.iter().enumerate().filter(|(_, s)| s.len > 0) {
            let needed = table.chunks(which, stream.chunk_len);
            for index in needed.clone() {
                let copy = page.chunk(stream, which, needed.start, index)?;
                Rule::A5.require(chunks[which].get(index as usize) == Some(&copy))?;
            }
        }
    }
    Ok(())
}
