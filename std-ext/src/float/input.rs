//! An array to compress, in memory or in storage.

use std::fmt;

use super::npy::{self, shape_of};
use super::{Element, ElementType, Shape};
use crate::io::InputFile;
use crate::{DecodeError, Error, ReadAt, Result};

/// An array to compress. Stored arrays are read piece by piece, so they may be larger than memory.
///
/// A slice or vector of `f32` or `f64` converts into one.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    bytes: Bytes<'a>,
    element: ElementType,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Bytes<'a> {
    Native(&'a [u8]),
    Stored { storage: &'a dyn ReadAt, offset: u64, big_endian: bool },
}

impl<'a, F: Element> From<&'a [F]> for Input<'a> {
    fn from(values: &'a [F]) -> Self {
        let shape = Shape::new(&[values.len() as u64]).expect("no memory holds 2^60 values");
        Self { bytes: Bytes::Native(bytemuck::cast_slice(values)), element: F::TYPE, shape }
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
        let (size, each) = (storage.size().map_err(Error::Read)?, element.size() as u64);
        if !size.is_multiple_of(each) {
            let why = format!("{size} bytes are not a whole number of {element} values");
            return Err(Error::Invalid(why));
        }
        let bytes = Bytes::Stored { storage, offset: 0, big_endian: false };
        Ok(Self { bytes, element, shape: shape_of(&[size / each])? })
    }

    /// A NumPy `.npy` file, of either byte order and either axis order.
    pub fn npy(storage: &'a dyn ReadAt) -> Result<Self> {
        let npy::Description { element, shape, big_endian, offset } = npy::describe(storage)?;
        Ok(Self { bytes: Bytes::Stored { storage, offset, big_endian }, element, shape })
    }

    /// The same values with these dimensions, in C order.
    pub fn dims(self, dims: &[u64]) -> Result<Self> {
        self.reshape(shape_of(dims)?)
    }

    /// The same values with this shape.
    pub fn reshape(self, shape: Shape) -> Result<Self> {
        let (wanted, found, element) = (shape.len(), self.shape.len(), self.element);
        if wanted != found {
            return Err(Error::Invalid(format!(
                "dims {shape} make {wanted} values, but the input has {found} of type {element}"
            )));
        }
        Ok(Self { shape, ..self })
    }

    /// The type of the values.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(super) fn is_big_endian(&self) -> bool {
        matches!(self.bytes, Bytes::Stored { big_endian: true, .. })
    }

    /// All the values, in their stored order: borrowed if they can be, else read into `buf`.
    pub fn values<'b, F: Element>(&self, buf: &'b mut Vec<F>) -> Result<&'b [F]>
    where
        'a: 'b,
    {
        if F::TYPE != self.element {
            return Err(DecodeError::ElementType.into());
        }
        let values = self.fetch(0, usize::MAX, buf)?;
        self.check_unchanged().map(|()| values)
    }

    /// Fails if the storage no longer has the size that the shape came from.
    pub(super) fn check_unchanged(&self) -> Result<()> {
        let Bytes::Stored { storage, offset, .. } = self.bytes else { return Ok(()) };
        let expected = offset + self.shape.len() * self.element.size() as u64;
        let is_same = storage.size().map_err(Error::Read)? == expected;
        if is_same { Ok(()) } else { Err(Error::Read(InputFile::changed())) }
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
        let count = (self.shape.len() - start).min(most as u64) as usize;
        let (storage, offset, big_endian) = match self.bytes {
            Bytes::Native(bytes) => {
                return Ok(&bytemuck::cast_slice(bytes)[start as usize..][..count]);
            }
            Bytes::Stored { storage, offset, big_endian } => (storage, offset, big_endian),
        };
        let at = offset + start * size_of::<F>() as u64;
        let is_native = big_endian == cfg!(target_endian = "big");
        let in_memory = storage.as_bytes().filter(|_| is_native).and_then(|bytes| {
            let bytes = bytes.get(at as usize..)?.get(..count * size_of::<F>())?;
            bytemuck::try_cast_slice(bytes).ok()
        });
        if let Some(values) = in_memory {
            return Ok(values);
        }
        let values = crate::memory::room(buf, count)?;
        storage.read_exact_at(bytemuck::cast_slice_mut(values), at).map_err(Error::Read)?;
        if !is_native {
            values.iter_mut().for_each(|value| *value = value.swap_bytes());
        }
        Ok(values)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({} {})", self.shape, self.element)
    }
}
