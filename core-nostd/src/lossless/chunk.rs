//! Decodes any part of one chunk, whatever its coding.

use super::dna::{DnaPack, OpenPack};
use super::piece::Piece;
use super::stream::Coding;
use super::zstd::{Frame, Zstd};
use super::{Rule, rans};
use crate::{Fault, Isa, Result};

/// The mode byte of a zstd frame. Bytes above [`MODE_PIECE`] mean the same.
pub const MODE_ZSTD: u8 = 0;
/// The mode byte of a DNA pack.
pub const MODE_DNA: u8 = 1;
/// The mode byte of an open DNA pack.
pub const MODE_OPEN_DNA: u8 = 2;
/// The mode byte of a lone piece.
pub const MODE_PIECE: u8 = 3;

/// A part of a chunk starts at a multiple of this: whole rANS groups of whole bytes of bases.
pub(super) const GRAIN: usize = 4 * rans::LANES;
/// Pieces that are not decoded straight into the output pass through a tile of this size.
pub(super) const TILE_LEN: usize = 1024;
/// What one piece needs to be read.
pub(super) const PIECE_WORK_LEN: usize = rans::TABLE_LEN + TILE_LEN;
/// Gaps and values are read side by side.
pub(super) const WORK_LEN: usize = 2 * PIECE_WORK_LEN;

/// The most that the frames of a DNA pack of `len` bytes need at once: its gaps and values.
pub(super) fn frames_len(len: u64) -> u64 {
    5 * len
}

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
    /// One frame.
    Zstd(Frame<'a>),
    /// Bases, case, gaps and values in frames.
    Dna(DnaPack<'a>),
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
            (Coding::Tagged, [MODE_DNA, rest @ ..]) => Self::Dna(DnaPack::parse(rest, len)?),
            (Coding::Tagged, [MODE_OPEN_DNA, rest @ ..]) => {
                Self::OpenDna(OpenPack::parse(rest, len)?)
            }
            (Coding::Tagged, [MODE_PIECE, rest @ ..]) => Self::Piece(Piece::parse(rest, len)?),
            (Coding::Tagged, [_, frame @ ..]) | (Coding::Zstd, frame) => {
                Self::Zstd(Frame::parse(frame, len)?)
            }
        })
    }
}

/// What decoding a chunk borrows.
pub(super) struct Tools<'a> {
    pub(super) isa: Isa,
    pub(super) zstd: Option<&'a mut dyn Zstd>,
    /// `WORK_LEN` bytes.
    pub(super) work: &'a mut [u8],
    /// Room for the frames of any one chunk, or none if the archive claims to have no frames.
    pub(super) frames: &'a mut [u8],
    /// Whether to check the rest of a chunk after the part that is wanted.
    pub(super) is_thorough: bool,
    /// The address that the next literals will be copied to, for prefetching.
    pub(super) destination: Option<usize>,
}

/// Decodes one whole chunk into `out`. `scratch` has [`whole_scratch_len`] bytes.
pub fn decode_whole(
    isa: Isa,
    zstd: &mut dyn Zstd,
    coding: Coding,
    body: &[u8],
    scratch: &mut [u8],
    out: &mut [u8],
) -> Result<()> {
    let (work, frames) = scratch.split_at_mut(WORK_LEN);
    let mut tools =
        Tools { isa, zstd: Some(zstd), work, frames, is_thorough: true, destination: None };
    Ok(decode(&mut tools, coding, body, out.len(), 0, out)?)
}

/// The scratch that [`decode_whole`] needs for chunks of up to `len` bytes.
pub fn whole_scratch_len(len: u64) -> u64 {
    WORK_LEN as u64 + frames_len(len)
}

/// Fills `out` from byte `skip`, a multiple of `GRAIN`, of a chunk that decodes to `len` bytes.
pub(super) fn decode(
    tools: &mut Tools<'_>,
    coding: Coding,
    body: &[u8],
    len: usize,
    skip: usize,
    out: &mut [u8],
) -> Result<(), Fault> {
    let check_rest = tools.is_thorough || skip + out.len() == len;
    let content = Content::parse(coding, body, len)?;
    let zstd = match tools.zstd.as_deref_mut() {
        None => Err(Fault::NeedsZstd),
        Some(_) if tools.frames.is_empty() => Err(crate::trailer::Rule::A4.into()),
        Some(zstd) => Ok(zstd),
    };
    match content {
        Content::Piece(piece) => {
            let mut reader = piece.reader(tools.isa, tools.work)?;
            reader.skip(skip)?;
            reader.read(out)?;
            reader.finish(check_rest)?;
        }
        Content::OpenDna(pack) => {
            pack.decode(tools.isa, tools.work, skip, out, check_rest, tools.destination)?
        }
        Content::Zstd(frame) if out.len() == len => zstd?.decode(&frame, out)?,
        Content::Zstd(frame) => {
            zstd?.decode(&frame, &mut tools.frames[..len])?;
            out.copy_from_slice(&tools.frames[skip..][..out.len()]);
        }
        Content::Dna(pack) => pack.decode(tools.isa, zstd?, tools.frames, skip, out)?,
    }
    Ok(())
}
