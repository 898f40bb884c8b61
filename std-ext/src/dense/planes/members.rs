//! Runs the encoder over many tensors on threads, and writes their members in order.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use apexz_core::low_level::dense::Kind;

use super::encode::Encoder;
use super::plan::Plan;
use super::tensor::Tensor;
use crate::dense::bytes;
use crate::dense::contents::Blocks;
use crate::dense::write::sink::Sink;
use crate::lossless::Options;
use crate::lossless::options::DEFAULT_LEVEL;
use crate::sequence::record::quoted;
use crate::{Result, memory, threads};

/// The usual input of a job. It is small, so that the payloads are framed from a warm cache.
const JOB_LEN: u64 = 256 << 10;

/// Loads a range of the bytes of the tensor with this index, or less if the input ends within that.
/// Ranges are asked for in order. It returns `false` to leave the range to a later call.
pub(in crate::dense) type Load<'l, 'a> =
    &'l mut (dyn FnMut(usize, Range<u64>, &mut Cow<'a, [u8]>) -> Result<bool> + Send);

/// How far the tensors have been written.
#[derive(Default)]
pub(in crate::dense) struct Cursor {
    index: usize,
    offset: u64,
    member: Option<Blocks>,
    /// Whether the input may go on behind the tensors, as if with one more that has no end.
    is_open_ended: bool,
    has_ended: bool,
}

impl Cursor {
    /// The start of an input that may be of any length. Bytes behind the tensors become a member too.
    pub(in crate::dense) fn open_ended() -> Self {
        Self { is_open_ended: true, ..Self::default() }
    }

    /// What to tell the user if the input has not ended with its `tensors`.
    pub(in crate::dense) fn warning(&self, tensors: &[Tensor]) -> Option<String> {
        let fault = match (tensors.get(self.index).map(Tensor::name), self.offset) {
            (None, 0) => return None,
            (None, len) => format!("{len} bytes follow its last tensor"),
            (Some(""), _) => "it is cut short within its array".into(),
            (Some(name), _) => format!("it is cut short within tensor {}", quoted(name.as_bytes())),
        };
        Some(format!("{fault}; it is stored as it is"))
    }
}

/// Whole blocks of one tensor, and the encoder and buffers for them.
struct Job<'a> {
    index: usize,
    plan: Plan,
    /// Whether it is the last of its member.
    is_last: bool,
    input: Cow<'a, [u8]>,
    encoder: Encoder,
    /// For what is not whole values.
    bytes: Option<bytes::Encoder>,
    /// The payloads back to back, and the kind and the place of each.
    payloads: Vec<u8>,
    places: Vec<(Kind, Range<usize>)>,
}

/// Adds a member for each of `tensors` to `sink`, from `cursor` on and for as long as `load` gives input.
pub(in crate::dense) fn write_members(
    sink: &mut Sink,
    (tensors, cursor): (&[&Tensor], &mut Cursor),
    load: Load<'_, '_>,
    options: &Options,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    memory::require_headroom(0)?;
    let Cursor { index, offset, member, is_open_ended, has_ended } = cursor;
    let total = tensors.iter().fold(0, |total, tensor| tensor.size().saturating_add(total));
    threads::pipeline(
        threads::count(options.threads, total.div_ceil(JOB_LEN)),
        || {
            let (index, plan, is_last, input, bytes, payloads, places) = Default::default();
            let encoder = Encoder::new(options.isa);
            Job { index, plan, is_last, input, encoder, bytes, payloads, places }
        },
        |job| {
            let (plan, size) = match tensors.get(*index) {
                _ if *has_ended => return Ok(false),
                Some(tensor) => (Plan::new(tensor, options), tensor.size()),
                None if *is_open_ended => {
                    (Plan { block_size: JOB_LEN as u32, ..Plan::default() }, u64::MAX)
                }
                None => return Ok(false),
            };
            // An empty tensor has one job, which writes its member.
            let end = size.min(*offset + JOB_LEN.next_multiple_of(plan.block_size.into()));
            if !load(*index, *offset..end, &mut job.input)? {
                return Ok(false);
            }
            *offset += job.input.len() as u64;
            *has_ended = *offset < end;
            (job.index, job.plan, job.is_last) = (*index, plan, *has_ended || end == size);
            if *offset == size {
                (*index, *offset) = (*index + 1, 0);
            }
            Ok(job.index < tensors.len() || *offset > 0)
        },
        |Job { plan, input, encoder, bytes, payloads, places, .. }| {
            payloads.clear();
            places.clear();
            input.chunks(plan.block_size as usize).try_for_each(|block| {
                let start = payloads.len();
                // The plan for what follows the tensors has the width 0.
                let kind = if block.len().is_multiple_of(plan.width) {
                    encoder.encode(plan, block, payloads).map(|()| Kind::Planes)
                } else {
                    let new = || bytes::Encoder::new(options.isa, DEFAULT_LEVEL);
                    bytes.get_or_insert_with(new).encode(block, payloads).map(|()| Kind::Bytes)
                };
                kind.map(|kind| places.push((kind, start..payloads.len())))
            })
        },
        |job| {
            let block_size = job.plan.block_size;
            let label = || tensors.get(job.index).map_or(Vec::new(), |it| it.label.clone());
            let mut blocks = match member.take() {
                Some(blocks) => blocks,
                None => sink.begin_member(block_size, label())?,
            };
            for (block, (kind, place)) in job.input.chunks(block_size as usize).zip(&job.places) {
                let payload = &job.payloads[place.clone()];
                sink.add_block(&mut blocks, *kind, block.len() as u32, payload)?;
            }
            if job.is_last {
                sink.end_member(&blocks, None, output)?;
            } else {
                *member = Some(blocks);
            }
            sink.flush(output)
        },
    )
}
