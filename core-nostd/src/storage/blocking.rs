//! Storage whose reads return when they are done.

use core::cell::{Cell, RefCell};
use core::convert::Infallible;
use core::fmt;

use crate::{Error, ReadAt, ReadError, Result, Source};

/// Storage that is read at offsets, by one user at a time.
///
/// Byte slices, byte arrays and shared references to a [`ReadAt`] are such storage too.
pub trait Storage {
    /// Why a read failed.
    type Error;

    /// The length in bytes. It must not change while a file is open. Other bytes may follow the
    /// file, such as the erased rest of a partition.
    fn size(&self) -> u64;

    /// Fills `buf` from `offset`. Decoders never ask for bytes past [`size`](Self::size).
    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Self::Error>;

    /// All the bytes, if they are addressable. Decoders then work in place, with less scratch.
    fn in_memory(&self) -> Option<&[u8]> {
        None
    }

    /// Lends the storage to anything that takes a [`Source`], and gives a failed read its cause back.
    ///
    /// ```
    /// use apexz_core::{float::Array, storage::Storage};
    ///
    /// # let mut chip = include_bytes!("../../tests/fixtures/v1_first_rung.fsz");
    /// let (mut row, mut scratch) = ([0f32; 30], [0; 4096]);
    /// chip.with_source(|source| Array::open(source)?.read(60, &mut row, &mut scratch))?;
    /// # Ok::<(), apexz_core::Error>(())
    /// ```
    fn with_source<T>(
        &mut self,
        run: impl FnOnce(Source<'_>) -> Result<T>,
    ) -> Result<T, StorageError<Self::Error>>
    where
        Self: Sized,
    {
        if let Some(bytes) = self.in_memory() {
            return Ok(run(Source::Slice(bytes))?);
        }
        let lent = Lent { size: self.size(), storage: RefCell::new(self), error: Cell::new(None) };
        let result = run(Source::Reader(&lent));
        result.map_err(|error| lent.error.take().map_or(error.into(), StorageError::Read))
    }
}

/// Why a read from a [`Storage`] failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageError<E> {
    /// The decoder refused the file or the request.
    Decode(Error),
    /// The storage failed.
    Read(E),
}

impl<E> From<Error> for StorageError<E> {
    fn from(error: Error) -> Self {
        Self::Decode(error)
    }
}

/// Drops the storage's own error.
impl<E> From<StorageError<E>> for Error {
    fn from(error: StorageError<E>) -> Self {
        match error {
            StorageError::Decode(error) => error,
            StorageError::Read(_) => Self::Read,
        }
    }
}

impl<E: fmt::Debug> fmt::Display for StorageError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(f),
            Self::Read(error) => write!(f, "{}: {error:?}", Error::Read),
        }
    }
}

impl<E: fmt::Debug> core::error::Error for StorageError<E> {}

/// Storage as a [`ReadAt`]. It keeps the error that a [`ReadError`] has no room for.
struct Lent<'a, S: Storage> {
    size: u64,
    storage: RefCell<&'a mut S>,
    error: Cell<Option<S::Error>>,
}

impl<S: Storage> ReadAt for Lent<'_, S> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
        self.storage.borrow_mut().read_exact_at(buf, offset).map_err(|error| {
            self.error.set(Some(error));
            ReadError
        })
    }
}

impl<S: Storage + ?Sized> Storage for &mut S {
    type Error = S::Error;

    fn size(&self) -> u64 {
        (**self).size()
    }

    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), S::Error> {
        (**self).read_exact_at(buf, offset)
    }

    fn in_memory(&self) -> Option<&[u8]> {
        (**self).in_memory()
    }
}

impl<R: ReadAt + ?Sized> Storage for &R {
    type Error = ReadError;

    fn size(&self) -> u64 {
        R::size(self)
    }

    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
        R::read_exact_at(self, buf, offset)
    }
}

macro_rules! in_memory {
    ($([$($generics:tt)*] $bytes:ty),*) => {$(
        impl<$($generics)*> Storage for $bytes {
            type Error = Infallible;

            fn size(&self) -> u64 {
                self.len() as u64
            }

            fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Infallible> {
                buf.copy_from_slice(&self[offset as usize..][..buf.len()]);
                Ok(())
            }

            fn in_memory(&self) -> Option<&[u8]> {
                Some(&self[..])
            }
        }
    )*};
}
in_memory!([] &[u8], [const N: usize] &[u8; N]);
