//! The number codes that the writers of cases share.

/// Little-endian numbers of `len` bytes each.
pub(crate) fn ints(len: usize, values: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let bytes = |value: usize| (value as u64).to_le_bytes().into_iter().take(len);
    values.into_iter().flat_map(bytes).collect()
}

/// The little-endian number in `bytes`.
pub(crate) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// `value` as a LEB, padded to at least `least_len` bytes.
pub(crate) fn leb(value: usize, least_len: usize) -> Vec<u8> {
    let len = least_len.max(value.max(1).ilog2() as usize / 7 + 1);
    (0..len).map(|i| (value >> (7 * i)) as u8 & 127 | u8::from(i + 1 < len) << 7).collect()
}

/// Each of `values` as the shortest LEB.
pub(crate) fn lebs(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| leb(value, 1)).collect()
}
