//! Measures how rough an array is along each axis.

use apexz_core::low_level::dense::field::{Format, MAX_LAG, Wide, with_format};

use super::input::Input;
use super::quantiser::Quantiser;
use super::sample::spread;
use super::tiling::Roughness;
use crate::Result;

/// The neighbouring values that are probed together.
const PROBE_LEN: usize = 8;

/// The roughness along an axis of `len` positions, which are `stride` values apart.
pub(super) fn measure(
    input: &Input<'_>,
    quantiser: &Quantiser,
    (len, stride): (u64, u64),
) -> Result<Roughness> {
    let (values, mut buf) = (input.shape().len(), Vec::new());
    let mut integers = |start: u64| {
        let (bytes, mut out) =
            (input.bytes(start, PROBE_LEN, &mut buf)?, [std::num::Wrapping(-1); PROBE_LEN]);
        with_format!(input.element(), T => {
            quantiser.integers::<T, Wide>(bytemuck::cast_slice::<_, <T as Format>::Stored>(bytes), &mut out);
        });
        Ok::<_, crate::Error>(out.map(|it| it.0))
    };
    let mut totals = [(0.0, 0); MAX_LAG as usize + 1];
    for start in spread((values / 2048).clamp(64, 1024) as usize, values) {
        let middle = integers(start)?;
        let positions: [u64; PROBE_LEN] =
            std::array::from_fn(|i| (start + i as u64) / stride % len);
        for (distance, (sum, count)) in [1, 2, 4, 8].into_iter().zip(&mut totals) {
            let apart = distance * stride;
            if start < apart || start + apart >= values {
                break;
            }
            let (before, after) = (integers(start - apart)?, integers(start + apart)?);
            for i in 0..PROBE_LEN {
                let is_inside = positions[i] >= distance && positions[i] + distance < len;
                if is_inside && before[i] | middle[i] | after[i] >= 0 {
                    *sum += ((before[i] - middle[i]) as f64 + (after[i] - middle[i]) as f64).abs();
                    *count += 1;
                }
            }
        }
    }
    Ok(totals.map(|(sum, count)| (count > 0).then(|| sum / f64::from(count))))
}
