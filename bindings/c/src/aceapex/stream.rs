//! `aceapex_decompress_stream`: decoding between two callbacks.

use std::ffi::{c_int, c_uint, c_void};
use std::hash::Hasher;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz::low_level::lossless::XxHash3_64;
use apexz_core::low_level::lossless::{HEADER_LEN, Header};

use super::code::{Code, count_or_code, wants_hash};
use super::open::options;

type ReadFn = unsafe extern "C" fn(*mut c_void, u64, *mut u8, usize) -> i64;
type WriteFn = unsafe extern "C" fn(*mut c_void, *const u8, usize) -> c_int;

/// The caller's functions, each with its context.
struct Callbacks {
    read: (ReadFn, *mut c_void),
    write: (WriteFn, *mut c_void),
}

// SAFETY: the header says that any thread may call them, one at a time.
unsafe impl Send for Callbacks {}

struct Input<'a> {
    callbacks: &'a Mutex<Callbacks>,
    size: u64,
}

struct Output<'a> {
    callbacks: &'a Mutex<Callbacks>,
    hasher: Option<XxHash3_64>,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aceapex_decompress_stream(
    read: Option<ReadFn>,
    read_context: *mut c_void,
    write: Option<WriteFn>,
    write_context: *mut c_void,
    threads: c_int,
    flags: c_uint,
) -> i64 {
    count_or_code(|| {
        let hasher = wants_hash(flags)?.then(XxHash3_64::new);
        let (read, write) = read.zip(write).ok_or(Code::Buffer)?;
        let callbacks =
            &Mutex::new(Callbacks { read: (read, read_context), write: (write, write_context) });

        // The callback cannot tell the file's length, so the header's word stands for it, and a
        // trailer goes unread.
        let (mut input, mut head) = (Input { callbacks, size: 0 }, [0; HEADER_LEN]);
        input.read_exact_at(&mut head, 0).map_err(|_| Code::Data)?;
        let header = Header::parse(&head, i64::MAX as u64).map_err(|_| Code::Data)?;
        input.size = header.end();

        let mut output = Output { callbacks, hasher };
        Archive::with_options(input, &options(threads).verify(false))?
            .decompress_to(&mut output)?;
        let is_intact = output.hasher.is_none_or(|hasher| hasher.finish() == header.hash());
        if is_intact { Ok(header.size()) } else { Err(Code::Data) }
    })
}

impl ReadAt for Input<'_> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, mut buf: &mut [u8], mut offset: u64) -> io::Result<()> {
        let callbacks = lock(self.callbacks);
        let (read, context) = callbacks.read;
        while !buf.is_empty() {
            // SAFETY: the caller vouches for the function, and `buf` has that length.
            let count = unsafe { read(context, offset, buf.as_mut_ptr(), buf.len()) };
            if count <= 0 || count as u64 > buf.len() as u64 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            (buf, offset) = (&mut buf[count as usize..], offset + count as u64);
        }
        Ok(())
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hasher.iter_mut().for_each(|hasher| hasher.write(bytes));
        let callbacks = lock(self.callbacks);
        let (write, context) = callbacks.write;
        // SAFETY: the caller vouches for the function, and `bytes` has that length.
        match unsafe { write(context, bytes.as_ptr(), bytes.len()) } {
            0 => Ok(bytes.len()),
            _ => Err(io::ErrorKind::Other.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn lock(callbacks: &Mutex<Callbacks>) -> MutexGuard<'_, Callbacks> {
    callbacks.lock().unwrap_or_else(PoisonError::into_inner)
}
