//! Compression from device memory to device memory.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz::float::{Bound, Element, ElementType, Options, SuspectedFill};
use apexz::low_level::float::{OptionsExt, Plan, Range};
use apexz_core::low_level::check_output;

use super::abi::{
    self, ATTEMPTS, Encode, EncodeJob, EncodePass, EncodeWork, IndexGroups, MESSAGE_BYTES,
    SUM_THREADS, Seal, UNFINISHED, V2_ATTEMPT,
};
use super::fill;
use super::input::DeviceInput;
use super::jobs::Units;
use super::range::RangeFinder;
use super::unit::{ByType, UnitKernel};
use super::workspace::Workspace;
use crate::cuda::{Grid, Kernel, Ptr, WARP};
use crate::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Result, Stream};

/// The encoding kernels and their workspace, for any number of calls on one card.
///
/// It writes the bytes that [`apexz::float::compress`] writes. Inputs and outputs may have any
/// alignment, and [`apexz::float::max_compressed_len`] bytes are always enough.
#[derive(Debug)]
pub struct Encoder {
    workspace: Workspace,
    ranges: RangeFinder,
    compatible: ByType<UnitKernel<Encode>>,
    strict: ByType<UnitKernel<Encode>>,
    holes: ByType<UnitKernel<Encode>>,
    index: Kernel<IndexGroups>,
    seal: Kernel<Seal>,
    messages: DeviceBuffer,
    /// The jobs of the call in hand. A batch has megabytes of them, so the vector is kept.
    jobs: Vec<EncodeJob>,
    suspects: Vec<Option<SuspectedFill>>,
}

impl Encoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let load = |f32, f64| UnitKernel::encoders(device, f32, f64);
        let compatible = load(abi::encode_compatible_f32, abi::encode_compatible_f64)?;
        let strict = load(abi::encode_strict_f32, abi::encode_strict_f64)?;
        let holes = load(abi::encode_holes_f32, abi::encode_holes_f64)?;
        let blocks = [&compatible, &strict, &holes].map(|pair| pair.get(ElementType::F64).resident);
        let message_bytes = blocks.into_iter().fold(0, u32::max) * MESSAGE_BYTES;
        Ok(Self {
            workspace: Workspace::new(device)?,
            ranges: RangeFinder::new(device)?,
            compatible,
            strict,
            holes,
            messages: DeviceBuffer::new(device, message_bytes as usize)?,
            jobs: Vec::new(),
            suspects: Vec::new(),
            index: abi::index_groups(device)?,
            seal: abi::seal(device)?,
        })
    }

    /// Grows the workspace now, so that no call on one array of up to `count` values allocates.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.workspace.reserve_values(count).map(drop)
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
        self.plan(stream, &Vec::from_iter(batch), options)?;
        // SAFETY: `plan` made each job from an input and an output.
        let lengths = unsafe { self.run::<F>(stream) }?;
        let fitted = |(needed, job): (u64, &EncodeJob)| match needed {
            UNFINISHED.. => Err(Plan::too_large().into()),
            _ if needed <= job.capacity => Ok(needed as usize),
            _ => Err(DecodeError::OutputSize { needed, given: job.capacity }.into()),
        };
        lengths.into_iter().zip(&self.jobs).map(fitted).collect()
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
        check_output(1, length.len())?;
        self.plan(stream, &[(input.into(), out)], options)?;
        let work = self.begin(stream)?;
        // SAFETY: `plan` made the job from an input and an output, and `length` has room for one.
        unsafe { self.launch::<F>(stream, work, 0..ATTEMPTS, length.as_slice().ptr()) }
    }

    /// For each array of the last compression: a value that has probably made its relative bound
    /// far too wide, as in [`Summary`](apexz::float::Summary). Warn your users of it.
    pub fn suspected_fills(&self) -> &[Option<SuspectedFill>] {
        &self.suspects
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
            self.ranges.find(stream, &mut self.workspace, &[(values, *options)])?[0];
        Ok((min <= max).then_some((min, max)))
    }

    /// Fills `self.jobs`.
    fn plan<F: Element>(
        &mut self,
        stream: &Stream,
        items: &[(DeviceInput<'_, F>, DeviceSliceMut<'_>)],
        options: &Options,
    ) -> Result<()> {
        let (mut ranges, mut units, mut last_shape) = (Vec::new(), Units::default(), None);
        self.jobs.clear();
        self.suspects.clear();
        for (number, (input, out)) in items.iter().enumerate() {
            let shape = input.shape()?;
            let is_like_last = last_shape.replace(shape) == Some(shape) && ranges.is_empty();
            let job = match self.jobs.last() {
                Some(last) if is_like_last => *last,
                _ => EncodeJob::planned(&Plan::new(options, F::TYPE, shape, || -> Result<_> {
                    if ranges.is_empty() {
                        let arrays = items.iter().map(|(input, _)| (input.values, *options));
                        ranges = self.scan(stream, &Vec::from_iter(arrays))?;
                    }
                    Ok(ranges[number])
                })?),
            };
            self.jobs.push(job.on(input.values, out, &mut units)?);
        }
        self.suspects.resize(items.len(), None);
        Ok(())
    }

    /// Finds the ranges for a relative bound, and fills `self.suspects`.
    fn scan<F: Element>(
        &mut self,
        stream: &Stream,
        arrays: &[(DeviceSlice<'_, F>, Options)],
    ) -> Result<Vec<Range>> {
        let mut scan = |arrays: &_| self.ranges.find(stream, &mut self.workspace, arrays);
        let ranges = scan(arrays)?;
        if let Bound::Relative(share) = arrays[0].1.error_bound() {
            self.suspects = fill::suspects(share, arrays, &ranges, scan)?;
        }
        Ok(ranges)
    }

    /// Readies the workspace for `self.jobs`.
    fn begin(&mut self, stream: &Stream) -> Result<EncodeWork> {
        let units = self.jobs.last().map_or(0, |job| job.array.first_unit + job.array.units);
        let lengths = [2 * self.jobs.len(), units as usize, ATTEMPTS / 2];
        let (jobs, [progress, links, tickets]) =
            self.workspace.begin(stream, &self.jobs, lengths)?;
        let (progress, tickets) = (progress.cast(), tickets.cast());
        let (messages, job_count) = (self.messages.as_slice().ptr(), self.jobs.len() as u32);
        Ok(EncodeWork { jobs, progress, links, tickets, messages, job_count, units })
    }

    /// Runs one job, waits, and returns what `seal` reports.
    ///
    /// # Safety
    ///
    /// The job's values and file must be device memory of the stated size.
    pub(super) unsafe fn run_job<F: Element>(
        &mut self,
        stream: &Stream,
        job: EncodeJob,
    ) -> Result<u64> {
        self.jobs.splice(.., [job]);
        // SAFETY: `run` has this function's conditions, and gets only this job.
        Ok(unsafe { self.run::<F>(stream) }?[0])
    }

    /// Runs `self.jobs`, waits, and returns what `seal` reports for each.
    ///
    /// # Safety
    ///
    /// Each job's values and file must be device memory of the stated size.
    unsafe fn run<F: Element>(&mut self, stream: &Stream) -> Result<Vec<u64>> {
        let first_attempts = self.jobs.iter().map(|job| job.skipped.trailing_ones() as usize);
        let Some(latest) = first_attempts.max() else { return Ok(Vec::new()) };
        let work = self.begin(stream)?;
        let results = self.workspace.results(self.jobs.len())?;
        let mut lengths = Vec::new();
        // The first attempt nearly always succeeds, so the others wait until they are needed.
        for attempts in [0..latest + 1, latest + 1..ATTEMPTS] {
            // SAFETY: `work` is from `begin`, and `results` has a word for each job.
            unsafe { self.launch::<F>(stream, work, attempts, results) }?;
            self.workspace.collect(stream, self.jobs.len())?.clone_into(&mut lengths);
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
        work: EncodeWork,
        attempts: std::ops::Range<usize>,
        lengths: Ptr<u64>,
    ) -> Result<()> {
        let last_attempt = attempts.end as u32 - 1;
        for attempt in attempts.filter(|n| self.jobs.iter().any(|job| job.skipped >> n & 1 == 0)) {
            let encode = match attempt {
                V2_ATTEMPT => self.holes.get(F::TYPE),
                // FSZ's encoder has no limit on the error.
                _ if self.jobs[0].limit.bits == 0 => self.compatible.get(F::TYPE),
                _ => self.strict.get(F::TYPE),
            };
            // Much further ahead, values leave L2 again before they are used.
            let ahead = stream.device().multiprocessors();
            let pass = EncodePass { attempt: attempt as u32, spare_bytes: encode.spare, ahead };
            let grid = encode.grid(encode.resident.min(work.units));
            // SAFETY: `new` sized `messages` for the resident blocks, and the kernel writes nothing
            // past a job's `capacity`.
            unsafe { encode.kernel.launch(stream, grid, Encode { work, pass }) }?;
        }
        // SAFETY: both kernels skip a file that passes its `capacity`, and `seal` writes one length
        // for each job.
        unsafe {
            if self.jobs[0].has_trailer != 0 {
                let grid = Grid::new(work.units, SUM_THREADS);
                self.index.launch(stream, grid, IndexGroups { work, last_attempt })?;
            }
            let grid = Grid::warps(work.job_count.div_ceil(WARP));
            self.seal.launch(stream, grid, Seal { work, last_attempt, lengths: lengths.cast() })
        }
    }
}
