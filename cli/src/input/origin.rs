//! Where an input comes from, and how it is opened.

use std::fmt::Display;
use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use apexz::io::OutputOptions;
use apexz::low_level::io::Signature;
use apexz::low_level::url::{file_name, is_url, redact};

use crate::failure::{About, printable};
use crate::{Failure, Result};

/// Where an input came from.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// What messages call it.
    pub(crate) name: String,
    /// What outputs are named after: for a URL, the last part of its path. `None` for standard input.
    pub(crate) path: Option<PathBuf>,
    /// Those of a regular file.
    pub(crate) metadata: Option<Metadata>,
}

impl Origin {
    /// Looks at `path`, or at standard input for `-`. Unlike opening, that never waits for a pipe.
    pub(crate) fn of(path: &Path) -> Result<Self> {
        let path = (path != "-").then(|| path.to_owned());
        let text = path.as_ref().map_or("standard input".into(), |path| path.to_string_lossy());
        let name = printable(&text);
        let stdin = || as_file(io::stdin())?.metadata();
        let metadata = path.as_ref().map_or_else(stdin, fs::metadata);
        let metadata = metadata.map_err(|error| {
            let why = match &*text {
                url if is_url(url) => {
                    "only apexz get, info, verify and decompress take a URL, for the archive"
                }
                url if url.contains("://") => "a URL must start with http:// or https://",
                _ => return cannot_open(&name, error),
            };
            cannot_open(&printable(redact(&text)), why)
        })?;
        if metadata.is_dir() {
            return Err(cannot_open(&name, "it is a directory"));
        }
        Ok(Self { name, path, metadata: metadata.is_file().then_some(metadata) })
    }

    /// Like [`of`](Self::of) for a compressed file, which may be at a URL.
    pub(crate) fn of_compressed(place: &Path) -> Result<Self> {
        let Some(url) = as_url(place) else { return Self::of(place) };
        Ok(Self { name: printable(redact(url)), path: Some(file_name(url).into()), metadata: None })
    }

    /// Opens `path`, or standard input for `-`.
    pub(super) fn open(path: &Path) -> Result<(Self, File)> {
        let origin = Self::of(path)?;
        let file = origin.path.as_ref().map_or_else(|| as_file(io::stdin()), File::open);
        let file = file.map_err(|error| cannot_open(&origin.name, error))?;
        let metadata = file.metadata().ok().filter(Metadata::is_file);
        Ok((Self { metadata, ..origin }, file))
    }

    /// The options for a file that is made from this one, as the drop-in commands want them.
    pub(crate) fn output_options(&self) -> OutputOptions {
        OutputOptions::new().source(self.metadata.as_ref()).overwrite(true)
    }
}

pub(super) fn as_url(place: &Path) -> Option<&str> {
    place.to_str().filter(|text| is_url(text))
}

fn cannot_open(name: &str, why: impl Display) -> Failure {
    Failure::usage(format!("cannot open {name}: {why}"))
}

/// A standard stream as a file, without the locks and line buffers that bulk data does not want.
#[cfg(unix)]
pub(crate) fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// A standard stream as a file, without the locks and line buffers that bulk data does not want.
#[cfg(windows)]
pub(crate) fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// A reader whose first bytes have been looked at, and put back.
pub(super) type Peeked<R> = io::Chain<Cursor<Vec<u8>>, R>;

/// Takes the bytes that tell a file's format.
pub(super) fn head_of(input: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(Signature::HEAD_LEN as u64).read_to_end(&mut head).about(name).map(|_| head)
}
