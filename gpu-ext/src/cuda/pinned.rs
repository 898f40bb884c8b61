//! Page-locked host memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::slice;

use bytemuck::Pod;

use super::argument::Ptr;
use super::device::Device;
use super::driver::{self, Handle, call};
use crate::error::{Error, Result};

/// An array in page-locked host memory, which the card copies at the full speed of the link.
#[derive(Debug)]
pub struct PinnedBuffer<T = u8> {
    device: Device,
    start: Handle,
    len: usize,
    elements: PhantomData<fn(T) -> T>,
}

impl<T: Pod> PinnedBuffer<T> {
    /// Allocates `len` zeros.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let _context = device.enter()?;
        let mut start = Handle::NULL;
        let flags = driver::MEMHOSTALLOC_PORTABLE | driver::MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: a context is current. The driver refuses a size of 0.
        match unsafe { call!(cuMemHostAlloc(&mut start, bytes.max(1), flags)) } {
            Err(Error::Driver { code: driver::ERROR_OUT_OF_MEMORY, .. }) => {
                return Err(apexz::low_level::memory::refused(bytes as u64).into());
            }
            allocated => allocated?,
        }
        let buffer = Self { device: device.clone(), start, len, elements: PhantomData };
        assert!(start.0.cast::<T>().is_aligned(), "the driver aligns to 256 bytes");
        // SAFETY: the allocation holds `bytes`.
        unsafe { start.0.write_bytes(0, bytes) };
        Ok(buffer)
    }

    /// Where kernels find this memory: with unified addressing, where the host does.
    pub(crate) fn ptr(&self) -> Ptr<T> {
        Ptr::at(self.start.0 as u64)
    }
}

impl<T: Pod> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer owns `len` aligned, initialised elements.
        unsafe { slice::from_raw_parts(self.start.0.cast(), self.len) }
    }
}

impl<T: Pod> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed alone.
        unsafe { slice::from_raw_parts_mut(self.start.0.cast(), self.len) }
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer owns the allocation, and the driver waits for work that uses it.
        self.device.release(|| unsafe { call!(cuMemFreeHost(self.start)) });
    }
}
