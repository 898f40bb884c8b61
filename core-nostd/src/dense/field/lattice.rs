//! A tile as it grows from its root, level by level. The encoder runs the same steps.
//!
//! Each class is a padded array, so a tap is a load at a constant distance and a plane is one flat
//! loop. What a pass takes and gives is *compact*: its points in order, without padding.

use core::mem::swap;

use bytemuck::{Pod, cast_slice};

use super::filter::{CONTEXT_TAPS, Filter, MAX_TAPS, WEIGHT_SHIFT};
use super::level::{Class, Level};
use super::token::activity;
use super::word::{SLACK, Word, carve, carved_len, piece, piece_mut, vectorised};
use crate::Isa;

/// The points that the caller of [`Lattice::predict`] is shown at a time.
pub const GROUP: usize = 8;

/// How the tiles of a field are built up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// For x, y and z, the level from which on the axis has all its points.
    pub lags: [u8; 3],
    /// Whether ghosts continue the slope at an edge. Otherwise they repeat the edge.
    pub has_sloped_ghosts: bool,
}

/// The integers of a level, and the activity of their tokens.
pub struct Lattice<'a, W> {
    isa: Isa,
    layout: Layout,
    size: [usize; 3],
    level: Level,
    values: &'a mut [W],
    activities: &'a mut [u8],
    /// These two held the level before. Within a level, `spare_values` takes predictions.
    spare_values: &'a mut [W],
    spare_activities: &'a mut [u8],
}

/// The scratch of a lattice for tiles of so many `cells`.
pub const fn lattice_len(cells: usize, word_size: usize) -> usize {
    2 * (carved_len(cells + 8 * SLACK, word_size) + carved_len(cells + 8 * SLACK, 1))
}

impl<'a, W: Word> Lattice<'a, W> {
    /// Takes [`lattice_len`] bytes off `scratch`.
    pub fn new(isa: Isa, cells: usize, scratch: &mut &'a mut [u8]) -> Self {
        let [values, spare_values] = [(); 2].map(|()| carve(scratch, cells + 8 * SLACK));
        let [activities, spare_activities] = [(); 2].map(|()| carve(scratch, cells + 8 * SLACK));
        let (layout, size, level) = (Layout::default(), [1; 3], Level::coarsest([1; 3], [0; 3]));
        Self { isa, layout, size, level, values, activities, spare_values, spare_activities }
    }

    /// Begins a tile of this `size`.
    pub fn begin(&mut self, size: [usize; 3], layout: Layout, root: W) {
        (self.size, self.layout, self.level) = (size, layout, Level::coarsest(size, layout.lags));
        (self.values[0], self.activities[0]) = (root, 0);
    }

    /// The level in hand.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The cells of the integers, and those of the activities.
    pub fn cells(&self) -> (&[W], &[u8]) {
        (self.values, self.activities)
    }

    /// Goes on to the next finer level, if there is one.
    pub fn descend(&mut self) -> Option<Level> {
        let coarse = self.level;
        self.level = Level::new(self.size, self.layout.lags, coarse.number.checked_sub(1)?);
        swap(&mut self.values, &mut self.spare_values);
        swap(&mut self.activities, &mut self.spare_activities);
        for class in self.level.inherited() {
            inherit::<_, 8>(self.isa, class, (coarse, self.spare_values), self.values);
            inherit::<_, 16>(self.isa, class, (coarse, self.spare_activities), self.activities);
            self.add_ghosts(&class);
        }
        Some(self.level)
    }

    /// Writes the context of each point of `pass` to `out`.
    pub fn contexts(&self, pass: &Class, filter: &Filter, out: &mut [u8]) {
        let mut reach = [[0; 2]; CONTEXT_TAPS];
        pass.reach(&filter.context, &mut reach);
        let (pass, cells) = (*pass, &*self.activities);
        vectorised(
            self.isa,
            #[inline(always)]
            move || {
                // Slices of one length need one check between them.
                let len = pass.cell([pass.count[0] + 32, pass.count[1] - 1, pass.count[2] - 1]);
                let mut around = [cells; 2 * CONTEXT_TAPS];
                for (i, around) in around.iter_mut().enumerate() {
                    *around = &cells[reach[i / 2][i % 2]..][..len];
                }
                for_each_piece::<32>(
                    pass,
                    #[inline(always)]
                    |cell, at| {
                        let mut sums = [0u8; 32];
                        for cells in around {
                            let more = piece::<_, 32>(&cells[..len], cell);
                            for i in 0..32 {
                                sums[i] = sums[i].wrapping_add(more[i]);
                            }
                        }
                        *piece_mut(out, at) = sums;
                    },
                );
            },
        );
    }

    /// Predicts the points of `pass`, and keeps the integers that `settle` makes of that.
    ///
    /// `settle` is given a compact place and the predictions from there on. Groups may overlap, and
    /// then the later one counts. Predictions and integers are held between 0 and `top`.
    pub fn predict(
        &mut self,
        pass: &Class,
        filter: &Filter,
        top: W,
        mut settle: impl FnMut(usize, [W; GROUP]) -> [W; GROUP],
    ) {
        let mut reach = [[0; 2]; MAX_TAPS];
        pass.reach(&filter.taps[..filter.len], &mut reach);
        let (reach, weights) = (&reach[..filter.len], filter.weights.map(|it| W::new(it.into())));
        let ([width, height, depth], [_, row_len, plane_len, _]) = (pass.count, pass.level.pitch);
        let (values, predicted, origin) =
            (&mut *self.values, &mut *self.spare_values, pass.origin());
        vectorised(
            self.isa,
            #[inline(always)]
            move || {
                let (mut at, padded) = (0, width.next_multiple_of(GROUP));
                for plane in (0..depth).map(|z| z * plane_len) {
                    for cell in (0..(height - 1) * row_len + width).step_by(32) {
                        *piece_mut(predicted, cell) =
                            weigh(&values[plane + cell..], reach, &weights, top);
                    }
                    for row in (0..height).map(|y| y * row_len) {
                        let from = predicted[row..][..padded].as_chunks::<GROUP>().0;
                        let to =
                            values[origin + plane + row..][..padded].as_chunks_mut::<GROUP>().0;
                        for i in 0..padded / GROUP {
                            to[i] = clamp(settle(at + i * GROUP, from[i]), top);
                        }
                        at += width;
                    }
                }
            },
        );
    }

    /// Ends `pass`, whose `tokens` are these, or all 0.
    pub fn record(&mut self, pass: &Class, tokens: Option<&[i8]>) {
        if pass.level.number == 0
            && pass.level.passes().last().is_some_and(|it| it.number == pass.number)
        {
            return;
        }
        let Some(tokens) = tokens else {
            self.activities[pass.extent()].fill(0);
            return self.add_value_ghosts(pass);
        };
        let (activities, class) = (&mut self.activities[pass.origin()..], *pass);
        vectorised(
            self.isa,
            #[inline(always)]
            move || {
                for_each_piece::<32>(
                    class,
                    #[inline(always)]
                    |cell, at| {
                        let (tokens, mut out) = (piece::<_, 32>(tokens, at), [0; 32]);
                        for i in 0..32 {
                            out[i] = activity(tokens[i]);
                        }
                        *piece_mut(activities, cell) = out;
                    },
                );
            },
        );
        self.add_ghosts(pass);
    }

    /// The integers of the whole tile, in order, once level 0 is done.
    pub fn finish(&mut self) -> &[W] {
        let ([width, height, depth], level) = (self.size, self.level);
        let (values, out) = (&*self.values, &mut *self.spare_values);
        vectorised(
            self.isa,
            #[inline(always)]
            move || {
                for z in 0..depth {
                    for y in 0..height {
                        let rows = level.rows((y % 2, y / 2), (z % 2, z / 2));
                        interleave::<_, 8>(
                            values,
                            rows,
                            width,
                            &mut out[(z * height + y) * width..],
                        );
                    }
                }
            },
        );
        &self.spare_values[..width * height * depth]
    }

    fn add_ghosts(&mut self, class: &Class) {
        self.add_value_ghosts(class);
        extend(self.isa, class, self.activities, |edge, _| edge);
    }

    fn add_value_ghosts(&mut self, class: &Class) {
        if self.layout.has_sloped_ghosts {
            extend(self.isa, class, self.values, |edge, inner| edge + edge - inner);
        } else {
            extend(self.isa, class, self.values, |edge, _| edge);
        }
    }
}

/// Shows `visit` the cell and the compact place of every `N`th point in each row.
#[inline(always)]
fn for_each_piece<const N: usize>(class: Class, mut visit: impl FnMut(usize, usize)) {
    let [width, height, depth] = class.count;
    for z in 0..depth {
        for y in 0..height {
            let (row, at, mut x) = (class.cell([0, y, z]), (z * height + y) * width, 0);
            while x < width {
                visit(row + x, at + x);
                x += N;
            }
        }
    }
}

/// The predictions for 32 cells in a row, the first of which has its taps at `reach` of `cells`.
#[inline(always)]
fn weigh<W: Word>(cells: &[W], reach: &[[usize; 2]], weights: &[W], top: W) -> [W; 32] {
    // Counting from the first point keeps the sum small, however large the integers are.
    let first = piece::<_, 32>(cells, reach[0][0]);
    let mut sums = [W::new(1 << (WEIGHT_SHIFT - 1)); 32];
    for i in 0..32 {
        sums[i] = sums[i] - first[i] * W::new(1 << WEIGHT_SHIFT);
    }
    for (&[a, b], &weight) in reach.iter().zip(weights) {
        let (a, b) = (piece::<_, 32>(cells, a), piece::<_, 32>(cells, b));
        for i in 0..32 {
            sums[i] = sums[i] + weight * (a[i] + b[i]);
        }
    }
    for i in 0..32 {
        sums[i] = first[i] + (sums[i] >> WEIGHT_SHIFT);
    }
    clamp(sums, top)
}

#[inline(always)]
fn clamp<W: Word, const N: usize>(mut group: [W; N], top: W) -> [W; N] {
    for value in &mut group {
        *value = W::new(value.get().max(0).min(top.get()));
    }
    group
}

/// Fills `class` from the level before.
fn inherit<T: Pod, const N: usize>(
    isa: Isa,
    class: Class,
    (coarse, from): (Level, &[T]),
    to: &mut [T],
) {
    let (to, [width, height, depth]) = (&mut to[class.origin()..], class.count);
    // Along a refined axis the points were those of two classes in turn, and along another of the same.
    let halves = [0, 1, 2].map(|axis| usize::from(class.level.refines(axis)));
    let odd = [0, 1, 2].map(|axis| usize::from(class.number >> axis & 1));
    vectorised(
        isa,
        #[inline(always)]
        move || {
            for z in 0..depth {
                for y in 0..height {
                    let rows = coarse.rows(
                        (y & halves[1] | odd[1], y >> halves[1]),
                        (z & halves[2] | odd[2], z >> halves[2]),
                    );
                    let out = &mut to[class.cell([0, y, z])..];
                    if halves[0] == 1 {
                        interleave::<_, N>(from, rows, width, out);
                    } else {
                        for x in (0..width).step_by(N) {
                            *piece_mut::<_, N>(out, x) = piece(from, rows[odd[0] & 1] + x);
                        }
                    }
                }
            }
        },
    );
}

/// Writes `len` items to `out`, from the two `rows` of `cells` in turn.
#[inline(always)]
fn interleave<T: Pod, const N: usize>(cells: &[T], rows: [usize; 2], len: usize, out: &mut [T]) {
    let mut at = 0;
    while 2 * at < len {
        let (even, odd) = (piece::<_, N>(cells, rows[0] + at), piece::<_, N>(cells, rows[1] + at));
        let out = &mut out[2 * at..][..2 * N];
        if size_of::<T>() == 1 {
            // The compiler vectorises this form for bytes, and the other for words.
            let (even, odd, mut pairs) =
                (cast_slice::<_, u8>(&even), cast_slice::<_, u8>(&odd), [0u16; N]);
            for i in 0..N {
                pairs[i] = (u16::from(even[i]) | u16::from(odd[i]) << 8).to_le();
            }
            out.copy_from_slice(cast_slice::<u16, T>(&pairs));
        } else {
            let mut pairs = [[even[0]; 2]; N];
            for i in 0..N {
                pairs[i] = [even[i], odd[i]];
            }
            out.copy_from_slice(pairs.as_flattened());
        }
        at += N;
    }
}

/// Fills the ghosts of `class`, one axis after another. `next(edge, inner)` is the cell past `edge`.
fn extend<T: Copy>(isa: Isa, class: &Class, cells: &mut [T], next: impl Fn(T, T) -> T + Copy) {
    let ([width, height, depth], [_, row_len, plane_len, _]) = (class.count, class.level.pitch);
    let (origin, extent) = (class.origin(), class.extent());
    // An axis has ghosts if it has more than one cell, and then one of them comes first.
    let [has_x, has_y, has_z] = [row_len > 1, plane_len > row_len, extent.len() > plane_len];
    vectorised(
        isa,
        #[inline(always)]
        move || {
            for z in 0..depth {
                for y in 0..if has_x { height } else { 0 } {
                    // If there is one ghost at the end, the second lands on a cell that is filled later.
                    let row = &mut cells[origin - 1 + y * row_len + z * plane_len..][..width + 3];
                    let (before, last) = (next(row[1], row[width.min(2)]), row[width]);
                    let after = next(last, row[width.max(2) - 1]);
                    (row[0], row[width + 1], row[width + 2]) = (before, after, next(after, last));
                }
                if has_y {
                    let plane = extent.start + (z + usize::from(has_z)) * plane_len;
                    extend_slices(&mut cells[plane..][..plane_len], row_len, height, next);
                }
            }
            if has_z {
                extend_slices(&mut cells[extent], plane_len, depth, next);
            }
        },
    );
}

/// `cells` is slices of `len`, of which `count` from the second on are set. Fills the rest.
#[inline(always)]
fn extend_slices<T: Copy>(
    cells: &mut [T],
    len: usize,
    count: usize,
    next: impl Fn(T, T) -> T + Copy,
) {
    fill_ghost(cells, len, [0, 1, count.min(2)], next);
    fill_ghost(cells, len, [count + 1, count, count.max(2) - 1], next);
    if (count + 2) * len < cells.len() {
        fill_ghost(cells, len, [count + 2, count + 1, count], next);
    }
}

/// Fills the slice `ghost` from the slices `edge` and `inner`.
#[inline(always)]
fn fill_ghost<T: Copy>(
    cells: &mut [T],
    len: usize,
    [ghost, edge, inner]: [usize; 3],
    next: impl Fn(T, T) -> T,
) {
    let (ghost, edge, inner) = (ghost * len, edge * len, inner * len);
    if len < GROUP {
        for i in 0..len {
            cells[ghost + i] = next(cells[edge + i], cells[inner + i]);
        }
        return;
    }
    for at in (0..len).step_by(GROUP) {
        // The last piece overlaps the one before, since it must not pass the end.
        let at = at.min(len - GROUP);
        let (mut found, inner) =
            (piece::<_, GROUP>(cells, edge + at), piece::<_, GROUP>(cells, inner + at));
        for i in 0..GROUP {
            found[i] = next(found[i], inner[i]);
        }
        *piece_mut(cells, ghost + at) = found;
    }
}
