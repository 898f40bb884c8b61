//! The time of one random read, from an open file in the page cache.

use std::fs::File;
use std::io::{Read, Write};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use apexz::lossless::{Archive, ReadOptions};
use apexz_bench::{report, report_time};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::bgzf;
use crate::codec::{Codec, Spec};

const LENGTHS: [usize; 2] = [16 << 10, 200];
const READS: usize = 4000;
/// The codecs take turns after this many reads.
const TURN: usize = 100;

type ReadAt = Box<dyn FnMut(&mut [u8], usize) -> Result<()>>;

pub fn measure(data: &[u8], specs: &[Spec]) -> Result<()> {
    ensure!(data.len() >= 4 * LENGTHS[0], "the file is too small for random reads");
    let mut readers: Vec<_> = specs.iter().map(|spec| open(spec, data)).collect::<Result<_>>()?;
    for (spec, (stored, _)) in specs.iter().zip(&readers) {
        report(&spec.name, "original", data.len());
        report(&spec.name, "stored", stored);
    }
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
        for (spec, mut times) in specs.iter().zip(times) {
            times.sort();
            report_time(&spec.name, &format!("median-{len}"), times[READS / 2]);
            report_time(&spec.name, &format!("p99-{len}"), times[READS * 99 / 100]);
        }
    }
    Ok(())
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
        peer => peer.compress(data)?,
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
