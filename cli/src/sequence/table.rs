//! The columns of BED files and of other tables of regions.

use std::ops::Range;

use super::feature::{Feature, Row};
use super::request::{Request, Target};
use crate::args::sequence::Getfasta;
use crate::number::whole_number;

/// The titles of the name, start, end, strand, length and feature's name, in letters alone.
const TITLES: [&str; 6] = [
    "chr chrom chromosome chromosomename contig scaffold seqid seqname",
    "start chromstart txstart startpos startposition begin from",
    "end chromend txend endpos endposition stop to",
    "strand",
    "length size width",
    "name id gene geneid genename feature",
];
pub(super) const FROM_ONE: &str = "whose positions count from 1: convert it to BED";

/// The form of a table, which its header and its first row settle.
pub(super) struct Table {
    separator: u8,
    reader: csv_core::Reader,
    /// Those of the name, start, end and strand.
    columns: [usize; 4],
    /// That of the feature's name.
    name: Option<usize>,
    /// The cells of the latest line back to back, and their borders.
    cells: (Vec<u8>, Vec<usize>),
}

impl Table {
    /// `header` may be empty, or prose. `line` is the first row.
    pub(super) fn new(
        header: &[u8],
        line: &[u8],
        exists: impl Fn(&[u8]) -> bool,
    ) -> Result<Self, String> {
        let mut table = Self::for_row(line);
        let (titles, row) =
            (table.cells(header.strip_prefix(b"#").unwrap_or(header)), table.cells(line));
        // Words that are not separated like the row are prose, unless they title each of its cells.
        let is_prose = !header.contains(&table.separator)
            && (header.starts_with(b"#") || line.contains(&table.separator));
        let titles_all = titles.len() == row.len() && !columns(&titles)[..3].contains(&None);
        let is_header = titles.len() > 2 && (!is_prose || titles_all && !header.contains(&b':'));
        let titled = if is_header { columns(&titles) } else { [None; 6] };
        table.columns = std::array::from_fn(|i| titled[i].unwrap_or(table.columns[i]));
        table.name = if table.is_bed() { table.name } else { titled[5] };

        let ([name, start, end, _], [.., length, _]) = (table.columns, titled);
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
            let mut table = Self {
                separator,
                reader,
                columns: [0, 1, 2, 5],
                name: Some(3),
                cells: Default::default(),
            };
            // A wrong separator leaves no two positions, or the whole row in its first cell.
            let row = table.cells(line);
            ((has_positions(&row), words(&row[0]).count() < 3, row.len() > 2), table)
        });
        tables.into_iter().max_by_key(|(fit, _)| *fit).expect("there are three").1
    }

    /// Divides `line` into cells. As in BED, white space separates them if tabs do not.
    fn split(&mut self, line: &[u8]) {
        if self.separator == b'\t' && memchr::memchr_iter(b'\t', line).nth(1).is_none() {
            return self.parse(&with_tabs(line));
        }
        self.parse(line);
    }

    fn parse(&mut self, line: &[u8]) {
        let (text, borders) = &mut self.cells;
        // BED has no quoting, so a quote that is never closed must not hide the later cells.
        if self.separator == b'\t' && memchr::memchr_iter(b'"', line).count() % 2 == 1 {
            (*text, *borders) = (Vec::new(), vec![0]);
            for cell in line.split(|&byte| byte == b'\t') {
                text.extend(cell);
                borders.push(text.len());
            }
            return;
        }
        text.resize(line.len(), 0);
        borders.resize(line.len() + 2, 0);
        self.reader.reset();
        let (_, _, len, count) = self.reader.read_record(line, text, &mut borders[1..]);
        borders.splice(count + 1.., [len]);
    }

    fn cell(&self, column: usize) -> Option<&[u8]> {
        self.raw_cell(column).map(clean)
    }

    /// A cell of free text, which may end with a quote, as in `gene_id "x"`.
    fn text_cell(&self, column: usize) -> Option<&[u8]> {
        let text = self.raw_cell(column)?.trim_ascii();
        Some(if text.starts_with(b"\"") { clean(text) } else { text })
    }

    fn raw_cell(&self, column: usize) -> Option<&[u8]> {
        let (text, borders) = &self.cells;
        borders.get(column..column + 2).map(|at| &text[at[0]..at[1]])
    }

    /// Whether its columns start as those of BED do.
    fn is_bed(&self) -> bool {
        self.columns[..3] == [0, 1, 2]
    }

    fn cells(&mut self, line: &[u8]) -> Vec<Vec<u8>> {
        self.split(line);
        (0..).map_while(|column| self.cell(column).map(Vec::from)).collect()
    }

    pub(super) fn request(&mut self, line: &[u8], is_stranded: bool) -> Request {
        self.split(if self.columns[0] == 0 { line.trim_ascii() } else { line });
        let row = |table: &Self| {
            Request::row(
                line,
                table.columns.map(|i| table.cell(i).unwrap_or_default()),
                is_stranded,
            )
        };
        let request = row(self);
        // A row that was typed by hand may be aligned with more tabs, or have a space for one.
        let is_bed = self.separator == b'\t' && self.is_bed();
        if !is_bed || !matches!(request.target, Target::Invalid(_)) {
            return request;
        }
        self.parse(&with_tabs(line));
        Some(row(self)).filter(|it| !matches!(it.target, Target::Invalid(_))).unwrap_or(request)
    }

    /// Like [`request`](Self::request), for the output of bedtools.
    pub(super) fn feature(&mut self, line: &[u8], is_stranded: bool, flags: Getfasta) -> Request {
        let mut request = self.request(line, is_stranded);
        if is_stranded && matches!(request.target, Target::Invalid(_)) {
            // Unlike samtools' form, this one can show that the strand is unknown.
            let unstranded = self.request(line, false);
            if matches!(self.cell(self.columns[3]), None | Some(b"" | b"?" | b"*")) {
                request = unstranded;
            }
        }
        let Target::Interval(len, range) = &request.target else { return request };
        let cell = |column| self.cell(column).unwrap_or_default();
        // Spreadsheets leave empty cells at the end.
        let last = (0..self.cells.1.len()).rfind(|&column| !cell(column).is_empty());
        let row = Row {
            sequence: &request.label[..*len],
            range: range.clone(),
            name: self.name.and_then(|column| self.text_cell(column)).unwrap_or_default(),
            strand: is_stranded.then(|| cell(self.columns[3])),
            cells: (last.map_or(0, |last| last + 1), [9, 10, 11].map(cell)),
        };
        let feature = match flags.split && !self.is_bed() {
            true => Err("--split needs the columns of BED12, in their order".into()),
            false => Feature::new(row, flags),
        };
        match feature {
            Ok(mut feature) => {
                if flags.bed_out {
                    feature.header = self.tidy_row(range);
                }
                Request { feature: Some(feature.into()), ..request }
            }
            Err(why) => Request { target: Target::Invalid(why), ..request },
        }
    }

    /// The latest row with tabs between its cells, and with its `range` in plain digits.
    fn tidy_row(&self, range: &Range<u64>) -> Vec<u8> {
        let [_, start, end, _] = self.columns;
        let cells = (0..).map_while(|column| match column {
            _ if column == start => Some(range.start.to_string().into()),
            _ if column == end => Some(range.end.to_string().into()),
            _ => self.text_cell(column).map(Vec::from),
        });
        Vec::from_iter(cells).join(&b'\t')
    }
}

/// The first column that has each of [`TITLES`], or else a title such as `peak_start`.
pub(super) fn columns(titles: impl IntoIterator<Item: AsRef<[u8]>>) -> [Option<usize>; 6] {
    let letters = |title: &[u8]| {
        title.to_ascii_lowercase().into_iter().filter(u8::is_ascii_alphabetic).collect()
    };
    let titles: Vec<Vec<u8>> = titles.into_iter().map(|title| letters(title.as_ref())).collect();
    let mut found = TITLES.map(|known| titles.iter().position(|title| is_among(known, title)));
    for (column, word) in [(1, b"start".as_slice()), (2, b"end")] {
        found[column] = found[column].or(titles.iter().position(|title| title.ends_with(word)));
    }
    found
}

/// Whether `word` is one of `known`, in any case, or its plural.
pub(super) fn is_among(known: &str, word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    known.split(' ').any(|known| matches!(word.strip_prefix(known.as_bytes()), Some(b"" | b"s")))
}

pub(super) fn has_positions(cells: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
    let is_number = |cell: &[u8]| whole_number(cell.strip_prefix(b"-").unwrap_or(cell)).is_some();
    cells.into_iter().filter(|cell| is_number(cell.as_ref())).count() >= 2
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| b" \t,;".contains(byte)).map(clean).filter(|word| !word.is_empty())
}

/// `line` with one tab for each run of white space.
fn with_tabs(line: &[u8]) -> Vec<u8> {
    Vec::from_iter(line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())).join(&b'\t')
}

/// Trims white space, quotes, and a byte-order mark from the middle of joined files.
pub(super) fn clean(text: &[u8]) -> &[u8] {
    if [text.first(), text.last()].iter().flatten().all(|end| end.is_ascii_alphanumeric()) {
        return text;
    }
    let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\u{feff}';
    str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim_matches(is_padding).as_bytes())
}
