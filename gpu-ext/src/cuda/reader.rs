//! Reads device memory as if it were a file.

use std::io;
use std::sync::{Mutex, PoisonError};

use apexz::ReadAt;

use super::{DeviceSlice, Stream};
use crate::Result;

/// Small reads mostly lie close together, and a download of this much takes hardly longer than one.
const PAGE_LEN: usize = 32 << 10;
/// A prime, so that the pages of an array's lines do not share their places.
const PAGES: usize = 251;

/// Lets the host open an archive that is in device memory, and download only what it reads.
///
/// It keeps some pages, so the bytes must not change while it lives.
#[derive(Debug)]
pub struct DeviceReader<'a> {
    stream: &'a Stream,
    bytes: DeviceSlice<'a>,
    /// Each place has the start and the bytes of the last page that was read into it.
    pages: Mutex<Vec<(usize, Vec<u8>)>>,
}

impl<'a> DeviceReader<'a> {
    /// Each download waits for the work on `stream`.
    pub fn new(stream: &'a Stream, bytes: DeviceSlice<'a>) -> Self {
        Self { stream, bytes, pages: Mutex::new(vec![(usize::MAX, Vec::new()); PAGES]) }
    }

    fn read(&self, buf: &mut [u8], offset: usize) -> Result<()> {
        let (Self { stream, bytes, .. }, skipped) = (self, offset % PAGE_LEN);
        if skipped + buf.len() > PAGE_LEN {
            return stream.download(bytes.slice(offset..offset + buf.len()), buf);
        }
        let mut pages = self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        let (page, start) = (&mut pages[offset / PAGE_LEN % PAGES], offset - skipped);
        if page.0 != start {
            *page = (start, stream.to_host(bytes.slice(start..bytes.len().min(start + PAGE_LEN)))?);
        }
        buf.copy_from_slice(&page.1[skipped..][..buf.len()]);
        Ok(())
    }
}

impl ReadAt for DeviceReader<'_> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes.len() as u64)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        if offset.saturating_add(buf.len() as u64) > self.bytes.len() as u64 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.read(buf, offset as usize).map_err(io::Error::other)
    }
}
