//! Where a file is assembled. The table precedes the records, so it is written out of order.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use crate::io::spill::{PIECE, Spill, temporary};
use crate::memory::{refused, require_headroom, zeroed};
use crate::{DecodeError, Error, Result, interrupt};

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

/// A file that is bound for a stream. Its front waits in memory, and any rest in a temporary file.
pub(super) struct Spool {
    front: Vec<u8>,
    rest: Option<File>,
    len: u64,
}

impl Spool {
    /// The front has `in_memory` bytes, unless that would leave the work itself short of memory.
    pub(super) fn new(in_memory: usize) -> Self {
        // Growing it could copy it, while pages that are never used cost nothing.
        let front = require_headroom(3 * in_memory).and_then(|()| zeroed(in_memory as u64));
        Self { front: front.unwrap_or_default(), rest: None, len: 0 }
    }

    /// Writes the file, which has been [cut](Store::cut) to its length.
    pub(super) fn write_to(self, out: &mut dyn Write) -> Result<()> {
        let in_memory = self.len.min(self.front.len() as u64);
        for piece in self.front[..in_memory as usize].chunks(PIECE as usize) {
            interrupt::check()?;
            out.write_all(piece).map_err(Error::Write)?;
        }
        self.rest.map_or(Ok(()), |file| Spill::of_file(file, self.len - in_memory).write_to(out))
    }
}

impl Store for Spool {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let start = offset.min(self.front.len() as u64) as usize;
        let (inside, beyond) = bytes.split_at(bytes.len().min(self.front.len() - start));
        self.front[start..][..inside.len()].copy_from_slice(inside);
        if beyond.is_empty() {
            return Ok(());
        }
        let file = temporary(&mut self.rest)?;
        seek_and_write(file, offset - start as u64, beyond).map_err(Error::Spill)
    }

    fn cut(&mut self, len: u64) -> Result<()> {
        self.len = len;
        Ok(())
    }
}

fn seek_and_write(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spool_gives_the_same_file_wherever_its_front_ends() {
        let data: Vec<u8> = (1..=100).collect();
        for in_memory in 0..130 {
            let (mut spool, mut out) = (Spool::new(in_memory), Vec::new());
            // A failed attempt leaves more than the one that succeeds.
            spool.write_at(20, &[0xFF; 100]).unwrap();
            for part in [30..100, 10..30, 0..10] {
                spool.write_at(part.start as u64, &data[part]).unwrap();
            }
            spool.cut(100).unwrap();
            spool.write_to(&mut out).unwrap();
            assert_eq!(out, data, "{in_memory} bytes in memory");
        }
    }
}
