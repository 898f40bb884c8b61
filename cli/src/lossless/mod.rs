//! The commands on `.aet` archives.

mod bench;
mod gpu;
mod inspect;
mod ranges;

use std::fs::File;

use apexz::lossless::{self, Archive, Options};
pub(crate) use bench::bench;
pub(crate) use inspect::{info, verify};
pub(crate) use ranges::copy_ranges;

use crate::args::{CodecArgs, Compress, Decompress, Get, Reading};
use crate::failure::{About, say, warn_of_second_file};
use crate::input::{Original, Stored};
use crate::output::Output;
use crate::{Failure, Result, progress, sequence};

pub(crate) fn compress(args: &Compress) -> Result<()> {
    if args.run.device.open(false)?.is_some() {
        return Err(Failure::usage("only the CPU compresses losslessly: drop --device gpu"));
    }
    let input = Original::open(&args.input, args.codec.gunzip)?;
    let (name, is_packed) = (input.origin.name.clone(), input.is_packed);
    let mut output = Output::compressed(&args.output, &input.origin, args.codec.gunzip, "aet")?;
    if is_packed && !args.output.quiet {
        say(format_args!(
            "apexz: {name} is gzip data, which hardly shrinks: --gunzip unpacks it first"
        ));
    }
    let input = progress::bar(input.size, &args.output, &output).wrap_read(input);
    let options = options(&args.codec, args.run.threads);
    let summary = lossless::compress_stream(input, &mut output, &options).about(&name)?;
    summary.warnings.iter().for_each(|warning| say(format_args!("apexz: {name}: {warning}")));
    output.commit()
}

pub(crate) fn decompress(stored: Stored, args: &Decompress) -> Result<()> {
    let name = &stored.origin.name;
    let archive = open(stored.file, name, args.run.threads, &args.reading)?;
    let stream = args.run.device.open(gpu::wins(&archive, args.run.threads))?;
    let mut output = Output::decompressed(&args.output, &stored.origin)?;
    let writer = progress::bar(Some(archive.size()), &args.output, &output).wrap_write(&mut output);
    match stream {
        Some(stream) => gpu::decompress(&stream, &archive, writer).about(name)?,
        None => archive.decompress_to(writer).about(name)?,
    }
    output.commit()
}

pub(crate) fn get(stored: Stored, args: &Get) -> Result<()> {
    let name = &stored.origin.name;
    if args.floats.is_given() {
        return Err(Failure::usage(format!("{name} holds bytes, not an array: use --bytes")));
    }
    if args.bytes.is_empty() != args.sequences.is_given() {
        return Err(Failure::usage("say what to get: either regions, or --bytes OFFSET:LENGTH"));
    }
    let archive = open(stored.file, name, args.run.threads, &args.reading)?;
    let mut output = Output::part(&args.output, &stored.origin)?;
    if args.bytes.is_empty() {
        sequence::get(&archive, name, args, &mut output)?;
    } else {
        copy_ranges(&archive, name, &args.bytes, args.run.device, &mut output)?;
    }
    output.commit()
}

fn open(file: File, name: &str, threads: usize, reading: &Reading) -> Result<Archive> {
    if reading.no_verify {
        warn_of_second_file(Archive::new(&file).err(), name);
    }
    let options = reading.limit.read_options().threads(threads).verify(!reading.no_verify);
    Archive::with_options(file, &options).about(name)
}

fn options(args: &CodecArgs, threads: usize) -> Options {
    let mut options = Options::new()
        .threads(threads)
        .trailer(!args.no_trailer)
        .sequence_index(!args.lossless.no_index);
    if let Some(profile) = args.lossless.profile {
        options = options.profile(profile);
    }
    if let Some(level) = args.lossless.level {
        options = options.level(level);
    }
    if let Some(block_size) = args.lossless.block_size {
        options = options.block_size(block_size);
    }
    options
}
