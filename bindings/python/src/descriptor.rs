//! The file behind a Python file object.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;

/// A copy of the descriptor `fileno`, on a system that has descriptors.
#[cfg(unix)]
pub fn duplicate(fileno: i32) -> Option<io::Result<File>> {
    // SAFETY: the number is checked not to be -1, and its open file object is held by the caller.
    let borrowed = (fileno >= 0).then(|| unsafe { std::os::fd::BorrowedFd::borrow_raw(fileno) })?;
    Some(borrowed.try_clone_to_owned().map(File::from))
}

#[cfg(not(unix))]
pub fn duplicate(_: i32) -> Option<io::Result<File>> {
    None
}
