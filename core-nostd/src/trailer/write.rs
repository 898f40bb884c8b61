//! The envelope as stored, for the encoders.

use super::envelope::{
    ENTRY_LEN, FOOTER_LEN, FOOTER_SUM_AT, HEAD_LEN, MAGIC, MAX_SECTIONS, Section, VERSION,
    envelope_len,
};
use crate::Isa;
use crate::bytes::put;
use crate::checksum::Checksum;

/// The head of a trailer of `len` bytes.
pub fn head(len: u64) -> [u8; HEAD_LEN] {
    let mut head = [0; HEAD_LEN];
    put(&mut head, 0, MAGIC);
    put(&mut head, 8, len.to_le_bytes());
    head
}

/// Hands `write` the directory and the footer for `sections`, which lie back to back behind the
/// head at `start`.
pub fn close(header: &[u8], start: u64, sections: &[Section], mut write: impl FnMut(&[u8])) {
    let mut buf = [0; MAX_SECTIONS * ENTRY_LEN];
    let directory = &mut buf[..sections.len() * ENTRY_LEN];
    for (entry, section) in directory.chunks_exact_mut(ENTRY_LEN).zip(sections) {
        put(entry, 0, section.tag);
        put(entry, 4, section.offset.to_le_bytes());
        put(entry, 12, section.len.to_le_bytes());
        put(entry, 20, section.checksum.to_le_bytes());
    }
    let end = start + envelope_len(sections.len()) + sections.iter().map(|s| s.len).sum::<u64>();
    let mut footer = [0; FOOTER_LEN];
    put(&mut footer, 0, start.to_le_bytes());
    put(&mut footer, 8, end.to_le_bytes());
    put(&mut footer, 16, (sections.len() as u32).to_le_bytes());
    put(&mut footer, 20, VERSION.to_le_bytes());
    let mut sum = Checksum::new(Isa::best(), 0);
    for part in [header, directory, &footer[..FOOTER_SUM_AT]] {
        sum.update(part);
    }
    put(&mut footer, FOOTER_SUM_AT, sum.finish().to_le_bytes());
    put(&mut footer, FOOTER_SUM_AT + 8, MAGIC);
    write(directory);
    write(&footer);
}
