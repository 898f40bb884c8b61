//! Finds chunks by reading the streams' own tables, where there is no index to ask.

use super::stream::{Chunk, Stream};
use crate::lossless::Rule;
use crate::{Fault, Source};

/// How many body offsets of each stream are remembered.
const SEEK_POINTS: usize = 16;

/// A chunk's place in its stream, and where its body starts in the file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ChunkStart {
    pub(crate) index: u64,
    pub(crate) offset: u64,
}

impl ChunkStart {
    pub(crate) fn first(stream: &Stream) -> Self {
        Self { index: 0, offset: stream.bodies }
    }
}

/// The body offsets of evenly spaced chunks of one stream.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SeekTable([u64; SEEK_POINTS]);

impl SeekTable {
    /// Checks the whole table of `stream`. Returns the stored size of its largest chunk, and the
    /// bytes of slack after its last.
    pub(crate) fn scan(
        &mut self,
        stream: &Stream,
        source: Source<'_>,
        buf: &mut [u8],
    ) -> Result<(u64, u64), Fault> {
        let (stride, mut max_stored, mut slack) = (stride(stream), 0, stream.end - stream.bodies);
        let (first, mut count, mut next) = (ChunkStart::first(stream), 0, 0);
        walk::<Fault>(stream, source, first, stream.chunks, buf, &mut |chunk| {
            max_stored = chunk.stored.max(max_stored);
            slack -= chunk.stored;
            if chunk.index == next {
                self.0[count] = chunk.offset;
                (count, next) = (count + 1, next + stride);
            }
            Ok(())
        })?;
        Ok((max_stored, slack))
    }

    /// Finds chunk `wanted`, walking on from `near` if that is closer than a seek point.
    pub(crate) fn find(
        &self,
        stream: &Stream,
        source: Source<'_>,
        wanted: u64,
        near: ChunkStart,
        buf: &mut [u8],
    ) -> Result<Chunk, Fault> {
        let (stride, mut found) = (stride(stream), None);
        let number = wanted / stride;
        let point = ChunkStart { index: number * stride, offset: self.0[number as usize] };
        let from = if point.index < near.index && near.index <= wanted { near } else { point };
        walk::<Fault>(stream, source, from, wanted + 1, buf, &mut |chunk| {
            found = Some(chunk);
            Ok(())
        })?;
        Ok(found.ok_or(Rule::B2)?)
    }
}

/// The chunks from one seek point to the next.
fn stride(stream: &Stream) -> u64 {
    stream.chunks / SEEK_POINTS as u64 + 1
}

/// Shows `visit` the chunks of `stream` from `at` up to but without `end`.
///
/// No offsets are stored, so this sum over the table is how a body is found.
pub(crate) fn walk<E: From<Fault>>(
    stream: &Stream,
    source: Source<'_>,
    mut at: ChunkStart,
    end: u64,
    buf: &mut [u8],
    visit: &mut dyn FnMut(Chunk) -> Result<(), E>,
) -> Result<(), E> {
    while at.index < end {
        let count = (end - at.index).min((buf.len() / 8).max(1) as u64) as usize;
        for &entry in source.get(stream.table + 8 * at.index, 8 * count, buf)?.as_chunks().0 {
            let chunk = stream
                .chunk(at.index, u64::from_le_bytes(entry), at.offset)
                .map_err(Fault::from)?;
            at = ChunkStart { index: at.index + 1, offset: at.offset + chunk.stored };
            visit(chunk)?;
        }
    }
    Ok(())
}
