//! Bytes that the library allocates for the caller.

use std::ptr::{null_mut, slice_from_raw_parts_mut};

use apexz::Result;

use super::status::{Status, given, status};

/// `apexz_buffer`.
#[repr(C)]
pub(super) struct Buffer {
    data: *mut u8,
    size: usize,
}

impl Buffer {
    const EMPTY: Self = Self { data: null_mut(), size: 0 };
}

/// Leaves what `make` gives in `out`, with a zero behind it, or else an empty buffer.
pub(super) fn filled(out: Option<&mut Buffer>, make: impl FnOnce() -> Result<Vec<u8>>) -> Status {
    status(|| {
        let out = given(out, "out")?;
        *out = Buffer::EMPTY;
        let mut bytes = make()?;
        let size = bytes.len();
        bytes
            .try_reserve_exact(1)
            .map_err(|_| apexz::low_level::memory::refused(size as u64 + 1))?;
        bytes.push(0);
        *out = Buffer { data: Box::into_raw(bytes.into_boxed_slice()).cast(), size };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_buffer_free(buffer: Option<&mut Buffer>) {
    if let Some(buffer) = buffer.filter(|buffer| !buffer.data.is_null()) {
        // SAFETY: `filled` made the box, and the next line forgets it.
        drop(unsafe { Box::from_raw(slice_from_raw_parts_mut(buffer.data, buffer.size + 1)) });
        *buffer = Buffer::EMPTY;
    }
}
