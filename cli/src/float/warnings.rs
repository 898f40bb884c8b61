//! The ways in which a float compression can succeed and still not do what its user meant.

use apexz::dense::field;
use apexz::float::{Input, Mode, Options, Summary, SuspectedFill};
use apexz::low_level::dense::field::Guess;
use apexz::low_level::float::Range;

use super::original::Original;
use crate::Result;
use crate::args::float::CompressArgs;
use crate::failure::About;

/// FSZ's quantiser saturates at about this many times the bound.
const FSZ_REACH: f64 = 4e9;

const TYPE_GUESSED: &str = "assumed to hold only raw little-endian values, and read as f32: \
                            if it holds anything else, it will not be restored (--type silences this)";

pub(super) fn after_field(
    args: &CompressArgs,
    original: &Original,
    summary: &field::Summary,
) -> impl Iterator<Item = String> {
    let field::Promise { bound, max_error, .. } = summary.promise;
    let derived = max_error.filter(|_| !matches!(bound, field::Bound::Absolute(_)));
    let bound = derived.map(|most| format!("--{bound} gives the absolute bound {most:e}"));
    let fill = summary.suspected_fill.map(|fill| of_fill(args, fill));
    bound.into_iter().chain(fill).chain(original.is_type_guessed(args).then(|| TYPE_GUESSED.into()))
}

/// The hint for a field that was given no shape. One that is `named` counts for more than a guess.
pub(super) fn of_shape(guess: Option<Guess>, named: Option<&str>) -> String {
    let guess = guess.map(|Guess { dims, saving }| {
        (Vec::from_iter(dims.iter().map(u64::to_string)).join("x"), saving * 100.0)
    });
    let advice = match (guess.filter(|guess| named.is_none_or(|dims| dims == guess.0)), named) {
        (Some((dims, percent)), _) => {
            format!(
                "but it looks like {dims}: --dims {dims} would save about {percent:.0}% of the size"
            )
        }
        (None, Some(dims)) => format!("but its name has a shape: give --dims {dims}"),
        (None, None) => "and no sign of more was found: if it has more, give --dims".into(),
    };
    format!("coded as one axis, {advice}")
}

pub(super) fn after_compress(
    args: &CompressArgs,
    original: &Original,
    input: &Input<'_>,
    options: &Options,
    summary: &Summary,
) -> Result<Vec<String>> {
    let mut checks = vec![
        (original.is_type_guessed(args), TYPE_GUESSED),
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
    let bound = summary.promise.map_or(summary.header.stored_bound, |promise| promise.bound);
    let bound = args.rel.map(|rel| format!("--rel {rel:e} gives the absolute bound {bound:e}"));
    let fill = summary.suspected_fill.map(|fill| of_fill(args, fill));
    let warnings = checks.into_iter().filter(|check| check.0).map(|check| check.1.to_owned());
    Ok(bound.into_iter().chain(fill).chain(warnings).collect())
}

pub(super) fn of_fill(args: &CompressArgs, fill: SuspectedFill) -> String {
    let or_drop = if args.compatible { ", and drop --compatible" } else { "" };
    format!("{fill}: declare it with --fill {:?}{or_drop}", fill.value)
}
