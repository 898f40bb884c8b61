//! The calls that compress a genome.

#![allow(unsafe_code)]

use std::io::{Read, Write};

use apexz::DecodeError;
use apexz::dense::Writer;
use apexz::lossless::{Options, Summary};
use apexz::low_level::dense::genome::{SAMPLE_LEN, Task};
use apexz::low_level::dense::{Ledger, WriterExt, summary};

use super::batch::Coder;
use crate::cuda::{Growing, GrowingPinned};
use crate::dense::write::{Framer, Framing, Output};
use crate::{Device, DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// The most text in a batch whose records pass through host memory.
const STREAMED_LEN: usize = 64 << 20;

/// Compresses one genome in FASTA to the `.apz` bytes that the CPU writes for it.
///
/// It refuses FASTQ, general data, a cohort and the levels from 7 on, with an error that names the
/// kind of block which they need. Blocks with ragged lines, with letters that are not alphabetic, or
/// that may be smaller as `bytes`, are coded on the CPU's threads.
///
/// It keeps its workspace between calls. Every call waits for its work.
#[derive(Debug)]
pub struct Encoder {
    coder: Coder,
    framer: Framer,
    sample: GrowingPinned,
    /// A batch of a genome on the host.
    text: Growing,
    batch_len: usize,
}

impl Encoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let encoder = Self {
            coder: Coder::new(device)?,
            framer: Framer::new(device)?,
            sample: GrowingPinned::default(),
            text: Growing::default(),
            batch_len: 0,
        };
        Ok(encoder.memory_limit((device.free_memory()? / 2).min(1 << 30)))
    }

    /// Limits the workspace, as far as one block allows. A larger genome passes through it in parts.
    ///
    /// The default is 1 GiB, or half of what is free if that is less.
    #[must_use]
    pub fn memory_limit(self, bytes: u64) -> Self {
        // A block needs less room than it has bytes. Places in the notes have 32 bits.
        Self { batch_len: bytes.min(16 << 30) as usize, ..self }
    }

    /// How many blocks of the last genome were left to the CPU. Each takes far longer than on the card.
    pub fn blocks_on_cpu(&self) -> u64 {
        self.coder.blocks_on_cpu
    }

    /// Writes an archive of `text` to the front of `out`, as [`apexz::lossless::compress`] does with
    /// the dense profile. The summary has its length.
    ///
    /// If `out` is too short, the error names the length that is needed.
    pub fn compress(
        &mut self,
        stream: &Stream,
        text: DeviceSlice<'_>,
        options: &Options,
        out: DeviceSliceMut<'_>,
    ) -> Result<Summary> {
        let mut task = Task::new(self.sample.fetch(stream, sample(text))?, options)?;
        let (mut ledger, given) = (task.ledger(), out.len() as u64);
        let framing = self.framer.begin(stream, &mut ledger, Output::Device(out));
        let mut run = Run::begin(&mut self.coder, stream, &mut task, framing)?;
        let warnings = run.end(text, self.batch_len, Ledger::finish)?;
        match ledger.position() {
            needed if needed > given => Err(DecodeError::OutputSize { needed, given }.into()),
            len => Ok(summary(text.len() as u64, len, warnings)),
        }
    }

    /// As [`Writer::add`], for a genome in device memory. Later members do not copy from it.
    pub fn add(
        &mut self,
        stream: &Stream,
        writer: &mut Writer<impl Write + Send>,
        name: &str,
        text: DeviceSlice<'_>,
    ) -> Result<Summary> {
        let task = writer.plan_genome(name, self.sample.fetch(stream, sample(text))?)?;
        let Self { coder, framer, batch_len, .. } = self;
        add_member((coder, framer), stream, writer, (name, task), |run| {
            Ok((text.len() as u64, run.end(text, STREAMED_LEN.min(*batch_len), |_| Ok(()))?))
        })
    }

    /// Like [`add`](Self::add), for a genome on the host or in a file, of any size.
    pub fn add_from(
        &mut self,
        stream: &Stream,
        writer: &mut Writer<impl Write + Send>,
        name: &str,
        mut input: impl Read,
    ) -> Result<Summary> {
        let mut buf = Vec::new();
        fill(&mut input, &mut buf, SAMPLE_LEN)?;
        let task = writer.plan_genome(name, &buf)?;
        let Self { coder, framer, text, batch_len, .. } = self;
        // The text and its records need room too.
        let len = whole_blocks(STREAMED_LEN.min(*batch_len / 3), &task);
        let (mut has_ended, mut size) = (buf.len() < SAMPLE_LEN, 0);
        add_member((coder, framer), stream, writer, (name, task), |run| {
            loop {
                has_ended = has_ended || !fill(&mut input, &mut buf, len)?;
                let batch = text.hold(stream, &buf[..len.min(buf.len())])?;
                size += buf.drain(..batch.len()).len() as u64;
                if has_ended && buf.is_empty() {
                    return Ok((size, run.end(batch, len, |_| Ok(()))?));
                }
                run.push(batch)?;
            }
        })
    }
}

/// A member in the making.
struct Run<'a> {
    coder: &'a mut Coder,
    stream: &'a Stream,
    task: &'a mut Task,
    framing: Framing<'a>,
}

impl<'a> Run<'a> {
    fn begin(
        coder: &'a mut Coder,
        stream: &'a Stream,
        task: &'a mut Task,
        framing: Framing<'a>,
    ) -> Result<Self> {
        task.begin(framing.ledger)?;
        coder.blocks_on_cpu = 0;
        Ok(Self { coder, stream, task, framing })
    }

    /// Writes a batch of whole blocks.
    fn push(&mut self, batch: DeviceSlice<'_>) -> Result<()> {
        self.write(batch, |_, _| Ok(()))
    }

    /// Writes the rest of the `text` in batches of about `len` bytes, the end of the member, and what
    /// `close` adds. Returns the warnings.
    fn end(
        &mut self,
        mut text: DeviceSlice<'_>,
        len: usize,
        close: impl FnOnce(&mut Ledger) -> apexz::Result<()>,
    ) -> Result<Vec<String>> {
        let len = whole_blocks(len, self.task);
        while text.len() > len {
            self.push(text.slice(0..len))?;
            text = text.slice(len..text.len());
        }
        self.write(text, |task, ledger| task.end(ledger).and_then(|it| close(ledger).map(|()| it)))
    }

    /// Writes a batch, and in the same flush what `then` adds.
    fn write<T>(
        &mut self,
        batch: DeviceSlice<'_>,
        then: impl FnOnce(&mut Task, &mut Ledger) -> apexz::Result<T>,
    ) -> Result<T> {
        let parts = self.coder.code(self.stream, self.task, batch, &mut self.framing)?;
        let result = then(self.task, self.framing.ledger)?;
        // SAFETY: the coder has just made these parts, for the blocks that it added.
        unsafe { self.framing.flush(parts) }.map(|()| result)
    }
}

/// Has `work` write all of a member. It returns the original's size and the warnings.
fn add_member(
    (coder, framer): (&mut Coder, &mut Framer),
    stream: &Stream,
    writer: &mut Writer<impl Write + Send>,
    (name, mut task): (&str, Task),
    work: impl FnOnce(&mut Run<'_>) -> Result<(u64, Vec<String>)>,
) -> Result<Summary> {
    writer.add_through(&[name], |ledger, output| {
        let before = ledger.position();
        let framing = framer.begin(stream, ledger, Output::Host(output));
        let (size, warnings) = work(&mut Run::begin(coder, stream, &mut task, framing)?)?;
        Ok::<_, Error>(summary(size, ledger.position() - before, warnings))
    })
}

fn sample(text: DeviceSlice<'_>) -> DeviceSlice<'_> {
    text.slice(0..text.len().min(SAMPLE_LEN))
}

/// The most bytes up to `len` that are whole blocks, and at least one block.
fn whole_blocks(len: usize, task: &Task) -> usize {
    let size = task.block_size() as usize;
    (len / size).max(1) * size
}

/// Reads until `buf` has `len` bytes, and returns `false` if the input ends before that.
fn fill(input: &mut impl Read, buf: &mut Vec<u8>, len: usize) -> Result<bool> {
    let missing = len.saturating_sub(buf.len());
    input.take(missing as u64).read_to_end(buf).map_err(apexz::Error::Read)?;
    Ok(buf.len() >= len)
}
