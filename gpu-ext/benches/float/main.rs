//! The float codec's speed on the first card, beside a device copy. Every output is checked.
//!
//! ```text
//! cargo bench -p apexz-gpu --bench float -- [large] [small] [batch] [host] [FILE.f32|FILE.f64 …]
//! ```
//!
//! Without arguments it runs the four parts. A file is repeated to 1 GiB.

mod fields;
mod rig;

use std::error::Error;
use std::time::Instant;

use apexz::float::{Array, Bound, Element, Options, max_compressed_len};
use apexz_gpu::float::{DeviceArray, HostCodec};

use fields::Field;
use rig::{GIB, Rig, rate};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let mut parts = Vec::from_iter(std::env::args().skip(1).filter(|arg| arg != "--bench"));
    if parts.is_empty() {
        parts = ["large", "small", "batch", "host"].map(String::from).into();
    }
    let rig = &mut Rig::new()?;
    for part in &parts {
        match part.as_str() {
            "large" => {
                large::<f32>(rig, [512, 512, 1024]).and_then(|()| large::<f64>(rig, [512; 3]))?
            }
            "small" => {
                small::<f32>(rig, [128, 128, 256])?;
                small::<f64>(rig, [128; 3])?;
                small::<f32>(rig, [64; 3])?;
                small::<f64>(rig, [32, 64, 64])?;
            }
            "batch" => batch(rig)?,
            "host" => host(rig)?,
            path if path.ends_with(".f32") => file::<f32>(rig, path)?,
            path if path.ends_with(".f64") => file::<f64>(rig, path)?,
            other => return Err(format!("{other} is neither a part nor a raw float file").into()),
        }
    }
    Ok(())
}

fn large<F: Element>(rig: &mut Rig, dims: [usize; 3]) -> Result {
    let all = [Field::Smooth, Field::Noisy, Field::White, Field::Sparse];
    all.into_iter().try_for_each(|field| synthetic::<F>(rig, field, dims, &[1e-2, 1e-3, 1e-4]))
}

fn small<F: Element>(rig: &mut Rig, dims: [usize; 3]) -> Result {
    [Field::Smooth, Field::Noisy]
        .into_iter()
        .try_for_each(|field| synthetic::<F>(rig, field, dims, &[1e-3]))
}

fn synthetic<F: Element>(rig: &mut Rig, field: Field, dims: [usize; 3], bounds: &[f64]) -> Result {
    let bytes = dims.iter().product::<usize>() * size_of::<F>();
    rig.load(bytes, |values: &mut [F]| field.fill(dims, values))?;
    let name = format!("{}, {} MiB", format!("{field:?}").to_lowercase(), bytes >> 20);
    bounds.iter().try_for_each(|&bound| rig.row::<F>(&name, bytes, bound, None))
}

/// If the file's name says `fill`, its value of the largest magnitude is declared as that.
fn file<F: Element>(rig: &mut Rig, path: &str) -> Result {
    let field: Vec<F> = bytemuck::pod_collect_to_vec(&std::fs::read(path)?);
    if field.is_empty() {
        return Err(format!("{path} is empty").into());
    }
    rig.load(GIB, |values: &mut [F]| {
        values.chunks_mut(field.len()).for_each(|part| part.copy_from_slice(&field[..part.len()]));
    })?;
    let name = path.rsplit('/').next().unwrap_or(path);
    let largest =
        field.iter().map(|&value| value.into()).max_by(|a: &f64, b| a.abs().total_cmp(&b.abs()));
    rig.row::<F>(name, GIB, 1e-3, largest.filter(|_| name.contains("fill")))
}

/// 4,096 arrays of 64 KiB, with checksums, in one call each way.
fn batch(rig: &mut Rig) -> Result {
    const ARRAYS: usize = 4096;
    const LEN: usize = 16 << 10;
    const BYTES: usize = ARRAYS * LEN * 4;
    rig.load(BYTES, |values: &mut [f32]| Field::Noisy.fill([ARRAYS, 64, 256], values))?;
    let room = (max_compressed_len(f32::TYPE, LEN as u64) as usize).next_multiple_of(16);
    let (stream, options, mut lengths) =
        (&rig.stream, Options::new(Bound::Absolute(3e-3)), Vec::new());
    let compress = stream.median_time(21, || {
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
    let decompress = stream.median_time(21, || {
        let outs = rig::cut(rig.decoded.as_mut_slice().cast::<f32>(), LEN);
        let verdicts = rig.decoder.decompress_batch(stream, arrays.iter().zip(outs))?;
        verdicts.into_iter().try_for_each(|verdict| Ok(verdict?))
    })?;
    rig.check::<f32>(BYTES, 3e-3)?;
    println!(
        "batch of {ARRAYS} × 64 KiB: compress {:.0} GB/s, decompress {:.0} GB/s",
        rate(BYTES, compress),
        rate(BYTES, decompress)
    );
    Ok(())
}

/// 1 GiB from pageable host memory to the same, with checksums. The best of three calls.
fn host(rig: &mut Rig) -> Result {
    let (mut values, mut decoded) = (vec![0f32; GIB / 4], vec![0f32; GIB / 4]);
    Field::Smooth.fill([512, 512, 1024], &mut values);
    let (codec, options) =
        (HostCodec::new(rig.stream.device()), Options::new(Bound::Absolute(3e-3)));
    let mut file = apexz::float::compress(&values, &options)?;
    let best = |call: &mut dyn FnMut() -> Result| -> Result<f64> {
        (0..3).try_fold(0f64, |best, _| {
            let start = Instant::now();
            call().map(|()| best.max(rate(GIB, start.elapsed())))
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
    println!("host to host: compress {compress:.1} GB/s, decompress {decompress:.1} GB/s");
    println!(
        "the same on {} CPU threads: {cpu_compress:.1} and {cpu_decompress:.1} GB/s",
        fields::threads()
    );
    Ok(())
}
