//! Writes an array as a member of an archive.

use std::io::Write;

use apexz_core::dense::field::{Bound, Promise};
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::field::PromiseExt;

use super::engine::{Engine, Task};
use super::input::Input;
use super::options::{Model, Options};
use super::plan::Plan;
use crate::dense::member::label;
use crate::dense::write::ledger::Ledger;
use crate::dense::write::sink::Sink;
use crate::entropy::push_leb;
use crate::float::fill::SuspectedFill;
use crate::{Result, memory};

/// A stored array up to this size is read once, and not piece by piece for each step.
const IN_MEMORY: u64 = 64 << 20;

/// What a compression wrote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// What is guaranteed.
    pub promise: Promise,
    /// The bytes written.
    pub len: u64,
    /// What was learned from the array, unless that is empty.
    pub model: Option<Model>,
    /// A value that has probably made the bound far too wide. Warn your users of it.
    pub suspected_fill: Option<SuspectedFill>,
}

/// Compresses an array into a new vector.
pub fn compress<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Vec<u8>> {
    Ok(compress_with_summary(input, options)?.0)
}

/// Like [`compress`], and also says what was written.
pub fn compress_with_summary<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
) -> Result<(Vec<u8>, Summary)> {
    let mut buffer = memory::Buffer::default();
    let result = compress_with(input.into(), options, None, &mut buffer);
    buffer.finish(result)
}

/// Compresses an array to a file or a stream, in bounded memory, and says what that did.
pub fn compress_to_writer<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
    mut output: impl Write + Send,
) -> Result<Summary> {
    compress_with(input.into(), options, None, &mut output)
}

/// Writes an archive whose tiles `engine` codes, or else the CPU.
pub fn compress_with(
    input: Input<'_>,
    options: &Options,
    engine: Option<Engine<'_>>,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    let mut sink = Sink::new(options.isa);
    let label = prepare("", &input, options)?;
    let summary = write_member(&mut sink, label, &input, (options, engine), output)?;
    sink.finish(output)?;
    Ok(Summary { len: sink.len, ..summary })
}

/// Checks the options, and returns the label of a member with this `name`.
pub(crate) fn prepare(name: &str, input: &Input<'_>, options: &Options) -> Result<Vec<u8>> {
    options.validate(input.element())?;
    // An empty array has no model to say that its axes are reversed.
    let shape = *input.shape();
    let stored =
        if shape.is_fortran_order() && !shape.is_empty() { shape.transposed() } else { shape };
    label(name, Some((input.element().label(), stored.dims())))
}

/// Adds `input` to `sink`, with the `label` that [`prepare`] gave.
pub(in crate::dense) fn write_member(
    sink: &mut Sink,
    label: Vec<u8>,
    input: &Input<'_>,
    (options, engine): (&Options, Option<Engine<'_>>),
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    memory::require_headroom(0)?;
    let before = sink.len;
    if input.shape().is_empty() {
        let member = sink.begin_member(1, label)?;
        sink.end_member(&member, None, output)?;
        let promise =
            Promise::new(options.bound, 0.0, options.fill.map(|it| input.element().round(it)));
        return Ok(Summary { promise, len: sink.len - before, model: None, suspected_fill: None });
    }
    let mut buf = Vec::new();
    let is_read = input.scan().is_none() || matches!(options.bound, Bound::Psnr(_));
    let input = if is_read && input.size() <= IN_MEMORY { &input.loaded(&mut buf)? } else { input };
    let Plan { blocks, stored, model, suspected_fill } = Plan::new(input, options)?;

    let (mut member, mut payload) = (sink.begin_member(blocks.block_size(), label)?, Vec::new());
    push_leb(&mut payload, sink.contents.shared_count());
    let named = payload.len();
    sink.add_shared(Kind::Field, &stored)?;
    if let Some(engine) = engine {
        sink.flush(output)?;
        let (blocks, named) = (&blocks, &payload[..]);
        let mut open = Some(member);
        Ledger::lend(sink, &mut open, |ledger| {
            engine(&mut Task { blocks, input: *input, named, ledger, output })
        })?;
        member = open.expect("an engine does not end the member");
        input.check_unchanged()?;
    } else {
        blocks.encode(input, options, &mut |span, block| {
            payload.truncate(named);
            memory::extend(&mut payload, block)?;
            sink.add_block(&mut member, Kind::Field, span, &payload)?;
            sink.flush(output)
        })?;
    }
    sink.end_member(&member, None, output)?;
    let promise = blocks.coder.model.promise();
    Ok(Summary { promise, len: sink.len - before, model: Some(model), suspected_fill })
}
