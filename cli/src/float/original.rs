//! The array that `compress` and `bench` read. The encoder may need it more than once.

use std::io;
use std::path::{Path, PathBuf};

use apexz::ReadAt;
use apexz::dense::field::{self, FloatType};
use apexz::float::{Input, Shape};
use apexz::low_level::dense::tensors::Layout;
use apexz::low_level::io::Signature;
use indicatif::ProgressBar;

use crate::args::float::{CompressArgs, dims};
use crate::failure::About;
use crate::{Failure, Result, input};

/// An original that can be read at offsets.
pub(super) struct Original {
    pub(super) name: String,
    pub(super) file: Box<dyn ReadAt>,
    pub(super) is_npy: bool,
    /// Its path, without the ending of gzip data that has been unpacked.
    path: PathBuf,
}

impl Original {
    pub(super) fn new(stream: input::Original, is_gzip: bool, args: &CompressArgs) -> Result<Self> {
        let (name, path) = (stream.origin.name.clone(), stream.origin.path.clone());
        let path = path.unwrap_or_default();
        let path = if is_gzip { path.with_extension("") } else { path };
        let is_npy = stream.signature == Some(Signature::Npy) || is_npy(&path);
        if !is_npy && args.element.is_none() {
            stream.require_raw("--type")?;
        }
        let is_like_tensors = stream.signature == Some(Signature::Safetensors);
        let file = stream.into_storage()?;
        // Raw values may start like safetensors by chance, but never have a whole header.
        if is_like_tensors && Layout::is_sound(&*file).about(&name)? {
            return Err(has_own_shapes(&name));
        }
        Ok(Self { name, file, is_npy, path })
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.file.size().about(&self.name)
    }

    /// Whether nothing but the default says what type its values have.
    pub(super) fn is_type_guessed(&self, args: &CompressArgs) -> bool {
        let is_named = named_type(&self.path).is_some() || self.is_npy;
        !is_named && args.element.is_none() && args.dims.is_none()
    }

    /// The shape of `len` values that ends its name, as in `wind_73x144.f32`.
    pub(super) fn named_dims(&self, len: u64) -> Option<&str> {
        let text = self.path.file_stem()?.to_str()?.rsplit(['_', '-', '.']).next()?;
        let shape = Shape::new(&dims(text).ok()?)?;
        (shape.len() == len && shape.dims().len() > 1).then_some(text)
    }

    /// The array in `file`, which holds its bytes.
    pub(super) fn input<'a>(&self, file: &'a dyn ReadAt, args: &CompressArgs) -> Result<Input<'a>> {
        Input::try_from(self.any_input(file, args)?).about(&self.name)
    }

    /// The same, for `.apz`, which has more types.
    pub(super) fn any_input<'a>(
        &self,
        file: &'a dyn ReadAt,
        args: &CompressArgs,
    ) -> Result<field::Input<'a>> {
        let name = &self.name;
        if !self.is_npy {
            let element = args.element.or(named_type(&self.path)).unwrap_or(FloatType::F32);
            let input = field::Input::raw(file, element).about(name)?;
            return args.dims.as_ref().map_or(Ok(input), |dims| input.dims(dims)).about(name);
        }
        let input = field::Input::npy(file).about(name)?;
        let (element, shape) = (input.element(), input.shape());
        let is_other_shape = args.dims.as_ref().is_some_and(|dims| dims != shape.dims());
        if is_other_shape || args.element.is_some_and(|wanted| wanted != element) {
            let what = format!("{element} values with dims {shape}");
            return Err(Failure::usage(format!("{name} holds {what}: drop --type and --dims")));
        }
        Ok(input)
    }
}

pub(super) fn has_own_shapes(name: &str) -> Failure {
    Failure::usage(format!("{name} has types and shapes of its own: drop --type and --dims"))
}

/// The type of the raw values that a file of this name holds.
pub(super) fn named_type(path: &Path) -> Option<FloatType> {
    FloatType::from_name(path.extension()?.to_str()?)
}

pub(crate) fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}

/// A file whose reads move a progress bar.
pub(super) struct Metered<'a> {
    pub(super) file: &'a dyn ReadAt,
    pub(super) bar: ProgressBar,
}

impl ReadAt for Metered<'_> {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.bar.inc(buf.len() as u64);
        self.file.read_exact_at(buf, offset)
    }
}
