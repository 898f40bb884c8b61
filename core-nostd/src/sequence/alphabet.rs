//! What counts as a base, and how to find the end of a line of them quickly.

/// Whether `byte` is a base or a quality score: printable ASCII other than the space.
#[inline(always)]
pub(super) fn is_base(byte: u8) -> bool {
    byte.is_ascii_graphic()
}

/// Whether `byte` is white space within a line, which ends a name.
#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0B | 0x0C)
}

/// How many bytes at the start of `text` are bases. It is quickest if that is `guess`, as it mostly
/// is for the length of the line before.
#[inline(always)]
pub fn run(text: &[u8], guess: usize) -> usize {
    if let Some((line, [next, ..])) = text.split_at_checked(guess)
        && let Some(last) = line.last_chunk()
        && !is_base(*next)
        && is_clean(last)
        && line.as_chunks().0.iter().all(is_clean)
    {
        return guess;
    }
    search(text)
}

/// With no early exit inside a block, this compiles to vector compares on every target.
#[inline(always)]
fn is_clean(block: &[u8; 32]) -> bool {
    block.iter().fold(true, |all, &byte| all & is_base(byte))
}

fn search(text: &[u8]) -> usize {
    let blocks = text.as_chunks().0;
    let mut len = 32 * blocks.iter().position(|block| !is_clean(block)).unwrap_or(blocks.len());
    for &word in text[len..].as_chunks().0 {
        match other_bytes(u64::from_le_bytes(word)) {
            0 => len += 8,
            found => return len + found.trailing_zeros() as usize / 8,
        }
    }
    len + text[len..].iter().take_while(|&&byte| is_base(byte)).count()
}

/// The top bit of each byte of `word` that is not a base.
#[inline(always)]
fn other_bytes(word: u64) -> u64 {
    const EACH: u64 = u64::MAX / 0xFF;
    let low = word & (EACH * 0x7F);
    let (above_space, delete) = (low + EACH * (0x80 - 0x21), low + EACH);
    (word | !above_space | delete) & (EACH * 0x80)
}

/// Shows `visit` each unbroken stretch of bases in `text`.
#[inline]
pub fn for_each_run(mut text: &[u8], mut visit: impl FnMut(&[u8])) {
    let mut width = 0;
    while let Some(start) = text.iter().position(|&byte| is_base(byte)) {
        width = run(&text[start..], width);
        visit(&text[start..][..width]);
        text = &text[start + width..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_ends_at_any_other_byte_in_any_place() {
        for byte in 0..=u8::MAX {
            for at in 0..77 {
                let mut text = [b'~'; 77];
                text[at] = byte;
                let expected = if (0x21..=0x7E).contains(&byte) { 77 } else { at };
                assert_eq!(run(&text, at), expected);
                text[70] = b'\n';
                for guess in [0, 31, 40, 70, 77, 99] {
                    assert_eq!(run(&text, guess), expected.min(70));
                }
            }
        }
    }
}
