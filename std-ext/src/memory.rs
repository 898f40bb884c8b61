//! Allocation that fails with an error, where `vec!` would abort.

use crate::{Error, Result};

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

/// The error for `needed` bytes that the system would not give.
pub fn refused(needed: u64) -> Error {
    Error::Memory { needed, limit: None }
}
