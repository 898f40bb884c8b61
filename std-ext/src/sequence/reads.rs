//! Finds one read by a name as other tools write it: a header line, or a name with a mate's number.

use apexz_core::sequence::Format;

use super::fetch::header_line;
use super::lookup::Sequences;
use super::mates::{Label, without_number};
use super::record::Record;
use crate::{Error, Result};

/// Like [`find_many`](Sequences::find_many), but a read may also be given by its header line, such as
/// `@r7 2:N:0:ACGT`, or as one mate, such as `r7/2`. That never gives the other mate.
pub fn find_reads(
    sequences: Sequences<'_>,
    names: &[impl AsRef<[u8]>],
) -> Result<Vec<Option<Record>>> {
    let mut found = sequences.find_many(names)?;
    let missing = found.iter_mut().zip(names).filter(|(found, _)| found.is_none());
    let (places, texts): (Vec<_>, Vec<_>) =
        missing.map(|(place, name)| (place, name.as_ref())).unzip();
    for (place, read) in places.into_iter().zip(resolve_reads(sequences, &texts)?) {
        if let Read::Found { record, .. } = read {
            *place = Some(record);
        }
    }
    Ok(found)
}

/// What a text that is no record's name stands for.
pub enum Read {
    /// The first read that fits.
    Found {
        /// That read.
        record: Record,
        /// Whether a later one fits as well.
        is_repeated: bool,
    },
    /// A pair, but neither of its mates alone.
    Pair,
    /// Nothing.
    Missing,
}

/// Looks up `texts` that are not the name of any record.
pub fn resolve_reads(sequences: Sequences<'_>, texts: &[&[u8]]) -> Result<Vec<Read>> {
    let mut reads = Vec::from_iter(texts.iter().map(|_| Read::Missing));
    if texts.is_empty() || sequences.format() != Format::Fastq {
        return Ok(reads);
    }
    let labels = Vec::from_iter(texts.iter().map(|text| Label::typed(text)));
    let names = Vec::from_iter(labels.iter().flat_map(|it| [it.name, without_number(it.name)]));
    let named = sequences.namesakes(&names)?;
    for ((read, label), [whole, stem]) in reads.iter_mut().zip(&labels).zip(named.as_chunks().0) {
        *read = choose(sequences, label, if whole.is_empty() { stem } else { whole })?;
    }

    let missing = reads.iter_mut().zip(&labels).filter(|(read, _)| matches!(read, Read::Missing));
    let missing = Vec::from_iter(missing);
    let names = Vec::from_iter(missing.iter().map(|(_, label)| label.name));
    if missing.is_empty() {
        return Ok(reads);
    }
    let pairs = match sequences.is_paired()?.then(|| sequences.pairs()) {
        None | Some(Err(Error::Invalid(_))) => Vec::new(),
        Some(pairs) => pairs?.find_many(&names)?,
    };
    for ((read, label), pair) in missing.into_iter().zip(pairs) {
        if let Some(pair) = pair {
            *read = by_place(sequences, label, pair)?;
        }
    }
    Ok(reads)
}

/// Among `records` of one name, the one with the header of `label`, or else with its mate's number.
fn choose(sequences: Sequences<'_>, label: &Label<'_>, records: &[Record]) -> Result<Read> {
    let (mut equal, mut fitting) = (Vec::new(), Vec::new());
    for record in records {
        let header = header_line(sequences, record)?;
        let own = Label::of(&header);
        if !label.description.is_empty() && own == *label {
            equal.push(record);
        } else if label.mate().is_none_or(|mate| own.mate() == Some(mate)) {
            fitting.push(record);
        }
    }
    Ok(match if equal.is_empty() { &fitting[..] } else { &equal[..] } {
        [] => Read::Missing,
        [first, rest @ ..] => {
            Read::Found { record: (*first).clone(), is_repeated: !rest.is_empty() }
        }
    })
}

/// The mate of `pair` that `label` numbers, if their headers do not number them otherwise.
fn by_place(sequences: Sequences<'_>, label: &Label<'_>, [a, b]: [Record; 2]) -> Result<Read> {
    let record = match label.mate() {
        Some(1) => a,
        Some(2) => b,
        _ => return Ok(Read::Pair),
    };
    Ok(match Label::of(&header_line(sequences, &record)?).mate() {
        own @ Some(_) if own != label.mate() => Read::Pair,
        _ => Read::Found { record, is_repeated: false },
    })
}
