//! Codes a tile exactly as FSZ 1.0.0 does (`spec/fsz.md`, section 7).

use apexz_core::float::{Element, ElementType};
use apexz_core::low_level::float::{BLOCK, BLOCKS, Entry, TILE};
use apexz_core::low_level::simd::{Floats, Lanes, pack, prefetch_ahead};

use super::piece::{Outcome, TileCoder};
use super::residuals::{Choice, Coded, Integers, Work, choose};

pub(super) struct Coder<F> {
    step: F,
    inv: F,
}

impl<F: Element> Coder<F> {
    pub(super) fn new(stored_bound: f64) -> Self {
        let eb = F::from_f64(stored_bound);
        Self { step: eb + eb, inv: F::from_f64(0.5) / eb }
    }

    /// FSZ's quantiser, faults and all.
    fn quantise(&self, value: F) -> i32 {
        let y = value * self.inv;
        match F::TYPE {
            ElementType::F32 => {
                let is_low = y.into().is_nan() || y < F::from_f64(-0.5);
                ((y + F::from_f64(0.5)).into() as i32).wrapping_sub(is_low.into())
            }
            ElementType::F64 if y.into().is_nan() => i32::MIN,
            ElementType::F64 => y.rint().into() as i32,
        }
    }

    /// `Q(x) - m` for every value.
    #[inline(always)]
    fn centre<V: Lanes>(&self, tile: &[F; TILE], m: i32, integers: &mut Integers<V>) {
        let mut is_tame = V::splat(-1);
        let (half, inv) = (V::Floats::splat(F::from_f64(0.5)), V::Floats::splat(self.inv));
        for (z, &x) in integers.iter_mut().zip(tile.as_chunks().0) {
            let y = V::Floats::new(x) * inv;
            is_tame = is_tame & y.abs().below(V::Floats::splat(F::from_i32(1 << 30)));
            let q = match F::TYPE {
                ElementType::F32 => {
                    (y + half).truncate() + y.below(V::Floats::splat(F::from_f64(-0.5)))
                }
                ElementType::F64 => y.round(),
            };
            *z = q - V::splat(m);
        }
        // Vector units differ on NaN and on overflow.
        if is_tame.signs() != u8::MAX {
            for (z, x) in integers.iter_mut().zip(tile.as_chunks::<8>().0) {
                *z = V::new(x.map(|x| self.quantise(x))) - V::splat(m);
            }
        }
    }

    /// The residuals that FSZ writes when one of −2³¹ may have put a block of width 0 off course.
    #[cold]
    fn followed_residuals(&self, tile: &[F; TILE], entry: Entry, m: i32) -> [[i32; BLOCKS]; BLOCK] {
        let mut columns = [[0; BLOCKS]; BLOCK];
        let (mut z, mut d) = (0i32, 0i32);
        for (i, &value) in tile.iter().enumerate() {
            let predicted = if entry.second_order { z.wrapping_add(d) } else { z };
            let wanted = self.quantise(value).wrapping_sub(if entry.centred { m } else { 0 });
            let next = if entry.widths[i / BLOCK] == 0 { predicted } else { wanted };
            columns[i % BLOCK][i / BLOCK] = next.wrapping_sub(predicted);
            (z, d) = (next, next.wrapping_sub(z));
        }
        columns
    }
}

impl<F: Element> TileCoder<F> for Coder<F> {
    fn padding(&self, _: &[F]) -> F {
        F::ZERO
    }

    #[inline(always)]
    fn code<V: Lanes>(&self, tile: &[F; TILE], work: &mut Work<V, F>, out: &mut Coded) -> Outcome {
        let mut sum = F::ZERO;
        for (part, block) in tile.as_chunks::<BLOCK>().0.iter().enumerate() {
            prefetch_ahead::<V, F, BLOCKS>(work.place, part);
            for &[a, b, c, d] in block.as_chunks().0 {
                sum = sum + (a + b + c + d);
            }
        }
        let m = self.quantise(sum / F::from_i32(TILE as i32));
        out.mu = F::from_f64(f64::from(m) * self.step.into()).bits();

        self.centre(tile, m, &mut work.integers);
        let Choice { entry, overflows, .. } = choose(work, Some(m));
        if overflows {
            for (column, lanes) in
                work.columns.iter_mut().zip(self.followed_residuals(tile, entry, m))
            {
                *column = V::new(lanes);
            }
            out.set_entry(entry);
            pack::<V, 32>(&work.columns, &mut out.planes);
        } else {
            out.pack(entry, &work.columns);
        }
        Outcome::Coded
    }
}
