//! Launching kernels.

use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::null;

use super::argument::Arguments;
use super::device::Device;
use super::driver::{self, Handle, call};
use super::module::Ptx;
use super::stream::Stream;
use crate::error::Result;

/// The threads of a warp.
pub(crate) const WARP: u32 = 32;

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// Blocks in the grid. With none, nothing runs.
    pub(crate) blocks: u32,
    /// Threads in a block.
    pub(crate) threads: u32,
    /// Dynamic shared memory of a block, in bytes.
    pub(crate) shared: u32,
}

impl Grid {
    pub(crate) fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, threads, shared: 0 }
    }

    /// Blocks of one warp each.
    pub(crate) fn warps(count: u32) -> Self {
        Self::new(count, WARP)
    }
}

/// A kernel that is loaded on a card, and takes the arguments `A`.
#[derive(Debug)]
pub(crate) struct Kernel<A> {
    device: Device,
    raw: Handle,
    arguments: PhantomData<A>,
}

impl<A: Arguments> Kernel<A> {
    /// Finds the kernel `name` for `abi!`, and lets it have all the shared memory there is.
    pub(crate) fn load(device: &Device, ptx: &Ptx, name: &str) -> Result<Self> {
        let name = CString::new(name).expect("an identifier has no NUL");
        let _context = device.enter()?;
        let module = device.modules().load(ptx, device.compute_capability())?;
        let (mut raw, mut fixed) = (Handle::NULL, 0);
        let fixed_size = driver::FUNC_SHARED_SIZE_BYTES;
        let dynamic_limit = driver::FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module lives as long as the card, and the function is used once it is found.
        unsafe {
            call!(cuModuleGetFunction(&mut raw, module, name.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut fixed, fixed_size, raw))?;
            let rest = device.max_shared_memory() as i32 - fixed;
            call!(cuFuncSetAttribute(raw, dynamic_limit, rest))?;
        }
        Ok(Self { device: device.clone(), raw, arguments: PhantomData })
    }

    /// How many blocks of this shape the whole card runs at once.
    pub(crate) fn resident_blocks(&self, threads: u32, shared: u32) -> Result<u32> {
        let _context = self.device.enter()?;
        let (mut each, threads, shared) = (0, threads as i32, shared as usize);
        // SAFETY: the function lives as long as the card.
        unsafe {
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut each, self.raw, threads, shared))
        }?;
        Ok(each as u32 * self.device.multiprocessors())
    }

    /// Queues the kernel.
    ///
    /// # Safety
    ///
    /// `grid` must be what the kernel expects, and every address in `arguments` must hold what the
    /// kernel reads or writes there until it has run.
    pub(crate) unsafe fn launch(&self, stream: &Stream, grid: Grid, arguments: A) -> Result<()> {
        stream.require_on(&self.device)?;
        let Grid { blocks, threads, shared } = grid;
        if blocks == 0 {
            return Ok(());
        }
        let (_context, addresses) = (self.device.enter()?, arguments.addresses());
        let (f, on, list) = (self.raw, Handle(stream.as_raw()), addresses.as_ref().as_ptr());
        // SAFETY: `abi!` holds `A` to the kernel's parameters, which the driver copies at once.
        unsafe { call!(cuLaunchKernel(f, blocks, 1, 1, threads, 1, 1, shared, on, list, null())) }
    }
}
