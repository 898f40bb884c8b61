//! The files that are compressed, and what they may come wrapped in.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use apexz::ReadAt;
use apexz::io::InputFile;
use apexz::lossless::Reader;
use apexz::low_level::Container;
use apexz::low_level::io::{Signature, spool};

use super::compressed::{Storage, Stored};
use super::origin::{Origin, Peeked, head_of};
use crate::args::Limit;
use crate::failure::About;
use crate::gunzip::Gunzip;
use crate::{Failure, Result};

/// What an input is unpacked from before it is compressed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wrapping {
    None,
    Gzip,
    /// gzip if that is what the input is, and else nothing.
    MaybeGzip,
    /// An `.aet` archive, which may ask for this much memory.
    Lossless(Limit),
}

impl Wrapping {
    pub(crate) fn gzip_if(is_gzip: bool) -> Self {
        if is_gzip { Self::Gzip } else { Self::None }
    }

    /// `path` without the ending that stands for this wrapping.
    pub(crate) fn strip(self, path: &Path) -> PathBuf {
        let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
        let is_own = match self {
            Self::None => false,
            Self::Gzip | Self::MaybeGzip => {
                Signature::of_extension(ending) == Some(Signature::Gzip)
            }
            Self::Lossless(_) => matches!(ending, "aet" | "axf"),
        };
        if is_own { path.with_extension("") } else { path.to_owned() }
    }

    /// The name of what the file at `path` holds: as gzip has it, `x.tgz` holds `x.tar`.
    pub(crate) fn name_inside(self, path: &Path) -> PathBuf {
        let is_tar = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("tgz"));
        match self {
            Self::Gzip | Self::MaybeGzip if is_tar => path.with_extension("tar"),
            _ => self.strip(path),
        }
    }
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

enum Content {
    Plain(InputFile),
    Unpacked(Box<Gunzip<Peeked<Content>>>),
    Decoded(Box<Reader<Storage>>),
}

fn peek(mut content: Content, name: &str) -> Result<(Option<Signature>, Peeked<Content>)> {
    let head = head_of(&mut content, name)?;
    Ok((Signature::detect(&head), Cursor::new(head).chain(content)))
}

impl Original {
    pub(crate) fn open(path: &Path, gunzip: bool) -> Result<Self> {
        let (origin, file) = Origin::open(path)?;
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

    /// Opens what the file at `path` holds inside its `wrapping`.
    pub(crate) fn unwrapped(path: &Path, wrapping: Wrapping) -> Result<Self> {
        match wrapping {
            Wrapping::None => Self::open(path, false),
            Wrapping::Gzip => Self::open(path, true),
            Wrapping::MaybeGzip => Self::open(path, false)?.unpacked(),
            Wrapping::Lossless(limit) => Self::decoded(Stored::open(path)?, limit),
        }
    }

    fn decoded(stored: Stored, limit: Limit) -> Result<Self> {
        let name = &stored.origin.name;
        if stored.container()? != Container::Lossless {
            return Err(Failure::usage(format!("{name} is no .aet archive: drop --convert")));
        }
        let archive = stored.archive(&limit.read_options())?;
        let size = Some(archive.size());
        let (signature, reader) = peek(Content::Decoded(Box::new(Reader::new(archive))), name)?;
        Ok(Self { origin: stored.origin, size, signature, reader })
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
        let advice = match Container::detect(self.head()) {
            Some(Container::Lossless) => "unpack it first, or let apexz --convert make it .apz",
            _ => advice(signature),
        };
        Some(format!("{} is {signature}, which hardly shrinks: {advice}", self.origin.name))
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
            (_, (head, rest)) => Ok(Box::new(spool(head.chain(rest)).about(&self.origin.name)?)),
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
            Self::Decoded(archive) => archive.read(buf),
        }
    }
}

fn advice(signature: Signature) -> &'static str {
    match signature {
        Signature::Gzip => "apexz compress --gunzip unpacks it first",
        _ => signature.float_advice(),
    }
}
