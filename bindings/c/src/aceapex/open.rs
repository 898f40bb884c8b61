//! An archive in the caller's memory, read on threads.

use std::ffi::c_int;

use apexz::Error;
use apexz::lossless::{Archive, ReadOptions};
use apexz::low_level::lossless::{ArchiveExt, XxHash3_64};
use apexz_core::low_level::lossless::Layout;

use super::code::Code;
use super::decode::{Decode, Request, is_foreign_trailer};

pub(super) type Borrowed<'a> = Archive<&'a [u8]>;

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        match error {
            Error::Memory { .. } | Error::Spill(_) => Self::Memory,
            Error::Write(_) => Self::Buffer,
            _ => Self::Data,
        }
    }
}

pub(super) fn options(threads: c_int) -> ReadOptions {
    ReadOptions::new().threads(threads.max(0) as usize)
}

/// Opens an archive of either container.
pub(super) fn open_either(bytes: &[u8], threads: c_int) -> Result<Borrowed<'_>, Error> {
    let open = |verify| Archive::with_options(bytes, &options(threads).verify(verify));
    match open(true) {
        Err(Error::Decode(error)) if is_foreign_trailer(error) => open(false),
        opened => opened,
    }
}

impl<'a> Decode<'a> for Borrowed<'a> {
    const COUNTS_EMPTY_RANGES: bool = false;

    fn from_bytes(bytes: &'a [u8], threads: c_int) -> Result<Self, Code> {
        let archive = open_either(bytes, threads)?;
        // ACEAPEX's interface describes the inside of its own container, and so reads no other.
        archive.layout()?;
        Ok(archive)
    }

    fn framing(&self) -> (&Layout, &[u8]) {
        (self.layout().expect("checked on opening"), self.input().as_bytes().unwrap_or_default())
    }

    fn read_one(&mut self, offset: u64, out: &mut [u8]) -> Result<(), Code> {
        Ok(self.read_at(out, offset)?)
    }

    fn read_many(&mut self, requests: &mut [Request<'_>]) -> Result<(), Code> {
        Ok(self.read_ranges(requests)?)
    }

    fn read_whole(&mut self, out: &mut [u8]) -> Result<(), Code> {
        if self.is_verified() {
            return Ok(self.decompress_into(out)?);
        }
        // With no block checksums the library would check the hash unasked.
        let options = self.options().clone().verify(false);
        Ok(Archive::with_options(self.input(), &options)?.decompress_into(out)?)
    }

    fn hash(bytes: &[u8]) -> u64 {
        XxHash3_64::oneshot(bytes)
    }
}
