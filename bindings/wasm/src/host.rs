//! The calls into JavaScript. They refer to the call that is under way.

use std::io;

use apexz::ReadAt;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Copies `len` bytes of the file from `offset`, unless they have yet to be fetched.
    fn read_file(to: *mut u8, len: usize, offset: f64) -> bool;
    safe fn text_len() -> usize;
    /// Copies `text_len()` bytes.
    fn read_text(to: *mut u8);
    fn reply_bytes(from: *const u8, len: usize);
    fn reply_text(from: *const u8, len: usize);
    safe fn reply_number(number: f64);
}

/// The file of the call that is under way.
///
/// A read of bytes that are not at hand fails the call. JavaScript fetches them and calls again.
pub(crate) struct File {
    pub(crate) size: u64,
}

impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        let is_inside = offset <= self.size && buf.len() as u64 <= self.size - offset;
        // SAFETY: the host writes at most `buf.len()` bytes.
        let is_read = is_inside && unsafe { read_file(buf.as_mut_ptr(), buf.len(), offset as f64) };
        if is_read { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

/// The call's text argument.
pub(crate) fn text() -> Vec<u8> {
    let mut text = vec![0; text_len()];
    // SAFETY: the host writes as many bytes as it has just announced.
    unsafe { read_text(text.as_mut_ptr()) };
    text
}

/// The call's results: a list of numbers and strings, and bytes that go straight to its output.
pub(crate) struct Reply;

impl Reply {
    pub(crate) fn number(self, number: f64) -> Self {
        reply_number(number);
        self
    }

    pub(crate) fn count(self, count: impl Into<u64>) -> Self {
        self.number(count.into() as f64)
    }

    pub(crate) fn counts(self, counts: &[u64]) -> Self {
        counts.iter().copied().fold(self, Self::count)
    }

    pub(crate) fn text(self, text: impl AsRef<[u8]>) -> Self {
        let text = text.as_ref();
        // SAFETY: the host only reads these bytes, and keeps a copy.
        unsafe { reply_text(text.as_ptr(), text.len()) };
        self
    }

    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        // SAFETY: the host only reads these bytes, and keeps a copy.
        unsafe { reply_bytes(bytes.as_ptr(), bytes.len()) };
        self
    }
}

impl io::Write for Reply {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self.bytes(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
