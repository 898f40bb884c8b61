//! Compression from device memory to device memory.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz::float::engine::{Plan, Range};
use apexz::float::{Element, ElementType, Options};

use super::DeviceInput;
use super::jobs::{
    ATTEMPTS, EncodeJob, EncodeWork, Round, UNFINISHED, UNIT_VALUES, Units, V2_ATTEMPT,
};
use super::range::RangeFinder;
use super::unit::{ByType, MESSAGE_BYTES, UnitKernel};
use super::workspace::{Parts, Workspace};
use crate::{
    Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Kernel, Launch, Result, Stream, ptx,
};

/// The threads that take the checksum of one group.
const SUM_THREADS: u32 = 128;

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
    messages: DeviceBuffer,
    /// The jobs of the call in hand. A batch has megabytes of them, so the vector is kept.
    jobs: Vec<EncodeJob>,
}

impl Encoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let load = |ptx, name| UnitKernel::encoder(device, &ptx, name);
        let compatible = load(ptx!("float/encode_compatible", 75, 80), "encode_compatible")?;
        let strict = load(ptx!("float/encode_strict", 75, 80), "encode_strict")?;
        let holes = load(ptx!("float/encode_holes", 75, 80), "encode_holes")?;
        let blocks = [&compatible, &strict, &holes].map(|pair| pair.get(ElementType::F64).resident);
        let message_bytes = blocks.into_iter().fold(0, u32::max) * MESSAGE_BYTES;
        let seal = ptx!("float/seal");
        Ok(Self {
            device: device.clone(),
            workspace: Workspace::new(device)?,
            ranges: RangeFinder::new(device)?,
            compatible,
            strict,
            holes,
            messages: DeviceBuffer::new(device, message_bytes as usize)?,
            jobs: Vec::new(),
            index: Kernel::load(device, &seal, c"index_groups")?,
            seal: Kernel::load(device, &seal, c"seal")?,
        })
    }

    /// Grows the workspace now, so that no call on one array of up to `count` values allocates.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.workspace.reserve_units(count / UNIT_VALUES as usize)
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
        if length.len() != 1 {
            return Err(DecodeError::OutputSize { needed: 1, given: length.len() as u64 }.into());
        }
        self.plan(stream, &[(input.into(), out)], options)?;
        let work = self.begin(stream)?;
        // SAFETY: `plan` made the job from an input and an output, and `length` has room for one.
        unsafe { self.launch::<F>(stream, &work, 0..ATTEMPTS, length.address()) }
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

    /// Fills `self.jobs`.
    fn plan<F: Element>(
        &mut self,
        stream: &Stream,
        items: &[(DeviceInput<'_, F>, DeviceSliceMut<'_>)],
        options: &Options,
    ) -> Result<()> {
        let (mut ranges, mut units, mut last_shape) = (Vec::new(), Units::default(), None);
        self.jobs.clear();
        for (number, (input, out)) in items.iter().enumerate() {
            let shape = input.shape()?;
            let is_like_last = last_shape.replace(shape) == Some(shape) && ranges.is_empty();
            let job = match self.jobs.last() {
                Some(last) if is_like_last => *last,
                _ => {
                    EncodeJob::planned(&Plan::new(options, F::TYPE, shape, || -> Result<Range> {
                        if ranges.is_empty() {
                            let arrays =
                                Vec::from_iter(items.iter().map(|(input, _)| input.values));
                            ranges =
                                self.ranges.find(stream, &mut self.workspace, &arrays, options)?;
                        }
                        Ok(ranges[number])
                    })?)
                }
            };
            self.jobs.push(job.on(input.values, out, &mut units)?);
        }
        Ok(())
    }

    /// Readies the workspace for `self.jobs`.
    fn begin(&mut self, stream: &Stream) -> Result<EncodeWork> {
        let units = self.jobs.last().map_or(0, |job| job.array.first_unit + job.array.units);
        let lengths = [2 * self.jobs.len(), units as usize, ATTEMPTS / 2];
        let Parts { jobs, arrays: [progress, links, tickets] } =
            self.workspace.begin(stream, &self.jobs, lengths)?;
        let (messages, job_count) = (self.messages.as_slice().address(), self.jobs.len() as u32);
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
        // SAFETY: the caller vouches for the job.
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
        let mailbox = self.workspace.mailbox(self.jobs.len())?;
        let mut lengths = Vec::new();
        // The first attempt nearly always succeeds, so the others wait until they are needed.
        for attempts in [0..latest + 1, latest + 1..ATTEMPTS] {
            // SAFETY: the caller vouches for the jobs, and the mailbox has a word for each.
            unsafe { self.launch::<F>(stream, &work, attempts, mailbox) }?;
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
        work: &EncodeWork,
        attempts: std::ops::Range<usize>,
        lengths: u64,
    ) -> Result<()> {
        let last = attempts.end as u32 - 1;
        for attempt in attempts.filter(|n| self.jobs.iter().any(|job| job.skipped >> n & 1 == 0)) {
            let encode = match attempt {
                V2_ATTEMPT => self.holes.get(F::TYPE),
                _ if self.jobs[0].is_strict() => self.strict.get(F::TYPE),
                _ => self.compatible.get(F::TYPE),
            };
            // Much further ahead, values leave L2 again before they are used.
            let ahead = self.device.multiprocessors();
            let round = Round { attempt: attempt as u32, spare_bytes: encode.spare, ahead };
            let shape = encode.shape(encode.resident.min(work.units));
            // SAFETY: the caller vouches for `work`.
            unsafe { encode.kernel.launch(stream, shape, [work, &round]) }?;
        }
        if self.jobs[0].has_trailer != 0 {
            let shape = Launch { blocks: work.units, threads: SUM_THREADS, shared: 0 };
            // SAFETY: the caller vouches for `work`.
            unsafe { self.index.launch(stream, shape, [work, &last]) }?;
        }
        let shape = Launch { blocks: work.job_count.div_ceil(32), threads: 32, shared: 0 };
        // SAFETY: the caller vouches for `work` and `lengths`.
        unsafe { self.seal.launch(stream, shape, [work, &last, &lengths]) }
    }
}
