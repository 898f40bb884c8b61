//! A workspace that moves to another stream waits for its work on the last one.

use std::ptr::without_provenance_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use apexz::float::{self, Bound, Options};
use apexz_gpu::float::Encoder;
use apexz_gpu::{Device, DeviceBuffer, Result, Stream};
use libtest_mimic::Failed;

use crate::data;
use crate::twin::assert_same_bytes;

/// Keeps tests that wait for the whole card apart from those that capture, which it would spoil.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Two compressions of one field by one encoder.
struct TwoCalls {
    encoder: Encoder,
    options: Options,
    values: DeviceBuffer<f32>,
    expected: Vec<u8>,
    files: [DeviceBuffer; 2],
    ballast: DeviceBuffer,
    length: DeviceBuffer<u64>,
}

impl TwoCalls {
    fn new(stream: &Stream) -> Result<Self> {
        let (field, options) = (data::field::<f32>(1 << 21), Options::new(Bound::Absolute(1e-3)));
        let (device, expected) = (stream.device(), float::compress(&field, &options)?);
        let blank = || stream.to_device(&vec![0; expected.len()]);
        Ok(Self {
            encoder: Encoder::new(device)?,
            options,
            values: stream.to_device(&field)?,
            files: [blank()?, blank()?],
            expected,
            ballast: DeviceBuffer::new(device, 1 << 30)?,
            length: DeviceBuffer::new(device, 1)?,
        })
    }

    /// Queues the first call behind so much work that the second would overtake it.
    fn first(&mut self, on: &Stream) -> Result<()> {
        (0..500).try_for_each(|_| on.fill(self.ballast.as_mut_slice(), 0))?;
        self.enqueue(on, 0)
    }

    /// Queues the second call, and waits only for its stream before it reads both files.
    fn second(&mut self, on: &Stream) -> Result<()> {
        self.enqueue(on, 1)?;
        for (file, name) in self.files.iter().zip(["the first call", "the second call"]) {
            assert_same_bytes(&on.to_host(file.as_slice())?, &self.expected, name);
        }
        Ok(())
    }

    fn enqueue(&mut self, on: &Stream, call: usize) -> Result<()> {
        let (file, length) = (self.files[call].as_mut_slice(), self.length.as_mut_slice());
        self.encoder.enqueue(on, self.values.as_slice(), &self.options, file, length)
    }
}

pub(crate) fn between_streams(stream: &Stream) -> Result<(), Failed> {
    let _turn = take_turn();
    let (mut calls, other) = (TwoCalls::new(stream)?, Stream::new(stream.device())?);
    calls.first(stream)?;
    Ok(calls.second(&other)?)
}

pub(crate) fn between_threads(stream: &Stream) -> Result<(), Failed> {
    let _turn = take_turn();
    let (mut calls, device) = (TwoCalls::new(stream)?, stream.device());
    calls.first(&per_thread(device))?;
    let second = thread::scope(|scope| scope.spawn(|| calls.second(&per_thread(device))).join());
    Ok(second.map_err(|_| "the second thread panicked")??)
}

/// The driver may give the new stream the handle of the old one.
pub(crate) fn after_a_destroyed_stream(stream: &Stream) -> Result<(), Failed> {
    let _turn = take_turn();
    let mut calls = TwoCalls::new(stream)?;
    calls.first(&Stream::new(stream.device())?)?;
    Ok(calls.second(&Stream::new(stream.device())?)?)
}

#[allow(unsafe_code)]
fn per_thread(device: &Device) -> Stream {
    // SAFETY: the handle 2 is `cudaStreamPerThread`, which every context has.
    unsafe { Stream::from_raw(device, without_provenance_mut(2)) }
}
