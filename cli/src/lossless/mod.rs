//! The commands on `.aet` archives. `get`, `info` and `bench` serve `.apz` too.

mod bench;
mod get;
pub(crate) mod gpu;
mod inspect;
mod ranges;

use std::io::Write;

use apexz::lossless;
use apexz::low_level::io::Signature;
use apexz_gpu::Stream;
pub(crate) use bench::bench;
pub(crate) use get::get;
pub(crate) use inspect::{info, verify};
pub(crate) use ranges::copy_ranges;

use crate::args::{Compress, Decompress, Run};
use crate::failure::{About, say, warn};
use crate::input::{Archive, Original, Stored};
use crate::output::Output;
use crate::{Failure, Result, damage, progress};

pub(crate) fn compress(args: &Compress) -> Result<()> {
    args.run.device.require_cpu()?;
    let input = Original::open(args.input(), args.codec.gunzip)?;
    let name = input.origin.name.clone();
    let mut output = Output::compressed(&args.output, &input.origin, args.codec.gunzip, "aet")?;
    let has_tensors = input.signature == Some(Signature::Safetensors);
    let by_tensor =
        || format!("{name} holds tensors: -o NAME.apz packs them tighter, each by name");
    if let Some(hint) = input.hint().or(has_tensors.then(by_tensor)).filter(|_| !args.output.quiet)
    {
        say(format_args!("apexz: {hint}"));
    }
    let input = progress::bar(input.size, &args.output, &output).wrap_read(input);
    let options = args.codec.lossless_options(args.run.threads);
    let summary = lossless::compress_stream(input, &mut output, &options).about(&name)?;
    warn(&name, summary.warnings);
    output.commit()
}

pub(crate) fn decompress(stored: &Stored, args: &Decompress) -> Result<()> {
    let name = &stored.origin.name;
    if args.member.is_some() {
        return Err(Failure::usage(format!("{name}: an .aet archive has no members")));
    }
    let options = args.reading.options(&args.run).salvage(args.salvage);
    let archive = damage::reworded(args.salvage, stored.archive(&options))?;
    let stream = gpu_for(&archive, &args.run)?;
    let mut output = Output::decompressed(&args.output, &stored.origin)?;
    let writer = progress::bar(Some(archive.size()), &args.output, &output).wrap_write(&mut output);
    if args.salvage {
        let salvage = damage::reworded(true, archive.salvage_to(writer).about(name))?;
        output.commit()?;
        return damage::salvage_verdict(&salvage, name, archive.size(), "zeros");
    }
    decode(stream.as_ref(), &archive, name, writer)?;
    output.commit()
}

/// The GPU that is to decode all of `archive`, if any.
pub(crate) fn gpu_for(archive: &Archive, run: &Run) -> Result<Option<Stream>> {
    run.device.open(gpu::wins(archive, run.threads))
}

/// Writes the whole original, from the GPU of `stream` if there is one.
pub(crate) fn decode(
    stream: Option<&Stream>,
    archive: &Archive,
    name: &str,
    output: impl Write + Send,
) -> Result<()> {
    match stream {
        Some(stream) => gpu::decompress(stream, archive, output).about(name),
        None => archive.decompress_to(output).about(name),
    }
}
