//! Records and replays CUDA graphs through the driver, as a user of the crate would.

#![allow(unsafe_code, dead_code, reason = "each suite uses a part")]

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;

use apexz_gpu::{Result, Stream};
use libloading::Library;

type Handle = *mut c_void;

const CAPTURE_MODE_THREAD_LOCAL: i32 = 1;

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the crate has loaded this library already, to make the stream.
    unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }.unwrap()
});

/// Calls a driver function with arguments of the types that `cuda.h` has, and demands success.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "system" fn($($type),*) -> u32;
        let function = DRIVER.get::<Function>(stringify!($name)).unwrap();
        assert_eq!(function($($argument),*), 0, stringify!($name));
    }};
}

/// Recorded work.
pub(crate) struct Graph(Handle);

impl Graph {
    /// Records what `work` queues on `stream` instead of running it.
    pub(crate) fn capture(stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let (stream, mut context, mut graph, mut exec) =
            (stream.as_raw(), null_mut(), null_mut(), null_mut());
        // SAFETY: the stream is alive, and each other handle is used once the driver gave it out.
        unsafe {
            call!(cuStreamGetCtx(stream => Handle, &mut context => &mut Handle));
            call!(cuCtxSetCurrent(context => Handle));
            call!(cuStreamBeginCapture_v2(stream => Handle, CAPTURE_MODE_THREAD_LOCAL => i32));
            work()?;
            call!(cuStreamEndCapture(stream => Handle, &mut graph => &mut Handle));
            call!(cuGraphInstantiateWithFlags(&mut exec => &mut Handle, graph => Handle, 0 => u64));
            call!(cuGraphDestroy(graph => Handle));
        }
        Ok(Self(exec))
    }

    /// Queues the work.
    ///
    /// # Safety
    ///
    /// All memory that the work uses must still be alive.
    pub(crate) unsafe fn replay(&self, stream: &Stream) {
        // SAFETY: the borrows keep the graph and the stream alive.
        unsafe { call!(cuGraphLaunch(self.0 => Handle, stream.as_raw() => Handle)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: `capture` made the graph, and the driver lets a replay in flight finish.
        unsafe { call!(cuGraphExecDestroy(self.0 => Handle)) }
    }
}
