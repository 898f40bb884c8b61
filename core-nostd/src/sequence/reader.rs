//! The sequences of an archive, read in the caller's memory.

use core::ops::Range;

use super::alphabet::for_each_run;
use super::index::{Index, Input, TAG};
use super::track::{Format, Location, Track};
#[cfg(feature = "bytes")]
use crate::dense::catalog::Part;
use crate::error::{Error, check_range};
use crate::lossless::framing::Framing;
use crate::lossless::{Decoder, Zstd};
use crate::storage::{Storage, StorageError};
use crate::trailer::Rule;

/// The result of a call that reads through `R`.
type Result<T, R> =
    core::result::Result<T, StorageError<<<R as Reader>::Storage as Storage>::Error>>;

/// Reads ranges of an archive's original, by any means. A [`Decoder`] is one.
pub trait Reader {
    /// What holds the archive.
    type Storage: Storage;

    /// The file, from which the index is read.
    fn storage(&mut self) -> &mut Self::Storage;

    /// Fills `out` with the original bytes from `offset`. They are never past its end.
    fn read_original(&mut self, out: &mut [u8], offset: u64) -> Result<(), Self>;
}

impl<S: Storage, B: AsMut<[u8]>, Z: Zstd> Reader for Decoder<S, B, Z> {
    type Storage = S;

    fn storage(&mut self) -> &mut S {
        &mut self.storage
    }

    fn read_original(&mut self, out: &mut [u8], offset: u64) -> Result<(), Self> {
        self.read_at(out, offset)
    }
}

/// A sequence or a read, as [`Sequences::find`] locates it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    location: Location,
    is_repeated: bool,
}

impl Record {
    /// Its place in the file, from 0.
    pub fn number(&self) -> u64 {
        self.location.number
    }

    /// The number of bases.
    pub fn len(&self) -> u64 {
        self.location.len
    }

    /// Whether it has no bases.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether a later record has the same name.
    pub fn is_repeated(&self) -> bool {
        self.is_repeated
    }
}

/// The records of an archive of FASTA or FASTQ.
pub struct Sequences<'a, R> {
    index: Index,
    input: Stored<'a, R>,
    name_page: &'a mut [u8],
    /// Holds a page of groups or of marks.
    page: &'a mut [u8],
}

impl<'a, R: Reader> Sequences<'a, R> {
    /// Opens the index of an archive, if it stores one. An `.apz` file of several members has
    /// one for each instead.
    ///
    /// `buffer` holds pages of the index and pieces of text. For what apexz writes, 8 KiB is enough
    /// unless records of 32 KiB or more have names of over 40 bytes. If a page does not fit, the
    /// call fails with [`Error::ScratchSize`], which gives a length for `buffer` that would hold it.
    pub fn open(reader: &'a mut R, buffer: &'a mut [u8]) -> Result<Option<Self>, R> {
        let place = reader.storage().with_source(|file| match Framing::open(file, true)? {
            Framing::Lossless(layout) => {
                let section =
                    layout.trailer().map_or(Ok(None), |trailer| trailer.section(file, TAG))?;
                let text = 0..layout.header().size();
                Ok(section.map(|it| Place { section: it.offset..it.offset + it.len, text }))
            }
            #[cfg(feature = "bytes")]
            Framing::Dense(catalog) => Ok(catalog.only.and_then(Place::of)),
        })?;
        place.map(|place| Self::at(place, reader, buffer)).transpose()
    }

    /// Like [`open`](Self::open), for the member with this name, if there is one and it has an index.
    #[cfg(feature = "bytes")]
    pub fn open_member(
        reader: &'a mut R,
        name: &str,
        buffer: &'a mut [u8],
    ) -> Result<Option<Self>, R> {
        let found =
            reader.storage().with_source(|file| Framing::open(file, true)?.find(file, name))?;
        found
            .and_then(|found| Place::of(found.0))
            .map(|place| Self::at(place, reader, buffer))
            .transpose()
    }

    fn at(place: Place, reader: &'a mut R, buffer: &'a mut [u8]) -> Result<Self, R> {
        let [len, text_len] = [&place.section, &place.text].map(|range| range.end - range.start);
        let (given, quarter) = (buffer.len() as u64, buffer.len() / 4);
        let (name_page, rest) = buffer.split_at_mut(quarter);
        let (page, text) = rest.split_at_mut(2 * quarter);
        let mut input = Stored { reader, place, text, given };
        let index = Index::open(&mut input, len, text_len)?;
        Ok(Self { index, input, name_page, page })
    }

    /// Whether the original is FASTA or FASTQ.
    pub fn format(&self) -> Format {
        self.index.summary.format
    }

    /// The number of records, which is at least one.
    pub fn count(&self) -> u64 {
        self.index.summary.records
    }

    /// The first record with this name.
    pub fn find(&mut self, name: &[u8]) -> Result<Option<Record>, R> {
        let found = self.index.find(&mut self.input, [self.name_page, self.page], name)?;
        Ok(found.map(|(location, is_repeated)| Record { location, is_repeated }))
    }

    /// Fills `out` with the bases of `record` from `start`, which counts from 0, without line ends.
    ///
    /// A range that passes the end is an error, never cut short.
    pub fn bases(&mut self, record: &Record, start: u64, out: &mut [u8]) -> Result<(), R> {
        self.fetch(record.location.bases, record.len(), start, out)
    }

    /// The same for quality scores, as the file spells them. In FASTA their length is 0.
    pub fn qualities(&mut self, record: &Record, start: u64, out: &mut [u8]) -> Result<(), R> {
        match record.location.scores {
            Some(scores) => self.fetch(scores, record.len(), start, out),
            None => Ok(check_range(start, out.len() as u64, 0)?),
        }
    }

    fn fetch(&mut self, track: Track, len: u64, start: u64, out: &mut [u8]) -> Result<(), R> {
        check_range(start, out.len() as u64, len)?;
        let range = start..start + out.len() as u64;
        let mut span = self.index.span(&mut self.input, self.page, (track, len), range)?;
        let mut filled = 0;
        while !span.text().is_empty() {
            let text = self.input.read_text(span.text())?;
            for_each_run(text, |run| {
                let bases = &run[span.select(run.len())];
                out[filled..][..bases.len()].copy_from_slice(bases);
                filled += bases.len();
            });
            span.advance(text.len())?;
        }
        Ok(())
    }
}

/// Where an index lies in the file, and its text in the original.
struct Place {
    section: Range<u64>,
    text: Range<u64>,
}

#[cfg(feature = "bytes")]
impl Place {
    fn of(part: Part) -> Option<Self> {
        Some(Self { section: part.stored.sequences()?, text: part.range() })
    }
}

/// An index that an archive stores.
struct Stored<'a, R> {
    reader: &'a mut R,
    place: Place,
    text: &'a mut [u8],
    /// The length of the caller's whole buffer.
    given: u64,
}

impl<R: Reader> Input for Stored<'_, R> {
    type Error = StorageError<<R::Storage as Storage>::Error>;
    type Buffer = [u8];

    fn room<'b>(&self, buffer: &'b mut [u8], len: u64) -> Result<&'b mut [u8], R> {
        // No part of the caller's buffer is less than a quarter of it.
        let needed = len.saturating_mul(4);
        let room = usize::try_from(len).ok().and_then(|len| buffer.get_mut(..len));
        room.ok_or(Error::ScratchSize { needed, given: self.given }.into())
    }

    fn read_section(&mut self, buf: &mut [u8], offset: u64) -> Result<(), R> {
        let offset = self.place.section.start + offset;
        self.reader.storage().read_exact_at(buf, offset).map_err(StorageError::Read)
    }

    fn read_text(&mut self, range: Range<u64>) -> Result<&[u8], R> {
        let len = (range.end - range.start).min(self.text.len() as u64) as usize;
        if len == 0 {
            return Err(Error::ScratchSize { needed: 1, given: self.given }.into());
        }
        self.reader.read_original(&mut self.text[..len], self.place.text.start + range.start)?;
        Ok(&self.text[..len])
    }
}

impl<E> From<Rule> for StorageError<E> {
    fn from(rule: Rule) -> Self {
        Self::Decode(rule.into())
    }
}
