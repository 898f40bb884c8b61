//! The core's reader, with scratch that lasts from one read to the next.

use alloc::vec::Vec;
use core::ffi::c_int;

use apexz_core::lossless::format::zstd::Libzstd;
use apexz_core::lossless::format::{Cache, Layout, OpenOptions, Plan, Reader};
use apexz_core::{Error, Isa};

use crate::code::Code;
use crate::decode::{Decode, Request, is_foreign_trailer};

pub(crate) struct Decoder<'a> {
    bytes: &'a [u8],
    layout: Layout,
    plan: Plan,
    /// Empty until the first read.
    scratch: Vec<u8>,
    cache: Cache,
    zstd: Libzstd,
}

impl<'a> Decode<'a> for Decoder<'a> {
    const COUNTS_EMPTY_RANGES: bool = true;

    fn from_bytes(bytes: &'a [u8], _threads: c_int) -> Result<Self, Code> {
        let open = |use_trailer| {
            let options = OpenOptions { use_trailer, ..OpenOptions::default() };
            Layout::open(bytes.into(), options, &mut [0; 4096])
        };
        let layout = match open(true) {
            Err(fault) if is_foreign_trailer(fault.into()) => open(false),
            opened => opened,
        };
        let layout = layout.map_err(|_| Code::Data)?;
        let plan = Plan::new(&layout, true, true, false);
        if plan.total() > Plan::default_limit(bytes.len() as u64) {
            return Err(Code::Memory);
        }
        let (scratch, cache, zstd) = Default::default();
        Ok(Self { bytes, layout, plan, scratch, cache, zstd })
    }

    fn framing(&self) -> (&Layout, &[u8]) {
        (&self.layout, self.bytes)
    }

    fn read_one(&mut self, offset: u64, out: &mut [u8]) -> Result<(), Code> {
        if self.scratch.is_empty() {
            let len = self.plan.total().try_into().map_err(|_| Code::Memory)?;
            self.scratch = bytemuck::try_zeroed_vec(len).map_err(|()| Code::Memory)?;
        }
        let mut reader = Reader {
            layout: &self.layout,
            source: self.bytes.into(),
            plan: &self.plan,
            scratch: &mut self.scratch,
            cache: &mut self.cache,
            zstd: Some(&mut self.zstd),
            isa: Isa::best(),
            is_sequential: false,
        };
        let result = reader.read(offset, out);
        result.map_err(|error| if error == Error::ZstdMemory { Code::Memory } else { Code::Data })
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
