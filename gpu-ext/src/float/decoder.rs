//! Decompression from device memory to device memory.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz_core::float::{Array, Element, Layout, Rule};

use super::DeviceArray;
use super::jobs::{DecodeJob, DecodeWork, UNIT_VALUES, Units};
use super::unit::{ByType, UNIT_THREADS, UnitKernel};
use super::workspace::{Parts, Workspace};
use crate::{Device, DeviceSliceMut, Kernel, Launch, Result, Stream, ptx};

/// The units that one CUDA block of `measure` takes.
const SPAN_UNITS: u32 = 64;

/// The decoding kernels and their workspace, for any number of calls on one card.
#[derive(Debug)]
pub struct Decoder {
    workspace: Workspace,
    measure: Kernel,
    v1: ByType<UnitKernel>,
    v2: ByType<UnitKernel>,
    /// The jobs and the files of the last call. A batch has many, so the vectors are kept.
    jobs: Vec<DecodeJob>,
    layouts: Vec<Layout>,
    /// Where the faults of those files are, once they are queued.
    faults: Option<u64>,
    /// Whether the workspace that held them has been replaced since.
    are_faults_lost: bool,
}

impl Decoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let (measure, decode) = (ptx!("float/measure"), ptx!("float/decode", 75, 80));
        Ok(Self {
            workspace: Workspace::new(device)?,
            measure: Kernel::load(device, &measure, c"measure")?,
            v1: UnitKernel::decoder(device, &decode, "decode_v1")?,
            v2: UnitKernel::decoder(device, &decode, "decode_v2")?,
            jobs: Vec::new(),
            layouts: Vec::new(),
            faults: None,
            are_faults_lost: false,
        })
    }

    /// Grows the workspace now, so that no call on one array of up to `count` values allocates.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let before = self.workspace.capacity();
        self.workspace.reserve_units(count / UNIT_VALUES as usize)?;
        self.are_faults_lost |= self.workspace.capacity() != before;
        Ok(())
    }

    /// Decodes all of `array` into `out`, which may have any alignment, and waits.
    ///
    /// After an error, what `out` holds is unspecified.
    pub fn decompress<F: Element>(
        &mut self,
        stream: &Stream,
        array: &DeviceArray<'_>,
        out: DeviceSliceMut<'_, F>,
    ) -> Result<()> {
        self.enqueue(stream, array, out)?;
        self.finish(stream)
    }

    /// Like [`decompress`](Self::decompress), but only queues the work, which a CUDA graph can
    /// record. Damage in the payload is reported by [`finish`](Self::finish).
    pub fn enqueue<F: Element>(
        &mut self,
        stream: &Stream,
        array: &DeviceArray<'_>,
        out: DeviceSliceMut<'_, F>,
    ) -> Result<()> {
        self.enqueue_all(stream, [(array, out)])
    }

    /// Waits for the stream, and gives the verdict on the last call's file.
    pub fn finish(&mut self, stream: &Stream) -> Result<()> {
        self.verdicts(stream)?.into_iter().try_for_each(|verdict| Ok(verdict?))
    }

    /// Decodes many arrays in one set of launches, waits, and gives the verdict on each.
    pub fn decompress_batch<'a, F: Element>(
        &mut self,
        stream: &Stream,
        batch: impl IntoIterator<Item = (&'a DeviceArray<'a>, DeviceSliceMut<'a, F>)>,
    ) -> Result<Vec<Result<(), DecodeError>>> {
        self.enqueue_all(stream, batch)?;
        self.verdicts(stream)
    }

    fn enqueue_all<'a, F: Element>(
        &mut self,
        stream: &Stream,
        batch: impl IntoIterator<Item = (&'a DeviceArray<'a>, DeviceSliceMut<'a, F>)>,
    ) -> Result<()> {
        let mut units = Units::default();
        self.faults = None;
        self.jobs.clear();
        self.layouts.clear();
        for (array, out) in batch {
            self.jobs.push(whole_file(array, &out, &mut units)?);
            self.layouts.push(array.layout);
        }
        // SAFETY: each job was made from a parsed file and an output of its length.
        self.faults = Some(unsafe { self.launch::<F>(stream, units.total()) }?);
        Ok(())
    }

    /// Runs one job, waits, and says whether it met no fault.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub(super) unsafe fn run_job<F: Element>(
        &mut self,
        stream: &Stream,
        job: DecodeJob,
    ) -> Result<bool> {
        self.faults = None;
        self.jobs.splice(.., [job]);
        // SAFETY: the caller vouches for the job.
        let faults = unsafe { self.launch::<F>(stream, job.array.units) }?;
        Ok(self.workspace.fetch(stream, faults, 1)? == [0])
    }

    /// Queues the kernels for `self.jobs`, and returns where they leave each job's fault.
    ///
    /// # Safety
    ///
    /// Each job's values, table, records and index must be device memory of the stated size.
    unsafe fn launch<F: Element>(&mut self, stream: &Stream, units: u32) -> Result<u64> {
        self.are_faults_lost = false;
        let (spans, job_count) = (units / SPAN_UNITS + 1, self.jobs.len() as u32);
        let lengths = [job_count, spans, 1, units + 1].map(|words| words as usize);
        let Parts { jobs, arrays: [faults, links, ticket, starts] } =
            self.workspace.begin(stream, &self.jobs, lengths)?;
        if job_count == 0 {
            return Ok(faults);
        }
        let work = DecodeWork { jobs, faults, links, ticket, starts, job_count, units };
        let value_words = size_of::<F>() as u32 / 4;
        // SAFETY: the workspace has the arrays of `work`, and the caller vouches for the jobs.
        unsafe {
            let shape = Launch { blocks: spans, threads: UNIT_THREADS, shared: 0 };
            self.measure.launch(stream, shape, [&work, &value_words])?;
            for (is_v2, decode) in [(0, self.v1.get(F::TYPE)), (1, self.v2.get(F::TYPE))] {
                if self.jobs.iter().any(|job| job.is_v2 == is_v2) {
                    decode.kernel.launch(stream, decode.shape(units), [&work])?;
                }
            }
        }
        Ok(faults)
    }

    fn verdicts(&mut self, stream: &Stream) -> Result<Vec<Result<(), DecodeError>>> {
        let Some(faults) = self.faults else { return stream.synchronize().map(|()| Vec::new()) };
        if self.are_faults_lost {
            return Err(crate::Error::invalid("the verdict is gone: call finish before reserve"));
        }
        let faults = self.workspace.fetch(stream, faults, self.layouts.len())?;
        Ok(faults
            .iter()
            .zip(&self.layouts)
            .map(|(&fault, layout)| verdict(fault, layout))
            .collect())
    }
}

fn whole_file<F: Element>(
    array: &DeviceArray<'_>,
    out: &DeviceSliceMut<'_, F>,
    units: &mut Units,
) -> Result<DecodeJob> {
    let (layout, header, file) = (&array.layout, array.header(), array.file.address());
    if header.element != F::TYPE {
        return Err(DecodeError::ElementType.into());
    }
    let (needed, given) = (header.shape.len(), out.len() as u64);
    if needed != given {
        return Err(DecodeError::OutputSize { needed, given }.into());
    }
    let job = DecodeJob::new(header, file + layout.table_at, header.records_len(), out, units)?;
    let index = layout.index_at.map_or(0, |at| file + at);
    Ok(DecodeJob { index, has_slack: array.has_slack.into(), ..job })
}

/// Reads a `Fault` of `kernels/float/decode.cuh`.
fn verdict(fault: u64, layout: &Layout) -> Result<(), DecodeError> {
    match fault {
        0 => Ok(()),
        1 => Err(Rule::S11.into()),
        2 => Err(Rule::S9.into()),
        3 => Err(Rule::S10.into()),
        _ => Err(Array::from_parts([][..].into(), *layout, &[]).damage(!fault)),
    }
}
