//! `aceapex_decode.h`.

use std::ffi::{c_int, c_uint};

use apexz::lossless::{Archive, XxHash3_64};

use super::IS_DECODE_ONLY;
use super::code::{Code, count_or_code, wants_hash};
use super::open::{Borrowed, check_table, open};
use crate::boundary::{array_mut, caught};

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
    count_or_code(|| {
        // SAFETY: the caller's promise.
        let archive = unsafe { open(src, src_size, 1) }?;
        check_table(&archive)?;
        Ok(archive.size())
    })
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
        let archive = unsafe { open(src, src_size, threads) }?;
        // SAFETY: the caller's promise.
        let out = unsafe { output(dst, capacity, archive.size()) }?;
        if archive.is_verified() {
            archive.decompress_into(out)?;
        } else {
            // With no block checksums the library would check the hash unasked.
            let options = archive.options().clone().verify(false);
            Archive::with_options(archive.input(), &options)?.decompress_into(out)?;
        }
        if wants_hash && XxHash3_64::oneshot(out) != archive.layout().header.hash {
            return Err(Code::Data);
        }
        Ok(archive.size())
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
    count_or_code(|| unsafe { region(&open(src, src_size, 0)?, dst, capacity, offset, length) })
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
        batch(&open(src, src_size, threads)?, ranges, count, IS_DECODE_ONLY)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_dec_open<'a>(
    src: *const u8,
    src_size: usize,
) -> Option<Box<Borrowed<'a>>> {
    // SAFETY: the caller keeps the archive until it closes the decoder.
    let checked = || unsafe { open(src, src_size, 1) }.ok().filter(|a| check_table(a).is_ok());
    caught(checked)?.map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_dec_size(decoder: Option<&Borrowed<'_>>) -> i64 {
    count_or_code(|| Ok(decoder.ok_or(Code::Data)?.size()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_dec_region(
    decoder: Option<&Borrowed<'_>>,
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
    decoder: Option<&Borrowed<'_>>,
    ranges: *mut Range,
    count: usize,
) -> i64 {
    // SAFETY: the caller's promise.
    count_or_code(|| unsafe { batch(decoder.ok_or(Code::Data)?, ranges, count, true) })
}

#[unsafe(no_mangle)]
extern "C" fn aceapex_dec_close(decoder: Option<Box<Borrowed<'_>>>) {
    drop(decoder);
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
    archive: &Borrowed<'_>,
    dst: *mut u8,
    capacity: usize,
    offset: u64,
    length: u64,
) -> Result<u64, Code> {
    if length > 0 {
        archive.layout().check_range(offset, length).map_err(|_| Code::Data)?;
        // SAFETY: the caller's promise.
        archive.read_at(unsafe { output(dst, capacity, length) }?, offset)?;
    }
    Ok(length)
}

/// Serves each range, and counts those that succeed.
///
/// # Safety
///
/// As for [`array_mut`], for the ranges and for the buffer of each.
unsafe fn batch(
    archive: &Borrowed<'_>,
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
        let is_inside = archive.layout().check_range(offset, length).is_ok();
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
    if archive.read_ranges(&mut reads).is_err() {
        // Damage fails only the ranges that touch it.
        let pending = ranges.iter_mut().filter(|range| range.written > 0);
        for (range, (offset, out)) in pending.zip(reads) {
            if let Err(error) = archive.read_at(out, offset) {
                range.written = Code::from(error) as i64;
            }
        }
    }
    let least = if counts_empty { 0 } else { 1 };
    Ok(ranges.iter().filter(|range| range.written >= least).count() as u64)
}
