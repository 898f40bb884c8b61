//! Device memory: an owning buffer, and views that borrow it or come from the caller.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use super::argument::Ptr;
use super::device::Device;
use super::driver::{ERROR_OUT_OF_MEMORY, call};
use crate::error::{Error, Result};

/// An array in device memory. Dropping it waits for the card to finish its work.
#[derive(Debug)]
pub struct DeviceBuffer<T = u8> {
    device: Device,
    address: u64,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Pod> DeviceBuffer<T> {
    /// Allocates `len` elements of unspecified content, aligned to 256 bytes.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let _context = device.enter()?;
        let mut address = 0;
        // The driver refuses a size of 0, and kernels read bytes as whole 32-bit words.
        let room = bytes.max(1).checked_next_multiple_of(4).unwrap_or(bytes);
        // SAFETY: a context is current.
        match unsafe { call!(cuMemAlloc_v2(&mut address, room)) } {
            Ok(()) => Ok(Self { device: device.clone(), address, len, elements: PhantomData }),
            Err(Error::Driver { code, .. })
                if code == ERROR_OUT_OF_MEMORY || bytes > isize::MAX as usize =>
            {
                Err(Error::DeviceMemory { needed: bytes as u64, free: device.free_memory()? })
            }
            Err(error) => Err(error),
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The whole buffer, to read.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice { address: self.address, len: self.len, borrow: PhantomData }
    }

    /// The whole buffer, to write.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut(self.as_slice())
    }
}

impl<T> Drop for DeviceBuffer<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer owns the allocation, and the driver waits for work that uses it.
        self.device.release(|| unsafe { call!(cuMemFree_v2(self.address)) });
    }
}

/// Device memory that a call reads.
#[derive(Clone, Copy, Debug)]
pub struct DeviceSlice<'a, T = u8> {
    address: u64,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Pod> DeviceSlice<'a, T> {
    /// Views the caller's memory, such as the result of `cudaMalloc` or a tensor's data.
    ///
    /// # Safety
    ///
    /// The card must be able to read `len` elements at `address` until all work that was given the
    /// view has finished.
    pub unsafe fn from_raw(address: u64, len: usize) -> Self {
        Self { address, len, borrow: PhantomData }
    }

    /// The device pointer.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A part of the view.
    ///
    /// # Panics
    ///
    /// If the range is not inside the view.
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} of {}", self.len);
        let address = self.address + (range.start * size_of::<T>()) as u64;
        Self { address, len: range.len(), ..self }
    }

    /// The same memory as whole elements of another type, whatever its alignment.
    pub fn cast<U: Pod>(self) -> DeviceSlice<'a, U> {
        let len = self.byte_len() / size_of::<U>();
        DeviceSlice { address: self.address, len, borrow: PhantomData }
    }

    pub(crate) fn ptr(&self) -> Ptr<T> {
        Ptr::at(self.address)
    }

    pub(crate) fn byte_len(&self) -> usize {
        self.len * size_of::<T>()
    }
}

/// Device memory that a call writes.
#[derive(Debug)]
pub struct DeviceSliceMut<'a, T = u8>(DeviceSlice<'a, T>);

impl<'a, T: Pod> DeviceSliceMut<'a, T> {
    /// Views the caller's memory, such as the result of `cudaMalloc` or a tensor's data.
    ///
    /// # Safety
    ///
    /// The card must be able to read and write `len` elements at `address` until all work that was
    /// given the view has finished, and the host must hold no reference to them meanwhile.
    pub unsafe fn from_raw(address: u64, len: usize) -> Self {
        Self(DeviceSlice { address, len, borrow: PhantomData })
    }

    /// The device pointer.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The same memory, to read.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        self.0
    }

    /// The same memory, to read for as long as it could be written.
    pub(crate) fn into_slice(self) -> DeviceSlice<'a, T> {
        self.0
    }

    /// The same memory for a shorter time, so that this view outlives a call.
    pub fn reborrow(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut(self.0)
    }

    /// A part of the view.
    ///
    /// # Panics
    ///
    /// If the range is not inside the view.
    pub fn slice(self, range: Range<usize>) -> Self {
        Self(self.0.slice(range))
    }

    /// The elements before `mid`, and the rest.
    ///
    /// # Panics
    ///
    /// If `mid` is past the end.
    pub fn split_at(self, mid: usize) -> (Self, Self) {
        (Self(self.0.slice(0..mid)), Self(self.0.slice(mid..self.0.len)))
    }

    /// The same memory as whole elements of another type, whatever its alignment.
    pub fn cast<U: Pod>(self) -> DeviceSliceMut<'a, U> {
        DeviceSliceMut(self.0.cast())
    }
}
