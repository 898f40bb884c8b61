//! The host-pointer calls of `fsz/fsz.h`. They run on the CPU.

use std::ffi::c_int;

use apexz::float::{Array, Element, compress_into};
use apexz::low_level::float::without_slack;

use super::status::{Failure, check, fsz_max_compressed_bytes, options, status};
use crate::boundary::{array, array_mut};

macro_rules! export {
    ($F:ty, $compress:ident, $decompress:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $compress(
            values: *const $F,
            out: *mut u8,
            count: usize,
            bound: $F,
            len: Option<&mut usize>,
        ) -> c_int {
            // SAFETY: the caller's promise.
            status(|| unsafe { compress(values, out, count, bound.into(), len) })
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $decompress(
            out: *mut $F,
            payload: *const u8,
            len: usize,
            count: usize,
            bound: $F,
        ) -> c_int {
            // SAFETY: the caller's promise.
            status(|| unsafe { decompress(out, payload, len, count, bound.into()) })
        }
    };
}
export!(f32, fsz_compress_hostptr, fsz_decompress_hostptr);
export!(f64, fsz_compress_hostptr_f64, fsz_decompress_hostptr_f64);

/// # Safety
///
/// The pointers must be null, or lead to `count` values and to room for the most that they take.
unsafe fn compress<F: Element>(
    values: *const F,
    out: *mut u8,
    count: usize,
    bound: f64,
    len: Option<&mut usize>,
) -> Result<(), Failure> {
    check(count, bound)?;
    // SAFETY: the caller's promise.
    let (Some(values), Some(out), Some(len)) =
        (unsafe { (array(values, count), array_mut(out, fsz_max_compressed_bytes(count)), len) })
    else {
        return Err(Failure::InvalidArgument);
    };
    *len = compress_into(values, &options(bound), out)?.len as usize;
    Ok(())
}

/// # Safety
///
/// The pointers must be null, or lead to room for `count` values and to `len` bytes.
unsafe fn decompress<F: Element>(
    out: *mut F,
    payload: *const u8,
    len: usize,
    count: usize,
    bound: f64,
) -> Result<(), Failure> {
    check(count, bound)?;
    // SAFETY: the caller's promise.
    let (Some(out), Some(payload)) = (unsafe { (array_mut(out, count), array(payload, len)) })
    else {
        return Err(Failure::InvalidArgument);
    };
    let payload = without_slack(payload, F::TYPE, count as u64);
    Ok(Array::bare(payload, F::TYPE, count as u64, bound)?.read(0, out)?)
}
