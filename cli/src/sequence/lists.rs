//! Files of regions and BED files, as editors, spreadsheets and scripts leave them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use apexz::low_level::io::spool;

use super::request::Request;
use super::table::{FROM_ONE, Table, clean, columns, has_positions, is_among, words};
use crate::args::sequence::Getfasta;
use crate::failure::{About, Failure, Result};
use crate::input::{Original, as_text};

const MAX_LINE_LEN: u64 = 16 << 20;
/// A title, a subtitle or two, and the columns' names. A file with more is some other file.
const MAX_HEADERS: usize = 4;
/// The words that the title of a column of regions is made of.
const REGION_TITLES: &str = "accession chr chrom chromosome contig coordinate id interval \
    location locus name position read region seq sequence";
/// The formats that look like BED: the name, the extensions and the first lines of each.
const OTHER_FORMATS: [(&str, &str, &[&str]); 4] = [
    ("a Picard interval list", "interval_list", &["@HD\t", "@SQ\t"]),
    ("VCF", "vcf", &["#CHROM\tPOS\tID"]),
    ("SAF", "saf", &["GeneID\tChr\t"]),
    ("GFF or GTF", "gff gff3 gtf", &[]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Regions,
    Bed { is_stranded: bool, getfasta: Getfasta },
}

/// A file of regions, read a line at a time.
pub(super) struct List {
    pub(super) name: String,
    pub(super) has_regions: bool,
    /// The lines that were skipped as headers without being marked as comments.
    pub(super) headers: Vec<u64>,
    /// The skipped line that names the most columns.
    titles: Vec<u8>,
    table: Option<Table>,
    pub(super) kind: Kind,
    text: Box<dyn BufRead>,
    line: u64,
}

/// A list in a temporary file.
pub(super) struct KeptList {
    name: String,
    kind: Kind,
    copy: File,
}

impl KeptList {
    /// The list from its start. One that was opened earlier must not be read any more.
    pub(super) fn open(&self) -> Result<List> {
        let mut copy = self.copy.try_clone().about(&self.name)?;
        copy.rewind().about(&self.name)?;
        Ok(List::new(self.name.clone(), self.kind, copy))
    }
}

impl List {
    /// Opens `path`, which may be gzipped, or standard input for `-`.
    pub(super) fn open(path: &Path, kind: Kind) -> Result<Self> {
        let file = Original::open(path, false)?.unpacked()?;
        let name = file.origin.name.clone();
        let extension = name.trim_end_matches(".gz").rsplit_once('.').unwrap_or_default().1;
        let named = OTHER_FORMATS.iter().find(|format| is_among(format.1, extension.as_ref()));
        if let (Some((format, ..)), Kind::Bed { .. }) = (named, kind) {
            return Err(Failure::usage(format!(
                "{name}: by its name this is {format}, {FROM_ONE}"
            )));
        }
        Ok(Self::new(name, kind, as_text(file)))
    }

    fn new(name: String, kind: Kind, text: impl Read + 'static) -> Self {
        let text = Box::new(BufReader::new(text));
        let (has_regions, headers, titles, table, line) = Default::default();
        Self { name, has_regions, headers, titles, table, kind, text, line }
    }

    /// Copies a list that has just been opened, so that it can be read several times.
    pub(super) fn keep(self) -> Result<KeptList> {
        let copy = spool(self.text).about(&self.name)?;
        Ok(KeptList { name: self.name, kind: self.kind, copy })
    }

    /// The next region. `exists` tells a region from a comment or header that looks like one.
    pub(super) fn next(&mut self, exists: impl Fn(&[u8]) -> bool) -> Result<Option<Request>> {
        while let Some(line) = self.read_line()? {
            let is_start = |start: &&str| line.starts_with(start.as_ref());
            if let Some((format, ..)) = OTHER_FORMATS.iter().find(|it| it.2.iter().any(is_start)) {
                return Err(self.fault(&format!("this is {format}, {FROM_ONE}")));
            } else if self.skips(&line, &exists) {
                continue;
            } else if self.table.is_none() && self.kind != Kind::Regions {
                let table = Table::new(&self.titles, &line, exists);
                self.table = Some(table.map_err(|why| self.fault(&why))?);
            }
            self.has_regions = true;
            let request = match (&mut self.table, self.kind) {
                (Some(table), Kind::Bed { is_stranded, getfasta }) if getfasta.is_selected() => {
                    table.feature(&line, is_stranded, getfasta)
                }
                (Some(table), Kind::Bed { is_stranded, .. }) => table.request(&line, is_stranded),
                _ => Request::region(clean(&line)),
            };
            return Ok(Some(Request { line: Some(self.line), ..request }));
        }
        Ok(None)
    }

    /// Whether `line` is blank, a comment or a header.
    fn skips(&mut self, line: &[u8], exists: impl Fn(&[u8]) -> bool) -> bool {
        let Some(first) = words(line).next() else { return true };
        let is_at_top = !self.has_regions && self.headers.len() < MAX_HEADERS;
        let (is_note, is_header) = if self.kind == Kind::Regions {
            let mut parts = clean(line).split(|byte| b" _-".contains(byte));
            let is_title = is_at_top && parts.all(|part| is_among(REGION_TITLES, part));
            (first[0] == b'#' && !exists(clean(line)), is_title && !exists(clean(line)))
        } else {
            let is_note = matches!(first, [b'#', ..] | b"track" | b"browser");
            let is_row = || has_positions(words(line));
            (is_note && !(is_row() && exists(first)), is_at_top && !is_row() && !exists(first))
        };
        self.headers.extend((is_header && !is_note).then_some(self.line));
        let named = |line| columns(words(line))[..5].iter().flatten().count();
        if (is_note || is_header) && named(line) >= named(&self.titles) {
            self.titles = line.to_vec();
        }
        is_note || is_header
    }

    fn read_line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        self.line += 1;
        let len =
            (&mut self.text).take(MAX_LINE_LEN).read_until(b'\n', &mut line).about(&self.name)?;
        if line.contains(&0) {
            return Err(self.fault("a NUL byte: save the file as plain text, in UTF-8"));
        } else if line.pop_if(|end| *end == b'\n').is_none() && len as u64 == MAX_LINE_LEN {
            return Err(self.fault("the line is too long"));
        }
        Ok((len > 0).then_some(line))
    }

    fn fault(&self, why: &str) -> Failure {
        Failure::usage(format!("{}, line {}: {why}", self.name, self.line))
    }
}
