//! Lays the records of coded tiles out.

use apexz_core::float::Element;
use apexz_core::low_level::float::BLOCKS;

use super::residuals::Coded;

/// The records of a piece. `bytes` has room for the worst case.
pub(super) struct Records<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) len: usize,
}

impl Records<'_> {
    /// Appends the first `len` of `bytes`. Copying them all keeps the copy's length constant.
    #[inline(always)]
    pub(super) fn push(&mut self, bytes: &[u8], len: usize) {
        self.bytes[self.len..self.len + bytes.len()].copy_from_slice(bytes);
        self.len += len;
    }

    #[inline(always)]
    pub(super) fn push_value<F: Element>(&mut self, value: F) {
        self.push(bytemuck::bytes_of(&value.to_le()), size_of::<F>());
    }

    /// Appends block 0 of every tile, each behind its offset, then block 1 of every tile, and so on.
    #[inline(always)]
    pub(super) fn push_blocks<F: Element>(&mut self, tiles: &[Coded]) {
        match tiles.iter().map(|tile| tile.sets).max() {
            Some(..=1) => self.push_sets::<F, 1>(tiles),
            Some(2) => self.push_sets::<F, 2>(tiles),
            _ => self.push_sets::<F, 4>(tiles),
        }
    }

    #[inline(always)]
    fn push_sets<F: Element, const SETS: usize>(&mut self, tiles: &[Coded]) {
        // A copy, so that the compiler keeps the position in a register.
        let mut out = Records { bytes: self.bytes, len: self.len };
        for b in 0..BLOCKS {
            for tile in tiles {
                if b == 0 {
                    out.push(&tile.mu.to_le_bytes(), tile.entry.offset_len(size_of::<F>()));
                }
                let place = &mut out.bytes[out.len..out.len + 32 * SETS];
                for set in 0..SETS {
                    place[32 * set..][..32].copy_from_slice(&tile.planes[set][b]);
                }
                out.len += 4 * usize::from(tile.plane_counts[b]);
            }
        }
        self.len = out.len;
    }
}
