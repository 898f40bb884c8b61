//! The commands on `.aet` archives.

mod bench;
mod gpu;
mod inspect;

use std::fs::File;
use std::io::Write;

use apexz::lossless::{self, Archive, Options, ReadOptions};
pub(crate) use bench::bench;
pub(crate) use inspect::{info, verify};

use crate::args::{CodecArgs, Compress, Decompress, Get};
use crate::device::Choice;
use crate::failure::{About, say, warn_of_second_file};
use crate::input::{Original, Stored};
use crate::number::ByteRange;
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
    let archive = open(stored.file, name, args.run.threads, args.no_verify)?;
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
    let archive = open(stored.file, name, args.run.threads, args.no_verify)?;
    let mut output = Output::part(&args.output, &stored.origin)?;
    if args.bytes.is_empty() {
        sequence::get(&archive, name, args, &mut output)?;
    } else {
        copy_ranges(&archive, name, &args.bytes, args.run.device, &mut output)?;
    }
    output.commit()
}

fn open(file: File, name: &str, threads: usize, no_verify: bool) -> Result<Archive> {
    if no_verify {
        warn_of_second_file(Archive::new(&file).err(), name);
    }
    Archive::with_options(file, &ReadOptions::new().threads(threads).verify(!no_verify)).about(name)
}

/// Writes the bytes of `ranges` back to back, in bounded memory.
pub(crate) fn copy_ranges(
    archive: &Archive,
    name: &str,
    ranges: &[ByteRange],
    device: Choice,
    output: &mut Output,
) -> Result<()> {
    const BATCH_LEN: usize = 32 << 20;
    for range in ranges {
        archive
            .layout()
            .check_range(range.offset, range.len)
            .map_err(apexz::Error::from)
            .about(name)?;
    }
    if let Some(stream) = device.open(false)? {
        return gpu::copy_ranges(&stream, archive, ranges, output).about(name);
    }
    let total = ranges.iter().fold(0u64, |total, range| total.saturating_add(range.len));
    let mut buf = vec![0; total.min(BATCH_LEN as u64) as usize];
    let mut ranges = ranges.to_vec();
    let mut ranges = ranges.iter_mut().filter(|range| range.len > 0).peekable();
    while ranges.peek().is_some() {
        let (mut batch, mut room) = (Vec::new(), buf.as_mut_slice());
        while let Some(range) = ranges.peek_mut().filter(|_| !room.is_empty()) {
            let (part, rest) = room.split_at_mut(range.len.min(room.len() as u64) as usize);
            let (offset, len) = (range.offset, part.len() as u64);
            **range = ByteRange { offset: offset + len, len: range.len - len };
            ranges.next_if(|range| range.len == 0);
            batch.push((offset, part));
            room = rest;
        }
        let unused = room.len();
        archive.read_ranges(&mut batch).about(name)?;
        output.write_all(&buf[..buf.len() - unused]).map_err(Failure::write)?;
    }
    Ok(())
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
