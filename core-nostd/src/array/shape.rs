//! The dimensions of an array and the order in which its values are stored.

use core::fmt;

/// The most axes that an array can have.
pub const MAX_RANK: usize = 8;

/// Keeps every count of values and of their bytes inside an `i64`.
const MAX_VALUES: u64 = 1 << 60;

/// The dimensions of an array, and whether it is stored in C or Fortran order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// 1 past the rank.
    dims: [u64; MAX_RANK],
    rank: u8,
    fortran_order: bool,
}

impl Shape {
    /// A shape in C order, where the last axis varies fastest.
    ///
    /// Gives `None` for more than [`MAX_RANK`] axes, or for 2⁶⁰ values or more.
    pub fn new(dims: &[u64]) -> Option<Self> {
        let mut shape = Self { dims: [1; MAX_RANK], rank: dims.len() as u8, fortran_order: false };
        shape.dims.get_mut(..dims.len())?.copy_from_slice(dims);
        let size = dims.iter().try_fold(1u64, |size, &dim| size.checked_mul(dim.max(1)))?;
        (size < MAX_VALUES).then_some(shape)
    }

    /// The same dimensions, with the first axis varying fastest if `fortran_order`.
    #[must_use]
    pub fn fortran_order(self, fortran_order: bool) -> Self {
        Self { fortran_order, ..self }
    }

    /// Whether the first axis varies fastest.
    pub fn is_fortran_order(&self) -> bool {
        self.fortran_order
    }

    /// The length of each axis.
    pub fn dims(&self) -> &[u64] {
        &self.dims[..self.rank.into()]
    }

    /// The number of values.
    pub fn len(&self) -> u64 {
        self.dims.iter().product()
    }

    /// Whether an axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The same storage, seen with the axes reversed and in the other order.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.dims[..self.rank.into()].reverse();
        self.fortran_order(!self.fortran_order)
    }

    /// The dimensions with the slowest axis first, and 1 past the rank.
    pub(crate) fn extents(self) -> [u64; MAX_RANK] {
        if self.fortran_order { self.transposed().dims } else { self.dims }
    }
}

/// Prints `120x180x360`, or `()` for rank 0.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.dims().split_first() else { return f.write_str("()") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|dim| write!(f, "x{dim}"))
    }
}
