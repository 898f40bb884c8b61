//! The core's decoder as firmware uses it, on archives that the library writes.

mod chip;
mod common;

use std::sync::Mutex;

use apexz::lossless::{Profile, compress};
use apexz::low_level::lossless::Tuning;
use apexz_core::lossless::{
    Archive, Decoder, Libzstd, Zstd, ZstdError, fast_scratch_len, open_scratch_len,
};
use apexz_core::storage::{Storage, StorageError};
use apexz_core::{Error, ReadAt, ReadError, SourceKind};
use chip::{Chip, Timeout};
use common::{PROFILES, genome, noise, options, rng, text};
use rand::Rng;

fn chip(data: &[u8], profile: Profile, block_size: u32) -> Chip {
    let bytes = compress(data, &options(profile).block_size(block_size)).unwrap();
    Chip::new(bytes)
}

/// A decoder with dirty scratch: the least that will do, or else enough for full speed.
fn decoder<S: Storage>(storage: S, is_least: bool) -> Decoder<S, Vec<u8>, Libzstd> {
    let decoder = Decoder::open(storage).map_err(Error::from).unwrap();
    let decoder = decoder.with_zstd(Libzstd::default());
    let len = if is_least { decoder.scratch_len() } else { decoder.full_scratch_len() };
    decoder.with_scratch(vec![0xA5; len])
}

#[test]
fn neighbouring_reads_and_a_whole_image_fetch_each_byte_about_once() {
    for data in [text(2_000_000), genome(2_000_000)] {
        for (block_size, is_least) in [(4096, true), (4096, false), (16_384, true), (16_384, false)]
        {
            let mut chip = chip(&data, Profile::Open, block_size);
            let (mut near, mut out) = (decoder(&mut chip, is_least), [0; 64]);
            for at in (1_000_000..).step_by(64).take(1024) {
                near.read_at(&mut out, at as u64).unwrap();
                assert_eq!(out, data[at..][..64]);
            }
            assert!(chip.fetched < 300_000, "{} bytes for 64 KiB", chip.fetched);

            chip.fetched = 0;
            let (mut whole, mut out) = (decoder(&mut chip, is_least), vec![0; block_size as usize]);
            for (block, at) in data.chunks(out.len()).zip((0..).step_by(out.len())) {
                whole.read_at(&mut out[..block.len()], at).unwrap();
                assert!(out[..block.len()] == *block);
            }
            assert!(chip.fetched < chip.bytes.len() * 3 / 2, "{} bytes", chip.fetched);
        }
    }
}

#[test]
fn regions_in_any_order_with_any_scratch() {
    fn check(mut decoder: Decoder<impl Storage, Vec<u8>, Libzstd>, data: &[u8]) {
        let rng = &mut rng(9);
        for _ in 0..25 {
            let mut out = vec![0; rng.random_range(0..10_000)];
            let at = rng.random_range(0..=data.len() - out.len());
            decoder.read_at(&mut out, at as u64).map_err(Error::from).unwrap();
            assert!(out == data[at..][..out.len()]);
        }
        let mut whole = vec![0; data.len()];
        decoder.decompress(&mut whole).map_err(Error::from).unwrap();
        assert!(whole == data);
    }
    for data in [text(300_000), genome(300_000), noise(300_000), vec![b'N'; 300_000]] {
        for (profile, is_least) in PROFILES.into_iter().flat_map(|it| [(it, true), (it, false)]) {
            let chip = chip(&data, profile, 5000);
            check(decoder(&chip.bytes[..], is_least), &data);
            check(decoder(chip, is_least), &data);
        }
    }
}

#[test]
fn the_constant_sizes_are_enough() {
    // Short matches make the most tokens, and 63 literals between them the most extensions.
    let repeat = |literals| {
        noise(400_000)
            .chunks(literals)
            .flat_map(|part| [part, b"abcdef"])
            .flatten()
            .copied()
            .collect::<Vec<u8>>()
    };
    for data in [text(600_000), noise(600_000), repeat(1), repeat(63)] {
        for block_size in [4096, 65_536] {
            let small_chunks = options(Profile::Open).token_chunk(4096);
            let sizes: [(_, fn(_, _) -> _); 2] =
                [(small_chunks, open_scratch_len), (options(Profile::Fast), fast_scratch_len)];
            for (options, enough) in sizes {
                let bytes = compress(&data, &options.block_size(block_size)).unwrap();
                let in_place = Decoder::open(&bytes[..]).unwrap().scratch_len();
                assert!(in_place <= enough(block_size, SourceKind::Slice));
                let fetched = Decoder::open(Chip::new(bytes)).unwrap().scratch_len();
                assert!(fetched <= enough(block_size, SourceKind::Reader));
            }
        }
    }
}

#[test]
fn an_empty_original_needs_no_scratch() {
    let mut decoder = Decoder::open(chip(b"", Profile::Fast, 4096)).unwrap();
    assert_eq!(decoder.decompress(&mut []), Ok(()));
    let past_the_end = Error::OutOfRange { offset: 1, len: 0, size: 0 };
    assert_eq!(decoder.read_at(&mut [], 1), Err(past_the_end.into()));
}

#[test]
fn the_least_scratch_never_gives_wrong_bytes() {
    let (mut rng, mut refused) = (rng(11), 0);
    for data in [text(20_000), genome(20_000)] {
        let mut chip = chip(&data, Profile::Open, 4096);
        for _ in 0..3000 {
            // The tables and the heads of the chunks lie at the front.
            let reach = if rng.random() { 1000 } else { chip.bytes.len() };
            let (at, flip) = (rng.random_range(0..reach), 1 << rng.random_range(0..8));
            chip.bytes[at] ^= flip;
            let (mut out, start) = ([0; 3000], rng.random_range(0..17_000));
            let scratch = [0; open_scratch_len(4096, SourceKind::Reader)];
            let opened = Decoder::open(&mut chip).map(|decoder| decoder.with_scratch(scratch));
            match opened.and_then(|mut decoder| decoder.read_at(&mut out, start as u64)) {
                Ok(()) => assert!(out == data[start..][..out.len()]),
                Err(error) => {
                    assert!(Error::from(error).is_damage());
                    refused += 1;
                }
            }
            chip.bytes[at] ^= flip;
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_failed_read_keeps_its_cause_and_can_be_retried() {
    let data = genome(100_000);
    for (is_least, reads) in [(true, 60), (false, 4)] {
        let mut chip = chip(&data, Profile::Open, 4096);
        let opening = usize::MAX - decoder(&mut chip, is_least).into_parts().0.reads_left;
        for good_reads in 0..reads {
            chip.reads_left = opening + good_reads;
            let (mut decoder, mut out) = (decoder(&mut chip, is_least), [0; 9000]);
            assert_eq!(decoder.read_at(&mut out, 60_000), Err(StorageError::Read(Timeout)));
            decoder.read_at(&mut out, 60_000).unwrap();
            assert!(out == data[60_000..69_000]);
        }
    }
}

#[test]
fn a_decoder_that_holds_its_scratch_can_move_between_reads() {
    let data = text(20_000);
    let chip = chip(&data, Profile::Open, 4096);
    let scratch = [0; open_scratch_len(4096, SourceKind::Slice)];
    // Neighbouring places differ in their distance from a cache line.
    let mut places = [const { None }; 8];
    places[0] = Some(Decoder::open(&chip.bytes[..]).unwrap().with_scratch(scratch));
    for i in 1..places.len() {
        let (mut out, moved) = ([0; 100], places[i - 1].take());
        places[i] = moved;
        places[i].as_mut().unwrap().read_at(&mut out, 100 * i as u64).unwrap();
        assert_eq!(out, data[100 * i..][..100]);
    }
}

#[test]
fn any_zstd_will_do_and_its_errors_are_told_apart() {
    struct Failing(ZstdError);
    impl Zstd for Failing {
        fn decode(&mut self, _: &[u8], _: &mut [u8]) -> Result<(), ZstdError> {
            Err(self.0)
        }
    }
    let frames = include_bytes!("../../spec/fixtures/acepx2/mode_zstd.aet");
    let read = |failure| {
        let mut decoder = decoder(frames, false).with_zstd(Failing(failure));
        Error::from(decoder.read_at(&mut [0], 0).unwrap_err())
    };
    assert_eq!(read(ZstdError::Invalid).rule(), Some("Z1"));
    assert_eq!(read(ZstdError::Memory), Error::ZstdMemory);
    assert!(matches!(Error::ZstdMemory.into(), apexz::Error::Memory { .. }));
}

#[test]
fn arrays_and_trait_objects_open_and_a_decoder_fits_in_a_static() {
    const FLASH: &[u8] = include_bytes!("../../spec/fixtures/acepx2/open_text_trailer.aet");
    struct Shared;
    impl ReadAt for Shared {
        fn size(&self) -> u64 {
            FLASH.len() as u64
        }

        fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
            buf.copy_from_slice(&FLASH[offset as usize..][..buf.len()]);
            Ok(())
        }
    }
    let array = include_bytes!("../../spec/fixtures/acepx2/open_text_trailer.aet");
    assert_eq!(Archive::open(array).unwrap().size(), 11_358);
    assert_eq!(Archive::open(&Shared as &dyn ReadAt).unwrap().size(), 11_358);
    assert_eq!(Decoder::open(&Shared as &dyn ReadAt).unwrap().size(), 11_358);

    const LEN: usize = open_scratch_len(16 << 10, SourceKind::Slice);
    type Held = Decoder<&'static [u8], [u8; LEN]>;
    static DECODER: Mutex<Option<Held>> = Mutex::new(None);
    *DECODER.lock().unwrap() = Some(Decoder::open(FLASH).unwrap().with_scratch([0; LEN]));
    let words = std::thread::spawn(|| {
        let mut words = [0; 14];
        DECODER.lock().unwrap().as_mut().unwrap().read_at(&mut words, 34).map(|()| words)
    });
    assert_eq!(words.join().unwrap(), Ok(*b"Apache License"));
}
