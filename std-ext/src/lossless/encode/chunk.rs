//! Chooses how to code each chunk: by its size, and by what it will take to decode.

use apexz_core::low_level::bytes::put;
use apexz_core::low_level::lossless::chunk::{
    MODE_DNA, MODE_OPEN_DNA, MODE_PIECE, MODE_ZSTD, PIECE_RANS, PIECE_RAW,
};
use apexz_core::low_level::lossless::stream::{Coding, LIT, StreamLayout};

use super::dna;
use super::frames::Frames;
use super::settings::{Coders, Settings};
use crate::entropy::pieces::{Choice, Pieces, penalty};
use crate::entropy::{count, entropy};
use crate::lz::sample;
use crate::{Result, memory};

/// The [`penalty`] of zstd frames that are nearly all literals.
const HUFFMAN_PENALTY: usize = 8;
/// About what a frame spends on its header and its Huffman table.
const TABLE_ALLOWANCE: usize = 48;
/// The buffers of all coders together take at most this many times the chunk.
const BUFFERS: usize = 16;

/// What a chunk became.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lossless) struct Coded {
    pub(in crate::lossless) coding: Coding,
    /// Whether the body holds a zstd frame.
    pub(in crate::lossless) has_zstd: bool,
}

/// Entropy-codes chunks. A chunk's bytes depend on it, its stream and the settings alone.
pub(in crate::lossless) struct ChunkEncoder {
    is_parts: bool,
    coders: Coders,
    pieces: Pieces,
    frames: Frames,
    dna: dna::Split,
    /// One part of a DNA pack, before it is coded.
    part: Vec<u8>,
    cheapest: Cheapest,
    /// The longest chunk so far. The buffers have had room to grow to it.
    longest: usize,
}

/// The cheapest body so far, among those that must be written before their size is known.
#[derive(Default)]
struct Cheapest {
    /// Empty while there is none.
    best: Vec<u8>,
    cost: usize,
    has_zstd: bool,
    /// Where the next one is written.
    candidate: Vec<u8>,
}

impl Cheapest {
    /// Keeps `candidate` if it is the cheapest yet, and makes room for the next.
    fn offer(&mut self, cost: usize, has_zstd: bool) {
        if cost < self.cost {
            (self.cost, self.has_zstd) = (cost, has_zstd);
            std::mem::swap(&mut self.best, &mut self.candidate);
        }
        self.candidate.clear();
    }
}

impl ChunkEncoder {
    pub(in crate::lossless) fn new(settings: &Settings) -> Self {
        Self {
            is_parts: settings.literal_shape == StreamLayout::Parts,
            coders: settings.coders,
            pieces: Pieces::new(settings.isa, settings.coders.rans_penalty),
            frames: Frames::default(),
            dna: dna::Split::default(),
            part: Vec::new(),
            cheapest: Cheapest::default(),
            longest: 0,
        }
    }

    /// Appends the body for `data`, a chunk of stream number `which`.
    pub(in crate::lossless) fn encode(
        &mut self,
        which: usize,
        data: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<Coded> {
        let level = if which == LIT { self.coders.literal_zstd } else { self.coders.token_zstd };
        if which == LIT && self.is_parts {
            self.frames.append(data, level.expect("four parts need zstd"), out)?;
            return Ok(Coded { coding: Coding::Zstd, has_zstd: true });
        }
        memory::reserve(out, data.len() + 1024)?;
        if data.len() > self.longest {
            memory::require_headroom(BUFFERS * data.len())?;
            self.longest = data.len();
        }
        self.cheapest.best.clear();
        self.cheapest.cost = data.len();
        let is_packed = which == LIT && self.try_sequence_forms(data)?;
        // No other form of DNA gets near a pack that is this small, unless matches were missed.
        let is_settled =
            is_packed && self.cheapest.cost < data.len() / 32 * 9 && !self.coders.is_thorough;
        if !is_settled {
            let plain = self.pieces.choose(data, &count(data));
            if let Some(level) = level
                && (self.coders.is_thorough || !is_packed && self.is_promising(data, level)?)
            {
                self.cheapest.candidate.extend((which == LIT).then_some(MODE_ZSTD));
                let size = self.frames.append(data, level, &mut self.cheapest.candidate)?;
                self.cheapest.offer(size + penalty(self.coders.zstd_penalty, data.len()), true);
            }
            if plain.cost <= self.cheapest.cost {
                let coding = if which == LIT {
                    out.push(MODE_PIECE);
                    append_piece(&mut self.pieces, data, &plain, out);
                    Coding::Tagged
                } else if self.pieces.append_body(data, &plain, out) {
                    Coding::Rans
                } else {
                    Coding::Raw
                };
                return Ok(Coded { coding, has_zstd: false });
            }
        }
        out.extend_from_slice(&self.cheapest.best);
        let coding = if which == LIT { Coding::Tagged } else { Coding::Zstd };
        Ok(Coded { coding, has_zstd: self.cheapest.has_zstd })
    }

    /// Tries the forms that are made for bases, and says whether any applied.
    fn try_sequence_forms(&mut self, literals: &[u8]) -> Result<bool> {
        let is_dna = sample::is_dna(literals);
        if is_dna {
            self.try_open_pack(literals)?;
            if let Some(level) = self.coders.literal_zstd.filter(|_| self.coders.zstd_pack) {
                self.try_zstd_pack(level)?;
            }
        }
        let is_reads = self.coders.splits_reads && sample::has_long_lines(literals);
        if is_reads {
            self.cheapest.candidate.push(MODE_ZSTD);
            let size = self.frames.append_reads(literals, &mut self.cheapest.candidate)?;
            self.cheapest.offer(size + penalty(HUFFMAN_PENALTY, literals.len()), true);
        }
        Ok(is_dna || is_reads)
    }

    /// Whether zstd does well enough on the middle eighth of `data` to be given all of it.
    fn is_promising(&mut self, data: &[u8], level: i32) -> Result<bool> {
        let len = (data.len() / 8).max(data.len().min(2048));
        let sample = &data[(data.len() - len) / 2..][..len];
        let size = self.frames.append(sample, level, &mut self.cheapest.candidate)?;
        self.cheapest.candidate.clear();
        // The sample has less to match and bears a whole table, so it gets off with half the penalty.
        Ok(size + penalty(self.coders.zstd_penalty / 2, len)
            < entropy(&count(sample)) + TABLE_ALLOWANCE)
    }

    /// Tries mode 2.
    fn try_open_pack(&mut self, letters: &[u8]) -> Result<()> {
        let Self { pieces, dna, part, cheapest, .. } = self;
        let out = &mut cheapest.candidate;
        let counts = dna.split(pieces.isa, letters);
        part.clear();
        dna.case_runs(part);
        let runs_len = part.len();
        dna.leb_gaps(part);
        let (runs, gaps) = part.split_at(runs_len);

        out.push(MODE_OPEN_DNA);
        out.extend(
            [dna.values.len(), runs.len(), gaps.len()]
                .iter()
                .flat_map(|&n| (n as u32).to_le_bytes()),
        );
        let mut cost = out.len() + 16;
        append_four(out, |i, out| {
            let bytes = [&dna.bases, runs, gaps, &dna.values][i];
            let choice = pieces.choose(bytes, &if i == 0 { counts } else { count(bytes) });
            append_piece(pieces, bytes, &choice, out);
            cost += choice.cost;
            Ok(())
        })?;
        // Unlike the size, the cost rests on estimates.
        cheapest.offer(cost.max(cheapest.candidate.len()), false);
        Ok(())
    }

    /// Tries mode 1, from the parts that mode 2 left.
    fn try_zstd_pack(&mut self, level: i32) -> Result<()> {
        let Self { frames, dna, part, cheapest, .. } = self;
        let out = &mut cheapest.candidate;
        out.push(MODE_DNA);
        out.extend((dna.values.len() as u32).to_le_bytes());
        append_four(out, |i, out| {
            part.clear();
            match i {
                0 => part.extend_from_slice(&dna.bases),
                1 => dna.case_bits(part),
                2 => dna.wide_gaps(part),
                _ => part.extend_from_slice(&dna.values),
            }
            if !part.is_empty() {
                frames.append(part, level, out)?;
            }
            Ok(())
        })?;
        cheapest.offer(cheapest.candidate.len() + penalty(HUFFMAN_PENALTY, dna.bases.len()), true);
        Ok(())
    }
}

/// Appends a piece: nothing for no bytes, or else a byte that names the body, and the body.
fn append_piece(pieces: &mut Pieces, data: &[u8], choice: &Choice, out: &mut Vec<u8>) {
    if !data.is_empty() {
        let start = out.len();
        out.push(PIECE_RAW);
        if pieces.append_body(data, choice, out) {
            out[start] = PIECE_RANS;
        }
    }
}

/// Appends four sizes, and then the four parts that `append` writes.
fn append_four(
    out: &mut Vec<u8>,
    mut append: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let sizes = out.len();
    out.extend([0; 16]);
    for i in 0..4 {
        let start = out.len();
        append(i, out)?;
        let size = (out.len() - start) as u32;
        put(out, sizes + 4 * i, size.to_le_bytes());
    }
    Ok(())
}
