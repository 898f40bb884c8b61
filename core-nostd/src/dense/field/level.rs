//! The levels of a tile, their passes, and where a tap leads (`spec/apz-field.md`, section 5).
//!
//! Here the axes are x, y and z, fastest first, and bit `a` of a class says that axis `a` is odd.

use core::array::from_fn;
use core::ops::Range;

use bytemuck::{Pod, cast};

use super::word::{SLACK, along, piece, piece_mut, widely_vectorised};
use crate::Isa;

/// The most cells of a tile, so that its words fit in the shared memory of a GPU.
pub const MAX_CELLS: usize = 57_000;
/// The greatest lag.
pub const MAX_LAG: u8 = 3;
/// The classes, in the order of their passes.
pub const CLASS_ORDER: [u8; 7] = [1, 2, 4, 3, 5, 6, 7];

/// Some of the ghosts of a level: for each class four bits, of which one for each axis.
pub type Ghosts = u32;

/// The cells of a tile of this size: its points and their ghosts.
pub fn cells(size: [usize; 3]) -> u64 {
    let along = |len| if len > 1 { 2 * side(len) as u64 } else { 1 };
    size.into_iter().map(along).fold(1, u64::saturating_mul)
}

/// The cells of each class along an axis of `len` points.
fn side(len: usize) -> usize {
    if len > 1 { len / 2 + 3 } else { 1 }
}

/// Two points, at `offset` and at its negative. If it is one-sided, both are at `offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Tap {
    /// In points of the level. The default leads to the two nearest that are known.
    pub offset: [i8; 3],
    /// Whether the point at `offset` counts twice.
    pub is_one_sided: bool,
}

impl Tap {
    /// Whether it stays within the ghosts, from any point of `class`.
    pub fn suits(self, class: u8) -> bool {
        (0..3).all(|axis| self.offset[axis].unsigned_abs() <= 2 + (class >> axis & 1))
    }
}

/// The points of a tile at one spacing. Each class of them is an array of its own, with ghosts.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// 0 for the finest.
    pub number: usize,
    /// The points along each axis.
    pub(super) len: [usize; 3],
    /// The distance between them in the tile.
    spacing: [usize; 3],
    /// The axes that have more than one point.
    pub(super) present: u8,
    /// The axes along which the level before has only every other point.
    refined: u8,
    /// The distance between cells along each axis, and between classes.
    pub(super) pitch: [usize; 4],
    /// The cell of the first point of each class. A class that is empty shares another's.
    pub(super) origins: [u32; 8],
}

impl Level {
    /// Level `number` of a tile of this `size`.
    pub fn new(size: [usize; 3], lags: [u8; 3], number: usize) -> Self {
        let spacing = lags.map(|lag| 1 << number.saturating_sub(lag.into()));
        let len: [usize; 3] = from_fn(|axis| size[axis].div_ceil(spacing[axis]));
        let axes = |has: [bool; 3]| has.iter().rfold(0, |bits, &has| bits << 1 | u8::from(has));
        let [x, y, z] = len.map(side);
        let (pitch, mut origins) = ([1, x, x * y, x * y * z + SLACK], [0; 8]);
        let mut apart = pitch[3];
        for axis in (0..3).filter(|&axis| len[axis] > 1) {
            for (class, origin) in origins.iter_mut().enumerate() {
                *origin += (pitch[axis] + (class >> axis & 1) * apart) as u32;
            }
            apart *= 2;
        }
        let (present, refined) =
            (axes(len.map(|len| len > 1)), axes(lags.map(|lag| number >= lag.into())));
        Self { number, len, spacing, present, refined, pitch, origins }
    }

    /// The finest level that is only the root.
    pub fn coarsest(size: [usize; 3], lags: [u8; 3]) -> Self {
        let halvings = |axis: usize| match size[axis] {
            ..=1 => 0,
            len => len.next_power_of_two().ilog2() as usize + usize::from(lags[axis]),
        };
        Self::new(size, lags, (0..3).map(halvings).fold(0, usize::max))
    }

    /// The classes that the level before has decoded.
    pub(super) fn inherited(self) -> impl Iterator<Item = Class> {
        let numbers = (0..8).filter(move |&number| number & !(self.present & !self.refined) == 0);
        numbers.map(move |number| self.class(number))
    }

    /// The others, in order.
    pub fn passes(self) -> impl Iterator<Item = Class> {
        let is_new = move |&number: &u8| number & !self.present == 0 && number & self.refined != 0;
        CLASS_ORDER.into_iter().filter(is_new).map(move |number| self.class(number))
    }

    /// The cell after those of its last class.
    pub(super) fn end(self) -> usize {
        self.class(self.present).extent().end
    }

    /// The classes that have any of these `ghosts`.
    pub(super) fn classes_of(self, ghosts: Ghosts) -> impl Iterator<Item = Class> {
        let numbers = (0..8).filter(move |number| ghosts >> (4 * number) & 15 != 0);
        numbers.map(move |number| self.class(number))
    }

    pub(super) fn refines(&self, axis: usize) -> bool {
        self.refined >> axis & 1 != 0
    }

    pub(super) fn class(self, number: u8) -> Class {
        let count = from_fn(|axis| (self.len[axis] + 1 - usize::from(number >> axis & 1)) / 2);
        Class { level: self, number, count }
    }

    /// The cells from a class that is even along `axis` to the one that is odd.
    pub(super) fn odd_distance(&self, axis: usize) -> usize {
        (self.origins[1 << axis] - self.origins[0]) as usize
    }
}

/// The points of a level that have the same parities.
#[derive(Clone, Copy, Debug)]
pub struct Class {
    /// Its level.
    pub level: Level,
    /// The parities.
    pub number: u8,
    /// The points along each axis.
    pub count: [usize; 3],
}

impl Class {
    /// The number of points.
    pub fn points(&self) -> usize {
        self.count.iter().product()
    }

    /// The axes that are odd and newly refined. Along each, both neighbours are known.
    pub fn new_axes(&self) -> u8 {
        self.number & self.level.refined
    }

    /// The cell of a point, counted from that of the first.
    #[inline(always)]
    pub fn cell(&self, [x, y, z]: [usize; 3]) -> usize {
        x + y * self.level.pitch[1] + z * self.level.pitch[2]
    }

    /// The distance between its rows and that between its planes: in cells, and without padding.
    pub(super) fn pitches(&self) -> [[usize; 2]; 2] {
        let ([width, height, _], [_, row_len, plane_len, _]) = (self.count, self.level.pitch);
        [[row_len, plane_len], [width, width * height]]
    }

    /// Whether it is the last pass of its tile.
    pub(super) fn is_last(&self) -> bool {
        self.level.number == 0 && self.number == self.level.present
    }

    /// The cell of the first point.
    pub(super) fn origin(&self) -> usize {
        self.level.origins[usize::from(self.number % 8)] as usize
    }

    /// All its cells, with the ghosts.
    pub(super) fn extent(&self) -> Range<usize> {
        let start = self.origin() - self.level.origins[0] as usize;
        start..start + self.level.pitch[3] - SLACK
    }

    /// Whether `tap` leads to decoded points as it stands.
    pub fn can_use(&self, tap: Tap) -> bool {
        let is_moved = |axis: usize| tap.offset[axis] != 0 && self.level.len[axis] == 1;
        !(0..3).any(is_moved) && self.is_known(self.target(tap.offset))
    }

    /// All its ghosts.
    pub(super) fn ghosts(&self) -> Ghosts {
        Ghosts::from(self.level.present) << (4 * self.number)
    }

    /// All the ghosts that a tap could read.
    pub(super) fn known_ghosts(&self) -> Ghosts {
        let present = self.level.present;
        let known = (0..8).filter(|&class| class & !present == 0 && self.is_known(class));
        known.map(|class| self.level.class(class).ghosts()).sum()
    }

    #[inline(always)]
    fn target(&self, [x, y, z]: [i8; 3]) -> u8 {
        self.number ^ (x & 1 | (y & 1) << 1 | (z & 1) << 2) as u8
    }

    /// A bit for each class that is known to it.
    #[inline(always)]
    pub(super) fn known(&self) -> u8 {
        // In the order of the passes only 3 and 4 have changed places.
        const EARLIER: [u8; 8] = [0, 0x01, 0x03, 0x17, 0x07, 0x1F, 0x3F, 0x7F];
        const EVEN_ALONG: [u8; 8] = [0xFF, 0x55, 0x33, 0x11, 0x0F, 0x05, 0x03, 0x01];
        EARLIER[usize::from(self.number % 8)] | EVEN_ALONG[usize::from(self.level.refined % 8)]
    }

    fn is_known(&self, class: u8) -> bool {
        self.known() >> (class % 8) & 1 != 0
    }

    /// Where its first point is in a tile of this `size`, and the distance between points on each axis.
    #[inline(always)]
    pub fn in_tile(&self, size: [usize; 3]) -> (usize, [usize; 3]) {
        let [x, y, z] = self.level.spacing;
        let (apart, number) = ([x, y * size[0], z * size[0] * size[1]], usize::from(self.number));
        let first =
            (number & 1) * apart[0] + (number >> 1 & 1) * apart[1] + (number >> 2) * apart[2];
        (first, [2 * apart[0], 2 * apart[1], 2 * apart[2]])
    }

    /// Copies its points to `out`, in order, from a `tile` of this `size`.
    pub fn gather<T: Pod>(&self, isa: Isa, tile: &[T], size: [usize; 3], out: &mut [T]) {
        let ((first, apart), [width, height, depth]) = (self.in_tile(size), self.count);
        widely_vectorised(
            isa,
            #[inline(always)]
            move || {
                for z in 0..depth {
                    for y in 0..height {
                        let (row, to) =
                            (first + y * apart[1] + z * apart[2], (z * height + y) * width);
                        match apart[0] {
                            2 if width <= 4 => {
                                let near = piece::<_, 8>(tile, row);
                                *piece_mut(out, to) = [near[0], near[2], near[4], near[6]];
                            }
                            step if width <= 2 => {
                                *piece_mut(out, to) = [tile[row], tile[row + (width - 1) * step]]
                            }
                            2 => along::<16>(
                                width,
                                #[inline(always)]
                                |x| *piece_mut(out, to + x) = every_other(piece(tile, row + 2 * x)),
                            ),
                            4 => along::<16>(
                                width,
                                #[inline(always)]
                                |x| {
                                    *piece_mut(out, to + x) = every_fourth(piece(tile, row + 4 * x))
                                },
                            ),
                            step => (0..width).for_each(|x| out[to + x] = tile[row + x * step]),
                        }
                    }
                }
            },
        );
    }
}

/// Every fourth of `items`. The compiler would load bytes one by one if it took two steps.
#[inline(always)]
fn every_fourth<T: Pod>(items: [T; 64]) -> [T; 16] {
    if size_of::<T>() > 1 {
        let [first, second]: [[T; 32]; 2] = cast(items);
        return every_other(cast([every_other(first), every_other(second)]));
    }
    let (fours, mut kept) = (cast::<_, [u32; 16]>(items), [0; 16]);
    for i in 0..16 {
        kept[i] = u32::from_le(fours[i]) as u8;
    }
    cast(kept)
}

/// The even ones of `items`. The compiler vectorises this best as a cut of wider integers.
#[inline(always)]
fn every_other<T: Pod>(items: [T; 32]) -> [T; 16] {
    macro_rules! cut {
        ($wide:ty => $narrow:ty) => {{
            let (pairs, mut even) = (cast::<_, [$wide; 16]>(items), [0; 16]);
            for i in 0..16 {
                even[i] = (<$wide>::from_le(pairs[i]) as $narrow).to_le();
            }
            cast(even)
        }};
    }
    match size_of::<T>() {
        1 => cut!(u16 => u8),
        4 => cut!(u64 => u32),
        _ => from_fn(|i| items[2 * i]),
    }
}
