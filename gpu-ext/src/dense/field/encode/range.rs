//! Finds the range of an array in device memory for the host's planner.

#![allow(unsafe_code)]

use std::ops::RangeInclusive;

use apexz::low_level::dense::field::Scan;

use super::abi::{self, Extremes, FindExtremes, RANGE_THREADS, Window};
use super::input::DeviceInput;
use crate::cuda::{Grid, Kernel};
use crate::dense::field::abi::FloatType;
use crate::{Device, DeviceBuffer, Error, Result, Stream};

/// The kernel, and the room for what each of its thread blocks finds.
#[derive(Debug)]
pub(super) struct Scanner {
    kernel: Kernel<FindExtremes>,
    found: DeviceBuffer<Extremes>,
}

impl Scanner {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let kernel = abi::find_extremes(device)?;
        let found = DeviceBuffer::new(device, kernel.resident_blocks(RANGE_THREADS, 0)? as usize)?;
        Ok(Self { kernel, found })
    }
}

impl Window {
    pub(super) fn new(magnitudes: RangeInclusive<f64>, except: [f64; 2]) -> Self {
        Self { low: *magnitudes.start(), high: *magnitudes.end(), except }
    }
}

/// A scanner at work on one array.
pub(super) struct Scanning<'a> {
    pub(super) scanner: &'a Scanner,
    pub(super) stream: &'a Stream,
    pub(super) input: DeviceInput<'a>,
}

impl Scanning<'_> {
    fn parts(&self, window: Window) -> Result<Vec<Extremes>> {
        let Self { scanner: Scanner { kernel, found }, stream, input } = self;
        let (values, count, found) = (input.bytes.ptr(), input.shape.len(), found.as_slice());
        let element = FloatType(input.element as u32);
        let arguments = FindExtremes { values, count, window, found: found.ptr(), element };
        // SAFETY: `DeviceInput::new` has checked the values, and each thread block has its place.
        unsafe { kernel.launch(stream, Grid::new(found.len() as u32, RANGE_THREADS), arguments) }?;
        stream.to_host(found)
    }
}

impl Scan for Scanning<'_> {
    fn extremes(
        &self,
        magnitudes: RangeInclusive<f64>,
        except: [f64; 2],
    ) -> apexz::Result<[f64; 3]> {
        let parts = self.parts(Window::new(magnitudes, except)).map_err(Error::wrapped)?;
        let none = [f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY];
        Ok(parts.iter().fold(none, |[min, max, least], part| {
            [min.min(part.min), max.max(part.max), least.min(part.least)]
        }))
    }

    fn gather(&self, starts: &[u64], len: usize, step: u64, out: &mut [u8]) -> apexz::Result<()> {
        let (size, step) = (self.input.element.size(), step as usize);
        for (&start, out) in starts.iter().zip(out.chunks_exact_mut(len * size)) {
            let (start, end) = (start as usize, start as usize + (len - 1) * step + 1);
            let line = self.input.bytes.slice(start * size..end * size);
            let line = self.stream.to_host(line).map_err(Error::wrapped)?;
            let values = line.chunks(size).step_by(step);
            out.chunks_mut(size).zip(values).for_each(|(out, value)| out.copy_from_slice(value));
        }
        Ok(())
    }
}
