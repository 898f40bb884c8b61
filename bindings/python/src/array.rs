//! The error-bounded codec.

use std::sync::Arc;

use apexz::dense::field::FloatType;
use apexz::float::{self, ElementType, Index, Input, Mode, Selection, Shape, SuspectedFill};
use apexz::low_level::dense::AnyArray;
use apexz::low_level::float::OptionsExt;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{Count, Result, invalid};
use crate::files::{Output, Salvaged, salvaged};
use crate::interrupt::detached;
use crate::io::{ReadOptions, Source, Storage};
use crate::memory::{Buffer, bytes_of};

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

pub fn dtype(element: impl Into<FloatType>) -> &'static str {
    match element.into() {
        FloatType::F16 => "float16",
        FloatType::Bf16 => "bfloat16",
        FloatType::F32 => "float32",
        FloatType::F64 => "float64",
    }
}

#[pyclass(frozen, module = "apexz._native")]
pub struct FloatOptions {
    pub options: float::Options,
    mode: Mode,
}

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
        Ok(Self { options, mode })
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
            Ok(float::compress_with_summary(input(src, dtype, shape)?, &self.options)?)
        })?;
        Ok((bytes_of(py, &file)?, self.warnings(summary.suspected_fill)))
    }

    /// Returns the number of values, the bytes of the payload and the warnings.
    fn compress_to(
        &self,
        py: Python<'_>,
        src: &Source,
        dtype: Option<&str>,
        shape: Option<Dims>,
        dst: &mut Output,
    ) -> Result<(u64, u64, Vec<String>)> {
        let float::Summary { header, suspected_fill, .. } = detached(py, || -> Result<_> {
            let input = input(src, dtype, shape)?;
            Ok(match dst.new_file() {
                Some(file) => float::compress_to_file(input, &self.options, file)?,
                None => float::compress_to_writer(input, &self.options, dst)?,
            })
        })?;
        Ok((header.shape.len(), header.payload_len, self.warnings(suspected_fill)))
    }
}

impl FloatOptions {
    pub fn warnings(&self, suspected: Option<SuspectedFill>) -> Vec<String> {
        // FSZ's own interface has no such argument.
        let call = if self.mode == Mode::Strict { "" } else { " to apexz.compress_array" };
        fill_warnings(suspected, call)
    }
}

/// What to say of a fill value that was not passed to `call`.
pub fn fill_warnings(suspected: Option<SuspectedFill>, call: &str) -> Vec<String> {
    Vec::from_iter(suspected.map(|fill| format!("{fill}: pass fill={:?}{call}", fill.value)))
}

pub type Dims = Vec<Count>;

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
pub struct Array(pub AnyArray<Storage>);

/// A start, a stop and a step for each axis.
pub type Axes = Vec<(i64, Option<i64>, i64)>;

impl Array {
    pub fn selection(&self, axes: Axes) -> Result<Selection> {
        let index = |(start, stop, step)| Index::Range { start: Some(start), stop, step };
        let indices: Vec<_> = axes.into_iter().map(index).collect();
        Selection::new(&self.0.header().shape, &indices).map_err(invalid)
    }
}

#[pymethods]
impl Array {
    #[new]
    fn new(py: Python<'_>, source: &Source, options: &ReadOptions) -> Result<Self> {
        detached(py, || AnyArray::open(source.0.clone(), &options.0)).map(Self)
    }

    fn warnings(&self, py: Python<'_>) -> Result<Vec<String>> {
        detached(py, || Result::Ok(Vec::from_iter(self.0.warning())))
    }

    /// Refuses so many values before anything is allocated for them.
    fn check_request(&self, py: Python<'_>, count: Count) -> Result<()> {
        let check = || Ok(self.0.check_request(count.0)?);
        // Only a large count makes the check decode, and taking the GIL back can be slow.
        if count.0 <= 1 << 17 { check() } else { detached(py, check) }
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
        detached(py, || -> Result<_> {
            let (used, mut stream) =
                (apexz::low_level::float::without_slack(payload.bytes(), element, count.0), vec![]);
            stream.try_reserve_exact(used.len()).map_err(|_| PyMemoryError::new_err(()))?;
            stream.extend_from_slice(used);
            Ok(Self(
                float::Array::bare(Arc::new(stream) as Storage, element, count.0, bound)?.into(),
            ))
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

    /// See [`AnyArray::tile_extents`].
    #[getter]
    fn tile_extents(&self) -> Option<Vec<u32>> {
        self.0.tile_extents()
    }

    /// The same values with this shape, if it has as many and this is an `.fsz` file.
    fn reshaped(&self, shape: Vec<u64>) -> Option<Self> {
        self.0.reshaped(Shape::new(&shape)?).map(Self)
    }

    #[getter]
    fn is_fortran_order(&self) -> bool {
        self.0.header().shape.is_fortran_order()
    }

    #[getter]
    fn is_big_endian(&self) -> bool {
        self.0.header().big_endian
    }

    #[getter]
    fn bound(&self) -> Option<f64> {
        self.0.max_error()
    }

    #[getter]
    fn fill(&self) -> Option<f64> {
        self.0.fill()
    }

    /// Fills `out` with the first values, in the order in which they are stored.
    fn read_into(&self, py: Python<'_>, mut out: Buffer) -> Result<()> {
        let out = out.bytes_mut()?;
        detached(py, || self.0.read(0, out))
    }

    /// Fills `out` with what a start, stop and step for each axis select, in C order.
    fn select_into(&self, py: Python<'_>, axes: Axes, mut out: Buffer) -> Result<()> {
        let (part, out) = (self.selection(axes)?, out.bytes_mut()?);
        detached(py, || self.0.read_selection(&part, out))
    }

    fn write_to(
        &self,
        py: Python<'_>,
        dst: &mut Output,
        salvage: bool,
        as_npy: bool,
    ) -> Result<Option<Salvaged>> {
        detached(py, || match salvage {
            true => self.0.salvage_to(dst, as_npy).map(salvaged).map(Some),
            false => self.0.write_to(dst, as_npy).map(|()| None),
        })
    }

    fn verify(&self, py: Python<'_>) -> Result<()> {
        detached(py, || self.0.verify())
    }
}
