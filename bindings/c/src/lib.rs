//! The functions of the headers in `include/`, which say what each does.
//!
//! # Safety
//!
//! Every exported function trusts its caller as its header says: a pointer is null or leads to as
//! much as the call is told, outputs overlap nothing, and a handle is one that is still open.

#![allow(unsafe_code)]

mod aceapex {
    mod code;
    mod compress;
    mod decode;
    mod gpu;
    mod open;
    mod stream;
    mod streams;

    /// ACEAPEX's two libraries differ in small ways under the same names.
    const IS_DECODE_ONLY: bool = false;
}
mod native {
    mod archive;
    mod array;
    mod buffer;
    mod sequence;
    mod status;
}
mod boundary;
mod card;
mod fsz {
    mod device;
    mod host;
    mod status;
}
