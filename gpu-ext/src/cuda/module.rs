//! Embedded PTX, and the modules that a card makes of it.

use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::{Mutex, PoisonError};

use super::driver::{Handle, call};
use crate::error::{Error, Result};

/// The PTX that `kernels/build` made from one `.cu` file.
///
/// `ptx!("float/range")` embeds the build for compute capability 7.5, and
/// `ptx!("float/range", 75, 90)` each of those that the file asks for.
macro_rules! ptx {
    ($file:literal) => { $crate::cuda::ptx!($file, 75) };
    ($file:literal, $($capability:literal),+) => {
        $crate::cuda::Ptx {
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
pub(super) struct Modules(Mutex<HashMap<&'static str, Handle>>);

impl Modules {
    /// Compiles the newest build that the card runs, once. Its context must be current.
    pub(super) fn load(&self, ptx: &Ptx, (major, minor): (u32, u32)) -> Result<Handle> {
        let mut loaded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = loaded.get(ptx.file) {
            return Ok(*module);
        }
        let build = ptx.builds.iter().rfind(|(needs, _)| *needs <= 10 * major + minor);
        let text = build.and_then(|(_, text)| CStr::from_bytes_with_nul(text.as_bytes()).ok());
        let missing = || Error::Unavailable(format!("{} has no build for this card", ptx.file));
        let (mut module, text) = (Handle::NULL, text.ok_or_else(missing)?);
        // SAFETY: the text ends in a NUL.
        unsafe { call!(cuModuleLoadData(&mut module, text.as_ptr())) }?;
        loaded.insert(ptx.file, module);
        Ok(module)
    }

    /// # Safety
    ///
    /// No kernel of these modules may be launched afterwards.
    pub(super) unsafe fn unload(&mut self) {
        for (_, module) in self.0.get_mut().unwrap_or_else(PoisonError::into_inner).drain() {
            // SAFETY: `load` made the module, and `drain` gives it out once.
            let _ = unsafe { call!(cuModuleUnload(module)) };
        }
    }
}
