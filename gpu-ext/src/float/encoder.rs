//! Compression from device memory to device memory.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz::float::engine::{Plan, Range};
use apexz::float::{Element, Options};

use super::DeviceInput;
use super::jobs::{
    self, ATTEMPTS, EncodeJob, EncodeWork, UNFINISHED, UNIT_VALUES, Units, V2_ATTEMPT,
};
use super::range::RangeFinder;
use super::unit::{ByType, SUM_THREADS, UnitKernel};
use super::workspace::Workspace;
use crate::{Device, DeviceSlice, DeviceSliceMut, Kernel, Launch, Result, Stream, ptx};

/// The encoding kernels and their workspace, for any number of calls on one card.
///
/// It writes the bytes that [`apexz::float::compress`] writes. Inputs and outputs may have any
/// alignment, and [`apexz::float::max_compressed_len`] bytes are always enough.
#[derive(Debug)]
pub struct Encoder {
    device: Device,
    workspace: Workspace,
    ranges: RangeFinder,
    compatible: ByType<UnitKernel>,
    strict: ByType<UnitKernel>,
    holes: ByType<UnitKernel>,
    index: Kernel,
    seal: Kernel,
}

/// The jobs of one call.
pub(super) struct Batch {
    pub(super) jobs: Vec<EncodeJob>,
    pub(super) units: u32,
    pub(super) is_strict: bool,
}

impl Encoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let load = |ptx, name| UnitKernel::load(device, &ptx, name);
        let seal = ptx!("float/seal");
        Ok(Self {
            device: device.clone(),
            workspace: Workspace::new(device)?,
            ranges: RangeFinder::new(device)?,
            compatible: load(ptx!("float/encode_compatible", 75, 80), "encode_compatible")?,
            strict: load(ptx!("float/encode_strict", 75, 80), "encode_strict")?,
            holes: load(ptx!("float/encode_holes", 75, 80), "encode_holes")?,
            index: Kernel::load(device, &seal, c"index_groups")?,
            seal: Kernel::load(device, &seal, c"seal")?,
        })
    }

    /// Grows the workspace now, so that no call on one array of up to `count` values allocates.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.workspace.reserve_units(&self.device, count / UNIT_VALUES as usize)
    }

    /// Writes a file into the front of `out`, waits, and returns its length.
    pub fn compress<'a, F: Element>(
        &mut self,
        stream: &Stream,
        input: impl Into<DeviceInput<'a, F>>,
        options: &Options,
        out: DeviceSliceMut<'_>,
    ) -> Result<usize> {
        Ok(self.compress_batch(stream, [(input.into(), out)], options)?[0])
    }

    /// Writes a file for each input in one set of launches, waits, and returns their lengths.
    ///
    /// A relative bound refers to each array's own range.
    pub fn compress_batch<'a, 'b, F: Element>(
        &mut self,
        stream: &Stream,
        batch: impl IntoIterator<Item = (DeviceInput<'a, F>, DeviceSliceMut<'b>)>,
        options: &Options,
    ) -> Result<Vec<usize>> {
        let batch = self.plan(stream, &Vec::from_iter(batch), options)?;
        // SAFETY: `plan` made each job from an input and an output.
        let lengths = unsafe { self.run::<F>(stream, &batch) }?;
        let fitted = |(needed, job): (u64, &EncodeJob)| match needed {
            UNFINISHED.. => Err(Plan::too_large().into()),
            _ if needed <= job.capacity => Ok(needed as usize),
            _ => Err(DecodeError::OutputSize { needed, given: job.capacity }.into()),
        };
        lengths.into_iter().zip(&batch.jobs).map(fitted).collect()
    }

    /// Like [`compress`](Self::compress), but only queues the work, which a CUDA graph can record.
    ///
    /// The file's length goes to the one element of `length`. If that is above the length of `out`,
    /// the file did not fit; from 2⁶³ up, it is too large for FSZ's own format.
    ///
    /// A relative bound makes the call wait for the array's range first.
    pub fn enqueue<'a, F: Element>(
        &mut self,
        stream: &Stream,
        input: impl Into<DeviceInput<'a, F>>,
        options: &Options,
        out: DeviceSliceMut<'_>,
        length: DeviceSliceMut<'_, u64>,
    ) -> Result<()> {
        if length.len() != 1 {
            return Err(DecodeError::OutputSize { needed: 1, given: length.len() as u64 }.into());
        }
        let batch = self.plan(stream, &[(input.into(), out)], options)?;
        let (work, _) = self.begin(stream, &batch)?;
        // SAFETY: `plan` made the job from an input and an output, and `length` has room for one.
        unsafe { self.launch::<F>(stream, &batch, &work, 0..ATTEMPTS, length.address()) }
    }

    /// The least and greatest of the values that a relative bound with these options refers to, or
    /// `None` if there is no such value. It waits.
    pub fn range<F: Element>(
        &mut self,
        stream: &Stream,
        values: DeviceSlice<'_, F>,
        options: &Options,
    ) -> Result<Option<(f64, f64)>> {
        let Range { min, max, .. } =
            self.ranges.find(stream, &mut self.workspace, &[values], options)?[0];
        Ok((min <= max).then_some((min, max)))
    }

    fn plan<F: Element>(
        &mut self,
        stream: &Stream,
        items: &[(DeviceInput<'_, F>, DeviceSliceMut<'_>)],
        options: &Options,
    ) -> Result<Batch> {
        let (mut ranges, mut units) = (Vec::new(), Units::default());
        let (mut jobs, mut is_strict) = (Vec::with_capacity(items.len()), true);
        for (number, (input, out)) in items.iter().enumerate() {
            let plan = Plan::new(options, F::TYPE, input.shape()?, || -> Result<Range> {
                if ranges.is_empty() {
                    let arrays = Vec::from_iter(items.iter().map(|(input, _)| input.values));
                    ranges = self.ranges.find(stream, &mut self.workspace, &arrays, options)?;
                }
                Ok(ranges[number])
            })?;
            let first = &plan.attempts[0];
            let slots = jobs::slots(&first.header);
            let mut job = EncodeJob::new(units.add(input.values, UNIT_VALUES, slots)?, slots, out);
            for attempt in &plan.attempts {
                job.push(attempt, plan.header_len(&attempt.header));
            }
            let room = first.max_payload_len().checked_sub(first.header.table_len());
            job.v1_words_limit = room.map_or(0, |bytes| bytes / 4 + 1);
            job.info = plan.promise.map(|promise| promise.to_bytes()).unwrap_or_default();
            is_strict = plan.promise.is_some();
            jobs.push(job);
        }
        Ok(Batch { jobs, units: units.total(), is_strict })
    }

    /// Readies the workspace. The address is that of a spare word for each job.
    fn begin(&mut self, stream: &Stream, batch: &Batch) -> Result<(EncodeWork, u64)> {
        let (count, units) = (batch.jobs.len(), batch.units);
        let parts = self.workspace.begin(
            stream,
            &batch.jobs,
            [2 * count, units as usize, ATTEMPTS / 2, count],
        )?;
        let ([progress, links, tickets, spare], job_count) = (parts.arrays, count as u32);
        let ahead = 256;
        Ok((
            EncodeWork {
                jobs: parts.jobs,
                progress,
                links,
                tickets,
                job_count,
                units,
                ahead,
                unused: 0,
            },
            spare,
        ))
    }

    /// Runs the jobs, waits, and returns what `seal` reports for each.
    ///
    /// # Safety
    ///
    /// Each job's values and file must be device memory of the stated size.
    pub(super) unsafe fn run<F: Element>(
        &mut self,
        stream: &Stream,
        batch: &Batch,
    ) -> Result<Vec<u64>> {
        let first_attempts = batch.jobs.iter().map(|job| job.skipped.trailing_ones() as usize);
        let Some(latest) = first_attempts.max() else { return Ok(Vec::new()) };
        let (work, spare) = self.begin(stream, batch)?;
        let mut lengths = Vec::new();
        // The first attempt nearly always succeeds, so the others are not launched on spec.
        for attempts in [0..latest + 1, latest + 1..ATTEMPTS] {
            // SAFETY: the caller vouches for the jobs, and `spare` has a word for each.
            unsafe { self.launch::<F>(stream, batch, &work, attempts, spare) }?;
            lengths = self.workspace.finish(stream, spare, batch.jobs.len())?;
            if lengths.iter().all(|&length| length < UNFINISHED) {
                break;
            }
        }
        Ok(lengths)
    }

    /// Queues `attempts`, each for the jobs that are due for it, and seals the files that succeed.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run), with `work` from `begin` and a word for each job at `lengths`.
    unsafe fn launch<F: Element>(
        &self,
        stream: &Stream,
        batch: &Batch,
        work: &EncodeWork,
        attempts: std::ops::Range<usize>,
        lengths: u64,
    ) -> Result<()> {
        let last = attempts.end as u32 - 1;
        for attempt in attempts.filter(|n| batch.jobs.iter().any(|job| job.skipped >> n & 1 == 0)) {
            let encode = match attempt {
                V2_ATTEMPT => self.holes.get(F::TYPE),
                _ if batch.is_strict => self.strict.get(F::TYPE),
                _ => self.compatible.get(F::TYPE),
            };
            let shape = encode.shape(encode.resident.min(batch.units));
            // SAFETY: the caller vouches for `work`.
            unsafe { encode.kernel.launch(stream, shape, [work, &(attempt as u32)]) }?;
        }
        if batch.jobs.iter().any(|job| job.has_trailer != 0) {
            let shape = Launch { blocks: batch.units, threads: SUM_THREADS, shared: 0 };
            // SAFETY: the caller vouches for `work`.
            unsafe { self.index.launch(stream, shape, [work, &last]) }?;
        }
        let shape = Launch { blocks: work.job_count.div_ceil(32), threads: 32, shared: 0 };
        // SAFETY: the caller vouches for `work` and `lengths`.
        unsafe { self.seal.launch(stream, shape, [work, &last, &lengths]) }
    }
}
