//! `aceapex_decode_streams`: the four streams with their entropy coding undone.

use std::ffi::c_int;
use std::ptr::{null, null_mut};

use apexz::Result;
use apexz::low_level::lossless::{ArchiveExt, Libzstd};
use apexz::low_level::{Isa, ReadOptionsExt};
use apexz_core::low_level::lossless::chunk::{decode_whole, whole_scratch_len};
use apexz_core::low_level::lossless::stream::{Chunk, Stream};
use apexz_core::low_level::lossless::table::Slices;
use apexz_core::low_level::lossless::{Body, table};

use super::code::{Code, count_or_code};
use super::decode::open;
use super::open::Borrowed;

/// `aceapex_streams_t`, with its runs of fields as arrays.
#[repr(C)]
struct Streams {
    starts: [*mut u8; 4],
    sizes: [u64; 4],
    owned: *mut Owned,
    entries: *const Entry,
    blocks: usize,
    block_size: u32,
    original_size: u64,
}

/// An entry of the block table: four starts, then four lengths.
type Entry = [[u64; 4]; 2];

#[derive(Default)]
struct Owned {
    streams: [Vec<u8>; 4],
    entries: Vec<Entry>,
}

impl Streams {
    const EMPTY: Self = Self {
        starts: [null_mut(); 4],
        sizes: [0; 4],
        owned: null_mut(),
        entries: null(),
        blocks: 0,
        block_size: 0,
        original_size: 0,
    };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decode_streams(
    src: *const u8,
    src_size: usize,
    out: Option<&mut Streams>,
) -> c_int {
    count_or_code(|| {
        let out = out.ok_or(Code::Data)?;
        *out = Streams::EMPTY;
        // SAFETY: the caller's promise.
        let archive = unsafe { open(src, src_size, 1) }?;
        let header = archive.layout()?.header();
        let Body::Streams(_) = header.body() else { return Err(Code::Data) };
        let owned = Box::leak(Box::new(decode(&archive)?));
        *out = Streams {
            starts: owned.streams.each_mut().map(|stream| stream.as_mut_ptr()),
            sizes: owned.streams.each_ref().map(|stream| stream.len() as u64),
            entries: owned.entries.as_ptr(),
            blocks: owned.entries.len(),
            block_size: header.block_size(),
            original_size: header.size(),
            owned,
        };
        Ok(0)
    }) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_streams_free(streams: Option<&mut Streams>) {
    if let Some(streams) = streams.filter(|streams| !streams.owned.is_null()) {
        // SAFETY: `aceapex_decode_streams` leaked the box, and the next line forgets it.
        drop(unsafe { Box::from_raw(streams.owned) });
        *streams = Streams::EMPTY;
    }
}

fn decode(archive: &Borrowed<'_>) -> Result<Owned> {
    let (layout, mut owned) = (archive.layout()?, Owned::default());
    archive.with_source(|source| {
        layout.for_each_block(source, &mut [], |_, place, _| {
            if let table::BlockInput::Slices(Slices { start, len }) = place {
                owned.entries.push([start, len]);
            }
            Ok(())
        })
    })?;
    for (stream, out) in layout.streams().iter().zip(&mut owned.streams) {
        *out = buffer(archive, stream.len())?;
        let mut decoder = ChunkDecoder::new(archive, stream)?;
        for_each_chunk(archive, stream, |chunk, body| {
            let start = (chunk.index * stream.chunk_len()) as usize;
            decoder.decode(chunk, body, &mut out[start..][..chunk.len as usize])
        })?;
    }
    Ok(owned)
}

/// Shows `visit` each chunk of `stream`, with its stored bytes.
pub(super) fn for_each_chunk(
    archive: &Borrowed<'_>,
    stream: &Stream,
    mut visit: impl FnMut(Chunk, &[u8]) -> apexz_core::Result<()>,
) -> Result<()> {
    archive.with_source(|source| {
        stream.for_each_chunk(source, &mut [0; 4096], |chunk| {
            visit(chunk, source.fetch(chunk.offset, chunk.stored as usize, &mut [])?)
        })
    })
}

/// Decodes whole chunks of one stream.
pub(super) struct ChunkDecoder {
    zstd: Libzstd,
    scratch: Vec<u8>,
}

impl ChunkDecoder {
    pub(super) fn new(archive: &Borrowed<'_>, stream: &Stream) -> Result<Self> {
        let scratch = buffer(archive, whole_scratch_len(stream.max_chunk_len()))?;
        Ok(Self { zstd: Libzstd::default(), scratch })
    }

    pub(super) fn decode(
        &mut self,
        chunk: Chunk,
        body: &[u8],
        out: &mut [u8],
    ) -> apexz_core::Result<()> {
        decode_whole(Isa::best(), &mut self.zstd, chunk.coding, body, &mut self.scratch, out)
    }
}

/// A buffer whose length the archive dictates.
pub(super) fn buffer(archive: &Borrowed<'_>, needed: u64) -> Result<Vec<u8>> {
    archive.options().check_memory(needed)?;
    apexz::low_level::memory::zeroed(needed)
}
