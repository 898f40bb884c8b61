//! The calls that compress a field.

#![allow(unsafe_code)]

use std::io::Write;

use apexz::DecodeError;
use apexz::dense::Writer;
use apexz::dense::field::{Input, Options, Summary};
use apexz::low_level::dense::field::{InputExt, Task, add_field_with, compress_with};

use super::batch::Coder;
use super::input::DeviceInput;
use super::range::{Scanner, Scanning};
use crate::cuda::Growing;
use crate::{Device, DeviceReader, DeviceSliceMut, Error, Result, Stream};

/// Compresses arrays to the bytes that [`apexz::dense::field`] writes for them.
///
/// It keeps its workspace between calls. That is about four times the size of an array of `f32`,
/// and larger arrays pass through it in parts. Every call waits for its work.
#[derive(Debug)]
pub struct Encoder {
    coder: Coder,
    scanner: Scanner,
    /// A batch of an array on the host.
    values: Growing,
    memory_limit: u64,
}

impl Encoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            coder: Coder::new(device)?,
            scanner: Scanner::new(device)?,
            values: Growing::default(),
            memory_limit: (device.free_memory()? / 2).min(6 << 30),
        })
    }

    /// Limits the workspace, as far as one block allows.
    ///
    /// The default is 6 GiB, or half of what is free if that is less.
    #[must_use]
    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    /// Writes an archive of `input` to the front of `out`. The summary has its length.
    ///
    /// The host fits the model to a sample that it downloads, which takes far longer than the
    /// coding, so [reuse](Options::model) a model where you can. For a PSNR the host also searches
    /// for the bound. If `out` is too short, the error names the length that is needed.
    pub fn compress(
        &mut self,
        stream: &Stream,
        input: DeviceInput<'_>,
        options: &Options,
        mut out: DeviceSliceMut<'_>,
    ) -> Result<Summary> {
        let Self { coder, scanner, memory_limit, .. } = self;
        let (reader, scan) =
            (DeviceReader::new(stream, input.bytes), Scanning { scanner, stream, input });
        let (mut framing, mut front_len) = (Vec::new(), 0);
        let mut engine = |task: &mut Task<'_>| {
            let job = coder.begin(stream, task)?;
            front_len = task.archive().0.position() as usize;
            for part in job.batches(*memory_limit) {
                let coded = coder.code(stream, &job, input.bytes.slice(part))?;
                // SAFETY: the batch has just been coded from `input`.
                unsafe { coder.assemble(stream, (&job, &coded), task, Some(out.reborrow())) }?;
            }
            Ok(())
        };
        let planned = Input::raw(&reader, input.element)?.reshape(input.shape)?.scanned_by(&scan);
        let engine = &mut |task: &mut Task<'_>| engine(task).map_err(Error::wrapped);
        let summary = compress_with(planned, options, Some(engine), &mut framing)
            .map_err(Error::unwrapped)?;

        let (len, (front, back)) = (summary.len as usize, framing.split_at(front_len));
        if len > out.len() {
            return Err(
                DecodeError::OutputSize { needed: summary.len, given: out.len() as u64 }.into()
            );
        }
        stream.upload(front, out.reborrow().slice(0..front_len))?;
        stream.upload(back, out.slice(len - back.len()..len))?;
        Ok(summary)
    }

    /// As [`Writer::add_field`], for an array on the host or in a file, of any size.
    ///
    /// The CPU finds its range and fits the model, and the card codes the tiles.
    pub fn add_field<'a>(
        &mut self,
        stream: &Stream,
        writer: &mut Writer<impl Write + Send>,
        name: &str,
        input: impl Into<Input<'a>>,
        options: &Options,
    ) -> Result<Summary> {
        let engine =
            &mut |task: &mut Task<'_>| self.pass_through(stream, task).map_err(Error::wrapped);
        add_field_with(writer, name, input.into(), options, Some(engine)).map_err(Error::unwrapped)
    }

    fn pass_through(&mut self, stream: &Stream, task: &mut Task<'_>) -> Result<()> {
        // The values of a batch pass through host memory too.
        const MOST_WORK: u64 = 512 << 20;
        let (job, mut buf) = (self.coder.begin(stream, task)?, Vec::new());
        let size = task.model().header().element.size();
        for part in job.batches((self.memory_limit / 2).min(MOST_WORK)) {
            let values = task.values((part.start / size) as u64, part.len() / size, &mut buf)?;
            let coded = self.coder.code(stream, &job, self.values.hold(stream, values)?)?;
            // SAFETY: the batch has just been coded from `self.values`.
            unsafe { self.coder.assemble(stream, (&job, &coded), task, None) }?;
        }
        Ok(())
    }
}
