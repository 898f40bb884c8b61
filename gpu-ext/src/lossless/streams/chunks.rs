//! Describes the chunks of one stream to the kernels, from what the core's parsers accept.

use std::ops::Range;

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz::low_level::lossless::ArchiveExt;
use apexz_core::Source;
use apexz_core::lossless::Rule;
use apexz_core::low_level::lossless::chunk::{self, Content, DnaPack, Frame};
use apexz_core::low_level::lossless::stream::{self, Coding};
use bytemuck::Zeroable;

use super::hybrid;
use crate::Result;
use crate::lossless::abi::{CHUNK_ALIGN, Chunk, ChunkKind, PACK_ROW, Piece, PieceKind};

/// What the host has to know about a stream to plan a call.
#[derive(Debug, Default)]
pub(crate) struct ChunkIndex {
    /// The bytes of each chunk but the last, or room enough for the only one.
    pub(crate) chunk_size: u32,
    /// For each chunk and for the end: where its body starts, and the room of all earlier parts.
    starts: Vec<(u64, u64)>,
    /// The most room that the parts of one chunk take.
    pub(crate) parts_size: u32,
    pub(crate) has_packs: bool,
    /// With packs: the most chunks that a call unpacks to scratch. The block kernel unpacks more.
    pub(crate) most_unpacked: u32,
    pub(crate) has_frames: bool,
    /// On the hybrid route: the decoded stream, which the chunks refer to instead of the file.
    pub(crate) decoded: Option<Vec<u8>>,
}

impl ChunkIndex {
    /// Reads stream `name`, and returns its table for the device as well.
    pub(crate) fn read(archive: &Archive<impl ReadAt>, name: usize) -> Result<(Self, Vec<Chunk>)> {
        let stream = &archive.layout()?.streams()[name];
        let mut chunks = Vec::new();
        archive.with_source(|source| {
            stream.for_each_chunk(source, &mut [0; 1 << 12], |chunk| {
                chunks.push(chunk);
                Ok(())
            })
        })?;
        if hybrid::suits(stream) {
            let decoded = hybrid::decode(archive, &chunks)?;
            let (index, table) = Self::of(hybrid::CHUNK_SIZE, decoded.jobs().collect());
            return Ok((
                Self { has_frames: decoded.has_frames, decoded: Some(decoded.bytes), ..index },
                table,
            ));
        }
        let mut buf = Vec::new();
        let jobs = archive.with_source(|source| {
            let job = |chunk: &stream::Chunk| {
                Ok((chunk.offset..chunk.offset + chunk.stored, describe(source, chunk, &mut buf)?))
            };
            chunks.iter().map(job).collect::<apexz::Result<_>>()
        })?;
        let longest = stream.max_chunk_len().max(1) as u32;
        Ok(Self::of(longest.next_multiple_of(CHUNK_ALIGN), jobs))
    }

    /// Gives the parts of each job, which comes with its stored bytes, their room.
    fn of(chunk_size: u32, jobs: Vec<(Range<u64>, Chunk)>) -> (Self, Vec<Chunk>) {
        let has_packs = jobs.iter().any(|(_, job)| job.kind != ChunkKind::PLAIN);
        let mut index = Self { chunk_size, has_packs, ..Self::default() };
        let (mut table, mut end, mut parts_at) = (Vec::with_capacity(jobs.len()), 0, 0);
        for (stored, mut job) in jobs {
            let is_frame = |it: &Piece| matches!(it.kind, PieceKind::ZSTD | PieceKind::SUMMED_ZSTD);
            index.has_frames |= job.pieces.iter().any(is_frame);
            let room = if has_packs { place_parts(&mut job) } else { 0 };
            index.parts_size = index.parts_size.max(room);
            index.starts.push((stored.start, parts_at));
            table.push(Chunk { parts_at, ..job });
            (end, parts_at) = (stored.end, parts_at + u64::from(room));
        }
        index.starts.push((end, parts_at));
        (index, table)
    }

    pub(crate) fn chunks(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// Where the bodies of these chunks lie.
    pub(crate) fn stored(&self, chunks: &Range<u32>) -> Range<u64> {
        self.starts[chunks.start as usize].0..self.starts[chunks.end as usize].0
    }

    /// The room that the parts of these chunks take.
    pub(crate) fn parts_len(&self, chunks: &Range<u32>) -> u64 {
        self.starts[chunks.end as usize].1 - self.starts[chunks.start as usize].1
    }
}

/// Places the decoded pieces of a chunk and their lists of positions, and returns their room.
fn place_parts(chunk: &mut Chunk) -> u32 {
    let mut room = 0;
    let mut take = |len: u32| {
        let at = room;
        room += len.next_multiple_of(CHUNK_ALIGN);
        at
    };
    for piece in &mut chunk.pieces {
        if !matches!(piece.kind, PieceKind::RAW | PieceKind::REFUSED) {
            piece.to = take(piece.len);
        }
        if piece.most > 0 {
            piece.list = take(4 * (piece.most + chunk.len / PACK_ROW + 2));
        }
    }
    room
}

fn describe(source: Source<'_>, chunk: &stream::Chunk, buf: &mut Vec<u8>) -> apexz::Result<Chunk> {
    let (at, len) = (chunk.offset, chunk.len as u32);
    // No coding can spend 4 GiB on a chunk that the device takes.
    let stored = u32::try_from(chunk.stored).unwrap_or(u32::MAX);
    let kind = match chunk.coding {
        Coding::Raw => PieceKind::RAW,
        Coding::Rans => PieceKind::RANS,
        Coding::Zstd | Coding::Tagged => {
            let body = Body { bytes: hybrid::fetch(source, chunk, buf)?, at };
            return Ok(body.describe(chunk.coding, len).unwrap_or_else(Chunk::refused));
        }
    };
    Ok(Chunk::plain(Piece::new(kind, at, stored, len)))
}

/// A chunk's stored bytes, and where they are in the file.
struct Body<'a> {
    bytes: &'a [u8],
    at: u64,
}

impl Body<'_> {
    fn describe(&self, coding: Coding, len: u32) -> Result<Chunk, Rule> {
        let (kind, pieces) = match Content::parse(coding, self.bytes, len as usize)? {
            Content::Zstd(bytes) => {
                return Ok(Chunk::plain(self.frame(Frame::parse(bytes, len as usize)?)));
            }
            Content::Piece(piece) => return Ok(Chunk::plain(self.piece(piece))),
            Content::Dna(bytes) => {
                let pack = DnaPack::parse(bytes, len as usize)?;
                let frames = |frames: [Frame<'_>; 2]| frames.map(|frame| self.frame(frame));
                let [gaps, values] = pack.exceptions().map_or(Zeroable::zeroed(), frames);
                let gaps = Piece { most: values.len, ..gaps };
                (
                    ChunkKind::DNA_PACK,
                    [self.frame(pack.bases()), self.frame(pack.case()), gaps, values],
                )
            }
            Content::OpenDna(pack) => {
                let [bases, runs, gaps, values] = pack.pieces().map(|piece| self.piece(piece));
                // Only the first run may be empty.
                let runs = Piece { most: runs.len.min(len + 1), ..runs };
                let gaps = Piece { most: values.len, ..gaps };
                (ChunkKind::OPEN_DNA_PACK, [bases, runs, gaps, values])
            }
        };
        Ok(Chunk { pieces, parts_at: 0, len, kind })
    }

    fn frame(&self, frame: Frame<'_>) -> Piece {
        let kind = if frame.has_checksum() { PieceKind::SUMMED_ZSTD } else { PieceKind::ZSTD };
        self.part(&frame.bytes()[frame.blocks_at()..], frame.decoded_len(), kind)
    }

    fn piece(&self, piece: chunk::Piece<'_>) -> Piece {
        match piece {
            chunk::Piece::Raw([]) => Piece::zeroed(),
            chunk::Piece::Raw(bytes) => self.part(bytes, bytes.len(), PieceKind::RAW),
            chunk::Piece::Rans { body, len } => self.part(body, len, PieceKind::RANS),
        }
    }

    /// `stored` is a part of the body.
    fn part(&self, stored: &[u8], len: usize, kind: PieceKind) -> Piece {
        let at = self.at + (stored.as_ptr().addr() - self.bytes.as_ptr().addr()) as u64;
        let stored = u32::try_from(stored.len()).unwrap_or(u32::MAX);
        Piece::new(kind, at, stored, len as u32)
    }
}
