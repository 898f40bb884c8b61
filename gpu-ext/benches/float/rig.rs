//! Buffers for 1 GiB, and the measurements of one table row.

use std::time::Duration;
use std::{iter, thread};

use apexz::float::{Bound, Element, ElementType, Mode, Options, max_compressed_len};
use apexz_gpu::float::{Decoder, DeviceArray, Encoder};
use apexz_gpu::{Device, DeviceBuffer, DeviceSliceMut, PinnedBuffer, Stream};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::Result;

pub(crate) const GIB: usize = 1 << 30;
const RUNS: usize = 21;

pub(crate) struct Rig {
    pub(crate) stream: Stream,
    pub(crate) encoder: Encoder,
    pub(crate) decoder: Decoder,
    pub(crate) values: DeviceBuffer,
    pub(crate) file: DeviceBuffer,
    pub(crate) decoded: DeviceBuffer,
    original: PinnedBuffer,
    returned: PinnedBuffer,
}

/// One way to compress, measured.
struct Trip {
    compress: Duration,
    decompress: Duration,
    len: usize,
    version: u32,
}

impl Rig {
    pub(crate) fn new() -> Result<Self> {
        let device = &Device::open(0)?;
        let room = max_compressed_len(ElementType::F32, GIB as u64 / 4) as usize;
        println!("{}: compress / decompress in GB/s, or in µs below 1 GiB\n", device.name());
        println!(
            "| type | field | rel | ratio | checked | with checksums | compatible | range | copy |"
        );
        println!("|---|---|---|---|---|---|---|---|---|");
        Ok(Self {
            stream: Stream::new(device)?,
            encoder: Encoder::new(device)?,
            decoder: Decoder::new(device)?,
            values: DeviceBuffer::new(device, GIB)?,
            file: DeviceBuffer::new(device, room)?,
            decoded: DeviceBuffer::new(device, GIB)?,
            original: PinnedBuffer::new(device, GIB)?,
            returned: PinnedBuffer::new(device, GIB)?,
        })
    }

    /// Puts `bytes` of values on the card.
    pub(crate) fn load<F: Element>(&mut self, bytes: usize, make: impl FnOnce(&mut [F])) -> Result {
        make(cast_slice_mut(&mut self.original[..bytes]));
        Ok(self
            .stream
            .upload(&self.original[..bytes], self.values.as_mut_slice().slice(0..bytes))?)
    }

    /// Measures the loaded values at a relative bound, and prints the row.
    pub(crate) fn row<F: Element>(
        &mut self,
        name: &str,
        bytes: usize,
        share: f64,
        fill: Option<f64>,
    ) -> Result {
        let options = |bound| Options::new(bound).fill(fill.unwrap_or(f64::NAN));
        let (stream, values) = (&self.stream, self.values.as_slice().slice(0..bytes));
        let mut found = None;
        let range = stream.median_time(RUNS, || {
            found =
                self.encoder.range(stream, values.cast::<F>(), &options(Bound::Relative(share)))?;
            Ok(())
        })?;
        let copy = stream.median_time(RUNS, || {
            stream.copy(values, self.decoded.as_mut_slice().slice(0..bytes))
        })?;
        let bound = found.map(|(min, max)| (max - min) * share).ok_or("the field has no range")?;

        let strict = options(Bound::Absolute(bound));
        let checked = self.trip::<F>(bytes, &strict.trailer(false), bound)?;
        let summed = self.trip::<F>(bytes, &strict, bound)?;
        // FSZ's encoder keeps no masks, and misses the bound by rounding.
        let fsz = Options::new(Bound::Absolute(bound)).mode(Mode::Compatible);
        let compatible = (checked.version == 1)
            .then(|| self.trip::<F>(bytes, &fsz, 1.01 * bound))
            .transpose()?;

        let figure =
            |time: Duration| if bytes < GIB { time.as_secs_f64() * 1e6 } else { rate(bytes, time) };
        let pair =
            |trip: &Trip| format!("{:.0} / {:.0}", figure(trip.compress), figure(trip.decompress));
        println!(
            "| {} | {name} | {share:e} | {:.2} | {} | {} | {} | {:.0} | {:.0} |",
            F::TYPE,
            bytes as f64 / checked.len as f64,
            pair(&checked),
            pair(&summed),
            compatible.as_ref().map_or("version 2".into(), pair),
            figure(range),
            figure(copy),
        );
        Ok(())
    }

    /// Compression is timed with its wait for the length, and decompression as it is queued.
    fn trip<F: Element>(&mut self, bytes: usize, options: &Options, bound: f64) -> Result<Trip> {
        let (stream, values, mut len) = (&self.stream, self.values.as_slice().slice(0..bytes), 0);
        let compress = stream.median_time(RUNS, || {
            len = self.encoder.compress(
                stream,
                values.cast::<F>(),
                options,
                self.file.as_mut_slice(),
            )?;
            Ok(())
        })?;
        let array = DeviceArray::open(stream, self.file.as_slice().slice(0..len))?;
        let mut out = self.decoded.as_mut_slice().slice(0..bytes).cast::<F>();
        stream.fill(out.reborrow(), 0x7F)?;
        let decompress =
            stream.median_time(RUNS, || self.decoder.enqueue(stream, &array, out.reborrow()))?;
        self.decoder.finish(stream)?;
        let version = array.header().format_version();
        self.check::<F>(bytes, bound)?;
        Ok(Trip { compress, decompress, len, version })
    }

    pub(crate) fn check<F: Element>(&mut self, bytes: usize, bound: f64) -> Result {
        self.stream
            .download(self.decoded.as_slice().slice(0..bytes), &mut self.returned[..bytes])?;
        check_bound::<F>(
            cast_slice(&self.original[..bytes]),
            cast_slice(&self.returned[..bytes]),
            bound,
        )
    }
}

pub(crate) fn check_bound<F: Element>(original: &[F], decoded: &[F], bound: f64) -> Result {
    let share = original.len().div_ceil(crate::fields::threads());
    let is_near =
        |(&x, &y): (&F, &F)| (x.bits() == y.bits()) | ((x.into() - y.into()).abs() <= bound);
    let holds = thread::scope(|scope| {
        let parts = original.chunks(share).zip(decoded.chunks(share));
        let checks = Vec::from_iter(parts.map(|(x, y)| {
            scope.spawn(move || x.iter().zip(y).fold(true, |all, pair| all & is_near(pair)))
        }));
        checks.into_iter().all(|check| check.join().unwrap_or(false))
    });
    if holds { Ok(()) } else { Err("a value came back outside the bound".into()) }
}

/// In GB/s.
pub(crate) fn rate(bytes: usize, time: Duration) -> f64 {
    bytes as f64 / time.as_secs_f64() / 1e9
}

/// Consecutive parts of `len` elements.
pub(crate) fn cut<T: Pod>(
    whole: DeviceSliceMut<'_, T>,
    len: usize,
) -> impl Iterator<Item = DeviceSliceMut<'_, T>> {
    let mut rest = Some(whole);
    iter::from_fn(move || {
        let (part, behind) = rest.take().filter(|rest| rest.len() >= len)?.split_at(len);
        rest = Some(behind);
        Some(part)
    })
}
