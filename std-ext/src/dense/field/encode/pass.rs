//! Runs the passes of a tile as its decoder will, and picks each residual. Fitting uses this too.

use apexz_core::low_level::dense::field::{
    Class, DIRECT, ESCAPE, Filter, GROUP, Lattice, Layout, Narrow, SLACK, Word, carve, carved_len,
    find_large, lattice_len, nearest, piece, piece_mut, vectorised,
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

    /// Fills `pass.wanted`.
    fn gather(&self, class: &Class, pass: &mut Pass<'_, W>) {
        let (class, integers, size, out) = (*class, &*self.integers, self.size, &mut *pass.wanted);
        vectorised(
            self.isa,
            #[inline(always)]
            move || class.gather(integers, size, out),
        );
    }

    /// Fills the residuals and the tokens of `pass`. Zeros follow the tokens.
    pub(crate) fn quantise(
        &mut self,
        class: &Class,
        filter: &Filter,
        step: u8,
        pass: &mut Pass<'_, W>,
    ) {
        self.gather(class, pass);
        let (wanted, residuals, step) = (&*pass.wanted, &mut *pass.residuals, Step::new(step));
        self.lattice.predict(
            class,
            filter,
            self.top,
            #[inline(always)]
            move |at, mut group| {
                let found = step.residuals(&piece(wanted, at), &group);
                *piece_mut(residuals, at) = found;
                for i in 0..GROUP {
                    group[i] = group[i] + found[i] * step.size;
                }
                group
            },
        );
        let (len, residuals, out) = (class.points(), &mut *pass.residuals, &mut *pass.tokens);
        residuals[len..len + SLACK].fill(W::new(0));
        vectorised(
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

/// A step, ready to divide by.
#[derive(Clone, Copy)]
struct Step<W> {
    size: W,
    shift: Option<usize>,
    inverse: f64,
}

impl<W: Word> Step<W> {
    fn new(step: u8) -> Self {
        let shift = step.is_power_of_two().then(|| step.ilog2() as usize);
        Self { size: W::new(step.into()), shift, inverse: 1.0 / f64::from(step) }
    }

    /// The multiples of the step that bring `predicted` nearest to `wanted`.
    #[inline(always)]
    fn residuals(&self, wanted: &[W; GROUP], predicted: &[W; GROUP]) -> [W; GROUP] {
        let (zero, sign) = (W::new(0), 8 * size_of::<W>() - 1);
        let mut found = [zero; GROUP];
        for i in 0..GROUP {
            // The least value must be reached or passed, so that the decoder holds it at 0.
            // The masks come from signs, since the compiler makes branches of comparisons here.
            let (is_above, is_coded) =
                ((zero - wanted[i]) >> sign, (W::new(-1) - wanted[i]) >> sign);
            found[i] = (wanted[i] - predicted[i] + (self.size >> 1 & is_above)) & is_coded;
        }
        match self.shift {
            Some(shift) => {
                for found in &mut found {
                    *found = *found >> shift;
                }
            }
            None if size_of::<W>() == size_of::<Narrow>() => {
                for found in &mut found {
                    *found = W::new(nearest((found.to_f64() + 0.5) * self.inverse - 0.5));
                }
            }
            None => found = found.map(|it| W::new(it.get().div_euclid(self.size.get()))),
        }
        found
    }
}

#[inline(always)]
fn tokens<W: Word>(residuals: &[W; 32]) -> [i8; 32] {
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
