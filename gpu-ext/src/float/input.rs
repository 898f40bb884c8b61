//! An array to compress, in device memory.

use apexz::float::{Element, Shape};

use crate::{DeviceSlice, Error, Result};

/// An array in device memory, at any alignment. A [`DeviceSlice`] converts into one of one axis.
#[derive(Clone, Copy, Debug)]
pub struct DeviceInput<'a, F> {
    pub(super) values: DeviceSlice<'a, F>,
    /// `None` stands for one axis.
    shape: Option<Shape>,
}

impl<'a, F: Element> From<DeviceSlice<'a, F>> for DeviceInput<'a, F> {
    fn from(values: DeviceSlice<'a, F>) -> Self {
        Self { values, shape: None }
    }
}

impl<'a, F: Element> DeviceInput<'a, F> {
    /// `values` with a shape, which is only a label in the file.
    pub fn new(values: DeviceSlice<'a, F>, shape: Shape) -> Result<Self> {
        let (wanted, found) = (shape.len(), values.len() as u64);
        if wanted != found {
            return Err(Error::invalid(format!("dims {shape} make {wanted} values, not {found}")));
        }
        Ok(Self { values, shape: Some(shape) })
    }

    pub(super) fn shape(&self) -> Result<Shape> {
        let flat = || Shape::new(&[self.values.len() as u64]);
        self.shape.or_else(flat).ok_or_else(|| Error::invalid("the array has too many values"))
    }
}
