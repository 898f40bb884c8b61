//! Allocation that fails with an error, where `vec!` would abort.
//!
//! Every buffer that grows with the data or the options comes from here. The small allocations
//! between those cannot fail gracefully, so work starts only with [headroom](require_headroom).

use crate::{Error, Result};

/// More than the small allocations of one job add up to.
const HEADROOM: usize = 4 << 20;

/// A vector of `len` zeros. Its pages are touched on first use.
pub fn zeroed<T: bytemuck::Zeroable>(len: u64) -> Result<Vec<T>> {
    let vec = usize::try_from(len).ok().and_then(|len| bytemuck::try_zeroed_vec(len).ok());
    vec.ok_or_else(|| refused(len.saturating_mul(size_of::<T>() as u64)))
}

/// The first `len` elements of `buf`, which is replaced if it is shorter. Their values mean nothing.
pub fn room<T: bytemuck::Zeroable>(buf: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buf.len() < len {
        *buf = Vec::new();
        *buf = zeroed(len as u64)?;
    }
    Ok(&mut buf[..len])
}

/// Makes room for `more` elements at the end of `buf`, and keeps the headroom.
pub(crate) fn reserve<T>(buf: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= buf.capacity() - buf.len() {
        return Ok(());
    }
    let needed = (buf.len() as u64).saturating_add(more as u64).saturating_mul(size_of::<T>() as _);
    buf.try_reserve(more).map_err(|_| refused(needed))?;
    if needed < HEADROOM as u64 / 64 { Ok(()) } else { require_headroom(0) }
}

/// Appends `more` to `buf`.
pub fn extend<T: Copy>(buf: &mut Vec<T>, more: &[T]) -> Result<()> {
    reserve(buf, more.len()).map(|()| buf.extend_from_slice(more))
}

/// Sets the length of `buf`. New elements are the default.
pub(crate) fn resize<T: Copy + Default>(buf: &mut Vec<T>, len: usize) -> Result<()> {
    reserve(buf, len.saturating_sub(buf.len())).map(|()| buf.resize(len, T::default()))
}

/// Fails unless `len` bytes and a job's small allocations could be had now.
pub(crate) fn require_headroom(len: usize) -> Result<()> {
    let (mut probe, len) = (Vec::<u8>::new(), len.saturating_add(HEADROOM));
    probe.try_reserve_exact(len).map_err(|_| refused(len as u64))?;
    // The compiler removes an allocation that nothing uses.
    std::hint::black_box(probe);
    Ok(())
}

/// An output in memory, whose writes fail when there is no more.
#[derive(Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    refusal: Option<Error>,
}

impl Buffer {
    /// The bytes, with the `result` of writing them.
    pub(crate) fn finish<T>(self, result: Result<T>) -> Result<(Vec<u8>, T)> {
        self.refusal.map_or(result, Err).map(|result| (self.bytes, result))
    }
}

impl std::io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.refusal = extend(&mut self.bytes, bytes).err();
        if self.refusal.is_some() {
            Err(std::io::ErrorKind::OutOfMemory.into())
        } else {
            Ok(bytes.len())
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The error for `needed` bytes that the system would not give.
pub fn refused(needed: u64) -> Error {
    Error::Memory { needed, limit: None }
}
