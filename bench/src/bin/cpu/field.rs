//! Fields of `.apz`, with checksums: their sizes and errors beside `.fsz`, their speed, and their maps.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use apexz::ReadOptions;
use apexz::dense::field::{self, Bound, Input, Options, Value};
use apexz::float::{self, Element, Selection};
use apexz::lossless::Archive;
use apexz::low_level::float::Quality;
use apexz::low_level::{Isa, WithIsa};
use apexz_bench::{fill_value, report, report_time};

use crate::float::REPEATED_LEN;
use crate::timed;

/// The relative bounds, and whether each is timed.
const BOUNDS: [(&str, bool); 5] =
    [("1e-1", false), ("1e-2", true), ("1e-3", true), ("1e-4", true), ("1e-5", false)];
const DECODES: usize = 3;
/// The most values of a chunk, and how often that is timed.
const CHUNK_LEN: u64 = 64 * 64 * 64;
const CHUNK_RUNS: usize = 20;
/// The array that maps are taken from: 1 GiB of `f32`.
const VOLUME: [usize; 3] = [512, 512, 1024];

/// Sizes are those of the field as a whole file. Times are taken on the field repeated along its
/// slowest axis, decoding into a buffer already touched, and are reported for one copy.
pub fn measure<F: Element + Value>(field: &[F], dims: &[u64]) -> Result<()> {
    let (fill, repeats) = (fill_value(field), REPEATED_LEN.div_ceil(size_of_val(field)));
    let values = field.repeat(repeats);
    let (mut decoded, mut long) = (values.clone(), dims.to_vec());
    long[0] *= repeats as u64;
    report("field", "repeats", repeats);
    for (name, is_timed) in BOUNDS {
        let (case, bound) = (format!("apz:{name}"), Bound::Relative(name.parse()?));
        let options = Options::new(bound).threads(1);
        let options = fill.map_or(options.clone(), |fill| options.fill(fill));
        let (file, summary) =
            field::compress_with_summary(Input::from(field).dims(dims)?, &options)?;
        let limit = summary.promise.max_error.context("a relative bound has a greatest error")?;
        let check = |original: &[F], decoded: &[F]| {
            let quality = Quality::measure(original, decoded, fill);
            ensure!(quality.max_error <= limit && quality.lost == 0, "{case}: {quality:?}");
            Ok(quality.psnr())
        };
        let report_file = |case: &str, file: &[u8], decoded: Vec<F>| {
            report(case, "original", size_of_val(field));
            report(case, "stored", file.len());
            check(field, &decoded).map(|psnr| report(case, "psnr", psnr))
        };
        report(&case, "bound", limit);
        report_file(&case, &file, field::decompress(&file)?)?;
        let fsz = float::Options::new(float::Bound::Absolute(limit)).threads(1);
        let file = float::compress(field, &fill.map_or(fsz, |fill| fsz.fill(fill)))?;
        report_file(&format!("fsz:{name}"), &file, float::decompress(&file)?)?;

        if name == "1e-3" {
            measure_chunk(field, dims, &options)?;
        }

        // The unit that most CPUs have, at one bound.
        let avx2 = Isa::available().find(|isa| isa.name() == "avx2" && name == "1e-3");
        let best = is_timed.then(|| (case.clone(), Isa::best()));
        for (case, isa) in best.into_iter().chain(avx2.map(|isa| (format!("avx2:{name}"), isa))) {
            let (input, options) =
                (Input::from(&values).dims(&long)?, options.clone().with_isa(isa));
            let [mut compress, mut decompress] = [Duration::MAX; 2];
            let file = timed(&mut compress, || field::compress(input, &options))?;
            // So that no value is right without being written.
            decoded.fill(F::from_f64(f64::INFINITY));
            for _ in 0..DECODES {
                timed(&mut decompress, || read(&file, isa, None, &mut decoded))?;
            }
            check(&values, &decoded)?;
            report_time(&case, "compress", compress / repeats as u32);
            report_time(&case, "decompress", decompress / repeats as u32);
        }
    }
    Ok(())
}

/// Times the middle of `field`, cut to the size of a chunk, with fitting and with its model at hand.
fn measure_chunk<F: Element + Value>(field: &[F], dims: &[u64], options: &Options) -> Result<()> {
    let mut chunk = dims.to_vec();
    while chunk.iter().product::<u64>() > CHUNK_LEN {
        *chunk.iter_mut().max().context("it has axes")? -= 1;
    }
    let mut places = vec![0];
    for (&len, &taken) in dims.iter().zip(&chunk) {
        let along = |place: u64| (0..taken).map(move |i| place * len + (len - taken) / 2 + i);
        places = places.into_iter().flat_map(along).collect();
    }
    let values = Vec::from_iter(places.into_iter().map(|place| field[place as usize]));
    let input = Input::from(&values).dims(&chunk)?;
    let model = field::compress_with_summary(input, options)?.1.model.context("it has values")?;
    let (reusing, [mut fitted, mut reused]) = (options.clone().model(&model), [Duration::MAX; 2]);
    for _ in 0..CHUNK_RUNS {
        timed(&mut fitted, || field::compress(input, options))?;
        timed(&mut reused, || field::compress(input, &reusing))?;
    }
    report_time("chunk", "compress", fitted);
    report_time("chunk", "fit", fitted.saturating_sub(reused));
    Ok(())
}

/// Times a map across each axis of a large array, and all of it. The array is `field`, mirrored at
/// its ends again and again, so that it stays as smooth.
pub fn measure_maps(field: &[f32], dims: &[u64]) -> Result<()> {
    let dims: [u64; 3] = dims.try_into().ok().context("maps need a field of three axes")?;
    Input::from(field).dims(&dims)?;
    let [zs, ys, xs] = [0, 1, 2].map(|axis| {
        let there_and_back = (0..dims[axis] as usize).chain((0..dims[axis] as usize).rev());
        let stride = dims[axis + 1..].iter().product::<u64>() as usize;
        Vec::from_iter(there_and_back.cycle().take(VOLUME[axis]).map(|at| at * stride))
    });
    let mut values = Vec::with_capacity(VOLUME.iter().product());
    for line in zs.iter().flat_map(|z| ys.iter().map(move |y| z + y)) {
        values.extend(xs.iter().map(|x| field[line + x]));
    }
    let input = Input::from(&values).dims(&VOLUME.map(|len| len as u64))?;
    let file = field::compress(input, &Options::new(Bound::Relative(apexz_bench::FIELD_BOUND)))?;

    let mut whole = Duration::MAX;
    for _ in 0..DECODES {
        timed(&mut whole, || read(&file, Isa::best(), None, &mut values))?;
    }
    report_time("whole", "decompress", whole);
    for (axis, name) in ["z", "y", "x"].into_iter().enumerate() {
        let (middle, stride) = (VOLUME[axis] / 2, VOLUME[axis + 1..].iter().product::<usize>());
        let slice = format!("{}{middle}", ":,".repeat(axis));
        let (mut map, mut time) = (vec![f32::NAN; values.len() / VOLUME[axis]], Duration::MAX);
        for _ in 0..DECODES {
            timed(&mut time, || read(&file, Isa::best(), Some(&slice), &mut map))?;
        }
        let expected = values.chunks(stride).skip(middle).step_by(VOLUME[axis]).flatten();
        ensure!(map.iter().zip(expected).all(|it| it.0.to_bits() == it.1.to_bits()), "[{slice}]");
        report_time(name, "decompress", time);
    }
    Ok(())
}

/// Opens `file`, and reads a slice of it or else all, on one thread.
fn read<V: Value>(file: &[u8], isa: Isa, slice: Option<&str>, out: &mut [V]) -> Result<()> {
    let archive = Archive::with_options(file, &ReadOptions::new().threads(1).with_isa(isa))?;
    let array = archive.field()?.context("it is a field")?;
    match slice {
        Some(slice) => {
            array.read_selection(&Selection::parse(&array.header().shape, slice)?, out)?
        }
        None => array.read_all(out)?,
    }
    Ok(())
}
