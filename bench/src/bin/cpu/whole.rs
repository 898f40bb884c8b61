//! Whole-file size and speed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use apexz_bench::{report, report_time};

use crate::codec::Spec;
use crate::timed;

/// A codec compresses again, up to three times, while it has taken less than this.
const COMPRESS_BUDGET: Duration = Duration::from_millis(500);
/// The codecs decompress in turns for this long, and at least `MIN_ROUNDS` times.
const DECOMPRESS_BUDGET: Duration = Duration::from_secs(2);
const MIN_ROUNDS: usize = 7;

/// Each time is the best of its runs.
struct Trial<'a> {
    spec: &'a Spec,
    packed: Vec<u8>,
    compress: Duration,
    decompress: Duration,
}

pub fn measure(data: &[u8], specs: &[Spec]) -> Result<()> {
    let untried = |spec| Trial {
        spec,
        packed: Vec::new(),
        compress: Duration::MAX,
        decompress: Duration::MAX,
    };
    let mut trials: Vec<_> = specs.iter().map(untried).collect();
    for round in 0..3 {
        for Trial { spec, packed, compress, .. } in &mut trials {
            if *compress * round < COMPRESS_BUDGET {
                *packed = timed(compress, || spec.codec.compress(data))?;
            }
        }
    }

    let (start, mut round, mut out) = (Instant::now(), 0, vec![0; data.len()]);
    while round < MIN_ROUNDS || start.elapsed() < DECOMPRESS_BUDGET {
        for Trial { spec, packed, decompress, .. } in &mut trials {
            // The complement shows any byte that is left unwritten, and evens out the caches.
            out.iter_mut().zip(data).for_each(|(out, byte)| *out = !byte);
            timed(decompress, || spec.codec.decompress(packed, &mut out))?;
            ensure!(out == data, "{} decoded other bytes", spec.name);
        }
        round += 1;
    }

    for Trial { spec, packed, compress, decompress } in trials {
        report(&spec.name, "original", data.len());
        report(&spec.name, "stored", packed.len());
        report_time(&spec.name, "compress", compress);
        report_time(&spec.name, "decompress", decompress);
    }
    Ok(())
}
