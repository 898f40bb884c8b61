//! Runs the passes of a tile as its decoder will, and picks each residual. Fitting uses this too.

use apexz_core::low_level::dense::field::{
    Class, DIRECT, ESCAPE, Filter, Given, Lattice, Layout, Narrow, SLACK, Scale, Settle, Word,
    carve, carved_len, find_large, lattice_len, nearest, piece, piece_mut, widely_vectorised,
};

use crate::Isa;

/// A tile in the course of being coded.
pub(crate) struct Passes<'a, W> {
    pub(crate) isa: Isa,
    pub(crate) lattice: Lattice<'a, W>,
    /// The integers of the tile, with −1 for each exception.
    pub(crate) integers: &'a mut [W],
    pub(crate) size: [usize; 3],
    top: W,
}

/// The compact arrays of the pass in hand.
pub(crate) struct Pass<'a, W> {
    /// Its integers, with −1 for each exception.
    pub(crate) wanted: &'a mut [W],
    pub(crate) residuals: &'a mut [W],
    pub(crate) tokens: &'a mut [i8],
    pub(crate) contexts: &'a mut [u8],
}

impl<'a, W: Word> Pass<'a, W> {
    pub(crate) fn scratch_len(cells: usize) -> usize {
        2 * (carved_len(cells / 2, size_of::<W>()) + carved_len(cells / 2, 1))
    }

    pub(crate) fn new(cells: usize, scratch: &mut &'a mut [u8]) -> Self {
        let [wanted, residuals] = [(); 2].map(|()| carve(scratch, cells / 2));
        Self {
            wanted,
            residuals,
            tokens: carve(scratch, cells / 2),
            contexts: carve(scratch, cells / 2),
        }
    }
}

impl<'a, W: Word> Passes<'a, W> {
    pub(crate) fn scratch_len(cells: usize) -> usize {
        lattice_len(cells, size_of::<W>()) + carved_len(cells, size_of::<W>())
    }

    pub(crate) fn new(isa: Isa, cells: usize, top: i64, scratch: &mut &'a mut [u8]) -> Self {
        let lattice = Lattice::new(isa, cells, scratch);
        Self { isa, lattice, integers: carve(scratch, cells), size: [1; 3], top: W::new(top) }
    }

    /// Begins the tile of this `size` that `integers` holds, and returns its root.
    pub(crate) fn begin(&mut self, size: [usize; 3], layout: Layout) -> W {
        let integers = &self.integers[..size.iter().product()];
        let root = integers.iter().copied().find(|it| it.get() >= 0).unwrap_or(W::new(0));
        self.size = size;
        self.lattice.begin(size, layout, root);
        root
    }

    /// Fills the residuals and the tokens of `pass`. Zeros follow the tokens.
    pub(crate) fn quantise(
        &mut self,
        class: &Class,
        filter: &Filter,
        step: u8,
        pass: &mut Pass<'_, W>,
    ) {
        class.gather(self.isa, self.integers, self.size, pass.wanted);
        let rounding =
            Rounding { wanted: pass.wanted, residuals: pass.residuals, step: Step::new(step) };
        self.lattice.predict(class, filter, self.top, rounding);
        let (len, residuals, out) = (class.points(), &mut *pass.residuals, &mut *pass.tokens);
        residuals[len..len + SLACK].fill(W::new(0));
        widely_vectorised(
            self.isa,
            #[inline(always)]
            move || {
                for at in (0..len).step_by(32) {
                    *piece_mut(out, at) = tokens(&piece(residuals, at));
                }
            },
        );
    }
}

/// Picks the multiples of the step that bring the predictions nearest to what is wanted.
struct Rounding<'a, W> {
    wanted: &'a [W],
    residuals: &'a mut [W],
    step: Step<W>,
}

impl<W: Word> Settle<W> for Rounding<'_, W> {
    #[inline(always)]
    fn given(&self) -> Given<'_, W> {
        Given::Words(self.wanted)
    }

    #[inline(always)]
    fn settle(&self, wanted: W, predicted: W) -> (W, W) {
        // The least value must be reached or passed, so that the decoder holds it at 0.
        // The masks come from signs, since the compiler makes branches of comparisons here.
        let sign = 8 * size_of::<W>() - 1;
        let (is_above, is_coded) = ((W::new(0) - wanted) >> sign, (W::new(-1) - wanted) >> sign);
        let residual =
            self.step.divide((wanted - predicted + (self.step.size >> 1 & is_above)) & is_coded);
        (predicted + residual * self.step.size, residual)
    }

    #[inline(always)]
    fn residuals(&mut self) -> Option<&mut [W]> {
        Some(self.residuals)
    }
}

/// A step of at most 32, ready to divide by.
#[derive(Clone, Copy)]
struct Step<W> {
    size: W,
    /// 2³¹ over the step, rounded up.
    inverse: u32,
    /// So many steps make any difference of narrow words positive.
    bias: W,
}

impl<W: Word> Step<W> {
    fn new(step: u8) -> Self {
        let over = |number: u32| number.div_ceil(step.into());
        Self {
            size: W::new(step.into()),
            inverse: over(1 << 31),
            bias: W::new(over(Scale::WIDE_TOP as u32).into()),
        }
    }

    /// The steps in `difference`, rounded down.
    #[inline(always)]
    fn divide(&self, difference: W) -> W {
        let step = self.size.get();
        if size_of::<W>() == size_of::<Narrow>() {
            // Exact, since the step times its inverse is at most 2³¹ + 30, and the sum hardly above 2²⁶.
            let positive = (difference + self.bias * self.size).get() as u32;
            W::new(((u64::from(positive) * u64::from(self.inverse)) >> 31) as i64) - self.bias
        } else if step & (step - 1) == 0 {
            difference >> step.trailing_zeros() as usize
        } else {
            // Only an exact map has more than 51 bits, and its steps are 1.
            let near = W::new(nearest(difference.to_f64() * (1.0 / step as f64)));
            near + ((difference - near * self.size) >> 63)
        }
    }
}

#[inline(always)]
fn tokens<W: Word>(residuals: &[W; 32]) -> [i8; 32] {
    if size_of::<W>() == size_of::<Narrow>() {
        let mut tokens = [0; 32];
        for i in 0..32 {
            let (residual, magnitude) =
                (residuals[i].get() as i32, residuals[i].get().unsigned_abs() as i32);
            // A float's exponent and first bit count half octaves. A quarter of the magnitude is exact in one.
            let halves =
                (((magnitude >> 2) as f32).to_bits() >> 22) as i32 - (8f32.to_bits() >> 22) as i32;
            let (large, sign) = (i32::from(DIRECT) + halves, residual >> 31);
            tokens[i] = ((magnitude.min(large.max(DIRECT.into())) ^ sign) - sign) as i8;
        }
        return tokens;
    }
    let (mut tokens, most) = ([0; 32], W::new(DIRECT.into()));
    for i in 0..32 {
        tokens[i] = residuals[i].max(W::new(0) - most).min(most).get() as i8;
    }
    let mut large = find_large(&tokens);
    while large != 0 {
        let i = large.trailing_zeros() as usize % 32;
        let magnitude = residuals[i].get().unsigned_abs();
        let width = magnitude.ilog2() - 1;
        let token = u64::from(DIRECT) + 2 * u64::from(width - 4) + (magnitude >> width & 1);
        tokens[i] = if token < ESCAPE as u64 { token as i8 * tokens[i].signum() } else { ESCAPE };
        large &= large - 1;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use apexz_core::low_level::dense::field::Wide;

    use super::*;

    /// Numbers around each multiple of a half octave, up to `most`, with both signs.
    fn edges(most: i64) -> impl Iterator<Item = i64> {
        let near = (0..60)
            .flat_map(|shift| [2, 3].map(|lead| lead << shift))
            .flat_map(|it| it - 40..it + 40);
        near.filter(move |&it| it <= most).flat_map(|it| [it, -it])
    }

    #[test]
    fn dividing_by_a_step_rounds_down() {
        for step in 1..=32 {
            for number in edges(Scale::WIDE_TOP + 16).filter(|&it| it > -Scale::WIDE_TOP) {
                assert_eq!(
                    Step::<Narrow>::new(step).divide(Word::new(number)).get(),
                    number.div_euclid(step.into())
                );
            }
            for number in edges(1 << 51) {
                assert_eq!(
                    Step::<Wide>::new(step).divide(Word::new(number)).get(),
                    number.div_euclid(step.into())
                );
            }
        }
    }

    #[test]
    fn both_words_have_the_same_tokens() {
        for number in edges(Scale::WIDE_TOP) {
            assert_eq!(
                tokens::<Narrow>(&[Word::new(number); 32]),
                tokens::<Wide>(&[Word::new(number); 32])
            );
        }
    }
}
