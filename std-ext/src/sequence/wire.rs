//! The number codes that the index's pages are written in. Reading checks every step.

use apexz_core::trailer::Rule;

use crate::Result;

/// Appends `values` as unsigned LEB128.
pub(super) fn put<const N: usize>(page: &mut Vec<u8>, values: [u64; N]) {
    for mut value in values {
        while value >= 0x80 {
            page.push(value as u8 | 0x80);
            value >>= 7;
        }
        page.push(value as u8);
    }
}

/// Takes an unsigned LEB128 number off the front of `page`. It is below 2⁶³, so two can be added.
#[inline]
pub(super) fn take(page: &mut &[u8]) -> Result<u64> {
    let mut value = 0;
    for shift in (0..63).step_by(7) {
        let byte = *page.split_off_first().ok_or(Rule::Q3)?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Rule::Q3.into())
}

/// The most low bits that a Rice code may have: with a byte's offset, they fit one word.
pub(super) const MAX_RICE_BITS: u32 = 48;

/// Appends each gap as a Rice code: its high part as zeros and a one, then its `low_bits` low bits.
pub(super) fn put_rice(page: &mut Vec<u8>, low_bits: u32, gaps: impl Iterator<Item = u64>) {
    let mut bit = 8 * page.len();
    for gap in gaps {
        bit += (gap >> low_bits) as usize;
        let code = (gap & ((1 << low_bits) - 1)) << 1 | 1;
        page.resize(bit / 8 + 8, 0);
        let word = page.last_chunk_mut().expect("eight bytes were just ensured");
        *word = (u64::from_le_bytes(*word) | code << (bit % 8)).to_le_bytes();
        bit += 1 + low_bits as usize;
    }
    page.truncate(bit.div_ceil(8));
}

/// The gaps that [`put_rice`] wrote. A gap too large for a word comes out as `u64::MAX`.
pub(super) fn take_rice(page: &[u8], low_bits: u32) -> impl Iterator<Item = u64> {
    let window = move |bit: usize| {
        let rest = page.get(bit / 8..).filter(|rest| !rest.is_empty())?;
        let word = rest.first_chunk().map_or_else(
            || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            |&word| u64::from_le_bytes(word),
        );
        Some(word >> (bit % 8))
    };
    let mut bit = 0;
    std::iter::from_fn(move || {
        let start = bit;
        while window(bit)? == 0 {
            bit += 56;
        }
        bit += window(bit)?.trailing_zeros() as usize;
        let high = ((bit - start) as u64).saturating_mul(1 << low_bits);
        let low = window(bit)? >> 1 & ((1 << low_bits) - 1);
        bit += 1 + low_bits as usize;
        Some(high | low)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rice_codes_round_trip_at_every_width() {
        for low_bits in 0..=MAX_RICE_BITS {
            let unit = 1 << low_bits;
            let gaps = [0, 1, unit - 1, unit, 200 * unit + unit / 3, 0, 57 * unit, unit - 1];
            let mut page = Vec::new();
            put_rice(&mut page, low_bits, gaps.into_iter());
            assert_eq!(take_rice(&page, low_bits).collect::<Vec<_>>(), gaps);
        }
    }
}
