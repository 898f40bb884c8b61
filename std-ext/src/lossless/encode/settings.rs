//! Turns options and a sample of the input into the numbers that the encoders work from.

use std::ops::RangeInclusive;

use apexz_core::low_level::commands::MIN_MATCH;
use apexz_core::low_level::lossless::stream::{
    CHUNK_UNIT, MAX_TOKEN_CHUNK, MIN_LITERAL_CHUNK, StreamLayout,
};
use apexz_core::low_level::lossless::{Body, MAX_BLOCK_SIZE, MAX_FAST_BLOCK_SIZE};

use crate::lossless::options::{DEFAULT_LEVEL, MIN_BLOCK_SIZE, Overrides, checked};
use crate::lossless::{Options, Profile};
use crate::lz::sample::{self, Kind};
use crate::lz::{Search, TableSize, levels};
use crate::{Error, Isa, Result};

/// The settings depend on this many bytes at the start of the input, and on no others.
pub(in crate::lossless) const SAMPLE_LEN: usize = 1 << 20;

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;
/// Blocks up to this size are taken to be meant for region reads.
const REGION_BLOCK_SIZE: u32 = 128 * KIB;
/// Among long reads, whose bases cost two bits whatever the parser believes, no match is shorter.
const LONG_READ_MATCH: usize = 20;

/// Every choice that holds for a whole archive.
#[derive(Clone, Debug)]
pub(in crate::lossless) struct Settings {
    pub(in crate::lossless) block_size: u32,
    /// The version, with its stored sizes still 0.
    pub(in crate::lossless) body: Body,
    /// The decoded bytes of a chunk, for each stream.
    pub(in crate::lossless) chunk_len: [usize; 4],
    pub(in crate::lossless) literal_shape: StreamLayout,
    pub(in crate::lossless) isa: Isa,
    pub(super) flatten: bool,
    pub(super) search: Search,
    pub(super) coders: Coders,
    /// For blocks whose bases will be stored in two bits each.
    dna_search: Search,
    kind: Kind,
}

/// Which coders are tried on a chunk, and what each must save.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coders {
    /// The level at which zstd is tried on literals.
    pub(super) literal_zstd: Option<i32>,
    /// The same for the other three streams.
    pub(super) token_zstd: Option<i32>,
    /// Whether every coder gets the whole chunk, even if a sample gives it no hope.
    pub(super) is_thorough: bool,
    /// Whether the DNA pack of zstd frames is tried.
    pub(super) zstd_pack: bool,
    /// Whether literals are long reads, which get frames of their own kind.
    pub(super) splits_reads: bool,
    /// The [penalty](crate::entropy::pieces::penalty) of rANS.
    pub(super) rans_penalty: usize,
    /// The [penalty](crate::entropy::pieces::penalty) of zstd.
    pub(super) zstd_penalty: usize,
}

impl Settings {
    /// Checks `options` and fills in what they leave open. `sample` is the start of the input.
    pub(in crate::lossless) fn resolve(options: &Options, sample: &[u8]) -> Result<Self> {
        let (profile, level) = match (options.profile, options.level) {
            (Profile::Default | Profile::Fast, Some(n @ 11..=18)) => (Profile::Fast, n - 10),
            (Profile::Fast, n) => (Profile::Fast, checked("fast level", n, 1..=8)?.unwrap_or(1)),
            (profile, n) => (profile, checked("level", n, 1..=9)?.unwrap_or(DEFAULT_LEVEL)),
        };
        let (largest, min_matches) = match profile {
            Profile::Default | Profile::Open | Profile::Dense => {
                (MAX_BLOCK_SIZE, MIN_MATCH as u32..=65_535)
            }
            Profile::Fast => (MAX_FAST_BLOCK_SIZE, 4..=32),
        };
        let (tuning, kind) = (&options.tuning, Kind::of(sample));
        check(tuning, min_matches)?;
        let block_size = checked("block size", options.block_size, MIN_BLOCK_SIZE..=largest)?
            .unwrap_or(default_block_size(profile, level, kind));
        let [literals, tokens] = chunk_lens((profile, level), block_size, kind);
        let tokens = tuning.token_chunk.unwrap_or(tokens);
        let literals = tuning.literal_chunk.unwrap_or(literals);

        let coders = coders(profile, level, kind, block_size, tuning);
        let is_parts = tuning.four_part_literals == Some(true) && coders.literal_zstd.is_some();
        let effort = tuning.candidates.map_or(level, |count| 9.min(count.ilog2() as u8 + 1));
        let (search, body) = match profile {
            Profile::Default | Profile::Open | Profile::Dense => {
                (tuned(levels::general(effort), tuning), Body::Streams([0; 4]))
            }
            Profile::Fast => {
                let search = tuned(levels::fast(level), tuning);
                let body = Body::Fast { min_match: search.min_len as u32, payload: 0 };
                (search, body)
            }
        };
        let mut dna_search = levels::dna(effort);
        if coders.splits_reads {
            dna_search.require(LONG_READ_MATCH.max(dna_search.min_len));
        }
        Ok(Self {
            block_size,
            body,
            chunk_len: [literals, tokens, tokens, tokens].map(|len| len as usize),
            literal_shape: if is_parts { StreamLayout::Parts } else { StreamLayout::Tagged },
            isa: options.isa,
            flatten: tuning.flatten == Some(true),
            search,
            coders,
            dna_search: tuned(dna_search, tuning),
            kind,
        })
    }

    /// How to search `block`, in version 2.
    pub(super) fn search_for(&self, block: &[u8]) -> &Search {
        let is_packed = match self.kind {
            Kind::LongReads => self.coders.splits_reads && sample::has_long_lines(block),
            _ => sample::is_dna(block),
        };
        if is_packed && self.literal_shape == StreamLayout::Tagged {
            &self.dna_search
        } else {
            &self.search
        }
    }
}

fn default_block_size(profile: Profile, level: u8, kind: Kind) -> u32 {
    match (profile, level, kind) {
        (Profile::Fast, _, Kind::Other) => MAX_FAST_BLOCK_SIZE,
        (Profile::Fast, ..) => 64 * KIB,
        (_, 9, _) => 8 * MIB,
        (_, 8, _) => 6 * MIB,
        (_, 7, _) => 4 * MIB,
        (.., Kind::Other) => 2 * MIB,
        (.., Kind::Genome | Kind::Records) => 16 * KIB,
        // Their literals are decoded a whole chunk at a time in any case.
        (.., Kind::LongReads) => 32 * KIB,
    }
}

/// The bytes of a chunk of literals, and of one of tokens.
///
/// A read decodes a chunk from its start, so a chunk should hold a few blocks only. But the tables of
/// such chunks take most of what rANS saves on bases, so the levels for size give a genome longer ones.
/// Only those levels give large blocks long chunks too, since a GPU has just one warp for each chunk.
fn chunk_lens((profile, level): (Profile, u8), block_size: u32, kind: Kind) -> [u32; 2] {
    let usual = if kind == Kind::Genome { block_size / 8 } else { block_size / 2 };
    let longest = if level >= 5 { 256 * KIB } else { 64 * KIB };
    let tokens = usual.min(64 * KIB).max(block_size / 8).min(longest);
    let tokens = tokens.next_multiple_of(CHUNK_UNIT as u32);
    match (profile, level, kind) {
        (Profile::Default, 5.., Kind::Genome) if block_size >= 16 * KIB => {
            [256 * KIB, tokens.max(16 * KIB)]
        }
        _ => [MIN_LITERAL_CHUNK as u32, tokens],
    }
}

fn coders(profile: Profile, level: u8, kind: Kind, block_size: u32, tuning: &Overrides) -> Coders {
    let usual = [1, 1, 1, 1, 3, 3, 6, 9, 15][usize::from(level - 1)];
    let (has_zstd, is_forced) = (profile == Profile::Default, tuning.zstd_level.is_some());
    let has_zstd_literals = has_zstd && tuning.open_literals != Some(true);
    let is_for_regions = block_size <= REGION_BLOCK_SIZE;
    // The tokens of such a genome are a hundredth of its archive, and one frame among them would hold
    // up every read that needs it.
    let has_few_tokens = kind == Kind::Genome && is_for_regions && level < 5 && !is_forced;
    let has_zstd_tokens = has_zstd && tuning.rans_tokens != Some(true) && !has_few_tokens;
    Coders {
        literal_zstd: has_zstd_literals.then_some(tuning.zstd_level.unwrap_or(usual)),
        token_zstd: has_zstd_tokens.then_some(usual),
        is_thorough: is_forced || level >= 7,
        zstd_pack: is_forced || level >= 5,
        splits_reads: has_zstd_literals && kind == Kind::LongReads,
        rans_penalty: match (kind, has_zstd && !is_for_regions) {
            _ if level > DEFAULT_LEVEL => 2,
            // rANS takes about 2% off packed bases, and raw ones decode half as fast again.
            (Kind::Genome, true) => 20,
            (Kind::Genome, false) => 48,
            (_, true) => 2,
            (_, false) => 16,
        },
        // A frame cannot be decoded in part, and a region read wants only a little of each chunk.
        zstd_penalty: if is_forced {
            0
        } else if is_for_regions {
            96
        } else {
            40
        },
    }
}

fn tuned(mut search: Search, tuning: &Overrides) -> Search {
    if let Some(len) = tuning.min_match {
        search.require(len as usize);
    }
    if let Some(len) = tuning.hash_len {
        search.tables[0].len = len;
    }
    for table in &mut search.tables {
        table.bits = tuning.hash_bits.unwrap_or(table.bits);
    }
    search.max_distance = tuning.max_distance.map_or(search.max_distance, |n| n as usize);
    search.skip_shift = tuning.skip_shift.unwrap_or(search.skip_shift);
    search
}

fn check(tuning: &Overrides, min_matches: RangeInclusive<u32>) -> Result<()> {
    for (name, len, range) in [
        ("token chunk size", tuning.token_chunk, CHUNK_UNIT as u32..=MAX_TOKEN_CHUNK as u32),
        ("literal chunk size", tuning.literal_chunk, MIN_LITERAL_CHUNK as u32..=MAX_BLOCK_SIZE),
    ] {
        if let Some(len) = checked(name, len, range)?.filter(|len| len % CHUNK_UNIT as u32 != 0) {
            return Err(Error::Invalid(format!("{name} {len} is not a multiple of {CHUNK_UNIT}")));
        }
    }
    checked("minimum match", tuning.min_match, min_matches)?;
    checked("maximum distance", tuning.max_distance, 1..=u32::MAX)?;
    checked("zstd level", tuning.zstd_level, -5..=19)?;
    checked("candidate count", tuning.candidates, 1..=4096)?;
    checked("hash table bits", tuning.hash_bits, 8..=24)?;
    checked("hash length", tuning.hash_len, 4..=TableSize::MAX_LEN)?;
    checked("skip shift", tuning.skip_shift, 0..=31).map(drop)
}
