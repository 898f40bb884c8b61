//! Codes a sequence and checks every value against the bound (`spec/fsz.md`, section 6.2).

use apexz_core::float::Element;
use apexz_core::low_level::float::{BLOCKS, TILE};
use apexz_core::low_level::simd::{Floats, Lanes, prefetch_ahead, ramp};

use super::residuals::{Choice, Coded, Work, choose};

/// `Z`: integers below it convert to `F` exactly, and their second differences fit in 31 bits.
pub(super) const fn integer_limit<F>() -> i32 {
    if size_of::<F>() == 4 { 1 << 22 } else { 1 << 29 }
}

/// A step, and the limit that errors must stay below.
#[derive(Clone, Copy)]
pub(super) struct Quantiser<F> {
    step: F,
    pub inv: F,
    limit: F,
}

impl<F: Element> Quantiser<F> {
    pub(super) fn new(step: f64, limit: f64) -> Self {
        let step = F::from_f64(step);
        Self { step, inv: F::from_i32(1) / step, limit: F::from_f64(limit) }
    }

    /// Returns whether the values could be coded within the limit.
    #[inline(always)]
    pub(super) fn code<V: Lanes>(
        &self,
        values: &[F; TILE],
        work: &mut Work<V, F>,
        out: &mut Coded,
    ) -> bool {
        V::outlined(
            #[inline(always)]
            || self.code_inline(values, work, out),
        )
    }

    #[inline(always)]
    fn code_inline<V: Lanes>(
        &self,
        values: &[F; TILE],
        work: &mut Work<V, F>,
        out: &mut Coded,
    ) -> bool {
        let m = (values[0] * self.inv).rint();
        let is_near = m.magnitude() < F::from_i32(integer_limit::<F>());
        let mu = if is_near { m * self.step } else { values[0] };
        let shift = m.into() as i32;

        let (mus, inv) = (V::Floats::splat(mu), V::Floats::splat(self.inv));
        let (vectors, mut magnitudes) = (values.as_chunks::<8>().0, V::splat(0));
        for b in 0..BLOCKS {
            prefetch_ahead::<V, F, 16>(work.place, b);
            for i in 0..4 {
                let z = ((V::Floats::new(vectors[4 * b + i]) - mus) * inv).round();
                work.integers[4 * b + i] = z;
                magnitudes = magnitudes | z.abs();
            }
        }
        if (magnitudes | magnitudes.above(V::splat(integer_limit::<F>() - 1))).signs() != 0 {
            return false;
        }

        let Choice { entry, sloping, .. } = choose(work, is_near.then_some(shift));
        out.pack(entry, &work.columns);
        out.mu = mu.bits();
        let (shift, mu) = if entry.centred { (0, mu) } else { (shift, F::ZERO) };
        self.passes(values, work, shift, mu, sloping)
    }

    /// Rebuilds every value as the decoder will, and compares.
    #[inline(always)]
    fn passes<V: Lanes>(
        &self,
        values: &[F; TILE],
        Work { integers, place, .. }: &Work<V, F>,
        shift: i32,
        mu: F,
        sloping: u8,
    ) -> bool {
        let (step, mus) = (V::Floats::splat(self.step), V::Floats::splat(mu));
        let (values, limit) = (values.as_chunks::<8>().0, V::Floats::splat(self.limit));
        let mut passed = V::splat(-1);
        for b in 0..BLOCKS {
            prefetch_ahead::<V, F, 16>(*place, BLOCKS + b);
            let mut rebuilt = [mus; 4];
            if sloping >> b & 1 == 0 {
                for (i, y) in rebuilt.iter_mut().enumerate() {
                    *y =
                        V::Floats::from_lanes(integers[4 * b + i] + V::splat(shift)).fma(step, mus);
                }
            } else {
                let [first, second, ..] = integers[4 * b].get();
                rebuilt = ramp::<V, F>(first + shift, second - first, self.step, mu);
            }
            for (i, &y) in rebuilt.iter().enumerate() {
                passed = passed & (V::Floats::new(values[4 * b + i]) - y).abs().below(limit);
            }
        }
        passed.signs() == u8::MAX
    }
}
