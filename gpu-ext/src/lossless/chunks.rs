//! Describes the chunks of one stream to the kernels, from what the core's parsers accept.

use std::ops::Range;

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz_core::Source;
use apexz_core::lossless::Rule;
use apexz_core::lossless::format::chunk::{self, Content, DnaPack};
use apexz_core::lossless::format::stream::{self, Coding};
use apexz_core::lossless::format::zstd::Frame;

use super::hybrid;
use super::jobs::{Chunk, Piece};
use crate::Result;

/// Decoded chunks and the parts of packs start at multiples of this.
pub(super) const ALIGN: u32 = 16;

/// What the host has to know about a stream to plan a call.
#[derive(Debug, Default)]
pub(super) struct Directory {
    /// The room of each decoded chunk, which all but the last fill.
    pub(super) chunk_size: u32,
    /// For each chunk and for the end: where its body starts, and the room of all earlier parts.
    starts: Vec<(u64, u64)>,
    /// The most room that the parts of one chunk take.
    pub(super) parts_size: u32,
    pub(super) has_packs: bool,
    pub(super) has_frames: bool,
    /// On the hybrid route: the decoded stream, which the chunks refer to instead of the file.
    pub(super) decoded: Option<Vec<u8>>,
}

impl Directory {
    /// Reads stream `name`, and returns its table for the device as well.
    pub(super) fn read(archive: &Archive<impl ReadAt>, name: usize) -> Result<(Self, Vec<Chunk>)> {
        let stream = &archive.layout().streams[name];
        let mut chunks = Vec::new();
        archive.with_source(|source| {
            stream.for_each_chunk(source, &mut [0; 1 << 12], |chunk| {
                chunks.push(chunk);
                Ok(())
            })
        })?;
        if hybrid::suits(stream) {
            let decoded = hybrid::decode(archive, &chunks)?;
            let (directory, table) = Self::of(hybrid::CHUNK_SIZE, decoded.jobs().collect());
            return Ok((Self { decoded: Some(decoded.bytes), ..directory }, table));
        }
        let mut buf = Vec::new();
        let jobs = archive.with_source(|source| {
            let job = |chunk: &stream::Chunk| {
                Ok((chunk.offset..chunk.offset + chunk.stored, describe(source, chunk, &mut buf)?))
            };
            chunks.iter().map(job).collect::<apexz::Result<_>>()
        })?;
        let longest = stream.max_chunk_len().max(1) as u32;
        Ok(Self::of(longest.next_multiple_of(ALIGN), jobs))
    }

    /// Gives the parts of each job, which comes with its stored bytes, their room.
    fn of(chunk_size: u32, jobs: Vec<(Range<u64>, Chunk)>) -> (Self, Vec<Chunk>) {
        let mut directory = Self { chunk_size, ..Self::default() };
        let (mut table, mut end, mut parts_at) = (Vec::with_capacity(jobs.len()), 0, 0);
        for (stored, mut job) in jobs {
            let mut room = 0;
            for piece in &mut job.pieces {
                directory.has_frames |= matches!(piece.kind, Piece::FRAME | Piece::SUMMED_FRAME);
                if job.kind != Chunk::PLAIN && piece.kind != Piece::RAW {
                    piece.to = room;
                    room += piece.len.next_multiple_of(ALIGN);
                }
            }
            directory.has_packs |= job.kind != Chunk::PLAIN;
            directory.parts_size = directory.parts_size.max(room);
            directory.starts.push((stored.start, parts_at));
            table.push(Chunk { parts_at, ..job });
            (end, parts_at) = (stored.end, parts_at + u64::from(room));
        }
        directory.starts.push((end, parts_at));
        (directory, table)
    }

    pub(super) fn chunks(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The chunks that hold these decoded bytes.
    pub(super) fn chunks_of(&self, bytes: Range<u64>) -> Range<u32> {
        let size = u64::from(self.chunk_size);
        if bytes.is_empty() {
            0..0
        } else {
            (bytes.start / size) as u32..bytes.end.div_ceil(size) as u32
        }
    }

    /// Where the bodies of these chunks lie.
    pub(super) fn stored(&self, chunks: &Range<u32>) -> Range<u64> {
        self.starts[chunks.start as usize].0..self.starts[chunks.end as usize].0
    }

    /// The room that the parts of these chunks take.
    pub(super) fn parts_len(&self, chunks: &Range<u32>) -> u64 {
        self.starts[chunks.end as usize].1 - self.starts[chunks.start as usize].1
    }
}

fn describe(source: Source<'_>, chunk: &stream::Chunk, buf: &mut Vec<u8>) -> apexz::Result<Chunk> {
    let (at, len) = (chunk.offset, chunk.len as u32);
    // No coding can spend 4 GiB on a chunk that the device takes.
    let stored = u32::try_from(chunk.stored).unwrap_or(u32::MAX);
    let kind = match chunk.coding {
        Coding::Raw => Piece::RAW,
        Coding::Rans => Piece::RANS,
        Coding::Zstd | Coding::Tagged => {
            let body = Body { bytes: hybrid::fetch(source, chunk, buf)?, at };
            return Ok(body.describe(chunk.coding, len).unwrap_or_else(Chunk::refused));
        }
    };
    Ok(Chunk::plain(Piece { at, stored, len, to: 0, kind }))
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
                let [gaps, values] = pack.exceptions.map(frames).unwrap_or_default();
                (Chunk::PACK, [self.frame(pack.bases), self.frame(pack.case), gaps, values])
            }
            Content::OpenDna(pack) => {
                let pieces = [pack.bases, pack.runs, pack.gaps, pack.values];
                (Chunk::OPEN_PACK, pieces.map(|piece| self.piece(piece)))
            }
        };
        Ok(Chunk { pieces, parts_at: 0, len, kind })
    }

    fn frame(&self, frame: Frame<'_>) -> Piece {
        let kind = if frame.has_checksum { Piece::SUMMED_FRAME } else { Piece::FRAME };
        self.part(&frame.bytes[frame.blocks_at..], frame.len, kind)
    }

    fn piece(&self, piece: chunk::Piece<'_>) -> Piece {
        match piece {
            chunk::Piece::Raw([]) => Piece::default(),
            chunk::Piece::Raw(bytes) => self.part(bytes, bytes.len(), Piece::RAW),
            chunk::Piece::Rans { body, len } => self.part(body, len, Piece::RANS),
        }
    }

    /// `stored` is a part of the body.
    fn part(&self, stored: &[u8], len: usize, kind: u32) -> Piece {
        let at = self.at + (stored.as_ptr().addr() - self.bytes.as_ptr().addr()) as u64;
        let stored = u32::try_from(stored.len()).unwrap_or(u32::MAX);
        Piece { at, stored, len: len as u32, to: 0, kind }
    }
}
