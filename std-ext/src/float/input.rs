//! An array to compress, in memory or in storage.

use std::fmt;

use super::{Element, ElementType, Shape};
use crate::dense::field::input::Input as AnyInput;
use crate::{DecodeError, Error, ReadAt, Result};

/// An array to compress. Stored arrays are read piece by piece, so they may be larger than memory.
///
/// A slice or vector of `f32` or `f64` converts into one.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    values: AnyInput<'a>,
    element: ElementType,
}

impl<'a> From<Input<'a>> for AnyInput<'a> {
    fn from(input: Input<'a>) -> Self {
        input.values
    }
}

impl<'a> TryFrom<AnyInput<'a>> for Input<'a> {
    type Error = Error;

    /// Refuses the types of 16 bits.
    fn try_from(values: AnyInput<'a>) -> Result<Self> {
        let found = values.element();
        match [ElementType::F32, ElementType::F64].into_iter().find(|&it| found == it.into()) {
            Some(element) => Ok(Self { values, element }),
            None => Err(Error::Invalid(format!(
                "an .fsz file holds float32 or float64, not {found}: write .apz"
            ))),
        }
    }
}

impl<'a, F: Element> From<&'a [F]> for Input<'a> {
    fn from(values: &'a [F]) -> Self {
        Self { values: values.into(), element: F::TYPE }
    }
}

impl<'a, F: Element> From<&'a Vec<F>> for Input<'a> {
    fn from(values: &'a Vec<F>) -> Self {
        values.as_slice().into()
    }
}

impl<'a> Input<'a> {
    /// Little-endian values with nothing around them, as one axis.
    pub fn raw(storage: &'a dyn ReadAt, element: ElementType) -> Result<Self> {
        AnyInput::raw(storage, element.into())?.try_into()
    }

    /// A NumPy `.npy` file, of either byte order and either axis order.
    pub fn npy(storage: &'a dyn ReadAt) -> Result<Self> {
        AnyInput::npy(storage)?.try_into()
    }

    /// The same values with these dimensions, in C order.
    pub fn dims(self, dims: &[u64]) -> Result<Self> {
        Ok(Self { values: self.values.dims(dims)?, ..self })
    }

    /// The same values with this shape.
    pub fn reshape(self, shape: Shape) -> Result<Self> {
        Ok(Self { values: self.values.reshape(shape)?, ..self })
    }

    /// The type of the values.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The dimensions.
    pub fn shape(&self) -> &Shape {
        self.values.shape()
    }

    pub(super) fn is_big_endian(&self) -> bool {
        self.values.is_big_endian()
    }

    /// Fails if the storage no longer has the size that the shape came from.
    pub(super) fn check_unchanged(&self) -> Result<()> {
        self.values.check_unchanged()
    }

    /// Up to `most` values from number `start` on: borrowed if they can be, else read into `buf`.
    pub(super) fn fetch<'b, F: Element>(
        &self,
        start: u64,
        most: usize,
        buf: &'b mut Vec<F>,
    ) -> Result<&'b [F]>
    where
        'a: 'b,
    {
        assert_eq!(F::TYPE, self.element);
        self.values.fetch(start, most, cfg!(target_endian = "big"), buf)
    }
}

/// All the values of `input`, in their stored order: borrowed if they can be, else read into `buf`.
pub fn values_of<'a, F: Element>(input: &Input<'a>, buf: &'a mut Vec<F>) -> Result<&'a [F]> {
    if F::TYPE != input.element {
        return Err(DecodeError::ElementType.into());
    }
    let values = input.fetch(0, usize::MAX, buf)?;
    input.check_unchanged().map(|()| values)
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.fmt(f)
    }
}
