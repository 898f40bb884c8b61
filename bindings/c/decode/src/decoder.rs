//! The core's decoder, with libzstd and scratch from the heap.

use alloc::vec::Vec;
use core::ffi::c_int;

use apexz_core::Error;
use apexz_core::lossless::{self, Libzstd};
use apexz_core::low_level::lossless::{DecoderExt, Layout, ScratchLayout};

use crate::code::Code;
use crate::decode::{Decode, Request, is_foreign_trailer};

pub(crate) struct Decoder<'a> {
    bytes: &'a [u8],
    core: lossless::Decoder<&'a [u8], Vec<u8>, Libzstd>,
    has_scratch: bool,
}

impl<'a> Decode<'a> for Decoder<'a> {
    const COUNTS_EMPTY_RANGES: bool = true;

    fn from_bytes(bytes: &'a [u8], _threads: c_int) -> Result<Self, Code> {
        let core = match lossless::Decoder::open(bytes) {
            Err(error) if is_foreign_trailer(error.into()) => {
                lossless::Decoder::open_unverified(bytes)
            }
            opened => opened,
        };
        let core = core.map_err(|_| Code::Data)?.with_zstd(Libzstd::default());
        if core.full_scratch_len() as u64 > ScratchLayout::default_limit(bytes.len() as u64) {
            return Err(Code::Memory);
        }
        Ok(Self { bytes, core: core.with_scratch(Vec::new()), has_scratch: false })
    }

    fn framing(&self) -> (&Layout, &[u8]) {
        (self.core.layout().expect("the core is built without `.apz`"), self.bytes)
    }

    fn read_one(&mut self, offset: u64, out: &mut [u8]) -> Result<(), Code> {
        // Asking for the size alone should cost no memory.
        if !self.has_scratch {
            let scratch = bytemuck::try_zeroed_vec(self.core.full_scratch_len());
            self.core.replace_scratch(scratch.map_err(|()| Code::Memory)?);
            self.has_scratch = true;
        }
        self.core.read_at(out, offset).map_err(|error| match error.into() {
            Error::ZstdMemory => Code::Memory,
            _ => Code::Data,
        })
    }

    fn read_many(&mut self, requests: &mut [Request<'_>]) -> Result<(), Code> {
        requests.sort_unstable_by_key(|request| request.0);
        requests.iter_mut().try_for_each(|(offset, out)| self.read_one(*offset, out))
    }

    fn read_whole(&mut self, out: &mut [u8]) -> Result<(), Code> {
        self.read_one(0, out)
    }

    fn hash(bytes: &[u8]) -> u64 {
        xxhash_rust::xxh3::xxh3_64(bytes)
    }
}
