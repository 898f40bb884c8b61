//! Calls on an archive that lies in device memory.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::DecodeError;

use super::Plan;
use super::jobs::STREAMS;
use super::launch::{Call, Files};
use crate::{DeviceSlice, DeviceSliceMut, Result, Stream};

/// A [`Plan`] and its archive in device memory.
///
/// The calls only queue kernels: they allocate nothing, never wait, and can be captured in a CUDA
/// graph. What they return is about their arguments; [`Plan::verdict`] tells whether the archive
/// was sound, and until it has, the output cannot be trusted. Each call in flight needs a scratch
/// buffer of its own, aligned to 16 bytes. If work on another stream changes a call's buffers while
/// it runs, its output and verdict mean nothing, but it stays inside those buffers.
#[derive(Clone, Copy, Debug)]
pub struct Resident<'a> {
    pub(super) plan: &'a Plan,
    /// Each stream's stored bytes, and where they start in their file.
    pub(super) held: [(DeviceSlice<'a>, u64); STREAMS],
}

impl Resident<'_> {
    /// Fills `out` with the original bytes from `offset`, checking block checksums if there are any.
    ///
    /// It is fastest when `out` is aligned to 16 bytes as `offset` is.
    pub fn read_at(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        offset: u64,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        self.decode(stream, &out, offset, scratch, self.plan.scratch_len(1)).map(drop)
    }

    /// Fills `out`, which is [`Plan::size`] long, with the whole original.
    ///
    /// It is checked as on the CPU: by block checksums, or else by the header's hash, unless the
    /// archive was opened without verification.
    pub fn decompress(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        if self.plan.tables.needs_hash {
            return self.decompress_and_hash(stream, out, scratch);
        }
        expect_len(&out, self.plan.size())?;
        self.read_at(stream, out, 0, scratch)
    }

    /// As [`decompress`](Self::decompress), but it always checks the header's hash. That is a serial
    /// chain, and takes several times as long as decoding.
    pub fn decompress_and_hash(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        expect_len(&out, self.plan.size())?;
        self.decode(stream, &out, 0, scratch, self.plan.min_scratch_len())?.hash(out.as_slice())
    }

    /// Fills `out` with a window of `len` bytes from each of `offsets`, back to back.
    ///
    /// Windows that share blocks or chunks share the work. One that passes the end of the original
    /// is left unwritten and fails the verdict.
    pub fn read_windows(
        &self,
        stream: &Stream,
        out: DeviceSliceMut<'_>,
        offsets: DeviceSlice<'_, u64>,
        len: u32,
        scratch: DeviceSliceMut<'_>,
    ) -> Result<()> {
        self.plan.range(0, len.into())?;
        expect_len(&out, (offsets.len() as u64).saturating_mul(len.into()))?;
        let files = self.files(&(0..self.plan.size()))?;
        let least = self.plan.windows_scratch_len(offsets.len(), len);
        let mut call = Call::start(self.plan, stream, scratch, least as u64)?;
        if out.is_empty() {
            return Ok(());
        }
        // SAFETY: the lines above check each condition.
        unsafe { call.windows(files, offsets, len, &out) }
    }

    fn decode<'a>(
        &'a self,
        stream: &'a Stream,
        out: &DeviceSliceMut<'_>,
        offset: u64,
        scratch: DeviceSliceMut<'a>,
        least_scratch: usize,
    ) -> Result<Call<'a>> {
        let files = self.files(&self.plan.range(offset, out.len() as u64)?)?;
        let call = Call::start(self.plan, stream, scratch, least_scratch as u64)?;
        // SAFETY: the range and the files are checked above.
        unsafe { call.range(files, offset, out) }?;
        Ok(call)
    }

    fn files(&self, range: &Range<u64>) -> Result<Files> {
        let tables = &self.plan.tables;
        Files::new(self.held, &tables.stored(&tables.blocks_of(range)))
    }
}

fn expect_len(out: &DeviceSliceMut<'_>, needed: u64) -> Result<()> {
    let given = out.len() as u64;
    if given == needed { Ok(()) } else { Err(DecodeError::OutputSize { needed, given }.into()) }
}
