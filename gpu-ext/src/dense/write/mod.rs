//! Makes an archive of the payloads that an encoder's kernels have left in their workspace.
//!
//! The host lays it out with a [`Ledger`], from the lengths alone. One kernel then moves the payloads
//! and adds heads and checksums, and the host's own records go between them.

#![allow(unsafe_code)]

mod abi;

use std::io::Write;
use std::ops::Range;

use apexz::low_level::dense::{Kind, Ledger, Slot};
use apexz::low_level::memory;

pub(crate) use self::abi::Part;
use self::abi::{CopyAll, Frame, RECORD_WARPS, STRIP_LEN, Transfer, WriteRecords};
use crate::cuda::{Grid, Growing, GrowingPinned, Kernel, Mailbox, Ptr, Slots, WARP};
use crate::{Device, DeviceSlice, DeviceSliceMut, Result, Stream};

/// Where an archive goes.
pub(crate) enum Output<'a> {
    /// To the front of this. If that is too short, the ledger still finds the length that is needed.
    Device(DeviceSliceMut<'a>),
    /// Through a buffer that holds what one flush writes.
    Host(&'a mut dyn Write),
}

/// A block whose payload is ready.
pub(crate) struct Block {
    pub(crate) kind: Kind,
    /// The original bytes.
    pub(crate) span: u32,
    /// The bytes of the payload.
    pub(crate) stored: u32,
    /// Which of the parts it is made of. They may be empty, and lie at any address.
    pub(crate) parts: Range<u32>,
}

impl Part {
    pub(crate) fn of(bytes: DeviceSlice<'_>) -> Self {
        Self { from: bytes.ptr(), len: bytes.len() as u64 }
    }

    pub(crate) fn in_place(len: u32) -> Self {
        Self { from: Ptr::NULL, len: len.into() }
    }
}

/// The kernels and their workspace.
#[derive(Debug)]
pub(crate) struct Framer {
    write: Kernel<WriteRecords>,
    copy: Kernel<CopyAll>,
    /// The blocks since the last flush, on their way to the card.
    frames: Vec<Frame>,
    staged_frames: GrowingPinned<Frame>,
    sent_frames: Growing<Frame>,
    checks: Mailbox,
    /// The host's records, and their places.
    records: GrowingPinned,
    transfers: GrowingPinned<Transfer>,
    /// What a flush writes for [`Output::Host`].
    window: Growing,
    fetched_window: GrowingPinned,
}

/// A framer at work on one archive.
pub(crate) struct Framing<'a> {
    framer: &'a mut Framer,
    stream: &'a Stream,
    /// Members begin and end here, and so does the archive.
    pub(crate) ledger: &'a mut Ledger,
    output: Output<'a>,
}

impl Framer {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            write: abi::write_records(device)?,
            copy: abi::copy_all(device)?,
            frames: Vec::new(),
            staged_frames: GrowingPinned::default(),
            sent_frames: Growing::default(),
            checks: Mailbox::default(),
            records: GrowingPinned::default(),
            transfers: GrowingPinned::default(),
            window: Growing::default(),
            fetched_window: GrowingPinned::default(),
        })
    }

    pub(crate) fn begin<'a>(
        &'a mut self,
        stream: &'a Stream,
        ledger: &'a mut Ledger,
        output: Output<'a>,
    ) -> Framing<'a> {
        self.frames.clear();
        Framing { framer: self, stream, ledger, output }
    }
}

impl Framing<'_> {
    /// Adds the next block of the member, and returns the offset of its payload in the archive.
    #[inline]
    pub(crate) fn add(&mut self, Block { kind, span, stored, parts }: Block) -> Result<u64> {
        let Slot { offset, seed, head } = self.ledger.reserve(kind, span, stored)?;
        let (head_len, first_part, parts) = (head.len() as u32, parts.start, parts.len() as u32);
        let frame = Frame { offset, seed, head: head.padded, head_len, stored, first_part, parts };
        memory::extend(&mut self.framer.frames, &[frame])?;
        Ok(offset + u64::from(head_len))
    }

    /// What a kernel adds offsets to, in order to write [parts in place](Part::in_place) just before
    /// a flush. There is none if the output is too short.
    pub(crate) fn origin(&mut self) -> Result<Option<Ptr<u8>>> {
        let Range { start, end } = self.ledger.unsettled();
        Ok(match &self.output {
            Output::Device(out) => (end <= out.len() as u64).then(|| out.as_slice().ptr()),
            Output::Host(_) => {
                let window =
                    self.framer.window.room(self.stream.device(), (end - start) as usize)?;
                Some(Ptr::at(window.address().wrapping_sub(start)))
            }
        })
    }

    /// Writes all that was added here and to the ledger since the last flush, and waits.
    ///
    /// # Safety
    ///
    /// `parts` must hold those of each block. They must be readable, and add up to its length.
    pub(crate) unsafe fn flush(&mut self, parts: DeviceSlice<'_, Part>) -> Result<()> {
        let Range { start, end } = self.ledger.unsettled();
        let (origin, Self { framer, stream, ledger, output }) = (self.origin()?, self);
        let Some(origin) = origin else {
            framer.frames.clear();
            return ledger.settle(|| Ok(0)).map(drop);
        };
        // SAFETY: the caller vouches for the parts, and `origin` has room for all that is unsettled.
        let queued = unsafe {
            (framer.write_blocks(stream, parts, origin))
                .and_then(|mut checks| ledger.settle(|| checks.take(stream)))
                .and_then(|(records, runs)| framer.write_runs(stream, (&records, &runs), origin))
        };
        // After an error too, the card must be done before the caller frees anything.
        stream.synchronize().and(queued)?;
        if let Output::Host(output) = output {
            let window = framer.window.room(stream.device(), (end - start) as usize)?;
            let bytes = framer.fetched_window.fetch(stream, window.as_slice())?;
            output.write_all(bytes).map_err(apexz::Error::Write)?;
        }
        Ok(())
    }
}

impl Framer {
    /// Queues writing the records of the frames, and returns the slots for their checksums.
    ///
    /// # Safety
    ///
    /// The frames must lie within `parts`, and within the memory at `origin`. The caller must wait.
    unsafe fn write_blocks(
        &mut self,
        stream: &Stream,
        parts: DeviceSlice<'_, Part>,
        origin: Ptr<u8>,
    ) -> Result<Slots<'_>> {
        let (device, count) = (stream.device(), self.frames.len());
        let checks = self.checks.expect(device, count)?;
        let Some((first, last)) = self.frames.first().zip(self.frames.last()) else {
            return Ok(checks);
        };
        let mean_len = (last.offset + u64::from(last.stored) - first.offset) / count as u64;
        // With several strips each, the warps of a record end at nearly the same time.
        let warps =
            mean_len.div_ceil(4 * u64::from(STRIP_LEN)).clamp(1, RECORD_WARPS.into()) as u32;
        let grid = Grid { blocks: count as u32, threads: warps * WARP, shared: warps * STRIP_LEN };
        let staged = &self.staged_frames.hold(device, &self.frames)?[..count];
        self.frames.clear();
        let mut sent = self.sent_frames.room(device, count)?;
        let (frames, parts) = (sent.as_slice().ptr(), parts.ptr());
        let arguments = WriteRecords { frames, parts, origin, checks: checks.ptr() };
        // SAFETY: the staged frames stay until the caller has waited, and it vouches for them.
        unsafe {
            stream.enqueue_upload(staged, sent.reborrow())?;
            self.write.launch(stream, grid, arguments)?;
        }
        Ok(checks)
    }

    /// Queues writing each run of `records` at its offset.
    ///
    /// # Safety
    ///
    /// The runs must lie within the memory at `origin`. The caller must wait.
    unsafe fn write_runs(
        &mut self,
        stream: &Stream,
        (records, runs): (&[u8], &[(u64, Range<usize>)]),
        origin: Ptr<u8>,
    ) -> Result<()> {
        let (device, most) = (stream.device(), STRIP_LEN as usize);
        let from = self.records.hold(device, records)?.ptr();
        let transfers = Vec::from_iter(runs.iter().flat_map(|(offset, run)| {
            (0..run.len()).step_by(most).map(move |at| Transfer {
                from: from.byte_add((run.start + at) as u64),
                to: Ptr::at(origin.address().wrapping_add(offset + at as u64)),
                len: most.min(run.len() - at) as u64,
            })
        }));
        let grid = Grid::warps(transfers.len() as u32);
        let transfers = self.transfers.hold(device, &transfers)?.ptr();
        // SAFETY: the sources stay until the wait, and the caller vouches for the targets.
        unsafe { self.copy.launch(stream, grid, CopyAll { transfers }) }
    }
}
