//! The `reads` kind: what stays in it, that it is exact, and that every vector unit agrees.

mod common;
mod run;

use std::collections::BTreeSet;

use apexz::ReadOptions;
use apexz::lossless::{Archive, Options, Profile, compress, decompress};
use apexz::low_level::{Isa, WithIsa};
use apexz_core::low_level::dense::{Block, Kind, Record, Role, reads};
use common::{noise, options, rng, text};
use rand::Rng;
use run::{ILLUMINA, Run, variants};

const JOB: usize = 2 << 20;

fn dense() -> Options {
    options(Profile::Dense).sequence_index(false)
}

/// The records of an archive.
#[derive(Default)]
struct Parts<'a> {
    /// Without their spare copies.
    tables: Vec<&'a [u8]>,
    blocks: Vec<Block<'a>>,
}

impl<'a> Parts<'a> {
    fn of(file: &'a [u8]) -> Self {
        let (mut parts, mut rest) = (Self::default(), &file[16..]);
        while !rest.is_empty() {
            let record = Record::parse(rest).unwrap();
            match record.head().role() {
                Role::Block => parts.blocks.push(Block::parse(&record).unwrap()),
                Role::Shared => parts.tables.push(record.payload()),
                _ => {}
            }
            rest = &rest[record.head().record_len() as usize..];
        }
        parts.tables.dedup();
        parts
    }

    /// The numbers of the blocks of another kind. A short last block may well be one.
    fn strays(&self) -> Vec<usize> {
        (0..self.blocks.len() - 1).filter(|&i| self.blocks[i].kind() != Kind::Reads).collect()
    }
}

/// Compresses `data`, and expects it back.
fn packed(data: &[u8], options: &Options) -> Vec<u8> {
    let file = compress(data, options).unwrap();
    assert!(decompress(&file).unwrap() == data);
    file
}

#[test]
fn every_variant_stays_in_the_kind_wherever_it_is_cut() {
    let mut strays = Vec::new();
    for (name, run) in variants() {
        let data = run.text(JOB);
        for options in [dense(), dense().block_size(4096)] {
            let file = packed(&data, &options);
            let parts = Parts::of(&file);
            strays.extend(
                parts
                    .strays()
                    .first()
                    .map(|&first| (name, first, parts.strays().len(), parts.blocks.len())),
            );
            assert!(file.len() < data.len() * 9 / 20, "{name}: {}", file.len());
        }
    }
    assert_eq!(strays, []);
}

#[test]
fn every_unit_writes_the_same_bytes_and_reads_every_range() {
    let (mut rng, mut models) = (rng(1), BTreeSet::new());
    for (name, run) in variants() {
        let data = run.text(300_000);
        let file = packed(&data, &dense());
        for isa in Isa::available() {
            assert!(compress(&data, &dense().with_isa(isa)).unwrap() == file, "{name} {isa:?}");
            let options = ReadOptions::new().threads(1).with_isa(isa);
            let archive = Archive::with_options(&file[..], &options).unwrap();
            let mut out = vec![0; data.len()];
            archive.decompress_into(&mut out).unwrap();
            assert!(out == data, "{name} {isa:?}");
            for _ in 0..60 {
                let len = rng.random_range(1..=1 << rng.clone().random_range(0..16));
                let start = rng.random_range(0..=data.len() - len);
                archive.read_at(&mut out[..len], start as u64).unwrap();
                assert!(out[..len] == data[start..][..len], "{name} {isa:?} {start} {len}");
            }
        }
        for track in reads::parse_tables(Parts::of(&file).tables[0]).unwrap() {
            let has_classes = track.automaton().is_some_and(|tables| tables.classes() > 1);
            models.insert((track.coding().width(), has_classes));
        }
    }
    let all = [(0, false), (1, false), (1, true), (2, false), (2, true)];
    assert_eq!(models, all.into(), "the variants reach every kernel");
}

#[test]
fn tables_do_not_depend_on_the_threads_that_learn_them() {
    for (name, run) in variants() {
        let data = run.text(600_000);
        let [one, several] = [1, 7].map(|threads| compress(&data, &dense().threads(threads)));
        assert!(one.unwrap() == several.unwrap(), "{name}");
    }
}

#[test]
fn a_short_range_is_right_wherever_the_lanes_stop() {
    const LEN: usize = 4096;
    let mut scratch = vec![0; 64 + reads::MODEL_LEN + reads::work_len(LEN)];
    let aligned = scratch.as_ptr().align_offset(64);
    let (model, work) = scratch[aligned..].split_at_mut(reads::MODEL_LEN);
    for (name, run) in variants() {
        let data = run.text(300_000);
        let file = compress(&data, &dense().block_size(LEN as u32)).unwrap();
        let parts = Parts::of(&file);
        reads::load(Isa::best(), parts.tables[0], model).unwrap();
        // Tables serve every unit, whichever built them.
        for (start, isa) in (0..LEN).zip(Vec::from_iter(Isa::available()).into_iter().cycle()) {
            let (wanted, mut out) = (start..LEN.min(start + 1 + start % 127), [0; LEN]);
            work.fill(0xFF);
            reads::decode(isa, model, parts.blocks[1].body(), work, &mut out, wanted.clone())
                .unwrap();
            assert!(out[wanted.clone()] == data[LEN..][wanted], "{name} {isa:?} {start}");
        }
    }
}

#[test]
fn the_layout_of_the_lines_is_nearly_free() {
    let with_len = |run: Run, reads: usize| {
        let data = run.text(reads * run.text(1).len());
        packed(&data, &dense()).len()
    };
    let plain = with_len(ILLUMINA, 5000);
    let others = [
        Run { eol: "\r\n", ..ILLUMINA },
        Run { wrap: 60, ..ILLUMINA },
        Run { repeats_name: true, ..ILLUMINA },
        Run { qualities: (b'B', 1, 40), ..ILLUMINA },
    ];
    for (number, run) in others.into_iter().enumerate() {
        assert!(with_len(run, 5000) < plain * 102 / 100, "case {number}");
    }
}

#[test]
fn a_file_that_changes_half_way_gets_new_tables() {
    let others = [
        Run { qualities: (b'@', 1, 41), eol: "\r\n", ..ILLUMINA },
        Run { qualities: (b'#', 12, 4), bases: b"acgt", ..ILLUMINA },
        Run { qualities: (b'!', 1, 90), lengths: (500, 20_000), ..ILLUMINA },
        Run { bases: b"AAAACTTTTTTG", ..ILLUMINA },
    ];
    // The change comes at the start of a job, inside one, and at the very end of one.
    for (run, len) in others.into_iter().zip([2 * JOB + 9000, 3 * JOB / 2, 2 * JOB - 9000, JOB]) {
        let halves = [ILLUMINA.text(len), run.text(3 * JOB)];
        let apart: usize = halves.iter().map(|half| packed(half, &dense()).len()).sum();
        let file = packed(&halves.concat(), &dense());
        let parts = Parts::of(&file);
        assert_eq!(parts.strays(), [], "{len}");
        assert!((2..=5).contains(&parts.tables.len()), "{len}: {}", parts.tables.len());
        assert!(file.len() < apart * 106 / 100, "{len}: {} against {apart}", file.len());
    }
}

#[test]
fn drift_is_followed_and_steady_data_keeps_its_tables() {
    let stage = |stage: u32| Run { unrest: 0.1 + 0.03 * f64::from(stage), ..ILLUMINA }.text(JOB);
    let stages: Vec<_> = (0..8).map(stage).collect();
    let apart: usize = stages.iter().map(|stage| packed(stage, &dense()).len()).sum();
    let file = packed(&stages.concat(), &dense());
    assert!(Parts::of(&file).tables.len() > 1);
    assert!(file.len() < apart * 102 / 100, "{} against {apart}", file.len());

    // No tables have a letter above 127, so these runs are a loss that learning cannot mend.
    let beyond_ascii = Run { qualities: (b'I', 60, 2), unrest: 0.1, ..ILLUMINA };
    for (run, copies) in [(ILLUMINA, 20), (beyond_ascii, 2)] {
        let file = compress(&run.text(2 * JOB + 77_000).repeat(copies), &dense()).unwrap();
        assert_eq!(Parts::of(&file).tables.len(), 1, "{copies} copies");
    }
}

#[test]
fn higher_levels_learn_an_adapter() {
    let run = Run { adapter: b"AGATCGGAAGAGCACACGTCTGAACTCCAG", lengths: (20, 60), ..ILLUMINA };
    let data = Run { qualities: (b'I', 1, 1), ..run }.text(JOB / 2);
    let sizes = [1, 3, 9].map(|level| packed(&data, &dense().level(level)).len());
    assert!(sizes[1] < sizes[0] && sizes[2] < sizes[0] * 85 / 100, "{sizes:?}");
}

#[test]
fn reads_that_repeat_each_other_are_copied_where_that_is_smaller() {
    let nameless = Run { name: |_, _| String::new(), ..ILLUMINA };
    for lengths in [(150, 150), (20, 24)] {
        let varied = Run { qualities: (b'I', 1, 1), lengths, ..nameless };
        let [varied, repeated] = [varied, Run { amplicons: 20, ..varied }].map(|run| run.text(JOB));
        let file = packed(&repeated, &dense());
        assert_eq!(Parts::of(&file).strays().len(), JOB / reads::MAX_BLOCK_LEN, "{lengths:?}");
        assert!(file.len() < packed(&varied, &dense()).len() * 4 / 5, "{lengths:?}");
    }

    // They may start late, and end again.
    let varied = Run { unrest: 0.01, ..ILLUMINA };
    let [varied, repeated] = [varied, Run { amplicons: 5, ..varied }].map(|run| run.text(JOB));
    let file = packed(&[&varied[..JOB], &repeated[..JOB], &varied].concat(), &dense());
    assert_eq!(Parts::of(&file).strays(), Vec::from_iter(64..128));

    // Qualities that only this kind codes well outweigh the copies.
    let noisy = Run { amplicons: 200, has_bad_cycles: true, qualities: (b'+', 1, 12), ..ILLUMINA };
    let file = packed(&noisy.text(JOB), &dense());
    assert_eq!((Parts::of(&file).blocks.len(), Parts::of(&file).strays()), (17, vec![]));
}

#[test]
fn only_the_blocks_that_are_not_fastq_become_bytes() {
    let fastq = ILLUMINA.text(JOB);
    let data = [&fastq[..JOB], &text(65_536), &fastq[..JOB], &noise(65_536), &fastq[..]].concat();
    let file = packed(&data, &dense().block_size(32 << 10));
    assert_eq!(Parts::of(&file).strays(), [64, 65, 130, 131]);

    let one_line = vec![b'A'; 300_000];
    for data in [text(300_000), common::genome(300_000), one_line, b"@\n".repeat(100_000)] {
        assert!(Parts::of(&packed(&data, &dense())).tables.is_empty());
    }
}

#[test]
fn a_mangled_file_comes_back_as_it_was() {
    let mut rng = rng(2);
    let insertions: [&[u8]; 10] =
        [b"\n", b"\r", b"\r\n", b"@", b"+", b"\n+\n", b"\n@", b"\0", b"\xFF", b"\n\n"];
    for (_, run) in variants() {
        let clean = run.text(200_000);
        for gap in [300, 3000, 30_000] {
            // The file starts and ends anywhere.
            let (mut data, mut rest) = (Vec::new(), &clean[rng.random_range(0..500)..200_000]);
            while let Some(kept) = rest.split_off(..rng.random_range(0..gap)) {
                data.extend(kept);
                if rng.random() {
                    data.extend(insertions[rng.random_range(0..insertions.len())]);
                } else {
                    rest = rest.get(1 << rng.random_range(0..7)..).unwrap_or_default();
                }
            }
            // The clean start makes it a member of reads.
            packed(&[&clean[..], &clean, &data].concat(), &dense().level(1).block_size(4096));
        }
    }
}

/// Decodes a block on every unit, and returns what they agree on. A panic would be a fault.
fn decode_everywhere(
    tables: &[u8],
    body: &[u8],
    len: usize,
    scratch: &mut [u8],
) -> Option<Vec<u8>> {
    let aligned = scratch.as_ptr().align_offset(64);
    let (model, work) = scratch[aligned..].split_at_mut(reads::MODEL_LEN);
    let mut results = Isa::available().map(|isa| {
        let mut out = vec![0; len];
        reads::load(isa, tables, model).ok()?;
        let work = &mut work[..reads::work_len(len)];
        let _ = reads::decode(isa, model, body, work, &mut out, len / 2..len / 2 + 1);
        reads::decode(isa, model, body, work, &mut out, 0..len).ok().map(|()| out)
    });
    let plain = results.next().unwrap();
    assert!(results.all(|result| result == plain));
    plain
}

#[test]
fn every_unit_gives_one_answer_to_a_forged_block() {
    const LEN: usize = 4096;
    let mut scratch = vec![0; 64 + reads::MODEL_LEN + reads::work_len(2 * LEN)];
    let (mut rng, mut accepted, mut refused) = (rng(3), 0, 0);
    for (name, run) in variants() {
        let data = run.text(300_000);
        let file = compress(&data, &dense().block_size(LEN as u32)).unwrap();
        let parts = Parts::of(&file);
        for (block, original) in parts.blocks.iter().zip(data.chunks_exact(LEN)).take(30) {
            let sound = decode_everywhere(parts.tables[0], block.body(), LEN, &mut scratch);
            assert!(sound.as_deref() == Some(original), "{name}");
            for trial in 0..24 {
                let (mut tables, mut body) = (parts.tables[0].to_vec(), block.body().to_vec());
                let target = if trial % 8 == 0 { &mut tables } else { &mut body };
                // Most of the structure is at the front.
                let reach = target.len().min(4 << rng.random_range(0..10));
                let at = rng.random_range(0..reach);
                match trial % 3 {
                    0 => target[at] ^= 1 << rng.random_range(0..8),
                    1 => target[at] = [0, 1, 0x7F, 0xFF][rng.random_range(0..4)],
                    _ => drop(target.splice(at..=at, [0xFF, 0xFF, rng.random_range(0..0x80)])),
                }
                let len = if trial == 1 { rng.random_range(1..2 * LEN) } else { LEN };
                match decode_everywhere(&tables, &body, len, &mut scratch) {
                    Some(_) => accepted += 1,
                    None => refused += 1,
                }
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} and {refused}");
}

#[test]
fn a_tiny_block_may_lie_deep_inside_a_huge_record() {
    let tables = b"\0\x04ACGT\0\x04IJKL";
    // Bases 600,000 to 600,003 of 1,000,000, one to a line, in a record without a name.
    let head = [[0x81, 0x9F, 0x49], [0xC0, 0x84, 0x3D], [4, 0, 0]].concat();
    let body = [&head[..], &[0], &[4, 0, 0b0001_1011], &[0, 0]].concat();
    let mut scratch = vec![0; 64 + reads::MODEL_LEN + reads::work_len(8)];
    assert_eq!(decode_everywhere(tables, &body, 8, &mut scratch).unwrap(), b"T\nG\nC\nA\n");
}
