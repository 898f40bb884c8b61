//! What `verify` and `decompress --salvage` say about a damaged file.

use std::ops::Range;

use apexz::{DecodeError, Error, Salvage};

use crate::failure::{SALVAGE, explained, say, warn};
use crate::{Failure, Result, report};

/// The most lost ranges that a salvage lists. One tile of a field is hundreds.
const LISTED: usize = 50;

/// Lists the `damaged` ranges of an original of `size` bytes that `verify` has refused with `error`,
/// and returns the verdict.
pub(crate) fn verdict(
    error: Error,
    name: &str,
    damaged: impl FnOnce() -> apexz::Result<Vec<Range<u64>>>,
    size: u64,
    has_checksums: bool,
) -> Failure {
    let is_wrong_hash =
        matches!(&error, Error::Decode(cause) if DecodeError::rule(cause) == Some("X1"));
    let cause = match explained(error, name) {
        Failure::Damage { cause, advice } => cause + advice,
        other => return other,
    };
    let lost = match damaged() {
        Ok(ranges) => list(&ranges),
        Err(error) => return explained(error, name),
    };
    let extent = match lost {
        _ if !has_checksums => "without block checksums, not all damage can be placed".into(),
        0 if is_wrong_hash => "no checksum shows where, so any part may be wrong".into(),
        0 => "all data is still readable".into(),
        lost => format!("{lost} of {size} bytes are lost, the rest is readable{SALVAGE}"),
    };
    Failure::damage(format!("{cause}; {extent}"))
}

/// Prints the damaged `ranges`, and returns their total length.
pub(crate) fn list(ranges: &[Range<u64>]) -> u64 {
    // A closed pipe must not hide the verdict.
    let _ = report::print(&ranges.iter().map(|range| line(range) + "\n").collect::<String>());
    total(ranges)
}

/// Rewords a step that fails on damage if it `is_salvage`: the usual advice would lead in a circle.
pub(crate) fn reworded<T>(is_salvage: bool, step: Result<T>) -> Result<T> {
    step.map_err(|failure| match failure {
        Failure::Damage { cause, .. } if is_salvage => {
            Failure::Damage { cause, advice: "; no block is whole, so nothing can be salvaged" }
        }
        other => other,
    })
}

/// Lists what a salvaged original of `size` bytes lacks, and returns the verdict. `filler` stands for
/// the lost bytes.
pub(crate) fn salvage_verdict(
    salvage: &Salvage,
    name: &str,
    size: u64,
    filler: &str,
) -> Result<()> {
    let Some(cause) = &salvage.cause else {
        warn(
            name,
            (!salvage.is_verified).then_some("it has no checksums, so damage may go unseen"),
        );
        return Ok(());
    };
    // Standard output may hold the data.
    salvage.lost.iter().take(LISTED).for_each(|range| say(line(range)));
    if salvage.lost.len() > LISTED {
        say(format!("and {} more ranges", salvage.lost.len() - LISTED));
    }
    let state = if salvage.is_verified { "verified" } else { "not verified, and may be wrong" };
    Err(Failure::damage(match total(&salvage.lost) {
        0 => format!("{name}: {cause}; all {size} bytes were written, and are {state}"),
        lost => format!(
            "{name}: {cause}; {lost} of {size} bytes are lost and written as {filler}, \
             and the rest is {state}"
        ),
    }))
}

/// In the form that `get --bytes` takes.
fn line(range: &Range<u64>) -> String {
    format!("damaged {}:{}", range.start, range.end - range.start)
}

fn total(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}
