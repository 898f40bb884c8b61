//! Regions as samtools writes them: `name`, `name:start` and `name:start-end`.

use std::ops::Range;

use super::lookup::{Found, Sequences, search};
use super::record::{Record, quoted};
use crate::{Error, Result};

/// A stretch of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    record: Record,
    range: Range<u64>,
    warnings: Vec<String>,
}

impl Region {
    /// The record.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The bases, counted from 0 and cut to the record's length.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// What a user should know: the range was cut, or the name could have meant another record.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The part of a record that `bounds` select. Warnings call it `label`.
    fn cut((record, is_repeated): Found, bounds: Bounds, label: &dyn Fn() -> String) -> Self {
        let mut region = Self::from(record);
        let (len, name) = (region.record.len(), || quoted(&region.record.name));
        if is_repeated {
            region.warnings.push(format!("the name {} occurs again; this is the first", name()));
        }
        let Bounds::Bases { start, end } = bounds else {
            region.warnings.push(format!("{} is empty: positions count from 1", label()));
            return Self { range: 0..0, ..region };
        };
        region.range = start.min(len)..end.unwrap_or(len).min(len);
        if end.is_some_and(|end| end > len) || start >= len.max(1) {
            let verb = if start >= len { "starts past" } else { "is cut at" };
            let (label, name) = (label(), name());
            region.warnings.push(format!("{label} {verb} the end of {name}, of length {len}"));
        }
        region
    }
}

/// The whole record.
impl From<Record> for Region {
    fn from(record: Record) -> Self {
        Self { range: 0..record.len(), record, warnings: Vec::new() }
    }
}

/// What the text behind a region's colon asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bounds {
    /// Counted from 0, without the end.
    Bases { start: u64, end: Option<u64> },
    /// A range from position 0, for which samtools gives no bases.
    Nothing,
}

const EVERYTHING: Bounds = Bounds::Bases { start: 0, end: None };

impl Sequences<'_> {
    /// Resolves `name`, `name:start` or `name:start-end`, where positions count from 1 and include
    /// the end. Numbers may have commas, and a suffix `k`, `M` or `G`.
    ///
    /// Text that is a name in whole is taken as one; `{name}:start-end` leaves no doubt. An unknown
    /// name or a reversed range gives [`Error::Invalid`].
    pub fn region(&self, text: impl AsRef<[u8]>) -> Result<Region> {
        resolve(text.as_ref(), &mut |name| search(*self, name))
    }
}

/// A stretch of a record, as a user names it.
#[derive(Clone, Debug)]
pub enum Query<'a> {
    /// A region as samtools writes it.
    Region(&'a [u8]),
    /// A name, and bases counted from 0.
    Interval(&'a [u8], Range<u64>),
}

/// Resolves many queries, which share their decoding. A bad one gives [`Error::Invalid`] in its place.
pub fn resolve_all<'q>(
    sequences: Sequences<'_>,
    queries: &'q [Query<'q>],
) -> Result<impl Iterator<Item = Result<Region>> + use<'q>> {
    // A query is a name in whole, or has one in front of a range.
    let names = |query: &Query<'q>| match *query {
        Query::Region(text) => [Some(text), Some(split(text).0).filter(|&name| name != text)],
        Query::Interval(name, _) => [Some(name), None],
    };
    let all: Vec<_> = queries.iter().flat_map(names).flatten().collect();
    let mut found = sequences.search_many(&all, true)?.into_iter();
    Ok(queries.iter().map(move |query| {
        let names = names(query);
        let mut found = names.map(|name| name.and_then(|_| found.next()?));
        let mut search =
            |name: &[u8]| Ok(found[usize::from(Some(name) != names[0])].take().map(|it| *it));
        match query {
            Query::Region(text) => resolve(text, &mut search),
            Query::Interval(name, range) => resolve_interval(name, range.clone(), &mut search),
        }
    }))
}

/// Looks a name up. It is asked for each name once at most.
type Search<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Option<Found>>;

fn resolve(text: &[u8], search: Search<'_>) -> Result<Region> {
    let (name, range) = split(text);
    let Some(found) = search(text)? else {
        let found = if name == text { None } else { search(name)? };
        let bounds = parse_range(range);
        // What does not look like a range is part of the unknown name.
        let found = found.ok_or_else(|| unknown(if bounds.is_ok() { name } else { text }))?;
        let bounds = bounds.map_err(|why| Error::Invalid(format!("{}: {why}", quoted(text))))?;
        return Ok(Region::cut(found, bounds, &|| quoted(text)));
    };
    let mut region = Region::cut(found, EVERYTHING, &|| quoted(text));
    if name != text && parse_range(range).is_ok() && search(name)?.is_some() {
        let other = quoted(&[b"{", name, b"}:", range].concat());
        region.warnings.push(format!("{} is taken as a name, not as {other}", quoted(text)));
    }
    Ok(region)
}

fn resolve_interval(name: &[u8], range: Range<u64>, search: Search<'_>) -> Result<Region> {
    let Range { start, end } = range;
    if end < start {
        let name = quoted(name);
        return Err(Error::Invalid(format!("the range {start} to {end} of {name} is reversed")));
    }
    let found = search(name)?.ok_or_else(|| unknown(name))?;
    let positions = || format!(":{}-{end}", u128::from(start) + 1);
    let label = || quoted(&[name, positions().as_bytes()].concat());
    Ok(Region::cut(found, Bounds::Bases { start, end: Some(end) }, &label))
}

fn unknown(name: &[u8]) -> Error {
    // A second URL may stand where a region belongs.
    #[cfg(feature = "http")]
    let name = &crate::io::http::url::redact(&String::from_utf8_lossy(name)).into_bytes();
    Error::Invalid(format!("no sequence is named {}", quoted(name)))
}

/// The name and the range, were `text` not a name in whole.
fn split(text: &[u8]) -> (&[u8], &[u8]) {
    if let Some(quoted) = text.strip_prefix(b"{")
        && let Some(close) = memchr::memchr(b'}', quoted)
        && let [b':', range @ ..] | range @ [] = &quoted[close + 1..]
    {
        return (&quoted[..close], range);
    }
    match memchr::memrchr(b':', text) {
        Some(colon) => (text[..colon].trim_ascii_end(), &text[colon + 1..]),
        None => (text, &[]),
    }
}

/// Follows samtools, for which a missing or zero bound is an open one.
fn parse_range(text: &[u8]) -> Result<Bounds, &'static str> {
    const MALFORMED: &str = "expected NAME, NAME:START or NAME:START-END";
    let mut rest = text;
    let start = take_number(&mut rest);
    let has_dash = rest.strip_prefix(b"-").map(|after| rest = after).is_some();
    let end = if has_dash { take_number(&mut rest) } else { None };
    let open_end = end.filter(|&end| end > 0);
    match start {
        _ if !rest.is_empty() => Err(MALFORMED),
        Some(0) | None if !has_dash => Ok(EVERYTHING),
        None if end.is_some() => Ok(Bounds::Bases { start: 0, end: open_end }),
        Some(0) | None => Ok(Bounds::Nothing),
        Some(start) if open_end.is_some_and(|end| end < start) => Err("the range is reversed"),
        Some(start) => Ok(Bounds::Bases { start: start - 1, end: open_end }),
    }
}

/// Takes a number such as `1,500`, `1.5k` or `15e2`, and the spaces around it, off `text`.
///
/// A fraction that remains is dropped, and a number too large for any record saturates.
fn take_number(text: &mut &[u8]) -> Option<u64> {
    fn take<'t>(text: &mut &'t [u8], wanted: impl Fn(u8) -> bool) -> &'t [u8] {
        let len = text.iter().take_while(|&&byte| wanted(byte)).count();
        text.split_off(..len).unwrap_or_default()
    }
    fn skip(text: &mut &[u8], any_of: &[u8]) -> Option<u8> {
        text.first().filter(|byte| any_of.contains(byte))?;
        text.split_off_first().copied()
    }
    fn value<'t>(digits: impl Iterator<Item = &'t u8>) -> u64 {
        digits.fold(0, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
    }

    *text = text.trim_ascii_start();
    skip(text, b"+");
    let whole = take(text, |byte| byte.is_ascii_digit() || byte == b',');
    let fraction = skip(text, b".").map_or(&[][..], |_| take(text, |byte| byte.is_ascii_digit()));
    let power = match skip(text, b"kKmMgGeE").map(|suffix| suffix.to_ascii_lowercase()) {
        None => 0,
        Some(b'k') => 3,
        Some(b'm') => 6,
        Some(b'g') => 9,
        Some(_) => {
            let sign = if skip(text, b"+-") == Some(b'-') { -1 } else { 1 };
            sign * value(take(text, |byte| byte.is_ascii_digit()).iter()).min(40) as isize
        }
    };
    *text = text.trim_ascii_start();

    let whole = whole.iter().filter(|&&byte| byte != b',');
    let count = whole.clone().count();
    let digits = whole.chain(fraction).chain(std::iter::repeat(&b'0'));
    (count + fraction.len() > 0).then(|| value(digits.take(count.saturating_add_signed(power))))
}
