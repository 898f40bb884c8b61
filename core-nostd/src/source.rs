//! Where archive bytes come from.

use crate::{Error, Fault, Result};

/// Storage that is read at offsets: flash, a file, HTTP ranges.
pub trait ReadAt {
    /// The length of the file in bytes.
    fn size(&self) -> u64;

    /// Fills `buf` from `offset`. Decoders never ask for bytes past [`size`](Self::size).
    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError>;
}

/// A failed [`ReadAt`] call. The reader keeps the details, if it has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadError;

/// The bytes of one file.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Source<'a> {
    /// In memory or memory-mapped: decoded in place.
    Slice(&'a [u8]),
    /// Fetched into the scratch buffer as needed.
    Reader(&'a dyn ReadAt),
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

#[doc(hidden)]
impl<'a> Source<'a> {
    /// The length of the file in bytes.
    pub fn size(self) -> u64 {
        match self {
            Self::Slice(bytes) => bytes.len() as u64,
            Self::Reader(reader) => reader.size(),
        }
    }

    /// Whether [`fetch`](Self::fetch) leaves its buffer unused.
    pub fn is_slice(self) -> bool {
        matches!(self, Self::Slice(_))
    }

    /// The `len` bytes at `offset`: borrowed from a slice, or else read into `buf`.
    #[inline]
    pub fn fetch<'b>(self, offset: u64, len: usize, buf: &'b mut [u8]) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        if !self.is_slice() && buf.len() < len {
            return Err(Error::ScratchSize { needed: len as u64, given: buf.len() as u64 });
        }
        Ok(self.get(offset, len, buf)?)
    }

    /// Like [`fetch`](Self::fetch), for a buffer that is known to be long enough.
    #[inline]
    pub(crate) fn get<'b>(
        self,
        offset: u64,
        len: usize,
        buf: &'b mut [u8],
    ) -> Result<&'b [u8], Fault>
    where
        'a: 'b,
    {
        if offset.checked_add(len as u64).is_none_or(|end| end > self.size()) {
            return Err(Fault::Read);
        }
        match self {
            Self::Slice(bytes) => Ok(&bytes[offset as usize..][..len]),
            Self::Reader(reader) => {
                let buf = buf.get_mut(..len).ok_or(Fault::Read)?;
                reader.read_exact_at(buf, offset).map_err(|ReadError| Fault::Read)?;
                Ok(buf)
            }
        }
    }

    /// Fills `to` with a copy of the bytes at `offset`.
    #[inline]
    pub(crate) fn copy(self, offset: u64, to: &mut [u8]) -> Result<(), Fault> {
        match self {
            Self::Slice(_) => to.copy_from_slice(self.get(offset, to.len(), &mut [])?),
            Self::Reader(_) => _ = self.get(offset, to.len(), to)?,
        }
        Ok(())
    }

    /// A copy of the `N` bytes at `offset`.
    #[inline(always)]
    pub fn array<const N: usize>(self, offset: u64) -> Result<[u8; N], Fault> {
        let mut bytes = [0; N];
        self.copy(offset, &mut bytes).map(|()| bytes)
    }

    /// Shows `visit` the `len` bytes at `offset`, in pieces as long as `buf` but for the last.
    pub(crate) fn scan<E: From<Fault>>(
        self,
        offset: u64,
        len: u64,
        buf: &mut [u8],
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut done = 0;
        while done < len {
            let piece = (len - done).min(buf.len().max(1) as u64);
            visit(self.get(offset + done, piece as usize, buf)?)?;
            done += piece;
        }
        Ok(())
    }
}
