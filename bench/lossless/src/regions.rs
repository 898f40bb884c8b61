//! The time of one random read, from an open file in the page cache.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use apexz::lossless::{Archive, ReadOptions};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::bgzf;
use crate::codec::{Codec, Spec};

const LENGTHS: [usize; 2] = [16 << 10, 200];
const READS: usize = 4000;
/// The codecs take turns after this many reads.
const TURN: usize = 100;

type ReadAt = Box<dyn FnMut(&mut [u8], usize) -> Result<()>>;

/// Measures each codec on the file at `path`, and prints a table.
pub fn measure(path: &Path, specs: &[Spec]) -> Result<Vec<Value>> {
    let (data, name) = (crate::read(path)?, crate::name(path));
    ensure!(data.len() >= 1 << 20, "{name} is too small for random reads");
    let mut readers: Vec<_> = specs.iter().map(|spec| open(spec, &data)).collect::<Result<_>>()?;
    println!(
        "\n| {name} | ratio, with index | read bytes | median µs | p99 µs |\n|---|--:|--:|--:|--:|"
    );
    let mut results = Vec::new();
    for len in LENGTHS {
        let (mut out, mut times) = (vec![0; len], vec![Vec::new(); specs.len()]);
        for turn in offsets(data.len() - len).chunks(TURN) {
            for ((_, read_at), times) in readers.iter_mut().zip(&mut times) {
                for &offset in turn {
                    let start = Instant::now();
                    read_at(&mut out, offset)?;
                    times.push(start.elapsed());
                    ensure!(out == data[offset..][..len], "a read at {offset} gave other bytes");
                }
            }
        }
        for ((spec, (size, _)), mut times) in specs.iter().zip(&readers).zip(times) {
            times.sort();
            let micros = |time: Duration| time.as_secs_f64() * 1e6;
            let (median, p99) = (micros(times[READS / 2]), micros(times[READS * 99 / 100]));
            let ratio = data.len() as f64 / *size as f64;
            println!("| {} | {ratio:.3} | {len} | {median:.1} | {p99:.1} |", spec.name);
            results.push(json!({
                "file": name, "codec": spec.name, "compressed_bytes": size,
                "read_bytes": len, "median_us": median, "p99_us": p99,
            }));
        }
    }
    Ok(results)
}

/// Random offsets up to `last`, each far from the one before, so that no decoded data is reused.
fn offsets(last: usize) -> Vec<usize> {
    let (mut rng, mut offset) = (SmallRng::seed_from_u64(1), 0);
    let next = |_| {
        offset = (offset + rng.random_range(last / 4..last / 4 * 3)) % (last + 1);
        offset
    };
    (0..READS).map(next).collect()
}

/// Compresses `data` to a file, and returns its size with any index, and its reader.
fn open(spec: &Spec, data: &[u8]) -> Result<(usize, ReadAt)> {
    let packed = match &spec.codec {
        Codec::Apexz { options, .. } => {
            apexz::lossless::compress(data, &options.clone().sequence_index(true))?
        }
        peer => peer.compress(data, 1)?,
    };
    let mut file: File = tempfile::tempfile()?;
    file.write_all(&packed)?;
    Ok(match spec.codec {
        Codec::Bgzf => {
            let mut reader = bgzf::Reader::new(file, &packed);
            (packed.len() + reader.index_len(), Box::new(move |out, at| reader.read_at(out, at)))
        }
        Codec::SeekableZstd => {
            let mut decoder = zeekstd::Decoder::new(file)?;
            let read_at = move |out: &mut [u8], at: usize| {
                decoder.set_offset(at as u64)?;
                decoder.set_offset_limit((at + out.len()) as u64)?;
                Ok(decoder.read_exact(out)?)
            };
            (packed.len(), Box::new(read_at))
        }
        Codec::Apexz { verify, .. } => {
            let archive =
                Archive::with_options(file, &ReadOptions::new().threads(1).verify(verify))?;
            (packed.len(), Box::new(move |out, at| Ok(archive.read_at(out, at as u64)?)))
        }
        _ => bail!("{} has no region reads", spec.name),
    })
}
