//! Removes the unfinished output when a signal ends the process.
//!
//! The signal crates replace an inherited "ignore", which would defeat `nohup`.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The file to remove, or null. The string is never freed, so a handler may use it at any time.
static UNFINISHED: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

/// While this lives, a fatal signal removes a file.
pub(crate) struct Cleanup;

impl Cleanup {
    pub(crate) fn new(path: &Path) -> Self {
        if let Ok(path) = CString::new(path.as_os_str().as_encoded_bytes()) {
            UNFINISHED.store(path.into_raw(), Ordering::SeqCst);
        }
        Self
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        UNFINISHED.store(null_mut(), Ordering::SeqCst);
    }
}

/// Installs the handlers. Call it before any thread starts.
#[cfg(unix)]
pub(crate) fn install() {
    use libc::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

    extern "C" fn remove_and_die(signal: libc::c_int) {
        let path = UNFINISHED.load(Ordering::SeqCst);
        // SAFETY: the three calls are async-signal-safe, and `path` is a C string that stays valid.
        unsafe {
            if !path.is_null() {
                libc::unlink(path);
            }
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    // SAFETY: the handler has the type that `signal` expects.
    unsafe {
        for signal in
            [SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU]
        {
            if libc::signal(signal, libc::SIG_IGN) != libc::SIG_IGN {
                libc::signal(signal, remove_and_die as *const () as libc::sighandler_t);
            }
        }
        // A file size limit then fails the write, like a full disk.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

#[cfg(not(unix))]
pub(crate) fn install() {}
