//! The smallest and largest value of arrays in device memory.

#![allow(unsafe_code)]

use apexz::float::{Element, Mode, Options, engine};

use super::jobs::{self, Range, RangeJob, Units};
use super::unit::ByType;
use super::workspace::Workspace;
use crate::{Device, DeviceSlice, Kernel, Launch, Result, Stream, ptx};

const THREADS: u32 = 256;

#[derive(Debug)]
pub(super) struct RangeFinder(ByType<Kernel>);

impl RangeFinder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        ByType::load(device, &ptx!("float/range"), "range", |kernel, _| Ok(kernel)).map(Self)
    }

    /// Scans all arrays in one launch, and waits.
    pub(super) fn find<F: Element>(
        &self,
        stream: &Stream,
        workspace: &mut Workspace,
        arrays: &[DeviceSlice<'_, F>],
        options: &Options,
    ) -> Result<Vec<engine::Range>> {
        // A few waves of blocks fill the card, and keep the atomics that merge them few.
        let total: usize = arrays.iter().map(DeviceSlice::len).sum();
        let blocks = 32 * stream.device().multiprocessors() as usize;
        let span = (total / blocks).clamp(8192, 1 << 24).next_multiple_of(4096) as u32;

        let mut units = Units::default();
        let (mode, fill) = options.mode_and_fill();
        let is_strict = mode == Mode::Strict;
        let fill = jobs::constant(F::TYPE, fill.unwrap_or(f64::NAN));
        // The bits before infinity's are those of the largest finite number.
        let reach = jobs::constant(F::TYPE, f64::INFINITY) - u64::from(is_strict);
        let job = |&values| Ok(RangeJob { array: units.add(values, span.into(), 1)?, fill, reach });
        let jobs = arrays.iter().map(job).collect::<Result<Vec<_>>>()?;
        let words = jobs.len() * size_of::<Range>() / 8;
        let parts = workspace.begin(stream, &jobs, [words])?;
        let ([ranges], count) = (parts.arrays, jobs.len() as u32);
        let shape = Launch { blocks: units.total(), threads: THREADS, shared: 0 };
        // SAFETY: the workspace has the jobs and a range for each; each job describes a view.
        unsafe {
            self.0.get(F::TYPE).launch(stream, shape, [&parts.jobs, &count, &span, &ranges])
        }?;

        let found = |range: &Range| engine::Range {
            min: if is_strict || range.skips_first == 0 {
                -value_of(range.lowest)
            } else {
                f64::NAN
            },
            max: value_of(range.highest),
            has_special: is_strict && range.skips_any != 0,
        };
        Ok(bytemuck::cast_slice(workspace.fetch(stream, ranges, words)?)
            .iter()
            .map(found)
            .collect())
    }
}

/// Undoes `key_of` in `kernels/float/range.cu`.
fn value_of(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ (1 << 63) } else { !key })
}
