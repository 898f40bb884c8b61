//! Codes as many blocks at a time as the workspace holds.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::dense::Tensor;
use apexz::low_level::dense::Kind;
use apexz::low_level::dense::planes::{Plan, weigh};

use super::abi::{
    self, Batch, ENCODER_THREADS, EncodePlanes, HEAD_ROOM, PLANE_PARTS, Run, SAMPLE_VALUES,
    SEGMENT_MARGIN,
};
use crate::cuda::{ConstPtr, Grid, Growing, GrowingPinned, Kernel, Mailbox};
use crate::dense::planes::abi::{MAX_VALUES, MAX_WIDTH, SEGMENT_LEN};
use crate::dense::write::{Block, Framing, Part};
use crate::{Device, DeviceBuffer, DeviceSlice, Result, Stream};

/// No block needs more workspace, so no batch passes its limit by more.
pub(super) const MAX_BLOCK_ROOM: usize = 2 * MAX_WIDTH * MAX_VALUES;

/// The blocks of one or more tensors.
#[derive(Default)]
pub(super) struct Blocks<'a> {
    runs: Vec<Run>,
    /// For each run, its tensor and the bytes of that which it has.
    sources: Vec<(&'a Tensor, Range<u64>)>,
    count: u32,
    parts: u32,
    work_len: u64,
    /// Whether it has left out a block, or has no room for another.
    pub(super) is_full: bool,
}

impl<'a> Blocks<'a> {
    /// Adds whole blocks of a tensor from byte `start` on: at least one, and no more than fit into a
    /// workspace of `limit`. The caller must give their run its values.
    pub(super) fn add(
        &mut self,
        tensor: &'a Tensor,
        plan: &Plan,
        start: u64,
        (limit, stages_in_shared): (u64, bool),
    ) -> &mut Run {
        let (left, block_size) = (tensor.size() - start, u64::from(plan.block_size));
        let count = (left.min(block_size) as usize / plan.width).next_multiple_of(16);
        let segment_room = count.min(SEGMENT_LEN) as u32 + SEGMENT_MARGIN;
        let plane_room = HEAD_ROOM + count.div_ceil(SEGMENT_LEN) as u32 * segment_room;
        let block_room =
            plan.width as u32 * plane_room + if stages_in_shared { 0 } else { count as u32 };
        let fitting = limit.saturating_sub(self.work_len) / u64::from(block_room);
        let size = left.min(fitting.max(1) * block_size);
        let run = self.runs.push_mut(Run {
            values: ConstPtr::NULL,
            size,
            work_at: self.work_len,
            first_block: self.count,
            first_part: self.parts,
            block_size: plan.block_size,
            width: plan.width as u32,
            is_rotated: plan.is_rotated.into(),
            segment_room,
            plane_room,
            block_room,
            strides: plan.strides.map(|stride| stride as u32),
        });
        self.sources.push((tensor, start..start + size));
        let blocks = size.div_ceil(block_size) as u32;
        self.count += blocks;
        self.parts += blocks * plan.width as u32 * PLANE_PARTS;
        self.work_len += u64::from(blocks) * u64::from(block_room);
        self.is_full = size < left || self.work_len >= limit;
        run
    }
}

/// The kernel and its workspace.
#[derive(Debug)]
pub(super) struct Coder {
    kernel: Kernel<EncodePlanes>,
    /// Whether the card's shared memory holds a plane.
    pub(super) stages_in_shared: bool,
    weights: DeviceBuffer<u32>,
    staged_runs: GrowingPinned<Run>,
    runs: Growing<Run>,
    work: Growing,
    parts: Growing<Part>,
    /// The length of each payload. The host lays out the first while the card codes the last.
    stored: Mailbox,
}

impl Coder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let weights = Vec::from_iter((0..=SAMPLE_VALUES as u32).map(|count| weigh(count) as u32));
        Ok(Self {
            kernel: abi::encode_planes(device)?,
            stages_in_shared: device.compute_capability() >= (8, 0),
            weights: Stream::new(device)?.to_device(&weights)?,
            staged_runs: GrowingPinned::default(),
            runs: Growing::default(),
            work: Growing::default(),
            parts: Growing::default(),
            stored: Mailbox::default(),
        })
    }

    /// Codes `blocks`, and adds them and their members to `framing`. Returns their parts.
    ///
    /// # Safety
    ///
    /// The values that `blocks` were made of must be alive.
    pub(super) unsafe fn code(
        &mut self,
        stream: &Stream,
        blocks: &Blocks<'_>,
        framing: &mut Framing<'_>,
    ) -> Result<DeviceSlice<'_, Part>> {
        let device = stream.device();
        let staged = &self.staged_runs.hold(device, &blocks.runs)?[..blocks.runs.len()];
        let mut runs = self.runs.room(device, staged.len())?;
        let parts = self.parts.room(device, blocks.parts as usize)?.into_slice();
        let mut stored = self.stored.expect(device, blocks.count as usize)?;
        let batch = Batch {
            runs: runs.as_slice().ptr(),
            weights: self.weights.as_slice().ptr(),
            work: self.work.room(device, blocks.work_len as usize)?.as_slice().ptr(),
            parts: parts.ptr(),
            stored: stored.ptr(),
            run_count: staged.len() as u64,
        };
        let shared = if self.stages_in_shared { MAX_VALUES as u32 } else { 0 };
        let grid = Grid { blocks: blocks.count, threads: ENCODER_THREADS, shared };
        // SAFETY: the staged runs stay until the wait below. `Blocks::add` has counted the room,
        // and the caller vouches for the values.
        let launched = unsafe {
            (stream.enqueue_upload(staged, runs.reborrow()))
                .and_then(|()| self.kernel.launch(stream, grid, EncodePlanes { batch }))
        };
        let framed = launched.and_then(|()| frame(blocks, framing, || stored.take(stream)));
        // After an error too, the card must be done with the values before the caller frees them.
        stream.synchronize().and(framed).map(|()| parts)
    }
}

/// Adds `blocks` to `framing` in order. `stored` gives the length of the next payload.
fn frame(
    blocks: &Blocks<'_>,
    framing: &mut Framing<'_>,
    mut stored: impl FnMut() -> Result<u32>,
) -> Result<()> {
    for (run, (tensor, bytes)) in blocks.runs.iter().zip(&blocks.sources) {
        if bytes.start == 0 {
            framing.ledger.begin_tensor(tensor, run.block_size)?;
        }
        let (mut part, mut left) = (run.first_part, run.size);
        while left > 0 {
            let (span, parts) =
                (left.min(run.block_size.into()), part..part + run.width * PLANE_PARTS);
            (part, left) = (parts.end, left - span);
            framing.add(Block {
                kind: Kind::Planes,
                span: span as u32,
                stored: stored()?,
                parts,
            })?;
        }
        if bytes.end == tensor.size() {
            framing.ledger.end_member()?;
        }
    }
    Ok(())
}
