//! A safetensors file whose floats are held to an error bound.

use std::io::{self, Write};
use std::slice::from_ref;

use super::layout::Layout;
use crate::dense::field::{self, FloatType, Input};
use crate::dense::write::file::add_laid_out;
use crate::dense::{Tensor, Writer};
use crate::float::Shape;
use crate::io::read_at::{Section, Sequential};
use crate::lossless::{Options, Summary};
use crate::{Error, ReadAt, Result};

/// A tensor up to this size is coded both ways, since a field's model may cost more than it saves.
const TRIAL_LEN: u64 = 16 << 10;

impl<W: Write + Send> Writer<W> {
    /// Adds a safetensors file, with each tensor of `F16`, `BF16`, `F32` or `F64` as a [`field`] within
    /// the bound of `options`. A relative bound goes by each tensor's own range.
    ///
    /// The header and the other tensors are exact, and so is one that is smaller that way. For a file
    /// that returns byte for byte, use [`add`](Self::add).
    pub fn add_safetensors(
        &mut self,
        name: &str,
        file: &dyn ReadAt,
        options: &field::Options,
    ) -> Result<Summary> {
        add_with(self, (name, file), options, |writer, name, input| {
            writer.add_field(name, input, options)
        })
    }
}

/// As [`Writer::add_safetensors`], with each field added by `add_field`.
pub fn add_with<W: Write + Send, E: From<Error>>(
    writer: &mut Writer<W>,
    (name, file): (&str, &dyn ReadAt),
    options: &field::Options,
    mut add_field: impl FnMut(&mut Writer<W>, &str, Input<'_>) -> Result<field::Summary, E>,
) -> Result<Summary, E> {
    let layout = Layout::of(file)?;
    if layout.header.starts_with(b"\x93NUMPY") {
        Err(Error::Invalid("this is a .npy file, not safetensors: add it as a field".into()))?;
    }
    add_laid_out(writer, name, layout, |writer, layout| {
        let mut warnings = Vec::new();
        for (tensor, start) in layout.places() {
            let values = Section::new(file, start..start + tensor.size());
            let Some(input) = as_field(tensor, &values, options)? else {
                let values = Sequential::new(&values, tensor.size());
                writer.add_tensors_from(from_ref(tensor), values)?;
                continue;
            };
            let suspect = add_field(writer, tensor.name(), input)?.suspected_fill;
            warnings.extend(suspect.map(|fill| format!("tensor '{}': {fill}", tensor.name())));
        }
        Ok(warnings)
    })
}

/// The `values` of `tensor` as the input of a field, unless they are better kept exact.
fn as_field<'a>(
    tensor: &Tensor,
    values: &'a dyn ReadAt,
    options: &field::Options,
) -> Result<Option<Input<'a>>> {
    let element = FloatType::from_name(tensor.element_type());
    let shape = Shape::new(tensor.shape()).filter(|shape| shape.len() > 1);
    // Without a name, it could not be held against its original later.
    let (Some(element), Some(shape), false) = (element, shape, tensor.name().is_empty()) else {
        return Ok(None);
    };
    let input = Input::raw(values, element)?.reshape(shape)?;
    if tensor.size() > TRIAL_LEN {
        return Ok(Some(input));
    }
    let trial = || Writer::new(io::sink(), &Options::new());
    let exact =
        trial()?.add_tensors_from(from_ref(tensor), Sequential::new(values, tensor.size()))?;
    let bounded = trial()?.add_field(tensor.name(), input, options)?;
    Ok((bounded.len < exact.archive_size).then_some(input))
}
