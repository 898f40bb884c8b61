//! Looks up what the user has asked for, many requests at a time.

use apexz::low_level::sequence::{Read, quoted, resolve_all, resolve_reads, sides};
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
    Read {
        record: Record,
        is_repeated: bool,
    },
    Pair(Box<[Record; 2]>),
    /// Why there is none.
    Missing(String),
}

impl<'a> Finder<'a> {
    /// What holds the records, or the first mates.
    pub(super) fn sequences(&self) -> Sequences<'a> {
        match self {
            Self::Regions(sequences) | Self::Reads(sequences) => *sequences,
            Self::Pairs(pairs) => sides(pairs)[0],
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
                let names = Vec::from_iter(requests.iter().map(|it| &it.label[..]));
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
    let (missing, texts): (Vec<_>, Vec<_>) = missing
        .filter(|(answer, request)| matches!(answer, Answer::Missing(_)) && request.is_label())
        .map(|(answer, request)| (answer, &request.label[..]))
        .unzip();
    for (answer, read) in missing.into_iter().zip(resolve_reads(sequences, &texts)?) {
        match (read, &mut *answer) {
            (Read::Found { record, is_repeated }, _) => {
                *answer = Answer::Read { record, is_repeated };
            }
            (Read::Pair, Answer::Missing(why)) => why.push_str(", but a pair is: add --pairs"),
            _ => {}
        }
    }
    Ok(answers)
}
