//! `aceapex_gpu.h`.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::ops::Range;

use apexz::DecodeError;
use apexz::low_level::lossless::{ArchiveExt, Framing};
use apexz_core::lossless::Rule;
use apexz_core::low_level::lossless::chunk::Content;
use apexz_gpu::lossless::{self, ReadBatch, ReadIndex, Resident};
use apexz_gpu::{Device, DeviceSlice, DeviceSliceMut, Error, Stream};

use super::open::{Borrowed, open_either};
use super::streams::{ChunkDecoder, buffer, for_each_chunk};
use crate::boundary::array;
use crate::card::{self, RawStream};
use crate::caught;

const API_VERSION: c_uint = 20_300;
const VALIDATE_ZSTD: u64 = 1;
const INDEX_READS: u64 = 1 << 32;
const VERIFY_XXH3: c_uint = 1;

#[derive(Clone, Copy, Debug)]
enum Code {
    Args = -1,
    Archive = -2,
    Cuda = -4,
    Range = -5,
}

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        match error {
            Error::Codec(apexz::Error::Decode(DecodeError::Lossless(Rule::B1))) => Self::Range,
            Error::Codec(apexz::Error::Memory { .. }) => Self::Archive,
            _ if error.is_damage() => Self::Archive,
            Error::Codec(_) => Self::Args,
            _ => Self::Cuda,
        }
    }
}

thread_local! {
    static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
}

/// `aceapex_gpu_plan`.
struct GpuPlan {
    device: Device,
    plan: lossless::Plan,
    /// The bytes of the archive that the caller holds on the device.
    input: Range<u64>,
    /// The bytes of the original that it decodes.
    output: Range<u64>,
    /// Whether it was made for chosen blocks.
    is_partial: bool,
    /// Only if it was asked for.
    reads: Option<ReadIndex>,
}

/// The arguments that all decoding calls have.
struct Pointers {
    input: *const u8,
    out: *mut u8,
    temp: *mut u8,
    status: *mut c_int,
    stream: RawStream,
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_version() -> c_uint {
    API_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_last_error() -> c_int {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_gpu_plan_create(
    host: *const u8,
    size: usize,
    flags: u64,
) -> Option<Box<GpuPlan>> {
    // SAFETY: `aceapex_gpu.h` asks for `size` bytes at `host`, and `new` refuses null.
    created(|| unsafe { GpuPlan::new(host, size, None, flags) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_gpu_plan_create_blocks(
    host: *const u8,
    size: usize,
    first: u32,
    end: u32,
    flags: u64,
) -> Option<Box<GpuPlan>> {
    // SAFETY: `aceapex_gpu.h` asks for `size` bytes at `host`, and `new` refuses null.
    created(|| unsafe { GpuPlan::new(host, size, Some(first..end), flags) })
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_plan_destroy(plan: Option<Box<GpuPlan>>) {
    caught(|| drop(plan));
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_plan_input_window(
    plan: Option<&GpuPlan>,
    lo: Option<&mut u64>,
    hi: Option<&mut u64>,
) -> c_int {
    let (Some(plan), Some(lo), Some(hi)) = (plan, lo, hi) else { return Code::Args as c_int };
    (*lo, *hi) = (plan.input.start, plan.input.end);
    0
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_output_bytes(plan: Option<&GpuPlan>) -> usize {
    bytes(plan, |plan| plan.output_len() as usize)
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_temp_bytes(plan: Option<&GpuPlan>) -> usize {
    aceapex_gpu_range_temp_bytes(plan, u64::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_range_temp_bytes(plan: Option<&GpuPlan>, max_length: u64) -> usize {
    bytes(plan, |plan| plan.temp_len(max_length))
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_gpu_windows_temp_bytes(
    plan: Option<&GpuPlan>,
    max_windows: u64,
    window_len: u32,
) -> usize {
    let count = max_windows.min(u32::MAX.into()) as usize;
    bytes(plan, |plan| plan.plan.windows_scratch_len(count, window_len))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_gpu_decompress_async(
    plan: Option<&GpuPlan>,
    input: *const u8,
    out: *mut u8,
    temp: *mut u8,
    status: *mut c_int,
    flags: c_uint,
    stream: RawStream,
) -> c_int {
    code(|| {
        let plan = plan.filter(|plan| flags == 0 || flags == VERIFY_XXH3 && !plan.is_partial);
        let (plan, pointers) =
            (plan.ok_or(Code::Args)?, Pointers { input, out, temp, status, stream });
        let len = plan.output_len();
        // SAFETY: `aceapex_gpu.h` asks for buffers of the sizes that this plan reports.
        unsafe {
            plan.run(pointers, len, plan.temp_len(len), |archive, stream, out, temp| match flags {
                VERIFY_XXH3 => archive.decompress_and_hash(stream, out, temp),
                _ => archive.read_at(stream, out, plan.output.start, temp),
            })
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_gpu_decompress_range_async(
    plan: Option<&GpuPlan>,
    input: *const u8,
    offset: u64,
    length: u64,
    out: *mut u8,
    temp: *mut u8,
    status: *mut c_int,
    stream: RawStream,
) -> c_int {
    code(|| {
        let plan = plan.filter(|plan| !plan.is_partial && length > 0).ok_or(Code::Args)?;
        let pointers = Pointers { input, out, temp, status, stream };
        // SAFETY: the header asks for `length` bytes, and for scratch for a range at least as long.
        unsafe {
            plan.run(pointers, length, plan.temp_len(length), |archive, stream, out, temp| {
                archive.read_at(stream, out, offset, temp)
            })
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_gpu_decompress_windows_async(
    plan: Option<&GpuPlan>,
    input: *const u8,
    offsets: *const u64,
    count: u32,
    window_len: u32,
    out: *mut u8,
    temp: *mut u8,
    status: *mut c_int,
    stream: RawStream,
) -> c_int {
    code(|| {
        let plan = plan.filter(|plan| !plan.is_partial && !offsets.is_null() && window_len > 0);
        let (plan, pointers) =
            (plan.ok_or(Code::Args)?, Pointers { input, out, temp, status, stream });
        let len = u64::from(count) * u64::from(window_len);
        let temp_len = plan.plan.windows_scratch_len(count as usize, window_len);
        // SAFETY: the header asks for `count` offsets and windows, and scratch for at least as many.
        // The filter has refused null offsets.
        unsafe {
            let offsets = DeviceSlice::from_raw(offsets as u64, count as usize);
            plan.run(pointers, len, temp_len, |archive, stream, out, temp| {
                archive.read_windows(stream, out, offsets, window_len, temp)
            })
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn apexz_gpu_read_count(plan: Option<&GpuPlan>) -> u64 {
    plan.and_then(|plan| plan.reads.as_ref()).map_or(0, ReadIndex::count)
}

#[unsafe(no_mangle)]
extern "C" fn apexz_gpu_reads_temp_bytes(plan: Option<&GpuPlan>, max_reads: u32) -> usize {
    bytes(plan, |GpuPlan { plan, reads, .. }| {
        reads.as_ref().map_or(0, |index| plan.reads_scratch_len(index, max_reads as usize))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_gpu_reads_async(
    plan: Option<&GpuPlan>,
    input: *const u8,
    numbers: *const u64,
    count: u32,
    width: u32,
    out: *mut u8,
    lengths: *mut u32,
    temp: *mut u8,
    status: *mut c_int,
    stream: RawStream,
) -> c_int {
    code(|| {
        let plan = plan.filter(|_| !numbers.is_null() && !lengths.is_null()).ok_or(Code::Args)?;
        let (index, count) = (plan.reads.as_ref().ok_or(Code::Args)?, count as usize);
        let (rows_len, temp_len) =
            (count * width as usize, plan.plan.reads_scratch_len(index, count));
        let len = rows_len.checked_mul(2).ok_or(Code::Args)? as u64;
        let pointers = Pointers { input, out, temp, status, stream };
        // SAFETY: the header asks for `count` numbers and lengths, twice as many rows, and scratch
        // for at least as many reads. The filter has refused null numbers and lengths.
        unsafe {
            let numbers = DeviceSlice::from_raw(numbers as u64, count);
            let lengths = DeviceSliceMut::from_raw(lengths as u64, count);
            plan.run(pointers, len, temp_len, |archive, stream, out, temp| {
                let (bases, qualities) = out.split_at(rows_len);
                let out = ReadBatch { bases, qualities, lengths, width };
                archive.read_batch(stream, out, index, numbers, temp)
            })
        }
    })
}

impl GpuPlan {
    /// # Safety
    ///
    /// As for [`array`].
    unsafe fn new(
        host: *const u8,
        size: usize,
        blocks: Option<Range<u32>>,
        flags: u64,
    ) -> Result<Self, Code> {
        let known = if blocks.is_none() { VALIDATE_ZSTD | INDEX_READS } else { VALIDATE_ZSTD };
        if host.is_null() || flags & !known != 0 {
            return Err(Code::Args);
        }
        // SAFETY: the caller's promise, and the plan keeps nothing of the archive.
        let bytes = unsafe { array(host, size) }.ok_or(Code::Archive)?;
        let archive = open_either(bytes, 0).map_err(|_| Code::Archive)?;
        let (mut input, mut output) = (0..end_of(archive.framing()), 0..archive.size());
        if let Some(Range { start, end }) = blocks {
            let start_of = |block| block_start(archive.framing(), block).ok_or(Code::Args);
            output = start_of(start)?..start_of(end)?;
            if output.is_empty() {
                return Err(Code::Args);
            }
        }
        if flags & VALIDATE_ZSTD != 0 {
            check_frames(&archive).map_err(|_| Code::Archive)?;
        }

        let device = card::current()?;
        let stream = Stream::new(&device)?;
        let plan = lossless::Plan::new(&stream, &archive)?;
        let index = || ReadIndex::new(&stream, &archive.sequences()?);
        let reads = (flags & INDEX_READS != 0).then(index).transpose()?;
        if blocks.is_some() {
            input = plan.input_range(output.start, output.end - output.start)?;
        }
        // Kernels load whole 32-bit words, so the window ends on one if the file goes on.
        input.end = (input.start + (input.end - input.start).next_multiple_of(4)).min(size as u64);
        Ok(Self { device, plan, input, output, is_partial: blocks.is_some(), reads })
    }

    fn output_len(&self) -> u64 {
        self.output.end - self.output.start
    }

    /// The scratch for up to `len` bytes of output. It never falls as `len` grows.
    fn temp_len(&self, len: u64) -> usize {
        self.plan.scratch_len(len.min(self.output_len()))
    }

    /// Lets `queue` launch its kernels, and then has the status bits copied to the caller.
    ///
    /// # Safety
    ///
    /// The call's pointers must be null or device memory: the plan's input, `out_len` bytes,
    /// `temp_len` bytes and one `int`. Its stream must be one of the plan's card.
    unsafe fn run(
        &self,
        Pointers { input, out, temp, status, stream }: Pointers,
        out_len: u64,
        temp_len: usize,
        queue: impl FnOnce(Resident, &Stream, DeviceSliceMut, DeviceSliceMut) -> Result<(), Error>,
    ) -> Result<(), Code> {
        let input_len = (self.input.end - self.input.start) as usize;
        let lacks_data = input.is_null() && input_len > 0 || out.is_null() && out_len > 0;
        if lacks_data || temp.is_null() || status.is_null() {
            return Err(Code::Args);
        }
        // SAFETY: no pointer with a length is null, as checked above, so each is device memory.
        let (stream, input, out, mut temp, status) = unsafe {
            (
                Stream::from_raw(&self.device, stream),
                DeviceSlice::from_raw(input as u64, input_len),
                DeviceSliceMut::from_raw(out as u64, out_len as usize),
                DeviceSliceMut::from_raw(temp as u64, temp_len),
                DeviceSliceMut::<c_int>::from_raw(status as u64, 1),
            )
        };
        queue(self.plan.resident_from(self.input.start, input), &stream, out, temp.reborrow())?;
        Ok(stream.copy(temp.as_slice().cast().slice(0..1), status)?)
    }
}

/// Where the part of the file that kernels read ends.
fn end_of(framing: &Framing) -> u64 {
    match framing {
        Framing::Lossless(layout) => layout.header().end(),
        Framing::Dense(catalog) => catalog.end(),
    }
}

/// Where a block starts in the original. The number after the last block gives the end.
fn block_start(framing: &Framing, block: u32) -> Option<u64> {
    match framing {
        Framing::Lossless(layout) => {
            let header = layout.header();
            (block <= header.blocks()).then(|| header.block_start(block).min(header.size()))
        }
        Framing::Dense(catalog) => {
            let mut left = u64::from(block);
            for part in catalog.parts() {
                if left < part.stored.blocks() {
                    return Some(part.origin + part.stored.block_range(left).start);
                }
                left -= part.stored.blocks();
            }
            (left == 0).then(|| catalog.size())
        }
    }
}

/// Decodes each chunk that has zstd frames.
fn check_frames(archive: &Borrowed<'_>) -> apexz::Result<()> {
    let Framing::Lossless(layout) = archive.framing() else { return Ok(()) };
    layout.streams().iter().try_for_each(|stream| {
        let mut decoder = ChunkDecoder::new(archive, stream)?;
        let mut out = buffer(archive, stream.max_chunk_len())?;
        for_each_chunk(archive, stream, |chunk, body| {
            let out = &mut out[..chunk.len as usize];
            match Content::parse(chunk.coding, body, out.len())? {
                Content::Zstd(_) | Content::Dna(_) => decoder.decode(chunk, body, out),
                Content::OpenDna(_) | Content::Piece(_) => Ok(()),
            }
        })
    })
}

fn created(create: impl FnOnce() -> Result<GpuPlan, Code>) -> Option<Box<GpuPlan>> {
    let mut plan = None;
    LAST_ERROR.set(code(|| create().map(|made| plan = Some(Box::new(made)))));
    plan
}

fn code(body: impl FnOnce() -> Result<(), Code>) -> c_int {
    caught(body).unwrap_or(Err(Code::Cuda)).map_or_else(|code| code as c_int, |()| 0)
}

fn bytes(plan: Option<&GpuPlan>, measure: impl FnOnce(&GpuPlan) -> usize) -> usize {
    plan.and_then(|plan| caught(|| measure(plan))).unwrap_or(0)
}
