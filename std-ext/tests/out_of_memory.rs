//! Under any cap on the heap, a call succeeds or fails with an error. An abort would end this test.

mod heap;

use std::io;

use apexz::lossless::{self, Archive, Options, Profile};
use apexz::{Error, Result, float};

/// Raises the cap in steps until `call` succeeds.
#[track_caller]
fn sweep<T>(call: impl Fn() -> Result<T>) {
    for (refusals, cap) in (256 << 10..).step_by(700_001).enumerate() {
        match heap::capped(cap, &call) {
            Ok(_) => return assert!(refusals > 0),
            Err(error) => assert!(matches!(error, Error::Memory { limit: None, .. }), "{error}"),
        }
    }
}

#[test]
fn no_call_aborts() {
    let text: String = (0..700_000u64).map(|i| format!("{} ", i * i % 99_991)).collect();
    let genome = include_bytes!("../../samples/genome.fa").repeat(12);
    for data in [text.as_bytes(), &genome] {
        for (profile, level, threads) in
            [(Profile::Default, 3, 1), (Profile::Open, 2, 2), (Profile::Fast, 1, 2)]
        {
            let options = Options::new().profile(profile).level(level).threads(threads);
            sweep(|| lossless::compress(data, &options));
            sweep(|| lossless::compress_stream(data, io::sink(), &options));
            let archive = lossless::compress(data, &options).unwrap();
            sweep(|| Archive::new(&archive)?.decompress());
        }
    }
    sweep(|| lossless::compress(&text.as_bytes()[..300_000], &Options::new().level(9)));

    let values: Vec<f32> = (0..2_000_000).map(|i| (i as f32).sin()).collect();
    let options = float::Options::new(float::Bound::Relative(1e-6));
    sweep(|| float::compress(&values, &options));
    sweep(|| float::compress_to_writer(&values, &options, io::sink()));
}
