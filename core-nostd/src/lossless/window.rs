//! Feeds a block's commands from the four streams.
//!
//! Chunks pay no regard to block borders, so each stream is decoded into a window that slides
//! along it. Memory then depends on the chunk size alone, and a chunk is still in cache when the
//! commands use it.

use super::chunk::{self, GRAIN, Tools};
use super::commands::{Input, LOOKAHEAD, PADDING, Progress};
use super::index::Page;
use super::layout::Layout;
use super::stream::Chunk;
use super::table::{Slices, TablePage};
use crate::{Result, Source};

/// The bytes that a window needs to take `span` new bytes at a time.
pub(super) fn buffer_len(span: u64) -> u64 {
    span.max(1).next_multiple_of(GRAIN as u64) + (LOOKAHEAD + GRAIN + PADDING) as u64
}

/// Which bytes of a decoded stream a buffer holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Window {
    start: u64,
    len: usize,
    /// The chunk that was decoded last.
    chunk: Option<Chunk>,
}

/// Finds, fetches and decodes chunks for the windows.
pub(super) struct Feed<'a> {
    pub(super) layout: &'a Layout,
    pub(super) source: Source<'a>,
    /// The block's page of the index, and of the table.
    pub(super) page: Option<(Page<'a>, &'a TablePage<'a>)>,
    /// The place in each stream past which this read needs nothing.
    pub(super) horizon: [u64; 4],
    pub(super) stored: &'a mut [u8],
    pub(super) tools: Tools<'a>,
}

impl Feed<'_> {
    /// Runs the commands of the block with these `slices` until `out` is full.
    pub(super) fn decode_block(
        &mut self,
        windows: &mut [Window; 4],
        buffers: [&mut [u8]; 4],
        slices: &Slices,
        out: &mut [u8],
    ) -> Result<()> {
        let (mut at, end) = (slices.start, slices.end());
        let mut progress = Progress::default();
        while progress.produced < out.len() {
            self.tools.destination = Some(out[progress.produced..].as_ptr().addr());
            for i in 0..4 {
                let wanted = (end[i] - at[i]).min(LOOKAHEAD as u64);
                self.slide(i, &mut windows[i], buffers[i], at[i], at[i] + wanted)?;
            }
            let mut inputs = [0, 1, 2, 3].map(|i| windows[i].input(buffers[i], at[i], end[i]));
            progress.run(self.tools.isa, &mut inputs, out)?;
            at = [0, 1, 2, 3].map(|i| at[i] + inputs[i].used as u64);
        }
        // Leftovers in a slice mean nothing, but the chunks that hold them must be valid.
        for i in 0..4 {
            while self.tools.is_thorough && at[i] < end[i] {
                self.slide(i, &mut windows[i], buffers[i], at[i], at[i] + 1)?;
                at[i] = windows[i].end();
            }
        }
        Ok(())
    }

    /// Makes the window of stream `which` hold bytes `from..to`, at most `LOOKAHEAD` of them.
    fn slide(
        &mut self,
        which: usize,
        window: &mut Window,
        buf: &mut [u8],
        from: u64,
        to: u64,
    ) -> Result<()> {
        let chunk_len = self.layout.streams[which].chunk_len;
        while from < to && (from < window.start || to > window.end()) {
            if (window.start..=window.end()).contains(&from) {
                let used = (from - window.start) as usize;
                buf.copy_within(used..window.len, 0);
                (window.start, window.len) = (from, window.len - used);
            } else {
                (window.start, window.len) = (from - from % chunk_len % GRAIN as u64, 0);
            }
            let next = window.end();
            let chunk = self.find(which, next / chunk_len, window.chunk)?;
            window.chunk = Some(chunk);

            let room = (buf.len() - PADDING - window.len) / GRAIN * GRAIN;
            let wanted = (self.horizon[which].max(to) - next).min(room as u64) as usize;
            let skip = next % chunk_len;
            let take = (chunk.len - skip).min(wanted.next_multiple_of(GRAIN) as u64) as usize;
            let body = self.source.fetch(chunk.offset, chunk.stored as usize, self.stored)?;
            let out = &mut buf[window.len..][..take];
            chunk::decode(
                &mut self.tools,
                chunk.coding,
                body,
                chunk.len as usize,
                skip as usize,
                out,
            )?;
            window.len += take;
        }
        Ok(())
    }

    fn find(&mut self, which: usize, index: u64, last: Option<Chunk>) -> Result<Chunk> {
        let stream = &self.layout.streams[which];
        match (last, &self.page) {
            (Some(chunk), _) if chunk.index == index => Ok(chunk),
            (_, Some((page, table))) => {
                page.chunk(stream, which, table.chunks(which, stream.chunk_len).start, index)
            }
            (_, None) => self.layout.find_chunk(self.source, which, index, last, self.tools.work),
        }
    }
}

impl Window {
    fn end(&self) -> u64 {
        self.start + self.len as u64
    }

    /// What `buf` holds of the slice that has bytes `from..to` left.
    fn input<'a>(&self, buf: &'a [u8], from: u64, to: u64) -> Input<'a> {
        if from == to {
            return Input { padded: buf, len: 0, used: 0, has_more: false };
        }
        let len = (to.min(self.end()) - from) as usize;
        let padded = &buf[(from - self.start) as usize..];
        Input { padded, len, used: 0, has_more: to > self.end() }
    }
}
