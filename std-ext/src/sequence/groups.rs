//! Visits the records of many groups, whose text is decoded together.

use std::ops::Range;

use apexz_core::low_level::sequence::{self, Location};
use apexz_core::trailer::Rule;

use super::lookup::Sequences;
use super::record::part;
use super::scan::for_each_record;
use crate::{Result, interrupt, memory};

/// The text that is decoded at a time, unless one run is longer. It is enough for several threads.
const ROUND_LEN: u64 = 4 << 20;

/// An entry of the group table that outlives its page.
pub(super) struct Group {
    pub(super) records: Range<u64>,
    pub(super) text: Range<u64>,
    /// The name and location of a long record.
    long: Option<Box<(Vec<u8>, Location)>>,
}

impl Group {
    /// Appends `group` to `groups`, whose text and records it must follow.
    pub(super) fn push(groups: &mut Vec<Self>, group: &sequence::Group<'_>) -> Result<()> {
        if groups.last().is_some_and(|last| {
            last.text.end > group.text.start || last.records.end > group.records.start
        }) {
            return Err(Rule::Q3.into());
        }
        let long = group.long.clone().map(|(name, location)| Box::new((name.to_vec(), location)));
        memory::reserve(groups, 1)?;
        groups.push(Self { records: group.records.clone(), text: group.text.clone(), long });
        Ok(())
    }

    pub(super) fn size(&self) -> u64 {
        self.text.end - self.text.start
    }

    /// The text that has to be scanned to find its records.
    fn run_len(&self) -> u64 {
        if self.long.is_some() { 0 } else { self.size() }
    }
}

impl Sequences<'_> {
    /// The groups that hold the `wanted` records, until they have `limit` bytes of text.
    pub(super) fn groups(&self, wanted: Range<u64>, limit: u64) -> Result<Vec<Group>> {
        let (mut walk, mut groups, mut size) = (self.walk(wanted), Vec::new(), 0);
        let mut has_more = true;
        while has_more && size < limit {
            has_more = walk.next_page(|_, group| {
                if size >= limit {
                    return Ok(());
                }
                size += group.text.end - group.text.start;
                Group::push(&mut groups, group)
            })?;
        }
        Ok(groups)
    }

    /// Shows `visit` the name and place of each record of `group`, given the `text` of a run.
    pub(super) fn visit_group(
        &self,
        group: &Group,
        text: &[u8],
        mut visit: impl FnMut(&[u8], Location),
    ) -> Result<()> {
        if let Some((name, location)) = group.long.as_deref() {
            visit(name, location.clone());
            return Ok(());
        }
        Ok(for_each_record(self.format(), (text, group.text.start), group.records.clone(), visit)?)
    }

    /// Shows `visit` each record of `groups`: the group's place among them, the name, the location,
    /// and the text unless the record is long.
    pub(super) fn visit_groups(
        &self,
        mut groups: &[Group],
        mut visit: impl FnMut(usize, &[u8], Location, &[u8]),
    ) -> Result<()> {
        let (mut buffer, mut place) = (Vec::new(), 0);
        while let [first, later @ ..] = groups {
            interrupt::check()?;
            let mut len = first.run_len();
            let fits = |group: &&Group| {
                len += group.run_len();
                len <= ROUND_LEN
            };
            let round;
            (round, groups) = groups.split_at(1 + later.iter().take_while(fits).count());
            let runs = round.iter().map(|group| (group.text.start, group.run_len()));
            let mut text = &*self.read_joined(runs, &mut buffer)?;
            for group in round {
                let run;
                (run, text) = text.split_at(group.run_len() as usize);
                self.visit_group(group, run, |name, location| {
                    let text = part(run, group.text.start, location.text.clone());
                    visit(place, name, location, text.unwrap_or_default());
                })?;
                place += 1;
            }
        }
        Ok(())
    }

    /// Reads the text at each offset and length, back to back, into the start of `buffer`.
    pub(super) fn read_joined<'b>(
        &self,
        ranges: impl Iterator<Item = (u64, u64)>,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b mut [u8]> {
        // One range decodes straight into place, where its pieces would each be copied there.
        let mut joined: Vec<(u64, u64)> = Vec::new();
        for (offset, len) in ranges.filter(|range| range.1 > 0) {
            match joined.last_mut() {
                Some(last) if last.0 + last.1 == offset => last.1 += len,
                _ => memory::extend(&mut joined, &[(offset, len)])?,
            }
        }
        let total = joined.iter().fold(0, |total: u64, range| total.saturating_add(range.1));
        let text = memory::room(buffer, total.try_into().map_err(|_| memory::refused(total))?)?;
        let mut rest = &mut *text;
        let requests = joined
            .iter()
            .filter_map(|&(offset, len)| Some((offset, rest.split_off_mut(..len as usize)?)));
        self.original.read(&mut requests.collect::<Vec<_>>())?;
        Ok(text)
    }
}
