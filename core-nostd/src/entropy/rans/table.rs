//! The tables at the front of a rANS body, and the lookup table that is built from them.

use crate::bytes::u32_at;
use crate::entropy::leb;

/// The number of interleaved states. Byte `i` belongs to lane `i % LANES`.
pub const LANES: usize = 32;
/// Frequencies add up to `1 << SCALE_BITS`.
pub const SCALE_BITS: u32 = 12;
/// What the frequencies add up to.
pub const SLOTS: usize = 1 << SCALE_BITS;
/// The least state, and the one that the encoder starts from.
pub const MIN_STATE: u32 = 1 << 16;

const BITMAP_LEN: usize = 32;
pub(crate) const TABLE_LEN: usize = 4 * SLOTS;

/// For each slot a native-endian `u32`: the frequency in bits 20-31, the slot's place among its
/// symbol's in bits 8-19, and the symbol in bits 0-7.
pub(crate) type Table = [u8; TABLE_LEN];

/// How a body is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Error {
    Frequencies,
    InitialState,
    WordCount,
    FinalState,
}

impl Error {
    #[inline(always)]
    pub(super) fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}

/// Checks the bitmap and the frequencies at the front of `bytes`, and returns what follows them.
///
/// `visit(symbol, first, count)` is told the slots of each symbol, in order.
#[inline(always)]
pub(super) fn parse_frequencies(
    bytes: &[u8],
    mut visit: impl FnMut(u32, usize, usize),
) -> Result<&[u8], Error> {
    let (bitmap, mut rest) = bytes.split_first_chunk::<BITMAP_LEN>().ok_or(Error::Frequencies)?;
    let mut first = 0;
    for word in 0..BITMAP_LEN / 4 {
        let mut present = u32_at(bitmap, 4 * word);
        while present != 0 {
            let (count, len) = leb::read(rest, 3).ok_or(Error::Frequencies)?;
            let count = count as usize;
            Error::Frequencies.unless(count != 0 && count <= SLOTS - first)?;
            visit(32 * word as u32 + present.trailing_zeros(), first, count);
            (first, rest, present) = (first + count, &rest[len..], present & (present - 1));
        }
    }
    Error::Frequencies.unless(first == SLOTS).map(|()| rest)
}

/// Checks the tables at the front of `bytes`, which begin a body of `stored` bytes. Returns the
/// initial states and what follows the tables. `visit` is as in [`parse_frequencies`].
#[inline(always)]
pub(super) fn parse(
    bytes: &[u8],
    stored: u64,
    visit: impl FnMut(u32, usize, usize),
) -> Result<(&[u8; 4 * LANES], &[u8]), Error> {
    let rest = parse_frequencies(bytes, visit)?;
    let (states, rest) = rest.split_first_chunk().ok_or(Error::Frequencies)?;
    let (count, words) = rest.split_first_chunk().ok_or(Error::Frequencies)?;
    Error::InitialState.unless((0..LANES).all(|lane| u32_at(states, 4 * lane) >= MIN_STATE))?;
    let words_len = stored - (bytes.len() - words.len()) as u64;
    Error::WordCount.unless(words_len == 2 * u64::from(u32::from_le_bytes(*count)))?;
    Ok((states, words))
}

/// A body whose tables are checked, and whose words fill it.
pub(super) struct Body<'a> {
    /// The symbol, if there is only one. It leaves the states alone and needs no table.
    pub(super) only_symbol: Option<u8>,
    /// The initial states, as stored.
    pub(super) states: &'a [u8; 4 * LANES],
    pub(super) words: &'a [[u8; 2]],
}

/// Checks a body and fills `table` for it.
///
/// `fill(slots, count, first)` writes `first` and its successors to the front `count` of `slots`.
/// It may scribble on the rest.
#[inline(always)]
pub(super) fn build<'a>(
    bytes: &'a [u8],
    table: &mut Table,
    fill: impl Fn(&mut [[u8; 4]], usize, u32),
) -> Result<Body<'a>, Error> {
    let (slots, mut only_symbol) = (table.as_chunks_mut().0, None);
    let (states, words) = parse(bytes, bytes.len() as u64, |symbol, first, count| match count {
        SLOTS => only_symbol = Some(symbol as u8),
        _ => fill(&mut slots[first..], count, (count as u32) << 20 | symbol),
    })?;
    Ok(Body { only_symbol, states, words: words.as_chunks().0 })
}

pub(super) fn fill_slots(slots: &mut [[u8; 4]], count: usize, first: u32) {
    for (place, slot) in slots[..count].iter_mut().enumerate() {
        *slot = (first + ((place as u32) << 8)).to_ne_bytes();
    }
}
