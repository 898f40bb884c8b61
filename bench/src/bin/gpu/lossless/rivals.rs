//! Times nvCOMP on 64 KiB chunks. The file is compressed once, and copies of its chunks fill the
//! batch. Ratios count the chunks alone, with no index or checksum.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use apexz::low_level::threads;
use apexz_bench::report_time;
use apexz_gpu::{DeviceBuffer, Stream};
use lz4::block::CompressionMode;

use super::nvcomp::{self, Chunks, Codec, Options};
use super::{check, report_decode};
use crate::GIB;

const CHUNK: usize = 64 << 10;
const DEFAULTS: Options = Options([0; 64]);

pub fn run(stream: &Stream, file: &[u8]) -> Result<()> {
    let unit = &file[..file.len().min(GIB) / CHUNK * CHUNK];
    ensure!(!unit.is_empty(), "nvCOMP needs a file of 64 KiB or more");
    let library = nvcomp::load()?;
    let codec = |name| Codec { library: &library, stream, name, chunk_len: CHUNK };
    for (name, mode) in
        [("lz4", CompressionMode::DEFAULT), ("lz4-hc", CompressionMode::HIGHCOMPRESSION(9))]
    {
        let chunks = on_cpu(unit, |chunk| lz4::block::compress(chunk, Some(mode), false).ok())?;
        time(&codec("LZ4"), name, unit, &chunks, DEFAULTS)?;
    }
    let chunks = on_cpu(unit, |chunk| {
        let mut frame = Vec::with_capacity(2 * CHUNK);
        zstd_safe::compress(&mut frame, chunk, 3).ok().map(|_| frame)
    })?;
    time(&codec("Zstd"), "zstd", unit, &chunks, DEFAULTS)?;

    // Four sub-chunks and one state a lane give ANS its best ratio.
    let mut options = DEFAULTS;
    options.0[8..10].copy_from_slice(&[4, 1]);
    let ans = codec("ANS");
    time(&ans, "ans", unit, &on_gpu(&ans, unit, options)?.0, options)
}

/// Times ANS both ways, in its mode for floats of 16 bits and with its other options at their defaults.
pub fn half_floats(stream: &Stream, values: &[u8]) -> Result<()> {
    const FLOAT16: u8 = 10;
    ensure!(values.len() >= GIB, "too few values");
    let (library, mut options) = (nvcomp::load()?, DEFAULTS);
    options.0[4] = FLOAT16;
    let ans = Codec { library: &library, stream, name: "ANS", chunk_len: CHUNK };
    let (chunks, taken) = on_gpu(&ans, &values[..GIB], options)?;
    report_time("nvcomp:ans", "compress", taken);
    time(&ans, "ans", &values[..GIB], &chunks, options)
}

fn on_cpu(unit: &[u8], compress: impl Fn(&[u8]) -> Option<Vec<u8>> + Sync) -> Result<Vec<Vec<u8>>> {
    let mut chunks = vec![Vec::new(); unit.len() / CHUNK];
    let threads = threads::count(0, chunks.len() as u64);
    threads::for_each(
        threads,
        unit.chunks(CHUNK).zip(&mut chunks),
        || (),
        |(), (chunk, out)| {
            *out = compress(chunk).context("a rival encoder failed")?;
            anyhow::Ok(())
        },
    )?;
    Ok(chunks)
}

/// `buffer`, cut into chunks of `len` bytes.
fn evenly(stream: &Stream, buffer: &DeviceBuffer, len: usize) -> Result<Chunks> {
    let start = buffer.as_slice().address();
    Chunks::new(stream, (0..buffer.len()).step_by(len).map(|at| (start + at as u64, len)))
}

fn on_gpu(codec: &Codec<'_>, unit: &[u8], options: Options) -> Result<(Vec<Vec<u8>>, Duration)> {
    let stream = codec.stream;
    let (input, room) =
        (stream.to_device(unit)?, DeviceBuffer::new(stream.device(), 2 * unit.len())?);
    let to = evenly(stream, &room, 2 * CHUNK)?;
    // SAFETY: both sets of chunks lie in live buffers, and the call waits.
    let time = unsafe { codec.compress(&evenly(stream, &input, CHUNK)?, &to, options) }?;
    let (bytes, lens) = (stream.to_host(room.as_slice())?, stream.to_host(to.lens.as_slice())?);
    let chunks = bytes.chunks(2 * CHUNK).zip(lens).map(|(room, len)| room[..len as usize].to_vec());
    Ok((chunks.collect(), time))
}

fn time(
    codec: &Codec<'_>,
    name: &str,
    unit: &[u8],
    chunks: &[Vec<u8>],
    options: Options,
) -> Result<()> {
    let stream = codec.stream;
    let (mut packed, mut places) = (Vec::new(), Vec::new());
    for chunk in chunks {
        places.push((packed.len(), chunk.len()));
        packed.extend(chunk);
        packed.resize(packed.len().next_multiple_of(32), 0);
    }
    let mut input = DeviceBuffer::new(stream.device(), GIB.div_ceil(unit.len()) * packed.len())?;
    let starts = (0..input.len()).step_by(packed.len());
    for start in starts.clone() {
        stream.upload(&packed, input.as_mut_slice().slice(start..start + packed.len()))?;
    }
    let base = input.as_slice().address();
    let all = starts
        .flat_map(|start| places.iter().map(move |&(at, len)| (base + (start + at) as u64, len)));
    let from = Chunks::new(stream, all.take(GIB / CHUNK))?;
    let mut out = DeviceBuffer::new(stream.device(), GIB)?;
    stream.fill(out.as_mut_slice(), 0xA5)?;
    // SAFETY: both sets of chunks lie in live buffers, and the codec's own encoder made the input.
    let time = unsafe { codec.decompress(&from, &evenly(stream, &out, CHUNK)?, options) }?;
    check(stream, out.as_slice(), unit)?;
    let stored = chunks.iter().cycle().take(GIB / CHUNK).map(Vec::len).sum();
    report_decode(&format!("nvcomp:{name}"), GIB, stored, time);
    Ok(())
}
