//! Bases that are wanted from a source, and their place in the output.

use core::ops::Range;

/// The bytes of a piece in scratch, which has no alignment to rely on.
pub(super) type Slot = [u8; 16];

/// The bits of a length or a place within a block.
const BITS: u32 = 20;

/// A run of bases.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// The lowest address, whichever the strand.
    pub(super) start: u64,
    pub(super) len: usize,
    /// Where it starts in the output.
    pub(super) at: usize,
    /// Whether the output has its other strand.
    pub(super) is_reverse: bool,
}

impl Piece {
    #[inline(always)]
    pub(super) fn end(self) -> u64 {
        self.start + self.len as u64
    }

    /// The part of it that has these `addresses`, if any.
    #[inline(always)]
    pub(super) fn within(self, addresses: Range<u64>) -> Option<Self> {
        let (start, end) = (self.start.max(addresses.start), self.end().min(addresses.end));
        (start < end).then(|| {
            let before = if self.is_reverse { self.end() - end } else { start - self.start };
            Self { start, len: (end - start) as usize, at: self.at + before as usize, ..self }
        })
    }

    #[inline(always)]
    pub(super) fn to_slot(self) -> Slot {
        let place = (u64::from(self.is_reverse) << BITS | self.at as u64) << BITS | self.len as u64;
        bytemuck::cast([self.start, place])
    }

    #[inline(always)]
    pub(super) fn of(slot: &Slot) -> Self {
        let [start, place]: [u64; 2] = bytemuck::cast(*slot);
        let [len, at] = [place, place >> BITS].map(|field| (field % (1 << BITS)) as usize);
        Self { start, len, at, is_reverse: place >> (2 * BITS) != 0 }
    }
}
