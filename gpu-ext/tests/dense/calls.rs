//! The calls that read sound archives.

use std::io::Write;

use apexz::lossless::Archive;
use apexz_gpu::Stream;
use apexz_gpu::lossless::{Pipeline, Plan};
use apexz_gpu::low_level::PipelineExt;
use rand::Rng;

use crate::common::Test;
use crate::common::graph::Graph;
use crate::data::{rng, text};
use crate::harness::{DIRT, Loaded, Outcome, Sample, assert_same, dirty, race_for_the_scratch};
use crate::samples::{bytes, dense, joined, reads};

pub(crate) const TESTS: &[Test] = &[
    ("reads_decode_at_any_alignment", reads_decode_at_any_alignment),
    ("bytes_decode_at_any_alignment", bytes_decode_at_any_alignment),
    ("tiny_archives_decode", tiny_archives_decode),
    ("joined_archives_decode_in_any_scratch", joined_archives_decode_in_any_scratch),
    ("ranges_cross_members", ranges_cross_members),
    ("windows_cross_members", windows_cross_members),
    ("a_member_is_an_archive_of_its_own", a_member_is_an_archive_of_its_own),
    ("a_pipeline_reads_a_file_in_pieces", a_pipeline_reads_a_file_in_pieces),
    ("calls_replay_from_a_graph", calls_replay_from_a_graph),
    ("a_race_for_the_scratch_does_not_fault", a_race_for_the_scratch_does_not_fault),
    ("large_outputs_pass_4_gib", large_outputs_pass_4_gib),
];

fn decode_all(stream: &Stream, samples: impl IntoIterator<Item = Sample>) -> Outcome {
    for (i, Sample { name, original, bytes }) in samples.into_iter().enumerate() {
        let (loaded, name) = (Loaded::new(stream, &bytes, true, i % 3 * i)?, format!("{name} {i}"));
        assert!(loaded.plan.is_verified());
        assert_same(
            &loaded.decompress().map_err(|why| format!("{name}: {why}"))?,
            &original,
            &name,
        );
    }
    Ok(())
}

fn reads_decode_at_any_alignment(stream: &Stream) -> Outcome {
    let options = [dense(4096).level(1), dense(33_333), dense(128 << 10).level(9)];
    decode_all(stream, options.iter().flat_map(|options| reads(300_000, options)))
}

fn bytes_decode_at_any_alignment(stream: &Stream) -> Outcome {
    // The largest blocks have several segments.
    let options = [dense(4096).level(1), dense(70_001).level(6), dense(2 << 20)];
    decode_all(stream, options.iter().flat_map(|options| bytes(1_200_000, options)))
}

fn tiny_archives_decode(stream: &Stream) -> Outcome {
    let lens = (0..40).chain([511, 512, 513, 4095, 4096, 4097]);
    decode_all(stream, lens.map(|len| Sample::new("tiny", text(len), &dense(4096))))
}

fn joined_archives_decode_in_any_scratch(stream: &Stream) -> Outcome {
    let Sample { name, original, bytes } = joined(60_000);
    let loaded = Loaded::new(stream, &bytes, true, 1)?;
    let least = loaded.plan.min_scratch_len();
    for scratch_len in [least, 3 * least, loaded.plan.scratch_len(loaded.plan.size())] {
        assert_same(&loaded.decompress_with(scratch_len)?, &original, &name);
    }
    assert!(loaded.decompress_with(least - 1).is_err());
    let (hashed, verdict) = loaded.call(original.len(), least, |archive, out, scratch| {
        archive.decompress_and_hash(stream, out, scratch)
    })?;
    assert_same(&hashed, &original, "with the hash asked for");
    Ok(verdict?)
}

fn ranges_cross_members(stream: &Stream) -> Outcome {
    let (Sample { original, bytes, .. }, mut rng) = (joined(60_000), rng(5));
    let loaded = Loaded::new(stream, &bytes, true, 0)?;
    for _ in 0..60 {
        let len = rng.random_range(0..original.len()) >> rng.random_range(0..18);
        let offset = rng.random_range(0..=original.len() - len);
        let (name, expected) = (format!("{len} at {offset}"), &original[offset..][..len]);
        assert_same(&loaded.read(offset, len)?, expected, &name);

        // The range needs no more of the file than the plan says.
        let input = loaded.plan.input_range(offset as u64, len as u64)?;
        let part = stream.to_device(&bytes[input.start as usize..input.end as usize])?;
        let archive = loaded.plan.resident_from(input.start, part.as_slice());
        let (out, verdict) =
            loaded.call(len, loaded.plan.min_scratch_len(), |_, out, scratch| {
                archive.read_at(stream, out, offset as u64, scratch)
            })?;
        verdict?;
        assert_same(&out, expected, &name);
    }
    assert!(loaded.read(original.len(), 1).is_err());
    Ok(())
}

fn windows_cross_members(stream: &Stream) -> Outcome {
    let (Sample { original, bytes, .. }, mut rng) = (joined(60_000), rng(6));
    let (loaded, archive) = (Loaded::new(stream, &bytes, true, 3)?, Archive::new(&bytes)?);
    let tiny = archive.members()[3].range().start;
    for (count, len) in [(0, 5), (1, 1), (50, 300), (20, 20_000), (2, original.len())] {
        let last = (original.len() - len) as u64;
        let random = (0..count).map(|_| rng.random_range(0..=last));
        let offsets = Vec::from_iter(random.chain([(tiny - 1).min(last)]));
        let (out, verdict) = loaded.windows(&offsets, len as u32)?;
        verdict?;
        for (window, &offset) in out.chunks(len).zip(&offsets) {
            assert_same(window, &original[offset as usize..][..len], &format!("{len} at {offset}"));
        }
    }
    let (out, verdict) = loaded.windows(&[7, original.len() as u64 - 1], 2)?;
    assert_eq!(out, [original[7], original[8], DIRT, DIRT]);
    assert!(verdict.unwrap_err().to_string().starts_with("window 1 passes the end"));
    Ok(())
}

fn a_member_is_an_archive_of_its_own(stream: &Stream) -> Outcome {
    let Sample { bytes, .. } = joined(60_000);
    let (archive, file) = (Archive::new(&bytes)?, stream.to_device(&bytes)?);
    for member in archive.members() {
        let alone = archive.member(member.name())?;
        let plan = Plan::new(stream, &alone)?;
        let mut out = dirty(stream, plan.size() as usize)?;
        let mut scratch = dirty(stream, plan.min_scratch_len())?;
        let resident = plan.resident(file.as_slice());
        resident.decompress(stream, out.as_mut_slice(), scratch.as_mut_slice())?;
        plan.verdict(stream, scratch.as_slice())?;
        assert_same(&stream.to_host(out.as_slice())?, &alone.decompress()?, member.name());
    }
    Ok(())
}

fn a_pipeline_reads_a_file_in_pieces(stream: &Stream) -> Outcome {
    let (Sample { original, bytes, .. }, mut file) = (joined(60_000), tempfile::tempfile()?);
    file.write_all(&bytes)?;
    let archive = Archive::new(file)?;
    for limit in [0, 1 << 20, 1 << 30] {
        let mut pipeline = Pipeline::new(stream.device(), &archive)?.memory_limit(limit);
        let (mut whole, mut out) = (Vec::new(), dirty(stream, 100_000)?);
        pipeline.decompress_to(&mut whole)?;
        assert_same(&whole, &original, "to the host");
        stream.synchronize()?;
        pipeline.read_to_device(out.as_mut_slice(), 54_321)?;
        assert_same(
            &stream.to_host(out.as_slice())?,
            &original[54_321..][..100_000],
            "to the card",
        );
        let (front, back) = out.as_mut_slice().split_at(30_001);
        pipeline.read_ranges_to_device(
            &mut Default::default(),
            [(70_000, front), (5, back)],
            || (),
        )?;
        let expected = [&original[70_000..][..30_001], &original[5..][..69_999]].concat();
        assert_same(&stream.to_host(out.as_slice())?, &expected, "two ranges");
    }
    Ok(())
}

#[allow(unsafe_code)]
fn calls_replay_from_a_graph(stream: &Stream) -> Outcome {
    let Sample { original, bytes, .. } = joined(60_000);
    let loaded = Loaded::new(stream, &bytes, true, 0)?;
    let (mut out, mut offsets) = (dirty(stream, 50)?, stream.to_device(&[0u64])?);
    let mut scratch = dirty(stream, loaded.plan.windows_scratch_len(1, 50))?;
    let graph = Graph::capture(stream, || {
        let (out, scratch) = (out.as_mut_slice(), scratch.as_mut_slice());
        loaded.resident().read_windows(stream, out, offsets.as_slice(), 50, scratch)
    })?;
    for offset in [123, 90_000] {
        stream.upload(&[offset as u64], offsets.as_mut_slice())?;
        // SAFETY: the plan and all buffers are still alive.
        unsafe { graph.replay(stream) };
        loaded.plan.verdict(stream, scratch.as_slice())?;
        assert_same(&stream.to_host(out.as_slice())?, &original[offset..][..50], "graph");
    }
    Ok(())
}

fn a_race_for_the_scratch_does_not_fault(stream: &Stream) -> Outcome {
    race_for_the_scratch(stream, &joined(60_000))
}

fn large_outputs_pass_4_gib(stream: &Stream) -> Outcome {
    let Sample { original, bytes, .. } = joined(1 << 20);
    let copies = (4 << 30) / original.len() + 2;
    let bytes = bytes.repeat(copies);
    let (plan, file) = (Plan::new(stream, &Archive::new(&bytes)?)?, stream.to_device(&bytes)?);
    let (mut out, mut scratch) = (dirty(stream, plan.size() as usize)?, dirty(stream, 256 << 20)?);
    plan.resident(file.as_slice()).decompress(
        stream,
        out.as_mut_slice(),
        scratch.as_mut_slice(),
    )?;
    plan.verdict(stream, scratch.as_slice())?;
    for copy in [0, copies - 2, copies - 1] {
        let part = out.as_slice().slice(copy * original.len()..(copy + 1) * original.len());
        assert_same(&stream.to_host(part)?, &original, &format!("copy {copy}"));
    }
    Ok(())
}
