//! LZ77, whatever container holds the matches. Its errors are its own, and a container maps them to
//! its rules.

pub(crate) mod commands;
mod copy;
pub(crate) mod simd;
pub(crate) mod wide;

pub(crate) use copy::copy_match;
