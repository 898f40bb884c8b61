//! The float codec, on synthetic fields and on files.

mod fields;
mod rig;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, bail};
use apexz::float::{Array, Bound, Element, Options, max_compressed_len};
use apexz_bench::{FIELD_BOUND, fill_value, is_f64, read_field, report, report_time};
use apexz_gpu::Device;
use apexz_gpu::float::{DeviceArray, HostCodec};
use apexz_gpu::low_level::StreamExt;
use clap::ValueEnum;

use crate::{GIB, RUNS};
use fields::Field;
use rig::Rig;

pub fn synthetic(device: &Device, cases: &[String]) -> Result<()> {
    let rig = &mut Rig::new(device)?;
    cases.iter().try_for_each(|case| match *case.split(':').collect::<Vec<_>>() {
        ["batch"] => batch(rig),
        ["host"] => host(rig),
        ["f32", name, share, mib] => field::<f32>(rig, case, name, share.parse()?, mib.parse()?),
        ["f64", name, share, mib] => field::<f64>(rig, case, name, share.parse()?, mib.parse()?),
        _ => bail!("no such case: {case}"),
    })
}

/// The field is as near to a cube as powers of two allow.
fn field<F: Element>(rig: &mut Rig, case: &str, name: &str, share: f64, mib: usize) -> Result<()> {
    if !mib.is_power_of_two() || mib > GIB >> 20 {
        bail!("the size must be a power of two up to 1024 MiB");
    }
    let field = Field::from_str(name, false).map_err(Error::msg)?;
    let bits = ((mib << 20) / size_of::<F>()).ilog2();
    let dims = [0, 1, 2].map(|axis| 1 << ((bits + axis) / 3));
    rig.load(mib << 20, |values: &mut [F]| field.fill(dims, values))?;
    rig.measure::<F>(case, mib << 20, share, None)
}

pub fn file(device: &Device, path: &Path) -> Result<()> {
    let rig = &mut Rig::new(device)?;
    if is_f64(path) { repeated::<f64>(rig, path) } else { repeated::<f32>(rig, path) }
}

fn repeated<F: Element>(rig: &mut Rig, path: &Path) -> Result<()> {
    let field: Vec<F> = read_field(path)?;
    rig.load(GIB, |values: &mut [F]| {
        values.chunks_mut(field.len()).for_each(|part| part.copy_from_slice(&field[..part.len()]));
    })?;
    rig.measure::<F>("apexz", GIB, FIELD_BOUND, fill_value(&field))
}

/// 4,096 arrays of 64 KiB, with checksums, in one call each way.
fn batch(rig: &mut Rig) -> Result<()> {
    const ARRAYS: usize = 4096;
    const LEN: usize = 16 << 10;
    const BYTES: usize = ARRAYS * LEN * 4;
    rig.load(BYTES, |values: &mut [f32]| Field::Noisy.fill([ARRAYS, 64, 256], values))?;
    let room = (max_compressed_len(f32::TYPE, LEN as u64) as usize).next_multiple_of(16);
    let (stream, options, mut lengths) =
        (&rig.stream, Options::new(Bound::Absolute(3e-3)), Vec::new());
    let compress = stream.median_time(RUNS, || {
        let inputs = (0..ARRAYS)
            .map(|i| rig.values.as_slice().cast::<f32>().slice(i * LEN..(i + 1) * LEN).into());
        lengths = rig.encoder.compress_batch(
            stream,
            inputs.zip(rig::cut(rig.file.as_mut_slice(), room)),
            &options,
        )?;
        Ok(())
    })?;
    let open =
        |(i, len)| DeviceArray::open(stream, rig.file.as_slice().slice(i * room..i * room + len));
    let arrays = lengths.iter().enumerate().map(open).collect::<apexz_gpu::Result<Vec<_>>>()?;
    let decompress = stream.median_time(RUNS, || {
        let outs = rig::cut(rig.decoded.as_mut_slice().cast::<f32>(), LEN);
        let verdicts = rig.decoder.decompress_batch(stream, arrays.iter().zip(outs))?;
        verdicts.into_iter().try_for_each(|verdict| Ok(verdict?))
    })?;
    rig.check::<f32>(BYTES, 3e-3)?;
    report("batch", "original", BYTES);
    report_time("batch", "compress", compress);
    report_time("batch", "decompress", decompress);
    Ok(())
}

/// 1 GiB from pageable host memory to the same, with checksums. The best of three calls.
fn host(rig: &mut Rig) -> Result<()> {
    let (mut values, mut decoded) = (vec![0f32; GIB / 4], vec![0f32; GIB / 4]);
    Field::Smooth.fill([512, 512, 1024], &mut values);
    let (codec, options) =
        (HostCodec::new(rig.stream.device()), Options::new(Bound::Absolute(3e-3)));
    let mut file = apexz::float::compress(&values, &options)?;
    let best = |call: &mut dyn FnMut() -> Result<()>| {
        (0..3).try_fold(Duration::MAX, |best, _| {
            let start = Instant::now();
            call().map(|()| best.min(start.elapsed()))
        })
    };
    let cpu_compress =
        best(&mut || Ok(apexz::float::compress_into(&values, &options, &mut file).map(drop)?))?;
    file.fill(0);
    let compress =
        best(&mut || Ok(codec.compress_into(&values, &options, &mut file).map(drop)?))?;
    let array = Array::new(&file)?;
    let decompress = best(&mut || Ok(codec.read(&array, 0, &mut decoded)?))?;
    rig::check_bound(&values, &decoded, 3e-3)?;
    let cpu_decompress = best(&mut || Ok(array.read(0, &mut decoded)?))?;
    report("host", "original", GIB);
    report_time("host", "compress", compress);
    report_time("host", "decompress", decompress);
    report_time("host", "cpu-compress", cpu_compress);
    report_time("host", "cpu-decompress", cpu_decompress);
    Ok(())
}
