//! How hard the fitting tries, by the level and by the size of the array.

use apexz_core::low_level::dense::field::TIERS;

/// Whether ghosts are sloped, and the steps. Smooth data gains from exact coarse levels.
pub(super) type Preset = (bool, [u8; TIERS]);
const ROUGH: Preset = (false, [32; TIERS]);
const SMOOTH: Preset = (true, [32, 30, 26, 24, 20]);

/// Up to this many values, such as a chunk of Zarr, fitting must take less time than coding.
const SMALL: u64 = 1 << 19;
/// Below this many, a quick fit has too few points to beat the fixed filters.
const TINY: u64 = 1 << 16;
/// The values of the least array whose share of points suffices for smooth data.
const ENOUGH: f64 = (1 << 18) as f64;

pub(super) struct Effort {
    /// The values of the sample.
    pub(super) values: u64,
    /// Each is tried on the sample.
    pub(super) presets: Vec<Preset>,
    /// The most points that a filter of the finest level is fitted to, or 0 for fixed filters.
    pub(super) points: usize,
    /// Whether fewer taps and fewer tables are weighed, on fewer points.
    pub(super) is_quick: bool,
    /// There is one point for so many values, in a pass that has all of the array's.
    sparseness: f64,
}

impl Effort {
    /// For an array of `len` values, of which it may be known whether it `is_smooth`.
    pub(super) fn of(level: u8, len: u64, is_smooth: Option<bool>, is_exact: bool) -> Self {
        let level = if level <= 5 && len < TINY { 1 } else { level };
        let is_quick = level == 1 || level <= 5 && len <= SMALL;
        let (values, points) = match level {
            1 => (150_000, 0),
            2 => (300_000, 2000),
            3..=5 => (600_000, 6000),
            _ => (2_000_000, 16_000),
        };
        let mut presets = match (level, is_smooth) {
            (6.., _) => vec![
                SMOOTH,
                ROUGH,
                (true, ROUGH.1),
                (false, SMOOTH.1),
                (true, [32, 26, 20, 16, 12]),
            ],
            (3.., _) if !is_quick => vec![SMOOTH, ROUGH],
            (2.., Some(false)) => vec![ROUGH],
            _ => vec![SMOOTH],
        };
        if is_exact {
            presets.truncate(2);
            presets.iter_mut().for_each(|preset| preset.1 = [1; TIERS]);
        }
        let sparseness = match (is_quick, is_smooth) {
            (false, _) => 30.0,
            (true, Some(false)) => 110.0,
            // A filter from too few points does worse than the cubic, which suits smooth data well.
            (true, _) => 110.0 * (len as f64 / ENOUGH).clamp(0.5, 1.0),
        };
        Self {
            values: if is_quick { values.min(len / 8) } else { values },
            presets,
            points,
            is_quick,
            sparseness,
        }
    }

    /// The points to fit a pass of this `level` to, if it has `own` of the array's `len`.
    ///
    /// Too few points cost a share of the pass's bits, so the sum is least if they go with its root.
    pub(super) fn points_for(&self, level: usize, own: f64, len: u64) -> usize {
        let wanted = (own * len as f64).sqrt() / self.sparseness;
        (wanted as usize).min(self.points / if level == 0 { 1 } else { 2 })
    }
}
