//! The files that commands read: originals as streams, compressed files at offsets.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use apexz::float::Array;
use apexz::io::{InputFile, OutputOptions, Signature};
use apexz::lossless::Archive;
use apexz::low_level::Container;
use apexz::{ReadAt, ReadOptions};

use crate::failure::{About, printable, warn};
use crate::gunzip::Gunzip;
use crate::{Failure, Result};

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

impl Origin {
    /// The options for a file that is made from this one, as the drop-in commands want them.
    pub(crate) fn output_options(&self) -> OutputOptions {
        OutputOptions::new().source(self.metadata.as_ref()).overwrite(true)
    }
}

/// Opens `path`, or standard input for `-`.
fn open(path: &Path) -> Result<(Origin, File)> {
    let path = (path != "-").then(|| path.to_owned());
    let name = path.as_ref().map_or("standard input".into(), |path| printable(path.display()));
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
    /// The format of those bytes, if it is a known one.
    pub(crate) signature: Option<Signature>,
    reader: Peeked<Content>,
}

/// A reader whose first bytes have been looked at, and put back.
type Peeked<R> = io::Chain<Cursor<Vec<u8>>, R>;

enum Content {
    Plain(InputFile),
    Unpacked(Box<Gunzip<Peeked<Content>>>),
}

fn head_of(input: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(Signature::HEAD_LEN as u64).read_to_end(&mut head).about(name).map(|_| head)
}

fn peek(mut content: Content, name: &str) -> Result<(Option<Signature>, Peeked<Content>)> {
    let head = head_of(&mut content, name)?;
    Ok((Signature::detect(&head), Cursor::new(head).chain(content)))
}

impl Original {
    pub(crate) fn open(path: &Path, gunzip: bool) -> Result<Self> {
        let (origin, file) = open(path)?;
        let (name, file) = (&origin.name, InputFile::new(file).about(&origin.name)?);
        // The files of /proc have content, but no size.
        let size = file.metadata().and_then(|_| file.size().ok()).filter(|&size| size > 0);
        let (signature, reader) = peek(Content::Plain(file), name)?;
        let original = Self { origin, size, signature, reader };
        match (gunzip, signature) {
            (false, _) => Ok(original),
            (true, Some(Signature::Gzip)) => original.unpacked(),
            (true, _) => Err(Failure::usage(format!(
                "{} is not gzip data: drop --gunzip",
                original.origin.name
            ))),
        }
    }

    /// What it holds if it is gzip data, and else itself.
    pub(crate) fn unpacked(self) -> Result<Self> {
        if self.signature != Some(Signature::Gzip) {
            return Ok(self);
        }
        let content = Content::Unpacked(Box::new(Gunzip::new(self.reader)));
        let (signature, reader) = peek(content, &self.origin.name)?;
        Ok(Self { origin: self.origin, size: None, signature, reader })
    }

    /// Its first bytes.
    pub(crate) fn head(&self) -> &[u8] {
        self.reader.get_ref().0.get_ref()
    }

    /// What to tell the user if it is compressed already.
    pub(crate) fn hint(&self) -> Option<String> {
        let signature = self.signature.filter(|signature| signature.is_compressed())?;
        Some(format!(
            "{} is {signature}, which hardly shrinks: {}",
            self.origin.name,
            advice(signature)
        ))
    }

    /// Refuses to read it as raw floats if it is something else. `flag` says that it is not.
    pub(crate) fn require_raw(&self, flag: &str) -> Result<()> {
        let Some(signature) = self.signature else { return Ok(()) };
        let (name, advice) = (&self.origin.name, advice(signature));
        Err(Failure::usage(format!(
            "{name} is {signature}, not raw floats: {advice} ({flag} reads it as raw all the same)"
        )))
    }

    /// Its bytes, to be read at offsets. A pipe or gzip data is copied to a temporary file first.
    pub(crate) fn into_storage(self) -> Result<Box<dyn ReadAt>> {
        match (self.size, self.reader.into_inner()) {
            (Some(_), (_, Content::Plain(file))) => Ok(Box::new(file)),
            (_, (head, rest)) => {
                Ok(Box::new(apexz::io::spool(head.chain(rest)).about(&self.origin.name)?))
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

impl Read for Content {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.read(buf),
            Self::Unpacked(gzip) => gzip.read(buf),
        }
    }
}

fn advice(signature: Signature) -> &'static str {
    match signature {
        Signature::Gzip => "apexz compress --gunzip unpacks it first",
        _ => signature.float_advice(),
    }
}

/// A compressed file that can be read at offsets. A pipe is copied to a temporary file first.
pub(crate) struct Stored {
    pub(crate) origin: Origin,
    file: File,
}

impl Stored {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (origin, mut file) = open(path)?;
        if origin.metadata.is_some() && file.stream_position().is_ok_and(|start| start == 0) {
            return Ok(Self { origin, file });
        }
        // Foreign data is refused at its first bytes, not after an endless pipe has filled the disk.
        let head = head_of(&mut file, &origin.name)?;
        container_of(&head, &origin.name)?;
        let file = apexz::io::spool(head.as_slice().chain(file)).about(&origin.name)?;
        Ok(Self { origin, file })
    }

    /// Opens it as an archive, and warns of what is odd about it.
    pub(crate) fn archive(&self, options: &ReadOptions) -> Result<Archive> {
        let name = &self.origin.name;
        let archive =
            Archive::with_options(self.file.try_clone().about(name)?, options).about(name)?;
        warn(name, archive.warning());
        Ok(archive)
    }

    /// Opens it as an array, and warns of what is odd about it.
    pub(crate) fn array(&self, options: &ReadOptions) -> Result<Array> {
        let name = &self.origin.name;
        let array = Array::with_options(self.file.try_clone().about(name)?, options).about(name)?;
        warn(name, array.warning());
        Ok(array)
    }

    pub(crate) fn size(&self) -> Result<u64> {
        self.file.size().about(&self.origin.name)
    }

    pub(crate) fn container(&self) -> Result<Container> {
        let name = &self.origin.name;
        let head = &mut [0; 8][..self.size()?.min(8) as usize];
        self.file.read_exact_at(head, 0).about(name)?;
        container_of(head, name)
    }
}

fn container_of(head: &[u8], name: &str) -> Result<Container> {
    Container::detect(head).ok_or_else(|| {
        let what = match Signature::detect(head) {
            _ if head.is_empty() => "the file is empty".into(),
            Some(signature) => format!("this is {signature}, not an .aet or .fsz file"),
            None => "not an .aet or .fsz file".into(),
        };
        Failure::damage(format!("{name}: {what}"))
    })
}
