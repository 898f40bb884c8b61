//! Paired reads, from two mate files or from an interleaved one.

use std::cmp::Ordering;
use std::ops::{Range, RangeBounds};

use apexz_core::sequence::Format;
use apexz_core::trailer::Rule;

use super::batch::{BATCH_LEN, Batch};
use super::fetch::header_line;
use super::lookup::{Sequences, bounded};
use super::many::check_numbers;
use super::mates::{Label, SPELLINGS, are_interleaved, are_mates, ending, order};
use super::record::{Record, quoted};
use crate::{Error, Result};

/// Paired reads, numbered from 0.
///
/// Mates have equal names, or names that differ only in a last `/1` and `/2`, `.1` and `.2`, or
/// `_1` and `_2`. Every pair that is fetched is checked, and any other gives [`Error::Invalid`].
/// If the headers number the mates, the first comes first, however the files are ordered.
///
/// ```
/// use apexz::lossless::{Archive, Options, compress};
///
/// let reads = b"@a/1\nAC\n+\nII\n@a/2\nGG\n+\nII\n@b/1\nTT\n+\nII\n@b/2\nCA\n+\nII\n";
/// let archive = Archive::new(compress(reads, &Options::new())?)?;
/// let pairs = archive.sequences()?.pairs()?;
///
/// let found = Vec::from_iter(pairs.find_many(&["b"])?.into_iter().flatten());
/// let batch = pairs.load(&found)?;
/// assert_eq!(Vec::from_iter(batch.iter().map(|mate| mate.bases)), [b"TT", b"CA"]);
/// # Ok::<(), apexz::Error>(())
/// ```
#[derive(Clone)]
pub struct Pairs<'a> {
    /// Where the first and the second mates are. Both may be the same.
    sides: [Sequences<'a>; 2],
    lanes: Vec<Lane>,
    /// From the record of one pair to that of the next: 2 if they are interleaved.
    step: u64,
}

/// Pairs whose records follow each other: those of two mate files, or of an interleaved one.
#[derive(Clone)]
struct Lane {
    pairs: Range<u64>,
    /// The records of its first pair.
    starts: [u64; 2],
}

impl<'a> Sequences<'a> {
    /// The reads as pairs: those of an interleaved file, or of members that are mate files. Each
    /// member is taken with the next one that starts with the mate of its first read.
    ///
    /// Mate files of unequal counts, a member without a mate file, files of index reads beside the
    /// mates and an odd number of interleaved reads give [`Error::Invalid`].
    pub fn pairs(&self) -> Result<Pairs<'a>> {
        let links = &self.index.links;
        if links.len() == 1 || self.is_interleaved()? {
            return self.interleaved_pairs();
        }
        let mates = match self.mate_files()? {
            // There is no other way to take two, and their first pair will show what is wrong.
            (mates, _) if mates.is_empty() && links.len() == 2 => vec![[0, 1]],
            (mates, None) => mates,
            (_, Some(fault)) => {
                return Err(Error::Invalid(format!("{fault}: name the members to read")));
            }
        };
        let records = mates.into_iter().map(|two| two.map(|link| links[link].core.records()));
        Pairs::of([*self; 2], lanes(&Vec::from_iter(records))?, 1)
    }

    fn interleaved_pairs(&self) -> Result<Pairs<'a>> {
        let refusal = |why| Error::Invalid(format!("the reads are not interleaved pairs: {why}"));
        let count = self.count();
        if count % 2 == 1 {
            return Err(refusal(format!("there are {count}, an odd number")));
        }
        let pairs = Pairs::of([*self; 2], vec![Lane { pairs: 0..count / 2, starts: [0, 1] }], 2)?;
        if self.is_interleaved()? {
            return Ok(pairs);
        }
        let names = Vec::from_iter(self.head()?.iter().map(|record| quoted(&record.name)));
        Err(refusal(format!("they start with {}", names.join(", "))))
    }

    /// Whether this is FASTQ that starts as pairs do: interleaved, or with members that are mate files.
    pub fn is_paired(&self) -> Result<bool> {
        Ok(self.format() == Format::Fastq
            && (self.is_interleaved()? || !self.mate_files()?.0.is_empty()))
    }

    fn is_interleaved(&self) -> Result<bool> {
        Ok(are_interleaved(&Vec::from_iter(self.head()?.iter().map(Record::name))))
    }

    /// The records that tell whether the first member is interleaved.
    fn head(&self) -> Result<Vec<Record>> {
        // One pair is not enough: SRA names single reads `run.1`, `run.2` and so on.
        self.records_at(&Vec::from_iter(0..self.index.links[0].core.records().end.min(6)))
    }

    /// The links that are mate files, and what is wrong if they are not all of them, two by two.
    fn mate_files(&self) -> Result<(Vec<[usize; 2]>, Option<String>)> {
        let starts = self.index.links.iter().map(|link| link.core.records().start);
        let records = self.records_at(&Vec::from_iter(starts))?;
        let (mut mates, mut lone) = (Vec::<[usize; 2]>::new(), Vec::<usize>::new());
        let mut fault = None;
        for (link, record) in records.iter().enumerate() {
            let is_mate = |other: &usize| are_mates(&records[*other].name, &record.name);
            let name = || quoted(&record.name);
            if mates.as_flattened().iter().any(is_mate) {
                fault = Some(format!("more than two members start with {} or its mate", name()));
            } else if let Some(place) = lone.iter().position(is_mate) {
                let other = lone.remove(place);
                if mate_order([*self; 2], [&records[other], record])? == Some(Ordering::Equal) {
                    fault = Some(format!("two members start with the same mate of {}", name()));
                }
                mates.push([other, link]);
            } else {
                lone.push(link);
            }
        }
        mates.sort_unstable();
        let lone = lone.first().map(|&link| quoted(&records[link].name));
        Ok((
            mates,
            fault.or(lone.map(|it| format!("the member that starts with {it} has no mate file"))),
        ))
    }
}

/// Whether `first` and `second` are FASTQ, and start as two mate files do.
pub fn are_mate_files(first: Sequences<'_>, second: Sequences<'_>) -> Result<bool> {
    Ok([first.format(), second.format()] == [Format::Fastq; 2]
        && are_mates(&first.records_at(&[0])?[0].name, &second.records_at(&[0])?[0].name))
}

/// What holds the first mates of `pairs`, and what holds the second.
pub fn sides<'a>(pairs: &Pairs<'a>) -> [Sequences<'a>; 2] {
    pairs.sides
}

/// How the numbers of two `mates` compare, if their headers tell.
fn mate_order(sides: [Sequences<'_>; 2], mates: [&Record; 2]) -> Result<Option<Ordering>> {
    let (first, second) = (header_line(sides[0], mates[0])?, header_line(sides[1], mates[1])?);
    Ok(order(Label::of(&first), Label::of(&second)))
}

/// The lanes of mate files that hold these records.
fn lanes(mates: &[[Range<u64>; 2]]) -> Result<Vec<Lane>> {
    let mut end = 0;
    let lanes = mates.iter().map(|mates| match mates.each_ref().map(|it| it.end - it.start) {
        [count, other] if count == other => {
            end += count;
            Ok(Lane { pairs: end - count..end, starts: [mates[0].start, mates[1].start] })
        }
        [count, other] => Err(Error::Invalid(format!(
            "the mate files do not make pairs: one has {count} reads, and the other {other}"
        ))),
    });
    lanes.collect()
}

impl<'a> Pairs<'a> {
    /// The pairs of two mate files, such as two members of an archive.
    ///
    /// Unequal counts give [`Error::Invalid`].
    pub fn new(first: Sequences<'a>, second: Sequences<'a>) -> Result<Self> {
        if first.format() != second.format() {
            return Err(Error::Invalid("one mate file is FASTA, and the other FASTQ".into()));
        }
        Self::of([first, second], lanes(&[[0..first.count(), 0..second.count()]])?, 1)
    }

    fn of(sides: [Sequences<'a>; 2], lanes: Vec<Lane>, step: u64) -> Result<Self> {
        let mut pairs = Self { sides, lanes, step };
        for (lane, mates) in pairs.lane_heads()?.iter().enumerate() {
            if mate_order(sides, mates.each_ref())? == Some(Ordering::Greater) {
                pairs.lanes[lane].starts.reverse();
                // Sides that differ have only one lane.
                pairs.sides.reverse();
            }
        }
        Ok(pairs)
    }

    /// The first pair of each lane.
    fn lane_heads(&self) -> Result<Vec<[Record; 2]>> {
        self.records_at(&Vec::from_iter(self.lanes.iter().map(|lane| lane.pairs.start)))
    }

    /// The number of pairs, which is at least one.
    pub fn count(&self) -> u64 {
        self.lanes.last().map_or(0, |lane| lane.pairs.end)
    }

    /// The first pairs of `numbers`, as [`Sequences::batch`] gives records. Mates follow each other.
    pub fn batch(&self, numbers: impl RangeBounds<u64>) -> Result<Batch> {
        let Range { start, end } = bounded(&numbers, self.count());
        if start >= end.min(self.count()) {
            return Ok(Batch::default());
        }
        let [first, second] = self.records_of(start);
        let is_backwards = self.step == 2 && second < first;
        let first = if is_backwards { second } else { first };
        let len = (end.min(self.lane(start).pairs.end) - start) * self.step;
        let groups = self.sides[0].groups(first..first + len, BATCH_LEN / 2 * self.step)?;
        let reached = groups.last().ok_or(Rule::Q3)?.records.end;
        let len = len.min((reached - first).next_multiple_of(self.step));
        let mut batch = self.sides[0].read_batch(first..first + len, u64::MAX)?;
        if self.step == 1 {
            batch = batch.interleave(&self.sides[1].read_batch(second..second + len, u64::MAX)?)?;
        } else if is_backwards {
            batch.swap_mates();
        }
        let mut names = batch.iter().map(|mate| mate.name);
        (start..start + len / self.step).try_for_each(|number| {
            check(number, [names.next(), names.next()].map(Option::unwrap_or_default))
        })?;
        drop(names);
        Ok(batch)
    }

    /// The pairs with these numbers, which may come in any order. One past the last is an error.
    pub fn records_at(&self, numbers: &[u64]) -> Result<Vec<[Record; 2]>> {
        check_numbers(numbers, self.count())?;
        let records = numbers.iter().map(|&number| self.records_of(number));
        if self.step == 2 {
            let mut mates =
                self.sides[0].records_at(&Vec::from_iter(records.flatten()))?.into_iter();
            return joined(numbers, std::iter::from_fn(|| mates.next().zip(mates.next())));
        }
        let (first, second): (Vec<_>, Vec<_>) = records.map(<(u64, u64)>::from).unzip();
        let first = self.sides[0].records_at(&first)?;
        joined(numbers, first.into_iter().zip(self.sides[1].records_at(&second)?))
    }

    /// The first pair with each of these names. A name may be that of either mate or its header
    /// line, or lack the ending that numbers the mate. `/1` and `/2` are understood in files that
    /// do not have them.
    pub fn find_many(&self, names: &[impl AsRef<[u8]>]) -> Result<Vec<Option<[Record; 2]>>> {
        // Mate files that were sequenced apart may be named in different styles.
        let samples = self.lane_heads()?;
        let mut endings = Vec::from_iter(samples.iter().map(|[a, b]| ending(&a.name, &b.name)));
        endings.sort_unstable();
        endings.dedup();
        let spellings =
            SPELLINGS.into_iter().flat_map(|it| endings.iter().map(move |end| (it, *end)));
        let mut found: Vec<Option<Record>> = vec![None; names.len()];
        for (spelling, ending) in spellings {
            let missing = found.iter_mut().zip(names).filter(|(found, _)| found.is_none());
            let (places, names): (Vec<_>, Vec<_>) = missing
                .filter_map(|(place, name)| {
                    Some((place, spelling(Label::typed(name.as_ref()).name, ending)?))
                })
                .unzip();
            let records = self.sides[0].find_many(&names)?;
            places.into_iter().zip(records).for_each(|(place, record)| *place = record);
        }

        let numbers = found.iter().flatten().map(|record| self.pair_of(record.number()));
        let numbers = numbers.collect::<Option<Vec<_>>>().ok_or(Rule::Q3)?;
        let is_first = |record: &Record, number| record.number() == self.records_of(number)[0];
        let mate =
            |(record, &number)| self.records_of(number)[usize::from(is_first(record, number))];
        let mates = Vec::from_iter(found.iter().flatten().zip(&numbers).map(mate));
        let mut mates = self.sides[1].records_at(&mates)?.into_iter().zip(numbers);
        let pairs = found.into_iter().map(|record| {
            let (record, (mate, number)) = record.and_then(|it| Some((it, mates.next()?)))?;
            let pair = if is_first(&record, number) { [record, mate] } else { [mate, record] };
            Some(check(number, pair.each_ref().map(Record::name)).map(|()| pair))
        });
        pairs.map(Option::transpose).collect()
    }

    /// These pairs whole, in the order given. Mates follow each other.
    pub fn load(&self, pairs: &[[Record; 2]]) -> Result<Batch> {
        if self.step == 2 {
            return self.sides[0].load(pairs.as_flattened());
        }
        let side = |side: usize| self.sides[side].load_each(pairs.iter().map(|pair| &pair[side]));
        side(0)?.interleave(&side(1)?)
    }

    fn lane(&self, pair: u64) -> &Lane {
        &self.lanes[self.lanes.partition_point(|lane| lane.pairs.end <= pair)]
    }

    fn records_of(&self, pair: u64) -> [u64; 2] {
        let lane = self.lane(pair);
        lane.starts.map(|start| start + (pair - lane.pairs.start) * self.step)
    }

    /// The pair that a record of the first side belongs to.
    fn pair_of(&self, record: u64) -> Option<u64> {
        if self.step == 2 {
            return Some(record / 2);
        }
        self.lanes.iter().find_map(|Lane { pairs, starts }| {
            // Where both mate files are members of that side, it may be a second mate.
            let numbers = starts.iter().filter_map(|&start| record.checked_sub(start));
            numbers.map(|past| pairs.start + past).find(|pair| pairs.contains(pair))
        })
    }
}

/// The checked pairs with these `numbers`.
fn joined(
    numbers: &[u64],
    mates: impl Iterator<Item = (Record, Record)>,
) -> Result<Vec<[Record; 2]>> {
    let pairs = mates.zip(numbers);
    pairs.map(|((a, b), &number)| check(number, [&a.name, &b.name]).map(|()| [a, b])).collect()
}

fn check(pair: u64, [first, second]: [&[u8]; 2]) -> Result<()> {
    if are_mates(first, second) {
        return Ok(());
    }
    let (place, first, second) = (pair + 1, quoted(first), quoted(second));
    Err(Error::Invalid(format!("pair {place} would be {first} and {second}, which are not mates")))
}
