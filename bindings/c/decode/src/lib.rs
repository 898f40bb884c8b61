//! The functions of `include/aceapex_decode.h` on the core alone: no std, no threads, no encoder.
//!
//! They are those of the full library, and trust their callers in the same way.

#![no_std]

extern crate alloc;

#[path = "../../src/boundary.rs"]
mod boundary;
#[path = "../../src/aceapex/code.rs"]
mod code;
#[path = "../../src/aceapex/decode.rs"]
mod decode;
mod decoder;
mod runtime;

use decoder::Decoder;
use runtime::caught;
