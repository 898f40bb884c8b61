//! Streams and what is queued on them besides kernels: copies and events.

use std::ffi::c_void;
use std::thread::{self, ThreadId};
use std::time::Duration;

use apexz::ReadAt;
use apexz::low_level::{check_interrupt, memory};
use apexz_core::low_level::check_output;
use bytemuck::Pod;

use super::device::Device;
use super::driver::{self, Handle, call};
use super::memory::{DeviceBuffer, DeviceSlice, DeviceSliceMut};
use crate::error::{Error, Result};

/// The bytes of a file that pass through the host at a time.
const PIECE_LEN: usize = 16 << 20;

/// A queue of work on one card.
#[derive(Debug)]
pub struct Stream {
    device: Device,
    raw: Handle,
    is_owned: bool,
}

impl Stream {
    /// Creates a stream that does not wait for the default one.
    pub fn new(device: &Device) -> Result<Self> {
        let _context = device.enter()?;
        let (mut raw, flags) = (Handle::NULL, driver::STREAM_NON_BLOCKING);
        // SAFETY: a context is current.
        unsafe { call!(cuStreamCreate(&mut raw, flags)) }?;
        Ok(Self { device: device.clone(), raw, is_owned: true })
    }

    /// Borrows the caller's `cudaStream_t` or `CUstream`. Null is the default stream, and
    /// `cudaStreamPerThread` is the stream of whichever thread makes a call.
    ///
    /// # Safety
    ///
    /// The stream must belong to this card's primary context, and outlive the result.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Self {
        Self { device: device.clone(), raw: Handle(raw), is_owned: false }
    }

    /// The stream as a `cudaStream_t`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.0
    }

    /// The card that runs the stream.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Refuses a stream that does not run on `device`.
    pub(crate) fn require_on(&self, device: &Device) -> Result<()> {
        let is_there = self.device.ordinal() == device.ordinal();
        if is_there { Ok(()) } else { Err(Error::invalid("the stream belongs to another GPU")) }
    }

    /// Which stream this is, for a call from this thread.
    pub(crate) fn id(&self) -> Result<StreamId> {
        let _context = self.device.enter()?;
        let (mut capture, mut serial) = (0, None);
        // SAFETY: the stream is alive.
        unsafe {
            call!(cuStreamIsCapturing(self.raw, &mut capture))?;
            if capture == 0 {
                call!(cuStreamGetId(self.raw, serial.insert(0)))?;
            }
        }
        let is_per_thread = self.raw.0.addr() == driver::STREAM_PER_THREAD;
        Ok(StreamId {
            raw: self.raw,
            thread: is_per_thread.then(|| thread::current().id()),
            serial,
        })
    }

    /// Waits until all work queued so far has finished.
    pub fn synchronize(&self) -> Result<()> {
        let _context = self.device.enter()?;
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.raw)) }
    }

    /// Copies `from` into a new buffer on the card, and waits.
    pub fn to_device<T: Pod>(&self, from: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = DeviceBuffer::new(&self.device, from.len())?;
        self.upload(from, buffer.as_mut_slice())?;
        Ok(buffer)
    }

    /// Copies `from` into a new vector, and waits.
    pub fn to_host<T: Pod>(&self, from: DeviceSlice<'_, T>) -> Result<Vec<T>> {
        let mut vec = memory::zeroed(from.len() as u64)?;
        self.download(from, &mut vec)?;
        Ok(vec)
    }

    /// Copies to device memory of the same length, and waits.
    pub fn upload<T: Pod>(&self, from: &[T], to: DeviceSliceMut<'_, T>) -> Result<()> {
        // SAFETY: `from` stays borrowed until the wait is over.
        unsafe { self.enqueue_upload(from, to) }?;
        self.synchronize()
    }

    /// Fills `to` with the bytes of `file` from `offset` on, a piece at a time, and waits.
    ///
    /// [`apexz::interruptible`] can stop it between pieces.
    pub fn upload_from(
        &self,
        file: &(impl ReadAt + ?Sized),
        offset: u64,
        mut to: DeviceSliceMut<'_>,
    ) -> Result<()> {
        let mut buf = memory::zeroed(to.len().min(PIECE_LEN) as u64)?;
        for start in (0..to.len()).step_by(PIECE_LEN) {
            check_interrupt()?;
            let piece = &mut buf[..PIECE_LEN.min(to.len() - start)];
            let place = offset.saturating_add(start as u64);
            file.read_exact_at(piece, place).map_err(apexz::Error::Read)?;
            self.upload(piece, to.reborrow().slice(start..start + piece.len()))?;
        }
        Ok(())
    }

    /// Copies to host memory of the same length, and waits.
    pub fn download<T: Pod>(&self, from: DeviceSlice<'_, T>, to: &mut [T]) -> Result<()> {
        // SAFETY: `to` stays borrowed until the wait is over.
        unsafe { self.enqueue_download(from, to) }?;
        self.synchronize()
    }

    /// Queues a copy to device memory of the same length.
    ///
    /// # Safety
    ///
    /// `from` must stay alive and unchanged until the copy has run.
    pub(crate) unsafe fn enqueue_upload<T: Pod>(
        &self,
        from: &[T],
        to: DeviceSliceMut<T>,
    ) -> Result<()> {
        check_output(from.len() as u64, to.len())?;
        let _context = self.device.enter()?;
        let (source, bytes) = (from.as_ptr().cast(), size_of_val(from));
        // SAFETY: `check_output` has shown that both sides hold `bytes`.
        unsafe { call!(cuMemcpyHtoDAsync_v2(to.address(), source, bytes, self.raw)) }
    }

    /// Queues a copy to host memory of the same length.
    ///
    /// # Safety
    ///
    /// `to` must stay alive and untouched until the copy has run.
    pub(crate) unsafe fn enqueue_download<T: Pod>(
        &self,
        from: DeviceSlice<T>,
        to: &mut [T],
    ) -> Result<()> {
        check_output(from.len() as u64, to.len())?;
        let _context = self.device.enter()?;
        let (target, bytes) = (to.as_mut_ptr().cast(), from.byte_len());
        // SAFETY: `check_output` has shown that both sides hold `bytes`.
        unsafe { call!(cuMemcpyDtoHAsync_v2(target, from.address(), bytes, self.raw)) }
    }

    /// Queues a copy between device arrays of the same length.
    pub fn copy<T: Pod>(&self, from: DeviceSlice<T>, to: DeviceSliceMut<T>) -> Result<()> {
        check_output(from.len() as u64, to.len())?;
        let _context = self.device.enter()?;
        let bytes = from.byte_len();
        // SAFETY: `check_output` has shown that both views hold `bytes`.
        unsafe { call!(cuMemcpyDtoDAsync_v2(to.address(), from.address(), bytes, self.raw)) }
    }

    /// Queues setting every byte of `to`.
    pub fn fill<T: Pod>(&self, to: DeviceSliceMut<T>, byte: u8) -> Result<()> {
        let _context = self.device.enter()?;
        let bytes = to.as_slice().byte_len();
        // SAFETY: the view holds `bytes` of device memory.
        unsafe { call!(cuMemsetD8Async(to.address(), byte, bytes, self.raw)) }
    }

    /// Whether all work queued so far has finished.
    pub(super) fn is_idle(&self) -> Result<bool> {
        let _context = self.device.enter()?;
        // SAFETY: the stream is alive.
        match unsafe { call!(cuStreamQuery(self.raw)) } {
            Err(Error::Driver { code: driver::ERROR_NOT_READY, .. }) => Ok(false),
            result => result.map(|()| true),
        }
    }
}

/// What the benchmarks need of a [`Stream`].
pub trait StreamExt {
    /// How long the card takes over what `work` queues on this stream: the median of `runs` calls,
    /// each between two CUDA events, after three to warm up.
    fn median_time(&self, runs: usize, work: impl FnMut() -> Result<()>) -> Result<Duration>;
}

impl StreamExt for Stream {
    fn median_time(&self, runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
        (0..3).try_for_each(|_| work())?;
        self.synchronize()?;
        let _context = self.device.enter()?;
        let (start, end) = (Event::new()?, Event::new()?);
        let time = |_| {
            let mut milliseconds = 0.0;
            // SAFETY: the stream and the event are alive.
            unsafe { call!(cuEventRecord(start.0, self.raw)) }?;
            work()?;
            // SAFETY: the stream and the events are alive, and the wait sees both happen.
            unsafe {
                call!(cuEventRecord(end.0, self.raw))?;
                call!(cuEventSynchronize(end.0))?;
                call!(cuEventElapsedTime(&mut milliseconds, start.0, end.0))?;
            }
            Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
        };
        let times: Result<Vec<_>> = (0..runs.max(1)).map(time).collect();
        Ok(*times?.select_nth_unstable(runs / 2).1)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: the stream is ours, and the driver lets its queued work finish.
            self.device.release(|| unsafe { call!(cuStreamDestroy_v2(self.raw)) });
        }
    }
}

/// Tells the streams of one card apart. A handle cannot: `cudaStreamPerThread` is another stream in
/// each thread, and a new stream may get the handle of a destroyed one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StreamId {
    raw: Handle,
    thread: Option<ThreadId>,
    /// The driver's number, which it never reuses. Asking for it would spoil a capture.
    serial: Option<u64>,
}

impl StreamId {
    /// All that the two say about their stream, or `None` if they are of different streams.
    pub(crate) fn merge(self, other: Self) -> Option<Self> {
        let is_same = match (self.serial, other.serial) {
            (Some(one), Some(another)) => one == another,
            _ => (self.raw, self.thread) == (other.raw, other.thread),
        };
        is_same.then_some(Self { serial: self.serial.or(other.serial), ..other })
    }
}

/// A point in a stream, for use while its context is current.
struct Event(Handle);

impl Event {
    fn new() -> Result<Self> {
        let mut raw = Handle::NULL;
        // SAFETY: the call only writes the handle.
        unsafe { call!(cuEventCreate(&mut raw, 0)) }.map(|()| Self(raw))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: `new` made the event, and nothing else destroys it.
        let _ = unsafe { call!(cuEventDestroy_v2(self.0)) };
    }
}
