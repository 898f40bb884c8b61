//! Looks at a damaged file through a window.

use std::ops::Range;

use apexz_core::low_level::dense::{Head, Record};

use crate::salvage::is_loss;
use crate::{Error, Isa, ReadAt, Result, interrupt, memory};

/// The least that is read at a time.
const WINDOW_LEN: u64 = 1 << 20;
/// What one failed read costs, as on a disk with a bad sector.
const SECTOR_LEN: usize = 4096;
/// The bytes that may be summed in vain for each byte passed, and at first. Without a limit, a file
/// full of false heads would take quadratic time.
const WASTE: [u64; 2] = [64, 256 << 20];

/// A file that is read from front to back, with zeros for what cannot be read.
pub(super) struct Window<'a> {
    input: &'a dyn ReadAt,
    size: u64,
    isa: Isa,
    buf: Vec<u8>,
    held: Range<u64>,
    wasted: u64,
}

impl<'a> Window<'a> {
    pub(super) fn new(input: &'a dyn ReadAt, size: u64, isa: Isa) -> Self {
        Self { input, size, isa, buf: Vec::new(), held: 0..0, wasted: 0 }
    }

    /// The `len` bytes at `start`, or as many as the file has.
    pub(super) fn bytes(&mut self, start: u64, len: u64) -> Result<&[u8]> {
        let end = self.size.min(start + len);
        if start < self.held.start || end > self.held.end {
            interrupt::check()?;
            self.held = start..self.size.min(start + WINDOW_LEN + 2 * len);
            let window = memory::room(&mut self.buf, (self.held.end - start) as usize)?;
            if !is_readable(self.input, window, start)? {
                let mut at = start;
                let (first, rest) = window
                    .split_at_mut(window.len().min(start.wrapping_neg() as usize % SECTOR_LEN));
                for sector in [first].into_iter().chain(rest.chunks_mut(SECTOR_LEN)) {
                    if !is_readable(self.input, sector, at)? {
                        sector.fill(0);
                    }
                    at += sector.len() as u64;
                }
            }
        }
        Ok(&self.buf[(start - self.held.start) as usize..(end - self.held.start) as usize])
    }

    /// Whether the record with this `head` at `start` matches its checksum under `seed`.
    pub(super) fn is_intact(&mut self, start: u64, head: &Head, seed: u64) -> Result<bool> {
        let (len, isa) = (head.record_len(), self.isa);
        if start + len > self.size || self.wasted + len > WASTE[0] * start + WASTE[1] {
            return Ok(false);
        }
        let is_intact =
            Record::parse(self.bytes(start, len)?).is_ok_and(|it| it.is_intact(isa, seed));
        self.wasted += if is_intact { 0 } else { len };
        Ok(is_intact)
    }
}

/// Tries to fill `buf`. It fails only for a cause that says nothing about the file.
fn is_readable(input: &dyn ReadAt, buf: &mut [u8], offset: u64) -> Result<bool> {
    match input.read_exact_at(buf, offset).map_err(Error::Read) {
        Err(error) if is_loss(&error) => Ok(false),
        read => read.map(|()| true),
    }
}
