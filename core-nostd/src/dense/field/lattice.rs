//! A tile as it grows from its root, level by level. The encoder runs the same steps.
//!
//! Each class is a padded array, so a tap is a load at a constant distance and a plane is one flat
//! loop. What a pass takes and gives is *compact*: its points in order, without padding.

use core::array::from_fn;
use core::mem::swap;

use bytemuck::{Pod, cast};

use super::context;
use super::filter::{CONTEXT_TAPS, Filter};
use super::ghosts;
use super::level::{Class, Ghosts, Level};
use super::lines::Lines;
use super::predict::{Prediction, Settle};
use super::reach::Reach;
use super::scale::Integers;
use super::short;
use super::word::{
    Narrow, SLACK, Short, Word, along, carve, carved_len, piece, piece_mut, widely_vectorised,
};
use crate::Isa;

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
    pub(super) isa: Isa,
    layout: Layout,
    size: [usize; 3],
    level: Level,
    values: &'a mut [W],
    activities: &'a mut [u8],
    /// The ghosts that those two have so far.
    value_ghosts: Ghosts,
    activity_ghosts: Ghosts,
    /// These two held the level before. Within a level, `spare_values` is working room.
    spare_values: &'a mut [W],
    spare_activities: &'a mut [u8],
    pub(super) ahead: Lines,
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
        Self {
            isa,
            layout,
            size,
            level,
            values,
            activities,
            value_ghosts: 0,
            activity_ghosts: 0,
            spare_values,
            spare_activities,
            ahead: Lines::NONE,
        }
    }

    /// Begins a tile of this `size`.
    pub fn begin(&mut self, size: [usize; 3], layout: Layout, root: W) {
        (self.size, self.layout, self.level) = (size, layout, Level::coarsest(size, layout.lags));
        (self.values[0], self.activities[0]) = (root, 0);
    }

    /// Has the passes bring `lines` into the cache, a little at a time.
    pub fn prefetch(&mut self, lines: Lines) {
        self.ahead = lines;
    }

    /// The level in hand.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The cells of the integers and those of the activities, with all the ghosts that `pass` may read.
    pub fn cells(&mut self, pass: &Class) -> (&[W], &[u8]) {
        self.add_value_ghosts(pass.known_ghosts());
        self.add_activity_ghosts(pass.known_ghosts());
        (self.values, self.activities)
    }

    /// Goes on to the next finer level, if there is one.
    pub fn descend(&mut self) -> Option<Level> {
        let coarse = self.level;
        self.level = Level::new(self.size, self.layout.lags, coarse.number.checked_sub(1)?);
        swap(&mut self.values, &mut self.spare_values);
        swap(&mut self.activities, &mut self.spare_activities);
        for class in self.level.inherited() {
            inherit(self.isa, &class, (&coarse, self.spare_values), self.values);
            inherit(self.isa, &class, (&coarse, self.spare_activities), self.activities);
        }
        (self.value_ghosts, self.activity_ghosts) = (0, 0);
        Some(self.level)
    }

    /// Writes the context of each point of `pass` to `out`.
    pub fn contexts(&mut self, pass: &Class, filter: &Filter, out: &mut [u8]) {
        let taps = from_fn(|i| filter.context[i % CONTEXT_TAPS]);
        let reach = Reach::new(self.isa, pass, &taps, CONTEXT_TAPS);
        self.add_activity_ghosts(reach.ghosts);
        let around = from_fn(|i| &self.activities[reach.cells(i / 2)[i % 2]..]);
        context::sum(self.isa, pass, around, out);
    }

    /// Predicts the points of `pass`, and keeps the integers that `settle` makes of that. Both are
    /// held between 0 and `top`.
    pub fn predict(&mut self, pass: &Class, filter: &Filter, top: W, settle: impl Settle<W>) {
        let prediction = Prediction::new(self.isa, pass, filter, top);
        self.add_value_ghosts(prediction.ghosts);
        prediction.run(self.isa, self.values, self.spare_values, settle, &mut self.ahead);
    }

    /// Ends `pass`, whose `tokens` are these, or all 0.
    pub fn record(&mut self, pass: &Class, tokens: Option<&[i8]>) {
        if pass.is_last() {
            return;
        }
        let Some(tokens) = tokens else {
            self.activity_ghosts |= 7 << (4 * pass.number);
            return self.activities[pass.extent()].fill(0);
        };
        context::record(self.isa, pass, tokens, &mut self.activities[pass.origin()..]);
    }

    /// The integers of the whole tile, once level 0 is done.
    pub fn finish(&self) -> Integers<'_, W> {
        let Level { pitch, origins, .. } = self.level;
        let odd = from_fn(|axis| self.level.odd_distance(axis));
        Integers { cells: &self.values[origins[0] as usize..], odd, pitch: [pitch[1], pitch[2]] }
    }

    fn add_value_ghosts(&mut self, wanted: Ghosts) {
        let (cells, made) = ((&self.level, &mut *self.values), &mut self.value_ghosts);
        if self.layout.has_sloped_ghosts {
            ghosts::slope(self.isa, cells, wanted, made);
        } else {
            ghosts::repeat(self.isa, cells, wanted, made);
        }
    }

    fn add_activity_ghosts(&mut self, wanted: Ghosts) {
        ghosts::repeat(self.isa, (&self.level, self.activities), wanted, &mut self.activity_ghosts);
    }
}

impl<'a> Lattice<'a, Short> {
    /// Goes on from where another lattice has come.
    pub(super) fn after(before: Lattice<'a, Narrow>) -> Self {
        let Lattice { isa, layout, size, level, activities, spare_activities, ahead, .. } = before;
        let [spare_values, values] = [before.values, before.spare_values];
        let (cells, values) =
            (&spare_values[..level.end()], bytemuck::cast_slice_mut::<_, Short>(values));
        for (cell, integer) in values.iter_mut().zip(cells) {
            *cell = Short::new(integer.get() - Short::BIAS);
        }
        Self {
            isa,
            layout,
            size,
            level,
            values,
            activities,
            value_ghosts: 0,
            activity_ghosts: 0,
            spare_values: bytemuck::cast_slice_mut(spare_values),
            spare_activities,
            ahead,
        }
    }

    /// Fills the points of a pass, unless a ghost does not fit.
    pub(super) fn correct(&mut self, correction: &short::Correction<'_>) -> Option<()> {
        if self.layout.has_sloped_ghosts {
            // A class gets all its ghosts at once, so that each of its cells means something.
            for class in self.level.classes_of(correction.reach.ghosts & !self.value_ghosts) {
                self.add_value_ghosts(class.ghosts());
                short::are_small(self.isa, &self.values[class.extent()]).then_some(())?;
            }
        }
        self.add_value_ghosts(correction.reach.ghosts);
        correction.run(self.isa, self.values, &mut self.ahead)
    }
}

/// Fills `class` in `out` from the `cells` of the `level` before.
fn inherit<T: Pod>(isa: Isa, class: &Class, (level, cells): (&Level, &[T]), out: &mut [T]) {
    // Along a refined axis the points were those of two classes in turn, and along another of one.
    let parities: [Option<usize>; 3] =
        from_fn(|axis| (!class.level.refines(axis)).then(|| usize::from(class.number >> axis & 1)));
    let ([width, height, depth], [_, row_len, plane_len, _]) = (class.count, class.level.pitch);
    let out = &mut out[class.origin()..];
    // For each axis, where the first point lies, and the distance from an even point to the next
    // and from an odd one.
    let [(x, x_step, _), (y, first_y_step, y_sum), (z, mut z_step, z_sum)] = from_fn(|axis| {
        let (odd, pitch) = (level.odd_distance(axis), level.pitch[axis]);
        parities[axis].map_or((0, odd, pitch), |parity| (parity * odd, pitch, 2 * pitch))
    });
    let mut plane = level.origins[0] as usize + x + y + z;
    widely_vectorised(
        isa,
        #[inline(always)]
        move || {
            for z in 0..depth {
                let (mut row, mut y_step) = (plane, first_y_step);
                for y in 0..height {
                    let to = z * plane_len + y * row_len;
                    if parities[0].is_some() {
                        along::<16>(
                            width,
                            #[inline(always)]
                            |x| *piece_mut::<_, 16>(out, to + x) = piece(cells, row + x),
                        );
                    } else {
                        along::<16>(
                            width.div_ceil(2),
                            #[inline(always)]
                            |x| {
                                *piece_mut(out, to + 2 * x) = interleave(
                                    piece(cells, row + x),
                                    piece(cells, row + x_step + x),
                                )
                            },
                        );
                    }
                    (row, y_step) = (row.wrapping_add(y_step), y_sum.wrapping_sub(y_step));
                }
                (plane, z_step) = (plane.wrapping_add(z_step), z_sum.wrapping_sub(z_step));
            }
        },
    );
}

/// The items of `even` and `odd` in turn.
#[inline(always)]
fn interleave<T: Pod>(even: [T; 16], odd: [T; 16]) -> [T; 32] {
    if size_of::<T>() == 1 {
        // The compiler vectorises this form for bytes, and the other for words.
        let ([even, odd], mut pairs) = (cast::<_, [[u8; 16]; 2]>([even, odd]), [0u16; 16]);
        for i in 0..16 {
            pairs[i] = (u16::from(even[i]) | u16::from(odd[i]) << 8).to_le();
        }
        return cast(pairs);
    }
    let mut pairs = [[even[0]; 2]; 16];
    for i in 0..16 {
        pairs[i] = [even[i], odd[i]];
    }
    cast(pairs)
}
