//! What a caller can choose about an archive.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use apexz_core::low_level::WithIsa;

use crate::{Error, Isa, Result};

pub(crate) const DEFAULT_LEVEL: u8 = 3;
pub(crate) const MIN_BLOCK_SIZE: u32 = 4 << 10;

/// Which parts of the format an archive uses, and so what can decode it and how fast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The smallest archives: each chunk is raw, rANS, a DNA pack or a zstd frame.
    #[default]
    Default,
    /// No zstd frames. It decodes with no allocator, and fastest on a GPU.
    Open,
    /// No entropy coding. It decodes fastest on a CPU, at about the size of lz4.
    Fast,
    /// The `.apz` container in place of `.aet`. It is smallest for reads, is written in one pass, and
    /// decodes with no allocator. ACEAPEX cannot read it.
    Dense,
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Default => "default",
            Self::Open => "open",
            Self::Fast => "fast",
            Self::Dense => "dense",
        })
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [Self::Default, Self::Open, Self::Fast, Self::Dense];
        all.into_iter().find(|profile| profile.to_string() == name).ok_or_else(|| {
            Error::Invalid(format!("profile '{name}' is none of default, open, fast and dense"))
        })
    }
}

/// How to compress. Whatever is left unset is chosen from the input's first mebibyte.
///
/// A value out of range is reported by the call that compresses, as [`Error::Invalid`].
///
/// ```
/// use apexz::lossless::{Options, Profile};
///
/// let options = Options::new().profile(Profile::Open).level(6).block_size(64 << 10);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) profile: Profile,
    pub(crate) level: Option<u8>,
    pub(crate) block_size: Option<u32>,
    pub(crate) threads: usize,
    pub(crate) isa: Isa,
    pub(crate) trailer: bool,
    pub(crate) sequence_index: bool,
    pub(super) tuning: Overrides,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            profile: Profile::Default,
            level: None,
            block_size: None,
            threads: 0,
            isa: Isa::best(),
            trailer: true,
            sequence_index: true,
            tuning: Overrides::default(),
        }
    }
}

impl Options {
    /// The default profile at its default level, on every core.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the profile.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Sets how hard to try: 1 to 9 (default 3), or 1 to 8 in the fast profile (default 1).
    ///
    /// Levels 11 to 18 stand for the fast profile's 1 to 8.
    pub fn level(self, level: u8) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Sets the bytes of input in a block: 4 KiB to 64 MiB, or to 1 MiB in the fast profile.
    ///
    /// A read decodes whole blocks, and a match cannot leave its block. So small blocks make
    /// region reads quick, and large ones make the archive small.
    pub fn block_size(self, bytes: u32) -> Self {
        Self { block_size: Some(bytes), ..self }
    }

    /// Sets the number of threads. The default, 0, is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets whether to write the trailer, whose checksums verify region reads. On by default.
    ///
    /// The dense profile always has checksums.
    pub fn trailer(self, trailer: bool) -> Self {
        Self { trailer, ..self }
    }

    /// Sets whether to index FASTA and FASTQ input by name, in the trailer. On by default.
    pub fn sequence_index(self, sequence_index: bool) -> Self {
        Self { sequence_index, ..self }
    }
}

impl WithIsa for Options {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}

/// `value`, unless it is outside `range`.
pub(crate) fn checked<T>(
    name: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<Option<T>>
where
    T: Copy + fmt::Display + PartialOrd,
{
    match value {
        Some(value) if !range.contains(&value) => Err(Error::Invalid(format!(
            "{name} {value} is out of range: it must be from {} to {}",
            range.start(),
            range.end()
        ))),
        _ => Ok(value),
    }
}

/// Declares [`Tuning`], with a setter for each row, and the [`Overrides`] that they fill in.
macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// Settings that override what the profile and level would choose. Each serves a variable
        /// of the drop-in `aceapex` command.
        pub trait Tuning {
            $($(#[$doc])* fn $name(self, value: $type) -> Options;)*
        }

        #[derive(Clone, Copy, Debug, Default)]
        pub(super) struct Overrides {
            $(pub(super) $name: Option<$type>,)*
        }

        impl Tuning for Options {
            $(fn $name(mut self, value: $type) -> Self {
                self.tuning.$name = Some(value);
                self
            })*
        }
    };
}

tuning! {
    /// `FSE_CHUNK`: a multiple of 4 KiB, up to 16 MiB.
    token_chunk: u32,
    /// `LIT_CHUNK`: a multiple of 4 KiB, from 64 KiB to 64 MiB.
    literal_chunk: u32,
    /// `LIT_CHUNK` under 64 KiB: four zstd frames hold all literals. Open literals override it.
    four_part_literals: bool,
    /// `AX_TOK=rans`: no zstd frames in the token streams.
    rans_tokens: bool,
    /// `AX_LIT=open`: no zstd frames in the literal stream.
    open_literals: bool,
    /// `LIT_LEVEL`: -5 to 19. Every literal chunk is tried at this zstd level; the smallest form wins.
    zstd_level: i32,
    /// `AX_ATT`, `AX_ENC`: 1 to 4096. Version 2 searches as at level 1 + log2(`value`).
    candidates: u32,
    /// `AX_HLOG`: the matcher's table has 2 to this power slots, 8 to 24.
    hash_bits: u32,
    /// `AX_HASH12`: the bytes that the matcher hashes, 4 to 32.
    hash_len: u32,
    /// `AX_MINL`: the shortest match, 6 to 65,535, or 4 to 32 in the fast profile. Values above 256
    /// act as 256.
    min_match: u32,
    /// `AX_MAXDIST`: the longest distance, at least 1.
    max_distance: u32,
    /// `AX_SKIP`: the matcher's stride grows by one for each 2 to this power literals, 0 to 31.
    skip_shift: u32,
    /// `AX_NOFLAT`: whether a match of a match is pointed at the bytes that both came from.
    flatten: bool,
}
