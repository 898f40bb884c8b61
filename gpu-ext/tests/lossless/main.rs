//! The lossless decoder on the GPU, held to the CPU's bytes and verdicts.
//!
//! `APEXZ_FIXTURES` adds the archives of a folder to those that the tests make, and
//! `APEXZ_MUTATIONS` sets how many damaged archives are tried (10,000).

mod calls;
#[path = "../common/mod.rs"]
mod common;
mod damage;
#[path = "../../../std-ext/tests/common/mod.rs"]
mod data;
mod frames;
mod harness;
mod packs;
mod pieces;

fn main() {
    common::run(&[calls::TESTS, damage::TESTS, frames::TESTS, packs::TESTS, pieces::TESTS].concat())
}
