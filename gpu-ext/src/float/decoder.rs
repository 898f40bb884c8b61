//! Decompression from device memory to device memory.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz_core::float::{Array, Element, Rule};
use apexz_core::low_level::check_output;
use apexz_core::low_level::float::{ArrayExt, HeaderExt, Layout};

use super::abi::{self, Decode, DecodeJob, DecodeWork, Fault, Measure, SPAN_UNITS, UNIT_THREADS};
use super::array::DeviceArray;
use super::jobs::Units;
use super::unit::{ByType, UnitKernel};
use super::workspace::Workspace;
use crate::cuda::{Grid, Kernel, Ptr};
use crate::{Device, DeviceSliceMut, Error, Result, Stream};

/// The decoding kernels and their workspace, for any number of calls on one card.
#[derive(Debug)]
pub struct Decoder {
    workspace: Workspace,
    measure: Kernel<Measure>,
    v1: ByType<UnitKernel<Decode>>,
    v2: ByType<UnitKernel<Decode>>,
    /// The jobs and the files of the last call. A batch has many, so the vectors are kept.
    jobs: Vec<DecodeJob>,
    layouts: Vec<Layout>,
    /// Where the faults of those files are, once they are queued.
    faults: Option<Ptr<u64>>,
    /// Whether the workspace that held them has been replaced since.
    are_faults_lost: bool,
}

impl Decoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            workspace: Workspace::new(device)?,
            measure: abi::measure(device)?,
            v1: UnitKernel::decoders(device, abi::decode_v1_f32, abi::decode_v1_f64)?,
            v2: UnitKernel::decoders(device, abi::decode_v2_f32, abi::decode_v2_f64)?,
            jobs: Vec::new(),
            layouts: Vec::new(),
            faults: None,
            are_faults_lost: false,
        })
    }

    /// Grows the workspace now, so that no call on one array of up to `count` values allocates.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.are_faults_lost |= self.workspace.reserve_values(count)?;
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
        match self.verdicts(stream)?[0] {
            Err(damage @ DecodeError::Checksum { start, .. }) => {
                Err(array.diagnose::<F>(stream, start).unwrap_or(damage).into())
            }
            verdict => Ok(verdict?),
        }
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
        // SAFETY: `Layout` has found each table and index inside its file, and `whole_file` has
        // checked the length of each output.
        self.faults = Some(unsafe { self.launch::<F>(stream, units.0) }?);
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
        // SAFETY: `launch` has this function's conditions, and gets only this job.
        let faults = unsafe { self.launch::<F>(stream, job.array.units) }?;
        Ok(self.workspace.fetch(stream, faults, 1)? == [Fault::SOUND.0])
    }

    /// Queues the kernels for `self.jobs`, and returns where they leave each job's fault.
    ///
    /// # Safety
    ///
    /// Each job's values, table, records and index must be device memory of the stated size.
    unsafe fn launch<F: Element>(&mut self, stream: &Stream, units: u32) -> Result<Ptr<u64>> {
        self.are_faults_lost = false;
        let (spans, job_count) = (units / SPAN_UNITS + 1, self.jobs.len() as u32);
        let lengths = [job_count, spans, 1, units + 1].map(|words| words as usize);
        let (jobs, [faults, links, ticket, starts]) =
            self.workspace.begin(stream, &self.jobs, lengths)?;
        if job_count == 0 {
            return Ok(faults);
        }
        let (ticket, value_words) = (ticket.cast(), size_of::<F>() as u32 / 4);
        let work = DecodeWork { jobs, faults, links, ticket, starts, job_count, units };
        // SAFETY: `begin` gave room for the arrays of `work`. The decoders read no record unless
        // `measure` has found that the table describes no more than the job has.
        unsafe {
            let grid = Grid::new(spans, UNIT_THREADS);
            self.measure.launch(stream, grid, Measure { work, value_words })?;
            for (is_v2, decode) in [(0, self.v1.get(F::TYPE)), (1, self.v2.get(F::TYPE))] {
                if self.jobs.iter().any(|job| job.is_v2 == is_v2) {
                    decode.kernel.launch(stream, decode.grid(units), Decode { work })?;
                }
            }
        }
        Ok(faults)
    }

    fn verdicts(&mut self, stream: &Stream) -> Result<Vec<Result<(), DecodeError>>> {
        let Some(faults) = self.faults else { return stream.synchronize().map(|()| Vec::new()) };
        if self.are_faults_lost {
            return Err(Error::invalid("the verdict is gone: call finish before reserve"));
        }
        let faults = self.workspace.fetch(stream, faults, self.layouts.len())?;
        Ok(faults.iter().copied().map(Fault).zip(&self.layouts).map(verdict).collect())
    }
}

fn whole_file<F: Element>(
    array: &DeviceArray<'_>,
    out: &DeviceSliceMut<'_, F>,
    units: &mut Units,
) -> Result<DecodeJob> {
    let (layout, header, file) = (&array.layout, array.header(), array.file.ptr());
    if header.element != F::TYPE {
        return Err(DecodeError::ElementType.into());
    }
    check_output(header.shape.len(), out.len())?;
    let table = file.byte_add(layout.table_at());
    let job = DecodeJob::new(header, table, header.records_len(), out, units)?;
    let index = layout.index_at().map_or(Ptr::NULL, |at| file.byte_add(at));
    Ok(DecodeJob { index, has_slack: array.has_slack.into(), ..job })
}

fn verdict((fault, layout): (Fault, &Layout)) -> Result<(), DecodeError> {
    match fault {
        Fault::SOUND => Ok(()),
        Fault::S9 => Err(Rule::S9.into()),
        Fault::S10 => Err(Rule::S10.into()),
        Fault::S11 => Err(Rule::S11.into()),
        Fault(damage) => {
            let group = Fault::DAMAGED_GROUP_0.0 - damage;
            Err(Array::from_parts([][..].into(), *layout, &[]).damage(group))
        }
    }
}
