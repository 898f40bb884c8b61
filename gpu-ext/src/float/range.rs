//! The smallest and largest value of arrays in device memory.

#![allow(unsafe_code)]

use apexz::float::{Element, Mode, Options};
use apexz::low_level::float::{OptionsExt, Range};

use super::abi::{self, FindRange, RANGE_THREADS, RangeJob, Scalar, ValueRange};
use super::jobs::Units;
use super::unit::ByType;
use super::workspace::Workspace;
use crate::cuda::{Grid, Kernel};
use crate::{Device, DeviceSlice, Result, Stream};

#[derive(Debug)]
pub(super) struct RangeFinder(ByType<Kernel<FindRange>>);

impl RangeFinder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self(ByType(abi::range_f32(device)?, abi::range_f64(device)?)))
    }

    /// Scans all arrays in one launch, each as its options say, and waits.
    pub(super) fn find<F: Element>(
        &self,
        stream: &Stream,
        workspace: &mut Workspace,
        arrays: &[(DeviceSlice<'_, F>, Options)],
    ) -> Result<Vec<Range>> {
        // A few waves of blocks fill the card, and keep the atomics that merge them few.
        let total: usize = arrays.iter().map(|(values, _)| values.len()).sum();
        let blocks = 32 * stream.device().multiprocessors() as usize;
        let span = (total / blocks).clamp(8192, 1 << 24).next_multiple_of(4096) as u32;

        let mut units = Units::default();
        let job = |(values, options): &(_, Options)| {
            let (mode, fill) = options.mode_and_fill();
            let fill = Scalar::new(F::TYPE, fill.unwrap_or(f64::NAN));
            // The bits before infinity's are those of the largest finite number.
            let bits = Scalar::new(F::TYPE, f64::INFINITY).bits - u64::from(mode == Mode::Strict);
            Ok(RangeJob { array: units.add(*values, span, 1)?, fill, reach: Scalar { bits } })
        };
        let jobs = arrays.iter().map(job).collect::<Result<Vec<_>>>()?;
        let (job_count, words) = (jobs.len() as u32, jobs.len() * size_of::<ValueRange>() / 8);
        let (jobs, [ranges]) = workspace.begin(stream, &jobs, [words])?;
        let arguments = FindRange { jobs, job_count, span, ranges: ranges.cast() };
        // SAFETY: `begin` gave room for a range for each job, and each job describes a view.
        unsafe {
            self.0.get(F::TYPE).launch(stream, Grid::new(units.0, RANGE_THREADS), arguments)
        }?;

        let found = |(range, (_, options)): (&ValueRange, &(_, Options))| {
            let is_strict = options.mode_and_fill().0 == Mode::Strict;
            let has_min = is_strict || range.skips_first == 0;
            let min = if has_min { -value_of(range.lowest) } else { f64::NAN };
            Range {
                min,
                max: value_of(range.highest),
                has_special: is_strict && range.skips_any != 0,
            }
        };
        let ranges = bytemuck::cast_slice(workspace.fetch(stream, ranges, words)?);
        Ok(ranges.iter().zip(arrays).map(found).collect())
    }
}

/// Undoes `key_of` in `kernels/float/range.cu`.
fn value_of(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ (1 << 63) } else { !key })
}
