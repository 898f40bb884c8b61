//! Looks up what the user has asked for, many requests at a time.

use apexz::low_level::sequence::{quoted, resolve_all};
use apexz::sequence::{Pairs, Record, Region, Sequences};
use apexz::{Error, Result};

use super::request::Request;

/// What requests are looked up as.
pub(super) enum Finder<'a> {
    /// Regions, as samtools takes them.
    Regions(Sequences<'a>),
    /// Those, and failing that a read's name as other tools write it.
    Reads(Sequences<'a>),
    Pairs(Pairs<'a>),
}

/// What a request came to.
pub(super) enum Answer {
    Region(Region),
    /// A read that was not asked for by its exact name.
    Read(Record),
    Pair(Box<[Record; 2]>),
    /// Why there is none.
    Missing(String),
}

impl<'a> Finder<'a> {
    /// What holds the records, or the first mates.
    pub(super) fn sequences(&self) -> Sequences<'a> {
        match self {
            Self::Regions(sequences) | Self::Reads(sequences) => *sequences,
            Self::Pairs(pairs) => pairs.sides()[0],
        }
    }

    /// The number of records, or of pairs.
    pub(super) fn count(&self) -> u64 {
        match self {
            Self::Regions(sequences) | Self::Reads(sequences) => sequences.count(),
            Self::Pairs(pairs) => pairs.count(),
        }
    }

    pub(super) fn answers(&self, requests: &[Request]) -> Result<Vec<Answer>> {
        match self {
            _ if requests.is_empty() => Ok(Vec::new()),
            Self::Regions(sequences) => regions(*sequences, requests),
            Self::Reads(sequences) => reads(*sequences, requests),
            Self::Pairs(pairs) => {
                let names = Vec::from_iter(requests.iter().map(|it| read_name(&it.label).0));
                let found = pairs.find_many(&names)?.into_iter().zip(names);
                let answers = found.map(|(pair, name)| match pair {
                    Some(pair) => Answer::Pair(pair.into()),
                    None => Answer::Missing(format!("no pair is named {}", quoted(name))),
                });
                Ok(answers.collect())
            }
        }
    }
}

fn regions(sequences: Sequences<'_>, requests: &[Request]) -> Result<Vec<Answer>> {
    let queries = Vec::from_iter(requests.iter().flat_map(Request::query));
    let mut regions = resolve_all(sequences, &queries)?;
    let mut answers = Vec::with_capacity(requests.len());
    for request in requests {
        answers.push(match request.query().map(|_| regions.next().expect("one for each query")) {
            Ok(Ok(region)) => Answer::Region(region),
            Ok(Err(Error::Invalid(why))) => Answer::Missing(why),
            Ok(Err(error)) => return Err(error),
            Err(why) => Answer::Missing(why.to_owned()),
        });
    }
    Ok(answers)
}

fn reads(sequences: Sequences<'_>, requests: &[Request]) -> Result<Vec<Answer>> {
    let mut answers = regions(sequences, requests)?;
    let missing = answers.iter_mut().zip(requests);
    let (missing, (names, mates)): (Vec<_>, (Vec<_>, Vec<_>)) = missing
        .filter(|(answer, request)| matches!(answer, Answer::Missing(_)) && request.is_label())
        .map(|(answer, request)| (answer, read_name(&request.label)))
        .unzip();
    if missing.is_empty() {
        return Ok(answers);
    }
    let pairs = match sequences.is_paired()?.then(|| sequences.pairs()) {
        None | Some(Err(Error::Invalid(_))) => vec![None; names.len()],
        Some(pairs) => pairs?.find_many(&names)?,
    };
    let found = sequences.find_many(&names)?.into_iter().zip(pairs).zip(mates);
    for (answer, ((read, pair), mate)) in missing.into_iter().zip(found) {
        match (read, pair, mate, &mut *answer) {
            (_, Some(pair), Some(mate), _) => {
                *answer = Answer::Read(pick(sequences, pair, mate)?);
            }
            (Some(read), ..) => *answer = Answer::Read(read),
            (_, Some(_), _, Answer::Missing(why)) => why.push_str(", but a pair is: add --pairs"),
            _ => {}
        }
    }
    Ok(answers)
}

/// The first or the second `mate` of `pair`, whichever order the archive has them in.
fn pick(sequences: Sequences<'_>, [a, b]: [Record; 2], mate: usize) -> Result<Record> {
    let first = read_name(&sequences.header(&a)?).1.unwrap_or(0);
    Ok(if mate == first { a } else { b })
}

/// The name in a header line or a part of one, and the mate that it stands for, from 0.
///
/// Illumina numbered mates as `name/2`, and since Casava 1.8 does so as `name 2:N:0:ACGT`.
fn read_name(header: &[u8]) -> (&[u8], Option<usize>) {
    let header = header.strip_prefix(b"@").unwrap_or(header);
    let end = header.iter().position(u8::is_ascii_whitespace).unwrap_or(header.len());
    let (name, comment) = header.split_at(end);
    match (name, comment.trim_ascii_start()) {
        ([.., b'/', digit @ (b'1' | b'2')], _)
        | (_, [digit @ (b'1' | b'2'), b':', b'Y' | b'N', b':', ..]) => {
            (name, Some(usize::from(digit - b'1')))
        }
        _ => (name, None),
    }
}
