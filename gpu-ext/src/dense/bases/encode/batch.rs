//! Codes the blocks of a genome, as many at a time as the workspace holds.

#![allow(unsafe_code)]

use apexz::low_level::dense::genome::Task;
use bytemuck::{Zeroable, cast_slice};

use super::abi::{
    self, Batch, EXTRA_LEN, EXTRA_SHARE, EncodeBases, FRONT_LEN, Finding, Layout, PARTS, ROW_SHARE,
};
use super::found::Found;
use crate::cuda::{Grid, Growing, GrowingPinned, Kernel};
use crate::dense::write::{Framing, Part};
use crate::{Device, DeviceSlice, Result, Stream};

/// A batch is coded in up to so many shares, so that the host places one while the card codes the next.
const SHARES: usize = 4;
/// A share has at least so many blocks.
const SHARE_BLOCKS: usize = 256;

impl Layout {
    fn new(block_size: u32) -> Self {
        // The kernel writes literals 256 bytes at a time, and clears the lists 128 at a time.
        let lists = FRONT_LEN + block_size / 1024 * 256 + 256;
        let lists_len = most_extra(block_size).next_multiple_of(128) as u32;
        let (most_changes, most_rows) = (block_size / 32, block_size / ROW_SHARE + 1);
        let [changes, terms, rows] = [0, 1, 2].map(|i| lists + lists_len + i * 4 * most_changes);
        let len = (rows + 6 * 4 * most_rows).next_multiple_of(128);
        Self { lists, lists_len, changes, terms, most_changes, rows, most_rows, len }
    }
}

/// The most bytes that a payload of the card has besides its literals.
fn most_extra(block_size: u32) -> usize {
    block_size as usize / 4 / EXTRA_SHARE + EXTRA_LEN
}

/// The kernel and its workspace.
#[derive(Debug)]
pub(super) struct Coder {
    kernel: Kernel<EncodeBases>,
    work: Growing,
    parts: Growing<Part>,
    shares: Vec<Share>,
    /// The blocks that are left to the CPU.
    fetched_text: GrowingPinned,
    pub(super) blocks_on_cpu: u64,
}

/// What the card reports of some blocks in a row, on a stream of their own.
#[derive(Debug)]
struct Share {
    stream: Stream,
    /// The length of the notes, and then the findings.
    report: Growing<u32>,
    notes: Growing<u32>,
    fetched_report: GrowingPinned<u32>,
    fetched_notes: GrowingPinned<u32>,
}

impl Coder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            kernel: abi::encode_bases(device)?,
            work: Growing::default(),
            parts: Growing::default(),
            shares: (0..SHARES).map(|_| Share::new(device)).collect::<Result<_>>()?,
            fetched_text: GrowingPinned::default(),
            blocks_on_cpu: 0,
        })
    }

    /// Codes and indexes `text`, which is the next blocks of `task`, and adds them to `framing`.
    /// Returns their parts, which are valid for a flush until the next call.
    pub(super) fn code(
        &mut self,
        stream: &Stream,
        task: &mut Task,
        text: DeviceSlice<'_>,
        framing: &mut Framing<'_>,
    ) -> Result<DeviceSlice<'_, Part>> {
        let Self { kernel, work, parts, shares, fetched_text, blocks_on_cpu } = self;
        stream.require_on(shares[0].stream.device())?;
        stream.synchronize()?;
        let (device, size) = (stream.device(), task.block_size() as usize);
        let (layout, count) = (Layout::new(task.block_size()), text.len().div_ceil(size));
        let work = work.room(device, count * layout.len as usize)?.into_slice();
        let parts = parts.room(device, count * PARTS as usize)?.into_slice();
        let each = count.div_ceil(SHARES).max(SHARE_BLOCKS);
        let cuts = (0..count)
            .step_by(each)
            .map(|first| (first, text.slice(first * size..text.len().min((first + each) * size))));
        let launched = cuts.clone().zip(&mut *shares).try_for_each(|((first, text), share)| {
            let batch = Batch {
                text: text.ptr(),
                len: text.len() as u64,
                work: work.ptr().byte_add((first * layout.len as usize) as u64),
                parts: parts.slice(first * PARTS as usize..parts.len()).ptr(),
                layout,
                block_size: task.block_size(),
                flags: task.flags().into(),
                least_repeats: task.least_repeats() as u32,
                ..Batch::zeroed()
            };
            // SAFETY: the work and the parts have room for each block, and all shares are waited for.
            unsafe { share.launch(kernel, batch) }
        });
        let added = launched.and_then(|()| {
            cuts.zip(&mut *shares).try_for_each(|((first, text), share)| {
                let (findings, notes) = share.fetch(text.len().div_ceil(size))?;
                let found = Found { stream, text, first, findings, notes };
                found.add(task, framing, fetched_text).map(|left| *blocks_on_cpu += left as u64)
            })
        });
        // After an error, kernels may still be reading the text.
        added.map(|()| parts).inspect_err(|_| {
            shares.iter().for_each(|share| drop(share.stream.synchronize()));
        })
    }
}

impl Share {
    fn new(device: &Device) -> Result<Self> {
        let (report, notes, fetched_report, fetched_notes) = Default::default();
        Ok(Self { stream: Stream::new(device)?, report, notes, fetched_report, fetched_notes })
    }

    /// Queues the kernel for `batch`, with this share's room for what it reports.
    ///
    /// # Safety
    ///
    /// The batch's other addresses must be valid for its blocks until the share's stream is waited for.
    unsafe fn launch(&mut self, kernel: &Kernel<EncodeBases>, batch: Batch) -> Result<()> {
        let (device, count) = (self.stream.device(), batch.len.div_ceil(batch.block_size.into()));
        let most_notes =
            3 * batch.layout.most_rows as usize + most_extra(batch.block_size).div_ceil(4);
        let notes = self.notes.room(device, count as usize * most_notes)?.as_slice().ptr();
        let report = self.report.room(device, report_len(count as usize))?;
        let notes_len = report.as_slice().ptr();
        self.stream.fill(report.slice(0..1), 0)?;
        let batch = Batch { findings: notes_len.byte_add(4).cast(), notes, notes_len, ..batch };
        // SAFETY: the report and the notes have room for each block, and the caller vouches for the rest.
        unsafe { kernel.launch(&self.stream, Grid::warps(count as u32), EncodeBases { batch }) }
    }

    /// Waits for the findings and the notes of the `count` blocks that were launched.
    fn fetch(&mut self, count: usize) -> Result<(&[Finding], &[u32])> {
        let (stream, device) = (&self.stream, self.stream.device());
        let report = self.report.room(device, report_len(count))?;
        let report = self.fetched_report.fetch(stream, report.as_slice())?;
        let notes = self.notes.room(device, report[0] as usize)?;
        Ok((cast_slice(&report[1..]), self.fetched_notes.fetch(stream, notes.as_slice())?))
    }
}

fn report_len(blocks: usize) -> usize {
    1 + blocks * size_of::<Finding>() / 4
}
