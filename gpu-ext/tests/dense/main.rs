//! The `.apz` decoder on the GPU, held to the CPU's bytes and verdicts.
//!
//! `APEXZ_FIXTURES` adds the archives of a folder to those that the tests make, and
//! `APEXZ_MUTATIONS` sets how many damaged archives are tried (10,000).

#[allow(dead_code, reason = "some of it serves only the CPU's tests")]
#[path = "../../../std-ext/tests/dense_field/data.rs"]
mod arrays;
mod batches;
mod calls;
#[path = "../../../std-ext/tests/common/cohort.rs"]
mod cohort;
#[path = "../common/mod.rs"]
mod common;
mod contigs;
mod damage;
#[path = "../../../std-ext/tests/common/mod.rs"]
mod data;
mod field_reading;
mod field_writing;
mod genome_writing;
mod genomes;
#[allow(dead_code, reason = "some of it serves only `.aet`")]
#[path = "../lossless/harness.rs"]
mod harness;
mod planes;
mod samples;
#[allow(dead_code, reason = "some of it serves only the CPU's tests")]
#[path = "../../../std-ext/tests/common/tensors.rs"]
mod tensors;

fn main() {
    common::run(
        &[
            calls::TESTS,
            damage::TESTS,
            batches::TESTS,
            genomes::TESTS,
            genome_writing::TESTS,
            contigs::TESTS,
            field_reading::TESTS,
            field_writing::TESTS,
            planes::TESTS,
        ]
        .concat(),
    )
}
