//! Files of regions and BED files, as editors, spreadsheets and scripts leave them.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use eolify::{IoExt, LF};

use super::request::Request;
use crate::failure::{About, Failure, Result};
use crate::input::Original;
use crate::number::whole_number;

const MAX_LINE_LEN: u64 = 16 << 20;
/// A title, a subtitle or two, and the columns' names. A file with more is some other file.
const MAX_HEADERS: usize = 4;
/// The words that the title of a column of regions is made of.
const REGION_TITLES: &str = "accession chr chrom chromosome contig coordinate id interval \
    location locus name position read region seq sequence";
/// The titles of the name, start, end, strand and length, in letters alone.
const TITLES: [&str; 5] = [
    "chr chrom chromosome chromosomename contig scaffold seqid seqname",
    "start chromstart txstart startpos startposition begin from",
    "end chromend txend endpos endposition stop to",
    "strand",
    "length size width",
];
/// The first lines of formats that look like BED.
const OTHER_FORMATS: [(&str, &str); 4] =
    [("@HD\t", PICARD), ("@SQ\t", PICARD), ("#CHROM\tPOS\tID", "VCF"), ("GeneID\tChr\t", "SAF")];
const PICARD: &str = "a Picard interval list";
const FROM_ONE: &str = "whose positions count from 1: convert it to BED";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Regions,
    Bed { is_stranded: bool },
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

impl List {
    /// Opens `path`, which may be gzipped, or standard input for `-`.
    pub(super) fn open(path: &Path, kind: Kind) -> Result<Self> {
        let file = Original::open(path, false)?.unpacked()?;
        let name = file.origin.name.clone();
        // A byte-order mark selects UTF-16. Other bytes pass as they are, like names in the archive.
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let text = Box::new(BufReader::new(LF::wrap_reader(text)));
        let (has_regions, headers, titles, table, line) = Default::default();
        Ok(Self { name, has_regions, headers, titles, table, kind, text, line })
    }

    /// The next region. `exists` tells a region from a comment or header that looks like one.
    pub(super) fn next(&mut self, exists: impl Fn(&[u8]) -> bool) -> Result<Option<Request>> {
        while let Some(line) = self.read_line()? {
            if let Some((_, format)) =
                OTHER_FORMATS.iter().find(|it| line.starts_with(it.0.as_ref()))
            {
                return Err(self.fault(&format!("this is {format}, {FROM_ONE}")));
            } else if self.skips(&line, &exists) {
                continue;
            } else if self.table.is_none() && self.kind != Kind::Regions {
                let table = Table::new(&self.titles, &line, exists);
                self.table = Some(table.map_err(|why| self.fault(&why))?);
            }
            self.has_regions = true;
            let request = match &mut self.table {
                Some(table) => table.request(&line, self.kind == Kind::Bed { is_stranded: true }),
                None => Request::region(clean(&line)),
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
        let named = |line| columns(words(line)).iter().flatten().count();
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

/// The form of a table, which its header and its first row settle.
struct Table {
    separator: u8,
    reader: csv_core::Reader,
    /// Those of the name, start, end and strand.
    columns: [usize; 4],
    /// The cells of the latest line back to back, and their borders.
    cells: (Vec<u8>, Vec<usize>),
}

impl Table {
    /// `header` may be empty, or prose. `line` is the first row.
    fn new(header: &[u8], line: &[u8], exists: impl Fn(&[u8]) -> bool) -> Result<Self, String> {
        let mut table = Self::for_row(line);
        let (titles, row) =
            (table.cells(header.strip_prefix(b"#").unwrap_or(header)), table.cells(line));
        // Words that are not separated like the row are prose, unless they title each of its cells.
        let is_prose = !header.contains(&table.separator)
            && (header.starts_with(b"#") || line.contains(&table.separator));
        let titles_all = titles.len() == row.len() && !columns(&titles)[..3].contains(&None);
        let is_header = titles.len() > 2 && (!is_prose || titles_all && !header.contains(&b':'));
        let titled = if is_header { columns(&titles) } else { [None; 5] };
        table.columns = std::array::from_fn(|i| titled[i].unwrap_or(table.columns[i]));

        let ([name, start, end, _], [.., length]) = (table.columns, titled);
        let number = |column: usize| whole_number(row.get(column)?).map(i128::from);
        let includes_end = || Some(number(end)? - number(start)? + 1 == number(length?)?);
        let is_unlike_bed =
            || [name, start, end] != [0, 1, 2] || length == Some(2) || titles[0] == b"";
        let has_extra_column =
            is_header && row.len() == titles.len() + 1 && number(end + 1).is_some();
        Err(if row.len() > 7 && number(start).is_none() && has_positions(&row[3..5]) {
            format!("this is GFF or GTF, {FROM_ONE}")
        } else if includes_end() == Some(true) {
            format!("by its length column, this is a table {FROM_ONE}")
        } else if is_header && titled[..3].contains(&None) && is_unlike_bed() {
            "the columns are not those of BED: title them chrom, start and end".into()
        } else if has_extra_column && row.get(name + 1).is_some_and(|name| exists(name)) {
            "the first column may hold row names: give every column a title".into()
        } else {
            return Ok(table);
        })
    }

    /// BED's columns, and the separator that suits `line` best. A tab wins a tie.
    fn for_row(line: &[u8]) -> Self {
        let tables = [b',', b';', b'\t'].map(|separator| {
            let reader = csv_core::ReaderBuilder::new().delimiter(separator).build();
            let mut table =
                Self { separator, reader, columns: [0, 1, 2, 5], cells: Default::default() };
            // A wrong separator leaves no two positions, or the whole row in its first cell.
            let row = table.cells(line);
            ((has_positions(&row), words(&row[0]).count() < 3, row.len() > 2), table)
        });
        tables.into_iter().max_by_key(|(fit, _)| *fit).expect("there are three").1
    }

    /// Divides `line` into cells. As in BED, white space separates them if tabs do not.
    fn split(&mut self, line: &[u8]) {
        let mut line = Cow::from(line);
        if self.separator == b'\t' && memchr::memchr_iter(b'\t', &line).nth(1).is_none() {
            let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            line = Vec::from_iter(words).join(&b'\t').into();
        }
        let (text, borders) = &mut self.cells;
        text.resize(line.len(), 0);
        borders.resize(line.len() + 2, 0);
        self.reader.reset();
        let (_, _, len, count) = self.reader.read_record(&line, text, &mut borders[1..]);
        borders.splice(count + 1.., [len]);
    }

    fn cell(&self, column: usize) -> Option<&[u8]> {
        let (text, borders) = &self.cells;
        borders.get(column..column + 2).map(|at| clean(&text[at[0]..at[1]]))
    }

    fn cells(&mut self, line: &[u8]) -> Vec<Vec<u8>> {
        self.split(line);
        (0..).map_while(|column| self.cell(column).map(Vec::from)).collect()
    }

    fn request(&mut self, line: &[u8], is_stranded: bool) -> Request {
        self.split(if self.columns[0] == 0 { line.trim_ascii() } else { line });
        Request::row(line, self.columns.map(|i| self.cell(i).unwrap_or_default()), is_stranded)
    }
}

/// The first column that has each of [`TITLES`].
fn columns(titles: impl IntoIterator<Item: AsRef<[u8]>>) -> [Option<usize>; 5] {
    let letters = |title: &[u8]| title.iter().copied().filter(u8::is_ascii_alphabetic).collect();
    let titles: Vec<Vec<u8>> = titles.into_iter().map(|title| letters(title.as_ref())).collect();
    TITLES.map(|known| titles.iter().position(|title| is_among(known, title)))
}

/// Whether `word` is one of `known`, in any case, or its plural.
fn is_among(known: &str, word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    known.split(' ').any(|known| matches!(word.strip_prefix(known.as_bytes()), Some(b"" | b"s")))
}

fn has_positions(cells: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
    let is_number = |cell: &[u8]| whole_number(cell.strip_prefix(b"-").unwrap_or(cell)).is_some();
    cells.into_iter().filter(|cell| is_number(cell.as_ref())).count() >= 2
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| b" \t,;".contains(byte)).map(clean).filter(|word| !word.is_empty())
}

/// Trims white space, quotes, and a byte-order mark from the middle of joined files.
fn clean(text: &[u8]) -> &[u8] {
    let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\u{feff}';
    str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim_matches(is_padding).as_bytes())
}
