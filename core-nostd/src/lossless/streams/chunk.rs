//! Decodes any part of one chunk, whatever its coding.

use super::dna::OpenPack;
use super::piece::{PIECE_WORK_LEN, Piece};
use super::stream::Coding;
use super::zstd::{ChunkPart, ZstdChunks};
use crate::entropy::rans;
use crate::lossless::Rule;
use crate::{Fault, Isa};

/// The mode byte of a zstd frame. Bytes above [`MODE_PIECE`] mean the same.
pub const MODE_ZSTD: u8 = 0;
/// The mode byte of a DNA pack.
pub const MODE_DNA: u8 = 1;
/// The mode byte of an open DNA pack.
pub const MODE_OPEN_DNA: u8 = 2;
/// The mode byte of a lone piece.
pub const MODE_PIECE: u8 = 3;

/// A part of a chunk starts at a multiple of this: whole rANS groups of whole bytes of bases.
pub(crate) const GRAIN: usize = 4 * rans::LANES;
/// Gaps and values are read side by side.
pub(crate) const WORK_LEN: usize = 2 * PIECE_WORK_LEN;

/// Whether a chunk holds zstd frames, which only decode whole. The first byte of its body tells.
pub fn has_frames(coding: Coding, body: &[u8]) -> bool {
    match coding {
        Coding::Raw | Coding::Rans => false,
        Coding::Zstd => true,
        Coding::Tagged => !matches!(body, [MODE_OPEN_DNA | MODE_PIECE, ..]),
    }
}

/// The body of a chunk, divided.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// One frame, not yet parsed.
    Zstd(&'a [u8]),
    /// Bases, case, gaps and values in frames, not yet parsed.
    Dna(&'a [u8]),
    /// Bases, case runs, gaps and values in pieces.
    OpenDna(OpenPack<'a>),
    /// One piece.
    Piece(Piece<'a>),
}

impl<'a> Content<'a> {
    /// Divides the `body` of a chunk that decodes to `len` bytes.
    pub fn parse(coding: Coding, body: &'a [u8], len: usize) -> Result<Self, Rule> {
        Ok(match (coding, body) {
            (Coding::Raw, _) => Self::Piece(Piece::Raw(body)),
            (Coding::Rans, _) => Self::Piece(Piece::Rans { body, len }),
            (Coding::Tagged, []) => return Err(Rule::L3),
            (Coding::Tagged, [MODE_DNA, rest @ ..]) => Self::Dna(rest),
            (Coding::Tagged, [MODE_OPEN_DNA, rest @ ..]) => {
                Self::OpenDna(OpenPack::parse(rest, len)?)
            }
            (Coding::Tagged, [MODE_PIECE, rest @ ..]) => Self::Piece(Piece::parse(rest, len)?),
            (Coding::Tagged, [_, frame @ ..]) | (Coding::Zstd, frame) => Self::Zstd(frame),
        })
    }
}

/// What decoding a chunk borrows.
pub(crate) struct Context<'a> {
    pub(crate) isa: Isa,
    pub(crate) zstd: Option<&'a mut dyn ZstdChunks>,
    /// `WORK_LEN` bytes.
    pub(crate) work: &'a mut [u8],
    /// Room for the frames of any one chunk, or none if the archive claims to have no frames.
    pub(crate) frames: &'a mut [u8],
    /// Whether to check the rest of a chunk after the part that is wanted.
    pub(crate) is_thorough: bool,
    /// The address that the next literals will be copied to, for prefetching.
    pub(crate) destination: Option<usize>,
}

/// Fills `out` from byte `skip`, a multiple of `GRAIN`, of a chunk that decodes to `len` bytes.
#[inline(never)] // One large function spills more, and takes more flash.
pub(crate) fn decode(
    context: &mut Context<'_>,
    coding: Coding,
    body: &[u8],
    len: usize,
    skip: usize,
    out: &mut [u8],
) -> Result<(), Fault> {
    let Context { isa, is_thorough, destination, .. } = *context;
    let check_rest = is_thorough || skip + out.len() == len;
    match Content::parse(coding, body, len)? {
        Content::Piece(piece) => {
            let mut reader = piece.reader(isa, context.work)?;
            reader.skip(skip)?;
            reader.read(out)?;
            reader.finish(check_rest)?;
        }
        Content::OpenDna(pack) => {
            pack.decode(isa, context.work, destination, skip, out, check_rest)?
        }
        content @ (Content::Zstd(bytes) | Content::Dna(bytes)) => {
            let zstd = context.zstd.as_deref_mut().ok_or(Fault::NeedsZstd)?;
            let is_pack = matches!(content, Content::Dna(_));
            zstd.decode_chunk(ChunkPart { isa, bytes, is_pack, len, skip, out }, context.frames)?;
        }
    }
    Ok(())
}
