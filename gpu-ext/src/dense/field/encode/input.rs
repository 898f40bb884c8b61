//! An array to compress, in device memory.

use apexz::dense::field::FloatType;
use apexz::float::Shape;

use crate::{DeviceSlice, Error, Result};

/// An array in device memory.
#[derive(Clone, Copy, Debug)]
pub struct DeviceInput<'a> {
    pub(super) bytes: DeviceSlice<'a>,
    pub(super) element: FloatType,
    pub(super) shape: Shape,
}

impl<'a> DeviceInput<'a> {
    /// The values of this type and shape that are in `bytes`, which is aligned as the type is.
    pub fn new(bytes: DeviceSlice<'a>, element: FloatType, shape: Shape) -> Result<Self> {
        let (size, found) = (element.size() as u64, bytes.len() as u64);
        if shape.len() * size != found {
            let wanted = shape.len() * size;
            let why = format!("dims {shape} of {element} make {wanted} bytes, not {found}");
            return Err(Error::invalid(why));
        } else if !bytes.address().is_multiple_of(size) {
            return Err(Error::invalid(format!("the values must be aligned to {size} bytes")));
        }
        Ok(Self { bytes, element, shape })
    }
}

/// The most bytes that the archive of so many values can have.
pub fn max_compressed_len(element: FloatType, count: u64) -> u64 {
    // Two copies of the longest model, and the other records.
    const FIXED: u64 = 10 << 10;
    let len = count.saturating_mul(element.size() as u64);
    len.saturating_add(len / 100 + FIXED)
}
