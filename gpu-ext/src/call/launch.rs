//! The stream, the scratch and the input of one call.

use std::ops::Range;

use apexz::DecodeError;

use super::abi::{STREAMS, Status, WINDOW_PART, Windows};
use super::arena::Arena;
use crate::cuda::{Grid, Ptr};
use crate::{DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// The most thread blocks in a grid.
pub(crate) const MAX_GRID: u64 = (1 << 31) - 1;

/// For each stream: the device address that the first byte of its file would have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Files(pub(crate) [Ptr<u8>; STREAMS]);

impl Files {
    /// From each stream's bytes on the device and their offset in its file, if they cover `needed`.
    pub(crate) fn new(
        held: [(DeviceSlice<'_>, u64); STREAMS],
        needed: &[Range<u64>; STREAMS],
    ) -> Result<Self> {
        for ((bytes, offset), Range { start, end }) in held.iter().zip(needed) {
            if start < end && (start < offset || end - offset > bytes.len() as u64) {
                let why = format!("the call needs bytes {start}..{end} of the archive on the GPU");
                return Err(Error::invalid(why));
            }
        }
        Ok(Self(held.map(|(bytes, offset)| Ptr::at(bytes.address().wrapping_sub(offset)))))
    }
}

/// One call: its stream, and its scratch with a cleared status.
pub(crate) struct Call<'a> {
    pub(crate) stream: &'a Stream,
    scratch: DeviceSliceMut<'a>,
    /// What no step of the call has kept.
    rest: Arena,
}

impl<'a> Call<'a> {
    /// Starts a call that needs `least` bytes of scratch, which includes the status.
    pub(crate) fn start(
        stream: &'a Stream,
        mut scratch: DeviceSliceMut<'a>,
        least: u64,
    ) -> Result<Self> {
        if !scratch.address().is_multiple_of(16) {
            return Err(Error::invalid("the scratch buffer must be aligned to 16 bytes"));
        }
        require(least, &scratch)?;
        stream.fill(scratch.reborrow().slice(0..size_of::<Status>()), 0)?;
        Ok(Self { stream, rest: Arena::at(scratch.address()), scratch })
    }

    pub(crate) fn status(&self) -> Ptr<Status> {
        Ptr::at(self.scratch.address())
    }

    pub(crate) fn scratch_len(&self) -> u64 {
        self.scratch.len() as u64
    }

    /// Divides the scratch for one step, if it is large enough.
    pub(crate) fn divide<T>(&self, divide: impl FnOnce(&mut Arena) -> T) -> Result<T> {
        let mut arena = self.rest;
        let room = divide(&mut arena);
        require(arena.used(), &self.scratch).map(|()| room)
    }

    /// As [`divide`](Self::divide), but later steps leave this room alone.
    pub(crate) fn keep<T>(&mut self, divide: impl FnOnce(&mut Arena) -> T) -> Result<T> {
        let room = divide(&mut self.rest);
        require(self.rest.used(), &self.scratch).map(|()| room)
    }

    /// Queues the zeroing of these bytes of the scratch.
    pub(crate) fn zero(&mut self, bytes: Range<usize>) -> Result<()> {
        self.stream.fill(self.scratch.reborrow().slice(bytes), 0)
    }
}

impl Windows {
    /// A window of `len` bytes at each of `count` offsets, in an original of `size` ≥ `len`.
    pub(crate) fn new(
        (offsets, count): (Ptr<u64>, usize),
        len: u32,
        size: u64,
        out: Ptr<u8>,
    ) -> Result<Self> {
        let parts = (count as u64).saturating_mul(len.div_ceil(WINDOW_PART).into());
        if parts > MAX_GRID || !offsets.address().is_multiple_of(8) {
            return Err(Error::invalid("the offsets are too many, or not aligned to 8 bytes"));
        }
        Ok(Self { offsets, out, last_offset: size - u64::from(len), count: count as u32, len })
    }

    /// A thread for each window.
    pub(crate) fn marking(&self) -> Grid {
        Grid::new(self.count.div_ceil(128), 128)
    }

    /// A warp for each part of each window.
    pub(crate) fn cutting(&self) -> Grid {
        Grid::warps(self.count * self.len.div_ceil(WINDOW_PART))
    }
}

fn require(needed: u64, scratch: &DeviceSliceMut<'_>) -> Result<()> {
    let given = scratch.len() as u64;
    if needed <= given { Ok(()) } else { Err(DecodeError::ScratchSize { needed, given }.into()) }
}
