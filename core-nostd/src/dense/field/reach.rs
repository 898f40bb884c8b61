//! Where the taps of a pass lead (`spec/apz-field.md`, section 5).
//!
//! Most passes of a tile are small, so this would take longer than their points if it went tap by tap.

use super::filter::MAX_TAPS;
use super::level::{Class, Ghosts, Tap};
use super::word::vectorised;
use crate::Isa;

/// What some taps read.
pub struct Reach {
    /// The two cells that each reads for the first point of the pass.
    cells: [[u32; MAX_TAPS]; 2],
    /// The ghosts that they read for any.
    pub(super) ghosts: Ghosts,
}

impl Reach {
    /// That of the first `len` of `taps` in `pass`.
    pub fn new(isa: Isa, pass: &Class, taps: &[Tap; MAX_TAPS], len: usize) -> Self {
        let pack = |Tap { offset: [x, y, z], is_one_sided }| {
            i32::from_le_bytes([x as u8, y as u8, z as u8, is_one_sided.into()])
        };
        let taps = &taps.map(pack);
        vectorised(
            isa,
            #[inline(always)]
            move || Self::of(pass, taps, len as i32),
        )
    }

    /// Masks stand for choices, so that the compiler gives each tap a lane.
    #[inline(always)]
    fn of(pass: &Class, taps: &[i32; MAX_TAPS], len: i32) -> Self {
        let (level, class, known) = (&pass.level, i32::from(pass.number), i32::from(pass.known()));
        let nearest = i32::from(pass.new_axes() & pass.new_axes().wrapping_neg());
        let (mut cells, mut ghosts) = ([[0; MAX_TAPS]; 2], 0);
        for i in 0..MAX_TAPS {
            let tap = taps[i];
            let own =
                |axis: usize| tap << (24 - 8 * axis) >> 24 & -i32::from(level.present >> axis & 1);
            let moved = own(0) & 1 | (own(1) & 1) << 1 | (own(2) & 1) << 2;
            let stands = -(known >> (class ^ moved) & 1);
            let target = class ^ (moved & stands | nearest & !stands);
            let is_mirrored = (tap >> 24 & stands) - 1;
            let (mut both, mut sides) = ([level.origins[0] as i32; 2], 0);
            for axis in 0..3 {
                // In points of the level.
                let (first, end) = (class >> axis & 1, level.len[axis] as i32);
                let last = first + 2 * (pass.count[axis] as i32 - 1);
                let one = own(axis) & stands | nearest >> axis & 1 & !stands;
                let other = (one ^ is_mirrored) - is_mirrored;
                let is_outside = (first + one.min(other) < 0) | (last + one.max(other) >= end);
                sides |= Ghosts::from(is_outside) << axis;
                let odd = level.odd_distance(axis) as i32 & -(target >> axis & 1);
                let apart = |offset: i32| ((first + offset) >> 1) * level.pitch[axis] as i32 + odd;
                both = [both[0] + apart(one), both[1] + apart(other)];
            }
            (cells[0][i], cells[1][i]) = (both[0] as u32, both[1] as u32);
            ghosts |= sides << ((4 * target) & 31) & ((i as i32 - len) >> 31) as Ghosts;
        }
        Self { cells, ghosts }
    }

    /// The two cells that this tap reads for the first point.
    #[inline(always)]
    pub fn cells(&self, tap: usize) -> [usize; 2] {
        [self.cells[0][tap] as usize, self.cells[1][tap] as usize]
    }
}
