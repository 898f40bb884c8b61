//! Unsigned LEB128: seven bits a byte, lowest first, the top bit set on all but the last.

/// Appends `value`.
#[inline(always)]
pub(crate) fn push_leb(out: &mut Vec<u8>, value: impl Into<u64>) {
    for_each_leb_byte(value.into(), |byte| out.push(byte));
}

/// Shows `visit` the bytes of `value`.
#[inline(always)]
pub(crate) fn for_each_leb_byte(mut value: u64, mut visit: impl FnMut(u8)) {
    while value >= 0x80 {
        visit(value as u8 | 0x80);
        value >>= 7;
    }
    visit(value as u8);
}
