//! Embedded PTX, and launching the kernels in it.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::ptr::{from_ref, null_mut};
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute};

use super::{Device, Handle, Stream};
use crate::{Error, Result};

/// The PTX that `kernels/build` made from one `.cu` file.
///
/// `ptx!("float/range")` embeds the build for compute capability 7.5, and
/// `ptx!("float/range", 75, 90)` each of those that the file asks for.
macro_rules! ptx {
    ($file:literal) => {
        $crate::ptx!($file, 75)
    };
    ($file:literal, $($capability:literal),+) => {
        $crate::Ptx {
            file: $file,
            builds: &[$((
                $capability,
                concat!(
                    include_str!(concat!(
                        env!("CARGO_MANIFEST_DIR"), "/ptx/", $file, ".sm", $capability, ".ptx"
                    )),
                    "\0"
                ),
            )),+],
        }
    };
}
pub(crate) use ptx;

/// The builds of one source file. [`ptx!`] makes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ptx {
    /// The source's path under `kernels/`, without `.cu`.
    pub(crate) file: &'static str,
    /// Compute capability times ten, rising, and the text with a closing NUL.
    pub(crate) builds: &'static [(u32, &'static str)],
}

/// The files that a card has loaded.
#[derive(Debug, Default)]
pub(super) struct Modules(Mutex<HashMap<&'static str, Handle<sys::CUmod_st>>>);

impl Modules {
    /// Compiles the newest build that the card runs, once. Its context must be current.
    fn load(&self, ptx: &Ptx, (major, minor): (u32, u32)) -> Result<sys::CUmodule> {
        let mut loaded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = loaded.get(ptx.file) {
            return Ok(module.0);
        }
        let build = ptx.builds.iter().rfind(|(needs, _)| *needs <= 10 * major + minor);
        let text = build.and_then(|(_, text)| CStr::from_bytes_with_nul(text.as_bytes()).ok());
        let missing = || Error::Unavailable(format!("{} has no build for this card", ptx.file));
        let (mut module, text) = (null_mut(), text.ok_or_else(missing)?);
        // SAFETY: the text ends in a NUL.
        unsafe { driver!(cuModuleLoadData(&mut module, text.as_ptr().cast())) }?;
        loaded.insert(ptx.file, Handle(module));
        Ok(module)
    }

    /// # Safety
    ///
    /// No kernel of these modules may be launched afterwards.
    pub(super) unsafe fn unload(&mut self) {
        for (_, module) in self.0.get_mut().unwrap_or_else(PoisonError::into_inner).drain() {
            // SAFETY: the module was loaded here, and the caller is done with it.
            let _ = unsafe { driver!(cuModuleUnload(module.0)) };
        }
    }
}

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
    raw: Handle<sys::CUfunc_st>,
}

impl Kernel {
    /// Finds the `extern "C"` kernel `name`, and lets it have all the shared memory there is.
    pub(crate) fn load(device: &Device, ptx: &Ptx, name: &CStr) -> Result<Self> {
        let _context = device.enter()?;
        let module = device.modules().load(ptx, device.compute_capability())?;
        let (mut raw, mut fixed) = (null_mut(), 0);
        let fixed_size = Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        let dynamic_limit = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module lives as long as the card, and the function is used once it is found.
        unsafe {
            driver!(cuModuleGetFunction(&mut raw, module, name.as_ptr()))?;
            driver!(cuFuncGetAttribute(&mut fixed, fixed_size, raw))?;
            let rest = device.max_shared_memory() as i32 - fixed;
            driver!(cuFuncSetAttribute(raw, dynamic_limit, rest))?;
        }
        Ok(Self { device: device.clone(), raw: Handle(raw) })
    }

    /// How many blocks of this shape the whole card runs at once.
    pub(crate) fn resident_blocks(&self, threads: u32, shared: u32) -> Result<u32> {
        let _context = self.device.enter()?;
        let (mut each, threads, shared) = (0, threads as i32, shared as usize);
        // SAFETY: the function lives as long as the card.
        unsafe {
            driver!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut each, self.raw.0, threads, shared
            ))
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
        if stream.device().ordinal() != self.device.ordinal() {
            return Err(Error::invalid("the stream belongs to another GPU"));
        }
        let Launch { blocks, threads, shared } = shape;
        if blocks == 0 {
            return Ok(());
        }
        let _context = self.device.enter()?;
        let mut args = args.map(|arg| from_ref(arg).cast::<c_void>().cast_mut());
        let (f, on, args) = (self.raw.0, stream.as_raw().cast(), args.as_mut_ptr());
        // SAFETY: the driver copies the arguments before it returns; the caller vouches for them.
        unsafe {
            driver!(cuLaunchKernel(f, blocks, 1, 1, threads, 1, 1, shared, on, args, null_mut()))
        }
    }
}
