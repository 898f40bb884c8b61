//! Bytes and sequences of `.aet` archives.

use std::ops::Range;

use apexz::sequence::{Format, Sequences};
use apexz::{Error, ReadOptions, Result};

use crate::host::{self, File, Reply};
use crate::status::{Status, handle, status};

type Archive = apexz::lossless::Archive<File>;

pub(crate) fn open(file: File, options: &ReadOptions) -> Result<Reply> {
    let archive = Archive::with_options(file, options)?;
    let (size, block_size) = (archive.size(), archive.block_size());
    let (is_verified, warning) = (archive.is_verified(), archive.warning());
    Ok(Reply
        .text("lossless")
        .count(handle(archive))
        .count(size)
        .count(block_size)
        .count(is_verified)
        .text(warning.unwrap_or_default()))
}

#[unsafe(no_mangle)]
extern "C" fn close_archive(_archive: Box<Archive>) {}

/// Refuses a range before JavaScript allocates for it.
#[unsafe(no_mangle)]
extern "C" fn check_bytes(archive: &Archive, offset: f64, len: f64) -> Status {
    status(|| {
        archive.check_range(offset as u64, len as u64)?;
        archive.checked_len(len as u64).map(|_| Reply)
    })
}

#[unsafe(no_mangle)]
extern "C" fn bytes(archive: &Archive, offset: f64, len: f64, done: f64, limit: u32) -> Status {
    let (start, block_size) = ((offset + done) as u64, archive.block_size().into());
    let end = (start + u64::from(limit)).next_multiple_of(block_size).min((offset + len) as u64);
    let mut out = vec![0; (end - start) as usize];
    status(|| archive.read_at(&mut out, start).map(|()| Reply.bytes(&out)))
}

/// Replies with the whole original in one call, since its hash may be the only check.
#[unsafe(no_mangle)]
extern "C" fn decompress(archive: &Archive) -> Status {
    status(|| archive.decompress_to(Reply).map(|()| Reply))
}

/// Building an index would fetch the whole archive, and its code is a tenth of the module.
fn index(archive: &Archive) -> Result<Sequences<'_>> {
    const WHY: &str = "the archive stores no sequence index, and this package builds none: \
        read it by bytes, or compress the FASTA or FASTQ with apexz";
    archive.stored_sequences()?.ok_or_else(|| Error::Invalid(WHY.into()))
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

/// Resolves the text argument, and replies with the name, start, end and warnings.
#[unsafe(no_mangle)]
extern "C" fn region(archive: &Archive) -> Status {
    status(|| {
        let region = index(archive)?.region(host::text())?;
        let Range { start, end } = region.range();
        archive.checked_len(end - start)?;
        let reply = Reply.text(region.record().name()).counts(&[start, end]);
        Ok(region.warnings().iter().fold(reply, Reply::text))
    })
}

/// Replies with the bases, or the quality scores, of the region in the text argument.
#[unsafe(no_mangle)]
extern "C" fn letters(archive: &Archive, are_scores: bool, done: f64, limit: u32) -> Status {
    status(|| {
        let sequences = index(archive)?;
        let region = sequences.region(host::text())?;
        let start = region.range().start + done as u64;
        let range = start..region.range().end.min(start + u64::from(limit));
        let letters = match are_scores {
            true => sequences.qualities(region.record(), range)?,
            false => sequences.bases(region.record(), range)?,
        };
        Ok(Reply.bytes(&letters))
    })
}
