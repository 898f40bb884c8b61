//! `aceapex faidx`, which keeps a `.fai` beside the archive and goes on past a missing region.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use apexz::low_level::sequence::Printer;
use apexz::sequence::Sequences;

use super::finder::Finder;
use super::lists::{Kind, List};
use super::request::Request;
use super::session::{Session, WIDTH};
use crate::failure::About;
use crate::input::{Origin, Stored};
use crate::output::Output;
use crate::{Failure, Result};

const USAGE: &str = "usage: aceapex faidx ARCHIVE [-n WIDTH] [-r FILE] [REGION ...]";

struct Args {
    archive: PathBuf,
    width: usize,
    list: Option<List>,
    regions: Vec<Request>,
}

impl Args {
    fn parse(args: &[OsString]) -> Result<Self> {
        let (mut width, mut list, mut words) = (WIDTH, None, Vec::new());
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or_else(|| Failure::usage(USAGE));
            match arg.to_str() {
                Some("-n") => {
                    let number = value()?.to_str().and_then(|text| text.parse().ok());
                    width = number.filter(|&number| number > 0).unwrap_or(WIDTH);
                }
                Some("-r") => list = Some(List::open(Path::new(value()?), Kind::Regions)?),
                _ => words.push(arg),
            }
        }
        let (archive, regions) = words.split_first().ok_or_else(|| Failure::usage(USAGE))?;
        let regions = regions.iter().copied().map(Request::argument).collect();
        Ok(Self { archive: archive.into(), width, list, regions })
    }
}

/// Runs the command, given the arguments after the word `faidx`.
pub(crate) fn faidx(args: &[OsString]) -> Result<()> {
    let Args { archive, width, list, regions } = Args::parse(args)?;
    let stored = Stored::open_inherited(&archive)?;
    let origin = &stored.origin;
    let (name, fai) = (&origin.name, archive.with_added_extension("fai"));
    let archive = stored.archive(&Default::default())?;
    if list.is_none() && regions.is_empty() {
        return write_fai(archive.sequences().about(name)?, &fai, origin);
    }

    // A `.fai` has no checksum, so it serves only where the archive has no index. One that is stale
    // or does not fit is written anew, and failing at that only makes the next run slower.
    let is_kept = match File::open(&fai) {
        Ok(kept) if !is_older(&kept, origin) => {
            archive.has_sequence_index().about(name)?
                || archive.use_fai(BufReader::new(kept)).is_ok()
        }
        _ => false,
    };
    let sequences = archive.sequences().about(name)?;
    if !is_kept && origin.path.is_some() {
        let _ = write_fai(sequences, &fai, origin);
    }

    let mut output = Output::stdout()?;
    let session = Session {
        finder: Finder::Regions(sequences),
        is_terminal: output.is_terminal(),
        printer: Printer::new(sequences, &mut output, width).fasta(true),
        archive: name,
        program: "aceapex",
        reverse: false,
        strand_marks: Default::default(),
        full_header: false,
        goes_on: true,
        is_quiet: false,
        missing: 0,
        is_getfasta: false,
        doubts: Vec::new(),
    };
    let missing = session.run(|session| {
        list.map_or(Ok(()), |list| session.list(list))?;
        session.batch(&regions, "")
    })?;
    match missing {
        0 => Ok(()),
        _ => Err(Failure::usage(format!("{missing} of the regions could not be read"))),
    }
}

fn write_fai(sequences: Sequences<'_>, path: &Path, archive: &Origin) -> Result<()> {
    let mut output = Output::create(Some(path), &archive.output_options().keep_time(false))?;
    let mut writer = BufWriter::new(&mut output);
    sequences.write_fai(&mut writer).about(&archive.name)?;
    writer.flush().map_err(Failure::write)?;
    drop(writer);
    output.commit()
}

fn is_older(fai: &File, archive: &Origin) -> bool {
    let written = fai.metadata().and_then(|fai| fai.modified()).ok();
    written < archive.metadata.as_ref().and_then(appeared)
}

/// An archive has the modification time of its original, so that does not say when it was made.
#[cfg(unix)]
fn appeared(archive: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since =
        std::time::Duration::new(archive.ctime().try_into().ok()?, archive.ctime_nsec() as u32);
    archive.modified().ok().max(Some(SystemTime::UNIX_EPOCH + since))
}

#[cfg(not(unix))]
fn appeared(archive: &Metadata) -> Option<SystemTime> {
    archive.modified().ok().max(archive.created().ok())
}
