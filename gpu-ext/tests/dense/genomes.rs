//! Genomes and cohorts: the `bases` and `copies` kinds.

use std::collections::BTreeSet;
use std::ops::Range;

use apexz::lossless::{Options, Profile};
use apexz_core::low_level::dense::bases::flag;
use apexz_core::low_level::dense::{Head, Kind, Role};
use apexz_gpu::Stream;
use apexz_gpu::lossless::{Pipeline, Plan};
use rand::Rng;

use crate::cohort::{archive, bases, cohort, original, record};
use crate::common::Test;
use crate::data::{options, rng, text};
use crate::harness::{
    Loaded, Outcome, Sample, assert_same, dirty, mutations, on_cpu, on_gpu, open,
};
use crate::samples::dense;

pub(crate) const TESTS: &[Test] = &[
    ("genomes_decode_in_any_layout", genomes_decode_in_any_layout),
    ("cohorts_decode_by_every_call", cohorts_decode_by_every_call),
    ("a_member_needs_only_its_own_blocks", a_member_needs_only_its_own_blocks),
    ("a_damaged_source_costs_what_copies_from_it", a_damaged_source_costs_what_copies_from_it),
    ("windows_of_genomes_are_checked", windows_of_genomes_are_checked),
    ("mutant_genomes_get_the_verdict_of_the_cpu", mutant_genomes_get_the_verdict_of_the_cpu),
];

/// Bases with runs in lower case and runs of other letters, both of all sizes.
pub(crate) fn masked(seed: u64, len: usize) -> Vec<u8> {
    let rng = &mut rng(seed);
    let mut letters = bases(rng, len);
    for turn in 0..len / 300 {
        let (start, most) = (rng.random_range(0..len), 1 << rng.random_range(0..10));
        let run = &mut letters[start..len.min(start + rng.random_range(1..=most))];
        match turn % 16 {
            0 => run.fill(b"NnRU-"[turn / 16 % 5]),
            _ => run.make_ascii_lowercase(),
        }
    }
    letters
}

/// Records in each style of lines, and many short ones.
pub(crate) fn layouts(len: usize) -> Vec<u8> {
    let styles = [1, 15, 16, 17, 60, 80, 5000, len].into_iter().zip(0..);
    let long = styles.flat_map(|(width, seed)| {
        ["\n", "\r\n"].map(|end| record(&format!("w{width}"), &masked(seed, len), width, end))
    });
    let short = (0..90).map(|i| record(&format!("s{i} x"), &masked(i, 7 * i as usize), 70, "\n"));
    long.chain(short).flatten().collect()
}

/// A cohort with founders, and with a member of other data.
pub(crate) fn related(len: usize, options: &Options) -> Sample {
    let mut members = cohort(12, len);
    members.insert(2, ("notes".into(), text(len / 3)));
    let (original, bytes) = (original(&members), archive(&members, options));
    let is_founder =
        |it: &Block| it.id == Kind::Copies as u8 && bytes[it.payload.start] & flag::FOUNDER != 0;
    assert!(blocks(&bytes).iter().any(is_founder), "the cohort has no founder");
    Sample { name: "cohort".into(), original, bytes }
}

struct Block {
    id: u8,
    payload: Range<usize>,
}

/// The blocks of FASTA in a file of one archive.
fn blocks(file: &[u8]) -> Vec<Block> {
    let (mut at, mut blocks) = (16, Vec::new());
    while let Ok(head) = Head::parse(&file[at..]) {
        let payload = at + head.head_len()..at + head.head_len() + head.stored() as usize;
        if head.role() == Role::Block && Kind::from_id(head.id()).is_some_and(Kind::is_genome) {
            blocks.push(Block { id: head.id(), payload });
        }
        at += head.record_len() as usize;
    }
    assert!(!blocks.is_empty(), "the file has no block of FASTA");
    blocks
}

/// Reads the whole, in one pass and in many, and then ranges and windows.
fn check_calls(stream: &Stream, Sample { name, original, bytes }: &Sample, skew: usize) -> Outcome {
    let (loaded, mut rng) = (Loaded::new(stream, bytes, true, skew)?, rng(skew as u64));
    assert_same(&loaded.decompress()?, original, name);
    assert_same(&loaded.decompress_with(loaded.plan.min_scratch_len())?, original, name);
    for _ in 0..12 {
        let len = rng.random_range(0..original.len() / 4) >> rng.random_range(0..16);
        let offsets = [0; 4].map(|_| rng.random_range(0..=original.len() - len));
        let expected = offsets.map(|offset| &original[offset..][..len]);
        let name = format!("{name}: {len} at {offsets:?}");
        assert_same(&loaded.read(offsets[0], len)?, expected[0], &name);
        let (windows, verdict) = loaded.windows(&offsets.map(|it| it as u64), len as u32)?;
        verdict?;
        assert_same(&windows, &expected.concat(), &name);
    }
    Ok(())
}

fn genomes_decode_in_any_layout(stream: &Stream) -> Outcome {
    for (skew, block_size) in [(0, 64 << 10), (5, 4099), (16, 4 << 20)] {
        let sample = Sample::new("layouts", layouts(40_000), &dense(block_size));
        assert!(blocks(&sample.bytes).iter().any(|block| block.id == Kind::Bases as u8));
        check_calls(stream, &sample, skew)?;
    }
    Ok(())
}

fn cohorts_decode_by_every_call(stream: &Stream) -> Outcome {
    let [a, b] = [related(150_000, &options(Profile::Dense)), related(40_000, &dense(9001))];
    // Each archive has addresses of its own.
    let (original, bytes) = ([a.original, b.original].concat(), [a.bytes, b.bytes].concat());
    let joined = Sample { name: "two cohorts".into(), original, bytes };
    check_calls(stream, &joined, 3)?;
    let (archive, mut piped) = (open(&joined.bytes, true)?, Vec::new());
    Pipeline::new(stream.device(), &archive)?.memory_limit(1 << 22).decompress_to(&mut piped)?;
    assert_same(&piped, &joined.original, "through a pipeline");
    Ok(())
}

fn a_member_needs_only_its_own_blocks(stream: &Stream) -> Outcome {
    let Sample { bytes, .. } = related(40_000, &dense(16 << 10));
    let whole = open(&bytes, true)?;
    let member = whole.member("sample11.fa")?;
    let plan = Plan::new(stream, &member)?;
    let input = plan.input_range(0, plan.size())?;
    assert!(input.end - input.start < plan.size() / 20, "it is no copy");
    let part = stream.to_device(&bytes[input.start as usize..input.end as usize])?;
    let mut out = dirty(stream, plan.size() as usize)?;
    let mut scratch = dirty(stream, plan.min_scratch_len())?;
    let resident = plan.resident_from(input.start, part.as_slice());
    resident.decompress(stream, out.as_mut_slice(), scratch.as_mut_slice())?;
    plan.verdict(stream, scratch.as_slice())?;
    assert_same(&stream.to_host(out.as_slice())?, &member.decompress()?, "the member");
    Ok(())
}

fn a_damaged_source_costs_what_copies_from_it(stream: &Stream) -> Outcome {
    let Sample { original, mut bytes, .. } = related(40_000, &dense(8192));
    let page = blocks(&bytes)[0].payload.start;
    bytes[page + 100] ^= 1;
    let (loaded, cpu) = (Loaded::new(stream, &bytes, true, 0)?, open(&bytes, true)?);
    let mut lost = [0; 2];
    for member in cpu.members() {
        for start in member.range().step_by(8192) {
            let len = 8192.min(member.range().end - start) as usize;
            let expected = cpu.read_at(&mut vec![0; len], start).map_err(|why| why.to_string());
            match loaded.read(start as usize, len) {
                Ok(read) => assert_same(&read, &original[start as usize..][..len], member.name()),
                Err(why) if expected.is_err() => assert_eq!(Err(why.to_string()), expected),
                // The CPU may find what it needs in the sound part of a founder.
                Err(why) => assert!(why.to_string().contains(&start.to_string()), "{why}"),
            }
            lost[usize::from(loaded.read(start as usize, len).is_err())] += 1;
        }
    }
    assert!(lost[1] >= 10 && lost[0] > lost[1], "{lost:?} blocks were read and lost");
    Ok(())
}

/// Few windows check their own blocks, and many share a list of them.
fn windows_of_genomes_are_checked(stream: &Stream) -> Outcome {
    let Sample { original, mut bytes, .. } = related(40_000, &dense(8192));
    let page = blocks(&bytes)[1].payload.start;
    bytes[page + 100] ^= 1;
    let loaded = Loaded::new(stream, &bytes, true, 0)?;
    let damage = open(&bytes, true)?.read_at(&mut [0; 9], 8190).unwrap_err().to_string();
    for count in [2, 5000] {
        let mut offsets = vec![100; count];
        loaded.windows(&offsets, 9)?.1?;
        offsets[1] = 8190;
        assert_eq!(loaded.windows(&offsets, 9)?.1.unwrap_err().to_string(), damage);
        offsets[1] = original.len() as u64 - 8;
        assert!(loaded.windows(&offsets, 9)?.1.is_err());
    }
    Ok(())
}

fn mutant_genomes_get_the_verdict_of_the_cpu(stream: &Stream) -> Outcome {
    let seeds = [related(6000, &dense(4096)), Sample::new("layouts", layouts(900), &dense(8192))];
    let seeds = seeds.map(|seed| (blocks(&seed.bytes), seed));
    let (count, mut rng, mut rules) = (mutations(), rng(8), BTreeSet::new());
    for i in 0..count {
        let (blocks, seed) = &seeds[i % 3 / 2];
        let (mut bytes, payload) =
            (seed.bytes.clone(), &blocks[rng.random_range(0..blocks.len())].payload);
        // The middle of a payload is literals, which have no rules.
        let depth = rng.random_range(0..payload.len().min(if i % 5 == 0 { 4 } else { 90 }));
        let at = if i % 5 == 0 { payload.start + depth } else { payload.end - 1 - depth };
        bytes[at] = [bytes[at] ^ 1 << rng.random_range(0..8), rng.random(), 0, 0xFF][i % 7 % 4];
        let (verify, name) = (rng.random_ratio(1, 10), format!("mutant {i} of {}", seed.name));
        match (on_gpu(stream, &bytes, verify, i % 4), on_cpu(&bytes, verify)) {
            (Ok(gpu), Ok(cpu)) => assert_same(&gpu, &cpu, &name),
            // Of several broken rules, a reader may name any.
            (Err(gpu), Err(_)) if !verify => {
                rules.extend(gpu.split_once("(rule ").map(|(_, rule)| rule.to_owned()));
            }
            (gpu, cpu) => assert_eq!(gpu.err(), cpu.err(), "{name}"),
        }
    }
    assert!(count < 2000 || rules.len() >= 8, "only {rules:?} were broken");
    Ok(())
}
