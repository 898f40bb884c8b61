//! Opens an archive in the caller's memory as leniently as ACEAPEX does.

use std::ffi::c_int;

use apexz::lossless::{Archive, ReadOptions};
use apexz::{DecodeError, Error, Result};
use apexz_core::trailer::Rule;

use super::IS_DECODE_ONLY;
use super::code::Code;
use crate::boundary::array;

pub(super) type Borrowed<'a> = Archive<&'a [u8]>;

/// Opens the archive, and uses its block checksums if it has any.
///
/// # Safety
///
/// As for [`array`].
pub(super) unsafe fn open<'a>(
    src: *const u8,
    size: usize,
    threads: c_int,
) -> Result<Borrowed<'a>, Code> {
    // SAFETY: the caller's promise.
    let bytes = unsafe { array(src, size) }.ok_or(Code::Data)?;
    let options = options(threads);
    Ok(match Archive::with_options(bytes, &options) {
        // A trailer that belongs to another header or version, or a second archive. ACEAPEX never
        // looks there. A file that is cut short or has damaged checksums stays an error.
        Err(Error::Decode(DecodeError::Trailer(Rule::A2 | Rule::A3 | Rule::A6))) => {
            Archive::with_options(bytes, &options.verify(false))
        }
        opened => opened,
    }?)
}

pub(super) fn options(threads: c_int) -> ReadOptions {
    ReadOptions::new().threads(if IS_DECODE_ONLY { 1 } else { threads.max(0) as usize })
}

/// Checks the whole block table.
pub(super) fn check_table(archive: &Borrowed<'_>) -> Result<()> {
    // An archive in memory needs no buffer for its pages.
    archive.with_source(|source| archive.layout().for_each_block(source, &mut [], |_, _, _| Ok(())))
}
