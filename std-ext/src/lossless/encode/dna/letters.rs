//! A group of letters, taken apart.

use crate::lz::sample::{LOWER_CASE, code, is_base};

/// Thirty-two letters. Bit `i` of a mask stands for letter `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Letters {
    /// Two bits a letter, as the packs store them; 0 for an exception.
    pub(crate) bases: [u8; 8],
    /// The lower-case bases.
    pub(crate) lower: u32,
    /// The letters that are no bases.
    pub(crate) exceptions: u32,
}

impl Letters {
    pub(super) fn new(letters: &[u8]) -> Self {
        let mut group = Self::default();
        for (i, &letter) in letters.iter().enumerate() {
            let is_base = is_base(letter);
            group.bases[i / 4] |= (code(letter) * u8::from(is_base)) << (6 - 2 * (i % 4));
            group.lower |= u32::from(is_base && letter & LOWER_CASE != 0) << i;
            group.exceptions |= u32::from(!is_base) << i;
        }
        group
    }
}
