//! Takes an archive on the host through the card in pieces.

#![allow(unsafe_code)]

use std::hash::Hasher;
use std::io::Write;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz::low_level::lossless::{ArchiveExt, XxHash3_64};
use apexz::low_level::{ReadOptionsExt, check_interrupt, threads};
use apexz_core::lossless::Rule;

use super::channel::{Channel, Input, PieceLayout};
use super::plan::Plan;
use crate::call::decoder::cut;
use crate::{Device, DeviceSliceMut, Error, Result, Stream};

/// The pieces in flight. A piece's kernels take several times as long as its upload.
const CHANNELS: usize = 8;
/// The most that a piece moves over the link, either way.
const MAX_TRANSFER: usize = 16 << 20;
/// The same from a file to the card. Locking the pages that it is read into takes longer than the read.
const MAX_STAGED: usize = 4 << 20;

/// The streams and the memory that pieces pass through, which cost more to allocate than to use once.
#[derive(Debug, Default)]
pub struct Channels(Vec<Channel>);

impl Channels {
    /// Those for so many `pieces`.
    fn lend(&mut self, device: &Device, pieces: usize) -> Result<WaitOnDrop<'_>> {
        let count = pieces.min(CHANNELS);
        while self.0.len() < count {
            self.0.push(Channel::new(device)?);
        }
        Ok(WaitOnDrop(&mut self.0[..count]))
    }
}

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
    device: Device,
    channels: Channels,
    /// The most that read a file at once.
    threads: usize,
    memory_limit: u64,
}

impl<'a> Pipeline<'a> {
    /// Plans the archive, as [`Plan::new`] does.
    pub fn new(device: &Device, archive: &'a Archive<impl ReadAt>) -> Result<Self> {
        let (plan, decoded) = Plan::without_streams(&Stream::new(device)?, archive)?;
        Ok(Self {
            input: Input { file: archive.input(), decoded },
            plan,
            device: device.clone(),
            channels: Channels::default(),
            threads: archive.options().threads_for(CHANNELS as u64),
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
        self.download(0..self.plan.size(), &mut |bytes| {
            hasher.iter_mut().for_each(|hasher| hasher.write(bytes));
            output.write_all(bytes)
        })?;
        output.flush().map_err(apexz::Error::Write)?;
        Ok(Rule::X1.require(hasher.map(|hasher| hasher.finish()) == expected)?)
    }

    /// Writes `len` bytes of the original from `offset`, checking block checksums if there are any.
    pub fn read_to(&mut self, mut output: impl Write, offset: u64, len: u64) -> Result<()> {
        self.download(self.plan.range(offset, len)?, &mut |bytes| output.write_all(bytes))
    }

    /// Fills device memory from `offset` of the original, checking block checksums if there are any.
    ///
    /// Work on other streams that uses `out` must have finished.
    pub fn read_to_device(&mut self, out: DeviceSliceMut<'_>, offset: u64) -> Result<()> {
        let mut channels = std::mem::take(&mut self.channels);
        let read = self.read_ranges_to_device(&mut channels, [(offset, out)], || ());
        self.channels = channels;
        read
    }

    /// Decodes `range` into `write`.
    fn download(
        &mut self,
        range: Range<u64>,
        write: &mut dyn FnMut(&[u8]) -> std::io::Result<()>,
    ) -> Result<()> {
        let (pieces, limit) = (self.cut(&range, true, MAX_TRANSFER), self.channel_limit());
        let channels = self.channels.lend(&self.device, pieces.len())?;
        let count = channels.0.len();
        for turn in 0..pieces.len() + count {
            check_interrupt()?;
            let channel = &mut channels.0[turn % count];
            if turn >= count {
                write(channel.finish(&self.plan)?).map_err(apexz::Error::Write)?;
            }
            if let Some(piece) = pieces.get(turn) {
                // SAFETY: as in `read_ranges_to_device`.
                unsafe { channel.start(&self.plan, &self.input, piece, None, limit) }?;
            }
        }
        Ok(())
    }

    /// Cuts `range` at block borders into pieces that fit a channel, and move at `most` so much.
    fn cut(&self, range: &Range<u64>, is_downloaded: bool, most: usize) -> Vec<Range<u64>> {
        let decoder = &*self.plan.decoder;
        let bytes = |blocks: &Range<u32>| {
            let start_of = |block| decoder.bytes_of(block).map_or(u64::MAX, |bytes| bytes.start);
            start_of(blocks.start).max(range.start)..start_of(blocks.end).min(range.end)
        };
        let fits = |blocks: &Range<u32>| {
            let room = PieceLayout::of(decoder, &bytes(blocks), is_downloaded);
            room.transfer_len() <= most && room.len() <= self.channel_limit()
        };
        cut(decoder.blocks_of(range), fits).map(|blocks| bytes(&blocks)).collect()
    }

    fn channel_limit(&self) -> usize {
        (self.memory_limit / CHANNELS as u64) as usize
    }
}

/// What a loader of many tensors needs of a [`Pipeline`].
pub trait PipelineExt {
    /// As [`Pipeline::read_to_device`] for each offset and buffer, with no pause of the
    /// link between them. The `channels` may serve all pipelines of a card in turn.
    ///
    /// It calls `meanwhile` while the last pieces are under way, and returns its result.
    fn read_ranges_to_device<'b, T>(
        &self,
        channels: &mut Channels,
        ranges: impl IntoIterator<Item = (u64, DeviceSliceMut<'b>)>,
        meanwhile: impl FnOnce() -> T,
    ) -> Result<T>;
}

impl PipelineExt for Pipeline<'_> {
    fn read_ranges_to_device<'b, T>(
        &self,
        channels: &mut Channels,
        ranges: impl IntoIterator<Item = (u64, DeviceSliceMut<'b>)>,
        meanwhile: impl FnOnce() -> T,
    ) -> Result<T> {
        let (plan, input, limit) = (&self.plan, &self.input, self.channel_limit());
        let (threads, most) = match input.file.as_bytes() {
            Some(_) => (1, MAX_TRANSFER),
            // One thread reads a file far more slowly than the link takes it.
            None => (self.threads, MAX_STAGED),
        };
        let mut pieces = Vec::new();
        for (offset, mut rest) in ranges {
            for piece in self.cut(&plan.range(offset, rest.len() as u64)?, false, most) {
                let out;
                (out, rest) = rest.split_at((piece.end - piece.start) as usize);
                pieces.push((piece, out));
            }
        }
        let channels = channels.lend(&self.device, pieces.len())?;
        if !pieces.is_empty() {
            let (count, threads) = (channels.0.len(), threads.min(channels.0.len()));
            let shares = Mutex::new(channels.0.chunks_mut(count / threads));
            let share = || shares.lock().unwrap_or_else(PoisonError::into_inner).next();
            threads::for_each(threads, pieces.into_iter(), share, |own, (piece, out)| {
                let own = own.as_mut().expect("a share for each thread");
                own[0].finish(plan)?;
                // SAFETY: `Plan::range` has checked the range that `cut` divided. The channel's
                // last piece is finished, and `WaitOnDrop` waits for this one.
                unsafe { own[0].start(plan, input, &piece, Some(out), limit) }?;
                own.rotate_left(1);
                Ok::<_, Error>(())
            })?;
        }
        let result = meanwhile();
        channels.0.iter_mut().try_for_each(|channel| channel.finish(plan).map(drop))?;
        Ok(result)
    }
}

/// Waits for the channels however a call ends, since their work uses what the call borrowed.
struct WaitOnDrop<'a>(&'a mut [Channel]);

impl Drop for WaitOnDrop<'_> {
    fn drop(&mut self) {
        for channel in &mut *self.0 {
            // A failure here is one that the call has reported, or that the next will.
            let _ = channel.wait();
        }
    }
}
