//! Storage as firmware has it.

use apexz_core::storage::Storage;

/// A driver that needs `&mut self`, counts what it reads, and fails once `reads_left` is used up.
pub(crate) struct Chip {
    pub(crate) bytes: Vec<u8>,
    pub(crate) fetched: usize,
    pub(crate) reads_left: usize,
}

impl Chip {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, fetched: 0, reads_left: usize::MAX }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Timeout;

impl Storage for Chip {
    type Error = Timeout;

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Timeout> {
        self.reads_left = self.reads_left.wrapping_sub(1);
        if self.reads_left == usize::MAX {
            return Err(Timeout);
        }
        self.fetched += buf.len();
        buf.copy_from_slice(&self.bytes[offset as usize..][..buf.len()]);
        Ok(())
    }
}
