//! Tells whether the reads of a block repeat each other, as amplicons and small RNAs do.
//!
//! This kind has no copies, so LZ77 may then do better.

use apexz_core::low_level::bytes::u64_at;

use super::parse::Columns;

/// The bases that must match.
const WORD_LEN: usize = 16;
/// Every so many words are noted, and that many in a row are looked up.
const STRIDE: usize = 8;
const SLOTS: usize = 1 << 14;

/// Whether the middles of two fifths of the reads occur earlier in the block. With fewer, copies
/// save less than LZ77 loses on names and qualities.
pub(super) fn are_common(columns: &Columns) -> bool {
    let bases = &columns.tracks[0][..];
    let end = bases.len().saturating_sub(WORD_LEN);
    let hash = |at: usize| {
        let mix = |word: u64| word.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32);
        let hash = mix(mix(u64_at(bases, at)) ^ u64_at(bases, at + 8)) as u32;
        ((hash >> 16) as usize % SLOTS, hash as u16)
    };
    let mut tags = [0; SLOTS];
    let (mut noted, mut asked, mut found) = (0, 0, 0);
    let mut start = columns.first.shape.length - columns.hidden(0);
    for length in columns.lengths.iter().map(|&length| length as usize) {
        while noted < start.min(end) {
            let (slot, tag) = hash(noted);
            (tags[slot], noted) = (tag, noted + STRIDE);
        }
        let middle = start + length.saturating_sub(WORD_LEN + STRIDE) / 2;
        if length >= WORD_LEN && middle + STRIDE <= end {
            let words = (middle..middle + STRIDE).map(hash);
            asked += 1;
            found += usize::from(words.fold(false, |any, (slot, tag)| any | (tags[slot] == tag)));
        }
        start += length;
    }
    found > 2 && 5 * found >= 2 * asked
}
