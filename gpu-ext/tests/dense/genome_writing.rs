//! A genome gets the CPU's bytes and warnings, and its regular blocks are coded on the card.

use apexz::dense::Writer;
use apexz::lossless::{self, Options, Profile};
use apexz_gpu::genome::Encoder;
use apexz_gpu::{Result, Stream};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::cohort::{bases, record};
use crate::common::Test;
use crate::data::{rng, text};
use crate::genomes::{layouts, masked};
use crate::harness::{DIRT, Outcome, assert_same, dirty};

pub(crate) const TESTS: &[Test] = &[
    ("a_genome_of_any_layout_is_written", a_genome_of_any_layout_is_written),
    ("a_genome_gets_lists_in_every_mode", a_genome_gets_lists_in_every_mode),
    ("a_genome_is_cut_at_any_byte", a_genome_is_cut_at_any_byte),
    ("a_genome_with_odd_bytes_is_written", a_genome_with_odd_bytes_is_written),
    ("a_genome_with_repeats_may_be_bytes", a_genome_with_repeats_may_be_bytes),
    ("a_genome_passes_in_parts_to_a_writer", a_genome_passes_in_parts_to_a_writer),
    ("a_genome_is_all_that_the_card_takes", a_genome_is_all_that_the_card_takes),
];

const SMALL: usize = 4096;

fn small_blocks() -> Options {
    Options::new().profile(Profile::Dense).block_size(SMALL as u32)
}

/// Compresses `fasta` between odd addresses, into exactly the room that it needs. Returns how many
/// blocks were left to the CPU.
fn check(stream: &Stream, encoder: &mut Encoder, fasta: &[u8], options: &Options) -> Result<u64> {
    let (file, expected) = lossless::compress_with_summary(fasta, options)?;
    let skipped = fasta.len() % 19;
    let text = stream.to_device(&[&vec![b'A'; skipped], fasta].concat())?;
    let (text, place) = (text.as_slice().slice(skipped..text.len()), 1..1 + file.len());
    let mut out = dirty(stream, place.end + 64)?;
    let summary =
        encoder.compress(stream, text, options, out.as_mut_slice().slice(place.clone()))?;
    let mut around = stream.to_host(out.as_slice())?;
    let name = format!("{} bytes, {options:?}", fasta.len());
    assert_same(&Vec::from_iter(around.drain(place)), &file, &name);
    assert!(around.iter().all(|&byte| byte == DIRT), "the call wrote outside its archive");
    assert_eq!(summary, expected);
    Ok(encoder.blocks_on_cpu())
}

/// Like `masked`, with as few runs as a real genome has, all of them alphabetic.
fn assembly(seed: u64, len: usize) -> Vec<u8> {
    let rng = &mut rng(seed);
    let mut letters = bases(rng, len);
    for turn in 0..len / 400 {
        let (start, most) = (rng.random_range(0..len), 1 << rng.random_range(0..9));
        let run = &mut letters[start..len.min(start + rng.random_range(1..=most))];
        match turn % 4 {
            0 => run.fill(*b"NNNnRUzZ".choose(rng).unwrap()),
            _ => run.make_ascii_lowercase(),
        }
    }
    letters
}

fn a_genome_of_any_layout_is_written(stream: &Stream) -> Outcome {
    let encoder = &mut Encoder::new(stream.device())?;
    for (width, seed) in [1, 2, 15, 30, 31, 32, 60, 1023, 5000, 90_000].into_iter().zip(0..) {
        for end in ["\n", "\r\n"] {
            let fasta = record("chr1 of a test", &assembly(seed, 90_000), width, end);
            let options = Options::new().profile(Profile::Dense);
            assert_eq!(check(stream, encoder, &fasta, &options)?, 0, "{width} {end:?}");
            check(stream, encoder, &fasta, &options.block_size(5001).sequence_index(false))?;
        }
    }
    let gap = [bases(&mut rng(1), 5000), vec![b'N'; 3 * SMALL], assembly(2, 5000)].concat();
    assert!(check(stream, encoder, &record("gap", &gap, 70, "\n"), &small_blocks())? <= 1);
    let contig = |i| record(&format!("c{i}"), &assembly(i, 900 + 37 * i as usize), 80, "\n");
    let draft = Vec::from_iter((0..60).flat_map(contig));
    for size in [1 << 16, 1 << 20] {
        assert_eq!(check(stream, encoder, &draft, &small_blocks().block_size(size))?, 0);
    }
    for size in [SMALL as u32, 1 << 16] {
        check(stream, encoder, &layouts(9000), &small_blocks().block_size(size))?;
    }
    for len in 1..70 {
        check(stream, encoder, &bases(&mut rng(len), len as usize), &small_blocks())?;
    }
    Ok(())
}

/// The gaps between changes of case follow the patterns that each mode of a list is for.
fn a_genome_gets_lists_in_every_mode(stream: &Stream) -> Outcome {
    let (encoder, rng) = (&mut Encoder::new(stream.device())?, &mut rng(3));
    let (size, mut letters) = (4 * SMALL, Vec::new());
    for turn in 0..160 {
        let (mut block, mut at) = (bases(rng, size), 0);
        let (count, spread) = (rng.random_range(1..130), 1 << rng.random_range(0..8));
        let mut gap: usize = rng.random_range(1..200);
        for i in 0..count {
            let (noise, is_rare) = (rng.random_range(0..spread), rng.random_ratio(1, 6));
            gap = match turn % 8 {
                0 => gap,
                1 => 1 + noise,
                2 => gap + noise % 3,
                3 => {
                    if is_rare {
                        (gap + 3).saturating_sub(noise % 9)
                    } else {
                        gap + 1
                    }
                }
                4 => {
                    if is_rare {
                        gap + noise
                    } else {
                        gap
                    }
                }
                5 => {
                    if is_rare {
                        1 + noise
                    } else {
                        gap
                    }
                }
                6 => {
                    if is_rare {
                        1 + noise
                    } else {
                        77
                    }
                }
                _ => 1 + (noise << (4 * usize::from(is_rare))),
            };
            let run = size.min(at)..size.min(at + gap);
            at = run.end;
            if i % 2 == 1 {
                block[run].make_ascii_lowercase();
            }
        }
        letters.extend(block);
    }
    assert_eq!(check(stream, encoder, &letters, &small_blocks().block_size(size as u32))?, 0);
    Ok(())
}

/// The second block starts at each byte around a header, in a line, in its end or in a name.
fn a_genome_is_cut_at_any_byte(stream: &Stream) -> Outcome {
    let encoder = &mut Encoder::new(stream.device())?;
    for end in ["\n", "\r\n"] {
        let mut fasta = record("first", &bases(&mut rng(1), SMALL + 7), 20, end);
        let header = fasta.len();
        fasta.extend(record("chrX more", &bases(&mut rng(2), 1000), 20, end));
        for cut in header - 35..header + 40 {
            check(stream, encoder, &fasta, &small_blocks().block_size(cut as u32))?;
            check(stream, encoder, &fasta[..cut], &small_blocks())?;
        }
    }
    Ok(())
}

fn a_genome_with_odd_bytes_is_written(stream: &Stream) -> Outcome {
    let odd: [&[u8]; 16] = [
        b"",
        b"\n",
        b"\n\n",
        b"\r",
        b"\r\n",
        b">",
        b"\n>x\n",
        b"\n>x y\r\n\n>z\n",
        b"\n;note\n",
        b"-",
        b" ",
        b"A",
        b"\xC1",
        b"#",
        b"\n@",
        b"\0",
    ];
    let (encoder, mut on_cpu, mut blocks) = (&mut Encoder::new(stream.device())?, 0, 0);
    for seed in 0..150 {
        let (rng, mut fasta) = (&mut rng(seed), Vec::new());
        while fasta.len() < 3 * SMALL {
            let width = *[7, 60, 60, 61, 900, 9000].choose(rng).unwrap();
            let (len, end) = (rng.random_range(0..5000), ["\n", "\r\n"][seed as usize % 2]);
            let name = format!("r{}", rng.random_range(0..50));
            fasta.extend(record(&name, &assembly(rng.random(), len), width, end));
        }
        for _ in 0..seed % 5 {
            let at = rng.random_range(0..fasta.len() - 9);
            fasta.splice(at..at + rng.random_range(0..3), odd.choose(rng).unwrap().iter().copied());
        }
        on_cpu += check(stream, encoder, &fasta, &small_blocks())?;
        blocks += fasta.len().div_ceil(SMALL) as u64;
    }
    assert!((blocks / 10..blocks / 2).contains(&on_cpu), "{on_cpu} of {blocks}");
    Ok(())
}

fn a_genome_with_repeats_may_be_bytes(stream: &Stream) -> Outcome {
    let encoder = &mut Encoder::new(stream.device())?;
    for (repeated, on_cpu) in [(24_000, 0), (36_000, 1), (54_000, 1)] {
        let mut letters = bases(&mut rng(1), 60_000 - repeated);
        letters.extend(bases(&mut rng(2), 601).iter().cycle().take(repeated));
        let (fasta, options) =
            (record("a", &letters, 60, "\n"), small_blocks().block_size(1 << 16));
        assert_eq!(check(stream, encoder, &fasta, &options)?, on_cpu, "{repeated} bases repeat");
    }
    let mixed = [masked(1, 20 * SMALL), text(3 * SMALL), b"aC".repeat(SMALL), b"AN".repeat(SMALL)];
    assert!(
        check(stream, encoder, &mixed.concat(), &small_blocks().block_size(SMALL as u32))? >= 7
    );
    Ok(())
}

fn a_genome_passes_in_parts_to_a_writer(stream: &Stream) -> Outcome {
    let fasta = [record("a", &assembly(1, 50_000), 60, "\n"), layouts(500)].concat();
    // The last is longer than the sample, and has blocks enough for several streams.
    let (whole_batches, long) = (&fasta[..12 * SMALL], fasta.repeat(2_200_000 / fasta.len() + 1));
    for (limit, fasta) in [(0, &fasta[..]), (9 * SMALL as u64, whole_batches), (1 << 30, &long)] {
        let encoder = &mut Encoder::new(stream.device())?.memory_limit(limit);
        check(stream, encoder, fasta, &small_blocks())?;
        let text = stream.to_device(fasta)?;
        for name in ["", "genome.fa"] {
            let archive = |add: &mut dyn FnMut(&mut Writer<&mut Vec<u8>>) -> Result<_>| {
                let mut file = Vec::new();
                let mut writer = Writer::new(&mut file, &small_blocks())?;
                writer.add("before", &b"other members lie around it"[..])?;
                let summary = add(&mut writer)?;
                writer.add("behind", &b"and are the CPU's"[..])?;
                writer.finish()?;
                Result::<_>::Ok((file, summary))
            };
            let expected = archive(&mut |writer| Ok(writer.add(name, fasta)?))?;
            assert!(archive(&mut |it| encoder.add(stream, it, name, text.as_slice()))? == expected);
            assert!(archive(&mut |it| encoder.add_from(stream, it, name, fasta))? == expected);
        }
    }
    Ok(())
}

fn a_genome_is_all_that_the_card_takes(stream: &Stream) -> Outcome {
    let (encoder, fasta) = (&mut Encoder::new(stream.device())?, layouts(500));
    let refusal = |result: Result<u64>| result.unwrap_err().to_string();
    let reads = b"@read\nACGTACGTAC\n+\nIIIIHHIIII\n".repeat(500);
    for (input, level, kind) in
        [(&reads, 3, "'reads'"), (&text(9000), 3, "'bytes'"), (&fasta, 7, "'copies'")]
    {
        let message = refusal(check(stream, encoder, input, &small_blocks().level(level)));
        assert!(message.contains(kind), "{message}");
    }
    let mut writer = Writer::new(Vec::new(), &small_blocks())?;
    encoder.add_from(stream, &mut writer, "one", &fasta[..])?;
    let second = encoder.add_from(stream, &mut writer, "two", &fasta[..]);
    assert!(refusal(second.map(|it| it.archive_size)).contains("cohort"));
    writer.finish()?;

    let (text, needed) =
        (stream.to_device(&fasta)?, lossless::compress(&fasta, &small_blocks())?.len());
    let mut out = dirty(stream, needed)?;
    let short = out.as_mut_slice().slice(0..needed - 1);
    let result = encoder.compress(stream, text.as_slice(), &small_blocks(), short);
    assert!(refusal(result.map(|it| it.archive_size)).contains(&needed.to_string()));
    assert_eq!(stream.to_host(out.as_slice())?[needed - 1], DIRT);
    Ok(())
}
