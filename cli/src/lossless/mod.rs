//! The commands on `.aet` archives.

mod bench;
mod get;
mod gpu;
mod inspect;
mod ranges;

use apexz::lossless::{self};
pub(crate) use bench::bench;
pub(crate) use get::get;
pub(crate) use inspect::{info, verify};
pub(crate) use ranges::copy_ranges;

use crate::args::{Compress, Decompress};
use crate::failure::{About, say, warn};
use crate::input::{Original, Stored};
use crate::output::Output;
use crate::{Failure, Result, damage, progress};

pub(crate) fn compress(args: &Compress) -> Result<()> {
    if args.run.device.open(false)?.is_some() {
        return Err(Failure::usage("only the CPU compresses losslessly: drop --device gpu"));
    }
    let input = Original::open(&args.input, args.codec.gunzip)?;
    let name = input.origin.name.clone();
    let mut output = Output::compressed(&args.output, &input.origin, args.codec.gunzip, "aet")?;
    if let Some(hint) = input.hint().filter(|_| !args.output.quiet) {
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
    let options = args.reading.options(&args.run).salvage(args.salvage);
    let archive = damage::reworded(args.salvage, stored.archive(&options))?;
    let stream = args.run.device.open(gpu::wins(&archive, args.run.threads))?;
    let mut output = Output::decompressed(&args.output, &stored.origin)?;
    let writer = progress::bar(Some(archive.size()), &args.output, &output).wrap_write(&mut output);
    if args.salvage {
        let salvage = damage::reworded(true, archive.salvage_to(writer).about(name))?;
        return damage::finish_salvage(&salvage, output, name, archive.size(), "zeros");
    }
    match stream {
        Some(stream) => gpu::decompress(&stream, &archive, writer).about(name)?,
        None => archive.decompress_to(writer).about(name)?,
    }
    output.commit()
}
