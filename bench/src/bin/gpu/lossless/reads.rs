//! Times batches of random reads by number, from a resident archive of FASTQ.

use std::time::Instant;

use anyhow::{Result, ensure};
use apexz::lossless::{Archive, compress};
use apexz_bench::{options, report_time};
use apexz_gpu::lossless::{Plan, ReadBatch, ReadIndex};
use apexz_gpu::{DeviceBuffer, Stream};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{GIB, RUNS};

const ROWS: usize = 4096;
const WIDTH: usize = 256;

/// The file is repeated to about 1 GiB. The clock is the host's: from the call to the end of the wait.
pub fn run(stream: &Stream, unit: &[u8], case: &str, spec: &str) -> Result<()> {
    let original = unit.repeat(GIB.div_ceil(unit.len()));
    let bytes = compress(&original, &options(spec)?.sequence_index(true))?;
    let (archive, file) = (Archive::new(&bytes)?, stream.to_device(&bytes)?);
    let (plan, sequences) = (Plan::new(stream, &archive)?, archive.sequences()?);
    let index = ReadIndex::new(stream, &sequences)?;

    let buffer = |len| DeviceBuffer::<u8>::new(stream.device(), len);
    let (mut rows, mut lengths) = (buffer(2 * ROWS * WIDTH)?, stream.to_device(&[0u32; ROWS])?);
    let mut scratch = buffer(plan.reads_scratch_len(&index, ROWS))?;
    let (mut rng, mut times) = (SmallRng::seed_from_u64(1), Vec::new());
    for _ in 0..RUNS {
        let numbers = Vec::from_iter((0..ROWS).map(|_| rng.random_range(0..index.count())));
        let on_device = stream.to_device(&numbers)?;
        let (bases, qualities) = rows.as_mut_slice().split_at(ROWS * WIDTH);
        let out =
            ReadBatch { bases, qualities, lengths: lengths.as_mut_slice(), width: WIDTH as u32 };
        let (resident, start) = (plan.resident(file.as_slice()), Instant::now());
        resident.read_batch(stream, out, &index, on_device.as_slice(), scratch.as_mut_slice())?;
        stream.synchronize()?;
        times.push(start.elapsed());
        plan.verdict(stream, scratch.as_slice())?;

        let rows = stream.to_host(rows.as_slice())?;
        for (row, &number) in numbers.iter().enumerate().step_by(64) {
            let batch = sequences.batch(number..=number)?;
            let letters =
                batch.iter().flat_map(|read| [read.bases, read.qualities.unwrap_or_default()]);
            for (letters, row) in letters.zip([row, ROWS + row]) {
                let kept = &letters[..letters.len().min(WIDTH)];
                ensure!(rows[row * WIDTH..].starts_with(kept), "read {number} is wrong");
            }
        }
    }
    times.sort();
    report_time(case, "batch", times[RUNS / 2]);
    Ok(())
}
