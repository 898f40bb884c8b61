//! Turns options and a sample of the input into the numbers that the encoders work from.

use std::fmt::Display;
use std::ops::RangeInclusive;

use apexz_core::lossless::format::stream::Shape;
use apexz_core::lossless::format::{MAX_BLOCK_SIZE, MAX_FAST_BLOCK_SIZE};

use crate::lossless::{Options, Profile};
use crate::{Error, Result};

/// The settings depend on this many bytes at the start of the input, and on no others.
pub(in crate::lossless) const SAMPLE_LEN: usize = 1 << 20;

/// Every choice that holds for a whole archive.
#[derive(Clone, Debug)]
pub(in crate::lossless) struct Settings {
    pub(in crate::lossless) block_size: u32,
    /// The shortest match of a version 3 archive; `None` for version 2.
    pub(in crate::lossless) fast_min_match: Option<u32>,
    /// The decoded bytes of a chunk, for each stream.
    pub(in crate::lossless) chunk_len: [usize; 4],
    pub(in crate::lossless) literal_shape: Shape,
    pub(super) profile: Profile,
}

impl Settings {
    /// Checks `options` and fills in what they leave open. `sample` is the start of the input.
    pub(in crate::lossless) fn resolve(options: &Options, _sample: &[u8]) -> Result<Self> {
        let (profile, level) = match (options.profile, options.level) {
            (Profile::Default | Profile::Fast, Some(n @ 11..=18)) => (Profile::Fast, n - 10),
            (Profile::Fast, n) => (Profile::Fast, checked("level", n, 1..=8)?.unwrap_or(1)),
            (profile, n) => (profile, checked("level", n, 1..=9)?.unwrap_or(3)),
        };
        let is_fast = profile == Profile::Fast;
        let most = if is_fast { MAX_FAST_BLOCK_SIZE } else { MAX_BLOCK_SIZE };
        let is_parts = options.tuning.four_part_literals && profile == Profile::Default;
        Ok(Self {
            block_size: checked("block size", options.block_size, 4096..=most)?.unwrap_or(1 << 18),
            fast_min_match: is_fast.then(|| [16, 12, 8, 5][usize::from(level - 1) % 4]),
            chunk_len: [1 << 16; 4],
            literal_shape: if is_parts { Shape::Parts } else { Shape::Tagged },
            profile,
        })
    }
}

/// `value`, unless it is outside `range`.
fn checked<T>(name: &str, value: Option<T>, range: RangeInclusive<T>) -> Result<Option<T>>
where
    T: Copy + Display + PartialOrd,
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
