//! Chunks of a larger array, which may be decoded, changed in part and compressed again.
//!
//! Errors cannot add up if each value either stays or moves to the nearest point of a grid that is
//! the same for every write: a value that has moved once is on the grid, and stays there.

use apexz_core::dense::field::Bound;
use apexz_core::low_level::dense::field::{Format, vectorised, with_format};

use super::compress::compress;
use super::input::Input;
use super::options::Options;
use super::range::Range;
use super::rounding::{Rounding, Steps};
use super::window::Window;
use crate::float::element::with_element;
use crate::float::fill::is_marker;
use crate::{Error, Result, float};

/// With more than one value in so many too large for the grid, it is cheaper to keep them all.
const FAR_SHARE: usize = 8;

/// The container of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChunkFormat {
    /// A field in `.apz`.
    Field,
    /// An `.fsz` file, or a field where that cannot keep to the grid.
    Fsz,
}

/// Compresses one chunk of an array, for a store that rewrites whole chunks, such as HDF5 or Zarr.
///
/// However often a value is restored and compressed again, in whatever chunk, it stays within the
/// bound of what it first was. That needs an absolute bound, and the same bound and fill value each
/// time. The price is a larger file than that of [`compress`](super::compress), above all under a
/// wide bound, and that a value may come back below the least one.
///
/// Zero returns exactly, and no value takes the other sign. No value becomes the fill value, unless
/// that is zero. A customary marker at an end of the range, such as -999, returns exactly as well.
///
/// ```
/// use apexz::dense::field::{self, Bound, ChunkFormat, Options};
///
/// let options = Options::new(Bound::Absolute(0.01));
/// let mut values: Vec<f32> = (0..1000).map(|i| (i as f32 / 50.0).sin()).collect();
/// values = field::decompress(&field::compress_chunk(&values, &options, ChunkFormat::Field)?)?;
///
/// values[0] = -7.0;
/// let chunk = field::compress_chunk(&values, &options, ChunkFormat::Field)?;
/// assert_eq!(field::decompress::<f32>(&chunk)?[1..], values[1..]);
/// # Ok::<(), apexz::Error>(())
/// ```
pub fn compress_chunk<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
    format: ChunkFormat,
) -> Result<Vec<u8>> {
    let Bound::Absolute(bound) = options.bound else {
        let why = "a chunk needs an absolute bound: any other would differ from write to write";
        return Err(Error::Invalid(why.into()));
    };
    let (input, mut buf) = (input.into(), Vec::new());
    options.validate(input.element())?;
    if input.shape().is_empty() {
        return compress(input, options);
    }
    let values = input.bytes(0, usize::MAX, &mut buf)?;
    let rounding = with_format!(input.element(), T => {
        choose::<T>(&input, bytemuck::cast_slice(values), bound, options)
    })?;
    if let (ChunkFormat::Fsz, Rounding::To { step, window }) = (format, rounding)
        && let Some(file) = as_fsz(&input, values, (step, window), options)?
    {
        return Ok(file);
    }
    compress(input, &Options { rounding: Some(rounding), ..options.clone() })
}

/// The step that suits most of the `values`, which are those of `input`.
fn choose<T: Format>(
    input: &Input<'_>,
    values: &[T::Stored],
    bound: f64,
    options: &Options,
) -> Result<Rounding> {
    let fill = options.fill.map(|fill| input.element().round(fill)).filter(|it| it.is_finite());
    let Some(Steps { fine, coarse }) = Steps::new::<T>(bound, fill) else {
        return Ok(Rounding::Never);
    };
    let everything = Window::ordinary(fill);
    let within = |window: Window| Window { except: everything.except, ..window };
    let range = Range::of(input, everything, options)?;
    let (mut step, mut window) = (fine.0, within(fine.1));
    let mut ends = range;
    if range.greatest() > window.high {
        let count = |window: Window| {
            let count = || values.iter().filter(|&&it| window.holds(T::widen(it))).count();
            vectorised(options.isa, count)
        };
        // Zeros and markers come in runs, and cost little under any step.
        let ordinary = count(Window { low: f64::MIN_POSITIVE, high: float::fill::HUGE, ..window });
        let suits = |window: Window| {
            let taken = count(Window { low: window.low.max(f64::MIN_POSITIVE), ..window });
            ordinary.saturating_sub(taken) <= ordinary / FAR_SHARE
        };
        match [fine, coarse].into_iter().find(|it| suits(within(it.1))) {
            Some(found) => (step, window) = (found.0, within(found.1)),
            None => return Ok(Rounding::Never),
        }
        ends = Range::of(input, window, options)?;
    }

    // A copy by nccopy does not declare its fill value. A chunk at an edge is then padded with
    // zeros, which always include its last value.
    let markers = [ends.min, ends.max].into_iter().filter(|&it| is_marker(input.element(), it));
    let padding = values.last().map(|&it| T::widen(it)).filter(|&it| it == 0.0 && fill.is_none());
    let mut kept = fill.into_iter().chain(markers).chain(padding);
    window.except = [(); 2].map(|()| kept.next().unwrap_or(f64::NAN));
    Ok(Rounding::To { step, window })
}

/// The `.fsz` file, if each of its values is either the original or on the grid.
fn as_fsz(
    input: &Input<'_>,
    values: &[u8],
    (step, window): (f64, Window),
    options: &Options,
) -> Result<Option<Vec<u8>>> {
    let Ok(floats) = float::Input::try_from(*input) else { return Ok(None) };
    // That encoder's first choice is a step of 127/128 of twice its bound, with a point at zero.
    let mut settings = float::Options::new(float::Bound::Absolute(step / 2.0 * (128.0 / 127.0)));
    if !window.except[0].is_nan() {
        settings = settings.fill(window.except[0]);
    }
    let file = float::compress(floats, &settings.threads(options.threads))?;
    let array = float::Array::new(&file)?.threads(options.threads);
    let is_stable = with_element!(array.header().element, F => {
        let originals = values.as_chunks().0.iter().map(|&it| F::from_le_bytes(it));
        let restored = array.to_vec::<F>()?;
        vectorised(options.isa, #[inline(always)] || is_stable(originals, &restored, step, window))
    });
    Ok(is_stable.then_some(file))
}

#[inline(always)]
fn is_stable<F: Copy + Into<f64>>(
    originals: impl Iterator<Item = F>,
    restored: &[F],
    step: f64,
    window: Window,
) -> bool {
    originals.zip(restored).fold(true, |all, (x, &y)| {
        let (x, y): (f64, f64) = (x.into(), y.into());
        let is_on_grid = (y * (1.0 / step)).round_ties_even() * step == y;
        all & ((x == y) | x.is_nan() | (window.holds(x) & is_on_grid))
    })
}
