//! The array that `compress` and `bench` read. The encoder may need it more than once.

use std::io;
use std::path::{Path, PathBuf};

use apexz::ReadAt;
use apexz::float::{ElementType, Input};
use apexz::io::Signature;
use indicatif::ProgressBar;

use crate::args::CodecArgs;
use crate::args::float::CompressArgs;
use crate::failure::About;
use crate::{Failure, Result, input};

/// An original that can be read at offsets.
pub(super) struct Original {
    pub(super) name: String,
    pub(super) file: Box<dyn ReadAt>,
    is_npy: bool,
    /// Its path, without the ending of gzip data that has been unpacked.
    path: PathBuf,
}

impl Original {
    pub(super) fn new(stream: input::Original, args: &CodecArgs) -> Result<Self> {
        let (name, path) = (stream.origin.name.clone(), stream.origin.path.clone());
        let path = path.unwrap_or_default();
        let path = if args.gunzip { path.with_extension("") } else { path };
        let is_npy = stream.signature == Some(Signature::Npy) || is_npy(&path);
        if !is_npy && args.float.element.is_none() {
            stream.require_raw("--type")?;
        }
        Ok(Self { name, file: stream.into_storage()?, is_npy, path })
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.file.size().about(&self.name)
    }

    /// Whether nothing but the default says what type its values have.
    pub(super) fn is_type_guessed(&self, args: &CompressArgs) -> bool {
        let is_named = self.ends_in("f32") || self.ends_in("f64") || self.is_npy;
        !is_named && args.element.is_none() && args.dims.is_none()
    }

    /// The array in `file`, which holds its bytes.
    pub(super) fn input<'a>(&self, file: &'a dyn ReadAt, args: &CompressArgs) -> Result<Input<'a>> {
        let name = &self.name;
        if !self.is_npy {
            let by_name = if self.ends_in("f64") { ElementType::F64 } else { ElementType::F32 };
            let input = Input::raw(file, args.element.unwrap_or(by_name)).about(name)?;
            return args.dims.as_ref().map_or(Ok(input), |dims| input.dims(dims)).about(name);
        }
        let input = Input::npy(file).about(name)?;
        let (element, shape) = (input.element(), input.shape());
        let is_other_shape = args.dims.as_ref().is_some_and(|dims| dims != shape.dims());
        if is_other_shape || args.element.is_some_and(|wanted| wanted != element) {
            let what = format!("{element} values with dims {shape}");
            return Err(Failure::usage(format!("{name} holds {what}: drop --type and --dims")));
        }
        Ok(input)
    }

    fn ends_in(&self, ending: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    }
}

pub(super) fn is_npy(path: &Path) -> bool {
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
