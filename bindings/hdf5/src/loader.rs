//! Finds the symbols of whichever shared object has called this one.

#![allow(unsafe_code)]

pub(crate) use system::Object;

#[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
mod system {
    use std::ffi::{CStr, c_int, c_void};
    use std::ptr::{null, null_mut};

    /// More frames than a callback has when nothing is inlined.
    const FRAMES: usize = 64;

    /// What `dlsym` takes to search a shared object.
    pub(crate) struct Object(*mut c_void);

    impl Object {
        /// The nearest other object on this thread's stack, if it has `function`.
        ///
        /// The result is for use before that call returns.
        pub(crate) fn calling(function: &CStr) -> Option<Self> {
            let mut frames = [null_mut(); FRAMES];
            // SAFETY: the array has that many places.
            let count = unsafe { libc::backtrace(frames.as_mut_ptr(), FRAMES as c_int) };
            let own = owner(Self::calling as *const c_void)?.dli_fbase;
            let caller = frames[..count as usize]
                .iter()
                .filter_map(|&address| owner(address))
                .skip_while(|it| it.dli_fbase != own)
                .find(|it| it.dli_fbase != own)?;

            // A program may have HDF5 built in, or hold the only valid copies of its variables.
            let program = Self::open(null())?;
            let is_callers = |it: &Self| {
                it.symbol(function).and_then(|at| owner(at)).map(|it| it.dli_fbase)
                    == Some(caller.dli_fbase)
            };
            Some(program).filter(is_callers).or_else(|| Self::open(caller.dli_fname))
        }

        /// The loaded object with this name, or for null the program with all that it shares.
        fn open(name: *const libc::c_char) -> Option<Self> {
            // SAFETY: the name is null or the loader's own, and no code is loaded or run.
            let handle = unsafe { libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
            (!handle.is_null()).then(|| Self(handle))
        }

        pub(crate) fn symbol(&self, name: &CStr) -> Option<*mut c_void> {
            // SAFETY: the handle is open.
            Some(unsafe { libc::dlsym(self.0, name.as_ptr()) }).filter(|it| !it.is_null())
        }
    }

    impl Drop for Object {
        fn drop(&mut self) {
            // SAFETY: the handle is open, and the object was loaded before it was.
            unsafe { libc::dlclose(self.0) };
        }
    }

    /// The object that holds `address`.
    fn owner(address: *const c_void) -> Option<libc::Dl_info> {
        // SAFETY: the structure has only pointers, and the call takes any address.
        unsafe {
            let mut info = std::mem::zeroed();
            (libc::dladdr(address, &mut info) != 0).then_some(info)
        }
    }
}

/// Here the filter reads and writes existing datasets, and creates none.
#[cfg(not(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos")))]
mod system {
    use std::ffi::{CStr, c_void};

    pub(crate) enum Object {}

    impl Object {
        pub(crate) fn calling(_: &CStr) -> Option<Self> {
            None
        }

        pub(crate) fn symbol(&self, _: &CStr) -> Option<*mut c_void> {
            match *self {}
        }
    }
}
