//! The memory of results that were dropped, kept for the next of their size.
//!
//! The driver takes longer to allocate and free a batch of windows than to fill it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use apexz_gpu::{Device, DeviceBuffer, Result};

use super::lock;

/// The most that one card keeps, in bytes and in buffers.
const MAX_BYTES: usize = 128 << 20;
const MAX_BUFFERS: usize = 16;

/// The buffers, oldest first.
#[derive(Default)]
pub struct Spares(Mutex<VecDeque<DeviceBuffer>>);

/// A buffer that goes back to the spares when it is dropped.
pub struct Loan {
    buffer: Option<DeviceBuffer>,
    spares: Arc<Spares>,
}

impl Spares {
    /// The address of `len` bytes, and what keeps them alive.
    pub fn lend(self: &Arc<Self>, device: &Device, len: usize) -> Result<(u64, Loan)> {
        let spare = {
            let mut buffers = lock(&self.0);
            let place = buffers.iter().position(|buffer| buffer.len() == len);
            place.and_then(|place| buffers.remove(place))
        };
        let buffer = match spare {
            // A framework may still have work queued on it, for which freeing would have waited.
            Some(buffer) => device.synchronize().map(|()| buffer)?,
            None => DeviceBuffer::new(device, len)?,
        };
        Ok((buffer.as_slice().address(), Loan { buffer: Some(buffer), spares: self.clone() }))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let Some(buffer) = self.buffer.take().filter(|it| it.len() <= MAX_BYTES) else { return };
        let mut buffers = lock(&self.spares.0);
        buffers.push_back(buffer);
        while buffers.len() > MAX_BUFFERS
            || buffers.iter().map(DeviceBuffer::len).sum::<usize>() > MAX_BYTES
        {
            buffers.pop_front();
        }
    }
}
