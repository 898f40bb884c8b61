//! Damage is noticed, named, and kept from the healthy blocks beside it.

mod common;

use std::io::{self, Read, Seek};
use std::sync::atomic::{AtomicU64, Ordering};

use apexz::lossless::{Archive, Profile, ReadOptions, compress, decompress};
use apexz::low_level::ReadOptionsExt;
use apexz::low_level::lossless::{ArchiveExt, Tuning};
use apexz::{Error, ReadAt};
use common::{PROFILES, genome, noise, options, rng, text};
use rand::Rng;

const MARK: &[u8] = b"APEXZ+\xFE\xFF";

fn rule<T>(result: apexz::Result<T>) -> &'static str {
    match result {
        Err(Error::Decode(error)) => error.rule().unwrap_or("a checksum"),
        Err(other) => panic!("{other}"),
        Ok(_) => "accepted",
    }
}

fn archive_end(bytes: &[u8]) -> usize {
    let info = Archive::new(bytes).unwrap().info().unwrap();
    (info.file_size - info.trailer_size) as usize
}

/// Returns whether `bytes` still gave all of `data`.
fn never_wrong(bytes: &[u8], data: &[u8], region: (usize, usize)) -> bool {
    let is_right = |result: apexz::Result<bool>| match result {
        Ok(is_same) => {
            assert!(is_same, "wrong bytes with success");
            true
        }
        Err(error) => {
            assert!(error.is_damage(), "{error}");
            false
        }
    };
    let archive = match Archive::with_options(bytes, &ReadOptions::new().threads(1)) {
        Ok(archive) => archive,
        Err(error) => return is_right(Err(error)),
    };
    let mut part = vec![0; region.1];
    let read = archive.read_at(&mut part, region.0 as u64);
    is_right(read.map(|()| part == data[region.0..][..region.1]));
    is_right(archive.decompress().map(|whole| whole == data))
}

#[test]
fn no_flip_or_cut_gives_wrong_bytes() {
    let (mut rng, mut trials, mut refused) = (rng(5), 0, 0);
    for data in [text(13_000), genome(13_000)] {
        for profile in PROFILES {
            let mut bytes = compress(&data, &options(profile).block_size(4096)).unwrap();
            // Every bit of the header, the table and the trailer, and a sample of the rest.
            let (bits, trailer) = (8 * bytes.len(), 8 * archive_end(&bytes));
            let sample: Vec<usize> = (0..9000).map(|_| rng.random_range(0..bits)).collect();
            for bit in (0..8 * 400).chain(trailer - 64..bits).chain(sample) {
                let region = (rng.random_range(0..12_000), rng.random_range(1..1000));
                bytes[bit / 8] ^= 1 << (bit % 8);
                refused += usize::from(!never_wrong(&bytes, &data, region));
                bytes[bit / 8] ^= 1 << (bit % 8);
                trials += 1;
            }
            for len in 0..bytes.len() {
                assert!(!never_wrong(&bytes[..len], &data, (0, 1)), "a cut at {len} passed");
                trials += 1;
            }
        }
    }
    assert!(trials >= 100_000 && refused > 50_000, "{refused} flips refused in {trials} trials");
}

#[test]
fn damage_is_placed_and_its_neighbours_stay_readable() {
    let data = noise(3 << 20);
    for profile in PROFILES {
        let mut bytes = compress(&data, &options(profile).block_size(50_000)).unwrap();
        for at in [120_000, 170_000, 2_000_100] {
            let stored = memchr::memmem::find(&bytes, &data[at..at + 16]).unwrap();
            bytes[stored] ^= 1;
        }
        let archive = Archive::with_options(&bytes, &ReadOptions::new().threads(2)).unwrap();
        let error = archive.verify().unwrap_err().to_string();
        assert_eq!(error, "original bytes 100000..150000 are damaged: checksum mismatch");
        assert_eq!(archive.damaged_ranges().unwrap(), [100_000..200_000, 2_000_000..2_050_000]);
        let mut between = vec![0; 1_800_000];
        archive.read_at(&mut between, 200_000).unwrap();
        assert!(between == data[200_000..2_000_000]);
    }
}

#[test]
fn whatever_is_not_listed_as_damaged_reads_in_any_company() {
    let (data, mut rng, mut lost) = (text(1_500_000), rng(7), 0);
    let mut bytes = compress(&data, &options(Profile::Open).block_size(8192)).unwrap();
    for _ in 0..30 {
        let at = rng.random_range(20_000..archive_end(&bytes));
        bytes[at] ^= 4;
        let archive = Archive::with_options(&bytes, &ReadOptions::new().threads(1)).unwrap();
        let mut start = 0;
        let end = data.len() as u64..data.len() as u64;
        for damaged in archive.damaged_ranges().unwrap().into_iter().chain([end]) {
            let expected = &data[start as usize..damaged.start as usize];
            let (mut healthy, mut reader) = (vec![0; expected.len()], archive.reader());
            reader.seek(io::SeekFrom::Start(start)).unwrap();
            reader.read_exact(&mut healthy).unwrap();
            assert!(healthy == expected);
            archive.read_at(&mut healthy, start).unwrap();
            assert!(healthy == expected);
            (start, lost) = (damaged.end, lost + damaged.end - damaged.start);
        }
        drop(archive);
        bytes[at] ^= 4;
    }
    assert!(lost > 30 * 8192);
}

#[test]
fn a_lost_trailer_is_an_error_that_can_be_salvaged() {
    let data = text(20_000);
    for profile in PROFILES {
        let bytes = compress(&data, &options(profile)).unwrap();
        let cut = &bytes[..archive_end(&bytes)];
        assert_eq!(rule(decompress(cut)), "A1");
        let salvage = Archive::with_options(cut, &ReadOptions::new().verify(false)).unwrap();
        assert!(!salvage.is_verified() && salvage.decompress().unwrap() == data);

        let padded = Archive::new([&bytes[..], &[0; 512]].concat()).unwrap();
        assert!(padded.is_verified() && padded.decompress().unwrap() == data);
    }
}

#[test]
fn an_overwritten_end_never_gives_wrong_bytes() {
    for data in [text(13_000), genome(13_000), noise(13_000), noise(3000)] {
        for profile in PROFILES {
            let bytes = compress(&data, &options(profile).block_size(4096)).unwrap();
            let front_mark = memchr::memmem::find(&bytes, MARK).unwrap();
            // Version 3 has no room for a mark before its first block's lengths.
            let is_blind =
                |from| profile == Profile::Fast && (front_mark - 4..front_mark + 8).contains(&from);
            for (from, fill) in (0..bytes.len()).flat_map(|from| [(from, 0), (from, 0xFF)]) {
                let mut damaged = bytes.clone();
                damaged[from..].fill(fill);
                if is_blind(from) {
                    assert!(decompress(&damaged).unwrap_err().is_damage());
                    continue;
                }
                for start in (0..data.len()).step_by(4096) {
                    let region = (start, 4096.min(data.len() - start));
                    assert!(!never_wrong(&damaged, &data, region), "{profile:?} from {from}");
                }
            }
            let mut zeroed = bytes.clone();
            zeroed[archive_end(&bytes) - MARK.len()..].fill(0);
            assert_eq!(rule(Archive::new(&zeroed)), "A1");
            let salvage = Archive::with_options(&zeroed, &ReadOptions::new().verify(false));
            assert!(salvage.unwrap().decompress().unwrap() == data);
        }
    }
}

#[test]
fn an_original_that_ends_like_the_mark_announces_nothing() {
    let data = [&noise(5000)[..], MARK].concat();
    for profile in PROFILES {
        let bytes = compress(&data, &options(profile).trailer(false)).unwrap();
        assert!(memchr::memmem::find(&bytes, MARK).is_some());
        assert!(decompress(&bytes).unwrap() == data);
    }
}

#[test]
fn too_many_literal_chunks_are_named() {
    let mut bytes = compress(b"ACGT", &options(Profile::Open).trailer(false)).unwrap();
    let (size, block_size, blocks) = (1u64 << 32, 1u32 << 26, 64u32);
    let fields = [&size.to_le_bytes()[..], &block_size.to_le_bytes(), &blocks.to_le_bytes()];
    bytes[12..28].copy_from_slice(&fields.concat());
    let head = [7 << 60 | size, 1 << 16].map(u64::to_le_bytes);
    bytes[132..148].copy_from_slice(head.as_flattened());
    bytes.splice(132..132, vec![0; 64 * (blocks as usize - 1)]);
    let error = Archive::new(&bytes).unwrap_err().to_string();
    assert!(error.contains("more than 65535 chunks") && error.ends_with("(rule L2)"), "{error}");
}

#[test]
fn an_early_archive_of_another_chunk_size_is_named() {
    let data = text(500_000);
    for profile in [Profile::Default, Profile::Open] {
        let mut bytes =
            compress(&data, &options(profile).trailer(false).token_chunk(4096)).unwrap();
        let word =
            |bytes: &[u8], at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().unwrap());
        // Early writers left the chunk size out of each token stream's head.
        let mut start = bytes.len();
        for stored_size_at in [60, 52, 44] {
            start -= word(&bytes, stored_size_at) as usize;
            bytes[start + 6..start + 8].fill(0);
        }
        let error = decompress(&bytes).unwrap_err();
        assert!(error.is_damage() && error.to_string().contains("FSE_CHUNK"), "{error}");
        let told = Archive::with_options(&bytes, &ReadOptions::new().old_chunk_len(4096));
        assert!(told.unwrap().decompress().unwrap() == data);
    }
}

#[test]
fn a_second_archive_is_not_dropped() {
    let make = |data: &[u8], has_trailer| {
        compress(data, &options(Profile::Open).trailer(has_trailer)).unwrap()
    };
    let all = [make(b"first", true), make(b"first", false), make(b"", true)];
    for first in &all {
        for second in &all {
            assert_eq!(rule(decompress(&[&first[..], second].concat())), "A6");
        }
    }
}

#[test]
fn a_damaged_mode_byte_is_not_blamed_on_the_trailer() {
    let mut bytes = compress(&genome(20_000), &options(Profile::Open)).unwrap();
    let mode = Archive::new(&bytes).unwrap().layout().unwrap().streams()[0].bodies() as usize;
    bytes[mode] = 0xEE;
    assert_eq!(rule(decompress(&bytes)), "Z2");
}

/// Our reads use the trailer's copies, so only `verify` sees what ACEAPEX would trip over.
#[test]
fn verify_checks_the_streams_own_tables() {
    let data = text(20_000);
    let mut bytes = compress(&data, &options(Profile::Open).block_size(1 << 20)).unwrap();
    let first_literal_size = 68 + 64 + 16;
    bytes[first_literal_size] = bytes[first_literal_size].wrapping_sub(1);
    assert!(decompress(&bytes).unwrap() == data);
    assert!(Archive::new(&bytes).unwrap().verify().unwrap_err().is_damage());
}

/// Storage whose reads fail once `left` is used up.
struct Failing {
    bytes: Vec<u8>,
    left: AtomicU64,
}

impl ReadAt for Failing {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        match self.left.fetch_sub(1, Ordering::Relaxed) {
            0 => Err(io::Error::other("the cable is out")),
            _ => self.bytes.read_exact_at(buf, offset),
        }
    }
}

#[test]
fn a_large_frame_is_fetched_once_however_many_reads_share_it() {
    let data = noise(16 << 20);
    let bytes = compress(
        &data,
        &options(Profile::Default).level(1).block_size(1 << 16).four_part_literals(true),
    );
    let storage = Failing { bytes: bytes.unwrap(), left: AtomicU64::new(u64::MAX) };
    let archive = Archive::with_options(&storage, &ReadOptions::new().threads(1)).unwrap();
    storage.left.store(8, Ordering::Relaxed);
    for at in (0..4 << 20).step_by(1 << 17) {
        let mut part = [0; 8];
        archive.read_at(&mut part, at as u64).unwrap();
        assert_eq!(part, data[at..][..8]);
    }
}

#[test]
fn a_failed_read_keeps_its_cause_and_can_be_retried() {
    let data = text(3_000_000);
    let bytes = compress(&data, &options(Profile::Open).block_size(4096)).unwrap();
    let storage = Failing { bytes, left: AtomicU64::new(u64::MAX) };
    for good_reads in 0..8 {
        let archive = Archive::with_options(&storage, &ReadOptions::new().threads(1)).unwrap();
        storage.left.store(good_reads, Ordering::Relaxed);
        assert_eq!(
            archive.decompress().err().unwrap().to_string(),
            "cannot read: the cable is out"
        );
        assert!(archive.decompress().unwrap() == data);
    }
}

#[test]
fn an_empty_original_has_its_hash_checked() {
    let mut bytes = compress(b"", &options(Profile::Default)).unwrap();
    assert_eq!(Archive::new(&bytes).unwrap().reader().read(&mut [0]).unwrap(), 0);
    bytes[28] ^= 1;
    assert_eq!(rule(decompress(&bytes)), "X1");
    let read = Archive::new(&bytes).unwrap().reader().read(&mut [0]);
    assert_eq!(rule(read.map_err(|error| error.downcast().unwrap())), "X1");
}
