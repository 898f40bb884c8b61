//! Bytes and sequences of `.aet` and `.apz` archives.

use std::ops::Range;

use apexz::low_level::check_range;
use apexz::low_level::lossless::ArchiveExt;
use apexz::low_level::sequence::stored_sequences;
use apexz::sequence::{Format, Sequences};
use apexz::{Error, ReadOptions, Result};

use crate::host::{self, File, Reply};
use crate::status::{Status, handle, status};

pub(crate) type Archive = apexz::lossless::Archive<File>;

pub(crate) fn open(file: File, options: &ReadOptions) -> Result<Reply> {
    Archive::with_options(file, options).map(hand_over)
}

/// Replies with what JavaScript shows of the archive, each of its members, and the archive itself.
fn hand_over(archive: Archive) -> Reply {
    let mut reply = Reply
        .text("lossless")
        .count(archive.size())
        .count(archive.block_size())
        .count(archive.is_verified())
        .text(archive.warning().unwrap_or_default());
    for member in archive.members() {
        let shape = member.shape();
        reply = reply
            .text(member.name())
            .counts(&[member.range().start, member.size()])
            .text(member.element_type().unwrap_or_default())
            .number(shape.map_or(-1.0, |shape| shape.len() as f64))
            .counts(shape.unwrap_or_default());
    }
    reply.count(handle(archive))
}

/// Opens the member that the text argument names, and replies as `open` does.
#[cfg(not(apexz_only = "aet"))]
#[unsafe(no_mangle)]
extern "C" fn member(archive: &Archive) -> Status {
    status(|| archive.member(&String::from_utf8_lossy(&host::text())).map(hand_over))
}

/// Replies with a bit for each kind of block in an `.apz` archive.
#[cfg(not(apexz_only = "aet"))]
#[unsafe(no_mangle)]
extern "C" fn kinds(archive: &Archive) -> Status {
    use apexz::low_level::{dense::Kind, lossless::Framing};
    status(|| match archive.framing() {
        Framing::Dense(catalog) if catalog.size() > 0 => Ok(Reply.count(catalog.kinds())),
        // What is empty has no blocks, and may yet be a field.
        _ => Ok(Reply.count(Kind::Field.bit())),
    })
}

#[unsafe(no_mangle)]
extern "C" fn close_archive(_archive: Box<Archive>) {}

/// Refuses a range before JavaScript allocates for it.
#[unsafe(no_mangle)]
extern "C" fn check_bytes(archive: &Archive, offset: f64, len: f64) -> Status {
    status(|| {
        check_range(offset as u64, len as u64, archive.size())?;
        archive.checked_len(len as u64).map(|_| Reply)
    })
}

#[unsafe(no_mangle)]
extern "C" fn bytes(archive: &Archive, offset: f64, len: f64, done: f64, limit: u32) -> Status {
    let (start, end) = ((offset + done) as u64, (offset + len) as u64);
    let last_block = archive.framing().cut_at(end.min(start + u64::from(limit)) - 1, 1);
    let end = end.min(last_block.end);
    let mut out = vec![0; (end - start) as usize];
    status(|| archive.read_at(&mut out, start).map(|()| Reply.bytes(&out)))
}

/// Replies with the whole original in one call, since its hash may be the only check.
#[cfg(not(apexz_only = "apz"))]
#[unsafe(no_mangle)]
extern "C" fn decompress(archive: &Archive) -> Status {
    status(|| archive.decompress_to(Reply).map(|()| Reply))
}

/// Building an index would fetch the whole archive, and its code is a tenth of the module.
fn index(archive: &Archive) -> Result<Sequences<'_>> {
    const WHY: &str = "the archive stores no sequence index, and this package builds none: \
        read it by bytes, or compress the FASTA or FASTQ with apexz";
    stored_sequences(archive)?.ok_or_else(|| Error::Invalid(WHY.into()))
}

/// Replies with the format and the number of records.
#[unsafe(no_mangle)]
extern "C" fn sequences(archive: &Archive) -> Status {
    status(|| {
        let sequences = index(archive)?;
        let format = if sequences.format() == Format::Fastq { "fastq" } else { "fasta" };
        Ok(Reply.text(format).count(sequences.count()))
    })
}

/// Replies with the name and the length of each record.
#[unsafe(no_mangle)]
extern "C" fn records(archive: &Archive, first: f64, end: f64) -> Status {
    status(|| {
        index(archive)?.records(first as u64..end as u64).try_fold(Reply, |reply, record| {
            record.map(|record| reply.text(record.name()).count(record.len()))
        })
    })
}

/// Replies with the description of the record with this number or, for a negative one, of the record
/// that the text argument names. If there is no such record, the reply is empty.
#[unsafe(no_mangle)]
extern "C" fn description(archive: &Archive, number: f64) -> Status {
    status(|| {
        let sequences = index(archive)?;
        let record = match number < 0.0 {
            true => sequences.find(host::text())?,
            false => sequences.record(number as u64)?,
        };
        record.map_or(Ok(Reply), |record| Ok(Reply.text(sequences.description(&record)?)))
    })
}

/// Resolves the text argument, and replies with the record's number, name and length, the start, the
/// end and the warnings.
#[unsafe(no_mangle)]
extern "C" fn locate(archive: &Archive) -> Status {
    status(|| {
        let region = index(archive)?.region(host::text())?;
        let (record, Range { start, end }) = (region.record(), region.range());
        let reply = Reply.count(record.number()).text(record.name());
        Ok(region.warnings().iter().fold(reply.counts(&[record.len(), start, end]), Reply::text))
    })
}

/// Replies with the bases, or the quality scores, from `start` to `end` of the record with this number.
#[unsafe(no_mangle)]
extern "C" fn letters(
    archive: &Archive,
    number: f64,
    start: f64,
    end: f64,
    are_scores: bool,
    done: f64,
    limit: u32,
) -> Status {
    status(|| {
        let sequences = index(archive)?;
        let Some(record) = sequences.record(number as u64)? else { return Ok(Reply) };
        let start = (start + done) as u64;
        let range = start..(end as u64).min(start + u64::from(limit));
        let letters = match are_scores {
            true => sequences.qualities(&record, range)?,
            false => sequences.bases(&record, range)?,
        };
        Ok(Reply.bytes(&letters))
    })
}
