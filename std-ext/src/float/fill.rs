//! Notices a fill value that was not declared, which would blow up a relative bound.

use std::fmt;

use apexz_core::dense::field::FloatType;

use super::ElementType;

/// Magnitudes that mark missing data by custom, and are too small for [`HUGE`].
const CUSTOMARY: [f64; 17] = [
    99.0,
    99.9,
    99.99,
    999.0,
    999.25,
    999.9,
    999.99,
    9999.0,
    9999.9,
    32767.0,
    32768.0,
    65535.0,
    99999.0,
    999_999.0,
    9.99e8,
    2_147_483_647.0,
    2_147_483_648.0,
];
/// Any value of this magnitude may be a marker, as 1e20, -1e34 and netCDF's 9.97e36 are.
pub(crate) const HUGE: f64 = 1e15;
/// A marker is reported if it makes the range, and so the bound, this many times wider.
const WIDENING: f64 = 8.0;

/// A value that looks like a marker for missing data, and that has set a relative bound.
///
/// It displays as a warning that names the value and the bound. Add how your users declare it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SuspectedFill {
    /// The value, with the digits that a user would type.
    pub value: f64,
    /// The absolute bound that it has led to.
    pub bound: f64,
    /// The bound without it, and without any such value at the other end.
    pub bound_without: f64,
}

/// Looks at the least and the greatest value of an array with the relative bound `share`.
///
/// For each that looks like a marker, `range_without` is asked for the range of the other
/// values, or `None` if there are none. The CPU's encoders do this themselves, and leave the
/// result in their [`Summary`](super::Summary).
pub fn suspect_fill<E>(
    element: ElementType,
    share: f64,
    (min, max): (f64, f64),
    mut range_without: impl FnMut(f64) -> Result<Option<(f64, f64)>, E>,
) -> Result<Option<SuspectedFill>, E> {
    let half_span = |(min, max): (f64, f64)| max / 2.0 - min / 2.0;
    // Each scan gives the end next to its marker, so a marker at the other end cannot hide it.
    let (mut rest, mut markers) = ((min, max), Vec::new());
    if is_marker(element.into(), min)
        && let Some((above, _)) = range_without(min)?
    {
        markers.push((above / 2.0 - min / 2.0, min));
        rest.0 = above;
    }
    if is_marker(element.into(), max)
        && let Some((_, below)) = range_without(max)?
    {
        markers.push((max / 2.0 - below / 2.0, max));
        rest.1 = below;
    }
    let furthest = markers.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let [wide, narrow] = [(min, max), rest].map(|range| half_span(range).max(0.0));
    Ok(furthest.filter(|_| wide >= WIDENING * narrow).map(|(_, marker)| SuspectedFill {
        value: as_typed(element, marker),
        bound: wide * share * 2.0,
        bound_without: narrow * share * 2.0,
    }))
}

impl fmt::Display for SuspectedFill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, bound, bound_without } = self;
        write!(
            f,
            "the value {value:?} looks like a fill value, and widens the bound \
             from {bound_without:.2e} to {bound:.2e}"
        )
    }
}

/// Whether `value` marks missing data by custom.
pub(crate) fn is_marker(element: FloatType, value: f64) -> bool {
    let is_customary = CUSTOMARY.iter().any(|&it| element.round(it) == value.abs());
    value.is_finite() && (is_customary || value.abs() >= HUGE)
}

/// `value` without the digits that widening it from its type has added.
pub fn as_typed(element: ElementType, value: f64) -> f64 {
    match element {
        ElementType::F32 => (value as f32).to_string().parse().unwrap_or(value),
        ElementType::F64 => value,
    }
}
