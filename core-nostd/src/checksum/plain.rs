//! The checksum's sum, a word at a time.

/// The key of word `i` is made from `(i + 1) * KEY_STEP`.
pub(super) const KEY_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline]
pub(super) fn sum_plain(first: u64, words: &[[u8; 8]]) -> u64 {
    let product = |x: u64| (x & 0xFFFF_FFFF) * (x >> 32);
    let mut key = first.wrapping_mul(KEY_STEP);
    let mut sum = 0u64;
    for &word in words {
        key = key.wrapping_add(KEY_STEP);
        // With evenly spaced keys, evenly spaced errors in constant data would cancel.
        let v = u64::from_le_bytes(word) ^ key ^ product(key);
        // Adding the swapped halves keeps one half visible when the other is zero.
        sum = sum.wrapping_add(product(v)).wrapping_add(v.rotate_left(32));
    }
    sum
}
