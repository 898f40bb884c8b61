//! Notices fill values that were not declared, as the CPU's encoder does.

use std::convert::Infallible;

use apexz::float::{Element, Mode, Options, SuspectedFill};
use apexz::low_level::float::{Range, suspect_fill};

use crate::{DeviceSlice, Result};

/// The suspect in each array, whose range has set the relative bound `share`.
///
/// A first round only notes which values are in doubt, so that one `scan` serves the whole batch.
pub(super) fn suspects<'a, F: Element>(
    share: f64,
    arrays: &[(DeviceSlice<'a, F>, Options)],
    ranges: &[Range],
    scan: impl FnOnce(&[(DeviceSlice<'a, F>, Options)]) -> Result<Vec<Range>>,
) -> Result<Vec<Option<SuspectedFill>>> {
    let find = |range: &Range, without: &mut dyn FnMut(f64) -> Option<(f64, f64)>| {
        let without = |fill| Ok::<_, Infallible>(without(fill));
        let Ok(suspect) = suspect_fill(F::TYPE, share, (range.min, range.max), without);
        suspect
    };
    let (mut doubts, mut firsts) = (Vec::new(), Vec::new());
    for (&(values, options), range) in arrays.iter().zip(ranges) {
        firsts.push(doubts.len());
        find(range, &mut |fill| {
            doubts.push((values, options.mode(Mode::Strict).fill(fill)));
            None
        });
    }
    let rests = if doubts.is_empty() { Vec::new() } else { scan(&doubts)? };
    let judge = |(range, first): (_, usize)| {
        let mut rests = rests[first..].iter();
        find(range, &mut |_| {
            rests.next().map(|it| (it.min, it.max)).filter(|(min, max)| min <= max)
        })
    };
    Ok(ranges.iter().zip(firsts).map(judge).collect())
}
