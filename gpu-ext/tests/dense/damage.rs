//! Damaged archives get the CPU's verdict.

use std::collections::BTreeSet;
use std::ops::Range;

use apexz::low_level::lossless::{ArchiveExt, Framing};
use apexz_core::low_level::Isa;
use apexz_core::low_level::dense::{Record, TAG_LEN, check, entries};
use apexz_gpu::Stream;
use rand::Rng;

use crate::common::Test;
use crate::data::rng;
use crate::harness::{
    Loaded, Outcome, Sample, assert_same, fixtures, mutations, on_cpu, on_gpu, open,
};
use crate::planes;
use crate::samples::{STYLES, bytes, dense, joined, reads};

pub(crate) const TESTS: &[Test] = &[
    ("mutants_get_the_verdict_of_the_cpu", mutants_get_the_verdict_of_the_cpu),
    ("damage_fails_only_the_calls_that_touch_it", damage_fails_only_the_calls_that_touch_it),
    ("a_kind_must_be_known_and_listed", a_kind_must_be_known_and_listed),
];

/// Where the first blocks of the first member are stored, and where their index starts.
fn records(bytes: &[u8]) -> (Vec<Range<usize>>, usize) {
    let archive = open(bytes, true).unwrap();
    let Framing::Dense(catalog) = archive.framing() else { panic!("it is no .apz") };
    let member = catalog.parts()[0].stored;
    let page = member.page(0).start as usize..member.page(0).end as usize;
    let places = entries(&bytes[page.clone()], member.width()).map(|entry| {
        let start = (member.base() + entry.place.start) as usize;
        start..start + Record::parse(&bytes[start..]).unwrap().head().record_len() as usize
    });
    (places.collect(), page.start)
}

fn mutants_get_the_verdict_of_the_cpu(stream: &Stream) -> Outcome {
    let mut seeds = reads(40_000, &dense(8192));
    // The larger blocks go to a team of warps.
    seeds.extend([8192, 16_384].into_iter().flat_map(|size| bytes(20_000, &dense(size))));
    seeds.push(joined(12_000));
    seeds.extend(planes::small_samples());
    for (name, bytes) in fixtures("apz") {
        let original = on_cpu(&bytes, true).ok().filter(|it| (1..70_000).contains(&it.len()));
        seeds.extend(original.map(|original| Sample { name, original, bytes }));
    }
    let (count, mut rng, mut rules, mut renamed) = (mutations(), rng(7), BTreeSet::new(), 0);
    for i in 0..count {
        let seed = &seeds[i % seeds.len()];
        let (mut bytes, (records, _)) = (seed.bytes.clone(), records(&seed.bytes));
        // The front of a block holds most of its structure.
        let record = &records[rng.random_range(0..records.len())];
        let at = match rng.random_range(0..5) {
            0 => rng.random_range(0..bytes.len()),
            shift => record.start + rng.random_range(0..=record.len() >> (2 * shift - 2)),
        };
        bytes[at] = [bytes[at] ^ 1 << rng.random_range(0..8), rng.random(), 0, 0xFF][i % 7 % 4];
        // Without verification nothing but the rules themselves stands between damage and success.
        let (verify, name) = (rng.random_ratio(1, 5), format!("mutant {i} of {}", seed.name));
        match (on_gpu(stream, &bytes, verify, i % 4), on_cpu(&bytes, verify)) {
            (Ok(gpu), Ok(cpu)) => {
                assert_same(&gpu, if verify { &seed.original } else { &cpu }, &name)
            }
            // Of several broken rules, a reader may name any.
            (Err(gpu), Err(cpu)) if !verify => {
                renamed += usize::from(gpu != cpu);
                rules.extend(gpu.split_once("(rule ").map(|(_, rule)| rule.to_owned()));
            }
            (gpu, cpu) => assert_eq!(gpu.err(), cpu.err(), "{name}"),
        }
    }
    assert!(renamed <= count / 10, "{renamed} were refused under another rule than on the CPU");
    assert!(count < 2000 || rules.len() >= 15, "only {rules:?} were broken");
    Ok(())
}

fn damage_fails_only_the_calls_that_touch_it(stream: &Stream) -> Outcome {
    let Sample { original, bytes, .. } = joined(60_000);
    let (records, index) = records(&bytes);
    // The first member's tables, its second block, and that block's tag in the index.
    for at in [records[0].start - 9, records[1].start + 99, index + 6 + TAG_LEN + 2] {
        let mut bytes = bytes.clone();
        bytes[at] ^= 4;
        let (loaded, cpu) =
            (Loaded::new(stream, &bytes, true, 0)?, on_cpu(&bytes, true).unwrap_err());
        for error in [loaded.decompress().err(), loaded.windows(&[90_000, 5000], 9)?.1.err()] {
            assert_eq!(error.unwrap().to_string(), cpu);
        }
        assert_same(&loaded.read(70_000, 90_000)?, &original[70_000..][..90_000], "other members");
    }
    Ok(())
}

fn a_kind_must_be_known_and_listed(stream: &Stream) -> Outcome {
    let Sample { bytes, .. } = Sample::new("", STYLES[0].1.fastq(32_000), &dense(8192));
    let (records, index) = records(&bytes);
    for (id, words) in [(31, "31"), (1, "rule C9")] {
        let (mut bytes, Range { start, end }) = (bytes.clone(), records[0].clone());
        bytes[start] = id;
        let sum = check(Isa::best(), start as u64, &bytes[start..end - 4]).to_le_bytes();
        bytes[end - 4..end].copy_from_slice(&sum);
        bytes[index + 6..][..TAG_LEN].copy_from_slice(&sum[..TAG_LEN]);
        let error = on_gpu(stream, &bytes, true, 0).unwrap_err();
        assert!(error.contains(words), "{error}");
        assert_eq!(Err(error), on_cpu(&bytes, true));
    }
    Ok(())
}
