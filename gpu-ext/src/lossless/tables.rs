//! The host's picture of an archive: which chunks and stored bytes a range of blocks needs.

use std::array;
use std::ops::Range;

use apexz::lossless::Archive;
use apexz::low_level::lossless::ArchiveExt;
use apexz::{DecodeError, ReadAt};
use apexz_core::low_level::lossless::table::BlockInput;
use apexz_core::low_level::lossless::{Body, Header, OpenOptions};
use apexz_core::trailer::Rule;

use super::abi::{CMD, Chunk, LIT};
use super::streams::chunks::ChunkIndex;
use crate::Result;
use crate::call::abi::STREAMS;
use crate::call::decoder::most_spanned;
use crate::call::teams::SMALL_BLOCK;

#[derive(Debug)]
pub(super) struct Tables {
    pub(super) header: Header,
    /// Whether the streams' own tables, which the device goes by, differ from the trailer's copies.
    pub(super) has_damaged_tables: bool,
    /// The header's, or the size of an original that is shorter. Not zero.
    pub(super) block_size: u32,
    /// For each block and for the end: four slice starts, or in version 3 a place in the file.
    pub(super) blocks: Vec<u64>,
    /// The longest slice of each stream.
    longest: [u64; STREAMS],
    /// All empty in version 3.
    pub(super) streams: [ChunkIndex; STREAMS],
}

/// The tables that only the device keeps.
pub(super) struct DeviceTables {
    pub(super) chunks: Vec<Vec<Chunk>>,
    /// Empty if there are none to check.
    pub(super) checksums: Vec<u64>,
}

impl Tables {
    pub(super) fn read(archive: &Archive<impl ReadAt>) -> Result<(Self, DeviceTables)> {
        let layout = archive.layout()?;
        let header = *layout.header();
        let mut tables = Self {
            header,
            has_damaged_tables: false,
            block_size: header.size().clamp(1, header.block_size().into()) as u32,
            blocks: match header.body() {
                Body::Streams(_) => vec![0; STREAMS],
                Body::Fast { .. } => vec![header.data_start()],
            },
            longest: [0; STREAMS],
            streams: Default::default(),
        };
        let mut device = DeviceTables { chunks: Vec::new(), checksums: Vec::new() };
        let mut page = vec![0; layout.page_buffer_len() as usize];
        let max_stored = layout.index().map_or(u64::MAX, |index| index.max_stored);
        archive.with_source(|source| {
            layout.for_each_block(source, &mut page, |_, place, checksum| {
                tables.add_block(place, max_stored)?;
                device.checksums.extend(checksum);
                Ok(())
            })?;
            match layout.check_copies(source, OpenOptions::default().old_chunk_len, &mut page) {
                Err(DecodeError::Trailer(Rule::A5) | DecodeError::Lossless(_)) => {
                    tables.has_damaged_tables = true;
                }
                checked => checked?,
            }
            Ok::<_, DecodeError>(())
        })?;
        for (name, stream) in tables.streams.iter_mut().enumerate() {
            let (index, chunks) = ChunkIndex::read(archive, name)?;
            Rule::A4.require(!index.has_frames || layout.index().is_none_or(|it| it.has_zstd))?;
            *stream = index;
            device.chunks.push(chunks);
        }
        tables.streams[LIT].most_unpacked = tables.most_unpacked();
        Ok((tables, device))
    }

    /// The commands of a block with few matches: twice what literals alone need.
    pub(super) fn usual_commands(&self) -> u32 {
        self.block_size.div_ceil(64)
    }

    /// How many commands each block of version 2 has.
    pub(super) fn commands(&self) -> impl Iterator<Item = u64> {
        let starts = || self.blocks.iter().skip(CMD).step_by(STREAMS);
        starts().zip(starts().skip(1)).map(|(start, end)| end - start)
    }

    /// Up to this many chunks of literals, unpacking them to scratch ends sooner than having one warp
    /// unpack as it goes. That warp waits for each match, so it always loses where they are many, as
    /// in reads, and it would be late on a large block that has many.
    fn most_unpacked(&self) -> u32 {
        const FEW_BLOCKS: u64 = 512;
        const LARGE_BLOCK: u32 = 64 << 10;
        let literals = &self.streams[LIT];
        let usual = self.commands().count() as u64 * u64::from(self.usual_commands());
        let most = match self.block_size {
            _ if self.commands().sum::<u64>() > usual => u64::MAX,
            size if size <= SMALL_BLOCK => 0,
            size if size > LARGE_BLOCK => u64::MAX,
            size => most_spanned(FEW_BLOCKS * u64::from(size), literals.chunk_size.max(1)),
        };
        most.min(literals.chunks().into()) as u32
    }

    fn add_block(&mut self, place: BlockInput, max_stored: u64) -> Result<(), Rule> {
        match place {
            BlockInput::Stored { offset, len } => {
                Rule::A4.require(len <= max_stored)?;
                self.blocks.push(offset + len);
            }
            BlockInput::Slices(slices) => {
                self.blocks.extend(slices.end());
                self.longest = array::from_fn(|name| self.longest[name].max(slices.len[name]));
            }
        }
        Ok(())
    }

    /// The blocks that hold these bytes of the original.
    pub(super) fn blocks_of(&self, bytes: &Range<u64>) -> Range<u32> {
        units_of(bytes, self.block_size)
    }

    /// The chunks of each stream that these blocks need.
    pub(super) fn chunks_of(&self, blocks: &Range<u32>) -> [Range<u32>; STREAMS] {
        let start = |block: u32, name| self.blocks[block as usize * STREAMS + name];
        let bytes = |name| start(blocks.start, name)..start(blocks.end, name);
        array::from_fn(|name| match self.header.body() {
            Body::Streams(_) => units_of(&bytes(name), self.streams[name].chunk_size),
            Body::Fast { .. } => 0..0,
        })
    }

    /// The stored bytes of each stream that these blocks need. Version 3 has just the first.
    pub(super) fn stored(&self, blocks: &Range<u32>) -> [Range<u64>; STREAMS] {
        let (chunks, place) = (self.chunks_of(blocks), |block: u32| self.blocks[block as usize]);
        match self.header.body() {
            Body::Streams(_) => array::from_fn(|name| self.streams[name].stored(&chunks[name])),
            Body::Fast { .. } => [place(blocks.start)..place(blocks.end), 0..0, 0..0, 0..0],
        }
    }

    /// The most chunks of each stream, and blocks, that `count` ranges of `len` bytes touch.
    pub(super) fn most_touched(&self, count: u64, len: u64) -> ([u32; STREAMS], u32) {
        let of_all = |each: u64, all: u32| each.saturating_mul(count).min(all.into()) as u32;
        let blocks = most_spanned(len, self.block_size);
        let chunks = array::from_fn(|name| {
            let (stream, bytes) = (&self.streams[name], blocks.saturating_mul(self.longest[name]));
            of_all(most_spanned(bytes, stream.chunk_size), stream.chunks())
        });
        (chunks, of_all(blocks, self.header.blocks()))
    }
}

/// The units of `size` bytes that hold these bytes.
fn units_of(bytes: &Range<u64>, size: u32) -> Range<u32> {
    let units = (bytes.start / u64::from(size)) as u32..bytes.end.div_ceil(size.into()) as u32;
    if bytes.is_empty() { 0..0 } else { units }
}
