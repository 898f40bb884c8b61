//! What the kernel for short words is given.

use crate::Isa;
use crate::dense::field::filter::Filter;
use crate::dense::field::level::Class;
use crate::dense::field::predict::Given;
use crate::dense::field::reach::Reach;
use crate::dense::field::word::{Short, Word};

/// A filter and a step, as they apply to the cells of one pass.
///
/// No sum of such small cells wraps in 32 bits. So unlike the specification it need not count from
/// the first point, and the bias passes through it, since the weights add up to 1.
pub(in crate::dense::field) struct Correction<'a> {
    pub(super) pass: &'a Class,
    pub(super) filter: &'a Filter,
    pub(in crate::dense::field) reach: Reach,
    /// The cells for 0 and for the greatest integer.
    pub(super) ends: [i16; 2],
    pub(super) residuals: Given<'a, Short>,
    pub(super) step: i16,
}

impl<'a> Correction<'a> {
    pub(in crate::dense::field) fn new(
        isa: Isa,
        pass: &'a Class,
        filter: &'a Filter,
        top: i64,
        (residuals, step): (Given<'a, Short>, u8),
    ) -> Self {
        let reach = Reach::new(isa, pass, &filter.taps, filter.len);
        let ends = [0, top].map(|it| (it - Short::BIAS) as i16);
        Self { pass, filter, reach, ends, residuals, step: step.into() }
    }
}
