//! Feeds a block's commands from the four streams.
//!
//! Chunks pay no regard to block borders, so each stream is decoded into a window that slides
//! along it. Memory then depends on the chunk size alone, and a chunk is still in cache when the
//! commands use it.

use core::array::from_fn;

use super::chunk::{self, Context, GRAIN};
use super::cursor::Cursors;
use super::scan::ChunkStart;
use super::stream::{Chunk, Stream};
use crate::lossless::Rule;
use crate::lossless::layout::Layout;
use crate::lossless::page::Page;
use crate::lossless::table::Slices;
use crate::lz::commands::{self, Input, LOOKAHEAD, PADDING, Progress};
use crate::lz::simd;
use crate::{Fault, Source};

/// Above this, decoding a chunk from its start for each read would make many reads quadratic.
const LARGE_CHUNK: u64 = 1 << 20;

impl From<commands::Error> for Rule {
    fn from(error: commands::Error) -> Self {
        match error {
            commands::Error::Literals => Self::M1,
            commands::Error::Distance => Self::M2,
            commands::Error::Overrun => Self::M3,
            commands::Error::Underrun => Self::M4,
            commands::Error::Number => Self::M5,
        }
    }
}

/// The bytes that a window needs to take `span` new bytes at a time.
pub(crate) const fn buffer_len(span: u64) -> u64 {
    (if span == 0 { 1 } else { span }).next_multiple_of(GRAIN as u64)
        + (LOOKAHEAD + 2 * GRAIN + PADDING) as u64
}

/// Which bytes of a decoded stream a buffer holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Window {
    start: u64,
    pub(super) len: usize,
    /// The chunk that was decoded last.
    pub(super) chunk: ChunkStart,
    /// Why that chunk failed, if it would cost as much to find out again.
    failure: Option<Fault>,
}

/// Finds, fetches and decodes chunks for the windows.
pub(crate) struct Loader<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) source: Source<'a>,
    /// The block's page.
    pub(crate) page: &'a Page<'a>,
    /// The place in each stream past which this read needs nothing.
    pub(crate) read_end: [u64; 4],
    pub(crate) stored: &'a mut [u8],
    pub(crate) context: Context<'a>,
    pub(crate) refill: Refill,
    /// What `by_cursor` decodes with. Their memory is the context's `work`.
    pub(crate) cursors: Option<&'a mut Cursors>,
}

impl Loader<'_> {
    /// Runs the commands of the block with these `slices` until `out` is full.
    pub(crate) fn decode_block(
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
            progress.run(&mut inputs, out, Input::number).map_err(Rule::from)?;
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
            let goal = self.read_end[which].max(to).min(limit);
            (self.refill)(self, &mut Request { which, window, buf, goal, limit })?;
        }
        Ok(())
    }

    /// The chunk where the window ends.
    pub(super) fn next_chunk(&mut self, request: &Request<'_>) -> Result<Chunk, Fault> {
        let (which, window) = (request.which, &*request.window);
        let index = window.end() / self.layout.streams[which].chunk_len;
        match window.failure {
            Some(error) if window.chunk.index == index => Err(error),
            _ => self.find(which, index, window.chunk),
        }
    }

    pub(super) fn find(
        &mut self,
        which: usize,
        index: u64,
        near: ChunkStart,
    ) -> Result<Chunk, Fault> {
        let (stream, table) = (&self.layout.streams[which], &self.layout.seek_tables[which]);
        match &self.layout.index {
            Some(listed) => self.page.chunk(listed, stream, which, index),
            None => table.find(stream, self.source, index, near, self.context.work),
        }
    }
}

/// To decode on from the end of a window to `goal` or just past it, or to the end of a chunk.
pub(crate) struct Request<'a> {
    pub(super) which: usize,
    pub(super) window: &'a mut Window,
    pub(super) buf: &'a mut [u8],
    pub(super) goal: u64,
    /// How far `buf` has room.
    limit: u64,
}

/// A way to meet a request. It is chosen by a pointer, so that a program links only those that it uses.
pub(crate) type Refill = fn(&mut Loader<'_>, &mut Request<'_>) -> Result<(), Fault>;

/// Fetches one chunk, and decodes it from its start.
pub(crate) fn by_chunk(loader: &mut Loader<'_>, request: &mut Request<'_>) -> Result<(), Fault> {
    let chunk = loader.next_chunk(request)?;
    let body = loader.source.get(chunk.offset, chunk.stored as usize, loader.stored)?;
    request.decode(&mut loader.context, loader.layout, &chunk, body)
}

impl Request<'_> {
    /// A chunk that is costly to come back to is decoded up to `limit`, however little of it is wanted.
    pub(super) fn decode(
        &mut self,
        context: &mut Context<'_>,
        layout: &Layout,
        chunk: &Chunk,
        body: &[u8],
    ) -> Result<(), Fault> {
        let (window, Chunk { coding, len, .. }) = (&mut *self.window, *chunk);
        let is_costly = context.is_thorough || len > LARGE_CHUNK || chunk::has_frames(coding, body);
        let wanted = (if is_costly { self.limit } else { self.goal } - window.end()) as usize;
        let skip = (window.end() - chunk.index * layout.streams[self.which].chunk_len) as usize;
        let take = (len as usize - skip).min(wanted.next_multiple_of(GRAIN));
        let out = &mut self.buf[window.len..][..take];
        let result = chunk::decode(context, coding, body, len as usize, skip, out);
        window.chunk = ChunkStart { index: chunk.index, offset: chunk.offset };
        window.failure = result.err().filter(|error| is_costly && error.is_damage());
        result.map(|()| window.len += take)
    }
}

impl Window {
    pub(super) fn end(&self) -> u64 {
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
