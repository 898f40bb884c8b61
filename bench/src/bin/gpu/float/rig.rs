//! Buffers for 1 GiB, and the round trips of one field.

use std::iter;

use anyhow::{Context, Result, ensure};
use apexz::float::{Bound, Element, ElementType, Mode, Options, max_compressed_len};
use apexz::low_level::threads;
use apexz_bench::{report, report_time};
use apexz_gpu::float::{Decoder, DeviceArray, Encoder};
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{Device, DeviceBuffer, DeviceSliceMut, PinnedBuffer, Stream};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::{GIB, RUNS};

pub struct Rig {
    pub stream: Stream,
    pub encoder: Encoder,
    pub decoder: Decoder,
    pub values: DeviceBuffer,
    pub file: DeviceBuffer,
    pub decoded: DeviceBuffer,
    original: PinnedBuffer,
    returned: PinnedBuffer,
}

impl Rig {
    pub fn new(device: &Device) -> Result<Self> {
        let room = max_compressed_len(ElementType::F32, GIB as u64 / 4) as usize;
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
    pub fn load<F: Element>(&mut self, bytes: usize, make: impl FnOnce(&mut [F])) -> Result<()> {
        make(cast_slice_mut(&mut self.original[..bytes]));
        Ok(self
            .stream
            .upload(&self.original[..bytes], self.values.as_mut_slice().slice(0..bytes))?)
    }

    /// Measures the loaded values at a relative bound, in each mode.
    pub fn measure<F: Element>(
        &mut self,
        case: &str,
        bytes: usize,
        share: f64,
        fill: Option<f64>,
    ) -> Result<()> {
        let options = |bound| Options::new(bound).fill(fill.unwrap_or(f64::NAN));
        let (stream, values) = (&self.stream, self.values.as_slice().slice(0..bytes));
        let mut found = None;
        let range = stream.median_time(RUNS, || {
            found =
                self.encoder.range(stream, values.cast::<F>(), &options(Bound::Relative(share)))?;
            Ok(())
        })?;
        let bound =
            found.map(|(min, max)| (max - min) * share).context("the field has no range")?;

        report(case, "original", bytes);
        report_time(case, "range", range);

        let strict = options(Bound::Absolute(bound));
        self.trip::<F>(case, "checked", bytes, &strict.trailer(false), bound)?;
        if self.trip::<F>(case, "summed", bytes, &strict, bound)? == 1 {
            // FSZ's encoder keeps no masks, and misses the bound by rounding.
            let fsz = Options::new(Bound::Absolute(bound)).mode(Mode::Compatible);
            self.trip::<F>(case, "compatible", bytes, &fsz, 1.01 * bound)?;
        }
        Ok(())
    }

    /// Compression is timed with its wait for the length, and decompression as it is queued.
    /// Returns the file's format version.
    fn trip<F: Element>(
        &mut self,
        case: &str,
        mode: &str,
        bytes: usize,
        options: &Options,
        bound: f64,
    ) -> Result<u32> {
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
        report(case, &format!("{mode}-stored"), len);
        report_time(case, &format!("{mode}-compress"), compress);
        report_time(case, &format!("{mode}-decompress"), decompress);
        Ok(version)
    }

    pub fn check<F: Element>(&mut self, bytes: usize, bound: f64) -> Result<()> {
        self.stream
            .download(self.decoded.as_slice().slice(0..bytes), &mut self.returned[..bytes])?;
        check_bound::<F>(
            cast_slice(&self.original[..bytes]),
            cast_slice(&self.returned[..bytes]),
            bound,
        )
    }
}

pub fn check_bound<F: Element>(original: &[F], decoded: &[F], bound: f64) -> Result<()> {
    let is_near =
        |(&x, &y): (&F, &F)| (x.bits() == y.bits()) | ((x.into() - y.into()).abs() <= bound);
    let check = |(): &mut (), (x, y): (&[F], &[F])| {
        let holds = x.iter().zip(y).fold(true, |all, pair| all & is_near(pair));
        ensure!(holds, "a value came back outside the bound");
        Ok(())
    };
    let parts = original.chunks(1 << 20).zip(decoded.chunks(1 << 20));
    threads::for_each(threads::count(0, u64::MAX), parts, || (), check)
}

/// Consecutive parts of `len` elements.
pub fn cut<T: Pod>(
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
