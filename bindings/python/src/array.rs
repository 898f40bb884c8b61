//! The error-bounded codec.

use std::sync::Arc;

use apexz::float::{self, ElementType, Index, Input, Mode, Selection};
use apexz::with_element;
use bytemuck::try_cast_slice_mut;
use pyo3::prelude::*;

use crate::error::{Count, Result, invalid};
use crate::io::{Source, Storage, Stream};
use crate::memory::Buffer;

/// The element type that NumPy calls `name`.
pub fn element(name: &str) -> Result<ElementType> {
    match name {
        "float32" => Ok(ElementType::F32),
        "float64" => Ok(ElementType::F64),
        _ => {
            let why = format!("an error bound needs float32 or float64 values, not {name}");
            Err(pyo3::exceptions::PyTypeError::new_err(why).into())
        }
    }
}

pub fn dtype(element: ElementType) -> &'static str {
    match element {
        ElementType::F32 => "float32",
        ElementType::F64 => "float64",
    }
}

#[pyclass(frozen, module = "apexz._native")]
pub struct FloatOptions(pub float::Options);

#[pymethods]
impl FloatOptions {
    #[new]
    fn new(
        abs: Option<f64>,
        rel: Option<f64>,
        fill: Option<f64>,
        threads: Count<usize>,
        mode: &str,
    ) -> Result<Self> {
        let bound = match (abs, rel) {
            (Some(bound), None) => float::Bound::Absolute(bound),
            (None, Some(share)) => float::Bound::Relative(share),
            _ => return Err(invalid("give one error bound: abs or rel")),
        };
        let mode = match mode {
            "compatible" => Mode::Compatible,
            "bare" => Mode::Bare,
            _ => Mode::Strict,
        };
        let options = float::Options::new(bound).mode(mode).threads(threads.0);
        let options = fill.map_or(options, |fill| options.fill(fill));
        options.validate(ElementType::F64)?;
        Ok(Self(options))
    }

    fn compress(&self, py: Python<'_>, src: &Source, dtype: &str, shape: Dims) -> Result<Vec<u8>> {
        py.detach(|| Ok(float::compress(input(src, Some(dtype), Some(shape))?, &self.0)?))
    }

    /// Returns the number of values and the bytes of the payload.
    fn compress_to(
        &self,
        py: Python<'_>,
        src: &Source,
        dtype: Option<&str>,
        shape: Option<Dims>,
        dst: Py<PyAny>,
    ) -> Result<(u64, u64)> {
        let mut dst = Stream(dst);
        py.detach(|| {
            let summary = float::compress_to_writer(input(src, dtype, shape)?, &self.0, &mut dst)?;
            Ok((summary.header.shape.len(), summary.header.payload_len))
        })
    }
}

type Dims = Vec<Count>;

/// Raw little-endian values, or without a `dtype` a `.npy` file.
fn input<'a>(src: &'a Source, dtype: Option<&str>, shape: Option<Dims>) -> Result<Input<'a>> {
    let input = match dtype {
        Some(name) => Input::raw(&src.0, element(name)?)?,
        None => Input::npy(&src.0)?,
    };
    let Some(shape) = shape else { return Ok(input) };
    Ok(input.dims(&shape.iter().map(|len| len.0).collect::<Vec<_>>())?)
}

#[pyclass(frozen, module = "apexz._native")]
pub struct Array(float::Array<Storage>);

#[pymethods]
impl Array {
    #[new]
    fn new(py: Python<'_>, source: &Source, verify: bool, threads: Count<usize>) -> Result<Self> {
        let open = if verify { float::Array::new } else { float::Array::new_unverified };
        Ok(Self(py.detach(|| open(source.0.clone()))?.threads(threads.0)))
    }

    /// A bare stream, which may end before `payload` does.
    #[staticmethod]
    fn bare(
        py: Python<'_>,
        payload: Buffer,
        dtype: &str,
        count: Count,
        bound: f64,
    ) -> Result<Self> {
        let element = element(dtype)?;
        py.detach(|| {
            let stream = float::without_slack(payload.bytes(), element, count.0).to_vec();
            Ok(Self(float::Array::bare(Arc::new(stream) as Storage, element, count.0, bound)?))
        })
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        dtype(self.0.header().element)
    }

    #[getter]
    fn shape(&self) -> Vec<u64> {
        self.0.header().shape.dims().to_vec()
    }

    #[getter]
    fn is_fortran_order(&self) -> bool {
        self.0.header().shape.is_fortran_order()
    }

    #[getter]
    fn bound(&self) -> Option<f64> {
        self.0.promise().map(|promise| promise.bound)
    }

    #[getter]
    fn fill(&self) -> Option<f64> {
        self.0.promise()?.fill
    }

    /// Fills `out` with the first values, in the order in which they are stored.
    fn read_into(&self, py: Python<'_>, mut out: Buffer) -> Result<()> {
        let out = out.bytes_mut()?;
        py.detach(
            || with_element!(self.0.header().element, F => Ok(self.0.read::<F>(0, cast(out)?)?)),
        )
    }

    /// Fills `out` with what a start, stop and step for each axis select, in C order.
    fn select_into(
        &self,
        py: Python<'_>,
        axes: Vec<(i64, Option<i64>, i64)>,
        mut out: Buffer,
    ) -> Result<()> {
        let index = |(start, stop, step)| Index::Range { start: Some(start), stop, step };
        let indices: Vec<_> = axes.into_iter().map(index).collect();
        let part = Selection::new(&self.0.header().shape, &indices).map_err(invalid)?;
        let out = out.bytes_mut()?;
        py.detach(|| {
            with_element!(self.0.header().element, F => {
                Ok(self.0.read_selection::<F>(&part, cast(out)?)?)
            })
        })
    }

    fn write_to(&self, py: Python<'_>, dst: Py<PyAny>, as_npy: bool) -> Result<()> {
        let mut dst = Stream(dst);
        Ok(py.detach(|| {
            if as_npy { self.0.write_npy(&mut dst) } else { self.0.write_raw(&mut dst) }
        })?)
    }

    fn verify(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| self.0.verify())?)
    }
}

fn cast<F: bytemuck::Pod>(out: &mut [u8]) -> Result<&mut [F]> {
    if out.is_empty() {
        return Ok(&mut []);
    }
    try_cast_slice_mut(out).map_err(|_| invalid("the output is not aligned for its values"))
}
