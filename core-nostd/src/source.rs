//! Where archive bytes come from.

use core::fmt;

use crate::{Error, Fault, Result};

/// Storage that is read at offsets through a shared reference: flash, a file, HTTP ranges.
///
/// For a driver that needs `&mut self` or has errors of its own, see
/// [`Storage`](crate::storage::Storage).
///
/// ```
/// use apexz_core::{ReadAt, ReadError, lossless::Archive};
///
/// struct Chip(&'static [u8]);
///
/// impl ReadAt for Chip {
///     fn size(&self) -> u64 {
///         self.0.len() as u64
///     }
///
///     fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
///         buf.copy_from_slice(&self.0[offset as usize..][..buf.len()]);
///         Ok(())
///     }
/// }
///
/// # let chip = Chip(include_bytes!("../tests/fixtures/open_text_trailer.aet"));
/// assert_eq!(Archive::open(&chip)?.size(), 11_358);
/// # Ok::<(), apexz_core::Error>(())
/// ```
pub trait ReadAt {
    /// The length of the file in bytes. It must not change while the file is open.
    fn size(&self) -> u64;

    /// Fills `buf` from `offset`. Decoders never ask for bytes past [`size`](Self::size).
    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError>;
}

/// A failed [`ReadAt`] call. The reader keeps the details, if it has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadError;

impl From<ReadError> for Fault {
    fn from(_: ReadError) -> Self {
        Self::Read
    }
}

/// The bytes of one file.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Source<'a> {
    /// In memory or memory-mapped: decoded in place.
    Slice(&'a [u8]),
    /// Fetched into the scratch buffer as needed.
    Reader(&'a dyn ReadAt),
}

/// How a decoder gets at the bytes of a file, which decides how much scratch it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceKind {
    /// They are addressable, and decoded in place.
    Slice,
    /// They are read through calls.
    Reader,
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({} bytes)", self.kind(), self.size())
    }
}

impl<'a> From<&'a [u8]> for Source<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Slice(bytes)
    }
}

impl<'a, R: ReadAt> From<&'a R> for Source<'a> {
    fn from(reader: &'a R) -> Self {
        Self::Reader(reader)
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for Source<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        Self::Slice(bytes)
    }
}

impl<'a> From<&'a (dyn ReadAt + '_)> for Source<'a> {
    fn from(reader: &'a dyn ReadAt) -> Self {
        Self::Reader(reader)
    }
}

impl<'a> From<&'a (dyn ReadAt + Sync + '_)> for Source<'a> {
    fn from(reader: &'a (dyn ReadAt + Sync)) -> Self {
        Self::Reader(reader)
    }
}

impl<'a> Source<'a> {
    /// The length of the file in bytes.
    pub fn size(self) -> u64 {
        match self {
            Self::Slice(bytes) => bytes.len() as u64,
            Self::Reader(reader) => reader.size(),
        }
    }

    /// Whether it is a slice or a reader.
    pub fn kind(self) -> SourceKind {
        match self {
            Self::Slice(_) => SourceKind::Slice,
            Self::Reader(_) => SourceKind::Reader,
        }
    }

    /// The `len` bytes at `offset`: borrowed from a slice, or else read into `buf`.
    #[inline]
    pub fn fetch(self, offset: u64, len: usize, buf: &'a mut [u8]) -> Result<&'a [u8]> {
        if self.kind() == SourceKind::Reader && buf.len() < len {
            return Err(Error::ScratchSize { needed: len as u64, given: buf.len() as u64 });
        }
        Ok(self.get(offset, len, buf)?)
    }

    /// Like [`fetch`](Self::fetch), for a buffer that is known to be long enough.
    #[inline]
    pub(crate) fn get(self, offset: u64, len: usize, buf: &'a mut [u8]) -> Result<&'a [u8], Fault> {
        match self {
            Self::Slice(bytes) => slice_at(bytes, offset, len).ok_or(Fault::Read),
            Self::Reader(reader) => {
                let is_inside = offset.saturating_add(len as u64) <= reader.size();
                let buf = buf.get_mut(..len).filter(|_| is_inside).ok_or(Fault::Read)?;
                reader.read_exact_at(buf, offset)?;
                Ok(buf)
            }
        }
    }

    /// Fills `to` with a copy of the bytes at `offset`, and with zeros past the end of the file.
    pub(crate) fn copy(self, offset: u64, to: &mut [u8]) -> Result<(), Fault> {
        let len = self.size().saturating_sub(offset).min(to.len() as u64) as usize;
        let (to, past_end) = to.split_at_mut(len);
        past_end.fill(0);
        match self {
            _ if len == 0 => {}
            Self::Slice(bytes) => {
                to.copy_from_slice(&bytes[offset as usize..offset as usize + len])
            }
            Self::Reader(reader) => reader.read_exact_at(to, offset)?,
        }
        Ok(())
    }
}

/// The `len` bytes at `offset`, if `bytes` has them.
#[inline]
pub(crate) fn slice_at(bytes: &[u8], offset: u64, len: usize) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..len)
}
