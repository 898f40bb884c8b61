//! Files of regions and BED files, as editors, spreadsheets and scripts leave them.

use std::io::{BufReader, Bytes, Read};
use std::{array::from_fn, iter::Peekable, path::Path};

use apexz::sequence::quoted;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::request::Request;
use crate::{Failure, Result, failure::About, gunzip::Gunzip, input::Original};

const MAX_LINE_LEN: usize = 16 << 20;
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
    bytes: Peekable<Bytes<BufReader<Box<dyn Read>>>>,
    line: u64,
}

impl List {
    /// Opens `path`, which may be gzipped, or standard input for `-`.
    pub(super) fn open(path: &Path, kind: Kind) -> Result<Self> {
        let file = Original::open(path, false)?;
        let name = file.origin.name.clone();
        let is_gzip = file.signature == Some(apexz::io::Signature::Gzip);
        let raw: Box<dyn Read> = if is_gzip { Box::new(Gunzip::new(file)) } else { Box::new(file) };
        // A byte-order mark selects UTF-16. Other bytes pass as they are, like names in the archive.
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw);
        let bytes = BufReader::new(Box::new(text) as _).bytes().peekable();
        let (has_regions, headers, titles, table, line) = Default::default();
        Ok(Self { name, has_regions, headers, titles, table, kind, bytes, line })
    }

    /// The next region. `exists` tells a region from a comment or header that looks like one.
    pub(super) fn next(&mut self, exists: impl Fn(&[u8]) -> bool) -> Result<Option<Request>> {
        while let Some(line) = self.read_line()? {
            if line.starts_with(b"@HD\t") || line.starts_with(b"@SQ\t") {
                return Err(self.fault(&format!("this is a Picard interval list, {FROM_ONE}")));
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

    /// Reads up to the next LF, CRLF or CR.
    fn read_line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::with_capacity(128);
        self.line += 1;
        while let Some(byte) = self.bytes.next() {
            match byte.about(&self.name)? {
                0 => return Err(self.fault("a NUL byte: save the file as plain text, in UTF-8")),
                end @ (b'\n' | b'\r') => {
                    self.bytes.next_if(|next| end == b'\r' && matches!(next, Ok(b'\n')));
                    return Ok(Some(line));
                }
                _ if line.len() == MAX_LINE_LEN => return Err(self.fault("the line is too long")),
                byte => line.push(byte),
            }
        }
        Ok((!line.is_empty()).then_some(line))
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
}

impl Table {
    fn new(header: &[u8], line: &[u8], exists: impl Fn(&[u8]) -> bool) -> Result<Self, String> {
        let forms = [b',', b';', b'\t'].map(|separator| {
            let reader = csv_core::ReaderBuilder::new().delimiter(separator).build();
            let mut table = Self { separator, reader, columns: [0, 1, 2, 5] };
            (table.cells(header.strip_prefix(b"#").unwrap_or(header)), table.cells(line), table)
        });
        // A wrong separator leaves no two positions, or the whole row in its first cell.
        let fit = |row: &[Vec<u8>]| (has_positions(row), words(&row[0]).count() < 3, row.len() > 2);
        let best = forms.into_iter().max_by_key(|(_, row, _)| fit(row));
        let (titles, row, table @ Self { separator: sep, .. }) = best.expect("there are three");
        // Words that are not parted like the row may be prose, unless they title each of its cells.
        let is_prose = !header.contains(&sep) && (header.starts_with(b"#") || line.contains(&sep));
        let is_whole = titles.len() == row.len() && !columns(titles.iter())[..3].contains(&None);
        let is_header = titles.len() > 2 && (!is_prose || is_whole && !header.contains(&b':'));
        let found = columns(titles.iter().filter(|_| is_header));
        let columns @ [name, start, end, _] = from_fn(|i| found[i].unwrap_or(table.columns[i]));
        let is_odd = || [name, start, end] != [0, 1, 2] || found[4] == Some(2) || titles[0] == b"";
        let at = |i| whole_number(row.get::<usize>(i)?).map(i128::from);
        let spans = |len| Some(at(end)? - at(start)? + 1 == at(len)?);
        let is_shifted = is_header && row.len() == titles.len() + 1 && at(end + 1).is_some();
        Err(if header.starts_with(b"#CHROM\tPOS\tID") {
            format!("this is VCF, {FROM_ONE}")
        } else if header.starts_with(b"GeneID\tChr\t") {
            format!("this is SAF, {FROM_ONE}")
        } else if row.len() > 7 && at(start).is_none() && has_positions(&row[3..5]) {
            format!("this is GFF or GTF, {FROM_ONE}")
        } else if found[4].and_then(spans) == Some(true) {
            format!("by its length column, this is a table {FROM_ONE}")
        } else if is_header && found[..3].contains(&None) && is_odd() {
            "the columns are not those of BED: title them chrom, start and end".into()
        } else if is_shifted && row.get(name + 1).is_some_and(|name| exists(name)) {
            "the first column may hold row names: give every column a title".into()
        } else {
            return Ok(Self { columns, ..table });
        })
    }

    /// The cells of `line`. As in BED, white space parts a line that tabs do not.
    fn cells(&mut self, line: &[u8]) -> Vec<Vec<u8>> {
        let mut line = line.to_vec();
        if self.separator == b'\t' && line.split(|&byte| byte == b'\t').count() < 3 {
            let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            line = Vec::from_iter(words).join(&b'\t');
        }
        let (mut text, mut ends) = (vec![0; line.len()], vec![0; line.len() + 2]);
        self.reader.reset();
        let (_, _, len, count) = self.reader.read_record(&line, &mut text, &mut ends[1..]);
        ends[count + 1] = len;
        ends[..count + 2].windows(2).map(|at| clean(&text[at[0]..at[1]]).to_vec()).collect()
    }

    fn request(&mut self, line: &[u8], is_stranded: bool) -> Request {
        let cells = self.cells(if self.columns[0] == 0 { line.trim_ascii() } else { line });
        let [name, from, to, strand] = self.columns.map(|i| cells.get(i).map_or(&[][..], |c| c));
        let why = match [from, to].map(|cell| whole_number(cell).ok_or(cell)) {
            [Err([]), _] | [Ok(_), Err([])] => {
                format!("expected a name, a start and an end, not {}", quoted(line))
            }
            [Err(odd), _] | [_, Err(odd)] => {
                format!("{} is not a position: write a whole number in plain digits", quoted(odd))
            }
            _ if is_stranded && !matches!(strand, b"+" | b"-" | b".") => {
                format!("expected +, - or . as the strand, not {}", quoted(strand))
            }
            [Ok(start), Ok(end)] => {
                return Request::interval(name, start..end, is_stranded && strand == b"-");
            }
        };
        Request::invalid(&[name, b":", from, b"-", to].concat(), why)
    }
}

/// The first column that has each of [`TITLES`].
fn columns(titles: impl Iterator<Item: AsRef<[u8]>>) -> [Option<usize>; 5] {
    let letters = |title: &[u8]| title.iter().copied().filter(u8::is_ascii_alphabetic).collect();
    let titles: Vec<Vec<u8>> = titles.map(|title| letters(title.as_ref())).collect();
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

/// A count as `1000`, `1,000`, pandas' `1000.0` or R's `1e+03`. `1.000` means a thousand in much
/// of Europe, and a spreadsheet's `1.23E+08` has lost its last digits, so both are refused.
pub(super) fn whole_number(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    if let Some((digits, power)) = text.split_once(['e', 'E']) {
        let is_exact =
            text.contains('e') || digits.len().saturating_sub(2) >= power.parse().ok()?;
        let value = text.parse::<f64>().ok().filter(|value| is_exact && value.fract() == 0.0)?;
        return (0.0..9e15).contains(&value).then_some(value as u64);
    }
    let digits = text.strip_suffix(".0").or(text.strip_suffix(".00")).unwrap_or(text);
    let mut groups = digits.split(',');
    let is_grouped = groups.next()?.len() <= 3 && groups.all(|group| group.len() == 3);
    if is_grouped { digits.replace(',', "").parse().ok() } else { digits.parse().ok() }
}
