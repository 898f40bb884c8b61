//! What goes in comes out, by every route, with the same archive bytes.

mod common;

use std::io::{Read, Seek, SeekFrom, Write};

use apexz::lossless::{
    Archive, Encoder, Options, Profile, ReadOptions, compress, compress_bound, compress_stream,
    decompress,
};
use apexz::low_level::lossless::Tuning;
use apexz::low_level::{Isa, WithIsa};
use apexz::{DecodeError, Error};
use common::{PROFILES, genome, noise, options, rng, text};
use rand::Rng;

#[test]
fn every_length_up_to_5000() {
    let samples = [text(5000), genome(5000)];
    for profile in PROFILES {
        for len in 0..=5000 {
            let data = &samples[len % 2][..len];
            let archive = compress(data, &options(profile).block_size(4096)).unwrap();
            assert!(decompress(&archive).unwrap() == data, "{profile}, {len} bytes");
        }
    }
}

#[test]
fn noise_and_runs_stay_within_the_bound() {
    for data in [noise(3 << 20), noise(4097), noise(1), vec![7; 3 << 20]] {
        for profile in PROFILES {
            for options in [options(profile), options(profile).block_size(4096)] {
                let archive = compress(&data, &options).unwrap();
                assert!(
                    archive.len() as u64 <= compress_bound(data.len() as u64, &options).unwrap()
                );
                assert!(decompress(&archive).unwrap() == data);
            }
        }
    }
}

#[test]
fn threads_units_and_routes_give_the_same_bytes() {
    for data in [text(5_300_000), genome(4 << 20)] {
        for profile in PROFILES {
            let expected = compress(&data, &options(profile).with_isa(Isa::PORTABLE)).unwrap();
            for threads in [2, 5] {
                let options = options(profile).threads(threads);
                assert!(compress(&data, &options).unwrap() == expected);

                let mut streamed = Vec::new();
                let summary = compress_stream(data.as_slice(), &mut streamed, &options).unwrap();
                assert!(streamed == expected);
                assert_eq!(summary.original_size, data.len() as u64);
                assert_eq!(summary.archive_size, expected.len() as u64);
            }
            let mut written = Vec::new();
            let mut encoder = Encoder::new(&mut written, &options(profile)).unwrap();
            data.chunks(77_777).for_each(|piece| encoder.write_all(piece).unwrap());
            encoder.finish().unwrap();
            assert!(written == expected);
        }
    }
}

#[test]
fn dirty_unaligned_buffers_on_every_unit_and_thread_count() {
    for data in [text(3_100_000), genome(3_100_000)] {
        for (profile, has_trailer) in PROFILES.into_iter().flat_map(|p| [(p, true), (p, false)]) {
            let mut bytes = vec![0];
            bytes.extend(compress(&data, &options(profile).trailer(has_trailer)).unwrap());
            for (isa, threads) in Isa::available().flat_map(|isa| [(isa, 1), (isa, 3)]) {
                let read = ReadOptions::new().with_isa(isa).threads(threads);
                let archive = Archive::with_options(&bytes[1..], &read).unwrap();
                assert_eq!(archive.is_verified(), has_trailer);
                archive.verify().unwrap();

                let mut out = vec![0xA5; data.len() + 6];
                archive.decompress_into(&mut out[3..][..data.len()]).unwrap();
                assert!(out[3..][..data.len()] == data);
                assert_eq!([&out[..3], &out[data.len() + 3..]], [[0xA5; 3]; 2]);

                out.clear();
                archive.decompress_to(&mut out).unwrap();
                assert!(out == data);
            }
        }
    }
}

#[test]
fn regions_alone_and_in_batches_from_a_file() {
    let mut rng = rng(4);
    for data in [text(2_500_000), genome(2_500_000)] {
        for (profile, has_trailer) in PROFILES.into_iter().flat_map(|p| [(p, true), (p, false)]) {
            let options = options(profile).block_size(10_000).trailer(has_trailer);
            let bytes = compress(&data, &options).unwrap();
            let archive =
                Archive::from_stream(bytes.as_slice(), &ReadOptions::new().threads(3)).unwrap();

            let mut regions: Vec<(u64, Vec<u8>)> = (0..200)
                .map(|i| {
                    let len = rng.random_range(0..[300, 40_000, 1_500_000][i % 40 / 19]);
                    (rng.random_range(0..=data.len() - len) as u64, vec![0; len])
                })
                .collect();
            let mut batch: Vec<_> =
                regions.iter_mut().map(|(at, out)| (*at, &mut out[..])).collect();
            archive.read_ranges(&mut batch).unwrap();
            for (at, out) in batch {
                assert!(*out == data[at as usize..][..out.len()]);
                out.fill(0);
                archive.read_at(out, at).unwrap();
                assert!(*out == data[at as usize..][..out.len()]);
            }
        }
    }
}

#[test]
fn a_range_past_the_end_is_an_error() {
    let archive = Archive::new(compress(b"abc", &Options::new()).unwrap()).unwrap();
    archive.read_at(&mut [], 3).unwrap();
    for (offset, len) in [(3, 1), (4, 0), (u64::MAX, 2)] {
        let error = archive.read_at(&mut vec![0; len], offset).unwrap_err();
        let expected = DecodeError::OutOfRange { offset, len: len as u64, size: 3 };
        assert!(matches!(error, Error::Decode(error) if error == expected));
    }
}

#[test]
fn the_reader_reads_and_seeks_like_a_file() {
    let data = text(100_000);
    let bytes = compress(&data, &options(Profile::Open).block_size(4096)).unwrap();
    let archive = Archive::new(bytes).unwrap();
    let (mut reader, mut out) = (archive.reader(), Vec::new());
    for (to, at) in [(SeekFrom::End(-5000), 95_000), (SeekFrom::Current(-99_999), 1)] {
        assert_eq!(reader.seek(to).unwrap(), at);
        out.clear();
        reader.read_to_end(&mut out).unwrap();
        assert!(out == data[at as usize..]);
    }
    assert!(reader.seek(SeekFrom::End(-100_001)).is_err());
    reader.seek(SeekFrom::End(9)).unwrap();
    assert_eq!(reader.read(&mut [0; 4]).unwrap(), 0);
}

#[test]
fn four_part_literals_of_any_count() {
    for len in (1..20).chain([300_001]) {
        let data = noise(len);
        let archive = compress(&data, &options(Profile::Default).four_part_literals(true)).unwrap();
        assert_eq!(archive[68 + 64 * archive[24] as usize + 7] >> 4, 4);
        Archive::new(&archive).unwrap().verify().unwrap();
        assert!(decompress(&archive).unwrap() == data);
    }
}

#[test]
#[cfg(unix)]
#[allow(unsafe_code)]
fn one_archive_serves_threads_and_forked_children() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
        safe fn _exit(status: i32) -> !;
    }
    let data = genome(3 << 20);
    let bytes = compress(&data, &options(Profile::Open)).unwrap();
    let archive = Archive::from_stream(bytes.as_slice(), &ReadOptions::new().threads(2)).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..3 {
            let (archive, data) = (&archive, &data);
            scope.spawn(move || {
                for at in (thread..data.len() - 99).step_by(9973) {
                    let mut part = [0; 99];
                    archive.read_at(&mut part, at as u64).unwrap();
                    assert_eq!(part, data[at..][..99]);
                }
            });
        }
        for _ in 0..3 {
            // SAFETY: the child only decodes, and leaves without running the harness's cleanup.
            let child = unsafe { fork() };
            if child == 0 {
                // It starts no thread: std locks for that, and a sibling may have held the lock.
                let mut out = Vec::new();
                _exit(i32::from(archive.reader().read_to_end(&mut out).is_err() || out != data));
            }
            let mut status = -1;
            // SAFETY: `status` is valid for the call.
            assert_eq!((unsafe { waitpid(child, &mut status, 0) }, status), (child, 0));
        }
    });
}
