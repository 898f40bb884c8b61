//! `verify`: every byte is checked, and the blocks that cannot be read are listed.

use std::ops::Range;

use apexz::dense::{Member, decompress_stream};
use apexz::low_level::dense::Kind;
use apexz::low_level::lossless::{ArchiveExt, Framing};
use apexz::low_level::sequence::quoted;
use apexz::{Error, ReadOptions};

use crate::args::Verify;
use crate::failure::{About, SALVAGE, explained, warn};
use crate::input::{Piped, Stored};
use crate::{Failure, Result, damage};

pub(super) const END_UNKNOWN: &str = "; the original may have been longer";

pub(crate) fn verify(stored: &Stored, args: &Verify) -> Result<()> {
    let name = &stored.origin.name;
    let cause = match check(&mut stored.piped()?, args) {
        // Nothing shows that it is damaged, and a salvage would drop what a newer version can read.
        Err(error) if is_newer(&error) => return Err(explained(error, name)),
        checked => match checked.about(name) {
            Err(Failure::Damage { cause, .. }) => cause,
            verdict => return verdict,
        },
    };
    let left = stored.archive_quietly(&args.options().salvage(true)).and_then(|archive| {
        let ranges = archive.damaged_ranges().about(name)?;
        Ok((cost(archive.members(), &ranges), ranges, archive.size()))
    });
    let (members, ranges, size) = match left {
        Err(Failure::Damage { .. }) => return Err(Failure::damage(cause)),
        left => left?,
    };
    let extent = match damage::list(&ranges) {
        0 => format!("all {size} bytes are readable"),
        lost if has_unknown_kind(stored) => format!(
            "{lost} of {size} bytes are lost or need a newer version of apexz, the rest is readable"
        ),
        lost => format!("{lost} of {size} bytes are lost, the rest is readable"),
    };
    let doubt = if knows_its_end(stored) { "" } else { END_UNKNOWN };
    Err(Failure::Damage { cause: format!("{cause}; {extent}{doubt}{members}"), advice: SALVAGE })
}

/// Names the members that have some of the `lost` bytes. In a cohort, one bad block may cost many.
fn cost(members: &[Member], lost: &[Range<u64>]) -> String {
    let is_hit = |member: &&Member| {
        let Range { start, end } = member.range();
        let next = lost.get(lost.partition_point(|it| it.end <= start));
        start < end && next.is_some_and(|it| it.start < end)
    };
    let names =
        Vec::from_iter(members.iter().filter(is_hit).map(|it| quoted(it.name().as_bytes())));
    if names.is_empty() {
        String::new()
    } else {
        format!("; the losses are in {}", names.join(", "))
    }
}

/// Like [`verify`], but it stops at the first fault.
pub(crate) fn verify_piped(piped: &mut Piped, args: &Verify) -> Result<()> {
    check(piped, args).about(&piped.origin.name)
}

fn check(piped: &mut Piped, args: &Verify) -> apexz::Result<()> {
    let checked = decompress_stream(&mut piped.reader, std::io::sink(), &args.options());
    checked.map(|warning| warn(&piped.origin.name, warning))
}

/// Whether `error` is about a sound header or block that a newer version has written.
fn is_newer(error: &Error) -> bool {
    matches!(error, Error::Decode(cause) if matches!(cause.rule(), Some("C2" | "C7")))
}

/// Whether its directories list one. A salvage passes over such blocks as it does over damage.
fn has_unknown_kind(stored: &Stored) -> bool {
    let Ok(archive) = stored.archive_quietly(&ReadOptions::new()) else { return false };
    matches!(archive.framing(), Framing::Dense(it) if Kind::unknown_ids(it.kinds()).next().is_some())
}

/// Whether the directories are intact, which alone say how long the original is.
pub(super) fn knows_its_end(stored: &Stored) -> bool {
    stored.archive_quietly(&ReadOptions::new()).is_ok()
}
