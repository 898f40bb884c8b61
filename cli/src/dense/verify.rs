//! `verify`: every byte is checked, and what a salvage would lack is listed.

use std::ops::Range;

use apexz::ReadOptions;
use apexz::dense::{Member, decompress_stream};
use apexz::low_level::sequence::quoted;

use crate::args::Verify;
use crate::failure::{About, SALVAGE, say, warn};
use crate::input::{Piped, Stored};
use crate::{Failure, Result, damage};

pub(super) const END_UNKNOWN: &str = "; the original may have been longer";

pub(crate) fn verify(stored: &Stored, args: &Verify) -> Result<()> {
    let cause = match verify_piped(&mut stored.piped()?, args) {
        Err(Failure::Damage { cause, .. }) => cause,
        verdict => return verdict,
    };
    let left = stored.archive_quietly(&args.options().salvage(true)).and_then(|archive| {
        let ranges = archive.damaged_ranges().about(&stored.origin.name)?;
        Ok((member_lines(archive.members(), &ranges), ranges, archive.size()))
    });
    let (members, ranges, size) = match left {
        Err(Failure::Damage { .. }) => return Err(Failure::damage(cause)),
        left => left?,
    };
    let extent = match damage::list(&ranges) {
        0 => format!("all {size} bytes are readable"),
        lost => format!("{lost} of {size} bytes are lost, the rest is readable"),
    };
    members.iter().for_each(say);
    let doubt = if knows_its_end(stored) { "" } else { END_UNKNOWN };
    Err(Failure::Damage { cause: format!("{cause}; {extent}{doubt}"), advice: SALVAGE })
}

/// A line for each member that has some of the `lost` bytes. In a cohort, one bad block may cost many.
fn member_lines(members: &[Member], lost: &[Range<u64>]) -> Vec<String> {
    let line = |member: &Member| {
        let Range { start, end } = member.range();
        let within = lost[lost.partition_point(|it| it.end <= start)..].iter();
        let within = within.take_while(|it| it.start < end);
        let len: u64 = within.map(|it| it.end.min(end) - it.start.max(start)).sum();
        let (name, size) = (quoted(member.name().as_bytes()), member.size());
        (len > 0).then(|| format!("member {name}: {len} of {size} bytes are lost"))
    };
    members.iter().filter_map(line).collect()
}

/// Like [`verify`], but it stops at the first fault.
pub(crate) fn verify_piped(piped: &mut Piped, args: &Verify) -> Result<()> {
    let checked = decompress_stream(&mut piped.reader, std::io::sink(), &args.options());
    let name = &piped.origin.name;
    checked.about(name).map(|warning| warn(name, warning))
}

/// Whether the directories are intact, which alone say how long the original is.
pub(super) fn knows_its_end(stored: &Stored) -> bool {
    stored.archive_quietly(&ReadOptions::new()).is_ok()
}
