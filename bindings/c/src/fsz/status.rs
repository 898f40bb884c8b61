//! FSZ's status codes, and the sizes that follow from a count of values.

use std::ffi::{c_char, c_int};

use apexz::float::{Bound, Mode, Options};
use apexz_core::low_level::float::{ENTRY_LEN, TILE};

use crate::caught;

/// The most that a tile takes: its entry, a 32-bit residual for each value, and a mean.
const MAX_TILE_LEN: usize = ENTRY_LEN + 4 * TILE + size_of::<f64>();

/// `fsz_status_t`, but for `FSZ_STATUS_OK`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Failure {
    InvalidArgument = 1,
    OutOfMemory = 2,
    WorkspaceTooSmall = 3,
    Cuda = 4,
    TooLarge = 5,
}

impl From<apexz::Error> for Failure {
    fn from(error: apexz::Error) -> Self {
        match error {
            apexz::Error::Memory { .. } => Self::OutOfMemory,
            // `check` has passed the other things that the encoders refuse.
            apexz::Error::Invalid(_) => Self::TooLarge,
            _ => Self::InvalidArgument,
        }
    }
}

impl From<apexz_gpu::Error> for Failure {
    fn from(error: apexz_gpu::Error) -> Self {
        if let apexz_gpu::Error::Codec(error) = error { error.into() } else { Self::Cuda }
    }
}

/// `fsz_compress_result_t`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sizes {
    pub(super) payload_len: usize,
    tiles: usize,
    table_len: usize,
}

/// Runs the body of an exported function.
pub(super) fn status(body: impl FnOnce() -> Result<(), Failure>) -> c_int {
    let result = caught(body).unwrap_or(Err(Failure::InvalidArgument));
    result.map_or_else(|failure| failure as c_int, |()| 0)
}

/// Refuses a count or a bound that no call can take.
pub(super) fn check(count: usize, bound: f64) -> Result<(), Failure> {
    let is_possible = (1..=isize::MAX as usize / size_of::<f64>()).contains(&count);
    if is_possible && bound > 0.0 { Ok(()) } else { Err(Failure::InvalidArgument) }
}

/// The options that give FSZ's own bytes.
pub(super) fn options(bound: f64) -> Options {
    Options::new(Bound::Absolute(bound)).mode(Mode::Bare)
}

#[unsafe(no_mangle)]
extern "C" fn fsz_version() -> *const c_char {
    c"1.0.0".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fsz_status_string(status: c_int) -> *const c_char {
    match status {
        0 => c"OK",
        1 => c"invalid argument",
        2 => c"out of memory",
        3 => c"workspace too small",
        4 => c"CUDA error",
        5 => c"compressed stream too large",
        _ => c"unknown",
    }
    .as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fsz_num_tiles(count: usize) -> usize {
    count.div_ceil(TILE)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn fsz_max_compressed_bytes(count: usize) -> usize {
    fsz_num_tiles(count).saturating_mul(MAX_TILE_LEN)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn fsz_make_result(count: usize, payload_len: usize) -> Sizes {
    let tiles = fsz_num_tiles(count);
    Sizes { payload_len, tiles, table_len: tiles * ENTRY_LEN }
}
