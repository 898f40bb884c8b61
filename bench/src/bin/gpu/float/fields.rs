//! The synthetic fields on which FSZ was measured.

use std::f64::consts::TAU;
use std::thread;

use apexz::float::Element;
use apexz::low_level::threads;
use clap::ValueEnum;

/// With `S` a sum of three waves, and `U` uniform noise in [−1, 1).
#[derive(Clone, Copy, ValueEnum)]
pub enum Field {
    /// `S`
    Smooth,
    /// `S + 0.1·U`
    Noisy,
    /// `U`
    White,
    /// `max(S − 1, 0)`
    Sparse,
}

impl Field {
    /// Fills `out`, which has the shape `dims`.
    pub fn fill<F: Element>(self, dims: [usize; 3], out: &mut [F]) {
        // Sines along the last axis are tabled; the angle sum formulas give the rest.
        let along = |turns: f64| -> Vec<_> {
            (0..dims[2]).map(|k| (TAU * turns * k as f64 / dims[2] as f64).sin_cos()).collect()
        };
        let (first, second, third) = (along(2.0), along(4.0), along(13.0));
        let fill_row = |row: usize, out: &mut [F]| {
            let u = (row / dims[1]) as f64 / dims[0] as f64;
            let v = (row % dims[1]) as f64 / dims[1] as f64;
            let height = (TAU * 2.0 * u).sin() * (TAU * 3.0 * v).cos();
            let a = (TAU * (3.0 * u + 5.0 * v)).sin_cos();
            let b = (TAU * (11.0 * u - 7.0 * v)).sin_cos();
            for (k, value) in out.iter_mut().enumerate() {
                let smooth = height * first[k].0
                    + 0.5 * (a.0 * second[k].1 + a.1 * second[k].0)
                    + 0.1 * (b.1 * third[k].1 - b.0 * third[k].0);
                let noise = noise((row * dims[2] + k) as u64);
                *value = F::from_f64(match self {
                    Self::Smooth => smooth,
                    Self::Noisy => smooth + 0.1 * noise,
                    Self::White => noise,
                    Self::Sparse => (smooth - 1.0).max(0.0),
                });
            }
        };
        let rows = (dims[0] * dims[1]).div_ceil(threads::count(0, u64::MAX));
        thread::scope(|scope| {
            for (share, out) in out.chunks_mut(rows * dims[2]).enumerate() {
                let rows = (share * rows..).zip(out.chunks_mut(dims[2]));
                scope.spawn(|| rows.for_each(|(row, out)| fill_row(row, out)));
            }
        });
    }
}

/// Output number `index` of SplitMix64 with seed 0, mapped to [−1, 1).
fn noise(index: u64) -> f64 {
    let mut z = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((z ^ (z >> 31)) >> 11) as f64 * f64::EPSILON - 1.0
}
