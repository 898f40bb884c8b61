//! The commands on FASTA and FASTQ records.

mod faidx;
mod lists;
mod request;
mod session;

use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;

use apexz::lossless::Archive;
use apexz::sequence::{Printer, Region};
pub(crate) use faidx::faidx;
use lists::{Kind, List};
use request::Request;
use session::{Session, WIDTH, shown};

use crate::args::Get;
use crate::failure::{About, say};
use crate::output::Output;
use crate::{Failure, Result};

/// Above this size, building an index on demand takes long enough to mention.
const SLOW_INDEX_SIZE: u64 = 256 << 20;

#[derive(clap::Args)]
#[group(id = "sequence")]
#[command(next_help_heading = "Sequences")]
pub(crate) struct GetArgs {
    /// NAME, NAME:START or NAME:START-END of a sequence or read; from 1, the end included
    #[arg(value_name = "REGION")]
    regions: Vec<OsString>,
    /// A file of regions, one to a line
    #[arg(short, long, value_name = "FILE")]
    region_file: Option<PathBuf>,
    /// A BED file of regions; from 0, the end left out
    #[arg(long, value_name = "FILE")]
    bed: Option<PathBuf>,
    /// Records by their place in the file; from 1, the last included
    #[arg(long, value_name = "FIRST-LAST", value_parser = record_numbers)]
    reads: Option<Numbers>,
    /// Print the other strand
    #[arg(short = 'i', long)]
    reverse_complement: bool,
    /// Print the other strand where the BED file's strand column is '-'
    #[arg(long, requires = "bed")]
    stranded: bool,
    /// What the header says about the strand: rc, no, sign or custom,FORWARD,REVERSE
    #[arg(long, value_name = "TYPE", default_value = "rc", value_parser = strand_marks)]
    mark_strand: [String; 2],
    /// Print reads as FASTA, without their quality scores
    #[arg(long)]
    fasta: bool,
    /// Keep the description that follows the name in a header
    #[arg(long)]
    full_header: bool,
    /// The bases on a line, 0 for one line, or 'input' for as many as the original has [default: 60]
    #[arg(short = 'n', long, visible_alias = "length", value_name = "N", value_parser = width)]
    width: Option<Width>,
    /// Print only the header of a region that is not there, and go on
    #[arg(short = 'c', long = "continue")]
    goes_on: bool,
}

impl GetArgs {
    pub(crate) fn is_given(&self) -> bool {
        let has_list = self.region_file.is_some() || self.bed.is_some();
        has_list || !self.regions.is_empty() || self.reads.is_some()
    }
}

#[derive(Clone, Copy)]
enum Width {
    Bases(usize),
    Input,
}

fn width(text: &str) -> Result<Width, &'static str> {
    match text {
        "input" => Ok(Width::Input),
        _ => text.parse().map(Width::Bases).map_err(|_| "expected a number of bases, or 'input'"),
    }
}

/// Records, counted from 1.
#[derive(Clone, Copy)]
struct Numbers {
    first: u64,
    last: Option<u64>,
}

impl Numbers {
    /// The records counted from 0, if a file of `count` has them all.
    fn within(self, count: u64) -> Result<Range<u64>, String> {
        match self.last.unwrap_or(count).max(self.first) {
            last if last <= count => Ok(self.first - 1..last),
            last => Err(format!("there is no record {last}: the last is {count}")),
        }
    }
}

fn record_numbers(text: &str) -> Result<Numbers, &'static str> {
    let number = |text: &str| {
        lists::whole_number(text.trim().as_bytes()).ok_or("expected FIRST-LAST, FIRST- or FIRST")
    };
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (number(first)?, (!last.trim().is_empty()).then(|| number(last)).transpose()?) {
        (0, _) => Err("records count from 1"),
        (first, Some(last)) if last < first => Err("the range is reversed"),
        (first, last) => Ok(Numbers { first, last }),
    }
}

/// The endings of a header on the forward and on the reverse strand.
fn strand_marks(text: &str) -> Result<[String; 2], &'static str> {
    let (forward, reverse) = match text.split_once(',') {
        None if text == "rc" => ("", "/rc"),
        None if text == "no" => ("", ""),
        None if text == "sign" => ("(+)", "(-)"),
        Some(("custom", marks)) => marks.split_once(',').unwrap_or((marks, "")),
        _ => return Err("expected rc, no, sign or custom,FORWARD,REVERSE"),
    };
    Ok([forward, reverse].map(str::to_owned))
}

pub(crate) fn get(archive: &Archive, name: &str, get: &Get, output: &mut Output) -> Result<()> {
    let (args, is_quiet) = (&get.sequences, get.output.quiet);
    let bed = Kind::Bed { is_stranded: args.stranded };
    let lists = [(&args.region_file, Kind::Regions), (&args.bed, bed)].into_iter();
    let lists = lists.filter_map(|(path, kind)| Some(List::open(path.as_ref()?, kind)));
    let lists = lists.collect::<Result<Vec<_>>>()?;
    if !is_quiet && archive.size() > SLOW_INDEX_SIZE && !archive.has_sequence_index().about(name)? {
        say(format_args!("apexz: {name} has no usable sequence index, so it is read in whole"));
    }
    let sequences = archive.sequences().about(name)?;
    let numbers = args.reads.map(|reads| reads.within(sequences.count())).transpose();
    let numbers = numbers.map_err(|why| Failure::usage(format!("{name}: {why}")))?;

    let is_terminal = output.is_terminal();
    let printer = match args.width.unwrap_or(Width::Bases(WIDTH)) {
        Width::Bases(width) => Printer::new(sequences, output, width),
        Width::Input => Printer::new(sequences, output, WIDTH).input_width(true),
    };
    let session = Session {
        sequences,
        printer: printer.fasta(args.fasta),
        full_header: args.full_header,
        is_terminal,
        archive: name,
        program: "apexz",
        reverse: args.reverse_complement,
        strand_marks: args.mark_strand.clone(),
        goes_on: args.goes_on,
        is_quiet,
        missing: 0,
    };
    session.run(|session| {
        // Like samtools, a file's regions come before those on the command line.
        lists.into_iter().try_for_each(|list| session.list(list))?;
        session.batch(&Vec::from_iter(args.regions.iter().map(Request::argument)), "")?;
        sequences.records(numbers.unwrap_or_default()).try_for_each(|record| {
            let region = Region::from(record.about(name)?);
            session.print(region.record().name(), &region, false)
        })
    })?;
    Ok(())
}

/// `info --sequences`.
pub(crate) fn list(archive: &Archive, name: &str, json: bool) -> Result<()> {
    let records = archive.sequences().about(name)?.records(..);
    let mut output = BufWriter::with_capacity(1 << 16, Output::stdout()?);
    let is_terminal = output.get_ref().is_terminal();
    for record in records {
        let record = record.about(name)?;
        let len = record.len();
        let written = if json {
            let before = if record.number() == 0 { "[" } else { "," };
            let text = serde_json::Value::from(String::from_utf8_lossy(record.name()));
            let entry =
                shown(format!("{{\"name\": {text}, \"length\": {len}}}").into(), is_terminal);
            write!(output, "{before}\n  ").and_then(|()| output.write_all(&entry))
        } else {
            let text = shown(record.name().to_vec(), is_terminal);
            output.write_all(&text).and_then(|()| writeln!(output, "\t{len}"))
        };
        written.map_err(Failure::write)?;
    }
    let end: &[u8] = if json { b"\n]\n" } else { b"" };
    output.write_all(end).and_then(|()| output.flush()).map_err(Failure::write)
}
