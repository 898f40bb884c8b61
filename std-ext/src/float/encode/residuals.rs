//! Prices the four ways to predict a tile's integers, and packs the cheapest.

use apexz_core::float::Element;
use apexz_core::low_level::float::{BLOCK, BLOCKS, Entry, TILE};
use apexz_core::low_level::simd::{Columns, Lanes, Planes, pack};

/// The integers of a tile, in order.
pub(super) type Integers<V> = [V; TILE / 8];

/// Room for one tile, kept from tile to tile so that it is not cleared each time.
pub(super) struct Work<V, F> {
    pub integers: Integers<V>,
    pub columns: Columns<V>,
    /// The input's current tile, from which later ones are prefetched.
    pub place: *const F,
}

impl<V: Lanes, F> Work<V, F> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { integers: [V::splat(0); _], columns: [V::splat(0); _], place: std::ptr::null() }
    }
}

/// A coded sequence, not yet in its place.
#[derive(Clone, Debug, Default)]
#[repr(C, align(32))]
pub(in crate::float) struct Coded {
    pub planes: Planes,
    /// The sets of `planes` that are in use.
    pub sets: usize,
    /// The planes that each block stores.
    pub plane_counts: [u8; BLOCKS],
    pub entry: Entry,
    /// The bits of the offset, if the entry is centred.
    pub mu: u64,
}

impl Coded {
    /// Becomes a tile of this entry, whose residuals all fit their widths.
    #[inline(always)]
    pub(super) fn pack<V: Lanes>(&mut self, entry: Entry, residuals: &Columns<V>) {
        self.set_entry(entry);
        match self.sets {
            0 => {}
            1 => pack::<V, 8>(residuals, &mut self.planes),
            2 => pack::<V, 16>(residuals, &mut self.planes),
            _ => pack::<V, 32>(residuals, &mut self.planes),
        }
    }

    #[inline(always)]
    pub(super) fn set_entry(&mut self, entry: Entry) {
        (self.entry, self.plane_counts, self.sets) = (entry, entry.planes(), entry.plane_sets());
    }
}

/// The cheapest candidate.
pub(super) struct Choice {
    pub entry: Entry,
    /// The ramps that are not level, a bit for each block.
    pub sloping: u8,
    /// Whether some candidate has a residual of −2³¹, which no width covers.
    pub overflows: bool,
}

/// Chooses how to code the integers, which are centred, and leaves the residuals in the columns.
///
/// The plain candidates code those integers plus `shift`, and do not exist if it is `None`.
#[inline(always)]
pub(super) fn choose<V: Lanes, F: Element>(
    Work { integers, columns, .. }: &mut Work<V, F>,
    shift: Option<i32>,
) -> Choice {
    for quarter in 0..4 {
        let mut rows = [integers[quarter]; BLOCKS];
        for b in 0..BLOCKS {
            rows[b] = integers[4 * b + quarter];
        }
        columns[8 * quarter..][..8].copy_from_slice(&V::transpose(rows));
    }

    // A shift changes only the first two residuals, so all four candidates share the other columns.
    let last_d = columns[BLOCK - 1] - columns[BLOCK - 2];
    let (d0, d1) = (columns[0] - columns[BLOCK - 1].shift_up(), columns[1] - columns[0]);
    let (mut z, mut d) = (columns[1], d1);
    let (mut first_order, mut second_order) = (d1.abs(), V::splat(0));
    for column in &mut columns[2..] {
        let next_d = *column - z;
        first_order = first_order | next_d.abs();
        second_order = second_order | (next_d - d).abs();
        (z, d) = (*column, next_d);
        *column = d;
    }
    let plain_d0 = d0 + V::new([shift.unwrap_or(0), 0, 0, 0, 0, 0, 0, 0]);
    let d_before = last_d.shift_up();
    let mut candidates = [
        first_order | plain_d0.abs(),
        first_order | d0.abs(),
        second_order | (plain_d0 - d_before).abs() | (d1 - plain_d0).abs(),
        second_order | (d0 - d_before).abs() | (d1 - d0).abs(),
    ];
    let overflows = (candidates[0] | candidates[1] | candidates[2] | candidates[3]).signs() != 0;

    let mut planes = candidates;
    for (widths, planes) in candidates.iter_mut().zip(&mut planes) {
        *widths = (*widths & V::splat(i32::MAX)).bit_length();
        *planes = *widths - widths.above(V::splat(0));
    }
    let plain_costs = (planes[0] | planes[2].shl(16)).running_sum().get()[7];
    let plain_costs = if shift.is_some() { plain_costs as u32 } else { u32::MAX };
    let centred_costs = (planes[1] | planes[3].shl(16)).running_sum().get()[7] as u32;
    let centred_costs = centred_costs + size_of::<F>() as u32 / 4 * 0x0001_0001;
    // With its number below its cost, the least key is the earliest of the cheapest.
    let front = ((plain_costs & 0xFFFF) << 2).min((centred_costs & 0xFFFF) << 2 | 1);
    let back = (plain_costs >> 16 << 2 | 2).min(centred_costs >> 16 << 2 | 3);
    let best = (front.min(back) & 3) as usize;

    let widths = candidates[best];
    let (centred, second_order) = (best & 1 != 0, best & 2 != 0);
    (columns[0], columns[1]) = ([plain_d0, d0][best & 1], d1);
    let mut sloping = 0;
    if second_order {
        let mut before = d_before;
        for column in columns {
            (*column, before) = (*column - before, *column);
        }
        sloping = !widths.nonzero() & last_d.nonzero();
    }
    let entry = Entry { widths: widths.to_bytes(), centred, second_order, ..Entry::default() };
    Choice { entry, sloping, overflows }
}
