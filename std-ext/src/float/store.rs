//! Where a file is assembled. The table precedes the records, so it is written out of order.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use crate::memory::refused;
use crate::{DecodeError, Error, Result};

/// An output that can be written at any offset.
pub trait Store: Send {
    /// Writes `bytes` at `offset`, growing if need be.
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;

    /// Drops whatever a failed attempt, or an earlier use, left past `len`.
    fn cut(&mut self, len: u64) -> Result<()>;
}

impl Store for Vec<u8> {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let needed = offset + bytes.len() as u64;
        let more = usize::try_from(needed).map(|end| end.saturating_sub(self.len()));
        more.ok().and_then(|more| self.try_reserve(more).ok()).ok_or(refused(needed))?;
        let at = offset as usize;
        self.resize(self.len().max(at), 0);
        let (inside, beyond) = bytes.split_at(bytes.len().min(self.len() - at));
        self[at..][..inside.len()].copy_from_slice(inside);
        self.extend_from_slice(beyond);
        Ok(())
    }

    fn cut(&mut self, len: u64) -> Result<()> {
        self.truncate(len as usize);
        Ok(())
    }
}

/// Bytes that do not fit are dropped, and `cut` reports them. Only the attempt that succeeds has to
/// fit, and the error can say how much is needed.
impl Store for &mut [u8] {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        if offset + bytes.len() as u64 <= self.len() as u64 {
            self[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }

    fn cut(&mut self, needed: u64) -> Result<()> {
        let given = self.len() as u64;
        if needed <= given { Ok(()) } else { Err(DecodeError::OutputSize { needed, given }.into()) }
    }
}

impl Store for &File {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        seek_and_write(self, offset, bytes).map_err(Error::Write)
    }

    fn cut(&mut self, len: u64) -> Result<()> {
        self.set_len(len).map_err(Error::Write)
    }
}

impl Store for SpooledTempFile {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        seek_and_write(self, offset, bytes).map_err(Error::Spill)
    }

    fn cut(&mut self, len: u64) -> Result<()> {
        self.set_len(len).map_err(Error::Spill)
    }
}

fn seek_and_write(file: &mut (impl Write + Seek), offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// Writes to a store in order, from `at` on.
pub(super) struct Appender<'a> {
    pub store: &'a mut dyn Store,
    pub at: u64,
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.store.write_at(self.at, bytes)?;
        self.at += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
