//! Measures how close decoded values are to their originals.

use super::range::is_ordinary;
use super::{Element, Shape};
use crate::{Error, Result};

/// The errors of a round trip, in `f64`. Special values count only in `lost`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quality {
    /// The largest error. It is infinite if a finite value came back as NaN or an infinity.
    pub max_error: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// `max - min` of the original.
    pub range: f64,
    /// The NaN, infinite and fill values that did not come back bit for bit.
    pub lost: u64,
}

impl Quality {
    /// Compares two arrays, as far as the shorter goes.
    pub fn measure<F: Element>(original: &[F], decoded: &[F], fill: Option<f64>) -> Self {
        let fill = F::from_f64(fill.unwrap_or(f64::NAN));
        let (mut min, mut max) = (f64::INFINITY, f64::NEG_INFINITY);
        let (mut max_error, mut squares, mut count, mut lost) = (0f64, 0.0, 0u64, 0);
        for (&x, &y) in original.iter().zip(decoded) {
            if !is_ordinary(x, fill) {
                lost += u64::from(x.bits() != y.bits());
                continue;
            }
            let (x, error) = (x.into(), (x.into() - y.into()).abs());
            (min, max) = (min.min(x), max.max(x));
            max_error = if error.is_nan() { f64::INFINITY } else { max_error.max(error) };
            squares += error * error;
            count += 1;
        }
        let rmse = (squares / count.max(1) as f64).sqrt();
        Self { max_error, rmse, range: (max - min).max(0.0), lost }
    }

    /// The peak signal-to-noise ratio in dB. It is infinite without an error or without a range.
    pub fn psnr(&self) -> f64 {
        if self.range > 0.0 && self.rmse > 0.0 {
            20.0 * (self.range / self.rmse).log10()
        } else {
            f64::INFINITY
        }
    }

    /// The RMSE as a share of the range, or 0 without a range.
    pub fn nrmse(&self) -> f64 {
        if self.range > 0.0 { self.rmse / self.range } else { 0.0 }
    }
}

/// The side of a window.
const WINDOW: usize = 7;
/// The distance between windows.
const STRIDE: usize = 2;

/// The structural similarity of two arrays of this shape, as FSZ defines it.
///
/// It is the mean over windows 7 wide along each axis, placed at every second position. Slower axes
/// of length 1 are ignored, and those before the last three only repeat the windows. Special values
/// are left out of their windows. An array that no window fits is an error.
pub fn ssim<F: Element>(
    original: &[F],
    decoded: &[F],
    shape: &Shape,
    fill: Option<f64>,
) -> Result<f64> {
    if [original.len(), decoded.len()].map(|len| len as u64) != [shape.len(); 2] {
        return Err(Error::Invalid(format!("the arrays do not both have dims {shape}")));
    }
    let stored = if shape.is_fortran_order() { shape.transposed() } else { *shape };
    let mut dims = stored.dims().iter().rev().map(|&dim| dim as usize);
    let [columns, rows, layers] = [(); 3].map(|()| dims.next().unwrap_or(1));
    let [depth, height] = [layers, rows].map(|dim| if dim == 1 { 1 } else { WINDOW });
    if layers < depth || rows < height || columns < WINDOW {
        return Err(Error::Invalid(format!(
            "SSIM needs axes of at least {WINDOW}, not dims {shape}"
        )));
    }

    let fill = F::from_f64(fill.unwrap_or(f64::NAN));
    let (mut total, mut windows) = (0.0, 0u64);
    // For each column, the moments of what the current row of windows covers of it.
    let mut strips = vec![Moments::default(); columns];
    let volume = layers * rows * columns;
    for (original, decoded) in original.chunks(volume).zip(decoded.chunks(volume)) {
        for layer in (0..=layers - depth).step_by(STRIDE) {
            for row in (0..=rows - height).step_by(STRIDE) {
                strips.fill(Moments::default());
                for line in 0..depth * height {
                    let at = ((layer + line / height) * rows + row + line % height) * columns;
                    for ((strip, &x), &y) in
                        strips.iter_mut().zip(&original[at..]).zip(&decoded[at..])
                    {
                        if is_ordinary(x, fill) {
                            strip.push(x.into(), y.into());
                        }
                    }
                }
                for window in strips.windows(WINDOW).step_by(STRIDE) {
                    let moments = window.iter().fold(Moments::default(), Moments::merge);
                    if moments.count > 0.0 {
                        total += moments.similarity();
                        windows += 1;
                    }
                }
            }
        }
    }
    Ok(if windows == 0 { 1.0 } else { total / windows as f64 })
}

/// Sums over pairs of values. They are taken from `origin`, so that a large offset cancels nothing.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    origin: f64,
    x: f64,
    y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
    min: f64,
    max: f64,
}

impl Moments {
    #[inline]
    fn push(&mut self, x: f64, y: f64) {
        if self.count == 0.0 {
            (self.origin, self.min, self.max) = (x, x, x);
        }
        self.min = if x < self.min { x } else { self.min };
        self.max = if x > self.max { x } else { self.max };
        let (x, y) = (x - self.origin, y - self.origin);
        self.count += 1.0;
        self.x += x;
        self.y += y;
        self.xx += x * x;
        self.yy += y * y;
        self.xy += x * y;
    }

    fn merge(self, other: &Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { *other } else { self };
        }
        let shift = other.origin - self.origin;
        let (x, y) = (other.x + other.count * shift, other.y + other.count * shift);
        Self {
            count: self.count + other.count,
            origin: self.origin,
            x: self.x + x,
            y: self.y + y,
            xx: self.xx + other.xx + shift * (other.x + x),
            yy: self.yy + other.yy + shift * (other.y + y),
            xy: self.xy + other.xy + shift * (other.x + y),
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn similarity(&self) -> f64 {
        let (x, y) = (self.x / self.count, self.y / self.count);
        let variances = (self.xx + self.yy) / self.count - x * x - y * y;
        let covariance = self.xy / self.count - x * y;
        let (x, y) = (x + self.origin, y + self.origin);
        let range = if self.max > self.min { self.max - self.min } else { 1.0 };
        let (c1, c2) = ((0.01 * range).powi(2), (0.03 * range).powi(2));
        (2.0 * x * y + c1) * (2.0 * covariance + c2) / ((x * x + y * y + c1) * (variances + c2))
    }
}
