//! Storage whose reads are awaited.
//!
//! The decoders are not async. A call runs on the ranges that a buffer holds, and if it asks for
//! another, that is awaited and the call runs again.

use core::cell::Cell;

use super::StorageError;
use crate::bytes::{put, u64_at};
use crate::{Error, ReadAt, ReadError, Result, Source};

/// Before each range in the buffer stand its offset and its length.
const RANGE_HEAD_LEN: usize = 16;

/// Like [`Storage`](super::Storage), with reads that are awaited.
#[expect(async_fn_in_trait, reason = "firmware's futures need not be `Send`")]
pub trait AsyncStorage {
    /// Why a read failed.
    type Error;

    /// The length in bytes. It must not change while a file is open.
    fn size(&self) -> u64;

    /// Fills `buf` from `offset`. Decoders never ask for bytes past [`size`](Self::size).
    async fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Self::Error>;
}

/// Async storage, and a buffer for the ranges that were fetched from it.
#[derive(Debug)]
pub struct Buffered<S, B> {
    storage: S,
    buffer: B,
    used: usize,
}

impl<S: AsyncStorage, B: AsMut<[u8]>> Buffered<S, B> {
    /// `buffer` must hold all that one call reads, and 16 bytes more for each range.
    pub fn new(storage: S, buffer: B) -> Self {
        Self { storage, buffer, used: 0 }
    }

    /// Gives the storage and the buffer back.
    pub fn into_parts(self) -> (S, B) {
        (self.storage, self.buffer)
    }

    /// Calls `run` until all that it reads from its [`Source`] has been fetched.
    ///
    /// If that does not fit in the buffer, the error is [`Error::ScratchSize`], with the length that it
    /// has been seen to need so far.
    pub async fn with_source<T>(
        &mut self,
        mut run: impl FnMut(Source<'_>) -> Result<T>,
    ) -> Result<T, StorageError<S::Error>> {
        let (size, buffer) = (self.storage.size(), self.buffer.as_mut());
        let mut has_older_ranges = self.used > 0;
        loop {
            let (offset, len) = {
                let fetched =
                    Fetched { size, ranges: &buffer[..self.used], missing: Cell::new(None) };
                let result = run(Source::Reader(&fetched));
                let Some(missing) = fetched.missing.get() else { return Ok(result?) };
                missing
            };
            if self.used + RANGE_HEAD_LEN + len > buffer.len() && has_older_ranges {
                (self.used, has_older_ranges) = (0, false);
            }
            let (end, given) = (self.used + RANGE_HEAD_LEN + len, buffer.len() as u64);
            let range = buffer
                .get_mut(self.used..end)
                .ok_or(Error::ScratchSize { needed: end as u64, given })?;
            put(range, 0, offset.to_le_bytes());
            put(range, 8, (len as u64).to_le_bytes());
            self.storage
                .read_exact_at(&mut range[RANGE_HEAD_LEN..], offset)
                .await
                .map_err(StorageError::Read)?;
            self.used = end;
        }
    }
}

/// Reads from the fetched ranges, and notes the first that is missing.
struct Fetched<'a> {
    size: u64,
    ranges: &'a [u8],
    missing: Cell<Option<(u64, usize)>>,
}

impl ReadAt for Fetched<'_> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
        let mut rest = self.ranges;
        while let Some(head) = rest.split_off(..RANGE_HEAD_LEN) {
            let bytes;
            (bytes, rest) = rest.split_at(u64_at(head, 8) as usize);
            let skip = offset.checked_sub(u64_at(head, 0));
            if let Some(wanted) =
                skip.and_then(|skip| crate::source::slice_at(bytes, skip, buf.len()))
            {
                buf.copy_from_slice(wanted);
                return Ok(());
            }
        }
        self.missing.set(self.missing.get().or(Some((offset, buf.len()))));
        Err(ReadError)
    }
}
