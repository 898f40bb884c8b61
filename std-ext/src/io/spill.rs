//! Bytes that wait for their turn in the output. Both formats put tables before the data.

use std::fs::File;
use std::io::{Read, Write};

use crate::io::read_at::read_full;
use crate::{Error, ReadAt, Result, interrupt, memory};

/// What each growing part of an archive or index keeps in memory when its input is a stream.
pub(crate) const SPILL_LIMIT: usize = 16 << 20;
/// The bytes that move to or from a temporary file at a time.
pub(crate) const PIECE: u64 = 1 << 18;

/// An append-only buffer that moves to a temporary file once it outgrows a limit.
///
/// The file has no name, so nothing is left behind however the process ends.
#[derive(Debug)]
pub(crate) struct Spill {
    limit: usize,
    /// The oldest `file_len` bytes.
    file: Option<File>,
    file_len: u64,
    /// The bytes after those.
    recent: Vec<u8>,
}

impl Spill {
    /// A buffer that holds at most `limit` bytes in memory.
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, file: None, file_len: 0, recent: Vec::new() }
    }

    /// The first `file_len` bytes of a temporary file, to be read.
    pub(crate) fn of_file(file: File, file_len: u64) -> Self {
        Self { file: Some(file), file_len, ..Self::new(0) }
    }

    /// The bytes appended so far.
    pub(crate) fn size(&self) -> u64 {
        self.file_len + self.recent.len() as u64
    }

    /// Appends `bytes`.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() <= self.limit - self.recent.len() {
            return memory::extend(&mut self.recent, bytes);
        }
        let file = temporary(&mut self.file)?;
        file.write_all(&self.recent).and_then(|()| file.write_all(bytes)).map_err(Error::Spill)?;
        self.file_len += (self.recent.len() + bytes.len()) as u64;
        self.recent.clear();
        Ok(())
    }

    /// Fills `buf` from `offset`, which must leave room for it within [`size`](Self::size).
    pub(crate) fn read_at(&self, buf: &mut [u8], offset: u64) -> Result<()> {
        let in_file = self.file_len.saturating_sub(offset).min(buf.len() as u64);
        let (old, new) = buf.split_at_mut(in_file as usize);
        if let Some(file) = &self.file {
            file.read_exact_at(old, offset).map_err(Error::Spill)?;
        }
        let at = offset.saturating_sub(self.file_len) as usize;
        new.copy_from_slice(&self.recent[at..][..new.len()]);
        Ok(())
    }

    /// Shows `visit` all the bytes in order, in pieces.
    pub(crate) fn replay(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut buf = memory::zeroed(self.file_len.min(PIECE))?;
        for offset in (0..self.file_len).step_by(PIECE as usize) {
            interrupt::check()?;
            let piece = &mut buf[..(self.file_len - offset).min(PIECE) as usize];
            self.read_at(piece, offset)?;
            visit(piece)?;
        }
        visit(&self.recent)
    }

    /// All the bytes. Those that are in memory already are not copied.
    pub(crate) fn into_vec(self) -> Result<Vec<u8>> {
        if self.file.is_none() {
            return Ok(self.recent);
        }
        let mut bytes = memory::zeroed(self.size())?;
        self.read_at(&mut bytes, 0).map(|()| bytes)
    }

    /// Writes all the bytes to `output`.
    pub(crate) fn write_to(&self, output: &mut (impl Write + ?Sized)) -> Result<()> {
        self.replay(|piece| output.write_all(piece).map_err(Error::Write))
    }
}

impl From<Vec<u8>> for Spill {
    fn from(bytes: Vec<u8>) -> Self {
        Self { recent: bytes, ..Self::new(usize::MAX) }
    }
}

/// The temporary file in `slot`, which is made on first use.
pub(crate) fn temporary(slot: &mut Option<File>) -> Result<&mut File> {
    match slot {
        Some(file) => Ok(file),
        none => Ok(none.insert(tempfile::tempfile().map_err(Error::Spill)?)),
    }
}

/// Copies a stream, such as a pipe, to an unnamed temporary file, which can be read at offsets.
pub fn spool(mut input: impl Read) -> Result<File> {
    let mut file = tempfile::tempfile().map_err(Error::Spill)?;
    let mut buf = memory::zeroed(PIECE)?;
    loop {
        interrupt::check()?;
        let len = read_full(&mut input, &mut buf)?;
        file.write_all(&buf[..len]).map_err(Error::Spill)?;
        if len < buf.len() {
            return Ok(file);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn returns_the_same_bytes_under_any_limit() {
        let data: Vec<u8> = (0..1000).map(|i| (i % 251) as u8).collect();
        for limit in [0, 6, 7, 100, 999, 1000] {
            let mut spill = Spill::new(limit);
            data.chunks(7).for_each(|piece| spill.push(piece).unwrap());
            assert!(spill.recent.len() <= limit);
            let mut copy = Vec::new();
            spill.write_to(&mut copy).unwrap();
            assert_eq!(copy, data);
            for offset in 0..=950 {
                spill.read_at(&mut copy[..50], offset as u64).unwrap();
                assert_eq!(copy[..50], data[offset..][..50]);
            }
            assert_eq!(spill.into_vec().unwrap(), data);
        }
    }
}
