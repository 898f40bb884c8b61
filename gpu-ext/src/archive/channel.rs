//! One piece of a [`Pipeline`](crate::lossless::Pipeline) in flight: upload, kernels and download,
//! in order on a stream of its own.

#![allow(unsafe_code)]

use std::array;
use std::ops::Range;

use apexz::ReadAt;

use super::plan::Plan;
use crate::call::abi::{STREAMS, Status};
use crate::call::decoder::Decoder;
use crate::call::launch::Files;
use crate::lossless::decoder::HostStreams;
use crate::{Device, DeviceBuffer, DeviceSliceMut, PinnedBuffer, Result, Stream};

/// What the pieces are uploaded from.
pub(super) struct Input<'a> {
    pub(super) file: &'a dyn ReadAt,
    pub(super) decoded: HostStreams,
}

/// How a piece divides a channel's device memory: scratch, each stream's stored bytes, and output.
pub(super) struct PieceLayout {
    scratch: usize,
    stored: [Range<u64>; STREAMS],
    out: usize,
}

impl PieceLayout {
    /// For these bytes of the original. The output needs room only on its way to the host.
    pub(super) fn of(decoder: &dyn Decoder, range: &Range<u64>, is_downloaded: bool) -> Self {
        let blocks = decoder.blocks_of(range);
        Self {
            scratch: decoder.pass_len(&blocks) as usize,
            stored: decoder.stored(&blocks),
            out: if is_downloaded { (range.end - range.start) as usize } else { 0 },
        }
    }

    pub(super) fn len(&self) -> usize {
        self.scratch + self.input_len() + self.out
    }

    /// The larger of the upload and the download.
    pub(super) fn transfer_len(&self) -> usize {
        self.input_len().max(self.out)
    }

    fn input_len(&self) -> usize {
        self.stored.iter().map(padded_len).sum()
    }
}

fn padded_len(stored: &Range<u64>) -> usize {
    ((stored.end - stored.start) as usize).next_multiple_of(256)
}

/// Its buffers grow to the largest piece that it meets.
#[derive(Debug)]
pub(super) struct Channel {
    stream: Stream,
    memory: DeviceBuffer,
    staging: PinnedBuffer,
    output: PinnedBuffer,
    status: PinnedBuffer<Status>,
    /// The bytes that the piece in flight brings to `output`, if there is one.
    downloading: Option<usize>,
}

impl Channel {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(device)?,
            memory: DeviceBuffer::new(device, 0)?,
            staging: PinnedBuffer::new(device, 0)?,
            output: PinnedBuffer::new(device, 0)?,
            status: PinnedBuffer::new(device, 1)?,
            downloading: None,
        })
    }

    /// Queues the decoding of `range` into `out`, or without one to the host. The channel keeps to
    /// `limit` bytes of device memory unless the piece needs more.
    ///
    /// # Safety
    ///
    /// `range` must lie in the original, and `out` have its length. The channel must be idle, and
    /// [`wait`](Self::wait) be called before any of the arguments goes away.
    pub(super) unsafe fn start(
        &mut self,
        plan: &Plan,
        Input { file: input, decoded }: &Input<'_>,
        range: &Range<u64>,
        out: Option<DeviceSliceMut<'_>>,
        limit: usize,
    ) -> Result<()> {
        let room = PieceLayout::of(&*plan.decoder, range, out.is_none());
        self.reserve(&room, input.as_bytes().is_none(), limit)?;
        self.downloading = Some(room.out);
        let (mut scratch, rest) = self.memory.as_mut_slice().split_at(room.scratch);
        let (mut stored, rest) = rest.split_at(room.input_len());

        let mut starts = [0; STREAMS + 1];
        for (name, span) in room.stored.iter().enumerate() {
            let place = starts[name]..starts[name] + (span.end - span.start) as usize;
            starts[name + 1] = place.start + padded_len(span);
            let bytes = match decoded[name].as_deref().or(input.as_bytes()) {
                Some(file) => &file[span.start as usize..span.end as usize],
                None => {
                    let staged = &mut self.staging[place.clone()];
                    input.read_exact_at(staged, span.start).map_err(apexz::Error::Read)?;
                    &*staged
                }
            };
            if !bytes.is_empty() {
                // SAFETY: the bytes are the channel's or an argument's, which outlive the wait.
                unsafe { self.stream.enqueue_upload(bytes, stored.reborrow().slice(place)) }?;
            }
        }
        let held = |name| stored.as_slice().slice(starts[name]..starts[name + 1]);
        let files = Files::new(array::from_fn(|i| (held(i), room.stored[i].start)), &room.stored)?;

        let own_out = rest.slice(0..room.out);
        let call = plan.start(&self.stream, scratch.reborrow(), room.scratch)?;
        // SAFETY: `Files::new` has checked that the files cover the range, and only `finish` reads
        // the host buffers, after its wait.
        unsafe {
            plan.decoder.range(&call, files, range.start, out.as_ref().unwrap_or(&own_out))?;
            if out.is_none() {
                self.stream.enqueue_download(own_out.as_slice(), &mut self.output[..room.out])?;
            }
            self.stream.enqueue_download(scratch.as_slice().cast().slice(0..1), &mut self.status)
        }
    }

    /// Waits for the piece in flight, if there is one, and returns the length of its download.
    pub(super) fn wait(&mut self) -> Result<Option<usize>> {
        self.downloading.take().map(|len| self.stream.synchronize().map(|()| len)).transpose()
    }

    /// Waits for the verdict of any piece, and returns the bytes that it brought to the host.
    pub(super) fn finish(&mut self, plan: &Plan) -> Result<&[u8]> {
        let Some(len) = self.wait()? else { return Ok(&[]) };
        self.status[0].verdict(&*plan.decoder)?;
        Ok(&self.output[..len])
    }

    fn reserve(&mut self, room: &PieceLayout, is_staged: bool, limit: usize) -> Result<()> {
        let device = self.stream.device();
        // Pieces differ a little, and each allocation stalls the card.
        let ample = |len: usize| len + len / 4;
        if self.memory.len() < room.len() {
            self.memory = DeviceBuffer::new(device, 0)?;
            self.memory = DeviceBuffer::new(device, ample(room.len()).min(limit).max(room.len()))?;
        }
        if is_staged && self.staging.len() < room.input_len() {
            self.staging = PinnedBuffer::new(device, ample(room.input_len()))?;
        }
        if self.output.len() < room.out {
            self.output = PinnedBuffer::new(device, room.out)?;
        }
        Ok(())
    }
}
