//! `get` on sequences and reads.

use std::mem;

use apexz::low_level::lossless::{ArchiveExt, Framing};
use apexz::low_level::sequence::{Printer, are_mate_files, text_count};
use apexz::sequence::{Format, Pairs, Sequences, subsample};

use super::finder::Finder;
use super::lists::{Kind, List};
use super::request::Request;
use super::session::{Session, WIDTH};
use crate::args::Get;
use crate::args::sequence::{GetArgs, Width};
use crate::failure::{About, say, warn};
use crate::input::Archive;
use crate::output::Output;
use crate::{Failure, Result};

/// Above this size, building an index on demand takes long enough to mention.
const SLOW_INDEX_SIZE: u64 = 256 << 20;

/// Prints from each of `archives` in turn: a whole archive, or the members that were named.
/// If no record is asked for, it prints them all.
pub(crate) fn get(archives: &[Archive], name: &str, get: &Get, output: &mut Output) -> Result<()> {
    let args = &get.sequences;
    let bed = Kind::Bed { is_stranded: args.stranded, getfasta: args.getfasta };
    let lists = [(&args.region_file, Kind::Regions), (&args.bed, bed)].into_iter();
    let lists = lists.filter_map(|(path, kind)| Some(List::open(path.as_ref()?, kind)));
    let mut lists = lists.collect::<Result<Vec<_>>>()?;
    // An empty file has no records, which is no fault unless some are asked for.
    let takes_any = args.subsample.is_some() || !args.is_given();
    let is_void = archives.iter().all(|archive| archive.size() == 0);
    let skips_empty = takes_any && (is_void || !args.pairs);
    let opened = archives.iter().filter(|archive| archive.size() > 0 || !skips_empty);
    let opened = opened.map(|archive| open(archive, name, get.output.quiet));
    let opened = opened.collect::<Result<Vec<_>>>()?;
    let is_dense = archives.iter().all(|it| matches!(it.framing(), Framing::Dense(_)));
    let finders = finders(&opened, args, is_dense).about(name)?;
    if args.subsample.is_some() && !get.output.quiet {
        warn(name, doubt_about_sample(archives, &finders));
    }

    // A list may come from a pipe, which can be read only once.
    let to_keep = if finders.len() > 1 { mem::take(&mut lists) } else { Vec::new() };
    let kept = to_keep.into_iter().map(List::keep).collect::<Result<Vec<_>>>()?;
    let width = args.width.unwrap_or(match is_dense {
        _ if args.getfasta.is_selected() => Width::Bases(0),
        true => Width::Input,
        false => Width::Bases(WIDTH),
    });
    for finder in finders {
        kept.iter().try_for_each(|list| list.open().map(|list| lists.push(list)))?;
        print(finder, mem::take(&mut lists), width, (name, get), output)?;
    }
    Ok(())
}

fn open<'a>(archive: &'a Archive, name: &str, is_quiet: bool) -> Result<Sequences<'a>> {
    if archive.size() == 0 {
        return Err(Failure::usage(format!("{name}: an empty file has no records")));
    }
    if !is_quiet && archive.size() > SLOW_INDEX_SIZE && !archive.has_sequence_index().about(name)? {
        say(format_args!("apexz: {name} has no usable sequence index, so it is read in whole"));
    }
    archive.sequences().about(name)
}

/// A finder for each of `opened`, or for each two that are mate files if pairs are wanted.
fn finders<'a>(
    mut opened: &[Sequences<'a>],
    args: &GetArgs,
    is_dense: bool,
) -> apexz::Result<Vec<Finder<'a>>> {
    let keeps_pairs = args.pairs || args.subsample.is_some();
    let mut finders = Vec::new();
    while let Some(&first) = opened.split_off_first() {
        let is_paired = keeps_pairs && first.is_paired()?;
        finders.push(match opened.first() {
            Some(&next)
                if keeps_pairs && !is_paired && (args.pairs || are_mate_files(first, next)?) =>
            {
                opened = &opened[1..];
                Finder::Pairs(Pairs::new(first, next)?)
            }
            _ if is_paired || args.pairs => Finder::Pairs(first.pairs()?),
            _ if is_dense && first.format() == Format::Fastq => Finder::Reads(first),
            _ => Finder::Regions(first),
        });
    }
    Ok(finders)
}

/// Why a sample may not be what its user expects.
fn doubt_about_sample(archives: &[Archive], finders: &[Finder<'_>]) -> Option<&'static str> {
    let has_empty = |archive: &Archive| archive.members().iter().any(|it| it.range().is_empty());
    let is_several = archives.len() > 1 || archives.iter().any(has_empty);
    let lacks_mates = |finder: &Finder<'_>| match finder {
        Finder::Reads(reads) => is_several || text_count(*reads) > 1,
        Finder::Regions(_) | Finder::Pairs(_) => false,
    };
    if finders.is_empty() {
        return Some("the sample is empty, since there are no records");
    }
    let doubt = "the members do not start as mate files do, so the sample is of single reads";
    finders.iter().any(lacks_mates).then_some(doubt)
}

fn print(
    finder: Finder<'_>,
    lists: Vec<List>,
    width: Width,
    (name, get): (&str, &Get),
    output: &mut Output,
) -> Result<()> {
    let (args, count, is_terminal) = (&get.sequences, finder.count(), output.is_terminal());
    let unit = if matches!(finder, Finder::Pairs(_)) { "pair" } else { "record" };
    let range = args.reads.map(|reads| reads.within(count, unit)).transpose();
    let range = range.map_err(|why| Failure::usage(format!("{name}: {why}")))?;
    let range = if args.is_given() { range } else { Some(0..count) };
    let size = args.subsample.unwrap_or(0);
    let sample = subsample(count, size, args.seed).about(name)?;

    let printer = match width {
        Width::Bases(width) => Printer::new(finder.sequences(), output, width),
        Width::Input => Printer::new(finder.sequences(), output, WIDTH).input_width(true),
    };
    let is_getfasta = args.getfasta.is_selected();
    let printer =
        printer.tabular(args.getfasta.tab || args.getfasta.bed_out).rna(args.getfasta.rna);
    let session = Session {
        finder,
        printer: printer.fasta(args.fasta || is_getfasta),
        is_getfasta,
        doubts: Vec::new(),
        // Casava tells mates apart by their descriptions alone.
        full_header: args.full_header || args.pairs || args.subsample.is_some(),
        is_terminal,
        archive: name,
        program: "apexz",
        reverse: args.reverse_complement,
        strand_marks: args.mark_strand.clone(),
        goes_on: args.goes_on,
        is_quiet: get.output.quiet,
        missing: 0,
    };
    if size > count {
        session.warn(format_args!("{name}: the sample is all {count} {unit}s, and not {size}"));
    }
    session.run(|session| {
        // Like samtools, a file's regions come before those on the command line.
        lists.into_iter().try_for_each(|list| session.list(list))?;
        session.batch(&Vec::from_iter(args.regions.iter().map(Request::argument)), "")?;
        session.numbered(range.unwrap_or_default().chain(sample))
    })?;
    Ok(())
}
