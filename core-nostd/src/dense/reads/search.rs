//! Tables of few symbols, in a form that AVX-512 searches in its registers, which beats a gather.
//!
//! A symbol's *key* is its first slot in the top ten of 16 bits, less its number. Take each key of a
//! table from a slot in the same bits, with wrapping. The least difference is that of the slot's symbol,
//! and holds the slot's offset and the symbol's number. The greatest is that of the symbol after it, so
//! the two differ by the frequency.

use super::limits::{MAX_TABLES, SLOT_BITS};
use crate::Isa;

/// Whether this build has the kernel.
pub(super) const EXISTS: bool = cfg!(all(feature = "simd", target_arch = "x86_64"));
/// The search takes four instructions a symbol, so with many more a gather is as fast.
pub(super) const MAX_SEARCHED: usize = 16;
/// The bits of a key below the slot.
pub(super) const NUMBER_BITS: u32 = u16::BITS - SLOT_BITS;

/// By symbol and table. A symbol without slots repeats another's key.
type Keys = [[[u8; 2]; MAX_TABLES]; MAX_SEARCHED];
/// The next context, by table and symbol.
type Next = [[u8; MAX_SEARCHED]; MAX_TABLES];

/// Whether tables of so many `symbols` take this form.
#[cfg_attr(not(all(feature = "simd", target_arch = "x86_64")), allow(unused_variables))]
pub(super) fn suits(isa: Isa, symbols: usize) -> bool {
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    if isa.has_avx512() {
        return symbols <= MAX_SEARCHED;
    }
    false
}

/// All tables of a track.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    #[cfg_attr(not(all(feature = "simd", target_arch = "x86_64")), allow(dead_code))]
    pub(super) symbols: usize,
    /// The byte that stands for each symbol.
    pub(super) bytes: &'a [u8; MAX_SEARCHED],
    pub(super) keys: &'a Keys,
    pub(super) next: &'a Next,
}

impl<'a> Search<'a> {
    /// The tables of so many `symbols` that [`put`] left in `room`.
    pub(super) fn new(room: &'a [u8], symbols: usize) -> Self {
        let (keys, rest) = room.split_at(size_of::<Keys>());
        let (next, bytes) = rest.split_at(size_of::<Next>());
        Self {
            symbols,
            bytes: &bytes.as_chunks().0[0],
            keys: &keys.as_chunks().0.as_chunks().0.as_chunks().0[0],
            next: &next.as_chunks().0.as_chunks().0[0],
        }
    }

    /// The symbol that has `slot` in `table`, the slot's offset within its slots, and their number.
    pub(super) fn find(&self, table: usize, slot: u32) -> (usize, u32, u32) {
        let (mut least, mut most) = (u16::MAX, 0);
        for keys in self.keys {
            let key = u16::from_le_bytes(keys[table]);
            let difference = ((slot << NUMBER_BITS) as u16).wrapping_sub(key);
            (least, most) = (least.min(difference), most.max(difference));
        }
        let [offset, beyond] = [least, most].map(|it| u32::from(it >> NUMBER_BITS));
        (usize::from(least) % MAX_SEARCHED, offset, (1 << SLOT_BITS) + offset - beyond)
    }
}

/// Writes `table` to `room`, from the frequency, the byte and the next context of each symbol.
pub(super) fn put(room: &mut [u8], table: usize, symbols: impl Iterator<Item = (u32, u8, u8)>) {
    let (keys, rest) = room.split_at_mut(size_of::<Keys>());
    let (next, bytes) = rest.split_at_mut(size_of::<Next>());
    let keys: &mut Keys = &mut keys.as_chunks_mut().0.as_chunks_mut().0.as_chunks_mut().0[0];
    let mut slot = 0;
    for (number, (frequency, byte, context)) in symbols.enumerate() {
        (bytes[number], next[table * MAX_SEARCHED + number]) = (byte, context);
        if frequency > 0 {
            let key = ((slot << NUMBER_BITS) as u16).wrapping_sub(number as u16);
            let places = if slot == 0 { &mut keys[..] } else { &mut keys[number..=number] };
            places.iter_mut().for_each(|keys| keys[table] = key.to_le_bytes());
            slot += frequency;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slot_leads_to_its_symbol() {
        let mut room = [0xA5; 2048];
        for frequencies in [&[1023, 1][..], &[1, 1023], &[0, 1, 0, 500, 523, 0], &[64; 16]] {
            put(&mut room, 7, frequencies.iter().map(|&frequency| (frequency, 0, 0)));
            let (search, mut slots) = (Search::new(&room, frequencies.len()), 0..);
            for (symbol, &frequency) in frequencies.iter().enumerate() {
                for (offset, slot) in (0..frequency).zip(&mut slots) {
                    assert_eq!(search.find(7, slot), (symbol, offset, frequency));
                }
            }
        }
    }
}
