//! The hybrid route: a stream of a few large chunks would keep only a few warps busy, so CPU
//! threads decode it, and the device gets it as small raw chunks.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use apexz::lossless::Archive;
use apexz::low_level::lossless::{ArchiveExt, Libzstd};
use apexz::low_level::memory::zeroed;
use apexz::low_level::{Isa, ReadOptionsExt, threads};
use apexz::{DecodeError, ReadAt};
use apexz_core::lossless::Rule;
use apexz_core::low_level::lossless::chunk::{self, decode_whole, whole_scratch_len};
use apexz_core::low_level::lossless::stream::{self, Stream, StreamLayout};
use apexz_core::{Source, SourceKind};

use crate::lossless::abi::{CHUNK_ALIGN, Chunk, Piece, PieceKind};

/// The size of the raw chunks.
pub(super) const CHUNK_SIZE: u32 = 1 << 16;
/// A warp takes milliseconds over a chunk above this size, which pays only if there are many.
const LARGE: u64 = 1 << 20;
const MANY: u64 = 1024;
/// Above this size the kernels' 32-bit sums could wrap.
const TOO_LARGE: u64 = 1 << 26;

/// Whether `stream` goes this way.
pub(super) fn suits(stream: &Stream) -> bool {
    let longest = stream.max_chunk_len();
    let is_unaligned = stream.chunks() > 1 && !longest.is_multiple_of(CHUNK_ALIGN.into());
    let starves =
        stream.layout() == StreamLayout::Parts || (longest > LARGE && stream.chunks() < MANY);
    stream.chunks() > 0 && (starves || is_unaligned || longest > TOO_LARGE)
}

/// A decoded stream.
pub(super) struct Decoded {
    pub(super) bytes: Vec<u8>,
    pub(super) has_frames: bool,
    /// The bytes that damaged chunks should have given.
    refused: Vec<(Range<u64>, Rule)>,
}

impl Decoded {
    /// The raw chunks, each with its place in `bytes`.
    pub(super) fn jobs(&self) -> impl Iterator<Item = (Range<u64>, Chunk)> {
        let size = self.bytes.len() as u64;
        (0..size).step_by(CHUNK_SIZE as usize).map(move |at| {
            let end = size.min(at + u64::from(CHUNK_SIZE));
            let len = (end - at) as u32;
            let raw = Chunk::plain(Piece::new(PieceKind::RAW, at, len, len));
            let damage = self.refused.iter().find(|(lost, _)| lost.start < end && at < lost.end);
            (at..end, damage.map_or(raw, |&(_, rule)| Chunk::refused(rule)))
        })
    }
}

/// Decodes all `chunks` of a stream.
pub(super) fn decode(
    archive: &Archive<impl ReadAt>,
    chunks: &[stream::Chunk],
) -> apexz::Result<Decoded> {
    let chunk_len = chunks[0].len;
    let len = chunks.iter().map(|chunk| chunk.len).sum();
    archive.options().check_scratch(len, archive.layout()?.header().end())?;
    let mut bytes = zeroed(len)?;
    let (refused, has_frames) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    threads::for_each(
        archive.options().threads_for(chunks.len() as u64),
        chunks.iter().zip(bytes.chunks_mut(chunk_len as usize)),
        || (Libzstd::default(), Vec::new()),
        |(zstd, buf), (chunk, out)| {
            // Only a pack needs scratch, and only a tagged chunk can be one.
            let is_tagged = chunk.coding == stream::Coding::Tagged;
            let mut scratch = zeroed(whole_scratch_len(if is_tagged { chunk.len } else { 1 }))?;
            archive.with_source(|source| {
                let body = fetch(source, chunk, buf)?;
                match decode_whole(Isa::best(), zstd, chunk.coding, body, &mut scratch, out) {
                    Err(DecodeError::Lossless(rule)) => {
                        let start = chunk.index * chunk_len;
                        let mut refused = refused.lock().unwrap_or_else(PoisonError::into_inner);
                        refused.push((start..start + chunk.len, rule));
                        Ok(())
                    }
                    other => {
                        has_frames.fetch_or(chunk::has_frames(chunk.coding, body), Relaxed);
                        other.map_err(apexz::Error::from)
                    }
                }
            })
        },
    )?;
    let mut refused = refused.into_inner().unwrap_or_else(PoisonError::into_inner);
    refused.sort_by_key(|(lost, _)| lost.start);
    Ok(Decoded { bytes, refused, has_frames: has_frames.into_inner() })
}

/// The body of `chunk`, through `buf` unless the archive is in memory.
pub(super) fn fetch<'a>(
    source: Source<'a>,
    chunk: &stream::Chunk,
    buf: &'a mut Vec<u8>,
) -> apexz::Result<&'a [u8]> {
    if source.kind() == SourceKind::Reader && (buf.len() as u64) < chunk.stored {
        *buf = zeroed(chunk.stored)?;
    }
    Ok(source.fetch(chunk.offset, chunk.stored as usize, buf)?)
}
