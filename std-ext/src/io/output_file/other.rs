//! Systems without Unix's descriptors, modes and groups.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

pub(super) fn open_descriptor(_: &Path) -> Option<io::Result<File>> {
    None
}

pub(super) fn create(path: &Path, _: &[Metadata], _: Option<&Metadata>) -> io::Result<File> {
    File::create_new(path)
}

pub(super) fn close(_: File) -> io::Result<()> {
    Ok(())
}

pub(super) fn is_storage(metadata: &Metadata) -> bool {
    metadata.is_file()
}

/// These systems name no file by number, but two files are hardly made at the same instant.
pub(super) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    a.len() == b.len() && a.created().is_ok_and(|time| b.created().is_ok_and(|other| time == other))
}
