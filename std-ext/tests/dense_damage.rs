//! Damage to `.apz` files: it is never missed, and it costs only what it hits.

mod common;

use std::io::Read;
use std::ops::Range;

use apexz::dense::{StreamReader, Writer, decompress_stream};
use apexz::lossless::{Archive, Profile, compress};
use apexz::{ReadOptions, Salvage};
use apexz_core::low_level::dense::{Head, Role};
use common::{fastq, noise, of_members, options, rng, text};
use rand::Rng;

fn one_thread() -> ReadOptions {
    ReadOptions::new().threads(1)
}

/// Two joined archives with every kind of record, and their original.
fn sample() -> (Vec<u8>, Vec<u8>) {
    let first = of_members(&[("a.fq", fastq(60_000)), ("noise", noise(13_000)), ("", vec![])]);
    let second = of_members(&[("noise too", noise(13_000)), ("text", text(20_000))]);
    ([first.0, second.0].concat(), [first.1, second.1].concat())
}

/// The places of a sound file's records that have this role.
fn records(file: &[u8], role: Role) -> Vec<Range<usize>> {
    let (mut at, mut places) = (0, Vec::new());
    while at < file.len() {
        let head = Head::parse(&file[at..]).ok();
        let end = at + head.map_or(16, |head| head.record_len() as usize);
        places.extend(head.filter(|head| head.role() == role).map(|_| at..end));
        at = end;
    }
    places
}

/// Salvages `file`, and checks that all that is not reported as lost is right.
fn salvage(file: &[u8], original: &[u8]) -> apexz::Result<(usize, Salvage)> {
    let mut out = Vec::new();
    let salvage = Archive::with_options(file, &one_thread().salvage(true))?.salvage_to(&mut out)?;
    let mut expected = original[..out.len()].to_vec();
    salvage.lost.iter().for_each(|lost| expected[lost.start as usize..lost.end as usize].fill(0));
    assert!(out == expected && salvage.is_verified);
    assert_eq!(salvage.cause.is_none(), Archive::new(file).and_then(|it| it.verify()).is_ok());
    let lost: u64 = salvage.lost.iter().map(|lost| lost.end - lost.start).sum();
    Ok((out.len() - lost as usize, salvage))
}

#[test]
fn of_100_000_accidents_none_gives_wrong_bytes_with_success() {
    let ((sound, original), mut rng) = (sample(), rng(9));
    let (blocks, join) = (records(&sound, Role::Block), records(&sound, Role::Directory)[0].end);
    for trial in 0..100_000 {
        let (mut file, at) = (sound.clone(), rng.random_range(0..sound.len()));
        match trial % 4 {
            0 => file[at] ^= 1 << rng.random_range(0..8),
            1 => file.truncate(at),
            2 => file[at / 512 * 512..]
                .iter_mut()
                .take(512 << (trial / 4 % 4))
                .for_each(|it| *it = 0),
            _ => {
                let mut pair = [0; 2].map(|_| blocks[rng.random_range(0..blocks.len())].clone());
                pair.sort_by_key(|block| block.start);
                let [a, b] = pair;
                if a != b {
                    let order = [0..a.start, b.clone(), a.end..b.start, a, b.end..sound.len()];
                    file = order.map(|range| &sound[range]).concat();
                }
            }
        }
        if file == sound || file == sound[..join] {
            continue;
        }
        // Most accidents are tried on a region, which takes a fraction of the time.
        if let Ok(archive) = Archive::with_options(&file, &one_thread()) {
            assert_eq!(archive.size(), original.len() as u64, "trial {trial}");
            let mut out = vec![0; 4096];
            let readable = (0..original.len()).step_by(out.len()).skip_while(|start| {
                trial % 16 >= 4 && start + 30_000 < at * original.len() / sound.len()
            });
            for start in readable.take(if trial % 16 < 4 { usize::MAX } else { 16 }) {
                let out = &mut out[..(original.len() - start).min(4096)];
                if archive.read_at(out, start as u64).is_ok() {
                    assert!(out == &original[start..][..out.len()], "trial {trial}");
                }
            }
        }
        let mut out = Vec::new();
        let error = decompress_stream(&file[..], &mut out, &one_thread()).unwrap_err();
        assert!(error.is_damage() && original.starts_with(&out), "trial {trial}");
    }
}

#[test]
fn a_block_from_another_version_of_the_file_is_noticed() {
    let [old, new] =
        [0, 1].map(|skip| of_members(&[("a", noise(20_001)[skip..][..20_000].to_vec())]).0);
    for block in records(&old, Role::Block) {
        let torn = [&new[..block.end], &old[block.end..]].concat();
        assert!(Archive::new(&torn).unwrap().decompress().unwrap_err().is_damage());
        assert!(decompress_stream(&torn[..], Vec::new(), &one_thread()).unwrap_err().is_damage());
    }
}

#[test]
fn a_stream_yields_all_before_a_block_that_does_not_decode() {
    let (mut file, _) = of_members(&[("a", text(100)), ("b", text(200))]);
    // It becomes one of a later version's kind.
    let second = records(&file, Role::Block)[1].start;
    file[second] = 7;
    let (options, [mut written, mut read]) = (one_thread().verify(false), [vec![], vec![]]);
    let error = decompress_stream(&file[..], &mut written, &options).unwrap_err();
    assert!(error.to_string().contains("newer version"), "{error}");
    StreamReader::new(&file[..], &options).read_to_end(&mut read).unwrap_err();
    assert_eq!([written, read], [text(100), text(100)]);
}

#[test]
fn a_cut_file_yields_all_its_whole_blocks() {
    let (file, original) = sample();
    let blocks = records(&file, Role::Block);
    for end in blocks.iter().flat_map(|block| [block.end - 1, block.end, block.end + 30]) {
        let whole = blocks.iter().filter(|block| block.end <= end);
        let len =
            whole.map(|block| Head::parse(&file[block.clone()]).unwrap().span() as usize).sum();
        let mut out = Vec::new();
        decompress_stream(&file[..end], &mut out, &one_thread()).unwrap_err();
        assert!(out == original[..len]);
        assert_eq!(salvage(&file[..end], &original).map_or(0, |salvage| salvage.0), len);
    }
}

#[test]
fn a_bad_byte_costs_at_most_its_block() {
    let (sound, original) = sample();
    let (blocks, tables) = (records(&sound, Role::Block), records(&sound, Role::Shared));
    let is_framing = |at: &usize| !blocks.iter().any(|it| (it.start + 8..it.end).contains(at));
    let places = (0..sound.len()).filter(|at| is_framing(at) || at % 997 == 0);
    for at in places.filter(|at| !tables.iter().any(|tables| tables.contains(at))) {
        let mut file = sound.clone();
        file[at] ^= 0x10;
        let hit = blocks.iter().find(|block| block.contains(&at));
        let lost =
            hit.map_or(0, |block| Head::parse(&sound[block.clone()]).unwrap().span() as usize);
        assert_eq!(salvage(&file, &original).unwrap().0, original.len() - lost, "byte {at}");
    }
}

#[test]
fn blocks_are_found_behind_bytes_that_were_zeroed_lost_or_inserted() {
    let (sound, original) = of_members(&[("a", noise(40_000)), ("b", noise(40_000))]);
    for at in (0..sound.len() - 5000).step_by(1237) {
        for (removed, inserted) in [(4096, 4096), (4096, 0), (0, 333)] {
            let file = [&sound[..at], &vec![0; inserted], &sound[at + removed..]].concat();
            let (saved, _) = salvage(&file, &original).unwrap();
            assert!(
                saved >= original.len() - 3 * 4096,
                "{removed} for {inserted} at {at}: {saved}"
            );
        }
    }
}

#[test]
fn bytes_that_come_twice_cost_nothing() {
    let (sound, original) = of_members(&[("a", noise(40_000)), ("b", noise(40_000))]);
    for at in (5000..sound.len() - 10_000).step_by(3001) {
        let file = [&sound[..at + 10_000], &sound[at..]].concat();
        assert_eq!(salvage(&file, &original).unwrap().0, original.len(), "from {at}");
    }
}

#[test]
fn an_empty_member_lends_its_block_size_to_no_other() {
    let (file, original) = (tempfile::NamedTempFile::new().unwrap(), noise(20_000));
    std::fs::write(&file, of_members(&[("empty", vec![])]).0).unwrap();
    let mut writer = Writer::append(&file, &options(Profile::Dense).block_size(6000)).unwrap();
    writer.add("noise", &original[..]).unwrap();
    writer.finish().unwrap();
    let mut file = std::fs::read(&file).unwrap();
    let (start, blocks) = (records(&file, Role::Member)[1].start, records(&file, Role::Block));
    file.pop();
    assert_eq!(salvage(&file, &original).unwrap().0, 20_000);
    // Two blocks tell the block size of a member that has lost its start. The last alone does not.
    for (lost, saved) in [(0, 20_000), (2, 8000), (3, 0)] {
        file[start..blocks[lost].start].fill(0);
        assert_eq!(salvage(&file, &original).unwrap().0, saved);
    }
}

#[test]
fn a_zeroed_join_costs_only_the_blocks_there() {
    let (mut file, original) = sample();
    let join = records(&file, Role::Directory)[0].end;
    file[join - 60..join + 60].fill(0);
    assert!(Archive::new(&file).is_err());
    assert_eq!(salvage(&file, &original).unwrap().0, original.len() - 4096);
}

#[test]
fn joined_archives_are_salvaged_with_their_own_tables() {
    // Tables that differ only in their letters would decode each other's blocks without an error.
    let reads = fastq(60_000);
    let first = of_members(&[("a.fq", reads.clone())]);
    let second = of_members(&[("b.fq", reads.to_ascii_lowercase())]);
    let file = [&first.0[..first.0.len() - 1], &second.0].concat();
    assert_eq!(records(&[first.0, second.0].concat(), Role::Shared).len(), 2);
    let original = [first.1, second.1].concat();
    assert_eq!(salvage(&file, &original).unwrap().0, original.len());
}

#[test]
fn an_archive_inside_a_damaged_block_is_not_taken_for_the_file() {
    let inner = of_members(&[("inner", noise(20_000))]).0;
    let original = [inner.repeat(3), noise(100_000)].concat();
    let mut file = compress(&original, &options(Profile::Dense).block_size(64 << 10)).unwrap();
    let block = records(&file, Role::Block)[0].clone();
    file[block.start..][..4].fill(0);
    let (saved, report) = salvage(&file[..file.len() - 1], &original).unwrap();
    assert_eq!((saved, report.lost.len()), (original.len() - (64 << 10), 1));
}

#[test]
fn the_spare_copy_stands_in_for_damaged_tables() {
    let original = fastq(8 << 20);
    let mut file = compress(&original, &options(Profile::Dense)).unwrap();
    file[..4096].fill(0);
    let blocks = records(&compress(&original, &options(Profile::Dense)).unwrap(), Role::Block);
    let hit = blocks.iter().filter(|block| block.start < 4096).count();
    let (saved, _) = salvage(&file, &original).unwrap();
    assert!(saved >= original.len() - hit * original.len().div_ceil(blocks.len() - 1));
}
