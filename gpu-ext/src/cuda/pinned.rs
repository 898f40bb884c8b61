//! Page-locked host memory.

use std::ops::{Deref, DerefMut};
use std::ptr::null_mut;
use std::slice;

use bytemuck::Pod;
use cudarc::driver::sys;

use super::{Device, Handle, is_out_of_memory};
use crate::Result;

/// An array in page-locked host memory, which the card copies at the full speed of the link.
#[derive(Debug)]
pub struct PinnedBuffer<T = u8> {
    device: Device,
    start: Handle<T>,
    len: usize,
}

impl<T: Pod> PinnedBuffer<T> {
    /// Allocates `len` zeros.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let _context = device.enter()?;
        let mut start = null_mut();
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: a context is current. The driver refuses a size of 0.
        if let Err(error) = unsafe { driver!(cuMemHostAlloc(&mut start, bytes.max(1), flags)) } {
            let no_memory = apexz::memory::refused(bytes as u64);
            return Err(if is_out_of_memory(&error) { no_memory.into() } else { error });
        }
        let buffer = Self { device: device.clone(), start: Handle(start.cast::<T>()), len };
        assert!(buffer.start.0.is_aligned(), "the driver aligns to 256 bytes");
        // SAFETY: the allocation holds `len` elements.
        unsafe { buffer.start.0.write_bytes(0, len) };
        Ok(buffer)
    }

    /// Where kernels find this memory: with unified addressing, where the host does.
    #[doc(hidden)]
    pub fn address(&self) -> u64 {
        self.start.0 as u64
    }
}

impl<T: Pod> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer owns `len` aligned, initialised elements.
        unsafe { slice::from_raw_parts(self.start.0, self.len) }
    }
}

impl<T: Pod> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed alone.
        unsafe { slice::from_raw_parts_mut(self.start.0, self.len) }
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer owns the allocation, and the driver waits for work that uses it.
        self.device.release(|| unsafe { driver!(cuMemFreeHost(self.start.0.cast())) });
    }
}
