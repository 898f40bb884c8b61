//! Cuts the literal stream into other chunks once its length is known.
//!
//! A pipe's length is not known in advance, and a file must give the same bytes. So literals are
//! always cut small first, and coded a second time in the rare case that they turn out too many.

use apexz_core::lossless::Libzstd;
use apexz_core::low_level::lossless::chunk;
use apexz_core::low_level::lossless::stream::{LIT, MAX_LITERAL_CHUNKS, StreamLayout};

use super::stream::StoredStream;
use crate::lossless::encode::{ChunkEncoder, Settings};
use crate::{Isa, Result, memory, threads};

/// The chunk size that `literals` must be cut to, if it is not fine as it is.
pub(super) fn needed_chunk_len(literals: &StoredStream) -> Option<u64> {
    let merged = (literals.entries.len() as u64).div_ceil(MAX_LITERAL_CHUNKS);
    match literals.shape {
        StreamLayout::Parts if literals.len > 0 => Some(literals.len.div_ceil(4)),
        _ => (merged > 1).then(|| merged * literals.chunk_len),
    }
}

/// The bytes of `old` in chunks of `chunk_len`.
pub(super) fn recut(
    old: &StoredStream,
    chunk_len: u64,
    settings: &Settings,
    threads: usize,
    spill_limit: usize,
) -> Result<StoredStream> {
    let mut new = StoredStream::new(old.shape, chunk_len, spill_limit);
    let mut old_chunks = old.chunks(0);
    let mut scratch = memory::zeroed(chunk::whole_scratch_len(old.chunk_len.min(old.len)))?;
    let (mut zstd, mut body, mut surplus) = (Libzstd::default(), Vec::new(), Vec::new());
    threads::pipeline(
        threads::count(threads, old.len.div_ceil(chunk_len)),
        || (ChunkEncoder::new(settings), Vec::new(), Vec::new(), None),
        |(_, data, ..)| {
            data.clear();
            data.append(&mut surplus);
            while (data.len() as u64) < chunk_len
                && let Some(chunk) = old_chunks.next()
            {
                memory::resize(&mut body, chunk.stored as usize)?;
                old.bodies.read_at(&mut body, chunk.offset)?;
                let at = data.len();
                memory::resize(data, at + chunk.len as usize)?;
                let out = &mut data[at..];
                chunk::decode_whole(
                    Isa::best(),
                    &mut zstd,
                    chunk.coding,
                    &body,
                    &mut scratch,
                    out,
                )?;
            }
            surplus = data.split_off(data.len().min(chunk_len as usize));
            Ok(!data.is_empty())
        },
        |(encoder, data, body, coded)| {
            body.clear();
            *coded = Some(encoder.encode(LIT, data, body)?);
            Ok(())
        },
        |(_, data, body, coded)| {
            coded.iter().try_for_each(|coded| new.push(coded, data.len(), body))
        },
    )?;
    Ok(new)
}
