//! Keeps the end of a file in memory, where the trailer's directory and small sections lie.

use std::io;

use crate::ReadAt;

const TAIL_LEN: u64 = 1 << 16;

/// Storage whose last bytes were fetched in one read.
pub(super) struct Tail<R> {
    input: R,
    /// Where `bytes` start.
    start: u64,
    bytes: Vec<u8>,
}

impl<R: ReadAt> Tail<R> {
    pub(super) fn new(input: R) -> io::Result<Self> {
        let size = input.size()?;
        let len = if input.as_bytes().is_some() { 0 } else { size.min(TAIL_LEN) };
        let mut bytes = vec![0; len as usize];
        input.read_exact_at(&mut bytes, size - len)?;
        Ok(Self { input, start: size - len, bytes })
    }
}

impl<R: ReadAt> ReadAt for Tail<R> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.start + self.bytes.len() as u64)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        match offset.checked_sub(self.start) {
            Some(offset) => self.bytes.read_exact_at(buf, offset),
            None => self.input.read_exact_at(buf, offset),
        }
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.input.as_bytes()
    }
}
