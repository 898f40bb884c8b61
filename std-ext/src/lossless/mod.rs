//! The lossless codec.
