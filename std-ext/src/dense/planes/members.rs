//! Runs the encoder over many tensors on threads, and writes their members in order.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use apexz_core::low_level::dense::Kind;

use super::encode::Encoder;
use super::plan::Plan;
use super::tensor::Tensor;
use crate::dense::write::sink::Sink;
use crate::lossless::Options;
use crate::{Result, memory, threads};

/// The usual input of a job. It is small, so that the payloads are framed from a warm cache.
const JOB_LEN: u64 = 256 << 10;

/// Loads a range of the bytes of the tensor with this index. Ranges are asked for in order.
pub(in crate::dense) type Load<'l, 'a> =
    &'l mut (dyn FnMut(usize, Range<u64>, &mut Cow<'a, [u8]>) -> Result<()> + Send);

/// Whole blocks of one tensor, and the encoder and buffers for them.
struct Job<'a> {
    index: usize,
    plan: Plan,
    range: Range<u64>,
    input: Cow<'a, [u8]>,
    encoder: Encoder,
    /// The payloads back to back, and where each lies.
    payloads: Vec<u8>,
    places: Vec<Range<usize>>,
}

/// Adds a member for each of `tensors` to `sink`.
pub(in crate::dense) fn write_members(
    sink: &mut Sink,
    tensors: &[&Tensor],
    load: Load<'_, '_>,
    options: &Options,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    memory::require_headroom(0)?;
    let mut jobs = tensors.iter().enumerate().flat_map(|(index, tensor)| {
        let (plan, size) = (Plan::new(tensor, options), tensor.size());
        let len = JOB_LEN.next_multiple_of(plan.block_size.into());
        // An empty tensor has one job, which writes its member.
        (0..size.div_ceil(len).max(1)).map(move |i| (index, plan, i * len..size.min((i + 1) * len)))
    });
    let total = tensors.iter().fold(0, |total, tensor| tensor.size().saturating_add(total));
    let mut member = None;
    threads::pipeline(
        threads::count(options.threads, total.div_ceil(JOB_LEN)),
        || {
            let (index, plan, range, input, payloads, places) = Default::default();
            Job { index, plan, range, input, encoder: Encoder::new(options.isa), payloads, places }
        },
        |job| {
            let Some(next) = jobs.next() else { return Ok(false) };
            (job.index, job.plan, job.range) = next;
            load(job.index, job.range.clone(), &mut job.input).map(|()| true)
        },
        |Job { plan, input, encoder, payloads, places, .. }| {
            payloads.clear();
            places.clear();
            input.chunks(plan.block_size as usize).try_for_each(|block| {
                let start = payloads.len();
                encoder.encode(plan, block, payloads).map(|()| places.push(start..payloads.len()))
            })
        },
        |job| {
            let (tensor, block_size) = (tensors[job.index], job.plan.block_size);
            let mut blocks = match member.take() {
                Some(blocks) => blocks,
                None => sink.begin_member(block_size, tensor.label.clone())?,
            };
            for (block, place) in job.input.chunks(block_size as usize).zip(&job.places) {
                let payload = &job.payloads[place.clone()];
                sink.add_block(&mut blocks, Kind::Planes, block.len() as u32, payload)?;
            }
            if job.range.end < tensor.size() {
                member = Some(blocks);
            } else {
                sink.end_member(&blocks, None, output)?;
            }
            sink.flush(output)
        },
    )
}
