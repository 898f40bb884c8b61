//! The rANS of `spec/acepx2.md`, section 2.6, which the judges of `bytes` and of `planes` share.

use super::cursor::{Cursor, Verdict, require};

/// What owns one of the 4,096 slots.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    symbol: u8,
    frequency: usize,
    /// The symbol's first slot.
    first: usize,
}

/// The slots of a bitmap and its frequencies.
pub(super) fn table(cursor: &mut Cursor<'_>, rule: &'static str) -> Verdict<Vec<Slot>> {
    let (bitmap, mut slots) = (cursor.take(32)?, Vec::new());
    for symbol in (0..=255u8).filter(|s| bitmap[usize::from(s / 8)] >> (s % 8) & 1 == 1) {
        let (frequency, first) = (cursor.leb(21)?, slots.len());
        require(frequency >= 1 && first + frequency <= 4096, rule)?;
        slots.resize(first + frequency, Slot { symbol, frequency, first });
    }
    require(slots.len() == 4096, rule).map(|()| slots)
}

pub(super) fn has_one_symbol(slots: &[Slot]) -> bool {
    slots[0].frequency == slots.len()
}

/// The `len` bytes that 32 stored `states` give with exactly these `words`.
pub(super) fn decode(
    slots: &[Slot],
    states: &[u8],
    words: &[u8],
    len: usize,
    rule: &'static str,
) -> Verdict<Vec<u8>> {
    let [mut states, mut words] = [states, words].map(|bytes| Cursor::new(bytes, rule));
    let mut states = (0..32).map(|_| states.int(4)).collect::<Verdict<Vec<_>>>()?;
    require(states.iter().all(|&x| x >= 65536), rule)?;

    let mut out = Vec::new();
    for i in 0..len {
        let x = &mut states[i % 32];
        let Slot { symbol, frequency, first } = slots[*x % 4096];
        out.push(symbol);
        *x = frequency * (*x / 4096) + *x % 4096 - first;
        if *x < 65536 {
            *x = *x * 65536 + words.int(2)?;
        }
    }
    require(words.rest.is_empty() && states == [65536; 32], rule).map(|()| out)
}
