//! ACEAPEX's levels, and its environment variables that change archive bytes, as library options.
//!
//! As in ACEAPEX, a variable with a value out of range is ignored. Its speed knobs have no
//! counterpart here.

use std::ops::RangeBounds;

use apexz::lossless::{Options, Profile, ReadOptions};
use apexz::low_level::ReadOptionsExt;
use apexz::low_level::lossless::Tuning;

use super::flags::Flags;

pub(super) fn options(flags: &Flags) -> Options {
    let mut options = Options::new().threads(flags.threads());
    let is_fast =
        flags.is_fast_profile || is("AX_PROFILE", "fast") || matches!(flags.level, Some(11..=18));
    let is_open = !is_fast && is("AX_PROFILE", "open");
    options = match (is_fast, flags.level) {
        (true, Some(level @ (1..=8 | 11..=18))) => {
            options.profile(Profile::Fast).level(level as u8 % 10)
        }
        (true, _) => options.profile(Profile::Fast),
        (false, Some(1 | 3)) => options.level(1),
        (false, _) => options,
    };
    if is_open {
        options = options.profile(Profile::Open).token_chunk(16 << 10);
    }
    if !is_fast {
        options = entropy_options(options);
    }

    let largest_block = if is_fast { 1 << 20 } else { 64 << 20 };
    let shortest_matches = if is_fast { 4..=32 } else { 6..=65535 };
    if is("AX_ENC", "l1") {
        options = options.candidates(1).min_match(32);
    } else if is("AX_ENC", "chain") {
        options = options.candidates(32);
    }
    options = apply(options, number("ACEAPEX_BS", 4096..=largest_block), Options::block_size);
    options = apply(options, number("AX_HLOG", 8..=24), Options::hash_bits);
    options = apply(options, number("AX_ATT", 1..=4096), Options::candidates);
    options = apply(options, number("AX_MINL", shortest_matches), Options::min_match);
    options = apply(options, number("AX_SKIP", 0..=31), Options::skip_shift);
    options = apply(options, number("AX_MAXDIST", 1..), Options::max_distance);
    options = apply(options, is_on("AX_HASH12").then_some(12), Options::hash_len);
    apply(options, is_on("AX_NOFLAT").then_some(false), Options::flatten)
}

fn entropy_options(options: Options) -> Options {
    let literal_chunk = number::<u64>("LIT_CHUNK", ..);
    let has_parts = literal_chunk.is_some_and(|len| len < 1 << 16);
    let literal_chunk =
        literal_chunk.filter(|_| !has_parts).map(|len| len.min(64 << 20) as u32 & !4095);
    let mut options = options.four_part_literals(has_parts);
    options = options.rans_tokens(is("AX_TOK", "rans")).open_literals(is("AX_LIT", "open"));
    options = apply(options, token_chunk(), Options::token_chunk);
    options = apply(options, literal_chunk, Options::literal_chunk);
    apply(options, number("LIT_LEVEL", -5..=19), Options::zstd_level)
}

pub(super) fn read_options(flags: &Flags) -> ReadOptions {
    let options = ReadOptions::new().threads(flags.threads());
    apply(options, token_chunk().map(u64::from), ReadOptions::old_chunk_len)
}

fn token_chunk() -> Option<u32> {
    number::<u64>("FSE_CHUNK", 4096..).map(|len| len.min(16 << 20) as u32 & !4095)
}

fn apply<O, T>(options: O, value: Option<T>, set: fn(O, T) -> O) -> O {
    match value {
        Some(value) => set(options, value),
        None => options,
    }
}

fn number<T: std::str::FromStr + PartialOrd>(name: &str, range: impl RangeBounds<T>) -> Option<T> {
    std::env::var(name).ok()?.trim().parse().ok().filter(|value| range.contains(value))
}

fn is(name: &str, value: &str) -> bool {
    std::env::var_os(name).is_some_and(|set| set == value)
}

fn is_on(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|set| set != "0")
}
