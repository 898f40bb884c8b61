//! Compresses FASTA files into one archive in memory, reads it back, and prints sizes and speeds.
//!
//! `cargo run --release -p apexz --example cohort -- LEVEL FILE…`
//!
//! Everything runs on one thread, and is verified. A speed is the best of many short runs, but for compression,
//! which is the best of three for all the files.

use std::error::Error;
use std::time::Instant;

use apexz::dense::Writer;
use apexz::lossless::{Archive, Options, ReadOptions};
use apexz::sequence::{Encoding, Rows, Sampling, subsample};

/// The seconds of the quickest of so many runs.
fn best(runs: u64, mut run: impl FnMut(u64) -> apexz::Result<()>) -> apexz::Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |least, number| {
        let start = Instant::now();
        run(number).map(|()| least.min(start.elapsed().as_secs_f64()))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let level = args.next().ok_or("usage: cohort LEVEL FILE…")?.parse()?;
    let names: Vec<String> = args.collect();
    let files = names.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let size = files.iter().map(Vec::len).sum::<usize>() as f64;

    let mut stored = Vec::new();
    let seconds = best(3, |_| {
        stored.clear();
        let mut writer = Writer::new(&mut stored, &Options::new().level(level).threads(1))?;
        for (name, file) in names.iter().zip(&files) {
            // A member without a name is a single genome.
            writer.add(
                if files.len() > 1 { name.rsplit('/').next().unwrap_or(name) } else { "" },
                &file[..],
            )?;
        }
        writer.finish()
    })?;
    println!("ratio       {:.3}", size / stored.len() as f64);
    println!("compress    {:.0} MB/s", size / seconds / 1e6);

    let archive = Archive::with_options(stored, &ReadOptions::new().threads(1))?;
    let mut offset = 0;
    for file in &files {
        let mut back = vec![0; file.len()];
        archive.read_at(&mut back, offset)?;
        offset += file.len() as u64;
        assert!(back == *file);
    }
    let seconds = best(10, |_| archive.decompress_to(std::io::sink()))?;
    println!("decompress  {:.0} MB/s", size / seconds / 1e6);

    let mut out = vec![0; 256 << 12];
    let seconds = best(100, |seed| {
        let offsets = subsample(archive.size().saturating_sub(16 << 10), 100, seed)?;
        offsets.into_iter().try_for_each(|offset| archive.read_at(&mut out[..16 << 10], offset))
    })?;
    println!("16 KiB      {:.1} µs", seconds / 100.0 * 1e6);

    let (contigs, rows) = (archive.contigs()?, Rows::new(4096).encoding(Encoding::Tokens));
    let sampling = |seed| Sampling::new(seed).reverse_complement(0.5);
    let seconds =
        best(300, |seed| contigs.sample(&sampling(seed), 0..256, &rows, &mut out).map(drop))?;
    println!("windows     {:.0} of 4,096 tokens a second", 256.0 / seconds);
    Ok(())
}
