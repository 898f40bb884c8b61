//! The lossless compression that `--device gpu` moves to a card.

use std::io::{Read, Write};

use apexz::ReadAt;
use apexz::dense::{Tensor, Writer};
use apexz::lossless::Summary;
use apexz::low_level::Sequential;
use apexz::low_level::dense::tensors::{Layout, Section, add_laid_out};
use apexz::low_level::io::Signature;
use apexz_gpu::{Stream, genome, planes};
use indicatif::ProgressBar;

use crate::failure::blamed;
use crate::input::Original;
use crate::{Failure, Result};

/// Adds `original` as a member. If the card cannot compress it, the error names the kind that it needs.
pub(super) fn add(
    stream: &Stream,
    writer: &mut Writer<impl Write + Send>,
    (member, original): (&str, Original),
    bar: &ProgressBar,
    blame: impl Fn(apexz::Error, &str) -> Failure,
) -> Result<Summary> {
    let name = original.origin.name.clone();
    let added = match original.signature {
        Some(Signature::Safetensors | Signature::Npy) => {
            add_file(stream, writer, (member, &*original.into_storage()?), bar)
        }
        _ => genome::Encoder::new(stream.device())
            .and_then(|mut it| it.add_from(stream, writer, member, bar.wrap_read(original))),
    };
    added.map_err(|error| blamed(error, |error| blame(error, &name)))
}

/// Adds `tensors`, whose bytes `values` has back to back.
pub(super) fn add_tensors(
    stream: &Stream,
    writer: &mut Writer<impl Write + Send>,
    tensors: &[Tensor],
    values: impl Read,
) -> apexz_gpu::Result<Summary> {
    planes::Encoder::new(stream.device())?.add_tensors_from(stream, writer, tensors, values)
}

/// Adds a safetensors or `.npy` file.
fn add_file(
    stream: &Stream,
    writer: &mut Writer<impl Write + Send>,
    (member, file): (&str, &dyn ReadAt),
    bar: &ProgressBar,
) -> apexz_gpu::Result<Summary> {
    let layout = Layout::of(file).map_err(|error| match error {
        apexz::Error::Invalid(why) => apexz::Error::Invalid(format!(
            "{why}; it needs the 'bytes' kind, which the GPU cannot compress"
        )),
        other => other,
    })?;
    let (start, end) = (layout.header.len() as u64, file.size().map_err(apexz::Error::Read)?);
    let values = Section::new(file, start..end);
    add_laid_out(writer, member, layout, |writer, layout| {
        let input = bar.wrap_read(Sequential::new(&values, end - start));
        add_tensors(stream, writer, &layout.tensors, input).map(|it| it.warnings)
    })
}
