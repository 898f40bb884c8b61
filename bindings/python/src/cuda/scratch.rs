//! How much scratch a call on a resident archive gets.

use apexz::float::Selection;
use apexz_gpu::lossless::Plan;

use crate::error::Result;

/// A range that would need more scratch than this is decoded in several passes.
pub(super) const SCRATCH_BUDGET: usize = 1 << 30;

pub(super) fn selection_scratch_len(plan: &Plan, part: &Selection) -> Result<usize> {
    Ok(plan.selection_scratch_len(part)?.min(SCRATCH_BUDGET.max(plan.min_scratch_len())))
}
