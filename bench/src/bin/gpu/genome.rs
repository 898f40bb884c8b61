//! Times the encoder of genomes, from device memory to device memory.

use anyhow::{Result, ensure};
use apexz::lossless::compress;
use apexz_bench::{options, report, report_time};
use apexz_gpu::genome::Encoder;
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, Stream};

/// Repeats the FASTA `unit` to `size` bytes. The times are of whole calls, the sequence index included.
pub fn run(stream: &Stream, unit: &[u8], cases: &[String], size: usize, runs: usize) -> Result<()> {
    let mut fasta = unit.repeat(size.div_ceil(unit.len()));
    fasta.truncate(size);
    let (text, mut encoder) = (stream.to_device(&fasta)?, Encoder::new(stream.device())?);
    for case in cases {
        let options = options(case)?.sequence_index(true);
        let file = compress(&fasta, &options)?;
        let mut out = DeviceBuffer::new(stream.device(), file.len())?;
        let time = stream.median_time(runs, || {
            encoder.compress(stream, text.as_slice(), &options, out.as_mut_slice()).map(drop)
        })?;
        ensure!(stream.to_host(out.as_slice())? == file, "the bytes differ from the CPU's");
        report(case, "original", size);
        report(case, "stored", file.len());
        report(case, "blocks-on-cpu", encoder.blocks_on_cpu());
        report_time(case, "compress", time);
    }
    Ok(())
}
