//! Files of regions and BED files, as editors, spreadsheets and scripts leave them.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use apexz::sequence::quoted;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::request::Request;
use crate::failure::About;
use crate::input::Original;
use crate::{Failure, Result};

/// Far above the longest name with its range, and the widest BED line.
const MAX_LINE_LEN: usize = 16 << 20;
/// A title, a subtitle or two, and the columns' names.
const MAX_HEADERS: u32 = 4;
/// The words that the title of a column of regions is made of.
const TITLE_WORDS: [&str; 16] = [
    "accession",
    "chr",
    "chrom",
    "chromosome",
    "contig",
    "coordinate",
    "id",
    "interval",
    "location",
    "locus",
    "name",
    "position",
    "read",
    "region",
    "seq",
    "sequence",
];

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Regions,
    Bed { is_stranded: bool },
}

/// A file of regions, read a line at a time.
pub(super) struct List {
    pub(super) name: String,
    /// The last line that was skipped as a header without being marked as one.
    pub(super) header: Option<u64>,
    headers: u32,
    kind: Kind,
    reader: Box<dyn BufRead>,
    line: u64,
    /// Whether an LF would complete a CRLF.
    is_after_cr: bool,
    pub(super) has_regions: bool,
}

impl List {
    /// Opens `path`, which may be gzipped, or standard input for `-`.
    pub(super) fn open(path: &Path, kind: Kind) -> Result<Self> {
        let file = Original::open(path, false)?;
        let name = file.origin.name.clone();
        let bytes: Box<dyn Read> = match file.signature == Some(apexz::io::Signature::Gzip) {
            true => Box::new(crate::gunzip::Gunzip::new(file)),
            false => Box::new(file),
        };
        // A byte-order mark selects UTF-16. Other bytes pass as they are, like names in the archive.
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let reader = Box::new(BufReader::with_capacity(1 << 16, text));
        Ok(Self {
            name,
            header: None,
            headers: 0,
            kind,
            reader,
            line: 0,
            is_after_cr: false,
            has_regions: false,
        })
    }

    /// The next region. `exists` tells a region from a comment or header that looks like one.
    pub(super) fn next(&mut self, exists: impl Fn(&[u8]) -> bool) -> Result<Option<Request>> {
        let mut line = Vec::new();
        while self.read_line(&mut line)? {
            let request = match self.kind {
                Kind::Regions => Ok(self.region(trim(&line), &exists)),
                Kind::Bed { is_stranded } => self.interval(trim(&line), is_stranded, &exists),
            };
            if let Some(request) = request.map_err(|why| self.fault(&why))? {
                self.has_regions = true;
                return Ok(Some(Request { line: Some(self.line), ..request }));
            }
        }
        Ok(None)
    }

    fn region(&mut self, line: &[u8], exists: impl Fn(&[u8]) -> bool) -> Option<Request> {
        let text = unquote(line);
        let is_title = self.is_at_top() && is_title(text);
        if text.is_empty() || (is_title || text.starts_with(b"#")) && !exists(text) {
            if is_title {
                self.skip_header();
            }
            return None;
        }
        Some(Request { label: text.to_vec(), ..Request::default() })
    }

    fn interval(
        &mut self,
        line: &[u8],
        is_stranded: bool,
        exists: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Request>, String> {
        let fields = fields(line);
        let [name, start, end, .., strand] =
            std::array::from_fn::<_, 6, _>(|i| fields.get(i).copied().unwrap_or_default());
        let numbers = [start, end].map(whole_number);
        let is_note = name.starts_with(b"#") || name == b"track" || name == b"browser";
        if fields.iter().all(|f| f.is_empty())
            || is_note && (numbers.contains(&None) || !exists(name))
        {
            return Ok(None);
        }
        let [Some(start), Some(end)] = numbers else {
            let is_wordy = fields.iter().all(|field| whole_number(field).is_none());
            if self.is_at_top() && is_wordy && !exists(name) {
                self.skip_header();
                return Ok(None);
            }
            let odd = if numbers[0].is_none() { start } else { end };
            return Err(match odd {
                [] => format!("expected a name, a start and an end, not {}", quoted(line)),
                _ => format!(
                    "{} is not a position: write a whole number in plain digits",
                    quoted(odd)
                ),
            });
        };
        if end < start {
            return Err(format!("the range {start} to {end} of {} is reversed", quoted(name)));
        }
        if is_stranded && !matches!(strand, b"+" | b"-" | b".") {
            return Err(format!("expected +, - or . in the sixth column, not {}", quoted(strand)));
        }
        Ok(Some(Request {
            label: [name, format!(":{}-{end}", u128::from(start) + 1).as_bytes()].concat(),
            interval: Some((name.len(), start..end)),
            is_reversed: is_stranded && strand == b"-",
            line: None,
        }))
    }

    /// Whether a header may still come. A file of nothing but headers is some other file.
    fn is_at_top(&self) -> bool {
        !self.has_regions && self.headers < MAX_HEADERS
    }

    fn skip_header(&mut self) {
        (self.header, self.headers) = (Some(self.line), self.headers + 1);
    }

    /// Reads up to the next LF, CRLF or CR. Returns `false` at the end of the file.
    fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        self.line += 1;
        while line.len() <= MAX_LINE_LEN {
            let buf = self.reader.fill_buf().about(&self.name)?;
            if buf.is_empty() {
                return Ok(!line.is_empty());
            }
            let start = usize::from(std::mem::take(&mut self.is_after_cr) && buf[0] == b'\n');
            let end = memchr::memchr2(b'\n', b'\r', &buf[start..]).map(|len| start + len);
            line.extend_from_slice(&buf[start..end.unwrap_or(buf.len())]);
            self.is_after_cr = end.is_some_and(|end| buf[end] == b'\r');
            let used = end.map_or(buf.len(), |end| end + 1);
            self.reader.consume(used);
            if line.contains(&0) {
                return Err(self.fault("a NUL byte: save the file as plain text, in UTF-8"));
            }
            if end.is_some() {
                return Ok(true);
            }
        }
        Err(self.fault("the line is too long for a region"))
    }

    fn fault(&self, why: &str) -> Failure {
        Failure::usage(format!("{}, line {}: {why}", self.name, self.line))
    }
}

/// Whether `line` is a column's title, such as `Region` or `read_ids`.
fn is_title(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line).to_ascii_lowercase();
    line.split([' ', '_', '-']).all(|word| {
        TITLE_WORDS.contains(&word)
            || word.strip_suffix('s').is_some_and(|w| TITLE_WORDS.contains(&w))
    })
}

/// The columns of a BED line: parted by tabs, or else by whichever separator gives two positions.
fn fields(line: &[u8]) -> Vec<&[u8]> {
    let split = |separator| line.split(move |&byte| byte == separator).map(trim).map(unquote);
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(unquote);
    let has_positions = |fields: &Vec<&[u8]>| match fields[..] {
        [name, start, end, ..] => {
            !name.contains(&b' ') && whole_number(start).and(whole_number(end)).is_some()
        }
        _ => false,
    };
    let ways = std::iter::once(b'\t').map(|tab| split(tab).collect());
    let ways = ways.chain(std::iter::once_with(|| words.clone().collect()));
    let mut ways = ways.chain([b';', b','].into_iter().map(|other| split(other).collect()));
    // A line that is no interval is still parted, for the sake of the message.
    ways.find(has_positions).unwrap_or_else(|| {
        match b"\t;,".iter().find(|&&separator| split(separator).count() >= 3) {
            Some(&separator) => split(separator).collect(),
            None => words.collect(),
        }
    })
}

/// Trims white space, the no-break space and a byte-order mark from the middle of joined files.
fn trim(text: &[u8]) -> &[u8] {
    match str::from_utf8(text) {
        Ok(text) => text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').as_bytes(),
        Err(_) => text.trim_ascii(),
    }
}

fn unquote(text: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = text { trim(inner) } else { text }
}

/// A count as `1000`, `1,000`, pandas' `1000.0` or R's `1e+03`.
///
/// `1.000` means a thousand in much of Europe, and a spreadsheet's `1.23E+08` has lost its last
/// digits, so both are refused.
pub(super) fn whole_number(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    if text.contains('e') {
        let value = text.parse::<f64>().ok()?;
        return (value.fract() == 0.0 && (0.0..9e15).contains(&value)).then_some(value as u64);
    }
    let digits = text.strip_suffix(".0").or(text.strip_suffix(".00")).unwrap_or(text);
    let mut groups = digits.split(',');
    let is_grouped = groups.next()?.len() <= 3 && groups.all(|group| group.len() == 3);
    if is_grouped { digits.replace(',', "").parse().ok() } else { digits.parse().ok() }
}
