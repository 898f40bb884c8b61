//! The ways in which a float compression can succeed and still not do what its user meant.

use apexz::float::engine::Range;
use apexz::float::{Input, Mode, Options, Summary};

use super::CompressArgs;
use super::original::Original;
use crate::Result;
use crate::failure::About;

/// FSZ's quantiser saturates at about this many times the bound.
const FSZ_REACH: f64 = 4e9;

pub(super) fn after_compress(
    args: &CompressArgs,
    original: &Original,
    input: &Input<'_>,
    options: &Options,
    summary: &Summary,
) -> Result<Vec<&'static str>> {
    let mut checks = vec![
        (args.guesses_type(original), "read as f32 values: --type says otherwise, or confirms it"),
        // Only version 2 can hold a fill value.
        (
            args.fill.is_some() && summary.header.format_version() == 1,
            "no value equals the --fill value",
        ),
    ];
    if args.compatible {
        let range = Range::of(input, &options.mode(Mode::Strict)).about(&original.name)?;
        let is_too_far = range.max.max(-range.min) > FSZ_REACH * summary.header.stored_bound;
        checks.extend([
            (range.has_special, "its NaN or infinite values are lost under --compatible"),
            (is_too_far, "its largest values miss the bound by far under --compatible"),
            (input.shape().is_fortran_order(), "--compatible stores it transposed, in C order"),
        ]);
    }
    Ok(checks.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect())
}
