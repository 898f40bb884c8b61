//! Codes the blocks of a genome, as many at a time as the workspace holds.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::low_level::dense::Kind;
use apexz::low_level::dense::genome::{Stretch, Task};
use bytemuck::cast_slice;

use super::abi::{
    self, Batch, EXTRA_LEN, EXTRA_SHARE, EncodeBases, FRONT_LEN, Finding, Layout, PARTS, ROW_SHARE,
};
use crate::cuda::{Grid, Growing, GrowingPinned, Kernel};
use crate::dense::write::{Block, Framing, Part};
use crate::{Device, DeviceSlice, Result, Stream};

/// The CPU is given at most this much text at a time, or one block.
const HOST_LEN: usize = 32 << 20;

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
    /// The length of the notes, and then the findings.
    report: Growing<u32>,
    notes: Growing<u32>,
    fetched_report: GrowingPinned<u32>,
    fetched_notes: GrowingPinned<u32>,
    /// The blocks that are left to the CPU.
    fetched_text: GrowingPinned,
    pub(super) blocks_on_cpu: u64,
}

impl Coder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            kernel: abi::encode_bases(device)?,
            work: Growing::default(),
            parts: Growing::default(),
            report: Growing::default(),
            notes: Growing::default(),
            fetched_report: GrowingPinned::default(),
            fetched_notes: GrowingPinned::default(),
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
        let (device, size) = (stream.device(), task.block_size() as usize);
        let (layout, count) = (Layout::new(task.block_size()), text.len().div_ceil(size));
        let most_notes = 3 * layout.most_rows as usize + most_extra(task.block_size()).div_ceil(4);
        let mut report = self.report.room(device, 1 + count * size_of::<Finding>() / 4)?;
        stream.fill(report.reborrow().slice(0..1), 0)?;
        let notes = self.notes.room(device, count * most_notes)?.into_slice();
        let parts = self.parts.room(device, count * PARTS as usize)?.into_slice();
        let batch = Batch {
            text: text.ptr(),
            len: text.len() as u64,
            work: self.work.room(device, count * layout.len as usize)?.as_slice().ptr(),
            parts: parts.ptr(),
            findings: report.as_slice().ptr().byte_add(4).cast(),
            notes: notes.ptr(),
            notes_len: report.as_slice().ptr(),
            layout,
            block_size: task.block_size(),
            flags: task.flags().into(),
            least_repeats: task.least_repeats() as u32,
            unused: 0,
        };
        // SAFETY: each array has room for the blocks of `text`, and the fetch waits for the kernel.
        unsafe { self.kernel.launch(stream, Grid::warps(count as u32), EncodeBases { batch }) }?;
        let report = self.fetched_report.fetch(stream, report.as_slice())?;
        let findings: &[Finding] = cast_slice(&report[1..]);
        let notes = self.fetched_notes.fetch(stream, notes.slice(0..report[0] as usize))?;

        let block = |number: usize| text.slice(number * size..text.len().min((number + 1) * size));
        let add = |task: &mut Task, numbers: Range<usize>, framing: &mut Framing<'_>| {
            numbers.into_iter().try_for_each(|number| {
                let (finding, text, first) =
                    (&findings[number], block(number), number as u32 * PARTS);
                index(stream, task, (finding, notes), text)?;
                let (span, stored, parts) =
                    (text.len() as u32, finding.stored, first..first + PARTS);
                framing.add(Block { kind: Kind::Bases, span, stored, parts }).map(drop)
            })
        };
        let (left, mut next) =
            (Vec::from_iter((0..count).filter(|&it| findings[it].stored == 0)), 0);
        self.blocks_on_cpu += left.len() as u64;
        for numbers in left.chunks(HOST_LEN.div_ceil(size)) {
            let texts = self.fetched_text.gather(stream, numbers.iter().map(|&it| block(it)))?;
            let coded = texts.chunks(size).zip(task.encode(texts)?);
            for (&number, (text, (kind, payload))) in numbers.iter().zip(coded) {
                add(task, next..number, framing)?;
                task.index(text)?;
                framing.ledger.add_block(kind, text.len() as u32, &payload)?;
                next = number + 1;
            }
        }
        add(task, next..count, framing).map(|()| parts)
    }
}

/// Indexes the `text` of a block from what the card has found in it.
#[inline]
fn index(
    stream: &Stream,
    task: &mut Task,
    (finding, notes): (&Finding, &[u32]),
    text: DeviceSlice<'_>,
) -> Result<()> {
    let (rows, raw) = notes[finding.notes as usize..].split_at(3 * finding.breaks as usize);
    let (mut rows, mut raw) = (rows.as_chunks().0.iter(), cast_slice::<_, u8>(raw));
    let (mut style, mut column, mut at) = (finding.style, finding.column, 0);
    loop {
        let row = rows.next();
        let len = row.map_or(text.len() - at, |row: &[u32; 3]| row[0] as usize);
        if !task.skip(Stretch { len: len as u64, style, column })? {
            return Ok(task.index(&stream.to_host(text.slice(at..text.len()))?)?);
        }
        let Some(&[_, size, next_style]) = row else { return Ok(()) };
        let (own, later) = raw.split_at(size as usize);
        task.index(own)?;
        (style, column, at, raw) = (next_style, 0, at + len + own.len(), later);
    }
}
