//! The array that `compress` and `bench` read. The encoder may need it more than once.

use std::io;
use std::path::PathBuf;

use apexz::ReadAt;
use apexz::io::Signature;
use indicatif::ProgressBar;

use crate::args::CodecArgs;
use crate::failure::About;
use crate::{Result, input};

/// An original that can be read at offsets.
pub(super) struct Original {
    pub(super) name: String,
    pub(super) file: Box<dyn ReadAt>,
    pub(super) is_npy: bool,
    /// Its path, without the ending of gzip data that has been unpacked.
    path: PathBuf,
}

impl Original {
    pub(super) fn new(stream: input::Original, args: &CodecArgs) -> Result<Self> {
        let (name, path) = (stream.origin.name.clone(), stream.origin.path.clone());
        let path = path.unwrap_or_default();
        let path = if args.gunzip { path.with_extension("") } else { path };
        let is_npy = stream.signature == Some(Signature::Npy) || super::is_npy(&path);
        if !is_npy && args.float.element.is_none() {
            stream.require_raw("--type")?;
        }
        Ok(Self { name, file: stream.into_storage()?, is_npy, path })
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.file.size().about(&self.name)
    }

    pub(super) fn ends_in(&self, ending: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    }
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
