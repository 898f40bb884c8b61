//! The lossless compression that `--device gpu` moves to a card.

use std::io::Write;

use apexz::dense::Writer;
use apexz::lossless::Summary;
use apexz_gpu::{Result, Stream, genome};
use indicatif::ProgressBar;

use crate::input::Original;

/// Adds `original` as a member. If the card cannot compress it, the error names the kind that it needs.
pub(super) fn add(
    stream: &Stream,
    writer: &mut Writer<impl Write + Send>,
    (member, original): (&str, Original),
    bar: &ProgressBar,
) -> Result<Summary> {
    genome::Encoder::new(stream.device())?.add_from(stream, writer, member, bar.wrap_read(original))
}
