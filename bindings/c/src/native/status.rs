//! The status and the message that a call of `apexz.h` leaves, and checks of its arguments.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::ptr::null_mut;
use std::thread::LocalKey;

use apexz::{DecodeError, Error, ReadAt, Result};

use crate::boundary::array;
use crate::caught;

/// `apexz_status`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(super) enum Status {
    Ok,
    Argument,
    Damaged,
    Range,
    Buffer,
    Memory,
    Io,
    Internal,
}

/// Where an open file's bytes are.
pub(super) type Storage = Box<dyn ReadAt>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static LAST_WARNING: RefCell<CString> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn apexz_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn apexz_last_error() -> *const c_char {
    // In an exit handler the thread's own message may be gone.
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn apexz_last_warning() -> *const c_char {
    LAST_WARNING.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Leaves `warnings`, one to a line, in place of those of the last call that can warn.
pub(super) fn warn(warnings: impl IntoIterator<Item = String>) {
    leave(&LAST_WARNING, &Vec::from_iter(warnings).join("\n"));
}

fn leave(place: &'static LocalKey<RefCell<CString>>, message: &str) {
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    let _ = place.try_with(|last| last.replace(message));
}

/// Runs the body of an exported function.
pub(super) fn status(body: impl FnOnce() -> Result<()>) -> Status {
    let (status, message) = match caught(body) {
        Some(Ok(())) => return Status::Ok,
        Some(Err(error)) => (classify(&error), error.to_string()),
        None => (Status::Internal, "apexz has a bug; standard error says where".into()),
    };
    leave(&LAST_ERROR, &message);
    status
}

fn classify(error: &Error) -> Status {
    match error {
        _ if error.is_damage() => Status::Damaged,
        Error::Decode(DecodeError::OutOfRange { .. }) => Status::Range,
        Error::Decode(DecodeError::OutputSize { .. }) => Status::Buffer,
        Error::Memory { .. } => Status::Memory,
        Error::Read(_) | Error::Write(_) | Error::Spill(_) => Status::Io,
        _ => Status::Argument,
    }
}

/// The argument called `name`, if its pointer could be used.
pub(super) fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| Error::Invalid(format!("`{name}` is null or cannot be what it should")))
}

/// Refuses options from a later version, which this one would ignore.
pub(super) fn check_reserved(reserved: [u64; 4]) -> Result<()> {
    let is_clear = reserved == [0; 4];
    if is_clear { Ok(()) } else { Err(Error::Invalid("reserved options must be zero".into())) }
}

/// `apexz_read_options`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct ReadOptions {
    memory_limit: u64,
    threads: c_int,
    reserved: [u64; 4],
}

impl ReadOptions {
    pub(super) fn resolve(options: Option<&Self>) -> Result<apexz::ReadOptions> {
        let Self { memory_limit, threads, reserved } = options.copied().unwrap_or_default();
        check_reserved(reserved)?;
        let options = apexz::ReadOptions::new().threads(thread_count(threads));
        Ok(if memory_limit == 0 { options } else { options.memory_limit(memory_limit) })
    }
}

pub(super) fn thread_count(threads: c_int) -> usize {
    threads.max(0) as usize
}

/// Leaves what `open` gives in `out` as a handle, or else null.
pub(super) fn opened<T>(out: Option<&mut *mut T>, open: impl FnOnce() -> Result<T>) -> Status {
    status(|| {
        let out = given(out, "out")?;
        *out = null_mut();
        *out = Box::into_raw(Box::new(open()?));
        Ok(())
    })
}

/// # Safety
///
/// `start` must be null, or a string that ends in a zero and stays unchanged for `'a`.
pub(super) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a CStr> {
    // SAFETY: the caller's promise.
    given((!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }), name)
}

/// # Safety
///
/// As for [`text`].
pub(super) unsafe fn file(path: *const c_char) -> Result<Storage> {
    // SAFETY: the caller's promise.
    let path = unsafe { text(path, "path") }?;
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path.to_bytes());
    #[cfg(not(unix))]
    let path = &*path.to_string_lossy();
    Ok(Box::new(File::open(path).map_err(Error::Read)?))
}

/// # Safety
///
/// As for [`array`], for as long as the result lives.
pub(super) unsafe fn memory(data: *const u8, size: usize) -> Result<Storage> {
    // SAFETY: the caller's promise.
    Ok(Box::new(given(unsafe { array::<'static>(data, size) }, "data")?))
}
