//! Compresses floats to `.apz`.

use apexz::dense::Writer;
use apexz::dense::field::{self, ChunkFormat, FloatType, Input};
use apexz::low_level::dense::field::only_bound;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::archive::Options;
use crate::array::{Array, Dims, dtype, fill_warnings};
use crate::error::{Count, Result, invalid};
use crate::files::Output;
use crate::interrupt::detached;
use crate::io::Source;
use crate::memory::bytes_of;

#[pyclass(frozen, module = "apexz._native")]
pub struct FieldOptions(pub field::Options);

#[pymethods]
impl FieldOptions {
    /// `bounds` are the absolute, relative, PSNR and pointwise one.
    #[new]
    fn new(
        bounds: [Option<f64>; 4],
        fill: Option<f64>,
        level: Option<Count<u8>>,
        model: Option<&Array>,
        threads: Count<usize>,
    ) -> Result<Self> {
        let why = "give one error bound: abs, rel, psnr or pointwise";
        let bound = only_bound(bounds).ok_or_else(|| invalid(why))?;
        let options = field::Options::new(bound).threads(threads.0);
        let options = fill.into_iter().fold(options, field::Options::fill);
        let mut options = level.into_iter().fold(options, |all, level| all.level(level.0));
        if let Some(array) = model {
            let why = "model must be an array in an .apz file, and not empty";
            options = options.model(&array.0.model().ok_or_else(|| invalid(why))?);
        }
        // Refuses bad values now, so that a codec does when it is configured.
        field::compress(&[0f64; 0][..], &options)?;
        Ok(Self(options))
    }

    /// Returns the file and the warnings.
    fn compress<'py>(
        &self,
        py: Python<'py>,
        src: &Source,
        dtype: Option<&str>,
        shape: Option<Dims>,
    ) -> Result<(Bound<'py, PyBytes>, Vec<String>)> {
        let (file, summary) = detached(py, || -> Result<_> {
            Ok(field::compress_with_summary(input(src, dtype, shape)?, &self.0)?)
        })?;
        Ok((bytes_of(py, &file)?, fill_warnings(summary.suspected_fill, "")))
    }

    /// Compresses a chunk that may be rewritten, to a field if `is_dense` and else to `.fsz`.
    fn compress_chunk<'py>(
        &self,
        py: Python<'py>,
        src: &Source,
        dtype: Option<&str>,
        shape: Option<Dims>,
        is_dense: bool,
    ) -> Result<Bound<'py, PyBytes>> {
        let format = if is_dense { ChunkFormat::Field } else { ChunkFormat::Fsz };
        let file = detached(py, || -> Result<_> {
            Ok(field::compress_chunk(input(src, dtype, shape)?, &self.0, format)?)
        })?;
        Ok(bytes_of(py, &file)?)
    }

    /// Returns the warnings.
    fn compress_to(
        &self,
        py: Python<'_>,
        src: &Source,
        dtype: Option<&str>,
        shape: Option<Dims>,
        dst: &mut Output,
    ) -> Result<Vec<String>> {
        let summary = detached(py, || -> Result<_> {
            Ok(field::compress_to_writer(input(src, dtype, shape)?, &self.0, dst)?)
        })?;
        Ok(fill_warnings(summary.suspected_fill, ""))
    }

    /// Writes an archive of a safetensors file by this `name`. Returns the warnings.
    fn compress_safetensors(
        &self,
        py: Python<'_>,
        src: &Source,
        name: &str,
        exact: &Options,
        dst: &mut Output,
    ) -> Result<Vec<String>> {
        detached(py, || {
            let mut writer = Writer::new(dst, &exact.0)?;
            let summary = writer.add_safetensors(name, &src.0, &self.0)?;
            writer.finish().map(|()| summary.warnings)
        })
    }
}

/// The type that NumPy calls `name`.
pub fn float_type(name: &str) -> Result<FloatType> {
    let why = || PyTypeError::new_err(format!("an error bound needs floats, not {name}"));
    Ok(FloatType::ALL.into_iter().find(|&it| dtype(it) == name).ok_or_else(why)?)
}

/// Raw little-endian values of the type that NumPy calls `name`, or without one a `.npy` file.
fn input<'a>(src: &'a Source, name: Option<&str>, shape: Option<Dims>) -> Result<Input<'a>> {
    let input = match name {
        Some(name) => Input::raw(&src.0, float_type(name)?)?,
        None => Input::npy(&src.0)?,
    };
    let Some(shape) = shape else { return Ok(input) };
    Ok(input.dims(&shape.iter().map(|len| len.0).collect::<Vec<_>>())?)
}
