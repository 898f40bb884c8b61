//! What counts as a base, and how to find, gather and complement bases quickly.

/// Whether `byte` is a base or a quality score: printable ASCII other than the space.
#[inline(always)]
pub(super) fn is_base(byte: u8) -> bool {
    byte.is_ascii_graphic()
}

/// How many bytes at the start of `text` are bases.
#[inline(always)]
pub(super) fn run(text: &[u8]) -> usize {
    // With no early exit inside a block, the test compiles to vector compares on every target.
    let is_clean = |block: &&[u8; 32]| block.iter().fold(true, |all, &byte| all & is_base(byte));
    let mut len = 32 * text.as_chunks().0.iter().take_while(is_clean).count();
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

/// Appends the bases of `text` to `bases`.
pub(super) fn gather(mut text: &[u8], bases: &mut Vec<u8>) {
    while !text.is_empty() {
        let (line, rest) = text.split_at(run(text));
        bases.extend_from_slice(line);
        text = rest.get(1..).unwrap_or_default();
    }
}

/// Turns bases into those of the other strand, as samtools does: IUPAC codes are complemented in
/// their own case, `U` becomes `A`, and anything else stays.
///
/// ```
/// let mut bases = *b"AACgr-N";
/// apexz::sequence::reverse_complement(&mut bases);
/// assert_eq!(&bases, b"N-ycGTT");
/// ```
pub fn reverse_complement(bases: &mut [u8]) {
    const COMPLEMENT: [u8; 256] = {
        let (from, to) = (b"ACGTURYKMBVDH", b"TGCAAYRMKVBHD");
        let mut table = [0; 256];
        let mut i = 0;
        while i < table.len() {
            table[i] = i as u8;
            i += 1;
        }
        i = 0;
        while i < from.len() {
            table[from[i] as usize] = to[i];
            table[from[i].to_ascii_lowercase() as usize] = to[i].to_ascii_lowercase();
            i += 1;
        }
        table
    };
    bases.reverse();
    bases.iter_mut().for_each(|base| *base = COMPLEMENT[usize::from(*base)]);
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
                assert_eq!(run(&text), if (0x21..=0x7E).contains(&byte) { 77 } else { at });
            }
        }
    }
}
