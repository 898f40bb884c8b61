//! Parts of an array, chosen as NumPy's basic indexing chooses them.

use core::fmt;

use super::shape::{MAX_RANK, Shape};

/// What to take along one axis. Negative positions count from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Index {
    /// One position. The result loses the axis.
    At(i64),
    /// `start:stop:step`, clipped to the axis.
    Range {
        /// The first position, or `None` for the end where the step begins.
        start: Option<i64>,
        /// The position to stop before, or `None` to run off the end.
        stop: Option<i64>,
        /// Any number but 0.
        step: i64,
    },
    /// `...`: all of every axis that no other index names.
    Ellipsis,
}

impl Index {
    /// `:`, a whole axis.
    pub const ALL: Self = Self::Range { start: None, stop: None, step: 1 };

    fn parse(text: &str) -> Option<Self> {
        if text.trim() == "..." {
            return Some(Self::Ellipsis);
        }
        if !text.contains(':') {
            return text.trim().parse().ok().map(Self::At);
        }
        let mut fields = [None; 3];
        for (i, field) in text.split(':').map(str::trim).enumerate() {
            *fields.get_mut(i)? = if field.is_empty() { None } else { Some(field.parse().ok()?) };
        }
        let [start, stop, step] = fields;
        Some(Self::Range { start, stop, step: step.unwrap_or(1) })
    }
}

/// Why indices do not fit an array. Axes and indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SelectionError {
    /// An index in the text is not a number, `start:stop:step` or `...`.
    Syntax {
        /// Which index.
        index: usize,
    },
    /// There are more indices than axes, or two ellipses.
    TooMany {
        /// The axes of the array.
        rank: usize,
    },
    /// A range has step 0.
    ZeroStep {
        /// Along which axis.
        axis: usize,
    },
    /// A position lies outside its axis.
    OutOfBounds {
        /// Which axis.
        axis: usize,
        /// The position as it was given.
        position: i64,
        /// The length of the axis.
        len: u64,
    },
}

impl fmt::Display for SelectionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { index } => {
                write!(f, "index {index} is not a number, START:STOP:STEP or `...`")
            }
            Self::TooMany { rank } => write!(f, "too many indices for an array of rank {rank}"),
            Self::ZeroStep { axis } => write!(f, "the step along axis {axis} is 0"),
            Self::OutOfBounds { axis, position, len } => {
                write!(f, "position {position} is outside axis {axis}, which has length {len}")
            }
        }
    }
}

impl core::error::Error for SelectionError {}

/// The positions taken along one axis, in the order of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) first: i64,
    /// 1 unless there are two positions or more, so that it never exceeds the axis.
    pub(super) step: i64,
    pub(super) count: u64,
    is_kept: bool,
}

impl Axis {
    const SINGLE: Self = Self { first: 0, step: 1, count: 1, is_kept: false };

    fn new(axis: usize, index: Index, len: u64) -> Result<Self, SelectionError> {
        let end = len as i64;
        let from_start = |position: i64| if position < 0 { position + end } else { position };
        let (start, stop, step) = match index {
            Index::At(position) if (0..end).contains(&from_start(position)) => {
                return Ok(Self { first: from_start(position), ..Self::SINGLE });
            }
            Index::At(position) => return Err(SelectionError::OutOfBounds { axis, position, len }),
            Index::Range { step: 0, .. } => return Err(SelectionError::ZeroStep { axis }),
            Index::Range { start, stop, step } => (start, stop, step),
            Index::Ellipsis => (None, None, 1),
        };
        let (from, to) = if step > 0 { (0, end) } else { (end - 1, -1) };
        let clip = |position| from_start(position).clamp(from.min(to), from.max(to));
        let first = start.map_or(from, clip);
        let span = (stop.map_or(to, clip) - first) * step.signum();
        let count = (span.max(0) as u64).div_ceil(step.unsigned_abs());
        Ok(Self { first, step: if count > 1 { step } else { 1 }, count, is_kept: true })
    }
}

/// A part of an array, such as `10:20, :, 5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The shape that it selects from.
    pub(crate) parent: Shape,
    pub(super) axes: [Axis; MAX_RANK],
}

impl Selection {
    /// Selects from an array of this shape. Axes without an index are taken whole.
    pub fn new(shape: &Shape, indices: &[Index]) -> Result<Self, SelectionError> {
        let rank = shape.dims().len();
        let (front, back) = match indices.iter().position(|&index| index == Index::Ellipsis) {
            Some(at) => (&indices[..at], &indices[at + 1..]),
            None => (indices, &[][..]),
        };
        if front.len() + back.len() > rank || back.contains(&Index::Ellipsis) {
            return Err(SelectionError::TooMany { rank });
        }
        let mut all = [Index::ALL; MAX_RANK];
        all[..front.len()].copy_from_slice(front);
        all[rank - back.len()..rank].copy_from_slice(back);
        let mut axes = [Axis::SINGLE; MAX_RANK];
        for (axis, &len) in shape.dims().iter().enumerate() {
            axes[axis] = Axis::new(axis, all[axis], len)?;
        }
        Ok(Self { parent: *shape, axes })
    }

    /// Selects by NumPy's syntax, with or without the brackets: `10:20,:,5`, `[..., ::-1]`.
    pub fn parse(shape: &Shape, text: &str) -> Result<Self, SelectionError> {
        let text = text.trim();
        let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
        let text = text.trim_end().strip_suffix(',').unwrap_or(text);
        let (mut indices, mut count) = ([Index::ALL; MAX_RANK + 1], 0);
        for part in text.split(',') {
            let too_many = SelectionError::TooMany { rank: shape.dims().len() };
            let index = Index::parse(part).ok_or(SelectionError::Syntax { index: count })?;
            *indices.get_mut(count).ok_or(too_many)? = index;
            count += 1;
        }
        Self::new(shape, &indices[..count])
    }

    /// The shape of the result, in C order.
    pub fn shape(&self) -> Shape {
        let (mut dims, mut rank) = ([0; MAX_RANK], 0);
        for axis in self.axes.iter().filter(|axis| axis.is_kept) {
            dims[rank] = axis.count;
            rank += 1;
        }
        Shape::new(&dims[..rank]).expect("a part is no larger than its array")
    }
}

/// How a [`Selection`] is divided among threads or calls.
pub trait SelectionExt: Sized {
    /// The shape that it selects from.
    fn parent(&self) -> &Shape;
    /// For each axis of the parent: the first position, the step, and the count of positions if the
    /// result keeps the axis.
    fn axes(&self) -> impl Iterator<Item = (i64, i64, Option<u64>)>;
    /// Only `count` positions from `start`, which must exist, along this axis of the result.
    fn narrow(self, axis: usize, start: u64, count: u64) -> Self;
    /// The first and second half of the result, if it has two values or more.
    fn halves(&self) -> Option<[Self; 2]>;
}

impl SelectionExt for Selection {
    fn parent(&self) -> &Shape {
        &self.parent
    }

    fn axes(&self) -> impl Iterator<Item = (i64, i64, Option<u64>)> {
        let axes = self.axes[..self.parent.dims().len()].iter();
        axes.map(|axis| (axis.first, axis.step, axis.is_kept.then_some(axis.count)))
    }

    fn narrow(mut self, axis: usize, start: u64, count: u64) -> Self {
        let kept = self.axes.iter_mut().filter(|axis| axis.is_kept).nth(axis);
        let axis = kept.filter(|axis| start + count <= axis.count).expect("a part of the result");
        (axis.first, axis.count) = (axis.first + axis.step * start as i64, count);
        self
    }

    fn halves(&self) -> Option<[Self; 2]> {
        let axis = self.axes.iter().position(|axis| axis.count > 1)?;
        let Axis { step, count, .. } = self.axes[axis];
        let [mut front, mut back] = [*self; 2];
        front.axes[axis].count = count / 2;
        back.axes[axis].count -= count / 2;
        back.axes[axis].first += step * (count / 2) as i64;
        Some([front, back])
    }
}
