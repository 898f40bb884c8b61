//! Launching kernels.

use std::ffi::{CStr, c_void};
use std::ptr::{from_ref, null};

use super::device::Device;
use super::driver::{self, Handle, call};
use super::module::Ptx;
use super::stream::Stream;
use crate::error::Result;

/// A kernel's parameter: an integer, a float, a device address or a `#[repr(C)]` struct of them.
pub(crate) trait Arg {}

impl<T: bytemuck::NoUninit> Arg for T {}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    /// Blocks in the grid. With none, nothing runs.
    pub(crate) blocks: u32,
    /// Threads in a block.
    pub(crate) threads: u32,
    /// Dynamic shared memory of a block, in bytes.
    pub(crate) shared: u32,
}

/// A kernel that is loaded on a card.
#[derive(Debug)]
pub(crate) struct Kernel {
    device: Device,
    raw: Handle,
}

impl Kernel {
    /// Finds the `extern "C"` kernel `name`, and lets it have all the shared memory there is.
    pub(crate) fn load(device: &Device, ptx: &Ptx, name: &CStr) -> Result<Self> {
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
        Ok(Self { device: device.clone(), raw })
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
    /// `args` and `shape` must be what the kernel expects, and every address in `args` must hold
    /// what the kernel reads or writes there until it has run.
    pub(crate) unsafe fn launch<const N: usize>(
        &self,
        stream: &Stream,
        shape: Launch,
        args: [&dyn Arg; N],
    ) -> Result<()> {
        stream.require_on(&self.device)?;
        let Launch { blocks, threads, shared } = shape;
        if blocks == 0 {
            return Ok(());
        }
        let _context = self.device.enter()?;
        let args = args.map(|arg| from_ref(arg).cast::<c_void>());
        let (f, on, args) = (self.raw, Handle(stream.as_raw()), args.as_ptr());
        // SAFETY: the driver copies the arguments before it returns; the caller vouches for them.
        unsafe { call!(cuLaunchKernel(f, blocks, 1, 1, threads, 1, 1, shared, on, args, null())) }
    }
}
