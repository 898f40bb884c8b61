//! The options for sequences and reads.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use crate::number::whole_number;

#[derive(clap::Args)]
#[group(id = "sequence")]
#[command(next_help_heading = "Sequences")]
pub(crate) struct GetArgs {
    /// NAME, NAME:START or NAME:START-END of a sequence or read; from 1, the end included
    #[arg(value_name = "REGION")]
    pub(crate) regions: Vec<OsString>,
    /// A file of regions, one to a line
    #[arg(short, long, value_name = "FILE")]
    pub(crate) region_file: Option<PathBuf>,
    /// A BED file of regions; from 0, the end left out
    #[arg(long, value_name = "FILE")]
    pub(crate) bed: Option<PathBuf>,
    /// Records by their place in the file; from 1, the last included
    #[arg(long, value_name = "FIRST-LAST", value_parser = record_numbers)]
    pub(crate) reads: Option<Numbers>,
    /// Print both mates of each name or number, from two mate files or an interleaved one
    #[arg(long, conflicts_with = "bed")]
    pub(crate) pairs: bool,
    /// Print N records chosen at random, in the order of the file; of paired reads, N pairs
    #[arg(long, value_name = "N", value_parser = count)]
    #[arg(conflicts_with_all = ["regions", "region_file", "bed", "reads"])]
    pub(crate) subsample: Option<u64>,
    /// The same seed gives the same sample
    #[arg(long, value_name = "S", default_value_t = 0, requires = "subsample")]
    pub(crate) seed: u64,
    /// Print the other strand
    #[arg(short = 'i', long)]
    pub(crate) reverse_complement: bool,
    /// Print the other strand where the BED file's strand column is '-'
    #[arg(short, long, requires = "bed")]
    pub(crate) stranded: bool,
    /// What the header says about the strand: rc, no, sign or custom,FORWARD,REVERSE
    #[arg(long, value_name = "TYPE", default_value = "rc", value_parser = strand_marks)]
    pub(crate) mark_strand: [String; 2],
    /// Print reads as FASTA, without their quality scores
    #[arg(long)]
    pub(crate) fasta: bool,
    /// Keep the description that follows the name in a header
    #[arg(long)]
    pub(crate) full_header: bool,
    /// The bases on a line, 0 for one line, or 'input' for as many as the original has [default: input
    /// for .apz, 60 for .aet]
    #[arg(short = 'n', long, visible_alias = "length", value_name = "N", value_parser = width)]
    pub(crate) width: Option<Width>,
    /// Print only the header of a region that is not there, and go on
    #[arg(short = 'c', long = "continue")]
    pub(crate) goes_on: bool,
    #[command(flatten)]
    pub(crate) getfasta: Getfasta,
}

/// Any of these selects the output of `bedtools getfasta`.
#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
#[group(id = "bedtools", requires = "bed")]
#[group(conflicts_with_all = ["regions", "region_file", "reads", "reverse_complement", "mark_strand", "full_header"])]
#[command(next_help_heading = "Intervals, as bedtools getfasta prints them")]
pub(crate) struct Getfasta {
    /// Print the rows of --bed as bedtools does. Each of these flags implies it
    #[arg(long)]
    getfasta: bool,
    /// Put the name from column 4 before the coordinates
    #[arg(long)]
    pub(crate) name: bool,
    /// Print that name in place of the coordinates
    #[arg(long)]
    pub(crate) name_only: bool,
    /// Join the blocks of BED12 rows, such as exons
    #[arg(long)]
    pub(crate) split: bool,
    /// Print a line for each row: the header, a tab and the bases
    #[arg(long, conflicts_with = "width")]
    pub(crate) tab: bool,
    /// Print each row with its bases as one more column
    #[arg(long, conflicts_with = "width")]
    pub(crate) bed_out: bool,
    /// Take U as the complement of A
    #[arg(long)]
    pub(crate) rna: bool,
}

impl Getfasta {
    pub(crate) fn is_selected(self) -> bool {
        self != Self::default()
    }
}

impl GetArgs {
    pub(crate) fn is_given(&self) -> bool {
        let has_list = self.region_file.is_some() || self.bed.is_some();
        has_list || !self.regions.is_empty() || self.reads.is_some() || self.subsample.is_some()
    }

    /// Whether a flag changes how records are printed, so that a member's raw bytes will not do.
    pub(crate) fn shapes_records(&self) -> bool {
        let changes_text = self.reverse_complement || self.fasta || self.width.is_some();
        changes_text || self.pairs || self.full_header || !self.mark_strand[0].is_empty()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Width {
    Bases(usize),
    Input,
}

fn width(text: &str) -> Result<Width, &'static str> {
    match text {
        "input" => Ok(Width::Input),
        _ => text.parse().map(Width::Bases).map_err(|_| "expected a number of bases, or 'input'"),
    }
}

fn count(text: &str) -> Result<u64, &'static str> {
    whole_number(text.trim().as_bytes()).ok_or("expected a whole number of records")
}

/// Records, counted from 1.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    first: u64,
    last: Option<u64>,
}

impl Numbers {
    /// The records counted from 0, if a file of `count` has them all. Each is called a `unit`.
    pub(crate) fn within(self, count: u64, unit: &str) -> Result<Range<u64>, String> {
        match self.last.unwrap_or(count).max(self.first) {
            last if last <= count => Ok(self.first - 1..last),
            last => Err(format!("there is no {unit} {last}: the last is {count}")),
        }
    }
}

fn record_numbers(text: &str) -> Result<Numbers, &'static str> {
    let number = |text: &str| {
        whole_number(text.trim().as_bytes()).ok_or("expected FIRST-LAST, FIRST- or FIRST")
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
