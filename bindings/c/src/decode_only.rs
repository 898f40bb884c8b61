//! The functions of `include/aceapex_decode.h` alone. They start no thread.
//!
//! They trust their callers as those of `lib.rs` do.

#![allow(unsafe_code)]

mod aceapex {
    mod code;
    mod decode;
    mod open;

    const IS_DECODE_ONLY: bool = true;
}
mod boundary;
