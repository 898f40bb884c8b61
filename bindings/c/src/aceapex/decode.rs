//! `aceapex_decode.h`, for the full library and for the decode-only one.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::{c_int, c_uint};

use apexz_core::Error;
use apexz_core::low_level::lossless::Layout;
use apexz_core::trailer::Rule;

use super::Decoder;
use super::code::{Code, count_or_code, wants_hash};
use crate::boundary::{array, array_mut};
use crate::caught;

/// An offset, and the buffer to fill from it.
pub(super) type Request<'a> = (u64, &'a mut [u8]);

/// What each library's [`Decoder`] does. Reads check block checksums, and never the hash.
pub(super) trait Decode<'a>: Sized {
    /// Whether `aceapex_decompress_ranges` counts an empty range. ACEAPEX's libraries differ.
    const COUNTS_EMPTY_RANGES: bool;

    /// Opens an archive, without its trailer if that [is foreign](is_foreign_trailer).
    fn from_bytes(bytes: &'a [u8], threads: c_int) -> Result<Self, Code>;
    /// The layout, and the bytes that it describes.
    fn framing(&self) -> (&Layout, &[u8]);
    fn read_one(&mut self, offset: u64, out: &mut [u8]) -> Result<(), Code>;
    /// It may reorder `requests`.
    fn read_many(&mut self, requests: &mut [Request<'_>]) -> Result<(), Code>;
    fn read_whole(&mut self, out: &mut [u8]) -> Result<(), Code>;
    /// XXH3, as the header has it.
    fn hash(bytes: &[u8]) -> u64;
}

/// A trailer that belongs to another header or version, or a second archive. ACEAPEX never looks
/// there. A file that is cut short or has damaged checksums stays an error.
pub(super) fn is_foreign_trailer(error: Error) -> bool {
    matches!(error, Error::Trailer(Rule::A2 | Rule::A3 | Rule::A6))
}

/// `aceapex_range_t`.
#[repr(C)]
struct Range {
    offset: u64,
    length: u64,
    dst: *mut u8,
    written: i64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decoded_size(src: *const u8, src_size: usize) -> i64 {
    // SAFETY: the caller's promise.
    count_or_code(|| Ok(size(&unsafe { open_checked(src, src_size) }?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decompress(
    src: *const u8,
    src_size: usize,
    dst: *mut u8,
    capacity: usize,
) -> i64 {
    // SAFETY: the caller's promise.
    unsafe { aceapex_decompress_ex(src, src_size, dst, capacity, 0, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decompress_mt(
    src: *const u8,
    src_size: usize,
    dst: *mut u8,
    capacity: usize,
    threads: c_int,
) -> i64 {
    // SAFETY: the caller's promise.
    unsafe { aceapex_decompress_ex(src, src_size, dst, capacity, threads, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decompress_ex(
    src: *const u8,
    src_size: usize,
    dst: *mut u8,
    capacity: usize,
    threads: c_int,
    flags: c_uint,
) -> i64 {
    count_or_code(|| {
        let wants_hash = wants_hash(flags)?;
        // SAFETY: the caller's promise.
        let mut archive = unsafe { open(src, src_size, threads) }?;
        let header = *archive.framing().0.header();
        // SAFETY: the caller's promise.
        let out = unsafe { output(dst, capacity, header.size()) }?;
        archive.read_whole(out)?;
        let is_intact = !wants_hash || Decoder::hash(out) == header.hash();
        if is_intact { Ok(header.size()) } else { Err(Code::Data) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decompress_region(
    src: *const u8,
    src_size: usize,
    dst: *mut u8,
    capacity: usize,
    offset: u64,
    length: u64,
) -> i64 {
    // SAFETY: the caller's promise.
    count_or_code(|| unsafe { region(&mut open(src, src_size, 0)?, dst, capacity, offset, length) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decompress_ranges(
    src: *const u8,
    src_size: usize,
    ranges: *mut Range,
    count: usize,
    threads: c_int,
) -> i64 {
    // SAFETY: the caller's promise.
    count_or_code(|| unsafe {
        batch(&mut open(src, src_size, threads)?, ranges, count, Decoder::COUNTS_EMPTY_RANGES)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_dec_open<'a>(
    src: *const u8,
    src_size: usize,
) -> Option<Box<Decoder<'a>>> {
    // SAFETY: the caller keeps the archive until it closes the decoder.
    caught(|| unsafe { open_checked(src, src_size) })?.ok().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_dec_size(decoder: Option<&Decoder<'_>>) -> i64 {
    count_or_code(|| decoder.map(size).ok_or(Code::Data))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_dec_region(
    decoder: Option<&mut Decoder<'_>>,
    dst: *mut u8,
    capacity: usize,
    offset: u64,
    length: u64,
) -> i64 {
    // SAFETY: the caller's promise.
    count_or_code(|| unsafe { region(decoder.ok_or(Code::Data)?, dst, capacity, offset, length) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_dec_ranges(
    decoder: Option<&mut Decoder<'_>>,
    ranges: *mut Range,
    count: usize,
) -> i64 {
    // SAFETY: the caller's promise.
    count_or_code(|| unsafe { batch(decoder.ok_or(Code::Data)?, ranges, count, true) })
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_dec_close(decoder: Option<Box<Decoder<'_>>>) {
    drop(decoder);
}

/// # Safety
///
/// As for [`array`].
pub(super) unsafe fn open<'a>(
    src: *const u8,
    size: usize,
    threads: c_int,
) -> Result<Decoder<'a>, Code> {
    // SAFETY: the caller's promise.
    Decoder::from_bytes(unsafe { array(src, size) }.ok_or(Code::Data)?, threads)
}

/// Opens for one thread, and checks the whole block table.
///
/// # Safety
///
/// As for [`array`].
unsafe fn open_checked<'a>(src: *const u8, size: usize) -> Result<Decoder<'a>, Code> {
    // SAFETY: the caller's promise.
    let archive = unsafe { open(src, size, 1) }?;
    let (layout, bytes) = archive.framing();
    // An archive in memory needs no buffer for its pages.
    layout.for_each_block(bytes.into(), &mut [], |_, _, _| Ok(())).map_err(|_| Code::Data)?;
    Ok(archive)
}

fn size(archive: &Decoder<'_>) -> u64 {
    archive.framing().0.header().size()
}

/// The first `len` bytes of the caller's buffer.
///
/// # Safety
///
/// As for [`array_mut`], with `capacity` bytes.
unsafe fn output<'a>(dst: *mut u8, capacity: usize, len: u64) -> Result<&'a mut [u8], Code> {
    if len > capacity as u64 {
        return Err(Code::Buffer);
    }
    // SAFETY: the caller's promise.
    unsafe { array_mut(dst, len as usize) }.ok_or(Code::Data)
}

/// # Safety
///
/// As for [`output`].
unsafe fn region(
    archive: &mut Decoder<'_>,
    dst: *mut u8,
    capacity: usize,
    offset: u64,
    length: u64,
) -> Result<u64, Code> {
    if length > 0 {
        archive.framing().0.check_range(offset, length).map_err(|_| Code::Data)?;
        // SAFETY: the caller's promise.
        archive.read_one(offset, unsafe { output(dst, capacity, length) }?)?;
    }
    Ok(length)
}

/// Serves each range, and counts those that succeed.
///
/// # Safety
///
/// As for [`array_mut`], for the ranges and for the buffer of each.
unsafe fn batch(
    archive: &mut Decoder<'_>,
    ranges: *mut Range,
    count: usize,
    counts_empty: bool,
) -> Result<u64, Code> {
    // SAFETY: the caller's promise.
    let ranges = unsafe { array_mut(ranges, count) }.ok_or(Code::Data)?;
    let mut reads = Vec::new();
    reads.try_reserve_exact(count).map_err(|_| Code::Memory)?;
    for range in &mut *ranges {
        let Range { offset, length, dst, .. } = *range;
        let is_inside = archive.framing().0.check_range(offset, length).is_ok();
        // SAFETY: the caller's promise.
        range.written = match unsafe { output(dst, usize::MAX, length) } {
            Ok([]) => 0,
            Ok(out) if is_inside => {
                reads.push((offset, out));
                length as i64
            }
            _ => Code::Data as i64,
        };
    }
    if archive.read_many(&mut reads).is_err() {
        // Damage fails only the ranges that touch it.
        drop(reads);
        for range in ranges.iter_mut().filter(|range| range.written > 0) {
            // SAFETY: the caller's promise.
            let read =
                unsafe { region(archive, range.dst, usize::MAX, range.offset, range.length) };
            range.written = read.map_or_else(|code| code as i64, |len| len as i64);
        }
    }
    let least = if counts_empty { 0 } else { 1 };
    Ok(ranges.iter().filter(|range| range.written >= least).count() as u64)
}
