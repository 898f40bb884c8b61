//! Batches, queued calls, host arrays, and the errors of each.

use apexz::float::{self, Array, Bound, Element, Input, Mode, Options, Shape, max_compressed_len};
use apexz::{DecodeError, Error as CpuError};
use apexz_gpu::float::{DeviceArray, DeviceInput, HostCodec};
use apexz_gpu::low_level::with_slack;
use apexz_gpu::{DeviceBuffer, Error, Result, Stream};
use libtest_mimic::Failed;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::common::graph::Graph;
use crate::data;
use crate::streams::take_turn;
use crate::twin::{Shifted, Twin, assert_same_bytes};

fn decode_error<T>(result: Result<T>) -> Option<DecodeError> {
    match result {
        Err(Error::Codec(CpuError::Decode(error))) => Some(error),
        _ => None,
    }
}

pub(crate) fn batches<F: Element>(stream: &Stream) -> Result<(), Failed> {
    let (mut twin, rng) = (Twin::new(stream)?, &mut SmallRng::seed_from_u64(1));
    let arrays = Vec::from_iter((0..40).map(|_| {
        let len = data::length(rng);
        data::values::<F>(rng, len)
    }));
    let inputs =
        arrays.iter().map(|values| stream.to_device(values)).collect::<Result<Vec<_>>>()?;
    let buffers = |len: fn(usize) -> usize| -> Result<Vec<_>> {
        arrays.iter().map(|values| Shifted::output(stream, 0, len(values.len()))).collect()
    };
    for bound in [Bound::Absolute(1e-4), Bound::Relative(1e-6)] {
        let options = Options::new(bound).fill(data::FILL);
        let mut files = buffers(|len| max_compressed_len(F::TYPE, len as u64) as usize)?;
        let batch = inputs
            .iter()
            .zip(&mut files)
            .map(|(input, file)| (input.as_slice().into(), file.get_mut()));
        let lengths = twin.encoder.compress_batch(stream, batch, &options)?;
        for ((values, file), &len) in arrays.iter().zip(&files).zip(&lengths) {
            assert_same_bytes(
                &file.fetch(stream)?[..len],
                &float::compress(values, &options)?,
                "batch",
            );
        }

        // One damaged file leaves the others alone.
        let damaged = arrays.iter().position(|values| values.len() > 8192).unwrap();
        stream.fill(files[damaged].get_mut::<u8>().slice(100..140), 0x11)?;
        let open =
            |(file, &len): (_, &usize)| DeviceArray::open(stream, Shifted::get(file).slice(0..len));
        let opened = files.iter().zip(&lengths).map(open).collect::<Result<Vec<_>>>()?;
        let mut outs = buffers(|len| len * size_of::<F>())?;
        let batch = opened.iter().zip(outs.iter_mut().map(Shifted::get_mut::<F>));
        for (number, verdict) in twin.decoder.decompress_batch(stream, batch)?.iter().enumerate() {
            assert_eq!(verdict.is_ok(), number != damaged);
            if verdict.is_ok() {
                let values = float::decompress::<F>(&float::compress(&arrays[number], &options)?)?;
                assert_same_bytes(
                    &outs[number].fetch(stream)?,
                    bytemuck::cast_slice(&values),
                    "batch",
                );
            }
        }
        assert!(twin.encoder.compress_batch::<F>(stream, [], &options)?.is_empty());
        assert!(twin.decoder.decompress_batch::<F>(stream, [])?.is_empty());
    }
    Ok(())
}

/// One recording serves inputs that end on different bounds and versions.
#[allow(unsafe_code)]
pub(crate) fn queued_calls_run_in_a_graph(stream: &Stream) -> Result<(), Failed> {
    const LEN: usize = 50_000;
    let _turn = take_turn();
    let (mut twin, options) = (Twin::new(stream)?, Options::new(Bound::Absolute(1e-3)));
    let shape = Shape::new(&[100, 500]).unwrap();
    let mut values = DeviceBuffer::<f32>::new(stream.device(), LEN)?;
    let mut file = Shifted::output(stream, 0, 5 * LEN)?;
    let mut length = DeviceBuffer::new(stream.device(), 1)?;
    let graph = Graph::capture(stream, || {
        let input = DeviceInput::new(values.as_slice(), shape)?;
        twin.encoder.enqueue(stream, input, &options, file.get_mut(), length.as_mut_slice())
    })?;

    let (mut headers, mut expected) = (Vec::new(), Vec::new());
    for level in [0.0, 500.0, 2500.0, f32::NAN] {
        let mut field = data::field::<f32>(LEN);
        field[30_000..40_000].iter_mut().for_each(|value| *value += level);
        stream.upload(&field, values.as_mut_slice())?;
        // SAFETY: the buffers and the encoder are alive.
        unsafe { graph.replay(stream) };
        let len = stream.to_host(length.as_slice())?[0] as usize;
        expected = float::compress(Input::from(&field).reshape(shape)?, &options)?;
        assert_same_bytes(&file.fetch(stream)?[..len], &expected, "graph");
        let header = *Array::new(&expected)?.header();
        headers.push((header.format_version(), header.stored_bound));
    }
    headers.dedup();
    assert_eq!(headers.len(), 4, "the levels miss an attempt: {headers:?}");

    let array = DeviceArray::open(stream, file.get().slice(0..expected.len()))?;
    let graph =
        Graph::capture(stream, || twin.decoder.enqueue(stream, &array, values.as_mut_slice()))?;
    // SAFETY: the buffers and the decoder are alive.
    unsafe { graph.replay(stream) };
    twin.decoder.finish(stream)?;
    let decoded = float::decompress::<f32>(&expected)?;
    assert_same_bytes(
        &stream.to_host(values.as_slice().cast())?,
        bytemuck::cast_slice(&decoded),
        "graph",
    );
    Ok(())
}

pub(crate) fn wrong_buffers_are_refused(stream: &Stream) -> Result<(), Failed> {
    let (mut twin, options) = (Twin::new(stream)?, Options::new(Bound::Absolute(1e-3)));
    let field = data::field::<f32>(20_000);
    let (values, file) = (stream.to_device(&field)?, float::compress(&field, &options)?);
    for given in [0, 55, 100, file.len() / 2, file.len() - 1, file.len()] {
        let mut out = Shifted::output(stream, 0, given)?;
        let result = twin.encoder.compress(stream, values.as_slice(), &options, out.get_mut());
        let short = DecodeError::OutputSize { needed: file.len() as u64, given: given as u64 };
        assert_eq!(decode_error(result), (given < file.len()).then_some(short));
        assert_eq!(out.fetch(stream)? == file, given == file.len());
    }
    assert!(DeviceInput::new(values.as_slice(), Shape::new(&[7]).unwrap()).is_err());

    let file = stream.to_device(&file)?;
    let array = DeviceArray::open(stream, file.as_slice())?;
    let mut out = Shifted::output(stream, 0, 8 * field.len())?;
    let wrong_type = twin.decoder.decompress(stream, &array, out.get_mut::<f64>());
    assert_eq!(decode_error(wrong_type), Some(DecodeError::ElementType));
    let too_long = twin.decoder.decompress(stream, &array, out.get_mut::<f32>());
    assert_eq!(
        decode_error(too_long),
        Some(DecodeError::OutputSize { needed: 20_000, given: 40_000 })
    );
    Ok(())
}

pub(crate) fn ranges_leave_special_values_out(stream: &Stream) -> Result<(), Failed> {
    let (mut twin, options) = (Twin::new(stream)?, Options::new(Bound::Relative(1e-3)));
    let values = stream.to_device(&[3.0, f32::NAN, -9.0, f32::INFINITY, -2.5, 0.0])?;
    let mut range =
        |part, options| twin.encoder.range(stream, values.as_slice().slice(part), &options);
    assert_eq!(range(0..6, options)?, Some((-9.0, 3.0)));
    assert_eq!(range(1..6, options.fill(-9.0))?, Some((-2.5, 0.0)));
    assert_eq!(range(0..6, options.mode(Mode::Compatible))?, Some((-9.0, f64::INFINITY)));
    assert_eq!(range(1..2, options)?, None);
    assert_eq!(range(0..0, options)?, None);
    Ok(())
}

/// The card names the suspects that the CPU does, in a batch and through the host.
pub(crate) fn undeclared_fills_are_reported(stream: &Stream) -> Result<(), Failed> {
    let (mut twin, options) = (Twin::new(stream)?, Options::new(Bound::Relative(1e-3)));
    let arrays = [&[-1e34][..], &[], &[-99.0, 9.97e36], &[-999.0, 998.0], &[-9999.0]].map(|odd| {
        let mut field = data::field::<f32>(20_000);
        field[77..][..odd.len()].copy_from_slice(odd);
        field
    });
    let inputs =
        arrays.iter().map(|values| stream.to_device(values)).collect::<Result<Vec<_>>>()?;
    let mut files = [(); 5].map(|()| DeviceBuffer::new(stream.device(), 100_000).unwrap());
    let batch = inputs.iter().zip(&mut files).map(|(i, o)| (i.as_slice().into(), o.as_mut_slice()));
    twin.encoder.compress_batch(stream, batch, &options)?;

    let found = twin.encoder.suspected_fills();
    let values = Vec::from_iter(found.iter().map(|suspect| suspect.map(|it| it.value)));
    assert_eq!(values, [Some(-1e34), None, Some(9.97e36), None, Some(-9999.0)]);
    let host = HostCodec::new(stream.device());
    for (values, &found) in arrays.iter().zip(found) {
        assert_eq!(found, float::compress_with_summary(values, &options)?.1.suspected_fill);
        assert_eq!(found, host.compress_with_summary(values, &options)?.1.suspected_fill);
    }
    for quiet in [options.fill(-1e34), Options::new(Bound::Absolute(1e-3))] {
        twin.encoder.compress(stream, inputs[0].as_slice(), &quiet, files[0].as_mut_slice())?;
        assert_eq!(twin.encoder.suspected_fills(), [None]);
    }
    Ok(())
}

pub(crate) fn slack_forgives_only_a_long_buffer(stream: &Stream) -> Result<(), Failed> {
    let (mut twin, field) = (Twin::new(stream)?, data::field::<f32>(10_000));
    let bare = float::compress(&field, &Options::new(Bound::Absolute(0.25)).mode(Mode::Bare))?;
    let padded = stream.to_device(&[&bare[..], &[0xFF; 9]].concat())?;
    let mut out = DeviceBuffer::<f32>::new(stream.device(), field.len())?;
    let open = |len| DeviceArray::bare(padded.as_slice().slice(0..len), f32::TYPE, 10_000, 0.25);
    let (long, short) = (open(padded.len())?, open(bare.len() - 1)?);
    for (array, is_sound) in [(long, false), (with_slack(short), false), (with_slack(long), true)] {
        assert_eq!(twin.decoder.decompress(stream, &array, out.as_mut_slice()).is_ok(), is_sound);
    }
    let expected = Array::bare(&bare, f32::TYPE, 10_000, 0.25)?.to_vec::<f32>()?;
    assert!(stream.to_host(out.as_slice())? == expected);
    Ok(())
}

pub(crate) fn damage_is_located(stream: &Stream) -> Result<(), Failed> {
    let _turn = take_turn();
    let (mut twin, field) = (Twin::new(stream)?, data::field::<f64>(100_000));
    let sound = float::compress(&field, &Options::new(Bound::Relative(1e-4)))?;
    let mut out = DeviceBuffer::<f64>::new(stream.device(), field.len())?;
    // An entry, a record, and an offset in the index.
    for at in [56 + 8 * 100, sound.len() / 2, sound.len() - 112 - 5 * 16] {
        let mut file = sound.clone();
        file[at] ^= 1;
        let expected = Array::new(&file)?.threads(1).to_vec::<f64>().map_err(Error::Codec);
        let expected = decode_error(expected);
        assert!(matches!(expected, Some(DecodeError::Checksum { .. })));
        let resident = stream.to_device(&file)?;
        let array = DeviceArray::open(stream, resident.as_slice())?;
        assert_eq!(
            decode_error(twin.decoder.decompress(stream, &array, out.as_mut_slice())),
            expected
        );
        let written = HostCodec::new(stream.device()).write_raw(&Array::new(&file)?, Vec::new());
        assert_eq!(decode_error(written), expected);

        // The verdict reaches another stream, and is never lost in silence.
        let mut decoder = apexz_gpu::float::Decoder::new(stream.device())?;
        decoder.enqueue(stream, &array, out.as_mut_slice())?;
        assert_eq!(decode_error(decoder.finish(&Stream::new(stream.device())?)), expected);
        decoder.reserve(1 << 30)?;
        assert!(decoder.finish(stream).is_err());
    }
    Ok(())
}

pub(crate) fn host_arrays_pass_in_pieces(stream: &Stream) -> Result<(), Failed> {
    let (codec, strict) = (HostCodec::new(stream.device()), Options::new(Bound::Relative(1e-4)));
    let clean = data::field::<f32>((2 << 20) + 777);
    let mut masked = clean.clone();
    masked[1_500_000..1_500_900].fill(f32::NAN);
    let absolute = Options::new(Bound::Absolute(1e-3));
    let cases = [
        (&clean, strict),
        (&clean, strict.mode(Mode::Compatible)),
        (&masked, absolute),
        (&vec![], strict),
    ];
    for (values, options) in cases {
        let file = float::compress(values, &options)?;
        assert_same_bytes(&codec.compress(values, &options)?, &file, "host");
        let array = Array::new(&file)?;
        let (mut gpu, mut cpu) = (Vec::new(), Vec::new());
        codec.write_npy(&array, &mut gpu)?;
        array.write_npy(&mut cpu)?;
        assert_same_bytes(&gpu, &cpu, "npy");
        let mut decoded = vec![0f32; values.len()];
        codec.read(&array, 0, &mut decoded)?;
        assert!(cpu.ends_with(bytemuck::cast_slice(&decoded)));
        let (start, mut part) = (values.len() / 5, vec![0f32; values.len() * 3 / 5]);
        codec.read(&array, start as u64, &mut part)?;
        assert!(part.iter().zip(&decoded[start..]).all(|(a, b)| a.to_bits() == b.to_bits()));
        assert!(codec.read(&array, values.len() as u64, &mut [0f32]).is_err());
    }
    Ok(())
}
