//! A hash map for keys that are made of addresses. With the standard hash, a cohort takes a tenth longer.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub(in crate::dense::bases) type AddressMap<K, V> = HashMap<K, V, BuildHasherDefault<Mixer>>;

/// Takes one multiplication for each integer.
#[derive(Default)]
pub(in crate::dense::bases) struct Mixer(u64);

impl Hasher for Mixer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, number: u64) {
        self.0 = self.0.wrapping_add(number).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    /// The map goes by the lowest bits, and the highest are mixed best.
    #[inline]
    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}
