//! The files that commands read: originals as streams, compressed files at offsets.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use apexz::input::read_full;
use apexz::{Codec, ReadAt};

use crate::failure::About;
use crate::gunzip::Gunzip;
use crate::{Failure, Result};

const GZIP_MAGIC: [u8; 3] = [0x1F, 0x8B, 0x08];

/// Where an input came from.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// What messages call it.
    pub(crate) name: String,
    /// `None` for standard input.
    pub(crate) path: Option<PathBuf>,
    /// Those of a regular file.
    pub(crate) metadata: Option<std::fs::Metadata>,
}

/// Opens `path`, or standard input for `-`.
fn open(path: &Path) -> Result<(Origin, File)> {
    let path = (path != "-").then(|| path.to_owned());
    let name = path.as_ref().map_or("standard input".into(), |path| path.display().to_string());
    let cannot = |why: &dyn std::fmt::Display| Failure::usage(format!("cannot open {name}: {why}"));
    let file =
        path.as_ref().map_or_else(|| as_file(io::stdin()), File::open).map_err(|e| cannot(&e))?;
    let metadata = file.metadata().ok();
    if metadata.as_ref().is_some_and(|metadata| metadata.is_dir()) {
        return Err(cannot(&"it is a directory"));
    }
    Ok((Origin { name, path, metadata: metadata.filter(|metadata| metadata.is_file()) }, file))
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

/// An original, read from front to back.
pub(crate) struct Original {
    pub(crate) origin: Origin,
    /// The bytes that reading will give, if that is known.
    pub(crate) size: Option<u64>,
    /// Whether it is gzip data that is not being unpacked.
    pub(crate) is_packed: bool,
    reader: Box<dyn Read + Send>,
}

impl Original {
    pub(crate) fn open(path: &Path, gunzip: bool) -> Result<Self> {
        let (origin, mut file) = open(path)?;
        let start = file.stream_position().unwrap_or(0);
        let size = origin.metadata.as_ref().map(|metadata| metadata.len().saturating_sub(start));
        let mut head = vec![0; GZIP_MAGIC.len()];
        let len = read_full(&mut file, &mut head).about(&origin.name)?;
        head.truncate(len);
        let is_gzip = head == GZIP_MAGIC;
        let reader = Cursor::new(head).chain(file);
        match (gunzip, is_gzip) {
            (false, is_packed) => Ok(Self { origin, size, is_packed, reader: Box::new(reader) }),
            (true, true) => {
                let reader = Box::new(Gunzip::new(reader));
                Ok(Self { origin, size: None, is_packed: false, reader })
            }
            (true, false) => {
                Err(Failure::usage(format!("{} is not gzip data: drop --gunzip", origin.name)))
            }
        }
    }

    /// All that is left of it.
    pub(crate) fn read_all(&mut self) -> Result<Vec<u8>> {
        let mut data = Vec::new();
        let reserved =
            data.try_reserve_exact(self.size.unwrap_or(0) as usize).map_err(io::Error::from);
        reserved.and_then(|()| self.reader.read_to_end(&mut data)).about(&self.origin.name)?;
        Ok(data)
    }
}

impl Read for Original {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buf)
    }
}

/// A compressed file that can be read at offsets. A pipe is copied to a temporary file first.
pub(crate) struct Stored {
    pub(crate) origin: Origin,
    pub(crate) file: File,
}

impl Stored {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (origin, mut file) = open(path)?;
        if origin.metadata.is_some() && file.stream_position().is_ok_and(|start| start == 0) {
            return Ok(Self { origin, file });
        }
        // Foreign data is refused at its first bytes, not after an endless pipe has filled the disk.
        let mut head = [0; 8];
        let len = read_full(&mut file, &mut head).about(&origin.name)?;
        codec_of(&head[..len], &origin.name)?;
        let file = apexz::spill::to_file(head[..len].chain(file)).about(&origin.name)?;
        Ok(Self { origin, file })
    }

    pub(crate) fn codec(&self) -> Result<Codec> {
        let name = &self.origin.name;
        let head = &mut [0; 8][..self.file.size().about(name)?.min(8) as usize];
        self.file.read_exact_at(head, 0).about(name)?;
        codec_of(head, name)
    }
}

fn codec_of(head: &[u8], name: &str) -> Result<Codec> {
    Codec::detect(head).ok_or_else(|| {
        let what = match head {
            [] => "the file is empty",
            _ if head.starts_with(&GZIP_MAGIC) => "this is gzip data, not an .aet or .fsz file",
            _ => "not an .aet or .fsz file",
        };
        Failure::Damage(format!("{name}: {what}"))
    })
}
