//! Tells the values that are coded from the exceptions.

/// Which values count. NaN never does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Window {
    /// The least magnitude and the greatest.
    pub(super) low: f64,
    pub(super) high: f64,
    /// Values that do not count either, or NaN.
    pub(super) except: [f64; 2],
}

impl Window {
    /// Every finite value but `fill`.
    pub(super) fn ordinary(fill: Option<f64>) -> Self {
        Self { low: 0.0, high: f64::MAX, except: [fill.unwrap_or(f64::NAN), f64::NAN] }
    }

    #[inline(always)]
    pub(super) fn holds(&self, value: f64) -> bool {
        let is_inside = (value.abs() >= self.low) & (value.abs() <= self.high);
        is_inside & (value != self.except[0]) & (value != self.except[1])
    }
}
