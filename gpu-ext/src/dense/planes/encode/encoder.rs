//! The calls that compress tensors.

#![allow(unsafe_code)]

use std::io::{Read, Write};
use std::ops::Range;

use apexz::DecodeError;
use apexz::dense::{Tensor, Writer};
use apexz::lossless::{Options, Summary};
use apexz::low_level::dense::planes::Plan;
use apexz::low_level::dense::{Ledger, WriterExt, summary};
use apexz_core::low_level::dense::MAX_LABEL_LEN;

use super::batch::{Blocks, Coder, MAX_BLOCK_ROOM};
use crate::cuda::ConstPtr;
use crate::dense::write::{Framer, Framing, Output};
use crate::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// The most workspace for a batch whose records pass through host memory.
const STREAMED_LEN: u64 = 64 << 20;

/// Tensors, each with its values in device memory.
type Tensors<'a> = [(Tensor, DeviceSlice<'a>)];
type Planned<'a> = [(&'a Tensor, Plan)];
/// Gives the address of these bytes of the tensor with this index, whose workspace starts at this offset.
type Locate<'a> = &'a mut dyn FnMut(usize, Range<u64>, usize) -> Result<ConstPtr<u8>>;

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
        let planned = plan(tensors.iter().map(with_size), options)?;
        let (mut ledger, given) =
            (Ledger::for_parts(header, &names(&planned), options)?, out.len() as u64);
        let mut framing = self.framer.begin(stream, &mut ledger, Output::Device(out));
        let work = (&mut self.coder, self.memory_limit);
        // SAFETY: the values are borrowed for this call, and have the sizes of their tensors.
        let size = unsafe {
            write(work, stream, &planned, &mut in_place(tensors), &mut framing, Ledger::finish)
        }?;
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
        let planned = plan(tensors.iter().map(with_size), writer.options())?;
        // SAFETY: as in `compress`.
        unsafe { self.add(stream, writer, &planned, &mut in_place(tensors)) }
    }

    /// As [`Writer::add_tensors_from`], for values on the host or in a file, of any size.
    pub fn add_tensors_from(
        &mut self,
        stream: &Stream,
        writer: &mut Writer<impl Write + Send>,
        tensors: &[Tensor],
        mut input: impl Read,
    ) -> Result<Summary> {
        let planned = plan(tensors.iter().map(|tensor| (tensor, tensor.size())), writer.options())?;
        // The values of a run lie where its workspace does, which is never smaller.
        let len = self.memory_limit.min(STREAMED_LEN) as usize + MAX_BLOCK_ROOM;
        let (mut values, mut buf) = (DeviceBuffer::new(stream.device(), len)?, Vec::new());
        let mut upload = |_, bytes: Range<u64>, at: usize| {
            buf.resize((bytes.end - bytes.start) as usize, 0);
            input.read_exact(&mut buf).map_err(apexz::Error::Read)?;
            let mut place = values.as_mut_slice().slice(at..at + buf.len());
            stream.upload(&buf, place.reborrow()).map(|()| place.as_slice().ptr())
        };
        // SAFETY: each run of a batch has its own part of `values`, which outlives the call.
        unsafe { self.add(stream, writer, &planned, &mut upload) }
    }

    /// # Safety
    ///
    /// As for [`write`].
    unsafe fn add(
        &mut self,
        stream: &Stream,
        writer: &mut Writer<impl Write + Send>,
        planned: &Planned<'_>,
        locate: Locate<'_>,
    ) -> Result<Summary> {
        writer.add_through(&names(planned), |ledger, output| {
            let before = ledger.position();
            let mut framing = self.framer.begin(stream, ledger, Output::Host(output));
            let work = (&mut self.coder, self.memory_limit.min(STREAMED_LEN));
            // SAFETY: the caller vouches for `locate`.
            let size = unsafe { write(work, stream, planned, locate, &mut framing, |_| Ok(())) }?;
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

fn with_size<'a>((tensor, values): &'a (Tensor, DeviceSlice<'_>)) -> (&'a Tensor, u64) {
    (tensor, values.len() as u64)
}

/// Takes each tensor with the size of its values.
fn plan<'a>(
    tensors: impl Iterator<Item = (&'a Tensor, u64)>,
    options: &Options,
) -> apexz::Result<Vec<(&'a Tensor, Plan)>> {
    tensors.map(|(tensor, size)| Ok((tensor, Plan::for_values(tensor, size, options)?))).collect()
}

fn names<'a>(planned: &Planned<'a>) -> Vec<&'a str> {
    planned.iter().map(|(tensor, _)| tensor.name()).collect()
}

fn in_place(tensors: &Tensors<'_>) -> impl FnMut(usize, Range<u64>, usize) -> Result<ConstPtr<u8>> {
    |index, bytes, _| Ok(tensors[index].1.ptr().byte_add(bytes.start))
}

/// Writes the members in batches whose workspace is about `limit`, and with the last what `close` adds.
/// Returns the size of the tensors.
///
/// # Safety
///
/// The bytes that `locate` gives must stay readable until their batch is coded.
unsafe fn write(
    (coder, limit): (&mut Coder, u64),
    stream: &Stream,
    planned: &Planned<'_>,
    locate: Locate<'_>,
    framing: &mut Framing<'_>,
    close: impl FnOnce(&mut Ledger) -> apexz::Result<()>,
) -> Result<u64> {
    let mut blocks = Blocks::default();
    for (index, (tensor, plan)) in planned.iter().enumerate() {
        // An empty tensor has one run too, which writes its member.
        let mut done = None;
        while done != Some(tensor.size()) {
            if blocks.is_full {
                // SAFETY: the caller vouches for the values, and the parts are those of these blocks.
                unsafe { coder.code(stream, &blocks, framing).and_then(|it| framing.flush(it)) }?;
                blocks = Blocks::default();
            }
            let start = done.unwrap_or(0);
            let run = blocks.add(tensor, plan, start, (limit, coder.stages_in_shared));
            run.values = locate(index, start..start + run.size, run.work_at as usize)?;
            done = Some(start + run.size);
        }
    }
    // SAFETY: as above.
    let parts = unsafe { coder.code(stream, &blocks, framing) }?;
    close(framing.ledger)?;
    // SAFETY: as above.
    unsafe { framing.flush(parts) }?;
    Ok(planned.iter().map(|(tensor, _)| tensor.size()).sum())
}
