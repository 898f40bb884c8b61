//! `bench`: a lossless round trip in memory.

use apexz::lossless::{self, Archive, ReadOptions};
use apexz::low_level::Isa;

use super::gpu;
use crate::args::Bench;
use crate::failure::About;
use crate::input::Original;
use crate::report::{Report, best_time};
use crate::{Failure, Result};

pub(crate) fn bench(args: &Bench) -> Result<()> {
    let stream = args.run.device.open(false)?;
    let mut input = Original::open(&args.input, args.codec.gunzip)?;
    let (data, name) = (input.read_all()?, &input.origin.name);
    let options = args.codec.lossless_options(args.run.threads);
    let (bytes, compress_time) = best_time(|| lossless::compress(&data, &options).about(name))?;

    let read = ReadOptions::new().threads(args.run.threads);
    let archive = Archive::with_options(bytes.as_slice(), &read).about(name)?;
    // The complement of the input shows every byte that is left unwritten.
    let mut out: Vec<u8> = data.iter().map(|byte| !byte).collect();
    let decompress_time = match &stream {
        Some(stream) => gpu::time_decompress(stream, &bytes, &mut out).about(name)?,
        None => best_time(|| archive.decompress_into(&mut out).about(name))?.1,
    };
    if out != data {
        return Err(Failure::damage(format!("{name}: the round trip changed the data")));
    }
    Report::default()
        .with("codec", "lossless")
        .with("profile", archive.info().about(name)?.profile.to_string())
        .with_sizes(data.len() as u64, bytes.len() as u64)
        .with("threads", apexz::low_level::threads::count(args.run.threads, u64::MAX))
        .with("decompress_on", if stream.is_some() { "gpu, resident" } else { Isa::best().name() })
        .with_speed("compress", data.len() as u64, compress_time)
        .with_speed("decompress", data.len() as u64, decompress_time)
        .with("round_trip", "exact")
        .print(args.json)
}
