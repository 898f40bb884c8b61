//! The same work on the CPU or on a GPU. Both give the same bytes.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use apexz::float::{self, Element, Input, Options, Shape, Summary};
use apexz::low_level::Isa;
use apexz::low_level::memory::zeroed;
use apexz_gpu::Error::DeviceMemory;
use apexz_gpu::float::{Decoder, DeviceArray, DeviceInput, Encoder, HostCodec};
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, Result, Stream};

use crate::device::Choice;
use crate::failure::About;
use crate::input::Array;
use crate::report::best_time;

pub(super) enum Device {
    Cpu,
    Gpu(Stream, HostCodec),
}

/// The timed calls on a GPU.
pub(super) const GPU_RUNS: usize = 5;

impl Device {
    /// `auto` is the CPU: it codes values faster than they are read, and needs no time to start.
    pub(super) fn choose(choice: Choice) -> crate::Result<Self> {
        choice.open(false).map(Self::on)
    }

    /// A GPU if there is one.
    pub(super) fn any_gpu() -> crate::Result<Self> {
        Choice::Auto.open(true).map(Self::on)
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Cpu => Isa::best().name(),
            Self::Gpu(..) => "gpu, resident",
        }
    }

    fn on(stream: Option<Stream>) -> Self {
        let codec = stream.as_ref().map(|stream| HostCodec::new(stream.device()));
        stream.zip(codec).map_or(Self::Cpu, |(stream, codec)| Self::Gpu(stream, codec))
    }

    pub(super) fn read<F: Element>(&self, array: &Array, start: u64, out: &mut [F]) -> Result<()> {
        match self {
            Self::Cpu => Ok(array.read(start, out)?),
            Self::Gpu(_, gpu) => gpu.read(array, start, out),
        }
    }

    pub(super) fn compress_to_file(
        &self,
        input: Input<'_>,
        options: &Options,
        out: &File,
    ) -> Result<Summary> {
        match self {
            Self::Cpu => Ok(float::compress_to_file(input, options, out)?),
            Self::Gpu(_, gpu) => gpu.compress_to_file(input, options, out),
        }
    }

    pub(super) fn compress_to_writer(
        &self,
        input: Input<'_>,
        options: &Options,
        out: impl Write,
    ) -> Result<Summary> {
        match self {
            Self::Cpu => Ok(float::compress_to_writer(input, options, out)?),
            Self::Gpu(_, gpu) => gpu.compress_to_writer(input, options, out),
        }
    }

    pub(super) fn write(&self, array: &Array, as_npy: bool, out: impl Write + Send) -> Result<()> {
        match (self, as_npy) {
            (Self::Cpu, false) => Ok(array.write_raw(out)?),
            (Self::Cpu, true) => Ok(array.write_npy(out)?),
            (Self::Gpu(_, gpu), false) => gpu.write_raw(array, out),
            (Self::Gpu(_, gpu), true) => gpu.write_npy(array, out),
        }
    }

    /// Compresses in memory. A GPU's time leaves the transfers out.
    pub(super) fn time_compress<F: Element>(
        &self,
        values: &[F],
        shape: Shape,
        options: &Options,
        purpose: Purpose,
        name: &str,
    ) -> crate::Result<(Vec<u8>, Duration)> {
        let room = float::max_compressed_len(F::TYPE, shape.len());
        if let Self::Gpu(stream, _) = self {
            match compress_resident(stream, values, shape, options, room as usize) {
                Err(DeviceMemory { .. }) if purpose == Purpose::Work => {}
                result => return result.about(name),
            }
        }
        let input = Input::from(values).reshape(shape).about(name)?;
        let mut file = zeroed(room).about(name)?;
        let (summary, time) =
            purpose.time(|| float::compress_into(input, options, &mut file).about(name))?;
        file.truncate(summary.len as usize);
        Ok((file, time))
    }

    /// Decompresses in memory. A GPU's time leaves the transfers out.
    pub(super) fn time_decompress<F: Element>(
        &self,
        file: &[u8],
        threads: usize,
        purpose: Purpose,
        name: &str,
    ) -> crate::Result<(Vec<F>, Duration)> {
        if let Self::Gpu(stream, _) = self {
            match decompress_resident(stream, file) {
                Err(DeviceMemory { .. }) if purpose == Purpose::Work => {}
                result => return result.about(name),
            }
        }
        let array = float::Array::new(file).about(name)?.threads(threads);
        let mut values = zeroed(array.header().shape.len()).about(name)?;
        let ((), time) = purpose.time(|| array.read(0, &mut values).about(name))?;
        Ok((values, time))
    }
}

/// Why something is timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The result counts: the CPU runs once, and takes over an array that the GPU has no room for.
    Work,
    /// The time counts: the CPU's is the best of many.
    Benchmark,
}

impl Purpose {
    fn time<T>(self, mut run: impl FnMut() -> crate::Result<T>) -> crate::Result<(T, Duration)> {
        let start = Instant::now();
        match self {
            Self::Work => Ok((run()?, start.elapsed())),
            Self::Benchmark => best_time(run),
        }
    }
}

fn compress_resident<F: Element>(
    stream: &Stream,
    values: &[F],
    shape: Shape,
    options: &Options,
    room: usize,
) -> Result<(Vec<u8>, Duration)> {
    let (values, mut file) = (stream.to_device(values)?, DeviceBuffer::new(stream.device(), room)?);
    let (mut encoder, mut len) = (Encoder::new(stream.device())?, 0);
    let time = stream.median_time(GPU_RUNS, || {
        let input = DeviceInput::new(values.as_slice(), shape)?;
        len = encoder.compress(stream, input, options, file.as_mut_slice())?;
        Ok(())
    })?;
    Ok((stream.to_host(file.as_slice().slice(0..len))?, time))
}

fn decompress_resident<F: Element>(stream: &Stream, file: &[u8]) -> Result<(Vec<F>, Duration)> {
    let file = stream.to_device(file)?;
    let array = DeviceArray::open(stream, file.as_slice())?;
    let mut values = DeviceBuffer::new(stream.device(), array.header().shape.len() as usize)?;
    let mut decoder = Decoder::new(stream.device())?;
    let time = stream
        .median_time(GPU_RUNS, || decoder.decompress(stream, &array, values.as_mut_slice()))?;
    Ok((stream.to_host(values.as_slice())?, time))
}
