//! Decompression from device memory to device memory.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz_core::float::{Array, Element, Layout, Rule};

use super::DeviceArray;
use super::jobs::{DecodeJob, DecodeWork, UNIT_VALUES, Units};
use super::unit::{ByType, SUM_THREADS, UNIT_THREADS, UnitKernel};
use super::workspace::Workspace;
use crate::{Device, DeviceSliceMut, Kernel, Launch, Result, Stream, ptx};

/// The units that one CUDA block of `measure` takes.
const SPAN_UNITS: u32 = 64;

/// The decoding kernels and their workspace, for any number of calls on one card.
#[derive(Debug)]
pub struct Decoder {
    device: Device,
    workspace: Workspace,
    measure: Kernel,
    verify: Kernel,
    v1: ByType<UnitKernel>,
    v2: ByType<UnitKernel>,
    /// The files of the last call, and where their faults are.
    last: Option<(Vec<Layout>, u64)>,
}

impl Decoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let (measure, decode) = (ptx!("float/measure"), ptx!("float/decode", 75, 80));
        Ok(Self {
            device: device.clone(),
            workspace: Workspace::new(device)?,
            measure: Kernel::load(device, &measure, c"measure")?,
            verify: Kernel::load(device, &measure, c"verify_groups")?,
            v1: UnitKernel::load(device, &decode, "decode_v1")?,
            v2: UnitKernel::load(device, &decode, "decode_v2")?,
            last: None,
        })
    }

    /// Grows the workspace now, so that no call on one array of up to `count` values allocates.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.last = None;
        self.workspace.reserve_units(&self.device, count / UNIT_VALUES as usize)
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
        let (mut units, mut jobs, mut layouts) = (Units::default(), Vec::new(), Vec::new());
        for (array, out) in batch {
            jobs.push(whole_file(array, &out, &mut units)?);
            layouts.push(array.layout);
        }
        self.last = None;
        // SAFETY: each job was made from a parsed file and an output of its length.
        let faults = unsafe { self.launch::<F>(stream, &jobs, units.total()) }?;
        self.last = Some((layouts, faults));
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
        self.last = None;
        // SAFETY: the caller vouches for the job.
        let faults = unsafe { self.launch::<F>(stream, &[job], job.array.units) }?;
        Ok(self.workspace.finish::<u64>(stream, faults, 1)? == [0])
    }

    /// Queues the kernels, and returns where they leave each job's fault.
    ///
    /// # Safety
    ///
    /// Each job's values, table, records and index must be device memory of the stated size.
    unsafe fn launch<F: Element>(
        &mut self,
        stream: &Stream,
        jobs: &[DecodeJob],
        units: u32,
    ) -> Result<u64> {
        let spans = units / SPAN_UNITS + 1;
        let lengths = [jobs.len(), spans as usize, 1, units as usize + 1];
        let parts = self.workspace.begin(stream, jobs, lengths)?;
        let [faults, links, ticket, starts] = parts.arrays;
        if jobs.is_empty() {
            return Ok(faults);
        }
        let job_count = jobs.len() as u32;
        let ahead = 0;
        let work = DecodeWork {
            jobs: parts.jobs,
            faults,
            links,
            ticket,
            starts,
            job_count,
            units,
            ahead,
            unused: 0,
        };
        let value_words = size_of::<F>() as u32 / 4;
        // SAFETY: the workspace has the arrays of `work`, and the caller vouches for the jobs.
        unsafe {
            let shape = Launch { blocks: spans, threads: UNIT_THREADS, shared: 0 };
            self.measure.launch(stream, shape, [&work, &value_words])?;
            if jobs.iter().any(|job| job.index != 0) {
                let shape = Launch { blocks: units, threads: SUM_THREADS, shared: 0 };
                self.verify.launch(stream, shape, [&work])?;
            }
            for (is_v2, decode) in [(0, self.v1.get(F::TYPE)), (1, self.v2.get(F::TYPE))] {
                if jobs.iter().any(|job| job.is_v2 == is_v2) {
                    decode.kernel.launch(stream, decode.shape(units), [&work])?;
                }
            }
        }
        Ok(faults)
    }

    fn verdicts(&mut self, stream: &Stream) -> Result<Vec<Result<(), DecodeError>>> {
        let Some((layouts, faults)) = &self.last else {
            return stream.synchronize().map(|()| Vec::new());
        };
        let faults: Vec<u64> = self.workspace.finish(stream, *faults, layouts.len())?;
        Ok(faults.into_iter().zip(layouts).map(|(fault, layout)| verdict(fault, layout)).collect())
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
    Ok(DecodeJob { index: layout.index_at.map_or(0, |at| file + at), ..job })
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
