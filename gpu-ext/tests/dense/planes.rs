//! Tensors decode to the CPU's values, and encode to its bytes.

use apexz::dense::{Tensor, Writer};
use apexz::lossless::{Options, Profile, compress};
use apexz::low_level::dense::tensors::Layout;
use apexz_gpu::planes::{Encoder, max_compressed_len};
use apexz_gpu::{DeviceBuffer, DeviceSlice, Stream};
use rand::Rng;

use crate::common::Test;
use crate::data::rng;
use crate::harness::{DIRT, Loaded, Outcome, Sample, assert_same, dirty, on_cpu, on_gpu};
use crate::tensors::{self, archive, original, samples};

pub(crate) const TESTS: &[Test] = &[
    ("planes_decode_at_any_alignment", planes_decode_at_any_alignment),
    ("planes_give_ranges_and_windows", planes_give_ranges_and_windows),
    ("planes_notice_a_flip_anywhere", planes_notice_a_flip_anywhere),
    ("planes_are_written_as_on_the_cpu", planes_are_written_as_on_the_cpu),
    ("planes_go_to_a_writer_in_parts", planes_go_to_a_writer_in_parts),
    ("planes_follow_the_header_of_a_file", planes_follow_the_header_of_a_file),
    ("planes_refuse_what_the_cpu_refuses", planes_refuse_what_the_cpu_refuses),
];

fn sample(tensors: &[tensors::Sample], options: &Options) -> Sample {
    let name = tensors[0].0.name().into();
    Sample { name, original: original(tensors), bytes: archive(tensors, options) }
}

/// An archive for each of the smaller tensors.
pub(crate) fn small_samples() -> impl Iterator<Item = Sample> {
    let small = samples().into_iter().filter(|(_, bytes)| (1000..50_000).contains(&bytes.len()));
    small.map(|tensor| sample(&[tensor], &Options::new()))
}

/// The tensors with their values, which lie back to back in `values`.
fn on_card<'a>(
    tensors: &[tensors::Sample],
    mut values: DeviceSlice<'a>,
) -> Vec<(Tensor, DeviceSlice<'a>)> {
    Vec::from_iter(tensors.iter().map(|(tensor, bytes)| {
        let own = values.slice(0..bytes.len());
        values = values.slice(bytes.len()..values.len());
        (tensor.clone(), own)
    }))
}

fn planes_decode_at_any_alignment(stream: &Stream) -> Outcome {
    for (options, skew) in
        [(Options::new(), 0), (Options::new(), 7), (Options::new().block_size(5001), 4)]
    {
        let Sample { original, bytes, .. } = sample(&samples(), &options);
        assert_same(&Loaded::new(stream, &bytes, skew != 4, skew)?.decompress()?, &original, "all");
    }
    Ok(())
}

fn planes_give_ranges_and_windows(stream: &Stream) -> Outcome {
    let (Sample { original, bytes, .. }, mut rng) = (sample(&samples(), &Options::new()), rng(3));
    let loaded = Loaded::new(stream, &bytes, true, 0)?;
    let offsets = [0; 8].map(|_| rng.random_range(0..original.len() - 70_000));
    for offset in offsets {
        let len = 70_000 >> rng.random_range(0..16);
        assert_same(&loaded.read(offset, len)?, &original[offset..][..len], "a range");
    }
    let (windows, verdict) = loaded.windows(&offsets.map(|offset| offset as u64), 999)?;
    assert_same(&windows, &offsets.map(|offset| &original[offset..][..999]).concat(), "windows");
    Ok(verdict?)
}

/// The kernel sums a record in pieces as it decodes, so no byte may fall between them.
fn planes_notice_a_flip_anywhere(stream: &Stream) -> Outcome {
    let mut weight = tensors::weights(5);
    let tensor = tensors::tensor(("w", "F32"), &[1100], |i| weight(i).to_bits().into());
    let Sample { bytes, .. } = sample(&[tensor], &Options::new());
    for at in (40..bytes.len() - 80).step_by(7) {
        let mut bytes = bytes.clone();
        bytes[at] ^= 16;
        let refusal = on_cpu(&bytes, true).unwrap_err();
        assert_eq!(on_gpu(stream, &bytes, true, at % 16).err(), Some(refusal), "at {at}");
    }
    Ok(())
}

fn planes_are_written_as_on_the_cpu(stream: &Stream) -> Outcome {
    let (tensors, mut encoder) = (samples(), Encoder::new(stream.device())?);
    let values = stream.to_device(&original(&tensors))?;
    let on_card = on_card(&tensors, values.as_slice());
    for options in [Options::new(), Options::new().block_size(5001)] {
        let most = max_compressed_len(0, tensors.iter().map(|sample| &sample.0));
        let (mut out, expected) = (dirty(stream, most as usize)?, archive(&tensors, &options));
        let summary = encoder.compress(stream, &[], &on_card, &options, out.as_mut_slice())?;
        let mut written = stream.to_host(out.as_slice())?;
        assert!(written.split_off(summary.archive_size as usize).iter().all(|&byte| byte == DIRT));
        assert_same(&written, &expected, "the archive");
        assert_eq!(summary.original_size, values.len() as u64);
    }
    Ok(())
}

fn planes_go_to_a_writer_in_parts(stream: &Stream) -> Outcome {
    // With this many tensors, the kernel needs two rounds to find that of a block.
    let many = (0..2100).map(|i| tensors::tensor((&i.to_string(), "I16"), &[i % 40], |j| i * j));
    for (tensors, limit) in [(samples(), 300_000), (many.collect(), u64::MAX)] {
        let (bytes, expected) = (original(&tensors), archive(&tensors, &Options::new()));
        let values = stream.to_device(&bytes)?;
        let heads = Vec::from_iter(tensors.iter().map(|sample| sample.0.clone()));
        let mut encoder = Encoder::new(stream.device())?.memory_limit(limit);
        for is_on_card in [true, false] {
            let mut file = Vec::new();
            let mut writer = Writer::new(&mut file, &Options::new())?;
            match is_on_card {
                true => {
                    encoder.add_tensors(stream, &mut writer, &on_card(&tensors, values.as_slice()))
                }
                false => encoder.add_tensors_from(stream, &mut writer, &heads, &bytes[..]),
            }?;
            writer.finish()?;
            assert_same(&file, &expected, "the archive");
        }
    }
    Ok(())
}

fn planes_follow_the_header_of_a_file(stream: &Stream) -> Outcome {
    let file = &include_bytes!("../../../samples/model.safetensors")[..];
    let (layout, values) = (Layout::of(&file)?, stream.to_device(file)?);
    let tensors = Vec::from_iter(layout.places().map(|(tensor, start)| {
        (tensor.clone(), values.as_slice().slice(start as usize..(start + tensor.size()) as usize))
    }));
    let options = Options::new().profile(Profile::Dense);
    let expected = compress(file, &options)?;
    let mut out = dirty(stream, expected.len())?;
    Encoder::new(stream.device())?.compress(
        stream,
        &layout.header,
        &tensors,
        &options,
        out.as_mut_slice(),
    )?;
    assert_same(&stream.to_host(out.as_slice())?, &expected, "the archive");
    Ok(())
}

fn planes_refuse_what_the_cpu_refuses(stream: &Stream) -> Outcome {
    let (mut encoder, values) = (Encoder::new(stream.device())?, stream.to_device(&[7u8; 400])?);
    let tensor = |name, len| (Tensor::new(name, "F32", &[len]).unwrap(), values.as_slice());
    for (tensors, room, words) in [
        (vec![tensor("a", 99)], 9000, "has 400 bytes"),
        (vec![tensor("a", 100), tensor("a", 100)], 9000, "already has a member"),
        (vec![tensor("a", 100)], 30, "30"),
    ] {
        let mut out = DeviceBuffer::new(stream.device(), room)?;
        let result = encoder.compress(stream, &[], &tensors, &Options::new(), out.as_mut_slice());
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    Ok(())
}
