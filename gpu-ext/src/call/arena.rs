//! How a call divides its scratch buffer. Sizes come from the same code, run at address 0.

use std::ops::Range;

use bytemuck::Zeroable;

use super::abi::{Marks, Status};
use crate::cuda::Ptr;

/// Kernels load whole vectors, up to this far past the bytes that they use.
const PADDING: u64 = 32;
const ALIGN: u64 = 256;
/// More than any card has, and little enough to add up.
const TOO_MUCH: u64 = 1 << 56;

/// Hands out a scratch buffer from the front, behind the status.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arena {
    base: u64,
    used: u64,
}

impl Arena {
    pub(super) fn at(base: u64) -> Self {
        let mut arena = Self { base, used: 0 };
        arena.take::<Status>(size_of::<Status>() as u64);
        arena
    }

    /// The scratch that `divide` needs.
    pub(crate) fn measure<T>(divide: impl FnOnce(&mut Self) -> T) -> u64 {
        let mut arena = Self::at(0);
        divide(&mut arena);
        arena.used
    }

    pub(super) fn used(&self) -> u64 {
        self.used
    }

    /// Takes `len` bytes.
    pub(crate) fn take<T>(&mut self, len: u64) -> Ptr<T> {
        let address = Ptr::at(self.base + self.used);
        self.used += (len.min(TOO_MUCH) + PADDING).next_multiple_of(ALIGN);
        address
    }

    /// Takes the room to select some of each of `tables`, which gives the number of units, their
    /// size, and the most that are selected. Also returns the bytes that must start out as zeros.
    pub(crate) fn take_marks<const N: usize>(
        &mut self,
        tables: [(u32, u32, u32); N],
    ) -> ([Marks; N], Range<usize>) {
        let start = self.used as usize;
        let mut all = tables.map(|(units, unit_size, room)| {
            let marks = self.take(8 * (u64::from(units) / 32 + 1));
            Marks { marks, units, unit_size, room, ..Marks::zeroed() }
        });
        let zeroed = start..self.used as usize;
        all.iter_mut().for_each(|marks| marks.list = self.take(4 * u64::from(marks.room)));
        (all, zeroed)
    }
}
