//! Unsigned LEB128: seven bits a byte, lowest first, the top bit set on all but the last.

/// Appends `value`.
#[inline(always)]
pub(crate) fn push_leb(out: &mut Vec<u8>, value: impl Into<u64>) {
    let mut value = value.into();
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
