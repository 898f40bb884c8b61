//! Fields get the CPU's bytes, and decode to the CPU's values.

use apexz::dense::Writer;
use apexz::dense::field::{self, Bound, FloatType, Options};
use apexz::float::Shape;
use apexz_gpu::field::{DeviceInput, Encoder, max_compressed_len};
use apexz_gpu::{Result, Stream};
use rand::Rng;

use crate::arrays::{Data, FILL, awkward, restored, rng};
use crate::common::Test;
use crate::harness::{DIRT, Outcome, assert_same, dirty, on_gpu};

pub(crate) const TESTS: &[Test] = &[
    ("fields_of_every_type_and_kind_of_data", fields_of_every_type_and_kind_of_data),
    ("fields_with_whole_tiles", fields_with_whole_tiles),
    ("fields_of_every_shape", fields_of_every_shape),
    ("fields_pass_in_parts_and_reuse_a_model", fields_pass_in_parts_and_reuse_a_model),
    ("fields_that_do_not_fit_are_refused", fields_that_do_not_fit_are_refused),
];

/// The archive that the card writes at an odd address, having left the bytes around it alone.
fn compress(
    stream: &Stream,
    encoder: &mut Encoder,
    data: &Data,
    options: &Options,
) -> Result<Vec<u8>> {
    let values = stream.to_device(&data.bytes)?;
    let input = DeviceInput::new(values.as_slice(), data.element, data.shape)?;
    let end = 1 + max_compressed_len(data.element, data.shape.len()) as usize;
    let mut out = dirty(stream, end)?;
    let summary = encoder.compress(stream, input, options, out.as_mut_slice().slice(1..end))?;
    let mut around = stream.to_host(out.as_slice())?;
    let file = around.drain(1..=summary.len as usize).collect();
    assert!(around.iter().all(|&byte| byte == DIRT), "the call wrote outside its archive");
    Ok(file)
}

fn check(
    stream: &Stream,
    encoder: &mut Encoder,
    (what, data): (&str, &Data),
    options: Options,
) -> Outcome {
    let name = format!("{what}, {} {}, {options:?}", data.shape, data.element);
    let file = data.compress(&options);
    assert_same(&on_gpu(stream, &file, true, 0)?, &restored(&file), &format!("values of {name}"));
    assert_same(&compress(stream, encoder, data, &options)?, &file, &format!("bytes of {name}"));
    Ok(())
}

fn fields_of_every_type_and_kind_of_data(stream: &Stream) -> Outcome {
    let bounds = [1e-300, 1e-4, 1e300].map(Bound::Absolute).into_iter();
    let bounds = bounds.chain([1e-13, 1e-7, 1e-2].map(Bound::Relative));
    let bounds = bounds.chain([1e-14, 1e-6, 1e-2].map(Bound::Pointwise)).chain([Bound::Psnr(70.0)]);
    let shapes = [&[37, 50][..], &[2000], &[9, 12, 19], &[45, 41]];
    let encoder = &mut Encoder::new(stream.device())?;
    for (element, dims) in FloatType::ALL.into_iter().zip(shapes) {
        for (what, data) in awkward(element, dims) {
            for bound in bounds.clone() {
                check(stream, encoder, (what, &data), Options::new(bound).fill(FILL))?;
            }
        }
    }
    Ok(())
}

/// Only such tiles have 32 lanes, fill the shared memory, and have masks that are worth coding.
fn fields_with_whole_tiles(stream: &Stream) -> Outcome {
    let encoder = &mut Encoder::new(stream.device())?;
    for (element, dims, bound) in [
        (FloatType::F32, &[40, 33, 49][..], Bound::Relative(1e-3)),
        (FloatType::F64, &[230, 260], Bound::Relative(1e-11)),
        (FloatType::F32, &[60_000], Bound::Pointwise(1e-3)),
        (FloatType::F64, &[30, 40, 50], Bound::Absolute(1e-5)),
    ] {
        for (what, data) in awkward(element, dims) {
            check(stream, encoder, (what, &data), Options::new(bound).fill(FILL))?;
        }
    }
    Ok(())
}

fn fields_of_every_shape(stream: &Stream) -> Outcome {
    let (encoder, mut rng) = (&mut Encoder::new(stream.device())?, rng(4));
    let fixed = [&[][..], &[0], &[3, 0, 2], &[1], &[2], &[1, 1, 1], &[3; 8], &[9000, 3]];
    let random = (0..40).map(|i| {
        let longest = [900, 70, 22, 11, 8, 6, 5, 4][i % 8];
        (0..=i % 8).map(|_| rng.random_range(1..longest)).collect()
    });
    for (i, dims) in fixed.map(Vec::from).into_iter().chain(random).enumerate() {
        let mut data = Data::wave(FloatType::ALL[i % 4], &dims);
        data.shape = if i % 3 == 0 { data.shape.transposed() } else { data.shape };
        let options = Options::new(Bound::Relative(1e-3)).level([1, 3, 3, 9, 2][i % 5]);
        check(stream, encoder, ("a wave", &data), options)?;
    }
    Ok(())
}

fn fields_pass_in_parts_and_reuse_a_model(stream: &Stream) -> Outcome {
    let options = Options::new(Bound::Relative(1e-3));
    let first = Data::new(FloatType::F64, &[40, 90, 100], |wave, _| wave);
    let model = field::compress_with_summary(first.input(), &options)?.1.model.unwrap();
    // The model has no token for most of these residuals. There are three blocks.
    let (later, options) = (Data::wave(FloatType::F64, &[83, 90, 100]), options.model(&model));
    let expected = later.compress(&options);
    for limit in [0, u64::MAX] {
        let encoder = &mut Encoder::new(stream.device())?.memory_limit(limit);
        assert_same(&compress(stream, encoder, &later, &options)?, &expected, "from the card");

        let [mut on_cpu, mut on_gpu] = [Vec::new(), Vec::new()];
        let mut writers = [&mut on_cpu, &mut on_gpu]
            .map(|file| Writer::new(file, &apexz::lossless::Options::new()).unwrap());
        for (name, data) in [("first", &first), ("later", &later)] {
            let summary = writers[0].add_field(name, data.input(), &options)?;
            let own = encoder.add_field(stream, &mut writers[1], name, data.input(), &options)?;
            assert_eq!(own, summary);
        }
        writers.into_iter().try_for_each(|writer| writer.finish().map(drop))?;
        assert_same(&on_gpu, &on_cpu, "members from the host");
    }
    Ok(())
}

fn fields_that_do_not_fit_are_refused(stream: &Stream) -> Outcome {
    let (data, options) =
        (Data::wave(FloatType::F32, &[50, 60]), Options::new(Bound::Absolute(0.01)));
    let (values, needed) = (stream.to_device(&data.bytes)?, data.compress(&options).len());
    let input = |bytes, len| {
        DeviceInput::new(values.as_slice().slice(bytes), data.element, Shape::new(&[len]).unwrap())
    };
    assert!(input(0..8, 3).unwrap_err().to_string().contains("12 bytes, not 8"));
    assert!(input(2..10, 2).unwrap_err().to_string().contains("aligned to 4"));

    let input = DeviceInput::new(values.as_slice(), data.element, data.shape)?;
    let (mut encoder, mut out) = (Encoder::new(stream.device())?, dirty(stream, needed)?);
    for len in [0, needed / 2, needed - 1] {
        let result = encoder.compress(stream, input, &options, out.as_mut_slice().slice(0..len));
        let error = result.unwrap_err().to_string();
        assert!(error.contains(&needed.to_string()), "{error}");
        assert!(stream.to_host(out.as_slice())?[len..].iter().all(|&byte| byte == DIRT));
    }
    assert_eq!(encoder.compress(stream, input, &options, out.as_mut_slice())?.len, needed as u64);
    Ok(())
}
