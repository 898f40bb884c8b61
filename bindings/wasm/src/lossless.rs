//! Bytes and sequences of `.aet` archives.

use std::ops::Range;

use apexz::lossless::ReadOptions;
use apexz::sequence::{Format, Sequences};
use apexz::{Error, Result};

use crate::host::{self, File, Reply};
use crate::{Status, handle, status};

type Archive = apexz::lossless::Archive<File>;

pub(crate) fn open(file: File, memory_limit: Option<u64>) -> Result<Reply> {
    let options = memory_limit.into_iter().fold(ReadOptions::new(), ReadOptions::memory_limit);
    let options = options.threads(1);
    let archive = Archive::with_options(file, &options)?;
    let (size, is_verified) = (archive.size(), archive.is_verified());
    let block_size = archive.layout().header().block_size();
    Ok(Reply
        .text("lossless")
        .count(handle(archive))
        .count(size)
        .count(block_size)
        .count(is_verified))
}

#[unsafe(no_mangle)]
extern "C" fn close_archive(_archive: Box<Archive>) {}

/// Refuses a range before JavaScript allocates for it.
#[unsafe(no_mangle)]
extern "C" fn check_bytes(archive: &Archive, offset: f64, len: f64) -> Status {
    status(|| {
        archive.layout().check_range(offset as u64, len as u64)?;
        if len as u64 == archive.size() {
            archive.checked_size()?;
        }
        archive.options().check_memory(len as u64).map(|()| Reply)
    })
}

#[unsafe(no_mangle)]
extern "C" fn bytes(archive: &Archive, offset: f64, len: f64, done: f64, limit: u32) -> Status {
    let (start, block_size) =
        ((offset + done) as u64, archive.layout().header().block_size().into());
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

/// Resolves the text argument, and replies with the name, start, end and warnings.
#[unsafe(no_mangle)]
extern "C" fn region(archive: &Archive) -> Status {
    status(|| {
        let region = index(archive)?.region(host::text())?;
        let Range { start, end } = region.range();
        archive.options().check_memory(end - start)?;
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
