//! The encoder of `aceapex.h`.

use std::ffi::c_int;

use apexz::lossless::{Options, compress, compress_bound};

use super::code::{Code, count_or_code};
use crate::boundary::{array, array_mut};

/// What ACEAPEX takes when it is given no thread count.
const DEFAULT_THREADS: usize = 8;

#[unsafe(no_mangle)]
extern "C" fn aceapex_compress_bound(size: usize) -> usize {
    let ours = compress_bound(size as u64, &Options::new()).unwrap_or(u64::MAX);
    let theirs = size.saturating_add(size / 8 + 1024);
    theirs.max(ours.try_into().unwrap_or(usize::MAX))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_compress(
    src: *const u8,
    src_size: usize,
    dst: *mut u8,
    capacity: usize,
    level: c_int,
    threads: c_int,
) -> i64 {
    count_or_code(|| {
        // SAFETY: the caller's promise.
        let data = unsafe { array(src, src_size) }.filter(|_| !dst.is_null()).ok_or(Code::Data)?;
        let threads = if threads > 0 { threads as usize } else { DEFAULT_THREADS };
        let archive = compress(data, &options(level).threads(threads))?;
        if archive.len() > capacity {
            return Err(Code::Buffer);
        }
        // SAFETY: the caller's promise.
        unsafe { array_mut(dst, archive.len()) }.ok_or(Code::Data)?.copy_from_slice(&archive);
        Ok(archive.len() as u64)
    })
}

/// ACEAPEX's levels. A sequence index has no bound on its size, so there is none.
fn options(level: c_int) -> Options {
    let options = Options::new().sequence_index(false);
    match level {
        11..=18 => options.level(level as u8),
        1 | 3 => options.level(1),
        _ => options,
    }
}
