//! The calls of a resident archive, on sound archives.

use std::io::Read;

use apexz::DecodeError;
use apexz::lossless::{Options, Profile, compress_stream};
use apexz_gpu::lossless::Plan;
use apexz_gpu::{DeviceBuffer, Error, Stream};
use rand::Rng;

use crate::common::Test;
use crate::common::graph::Graph;
use crate::data::{PROFILES, genome, noise, options, rng, text};
use crate::harness::{
    DIRT, Loaded, Outcome, Sample, assert_same, dirty, open, race_for_the_scratch, samples,
    small_blocks,
};
use crate::packs::with_repeats;

pub(crate) const TESTS: &[Test] = &[
    ("whole_archives_decode_at_any_alignment", whole_archives_decode_at_any_alignment),
    ("tiny_and_partial_blocks_decode_and_hash", tiny_and_partial_blocks_decode_and_hash),
    ("every_period_repeats", every_period_repeats),
    ("the_least_scratch_is_enough", the_least_scratch_is_enough),
    ("ranges_match_the_original", ranges_match_the_original),
    ("windows_match_the_original", windows_match_the_original),
    ("a_part_of_the_file_serves_its_range", a_part_of_the_file_serves_its_range),
    ("calls_replay_from_a_graph", calls_replay_from_a_graph),
    ("a_race_for_the_scratch_does_not_fault", a_race_for_the_scratch_does_not_fault),
    ("bad_arguments_are_errors", bad_arguments_are_errors),
    ("large_outputs_pass_4_gib", large_outputs_pass_4_gib),
];

fn whole_archives_decode_at_any_alignment(stream: &Stream) -> Outcome {
    let odd_blocks = |profile| options(profile).block_size(70_001).level(6);
    let all = [samples(200_000, small_blocks), samples(200_000, odd_blocks)];
    for (i, sample) in all.iter().flatten().enumerate() {
        let loaded = Loaded::new(stream, &sample.bytes, true, i % 2 * i)?;
        assert!(loaded.plan.is_verified());
        assert_same(&loaded.decompress()?, &sample.original, &sample.name);
    }
    Ok(())
}

fn tiny_and_partial_blocks_decode_and_hash(stream: &Stream) -> Outcome {
    let borders =
        [0, 8, 16, 32, 64, 96, 128, 144, 240, 512, 1024, 1088, 2048, 4096, 8192, 300 << 10];
    for (i, len) in borders.into_iter().flat_map(|len| len.max(1) - 1..len + 5).enumerate() {
        let original = if i % 2 == 0 { text(len) } else { genome(len) };
        // Without a trailer the header's hash is checked.
        let options = options(PROFILES[i % 3]).block_size(4096).trailer(i % 5 == 4);
        let sample = Sample::new(&format!("{len} bytes"), original, &options);
        let decoded = Loaded::new(stream, &sample.bytes, true, i % 4)?.decompress();
        assert_same(
            &decoded.map_err(|error| format!("{len}: {error}"))?,
            &sample.original,
            &sample.name,
        );
    }
    Ok(())
}

fn every_period_repeats(stream: &Stream) -> Outcome {
    let (seed, mut original) = (noise(40_000), Vec::new());
    let near_tiles = [128, 256, 512, 1024, 1536, 2048, 4096, 12_288].map(|len| len - 1..=len + 1);
    for period in (1..70).chain(near_tiles.into_iter().flatten()) {
        original.extend(seed[2 * period..][..period].iter().cycle().take(20_000 + 5 * period));
    }
    // Small blocks go to single warps, and large ones to teams.
    for (profile, block_size) in PROFILES.into_iter().flat_map(|it| [(it, 8 << 10), (it, 1 << 20)])
    {
        let options = options(profile).block_size(block_size);
        let sample = Sample::new("periods", original.clone(), &options);
        assert!(sample.bytes.len() < original.len() / 3);
        let decoded = Loaded::new(stream, &sample.bytes, true, 0)?.decompress()?;
        assert_same(&decoded, &original, &format!("{profile} {block_size}"));
    }
    Ok(())
}

fn the_least_scratch_is_enough(stream: &Stream) -> Outcome {
    for sample in samples(400_000, small_blocks) {
        let loaded = Loaded::new(stream, &sample.bytes, true, 0)?;
        let least = loaded.plan.min_scratch_len();
        assert_same(&loaded.decompress_with(least)?, &sample.original, &sample.name);
        let refused = loaded.decompress_with(256).unwrap_err().to_string();
        assert!(
            refused.contains(&format!("{} are needed", loaded.plan.scratch_len(1))),
            "{refused}"
        );
    }
    Ok(())
}

fn ranges_match_the_original(stream: &Stream) -> Outcome {
    let mut rng = rng(5);
    for sample in samples(200_000, small_blocks) {
        let (loaded, size) = (Loaded::new(stream, &sample.bytes, true, 0)?, sample.original.len());
        let borders =
            [(0, 0), (size, 0), (0, 1), (size - 1, 1), (8192, 8192), (8191, 2), (8192, 9000)];
        let random = [40, 20_000, 90_000].map(|len| (rng.random_range(0..size - len), len));
        for (offset, len) in borders.into_iter().chain(random) {
            let name = format!("{} {offset}:{len}", sample.name);
            assert_same(&loaded.read(offset, len)?, &sample.original[offset..][..len], &name);
        }
    }
    Ok(())
}

fn windows_match_the_original(stream: &Stream) -> Outcome {
    let mut rng = rng(6);
    for (i, sample) in samples(400_000, small_blocks).into_iter().enumerate() {
        let loaded = Loaded::new(stream, &sample.bytes, true, i)?;
        for (count, len) in [(0, 10), (1, 1), (2, 20_000), (200, 333)] {
            let last = (sample.original.len() - len) as u64;
            let mut offsets: Vec<u64> = (0..count).map(|_| rng.random_range(0..=last)).collect();
            offsets
                .iter_mut()
                .skip(1)
                .zip([last, 0, last])
                .for_each(|(offset, edge)| *offset = edge);
            let window = |&offset: &u64| &sample.original[offset as usize..][..len];
            let (bytes, verdict) = loaded.windows(&offsets, len as u32)?;
            verdict?;
            assert_same(
                &bytes,
                &offsets.iter().map(window).collect::<Vec<_>>().concat(),
                &sample.name,
            );
        }
        let (bytes, verdict) = loaded.windows(&[7, loaded.plan.size() - 3, u64::MAX], 4)?;
        assert_eq!(bytes, [&sample.original[7..11], &[DIRT; 8]].concat());
        assert!(verdict.unwrap_err().to_string().starts_with("window 1 passes the end"));
    }
    Ok(())
}

fn a_part_of_the_file_serves_its_range(stream: &Stream) -> Outcome {
    for sample in samples(300_000, small_blocks) {
        let loaded = Loaded::new(stream, &sample.bytes, true, 0)?;
        let (plan, offset, len) = (&loaded.plan, 280_000, 20_000);
        let input = plan.input_range(offset, len)?;
        let part = stream.to_device(&sample.bytes[input.start as usize..input.end as usize])?;
        let read = |part| {
            loaded.call(len as usize, plan.scratch_len(len), |_, out, scratch| {
                plan.resident_from(input.start, part).read_at(stream, out, offset, scratch)
            })
        };
        let (bytes, verdict) = read(part.as_slice())?;
        verdict?;
        assert_same(&bytes, &sample.original[offset as usize..], &sample.name);
        assert!(read(part.as_slice().slice(0..part.len() - 1)).is_err());
    }
    Ok(())
}

#[allow(unsafe_code)]
fn calls_replay_from_a_graph(stream: &Stream) -> Outcome {
    let sample = Sample::new("graph", genome(100_000), &small_blocks(Profile::Default));
    let loaded = Loaded::new(stream, &sample.bytes, true, 0)?;
    let (plan, size) = (&loaded.plan, sample.original.len());
    let mut scratch =
        dirty(stream, plan.scratch_len(plan.size()).max(plan.windows_scratch_len(1, 50)))?;
    let (mut out, mut offsets) = (dirty(stream, size + 50)?, stream.to_device(&[0u64])?);
    let graph = Graph::capture(stream, || {
        let (whole, window) = out.as_mut_slice().split_at(size);
        loaded.resident().decompress_and_hash(stream, whole, scratch.as_mut_slice())?;
        loaded.resident().read_windows(
            stream,
            window,
            offsets.as_slice(),
            50,
            scratch.as_mut_slice(),
        )
    })?;
    for offset in [123, 90_000] {
        stream.fill(out.as_mut_slice(), DIRT)?;
        stream.upload(&[offset as u64], offsets.as_mut_slice())?;
        // SAFETY: the plan and all buffers are still alive.
        unsafe { graph.replay(stream) };
        plan.verdict(stream, scratch.as_slice())?;
        let expected = [&sample.original, &sample.original[offset..][..50]].concat();
        assert_same(&stream.to_host(out.as_slice())?, &expected, "graph");
    }
    Ok(())
}

fn a_race_for_the_scratch_does_not_fault(stream: &Stream) -> Outcome {
    // The first is unpacked in the block kernel, the third goes to teams, and the others to single warps.
    for (original, block_size) in [
        (with_repeats(200_000, 3000), 8 << 10),
        (genome(200_000), 8 << 10),
        (genome(200_000), 32 << 10),
        (text(200_000), 8 << 10),
    ] {
        let options = small_blocks(Profile::Open).block_size(block_size);
        race_for_the_scratch(stream, &Sample::new("race", original, &options))?;
    }
    Ok(())
}

fn bad_arguments_are_errors(stream: &Stream) -> Outcome {
    let sample = Sample::new("text", text(5000), &options(Profile::Open));
    let loaded = Loaded::new(stream, &sample.bytes, true, 0)?;
    let refusal = |error| match error {
        Some(Error::Codec(apexz::Error::Decode(error))) => error,
        other => panic!("{other:?}"),
    };
    let past_the_end = DecodeError::OutOfRange { offset: 4000, len: 1001, size: 5000 };
    assert_eq!(refusal(loaded.read(4000, 1001).err()), past_the_end);
    assert!(matches!(refusal(loaded.windows(&[0], 5001).err()), DecodeError::OutOfRange { .. }));
    let short = loaded
        .call(4999, 1 << 20, |archive, out, scratch| archive.decompress(stream, out, scratch));
    assert_eq!(refusal(short.err()), DecodeError::OutputSize { needed: 5000, given: 4999 });
    let skewed = loaded.call(5000, 1 << 20, |archive, out, scratch| {
        archive.decompress(stream, out, scratch.split_at(4).1)
    });
    assert!(skewed.err().is_some_and(|error| error.to_string().contains("aligned")));
    Ok(())
}

fn large_outputs_pass_4_gib(stream: &Stream) -> Outcome {
    // Mostly a run, so that the archive is quick to make; its length is prime to the block size.
    let unit = [genome(300_000), text(100_000), vec![b'N'; 4_000_001]].concat();
    let copies = (1 << 32) / unit.len() + 3;
    for profile in [Profile::Open, Profile::Fast] {
        let (mut bytes, options) = (Vec::new(), Options::new().profile(profile).level(1));
        let input = Repeated { unit: &unit, at: 0 }.take((copies * unit.len()) as u64);
        compress_stream(input, &mut bytes, &options.block_size(1 << 16).sequence_index(false))?;
        let (plan, file) = (Plan::new(stream, &open(&bytes, true)?)?, stream.to_device(&bytes)?);
        let mut out = DeviceBuffer::new(stream.device(), copies * unit.len())?;
        let mut scratch = dirty(stream, 128 << 20)?;
        let archive = plan.resident(file.as_slice());
        archive.decompress_and_hash(stream, out.as_mut_slice(), scratch.as_mut_slice())?;
        plan.verdict(stream, scratch.as_slice())?;

        let last = out.len() - unit.len()..out.len();
        assert_same(&stream.to_host(out.as_slice().slice(last.clone()))?, &unit, "the last copy");
        let (offsets, len) = (stream.to_device(&[last.start as u64 + 1])?, 350_000);
        let window = out.as_mut_slice().slice(0..len);
        archive.read_windows(
            stream,
            window,
            offsets.as_slice(),
            len as u32,
            scratch.as_mut_slice(),
        )?;
        plan.verdict(stream, scratch.as_slice())?;
        assert_same(&stream.to_host(out.as_slice().slice(0..len))?, &unit[1..=len], "a window");
    }
    Ok(())
}

struct Repeated<'a> {
    unit: &'a [u8],
    at: usize,
}

impl Read for Repeated<'_> {
    fn read(&mut self, buf: &mut [u8]) -> std::io::Result<usize> {
        let count = (&self.unit[self.at..]).read(buf)?;
        self.at = (self.at + count) % self.unit.len();
        Ok(count)
    }
}
