//! Feeds a block's commands from the four streams.
//!
//! Chunks pay no regard to block borders, so each stream is decoded into a window that slides
//! along it. Memory then depends on the chunk size alone, and a chunk is still in cache when the
//! commands use it.

use core::array::from_fn;

use super::chunk::{self, Context, GRAIN};
use super::commands::{Input, LOOKAHEAD, PADDING, Progress};
use super::scan::ChunkStart;
use super::simd;
use super::stream::{Chunk, Stream};
use crate::lossless::layout::Layout;
use crate::lossless::page::Page;
use crate::lossless::table::Slices;
use crate::{Fault, Source};

/// Above this, decoding a chunk from its start for each read would make many reads quadratic.
const LARGE_CHUNK: u64 = 1 << 20;

/// The bytes that a window needs to take `span` new bytes at a time.
pub(in crate::lossless) fn buffer_len(span: u64) -> u64 {
    span.max(1).next_multiple_of(GRAIN as u64) + (LOOKAHEAD + 2 * GRAIN + PADDING) as u64
}

/// Which bytes of a decoded stream a buffer holds.
#[derive(Clone, Debug, Default)]
pub(in crate::lossless) struct Window {
    start: u64,
    len: usize,
    /// The chunk that was decoded last.
    chunk: ChunkStart,
    /// Why that chunk failed, if it would cost as much to find out again.
    failure: Option<Fault>,
}

/// Finds, fetches and decodes chunks for the windows.
pub(in crate::lossless) struct Loader<'a> {
    pub(in crate::lossless) layout: &'a Layout,
    pub(in crate::lossless) source: Source<'a>,
    /// The block's page.
    pub(in crate::lossless) page: &'a Page<'a>,
    /// The place in each stream past which this read needs nothing.
    pub(in crate::lossless) read_end: [u64; 4],
    pub(in crate::lossless) stored: &'a mut [u8],
    pub(in crate::lossless) context: Context<'a>,
}

impl Loader<'_> {
    /// Runs the commands of the block with these `slices` until `out` is full.
    pub(in crate::lossless) fn decode_block(
        &mut self,
        windows: &mut [Window; 4],
        mut buffers: [&mut [u8]; 4],
        slices: &Slices,
        out: &mut [u8],
    ) -> Result<(), Fault> {
        loop {
            match self.run_block(windows, &mut buffers, slices, out) {
                // The damage may lie in what was read ahead for later blocks.
                Err(error) if error.is_damage() && self.read_end != slices.end() => {
                    self.read_end = slices.end();
                }
                result => return result,
            }
        }
    }

    fn run_block(
        &mut self,
        windows: &mut [Window; 4],
        buffers: &mut [&mut [u8]; 4],
        slices: &Slices,
        out: &mut [u8],
    ) -> Result<(), Fault> {
        let (mut at, end) = (slices.start, slices.end());
        let mut progress = Progress::default();
        while progress.produced < out.len() {
            self.context.destination = Some(out[progress.produced..].as_ptr().addr());
            for i in 0..4 {
                let wanted = (end[i] - at[i]).min(LOOKAHEAD as u64);
                self.slide(i, &mut windows[i], buffers[i], at[i], at[i] + wanted)?;
            }
            let mut inputs = from_fn(|i| windows[i].input(buffers[i], at[i], end[i]));
            simd::commands(self.context.isa, &mut progress, &mut inputs, out);
            progress.run(&mut inputs, out)?;
            for i in 0..4 {
                at[i] += inputs[i].used as u64;
            }
        }
        // Leftovers in a slice mean nothing, but the chunks that hold them must be valid.
        for i in 0..4 {
            while self.context.is_thorough && at[i] < end[i] {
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
    ) -> Result<(), Fault> {
        let Stream { chunk_len, len, .. } = self.layout.streams[which];
        while from < to && (from < window.start || to > window.end()) {
            if (window.start..=window.end()).contains(&from) {
                let used = (from - window.start) as usize;
                buf.copy_within(used..window.len, 0);
                (window.start, window.len) = (from, window.len - used);
            } else {
                (window.start, window.len) = (from - from % chunk_len % GRAIN as u64, 0);
            }
            // The end of what is decoded is rounded up to a grain.
            let room = (buf.len() - PADDING - GRAIN - window.len) / GRAIN * GRAIN;
            let limit = len.min(window.end() + room as u64);
            self.extend(which, window, buf, self.read_end[which].max(to).min(limit), limit)?;
        }
        Ok(())
    }

    /// Decodes on from the window's end to `goal` or just past it, or to the end of a chunk.
    ///
    /// A short read that runs into a second chunk takes both, so that one fetch serves it. A chunk
    /// that is costly to come back to is decoded up to `limit`, however little of it is wanted.
    #[inline(never)] // One large function spills more, and takes more flash.
    fn extend(
        &mut self,
        which: usize,
        window: &mut Window,
        buf: &mut [u8],
        goal: u64,
        limit: u64,
    ) -> Result<(), Fault> {
        let chunk_len = self.layout.streams[which].chunk_len;
        let index = window.end() / chunk_len;
        if let Some(error) = window.failure.filter(|_| window.chunk.index == index) {
            return Err(error);
        }
        let mut chunks = [self.find(which, index, window.chunk)?; 2];
        let (mut count, mut stored) = (1, chunks[0].stored);
        let ends_soon = self.layout.index.is_some() && goal == self.read_end[which];
        if ends_soon && goal > (index + 1) * chunk_len {
            chunks[1] = self.find(which, index + 1, window.chunk)?;
            if stored + chunks[1].stored <= self.stored.len() as u64 {
                (count, stored) = (2, stored + chunks[1].stored);
            }
        }
        let mut bodies = self.source.get(chunks[0].offset, stored as usize, self.stored)?;

        for chunk in &chunks[..count] {
            let body;
            (body, bodies) = bodies.split_at(chunk.stored as usize);
            let is_costly = self.context.is_thorough
                || chunk.len > LARGE_CHUNK
                || chunk::has_frames(chunk.coding, body);
            let (goal, skip) = (if is_costly { limit } else { goal }, window.end() % chunk_len);
            let take = (chunk.len - skip).min((goal - window.end()).next_multiple_of(GRAIN as u64));
            let out = &mut buf[window.len..][..take as usize];
            let result = chunk::decode(
                &mut self.context,
                chunk.coding,
                body,
                chunk.len as usize,
                skip as usize,
                out,
            );
            window.chunk = ChunkStart { index: chunk.index, offset: chunk.offset };
            window.failure = result.err().filter(|error| is_costly && error.is_damage());
            result?;
            window.len += take as usize;
        }
        Ok(())
    }

    fn find(&mut self, which: usize, index: u64, near: ChunkStart) -> Result<Chunk, Fault> {
        let stream = &self.layout.streams[which];
        match &self.layout.index {
            Some(listed) => self.page.chunk(listed, stream, which, index),
            None => self.layout.seek_tables[which].find(
                stream,
                self.source,
                index,
                near,
                self.context.work,
            ),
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
