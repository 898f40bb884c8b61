//! The array that `compress` and `bench` read. The encoder may need it more than once.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use apexz::ReadAt;
use apexz::float::npy;
use indicatif::ProgressBar;

use crate::args::CodecArgs;
use crate::failure::{About, say};
use crate::{Result, input};

/// An original that can be read at offsets. A pipe or gzip data is copied to a temporary file first.
pub(super) struct Original {
    pub(super) name: String,
    pub(super) file: File,
    /// Its path, without the ending of gzip data that has been unpacked.
    path: PathBuf,
}

impl Original {
    pub(super) fn new(stream: input::Original, args: &CodecArgs, is_quiet: bool) -> Result<Self> {
        let (name, path) = (stream.origin.name.clone(), stream.origin.path.clone());
        if stream.is_packed && !is_quiet {
            say(format_args!("apexz: {name} looks like gzip data: --gunzip unpacks it first"));
        }
        let file = match &path {
            Some(path) if stream.size.is_some() => File::open(path).about(&name)?,
            _ => apexz::spill::to_file(stream).about(&name)?,
        };
        let path = path.unwrap_or_default();
        Ok(Self { name, file, path: if args.gunzip { path.with_extension("") } else { path } })
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.file.size().about(&self.name)
    }

    pub(super) fn is_npy(&self) -> bool {
        let mut head = [0; npy::MAGIC.len()];
        self.ends_in("npy") || self.file.read_exact_at(&mut head, 0).is_ok() && head == npy::MAGIC
    }

    pub(super) fn ends_in(&self, ending: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    }
}

/// A file whose reads move a progress bar.
pub(super) struct Metered<'a> {
    pub(super) file: &'a File,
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
