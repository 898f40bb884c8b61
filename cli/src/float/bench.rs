//! `bench`: a round trip of an array in memory.

use apexz::float::{Array, Element, Input, Options};
use apexz::low_level::float::{Quality, absolute_bound, ssim, values_of, with_element};

use super::device::{Device, Purpose};
use super::inspect::describe;
use super::original::Original;
use super::warnings;
use crate::args::Bench;
use crate::failure::{About, warn};
use crate::report::rounded;
use crate::{Failure, Result, input};

pub(crate) fn bench(args: &Bench) -> Result<()> {
    let options = args.codec.float.options(!args.codec.no_trailer, args.run.threads)?;
    let device = Device::choose(args.run.device)?;
    let stream = input::Original::open(&args.input, args.codec.gunzip)?;
    let original = Original::new(stream, args.codec.gunzip, &args.codec.float)?;
    let input = original.input(&original.file, &args.codec.float)?;
    with_element!(input.element(), F => round_trip::<F>(args, &device, input, &options, &original.name))
}

fn round_trip<F: Element>(
    args: &Bench,
    device: &Device,
    input: Input<'_>,
    options: &Options,
    name: &str,
) -> Result<()> {
    let (shape, fill, mut buf) = (*input.shape(), args.codec.float.fill, Vec::new());
    let values = values_of::<F>(&input, &mut buf).about(name)?;
    let (file, compress_time) =
        device.time_compress(values, shape, options, Purpose::Benchmark, name)?;
    let (decoded, decompress_time) =
        device.time_decompress::<F>(&file, args.run.threads, Purpose::Benchmark, name)?;

    let array = Array::new(file.as_slice()).about(name)?;
    // Without a trailer the file does not say what was promised.
    let (bound, suspect) = absolute_bound(values.into(), options).about(name)?;
    warn(name, suspect.map(|fill| warnings::of_fill(&args.codec.float, fill)));
    let (quality, size) = (Quality::measure(values, &decoded, fill), size_of_val(values) as u64);
    describe(array.header(), file.len() as u64)
        .with("threads", apexz::low_level::threads::count(args.run.threads, u64::MAX))
        .with("run_on", device.name())
        .with_speed("compress", size, compress_time)
        .with_speed("decompress", size, decompress_time)
        .with("bound", bound)
        .with("max_error", quality.max_error)
        .with("psnr", rounded(quality.psnr(), 2))
        .with("nrmse", quality.nrmse())
        .with("ssim", ssim(values, &decoded, &shape, fill).ok().map(|ssim| rounded(ssim, 6)))
        .print(args.json)?;
    match quality {
        Quality { lost: lost @ 1.., .. } => {
            Err(Failure::damage(format!("{name}: {lost} NaN or infinite values were lost")))
        }
        Quality { max_error, .. } if max_error > bound => Err(Failure::damage(format!(
            "{name}: an error of {max_error:e} misses the bound {bound:e}"
        ))),
        _ => Ok(()),
    }
}
