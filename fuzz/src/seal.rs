//! Repairs the checksums of a file whose bytes were changed, so that the change reaches the code
//! behind them (`spec/trailer.md`). Whatever cannot be found is left as it is.

use std::ops::Range;

use apexz::Codec;
use xxhash_rust::xxh3::xxh3_64;

const ENTRY_LEN: usize = 28;
const FOOTER_LEN: usize = 40;

pub(crate) fn sum(seed: usize, bytes: &[u8]) -> [u8; 8] {
    apexz_conformance::trailer::sum(seed as u64, bytes).to_le_bytes()
}

/// The little-endian number of `len` bytes at `at`, unless it is too large to be an offset.
pub(crate) fn number(file: &[u8], at: usize, len: usize) -> Option<usize> {
    let bytes = file.get(at..)?.get(..len)?;
    let number = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    (number < 1 << 28).then_some(number as usize)
}

pub(crate) fn put(file: &mut [u8], at: usize, bytes: [u8; 8]) -> Option<()> {
    *file.get_mut(at..)?.first_chunk_mut()? = bytes;
    Some(())
}

/// Makes the hash in a lossless archive's header that of `original`.
pub(crate) fn hash(file: &mut [u8], original: &[u8]) {
    put(file, 28, xxh3_64(original).to_le_bytes());
}

/// Where each entry of the directory lies.
fn entries(file: &[u8]) -> impl Iterator<Item = usize> + use<> {
    let footer = file.len().saturating_sub(FOOTER_LEN);
    let count = number(file, footer + 16, 4).unwrap_or(0).min(footer / ENTRY_LEN);
    (footer - count * ENTRY_LEN..footer).step_by(ENTRY_LEN)
}

fn span(file: &[u8], entry: usize) -> Option<Range<usize>> {
    let (offset, len) = (number(file, entry + 4, 8)?, number(file, entry + 12, 8)?);
    (offset + len <= file.len()).then_some(offset..offset + len)
}

fn entry(file: &[u8], tag: &[u8; 4]) -> Option<usize> {
    entries(file).find(|&entry| file[entry..].starts_with(tag))
}

/// Where the section with this tag lies.
pub(crate) fn section(file: &[u8], tag: &[u8; 4]) -> Option<Range<usize>> {
    span(file, entry(file, tag)?)
}

/// A sound file with other content in one of its sections.
pub(crate) fn with_section(file: &[u8], tag: &[u8; 4], content: &[u8]) -> Option<Vec<u8>> {
    let (directory, entry) = (entries(file).next()?, entry(file, tag)? + content.len());
    let mut file = [&file[..directory], content, &file[directory..]].concat();
    let (end, footer) = (file.len(), file.len() - FOOTER_LEN);
    let start = number(&file, footer, 8)?;
    let fields = [
        (start + 8, end - start),
        (entry + 4, directory),
        (entry + 12, content.len()),
        (footer + 8, end),
    ];
    for (at, value) in fields {
        put(&mut file, at, (value as u64).to_le_bytes())?;
    }
    envelope(&mut file).map(|()| file)
}

/// Repairs the checksums of the sections and of the footer.
pub(crate) fn envelope(file: &mut [u8]) -> Option<()> {
    for entry in entries(file) {
        if let Some(span) = span(file, entry) {
            put(file, entry + 20, sum(0, &file[span]));
        }
    }
    let header_len = match Codec::detect(file)? {
        Codec::Lossless => 68,
        _ => float_header_len(file)?,
    };
    let at = file.len().checked_sub(16)?;
    let directory = entries(file).next().or(at.checked_sub(24))?;
    put(file, at, sum(0, &[file.get(..header_len)?, &file[directory..at]].concat()))
}

pub(crate) fn float_header_len(file: &[u8]) -> Option<usize> {
    Some(if number(file, 4, 4)? == 1 { 56 } else { 96 })
}

/// Repairs the records of `PAGE`, and with `original` their checksums of blocks.
pub(crate) fn pages(file: &mut [u8], original: Option<&[u8]>) -> Option<()> {
    let (layout, pages) = (section(file, b"LAYT")?.start, section(file, b"PAGE")?);
    let (block_size, blocks) = (number(file, 20, 4)?.max(1), number(file, 24, 4)?);
    let per_page = number(file, layout + 80, 4)?;
    let mut page_len = 16 + 8 * per_page;
    for stream in 0..4 {
        let chunks = number(file, layout + 64 + 4 * stream, 4)?;
        page_len += if chunks == 0 { 0 } else { 8 + 4 * chunks };
    }
    for (page, at) in pages.step_by(page_len).enumerate() {
        let (first, end) = (page * per_page, blocks.min((page + 1) * per_page));
        let table = match number(file, 8, 4)? {
            2 => 64 * first.saturating_sub(1)..64 * blocks.min(end + 1),
            _ => 8 * first..8 * (end + 1),
        };
        put(file, at, sum(page, file.get(68..)?.get(table)?));
        let decoded = original.unwrap_or_default().chunks(block_size).enumerate();
        for (block, bytes) in decoded.skip(first).take(per_page) {
            put(file, at + 8 + 8 * (block - first), sum(block, bytes));
        }
        put(file, at + page_len - 8, sum(page, file.get(at..at + page_len - 8)?));
    }
    Some(())
}

/// Repairs the checksums in `FIDX`, for an array of `tiles` tiles in groups of 32.
pub(crate) fn groups(file: &mut [u8], tiles: usize) -> Option<()> {
    let (index, table) = (section(file, b"FIDX")?, float_header_len(file)?);
    let (records, end) = (table + 8 * tiles, table + number(file, 48, 8)?);
    for (group, at) in index.clone().step_by(16).enumerate() {
        let start = records + number(file, at, 8)?;
        let end = if at + 16 < index.end { records + number(file, at + 16, 8)? } else { end };
        let entries = file.get(table + 256 * group..records.min(table + 256 * (group + 1)))?;
        put(file, at + 8, sum(group, &[entries, file.get(start..end)?].concat()));
    }
    Some(())
}
