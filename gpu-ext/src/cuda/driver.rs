//! The driver's library, and the functions and constants of `cuda.h` that this crate uses.
//!
//! The library is loaded when it is first needed, so nothing links against CUDA, and the crate
//! builds beside any other binding of it. Result codes stay plain integers, since each driver adds
//! new ones.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::LazyLock;

use libloading::Library;

use crate::error::{Error, Result};

/// The name that the driver installs. Plain `libcuda.so` is often the toolkit's stub for linking.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

pub(super) const ERROR_OUT_OF_MEMORY: u32 = 2;
const ERROR_STUB_LIBRARY: u32 = 34;
pub(super) const ERROR_NOT_READY: u32 = 600;

pub(super) const DEVICE_MULTIPROCESSOR_COUNT: c_int = 16;
pub(super) const DEVICE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub(super) const DEVICE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub(super) const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
pub(super) const FUNC_SHARED_SIZE_BYTES: c_int = 1;
pub(super) const FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
pub(super) const MEMHOSTALLOC_PORTABLE: c_uint = 1;
pub(super) const MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const STREAM_PER_THREAD: usize = 2;

/// A driver object: a context, stream, event, module or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Handle(pub(super) *mut c_void);

impl Handle {
    pub(super) const NULL: Self = Self(std::ptr::null_mut());
}

// SAFETY: the pointer is opaque, and the driver lets any thread use its objects.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`; the driver does its own locking.
unsafe impl Sync for Handle {}

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Driver {
            $(pub(super) $name: unsafe extern "system" fn($($argument: $type),*) -> u32,)*
            /// Keeps the functions loaded.
            _library: Library,
        }

        impl Driver {
            /// Fails with the name of a function that the library lacks.
            fn resolve(library: Library) -> Result<Self, &'static str> {
                // SAFETY: each field has the signature that `cuda.h` gives the symbol of its name.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).or(Err(stringify!($name)))?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: &mut c_int);
    cuGetErrorString(code: u32, text: &mut *const c_char);

    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: c_int);
    cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int);
    cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: &mut Handle);
    cuCtxGetDevice(device: &mut c_int);
    cuCtxSynchronize();

    cuMemGetInfo_v2(free: &mut usize, total: &mut usize);
    cuMemAlloc_v2(address: &mut u64, len: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(start: &mut Handle, len: usize, flags: c_uint);
    cuMemFreeHost(start: Handle);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, len: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, len: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, len: usize, stream: Handle);
    cuMemsetD8Async(to: u64, byte: u8, len: usize, stream: Handle);

    cuModuleLoadData(module: &mut Handle, image: *const c_char);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: &mut c_int, attribute: c_int, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_int, function: Handle, threads: c_int, shared: usize
    );
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint, shared: c_uint, stream: Handle,
        arguments: *const *const c_void, extra: *const *const c_void
    );

    cuStreamCreate(stream: &mut Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamQuery(stream: Handle);
    cuStreamGetId(stream: Handle, id: &mut u64);
    cuStreamIsCapturing(stream: Handle, status: &mut c_int);

    cuEventCreate(event: &mut Handle, flags: c_uint);
    cuEventDestroy_v2(event: Handle);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
}

/// Calls a driver function and names it in the error. The caller supplies the `unsafe` block.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::Driver::get()
            .and_then(|driver| driver.check(stringify!($name), (driver.$name)($($argument),*)))
    };
}
pub(super) use call;

impl Driver {
    pub(super) fn get() -> Result<&'static Self> {
        static DRIVER: LazyLock<Result<Driver, String>> = LazyLock::new(Driver::load);
        DRIVER.as_ref().map_err(|why| Error::Unavailable(why.clone()))
    }

    fn load() -> Result<Self, String> {
        // SAFETY: loading NVIDIA's library runs only its own initialisers.
        let library = unsafe { Library::new(LIBRARY) }
            .map_err(|_| format!("the NVIDIA driver is not installed: {LIBRARY} does not load"))?;
        Self::resolve(library).map_err(|missing| {
            format!("the NVIDIA driver is older than version 525: {LIBRARY} lacks {missing}")
        })
    }

    pub(super) fn check(&self, call: &'static str, code: u32) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        Err(Error::Driver { call: call.trim_end_matches("_v2"), code, message: self.words(code) })
    }

    fn words(&self, code: u32) -> String {
        if code == ERROR_STUB_LIBRARY {
            return format!(
                "{LIBRARY} is the toolkit's stub: take its folder off the library path"
            );
        }
        let mut text = null();
        // SAFETY: the driver gives a static C string, or null for a code that it does not know.
        unsafe {
            (self.cuGetErrorString)(code, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        }
        .to_string_lossy()
        .into_owned()
    }
}
