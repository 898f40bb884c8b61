//! The lossless calls of `apexz.h`.

use std::ffi::{c_char, c_int};

use apexz::lossless::{self, Profile};
use apexz::{Error, Result};

use super::buffer::{Buffer, filled};
use super::status::{
    ReadOptions, Status, Storage, check_reserved, file, given, memory, opened, status,
    thread_count, warn,
};
use crate::boundary::{array, array_mut};

/// `apexz_archive`.
pub(super) type Archive = lossless::Archive<Storage>;

/// `apexz_options`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Options {
    profile: c_int,
    level: c_int,
    block_size: u32,
    threads: c_int,
    reserved: [u64; 4],
}

impl Options {
    fn resolve(self) -> Result<lossless::Options> {
        let Self { profile, level, block_size, threads, reserved } = self;
        check_reserved(reserved)?;
        let profile = match profile {
            0 => Profile::Default,
            1 => Profile::Open,
            2 => Profile::Fast,
            4 => Profile::Dense,
            _ => return Err(Error::Invalid(format!("there is no profile {profile}"))),
        };
        let mut options = lossless::Options::new().profile(profile).threads(thread_count(threads));
        if level != 0 {
            let unknown = |_| Error::Invalid(format!("there is no level {level}"));
            options = options.level(level.try_into().map_err(unknown)?);
        }
        Ok(if block_size == 0 { options } else { options.block_size(block_size) })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_compress(
    data: *const u8,
    size: usize,
    options: Option<&Options>,
    out: Option<&mut Buffer>,
) -> Status {
    filled(out, || {
        // SAFETY: the caller's promise.
        let data = given(unsafe { array(data, size) }, "data")?;
        let options = options.copied().unwrap_or_default().resolve()?;
        let (archive, summary) = lossless::compress_with_summary(data, &options)?;
        warn(summary.warnings);
        Ok(archive)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_archive_open(
    path: *const c_char,
    options: Option<&ReadOptions>,
    out: Option<&mut *mut Archive>,
) -> Status {
    // SAFETY: the caller's promise.
    opened(out, || open(unsafe { file(path) }?, options))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_archive_open_memory(
    data: *const u8,
    size: usize,
    options: Option<&ReadOptions>,
    out: Option<&mut *mut Archive>,
) -> Status {
    // SAFETY: the caller keeps the bytes until it closes the archive.
    opened(out, || open(unsafe { memory(data, size) }?, options))
}

fn open(storage: Storage, options: Option<&ReadOptions>) -> Result<Archive> {
    let archive = Archive::with_options(storage, &ReadOptions::resolve(options)?)?;
    warn(archive.warning());
    Ok(archive)
}

#[unsafe(no_mangle)]
extern "C" fn apexz_archive_close(archive: Option<Box<Archive>>) {
    drop(archive);
}

#[unsafe(no_mangle)]
extern "C" fn apexz_archive_size(archive: Option<&Archive>) -> u64 {
    archive.map_or(0, Archive::size)
}

#[unsafe(no_mangle)]
extern "C" fn apexz_archive_checked_size(
    archive: Option<&Archive>,
    size: Option<&mut usize>,
) -> Status {
    status(|| {
        *given(size, "size")? = given(archive, "archive")?.checked_size()?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn apexz_archive_is_verified(archive: Option<&Archive>) -> c_int {
    archive.is_some_and(Archive::is_verified).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_archive_read(
    archive: Option<&Archive>,
    offset: u64,
    out: *mut u8,
    size: usize,
) -> Status {
    status(|| {
        let archive = given(archive, "archive")?;
        // SAFETY: the caller's promise.
        let out = given(unsafe { array_mut(out, size) }, "out")?;
        let is_whole = (offset, size as u64) == (0, archive.size());
        if is_whole { archive.decompress_into(out) } else { archive.read_at(out, offset) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn apexz_archive_verify(archive: Option<&Archive>) -> Status {
    status(|| given(archive, "archive")?.verify())
}
