//! Plain code on AVX-512.

#![cfg(target_arch = "x86_64")]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi1,bmi2,popcnt")]
pub(super) fn run<T>(plain: impl FnOnce() -> T) -> T {
    plain()
}
