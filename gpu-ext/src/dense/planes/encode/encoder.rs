//! The calls that compress tensors.

#![allow(unsafe_code)]

use std::io::Write;

use apexz::DecodeError;
use apexz::dense::{Tensor, Writer};
use apexz::lossless::{Options, Summary};
use apexz::low_level::dense::planes::Plan;
use apexz::low_level::dense::{Ledger, WriterExt, summary};
use apexz_core::low_level::dense::MAX_LABEL_LEN;

use super::batch::{Blocks, Coder};
use crate::dense::write::{Framer, Framing, Output};
use crate::{Device, DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// The most workspace for a batch whose records pass through host memory.
const STREAMED_LEN: u64 = 64 << 20;

/// Tensors, each with its values in device memory.
type Tensors<'a> = [(Tensor, DeviceSlice<'a>)];

/// Compresses tensors to the bytes that [`Writer::add_tensors`] writes for them.
///
/// One call takes any number of tensors, and the card works on all at once. The encoder keeps its
/// workspace between calls, which is about as large as the tensors. Every call waits for its work.
#[derive(Debug)]
pub struct Encoder {
    coder: Coder,
    framer: Framer,
    memory_limit: u64,
}

impl Encoder {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        let memory_limit = (device.free_memory()? / 2).min(2 << 30);
        Ok(Self { coder: Coder::new(device)?, framer: Framer::new(device)?, memory_limit })
    }

    /// Limits the workspace, as far as one block allows. More values pass through it in parts.
    ///
    /// The default is 2 GiB, or half of what is free if that is less.
    #[must_use]
    pub fn memory_limit(self, bytes: u64) -> Self {
        // The parts of a batch are counted in 32 bits.
        Self { memory_limit: bytes.min(16 << 30), ..self }
    }

    /// Writes an archive of `tensors` to the front of `out`. The summary has its length.
    ///
    /// Unless `header` is empty, the archive restores a file that has it in front of the tensors, such as
    /// a safetensors file. If `out` is too short, the error names the length that is needed.
    pub fn compress(
        &mut self,
        stream: &Stream,
        header: &[u8],
        tensors: &Tensors<'_>,
        options: &Options,
        out: DeviceSliceMut<'_>,
    ) -> Result<Summary> {
        let mut ledger = Ledger::for_parts(header, &names(tensors), options)?;
        let (plans, given) = (plans(tensors, options)?, out.len() as u64);
        let framing = self.framer.begin(stream, &mut ledger, Output::Device(out));
        let work = (&mut self.coder, self.memory_limit);
        let size = write(work, stream, (tensors, &plans), framing, Ledger::finish)?;
        match ledger.position() {
            needed if needed > given => Err(DecodeError::OutputSize { needed, given }.into()),
            len => Ok(summary(header.len() as u64 + size, len, Vec::new())),
        }
    }

    /// As [`Writer::add_tensors`], for values in device memory.
    pub fn add_tensors(
        &mut self,
        stream: &Stream,
        writer: &mut Writer<impl Write + Send>,
        tensors: &Tensors<'_>,
    ) -> Result<Summary> {
        let plans = plans(tensors, writer.options())?;
        writer.add_through(&names(tensors), |ledger, output| {
            let before = ledger.position();
            let framing = self.framer.begin(stream, ledger, Output::Host(output));
            let work = (&mut self.coder, self.memory_limit.min(STREAMED_LEN));
            let size = write(work, stream, (tensors, &plans), framing, |_| Ok(()))?;
            Ok::<_, Error>(summary(size, ledger.position() - before, Vec::new()))
        })
    }
}

/// The most bytes that [`Encoder::compress`] writes for `tensors` and a header of this length.
pub fn max_compressed_len<'a>(
    header_len: u64,
    tensors: impl IntoIterator<Item = &'a Tensor>,
) -> u64 {
    // A member's label stands twice, and the smallest blocks add under a fiftieth.
    let member = |size: u64| size.saturating_add(size / 50 + 2 * MAX_LABEL_LEN as u64 + 256);
    tensors
        .into_iter()
        .map(|tensor| member(tensor.size()))
        .fold(member(header_len), u64::saturating_add)
}

fn names<'a>(tensors: &'a Tensors<'_>) -> Vec<&'a str> {
    tensors.iter().map(|(tensor, _)| tensor.name()).collect()
}

fn plans(tensors: &Tensors<'_>, options: &Options) -> apexz::Result<Vec<Plan>> {
    let plan = |(tensor, values): &(_, DeviceSlice<'_>)| {
        Plan::for_values(tensor, values.len() as u64, options)
    };
    tensors.iter().map(plan).collect()
}

/// Writes the members in batches whose workspace is about `limit`, and with the last what `close` adds.
/// Returns the size of the tensors.
fn write(
    (coder, limit): (&mut Coder, u64),
    stream: &Stream,
    (tensors, plans): (&Tensors<'_>, &[Plan]),
    mut framing: Framing<'_>,
    close: impl FnOnce(&mut Ledger) -> apexz::Result<()>,
) -> Result<u64> {
    let (mut blocks, stages_in_shared) = (Blocks::default(), coder.stages_in_shared);
    for ((tensor, values), plan) in tensors.iter().zip(plans) {
        let mut done = None;
        while done != Some(tensor.size()) {
            if blocks.is_full {
                // SAFETY: the values are borrowed for this call, and the parts are those of these blocks.
                unsafe {
                    coder.code(stream, &blocks, &mut framing).and_then(|it| framing.flush(it))
                }?;
                blocks = Blocks::default();
            }
            done = Some(blocks.add(
                (tensor, *values),
                plan,
                done.unwrap_or(0),
                (limit, stages_in_shared),
            ));
        }
    }
    // SAFETY: as above.
    let parts = unsafe { coder.code(stream, &blocks, &mut framing) }?;
    close(framing.ledger)?;
    // SAFETY: as above.
    unsafe { framing.flush(parts) }?;
    Ok(tensors.iter().map(|(tensor, _)| tensor.size()).sum())
}
