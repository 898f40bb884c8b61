//! An open array in either container, for bindings that hand over untyped memory.

use std::io::Write;
use std::sync::Arc;

use apexz_core::dense::field::{FloatType, Header, Value};
use apexz_core::float::{Selection, Shape};
use apexz_core::low_level::dense::field::{header, to_native};
use apexz_core::low_level::{Container, check_range};

use super::array::{Array, Contents};
use super::options::Model;
use crate::archive::Archive;
use crate::float::element::with_element;
use crate::io::signature::Signature;
use crate::{DecodeError, Error, ReadAt, ReadOptions, Result, Salvage, float};

/// An open `.fsz` file, or a field with its archive.
#[derive(Debug)]
pub struct AnyArray<R>(Inner<R>);

#[derive(Debug)]
enum Inner<R> {
    Float(Box<float::Array<R>>),
    Field(Arc<Archive<R>>, Box<Contents>),
}

/// Evaluates `$body` with `$V` standing for what values of this type are handed over as.
macro_rules! with_value {
    ($element:expr, $V:ident => $body:expr) => {
        match $element {
            FloatType::F16 | FloatType::Bf16 => with_value!(@ $V = u16, $body),
            FloatType::F32 => with_value!(@ $V = f32, $body),
            FloatType::F64 => with_value!(@ $V = f64, $body),
        }
    };
    (@ $V:ident = $type:ty, $body:expr) => {{
        type $V = $type;
        $body
    }};
}

impl<R> From<float::Array<R>> for AnyArray<R> {
    fn from(array: float::Array<R>) -> Self {
        Self(Inner::Float(array.into()))
    }
}

impl<R: ReadAt> AnyArray<R> {
    /// Opens whichever `input` is.
    pub fn open(input: R, options: &ReadOptions) -> Result<Self> {
        let mut head = [0; Signature::HEAD_LEN];
        let head = &mut head
            [..input.size().map_err(Error::Read)?.min(Signature::HEAD_LEN as u64) as usize];
        input.read_exact_at(head, 0).map_err(Error::Read)?;
        if Container::detect(head) != Some(Container::Dense) {
            return float::Array::with_options(input, options).map(Self::from);
        }
        Ok(Self::of(Archive::with_options(input, options)?.into())?.ok_or(DecodeError::NotField)?)
    }

    /// The original of `archive`, if that is one field.
    pub fn of(archive: Arc<Archive<R>>) -> Result<Option<Self>> {
        Ok(Contents::of(&archive)?.map(|contents| Self(Inner::Field(archive, contents.into()))))
    }

    fn with<T>(
        &self,
        float: impl FnOnce(&float::Array<R>) -> T,
        field: impl FnOnce(&Archive<R>, Array<'_, R>) -> T,
    ) -> T {
        match &self.0 {
            Inner::Float(array) => float(array),
            Inner::Field(archive, contents) => field(archive, Array::new(archive, contents)),
        }
    }

    /// The type and the shape.
    pub fn header(&self) -> Header {
        let of = |it: &float::Header| header(it.element.into(), it.shape, it.big_endian);
        self.with(|array| of(array.header()), |_, array| *array.header())
    }

    /// The same values with this `shape`, if it has as many and this is an `.fsz` file.
    pub fn reshaped(&self, shape: Shape) -> Option<Self>
    where
        R: Clone,
    {
        self.with(|array| array.clone().reshaped(shape).map(Self::from), |_, _| None)
    }

    /// The length of a field's tiles along each axis, in the order in which the axes are stored.
    ///
    /// An axis that is joined to the next has 0, and the last of them has the length in all of them.
    pub fn tile_extents(&self) -> Option<Vec<u32>> {
        self.model().map(|model| model.0.0.extents.clone())
    }

    /// The error that no value exceeds, if one is guaranteed.
    pub fn max_error(&self) -> Option<f64> {
        self.with(|array| Some(array.promise()?.bound), |_, array| array.promise()?.max_error)
    }

    /// The bound that an `.fsz` file was coded with, which is all that one of FSZ's own says.
    pub fn stored_bound(&self) -> Option<f64> {
        self.with(|array| Some(array.header().stored_bound), |_, _| None)
    }

    /// The declared fill value.
    pub fn fill(&self) -> Option<f64> {
        self.with(|array| array.promise()?.fill, |_, array| array.promise()?.fill)
    }

    /// The model of a field.
    pub fn model(&self) -> Option<Model> {
        self.with(|_| None, |_, array| array.model())
    }

    /// Whether reads are checked against checksums.
    pub fn is_verified(&self) -> bool {
        self.with(|array| array.promise().is_some(), |archive, _| archive.is_verified())
    }

    /// What a user should be told about this file, although it opened.
    pub fn warning(&self) -> Option<String> {
        self.with(float::Array::warning, |archive, _| archive.warning())
    }

    /// Refuses a request for so many values, before anything is allocated for them.
    pub fn check_request(&self, count: u64) -> Result<()> {
        let bytes = count.saturating_mul(self.header().element.size() as u64);
        self.with(|array| array.checked_len(count), |archive, _| archive.checked_len(bytes))
            .map(drop)
    }

    /// Fills `out` with the values from number `start` on, in the order in which they are stored.
    pub fn read(&self, start: u64, out: &mut [u8]) -> Result<()> {
        let Header { element, shape, .. } = self.header();
        let (archive, array) = match &self.0 {
            Inner::Float(array) => {
                return with_element!(array.header().element, F => array.read::<F>(start, typed(out)?));
            }
            Inner::Field(archive, contents) => (archive, Array::new(archive, contents)),
        };
        with_value!(element, V => {
            let out = typed::<V>(out)?;
            check_range(start, out.len() as u64, shape.len())?;
            if out.len() as u64 == shape.len() {
                return array.read_all(out);
            }
            archive.read_at(bytemuck::cast_slice_mut(out), start * size_of::<V>() as u64).map(|()| to_native(out))
        })
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection(&self, selection: &Selection, out: &mut [u8]) -> Result<()> {
        match &self.0 {
            Inner::Float(array) => {
                with_element!(array.header().element, F => array.read_selection::<F>(selection, typed(out)?))
            }
            Inner::Field(archive, contents) => {
                with_value!(self.header().element, V => Array::new(archive, contents).read_selection::<V>(selection, typed(out)?))
            }
        }
    }

    /// Writes all the values, as a `.npy` file or else raw and little-endian.
    pub fn write_to(&self, out: &mut (dyn Write + Send), as_npy: bool) -> Result<()> {
        match (&self.0, as_npy) {
            (Inner::Float(array), true) => array.write_npy(out),
            (Inner::Float(array), false) => array.write_raw(out),
            (Inner::Field(archive, contents), true) => Array::new(archive, contents).write_npy(out),
            (Inner::Field(archive, _), false) => archive.decompress_to(out),
        }
    }

    /// The same for all that can be read of a damaged file.
    pub fn salvage_to(&self, out: &mut (dyn Write + Send), as_npy: bool) -> Result<Salvage> {
        match &self.0 {
            Inner::Float(array) => array.salvage_to(out, as_npy),
            Inner::Field(archive, contents) => {
                Array::new(archive, contents).salvage_to(out, as_npy)
            }
        }
    }

    /// Checks every byte that can be checked.
    pub fn verify(&self) -> Result<()> {
        self.with(float::Array::verify, |archive, _| archive.verify())
    }
}

fn typed<V: Value>(out: &mut [u8]) -> Result<&mut [V]> {
    if out.is_empty() {
        return Ok(&mut []);
    }
    bytemuck::try_cast_slice_mut(out)
        .map_err(|_| Error::Invalid("the output is not aligned for its values".into()))
}
