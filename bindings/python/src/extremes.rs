//! The ends of a chunk's range, in which `_chunks.py` looks for markers of missing data.

use std::ops::Neg;

use apexz::float::ElementType;
use pyo3::prelude::*;

use crate::array::element;
use crate::error::{Result, invalid};
use crate::memory::Buffer;

/// Values that are compared side by side, so that the compiler can use vectors.
const LANES: usize = 16;

/// The least or greatest finite value, whether it is repeated, and the nearest other one, or
/// itself if there is none. Without finite values it is infinite.
type End = (f64, bool, f64);

/// The lower and the upper end of aligned values in this machine's byte order.
#[pyfunction]
pub fn extremes(py: Python<'_>, values: Buffer, dtype: &str) -> Result<[End; 2]> {
    let (element, bytes) = (element(dtype)?, values.bytes());
    let found = py.detach(|| match element {
        ElementType::F32 => bytemuck::try_cast_slice(bytes).map(|it| ends(it, f32::INFINITY)),
        ElementType::F64 => bytemuck::try_cast_slice(bytes).map(|it| ends(it, f64::INFINITY)),
    });
    found.map_err(|_| invalid("the values are not aligned"))
}

fn ends<F: Copy + PartialOrd + Neg<Output = F> + Into<f64>>(values: &[F], infinity: F) -> [End; 2] {
    let (low, high) = between(values, -infinity, infinity);
    let (next_low, next_high) = between(values, low, high);
    let is_repeated = |end: F| {
        let count = |part: &[F]| part.iter().map(|&x| u32::from(x == end)).sum::<u32>() as usize;
        values.chunks(1 << 20).map(count).sum::<usize>() > 1
    };
    [(low, next_low), (high, next_high)]
        .map(|(end, next)| (end.into(), is_repeated(end), next.into()))
}

/// The least value above `floor` and the greatest below `ceiling`, or else the opposite limit.
fn between<F: Copy + PartialOrd>(values: &[F], floor: F, ceiling: F) -> (F, F) {
    let lower = |low: F, x: F| if (floor < x) & (x < low) { x } else { low };
    let higher = |high: F, x: F| if (high < x) & (x < ceiling) { x } else { high };
    let (mut lows, mut highs) = ([ceiling; LANES], [floor; LANES]);
    let (rows, rest) = values.as_chunks::<LANES>();
    for row in rows {
        for lane in 0..LANES {
            lows[lane] = lower(lows[lane], row[lane]);
            highs[lane] = higher(highs[lane], row[lane]);
        }
    }
    let low = lows.iter().chain(rest).copied().fold(ceiling, lower);
    (low, highs.iter().chain(rest).copied().fold(floor, higher))
}
