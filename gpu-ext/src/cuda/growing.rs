//! Buffers that are kept between calls, and grow when one needs more.

use bytemuck::Pod;

use super::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, PinnedBuffer, Stream};
use crate::Result;

/// One in device memory.
#[derive(Debug)]
pub(crate) struct Growing<T = u8>(Option<DeviceBuffer<T>>);

impl<T> Default for Growing<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Pod> Growing<T> {
    pub(crate) fn room(&mut self, device: &Device, len: usize) -> Result<DeviceSliceMut<'_, T>> {
        // The old one goes first, so that both need not fit.
        let kept = self.0.take().filter(|buffer| buffer.len() >= len);
        let buffer = kept.map_or_else(|| DeviceBuffer::new(device, len), Ok)?;
        Ok(self.0.insert(buffer).as_mut_slice().slice(0..len))
    }

    pub(crate) fn hold(&mut self, stream: &Stream, items: &[T]) -> Result<DeviceSlice<'_, T>> {
        let mut room = self.room(stream.device(), items.len())?;
        stream.upload(items, room.reborrow())?;
        Ok(room.into_slice())
    }
}

/// One in page-locked host memory.
#[derive(Debug)]
pub(crate) struct GrowingPinned<T = u8>(Option<PinnedBuffer<T>>);

impl<T> Default for GrowingPinned<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Pod> GrowingPinned<T> {
    /// A buffer of at least `len` elements.
    pub(crate) fn room(&mut self, device: &Device, len: usize) -> Result<&mut PinnedBuffer<T>> {
        let kept = self.0.take().filter(|buffer| buffer.len() >= len);
        Ok(self.0.insert(kept.map_or_else(|| PinnedBuffer::new(device, len), Ok)?))
    }

    /// Copies `items` to a place where kernels can read them. The work that reads the last ones must
    /// have finished.
    pub(crate) fn hold(&mut self, device: &Device, items: &[T]) -> Result<&PinnedBuffer<T>> {
        let room = self.room(device, items.len())?;
        room[..items.len()].copy_from_slice(items);
        Ok(room)
    }

    /// Downloads `from`, and waits.
    pub(crate) fn fetch(&mut self, stream: &Stream, from: DeviceSlice<'_, T>) -> Result<&[T]> {
        self.gather(stream, [from].into_iter())
    }

    /// Downloads `slices` back to back, and waits.
    pub(crate) fn gather<'a>(
        &mut self,
        stream: &Stream,
        mut slices: impl Iterator<Item = DeviceSlice<'a, T>> + Clone,
    ) -> Result<&[T]> {
        let len = slices.clone().map(|slice| slice.len()).sum();
        if len == 0 {
            return Ok(&[]);
        }
        let (room, mut at) = (self.room(stream.device(), len)?, 0);
        let queued = slices.try_for_each(|slice| {
            at += slice.len();
            // SAFETY: nothing touches the room before the wait.
            unsafe { stream.enqueue_download(slice, &mut room[at - slice.len()..at]) }
        });
        stream.synchronize().and(queued).map(|()| &room[..len])
    }
}
