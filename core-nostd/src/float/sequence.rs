//! Turns a tile's blocks into its sequence of 256 values (`spec/fsz.md`, section 2.2).

use super::Element;
use super::tile::{BLOCK, BLOCKS, Entry, TILE};
use crate::bytes::array_at;

/// Everything needed to decode a sequence.
pub(super) struct Sequence<'a, F> {
    /// The records of the group, which hold every block in full.
    pub records: &'a [u8],
    /// Where each block starts in them.
    pub starts: [u32; BLOCKS],
    pub entry: Entry,
    pub step: F,
    pub mu: F,
}

impl<F: Element> Sequence<'_, F> {
    pub(super) fn decode(&self, out: &mut [F; TILE]) {
        let (mut z, mut d) = (0i32, 0i32);
        for (b, block) in out.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            for (value, residual) in block.iter_mut().zip(self.residuals(b)) {
                d = if self.entry.second_order { d.wrapping_add(residual) } else { residual };
                z = z.wrapping_add(d);
                *value = F::from_i32(z).fma(self.step, self.mu);
            }
            if self.entry.second_order && self.entry.widths[b] == 0 {
                let (first, slope) = (block[0], F::from_i32(d) * self.step);
                for (k, value) in (0..).zip(block) {
                    *value = F::from_i32(k).fma(slope, first);
                }
            }
        }
    }

    fn residuals(&self, b: usize) -> [i32; BLOCK] {
        // Read as big-endian, a plane has residual `k` in bit `31 - k`.
        let plane = |p| u32::from_be_bytes(array_at(self.records, self.starts[b] as usize + 4 * p));
        let mut residuals = [0; BLOCK];
        for p in 0..usize::from(self.entry.widths[b]) {
            let (signs, bits) = (plane(0), plane(p + 1));
            for (k, residual) in residuals.iter_mut().enumerate() {
                let weight = if signs << k >> 31 == 0 { 1 << p } else { -1 << p };
                *residual += weight * (bits << k >> 31) as i32;
            }
        }
        residuals
    }
}
