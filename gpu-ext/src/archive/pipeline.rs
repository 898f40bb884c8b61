//! Takes an archive on the host through the card in pieces.

#![allow(unsafe_code)]

use std::hash::Hasher;
use std::io::Write;
use std::ops::Range;

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz::low_level::check_interrupt;
use apexz::low_level::lossless::{ArchiveExt, XxHash3_64};
use apexz_core::lossless::Rule;

use super::channel::{Channel, Input, PieceLayout};
use super::plan::Plan;
use crate::call::decoder::cut;
use crate::{Device, DeviceSliceMut, Result, Stream};

/// The pieces in flight. A piece's kernels take several times as long as its upload.
const CHANNELS: usize = 8;
/// The most that a piece moves over the link, either way.
const MAX_TRANSFER: usize = 16 << 20;

/// Decodes an archive that lies in host memory or in a file, of any size.
///
/// Transfers overlap with kernels. They run at the full speed of the link if the archive was
/// opened from a [`PinnedBuffer`](crate::PinnedBuffer). Calls wait for their work, and keep their
/// buffers for the next.
///
/// ```no_run
/// use apexz::lossless::Archive;
/// use apexz_gpu::Device;
/// use apexz_gpu::lossless::Pipeline;
///
/// let archive = Archive::open("reads.fq.aet")?;
/// Pipeline::new(&Device::open(0)?, &archive)?.decompress_to(std::io::stdout())?;
/// # Ok::<(), apexz_gpu::Error>(())
/// ```
pub struct Pipeline<'a> {
    input: Input<'a>,
    plan: Plan,
    channels: Vec<Channel>,
    memory_limit: u64,
}

impl<'a> Pipeline<'a> {
    /// Plans the archive, as [`Plan::new`] does.
    pub fn new(device: &Device, archive: &'a Archive<impl ReadAt>) -> Result<Self> {
        let (plan, decoded) = Plan::without_streams(&Stream::new(device)?, archive)?;
        Ok(Self {
            input: Input { file: archive.input(), decoded },
            plan,
            channels: (0..CHANNELS).map(|_| Channel::new(device)).collect::<Result<_>>()?,
            memory_limit: (device.free_memory()? / 2).min(1 << 30),
        })
    }

    /// Limits the device memory for pieces, as far as a piece of one block allows.
    ///
    /// The default is 1 GiB, or half of what is free if that is less.
    #[must_use]
    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    /// Writes the whole original to `output`.
    ///
    /// With block checksums, only verified bytes are written. Without, the header's hash gives its
    /// verdict after the last byte.
    pub fn decompress_to(&mut self, mut output: impl Write) -> Result<()> {
        let expected = self.plan.needed_hash().map(|hash| hash.expected);
        let mut hasher = expected.map(|_| XxHash3_64::new());
        self.run(vec![(0..self.plan.size(), None)], &mut |bytes| {
            hasher.iter_mut().for_each(|hasher| hasher.write(bytes));
            output.write_all(bytes)
        })?;
        output.flush().map_err(apexz::Error::Write)?;
        Ok(Rule::X1.require(hasher.map(|hasher| hasher.finish()) == expected)?)
    }

    /// Writes `len` bytes of the original from `offset`, checking block checksums if there are any.
    pub fn read_to(&mut self, mut output: impl Write, offset: u64, len: u64) -> Result<()> {
        self.run(vec![(self.plan.range(offset, len)?, None)], &mut |bytes| output.write_all(bytes))
    }

    /// Fills device memory from `offset` of the original, checking block checksums if there are any.
    ///
    /// Work on other streams that uses `out` must have finished.
    pub fn read_to_device(&mut self, out: DeviceSliceMut<'_>, offset: u64) -> Result<()> {
        self.read_ranges_to_device([(offset, out)])
    }

    /// As [`read_to_device`](Self::read_to_device) for each offset and buffer, with no pause of the
    /// link between them.
    pub fn read_ranges_to_device<'b>(
        &mut self,
        ranges: impl IntoIterator<Item = (u64, DeviceSliceMut<'b>)>,
    ) -> Result<()> {
        let ranges = ranges
            .into_iter()
            .map(|(offset, out)| Ok((self.plan.range(offset, out.len() as u64)?, Some(out))));
        self.run(ranges.collect::<Result<_>>()?, &mut |_| Ok(()))
    }

    /// Decodes each range into its buffer, which has its length, or without one into `write`.
    fn run(
        &mut self,
        mut ranges: Vec<(Range<u64>, Option<DeviceSliceMut<'_>>)>,
        write: &mut dyn FnMut(&[u8]) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut pieces = Vec::new();
        for (number, (range, out)) in ranges.iter().enumerate() {
            pieces.extend(self.cut(range, out.is_none()).into_iter().map(|piece| (number, piece)));
        }
        let (plan, limit) = (&self.plan, self.channel_limit());
        let channels = WaitOnDrop(&mut self.channels);
        for turn in 0..pieces.len() + CHANNELS {
            check_interrupt()?;
            let channel = &mut channels.0[turn % CHANNELS];
            if turn >= CHANNELS {
                write(channel.finish(plan)?).map_err(apexz::Error::Write)?;
            }
            if let Some((number, piece)) = pieces.get(turn) {
                let (range, out) = &mut ranges[*number];
                let part = (piece.start - range.start) as usize..(piece.end - range.start) as usize;
                let out = out.as_mut().map(|out| out.reborrow().slice(part));
                // SAFETY: `Plan::range` has checked the range that `cut` divided. The channel's
                // last piece is finished, and `WaitOnDrop` waits for this one.
                unsafe { channel.start(plan, &self.input, piece, out, limit) }?;
            }
        }
        Ok(())
    }

    /// Cuts `range` at block borders into pieces that fit a channel.
    fn cut(&self, range: &Range<u64>, is_downloaded: bool) -> Vec<Range<u64>> {
        let decoder = &*self.plan.decoder;
        let bytes = |blocks: &Range<u32>| {
            let start_of = |block| decoder.bytes_of(block).map_or(u64::MAX, |bytes| bytes.start);
            start_of(blocks.start).max(range.start)..start_of(blocks.end).min(range.end)
        };
        let fits = |blocks: &Range<u32>| {
            let room = PieceLayout::of(decoder, &bytes(blocks), is_downloaded);
            room.transfer_len() <= MAX_TRANSFER && room.len() <= self.channel_limit()
        };
        cut(decoder.blocks_of(range), fits).map(|blocks| bytes(&blocks)).collect()
    }

    fn channel_limit(&self) -> usize {
        (self.memory_limit / CHANNELS as u64) as usize
    }
}

/// Waits for the channels however a call ends, since their work uses what the call borrowed.
struct WaitOnDrop<'a>(&'a mut [Channel]);

impl Drop for WaitOnDrop<'_> {
    fn drop(&mut self) {
        for channel in &*self.0 {
            // A failure here is one that the call has reported, or that the next will.
            let _ = channel.wait();
        }
    }
}
