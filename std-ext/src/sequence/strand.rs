//! The other strand of DNA.

/// The complement of each byte.
pub(super) const COMPLEMENT: [u8; 256] = {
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

/// Turns bases into those of the other strand, as samtools does: IUPAC codes are complemented in
/// their own case, `U` becomes `A`, and anything else stays.
///
/// ```
/// let mut bases = *b"AACgr-N";
/// apexz::sequence::reverse_complement(&mut bases);
/// assert_eq!(&bases, b"N-ycGTT");
/// ```
pub fn reverse_complement(bases: &mut [u8]) {
    bases.reverse();
    bases.iter_mut().for_each(|base| *base = COMPLEMENT[usize::from(*base)]);
}
