//! Storage that archives are read from.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use apexz_core::{ReadError, Source};

use crate::{Error, Result};

/// Storage that many threads can read at offsets: bytes in memory, a file, a remote object.
pub trait ReadAt: Send + Sync {
    /// The length in bytes. It must not change while an archive is open.
    fn size(&self) -> io::Result<u64>;

    /// Fills `buf` from `offset`.
    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()>;

    /// Fills each buffer from its offset. No request depends on another, so storage for which a
    /// read takes long, such as a remote object, can merge them or run them at once.
    fn read_batch(&self, requests: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        requests.iter_mut().try_for_each(|(offset, buf)| self.read_exact_at(buf, *offset))
    }

    /// All the bytes, if they are in memory. Decoders then skip a copy.
    fn as_bytes(&self) -> Option<&[u8]> {
        None
    }

    /// The cache of an `HttpFile`, which lets a read of many parts share its round trips. Storage
    /// that wraps another should pass this on, and no other should implement it: `Remote` is in
    /// [`low_level`](crate::low_level), and may change.
    fn as_remote(&self) -> Option<&dyn Remote> {
        None
    }
}

/// Storage behind a network, which keeps what it has fetched for a while.
pub trait Remote: ReadAt {
    /// Fills `buf` from `offset` if that needs no request, and says whether it did.
    fn read_cached(&self, buf: &mut [u8], offset: u64) -> bool;

    /// Fetches these ranges together, as far as they fit the cache. Returns the bytes that took.
    fn prefetch(&self, ranges: &mut [Range<u64>]) -> io::Result<u64>;
}

impl ReadAt for [u8] {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|at| self.get(at..));
        rest.unwrap_or_default().read_exact(buf)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        Some(self)
    }
}

impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        // Metadata gives a block device length 0.
        match self.metadata()? {
            metadata if metadata.is_file() => Ok(metadata.len()),
            _ => (&mut &*self).seek(SeekFrom::End(0)),
        }
    }

    #[cfg(unix)]
    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buf, offset)
    }

    #[cfg(not(any(unix, windows)))]
    fn read_exact_at(&self, _: &mut [u8], _: u64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    #[cfg(windows)]
    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        use std::os::windows::fs::FileExt;
        let mut done = 0;
        while done < buf.len() {
            match self.seek_read(&mut buf[done..], offset + done as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => done += count,
            }
        }
        Ok(())
    }
}

macro_rules! forward_read_at {
    ($([$($generics:tt)*] $pointer:ty),*) => {$(
        impl<$($generics)*> ReadAt for $pointer {
            fn size(&self) -> io::Result<u64> {
                (**self).size()
            }

            fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
                (**self).read_exact_at(buf, offset)
            }

            fn read_batch(&self, requests: &mut [(u64, &mut [u8])]) -> io::Result<()> {
                (**self).read_batch(requests)
            }

            fn as_bytes(&self) -> Option<&[u8]> {
                (**self).as_bytes()
            }

            fn as_remote(&self) -> Option<&dyn Remote> {
                (**self).as_remote()
            }
        }
    )*};
}
forward_read_at!(
    [] Vec<u8>,
    [T: ReadAt + ?Sized] &T,
    [T: ReadAt + ?Sized] Box<T>,
    [T: ReadAt + ?Sized] Arc<T>
);

/// Runs core code on `input`, which is `size` bytes long, and gives a failed read its cause back.
pub(crate) fn with_source<T, E: Into<Error>>(
    input: &dyn ReadAt,
    size: u64,
    run: impl FnOnce(Source<'_>) -> Result<T, E>,
) -> Result<T> {
    if let Some(bytes) = input.as_bytes() {
        return run(Source::Slice(bytes)).map_err(Into::into);
    }
    let reader = Reader { input, size, failure: Cell::new(None) };
    let result = run(Source::Reader(&reader));
    result.map_err(|error| reader.failure.take().map_or_else(|| error.into(), Error::Read))
}

/// Keeps the `io::Error` that the core has no room for.
struct Reader<'a> {
    input: &'a dyn ReadAt,
    size: u64,
    failure: Cell<Option<io::Error>>,
}

impl apexz_core::ReadAt for Reader<'_> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
        self.input.read_exact_at(buf, offset).map_err(|error| {
            self.failure.set(Some(error));
            ReadError
        })
    }
}

/// A part of some storage, as storage of its own.
pub struct Section<'a> {
    input: &'a dyn ReadAt,
    range: Range<u64>,
}

impl<'a> Section<'a> {
    /// This `range` of `input`.
    pub fn new(input: &'a dyn ReadAt, range: Range<u64>) -> Self {
        Self { input, range }
    }
}

impl ReadAt for Section<'_> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.range.end - self.range.start)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        if offset.saturating_add(buf.len() as u64) > self.size()? {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.input.read_exact_at(buf, self.range.start + offset)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.input.as_bytes()?.get(self.range.start as usize..self.range.end as usize)
    }
}

/// Storage as a stream.
pub struct Sequential<R> {
    input: R,
    rest: Range<u64>,
}

impl<R: ReadAt> Sequential<R> {
    /// The first `size` bytes of `input`.
    pub fn new(input: R, size: u64) -> Self {
        Self::within(input, 0..size)
    }

    /// This part of `input`.
    pub(crate) fn within(input: R, range: Range<u64>) -> Self {
        Self { input, rest: range }
    }
}

impl<R: ReadAt> Read for Sequential<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let len = (self.rest.end - self.rest.start).min(buf.len() as u64) as usize;
        self.input.read_exact_at(&mut buf[..len], self.rest.start)?;
        self.rest.start += len as u64;
        Ok(len)
    }
}

/// Reads until `buf` is full or the input ends, and returns the count.
pub(crate) fn read_full(input: &mut (impl Read + ?Sized), buf: &mut [u8]) -> Result<usize> {
    let mut done = 0;
    while done < buf.len() {
        match input.read(&mut buf[done..]) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::Read(error)),
        }
    }
    Ok(done)
}
