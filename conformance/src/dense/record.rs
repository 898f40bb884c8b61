//! The header and the records of `spec/apz.md`, sections 1 and 2.

use std::ops::Range;

use super::cursor::{Cursor, Verdict, require};
use crate::bytes::ints;
use crate::trailer::sum;

pub(crate) const MAGIC: &[u8] = b"\x89APZ";
pub(super) const FOOTER_MAGIC: &[u8] = b"ZPA\x89";
pub(super) const HEADER_LEN: usize = 16;
/// The largest block, and block size.
pub(super) const MAX_SPAN: usize = 64 << 20;
/// The largest payload of a shared record or of a member's start.
pub(super) const MAX_SMALL: usize = 1 << 20;

pub(super) const FIELD: u8 = 5;
pub(super) const PLANES: u8 = 6;
/// What is added to a kind's id for its shared records.
pub(super) const SHARED: u8 = 0x40;
pub(super) const START: u8 = 0xF5;
pub(super) const INDEX: u8 = 0xF6;
pub(super) const SEQUENCES: u8 = 0xF7;
pub(super) const DIRECTORY: u8 = 0xF8;

pub(super) fn is_block(id: u8) -> bool {
    (1..32).contains(&id)
}

pub(super) fn is_shared(id: u8) -> bool {
    is_block(id.wrapping_sub(SHARED))
}

/// The longest payload of a block with this id.
pub(super) fn max_payload(id: u8, span: usize) -> usize {
    span.saturating_add(if id >= FIELD { span / 128 + 64 } else { 0 })
}

pub(super) fn check(seed: usize, data: &[u8]) -> [u8; 4] {
    (sum(seed as u64, data) as u32).to_le_bytes()
}

pub(super) fn header(end: usize) -> Vec<u8> {
    let front = [MAGIC, &[1, 0], &ints(6, [end])].concat();
    [&front[..], &check(0, &front)].concat()
}

/// The size code of `size`, the even one if there are two.
pub(super) fn size_code(size: usize) -> usize {
    if size.is_multiple_of(4096) { size / 4096 * 2 } else { 2 * size + 1 }
}

pub(super) fn size_of_code(code: usize) -> usize {
    if code.is_multiple_of(2) { (code / 2).saturating_mul(4096) } else { code / 2 }
}

/// A record that lies within its file. Its checksum may be wrong.
#[derive(Clone, Debug)]
pub struct Record {
    /// What it is.
    pub id: u8,
    pub(super) number: usize,
    /// The original bytes of a block, and otherwise 0.
    pub span: usize,
    /// Its place, from the id to the checksum.
    pub place: Range<usize>,
    /// The place of its payload.
    pub payload: Range<usize>,
}

impl Record {
    /// The record at `at` in `bytes`, if it keeps all of rule C4 but the checksum.
    pub(super) fn read(bytes: &[u8], at: usize) -> Verdict<Self> {
        let mut cursor = Cursor::new(&bytes[at..], "C3");
        let id = cursor.int(1)? as u8;
        require(is_block(id) || is_shared(id) || (START..=DIRECTORY).contains(&id), "C4")?;
        let number = cursor.leb_or(9, "C4")?;
        let span = if is_block(id) { size_of_code(cursor.leb_or(9, "C4")?) } else { 0 };
        let stored = cursor.leb_or(9, "C4")?;
        let most = match id {
            INDEX | SEQUENCES | DIRECTORY => (1 << 48) - 1,
            _ if is_block(id) => max_payload(id, span),
            _ => MAX_SMALL,
        };
        require(number < 1 << 48 && stored <= most, "C4")?;
        require(!is_block(id) || (1..=MAX_SPAN).contains(&span), "C4")?;
        let start = bytes.len() - cursor.rest.len();
        cursor.take(stored + 4)?;
        Ok(Self { id, number, span, place: at..start + stored + 4, payload: start..start + stored })
    }

    /// The checksum that it should have in `archive`, within a member that starts at `member_start`.
    pub(super) fn checksum(&self, archive: &[u8], member_start: usize) -> [u8; 4] {
        let seed = self.place.start + if is_block(self.id) { member_start } else { 0 };
        check(seed, &archive[self.place.start..self.payload.end])
    }
}

/// The archives in what may be a damaged file, as far as one can step from record to record: where
/// each starts, and its records, whose places count from there.
pub fn archives(file: &[u8]) -> Vec<(usize, Vec<Record>)> {
    let (mut archives, mut start) = (Vec::new(), 0);
    while file.len() >= start + HEADER_LEN && (start == 0 || file[start] == MAGIC[0]) {
        let (mut records, mut at) = (Vec::new(), HEADER_LEN);
        while let Ok(record) = Record::read(&file[start..], at) {
            at = record.place.end;
            records.push(record);
        }
        archives.push((start, records));
        start += at;
    }
    archives
}

/// Gives each header and record that [`archives`] finds the checksum of what it now holds.
pub(super) fn seal(file: &mut [u8]) {
    for (start, records) in archives(file) {
        let (archive, mut member_start) = (&mut file[start..], 0);
        let checksum = check(0, &archive[..12]);
        archive[12..HEADER_LEN].copy_from_slice(&checksum);
        for record in records {
            if record.id == START {
                member_start = record.number;
            }
            let checksum = record.checksum(archive, member_start);
            archive[record.payload.end..record.place.end].copy_from_slice(&checksum);
        }
    }
}
