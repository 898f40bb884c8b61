//! An array to compress, in memory or in storage.

use std::fmt;
use std::ops::RangeInclusive;

use apexz_core::dense::field::FloatType;
use apexz_core::float::{Element, Shape};
use apexz_core::low_level::dense::field::{Format, with_format};
use bytemuck::{cast_slice, cast_slice_mut};

use crate::float::npy::{self, shape_of};
use crate::io::InputFile;
use crate::{Error, ReadAt, Result, memory};

/// An array to compress. Stored arrays are read piece by piece, so they may be larger than memory.
///
/// A slice or vector of `f32` or `f64` converts into one, and so does a
/// [`float::Input`](crate::float::Input).
#[derive(Clone, Copy)]
pub struct Input<'a> {
    bytes: Bytes<'a>,
    element: FloatType,
    shape: Shape,
    scan: Option<&'a dyn Scan>,
}

/// Tells the planner about an array faster than reading it would.
pub trait Scan: Sync {
    /// The least value, the greatest, and the least magnitude. Only values with these `magnitudes`
    /// count, `except` two. If none does, they are ∞, −∞ and ∞.
    fn extremes(&self, magnitudes: RangeInclusive<f64>, except: [f64; 2]) -> Result<[f64; 3]>;

    /// Fills `out` with the little-endian values of some lines. Each has `len` values that lie `step`
    /// apart, from one of the `starts` on, and is inside the array.
    fn gather(&self, starts: &[u64], len: usize, step: u64, out: &mut [u8]) -> Result<()>;
}

/// An [`Input`] that lies on another device.
pub trait InputExt<'a> {
    /// The same array, which need not be read, since `scan` finds its range and takes its samples.
    #[must_use]
    fn scanned_by(self, scan: &'a dyn Scan) -> Self;
}

impl<'a> InputExt<'a> for Input<'a> {
    fn scanned_by(self, scan: &'a dyn Scan) -> Self {
        Self { scan: Some(scan), ..self }
    }
}

#[derive(Clone, Copy)]
enum Bytes<'a> {
    Native(&'a [u8]),
    Stored { storage: &'a dyn ReadAt, offset: u64, big_endian: bool },
}

impl<'a, F: Element> From<&'a [F]> for Input<'a> {
    fn from(values: &'a [F]) -> Self {
        Self::native(cast_slice(values), F::TYPE.into())
    }
}

impl<'a, F: Element> From<&'a Vec<F>> for Input<'a> {
    fn from(values: &'a Vec<F>) -> Self {
        values.as_slice().into()
    }
}

impl<'a> Input<'a> {
    fn native(bytes: &'a [u8], element: FloatType) -> Self {
        let shape = Shape::new(&[(bytes.len() / element.size()) as u64]);
        Self {
            bytes: Bytes::Native(bytes),
            element,
            shape: shape.expect("no memory holds 2^60 values"),
            scan: None,
        }
    }

    /// The `f16` values with these bits, as one axis.
    pub fn f16(bits: &'a [u16]) -> Self {
        Self::native(cast_slice(bits), FloatType::F16)
    }

    /// The `bf16` values with these bits, as one axis.
    pub fn bf16(bits: &'a [u16]) -> Self {
        Self::native(cast_slice(bits), FloatType::Bf16)
    }

    /// Little-endian values with nothing around them, as one axis.
    pub fn raw(storage: &'a dyn ReadAt, element: FloatType) -> Result<Self> {
        let (size, each) = (storage.size().map_err(Error::Read)?, element.size() as u64);
        if !size.is_multiple_of(each) {
            let why = format!("{size} bytes are not a whole number of {element} values");
            return Err(Error::Invalid(why));
        }
        let bytes = Bytes::Stored { storage, offset: 0, big_endian: false };
        Ok(Self { bytes, element, shape: shape_of(&[size / each])?, scan: None })
    }

    /// A NumPy `.npy` file, of either byte order and either axis order.
    pub fn npy(storage: &'a dyn ReadAt) -> Result<Self> {
        let npy::Description { element, shape, big_endian, offset } = npy::describe(storage)?;
        Ok(Self {
            bytes: Bytes::Stored { storage, offset, big_endian },
            element,
            shape,
            scan: None,
        })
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
    pub fn element(&self) -> FloatType {
        self.element
    }

    /// The dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(super) fn scan(&self) -> Option<&'a dyn Scan> {
        self.scan
    }

    pub(crate) fn size(&self) -> u64 {
        self.shape.len() * self.element.size() as u64
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        matches!(self.bytes, Bytes::Stored { big_endian: true, .. })
    }

    /// Fails if the storage no longer has the size that the shape came from.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Bytes::Stored { storage, offset, .. } = self.bytes else { return Ok(()) };
        let is_same = storage.size().map_err(Error::Read)? == offset + self.size();
        if is_same { Ok(()) } else { Err(Error::Read(InputFile::changed())) }
    }

    /// The same array in memory. If it is not there yet, it is read into `buf`.
    pub(super) fn loaded<'b>(&self, buf: &'b mut Vec<u8>) -> Result<Input<'b>>
    where
        'a: 'b,
    {
        match self.bytes {
            Bytes::Stored { storage, big_endian, .. } if storage.as_bytes().is_none() => {
                self.fetch(0, usize::MAX, big_endian, buf)?;
                self.check_unchanged()?;
                Ok(Input { bytes: Bytes::Stored { storage: buf, offset: 0, big_endian }, ..*self })
            }
            _ => Ok(*self),
        }
    }

    /// Up to `most` little-endian values from number `start` on, as bytes.
    pub(super) fn bytes<'b>(
        &self,
        start: u64,
        most: usize,
        buf: &'b mut Vec<u8>,
    ) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        self.fetch(start, most, false, buf)
    }

    /// What [`Scan::gather`] gives, in `buf`.
    pub(super) fn gather<'b>(
        &self,
        starts: &[u64],
        (len, step): (usize, u64),
        buf: &'b mut Vec<u8>,
    ) -> Result<&'b [u8]> {
        let size = self.element.size();
        let all = memory::room(buf, starts.len() * len * size)?;
        if let Some(scan) = self.scan.filter(|_| !starts.is_empty()) {
            return scan.gather(starts, len, step, all).map(|()| &*all);
        }
        let (step, buf) = (step as usize, &mut Vec::new());
        for (&start, out) in starts.iter().zip(all.chunks_exact_mut(len * size)) {
            let line = self.bytes(start, (len - 1) * step + 1, buf)?;
            match step {
                1 => out.copy_from_slice(line),
                _ => with_format!(self.element, T => {
                    let values = cast_slice::<_, <T as Format>::Stored>(line).iter().step_by(step);
                    cast_slice_mut(out).iter_mut().zip(values).for_each(|(out, &value)| *out = value);
                }),
            }
        }
        Ok(all)
    }

    /// Up to `most` values from number `start` on, in the byte order asked for: borrowed if they can
    /// be, else read into `buf`. A value is a whole number of `T`.
    pub(crate) fn fetch<'b, T: bytemuck::Pod>(
        &self,
        start: u64,
        most: usize,
        big_endian: bool,
        buf: &'b mut Vec<T>,
    ) -> Result<&'b [T]>
    where
        'a: 'b,
    {
        let size = self.element.size();
        let len = (self.shape.len() - start).min(most as u64) as usize * size;
        let (in_memory, offset, is_big) = match self.bytes {
            Bytes::Native(bytes) => (Some(bytes), 0, cfg!(target_endian = "big")),
            Bytes::Stored { storage, offset, big_endian } => {
                (storage.as_bytes(), offset, big_endian)
            }
        };
        let at = offset + start * size as u64;
        if let Some(bytes) = in_memory.and_then(|bytes| bytes.get(at as usize..)?.get(..len))
            && let Ok(values) = bytemuck::try_cast_slice(bytes)
            && is_big == big_endian
        {
            return Ok(values);
        }
        let values = memory::room(buf, len / size_of::<T>())?;
        let out = cast_slice_mut(values);
        match self.bytes {
            Bytes::Native(bytes) => out.copy_from_slice(&bytes[at as usize..][..len]),
            Bytes::Stored { storage, .. } => storage.read_exact_at(out, at).map_err(Error::Read)?,
        }
        if is_big != big_endian {
            swap_bytes(self.element, out);
        }
        Ok(values)
    }
}

/// Reverses the byte order of `values`.
pub(super) fn swap_bytes(element: FloatType, values: &mut [u8]) {
    match element.size() {
        2 => values.as_chunks_mut::<2>().0.iter_mut().for_each(|value| value.reverse()),
        4 => values.as_chunks_mut::<4>().0.iter_mut().for_each(|value| value.reverse()),
        _ => values.as_chunks_mut::<8>().0.iter_mut().for_each(|value| value.reverse()),
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({} {})", self.shape, self.element)
    }
}
