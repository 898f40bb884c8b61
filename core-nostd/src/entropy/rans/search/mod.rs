//! Kernels for few symbols, such as the exponents of floats.
//!
//! They find each symbol by a binary search in registers, and keep the halves of the 32 states in
//! separate vectors. That is several times as fast as gathering from the table.

#![cfg_attr(
    not(all(feature = "simd", target_arch = "x86_64")),
    allow(dead_code, reason = "no kernel")
)]

mod avx2;
mod avx512;

use super::Decoder;
use crate::isa::{Isa, dispatch};

/// A table that is small enough for vector registers. Symbols go by their rank.
pub(super) struct FewSymbols {
    symbols: [u16; Self::MOST],
    /// Past the last symbol, these are above every slot.
    first_slots: [u16; Self::MOST],
    frequencies: [u16; Self::MOST],
}

impl FewSymbols {
    pub(super) const MOST: usize = 32;

    pub(super) fn new() -> Self {
        Self {
            symbols: [0; Self::MOST],
            first_slots: [u16::MAX; Self::MOST],
            frequencies: [0; Self::MOST],
        }
    }

    /// Notes the symbol of this `rank`, if there is room.
    #[inline(always)]
    pub(super) fn set(&mut self, rank: usize, symbol: u32, first_slot: usize, frequency: usize) {
        if rank < Self::MOST {
            self.symbols[rank] = symbol as u16;
            (self.first_slots[rank], self.frequencies[rank]) =
                (first_slot as u16, frequency as u16);
        }
    }

    /// Decodes equally many whole groups, perhaps none, of streams of which nothing is read yet.
    /// `meanwhile` is told of every few groups, with the number of their bytes.
    pub(super) fn read<const N: usize>(
        &self,
        isa: Isa,
        decoders: &mut [Decoder<'_>; N],
        outs: &mut [&mut [u8]; N],
        meanwhile: impl FnMut(usize),
    ) {
        dispatch!(isa, [avx512, avx2]::side_by_side(self, decoders, outs, meanwhile), else ());
    }
}
