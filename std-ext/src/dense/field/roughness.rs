//! Measures how rough an array is along each axis.

use apexz_core::low_level::dense::field::{MAX_LAG, Wide, with_format};

use super::input::Input;
use super::quantiser::{MAX_STEP, Quantiser};
use super::sample::probes;
use super::tiling::Roughness;
use crate::Result;

/// The neighbouring values that are probed together.
const PROBE_LEN: usize = 8;
const DISTANCES: [u64; MAX_LAG as usize + 1] = [1, 2, 4, 8];

/// The roughness along an axis of `len` positions, which are `stride` values apart.
pub(super) fn measure(
    input: &Input<'_>,
    quantiser: &Quantiser,
    (len, stride): (u64, u64),
    level: u8,
) -> Result<Roughness> {
    let (values, most) = (input.shape().len(), if level == 1 { 256 } else { 1024 });
    let (width, middles) = probes((values / 4096).clamp(64, most) as usize, PROBE_LEN, values);
    // A neighbour that is outside the array does not count, so any will do.
    let around = |middle: u64| {
        let last = values - width as u64;
        let sides = DISTANCES
            .map(|it| [middle.saturating_sub(it * stride), last.min(middle + it * stride)]);
        [middle].into_iter().chain(sides.into_iter().flatten())
    };
    let (starts, mut buf) = (Vec::from_iter(middles.iter().copied().flat_map(around)), Vec::new());
    let bytes = input.gather(&starts, (width, 1), &mut buf)?;
    let mut integers = vec![Wide::default(); starts.len() * width];
    with_format!(input.element(), T => quantiser.integers::<T, Wide>(bytemuck::cast_slice(bytes), &mut integers));

    let mut totals = [(0.0, 0); DISTANCES.len()];
    for (start, lines) in
        middles.into_iter().zip(integers.chunks((1 + 2 * DISTANCES.len()) * width))
    {
        let (middle, sides) = lines.split_at(width);
        let (mut position, mut within) = (start / stride % len, start % stride);
        for i in 0..width {
            let sides = DISTANCES.into_iter().zip(sides.chunks(2 * width));
            for ((distance, sides), (sum, count)) in sides.zip(&mut totals) {
                let (before, middle, after) = (sides[i].0, middle[i].0, sides[width + i].0);
                let apart = distance * stride;
                let is_whole = start >= apart && start + apart + width as u64 <= values;
                let is_inside = position >= distance && position + distance < len;
                if is_whole && is_inside && before | middle | after >= 0 {
                    *sum += ((before - middle) as f64 + (after - middle) as f64).abs();
                    *count += 1;
                }
            }
            within += 1;
            if within == stride {
                (position, within) = (if position + 1 < len { position + 1 } else { 0 }, 0);
            }
        }
    }
    Ok(totals.map(|(sum, count)| (count > 0).then(|| sum / f64::from(count))))
}

/// Whether an axis with this roughness is smooth, if that can be told.
///
/// The second differences of a smooth function grow with the square of the distance.
pub(super) fn is_smooth([_, near, far, _]: Roughness) -> Option<bool> {
    Some(far? > 3.1 * near? || far? < f64::from(MAX_STEP))
}
