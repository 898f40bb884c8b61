//! The commands on FASTA and FASTQ records.

mod faidx;
mod lists;
mod request;
mod session;
mod table;

use std::io::{BufWriter, Write};

use apexz::lossless::Archive;
use apexz::low_level::sequence::Printer;
use apexz::sequence::Region;
pub(crate) use faidx::faidx;
use lists::{Kind, List};
use request::Request;
use session::{Session, WIDTH, shown};

use crate::args::Get;
use crate::args::sequence::Width;
use crate::failure::{About, say};
use crate::output::Output;
use crate::{Failure, Result};

/// Above this size, building an index on demand takes long enough to mention.
const SLOW_INDEX_SIZE: u64 = 256 << 20;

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
