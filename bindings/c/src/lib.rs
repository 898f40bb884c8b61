//! The functions of the headers in `include/`, which say what each does.
//!
//! # Safety
//!
//! Every exported function trusts its caller as its header says: a pointer is null or leads to as
//! much as the call is told, outputs overlap nothing, and a handle is one that is still open.

#![allow(unsafe_code)]

// `../decode` shares some modules, and has no std.
extern crate alloc;

use std::panic::{AssertUnwindSafe, catch_unwind};

// `../install` cuts the plugin out of this library too.
use apexz_hdf5 as _;

mod aceapex {
    mod code;
    mod compress;
    mod decode;
    mod gpu;
    mod open;
    mod stream;
    mod streams;

    use open::Borrowed as Decoder;
}
mod native {
    mod archive;
    mod array;
    mod buffer;
    mod member;
    mod sequence;
    mod status;
    mod windows;
}
mod boundary;
mod card;
mod fsz {
    mod device;
    mod host;
    mod status;
}

/// Runs `call`, or returns `None` if it panics.
fn caught<T>(call: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(call)).ok()
}
