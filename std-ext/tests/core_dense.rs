//! The core's readers on `.apz` files that the library writes.

mod chip;
mod common;

use std::cell::Cell;
use std::collections::HashMap;

use apexz::dense::{Tensor, Writer};
use apexz::lossless::{Profile, compress};
use apexz_core::dense::{bytes_scratch_len, planes_scratch_len, reads_scratch_len};
use apexz_core::lossless::{Archive, Decoder};
use apexz_core::low_level::dense::reads::{MODEL_LEN, PLAIN_MODEL_LEN};
use apexz_core::sequence::Sequences;
use apexz_core::storage::{Storage, StorageError};
use apexz_core::{Error, ReadAt, ReadError, Source, SourceKind};
use chip::{Chip, Timeout};
use common::{genome, noise, options, rng, text};
use rand::Rng;

type Members = Vec<(String, Vec<u8>)>;

/// Reads of 100 bases, named `r0` and so on.
fn fastq(reads: usize) -> Vec<u8> {
    let rng = &mut rng(4);
    let mut line = |letters: &[u8]| {
        String::from_iter((0..100).map(|_| char::from(letters[rng.random_range(0..letters.len())])))
    };
    let read = |i| format!("@r{i}\n{}\n+\n{}\n", line(b"ACGT"), line(b"FFFFF:,#"));
    (0..reads).map(read).collect::<String>().into()
}

fn archive(members: &[(String, Vec<u8>)], block_size: u32) -> Vec<u8> {
    let (mut bytes, options) = (Vec::new(), options(Profile::Dense).block_size(block_size));
    let mut writer = Writer::new(&mut bytes, &options).unwrap();
    for (name, data) in members {
        writer.add(name, &data[..]).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

/// Three joined archives, the last of which was appended to, and their members.
fn mixed() -> (Vec<u8>, Members) {
    let named = [("text", text(300_000)), ("empty", vec![]), ("reads", fastq(400)), ("", noise(9))];
    let mut members = named.map(|(name, data)| (name.to_owned(), data)).to_vec();
    members.extend((0..40).map(|i| (format!("{i:0>900}"), text(i * 7))));
    members.push(("genome".into(), genome(50_000)));
    let last = members.len() - 1;

    let file = tempfile::NamedTempFile::new().unwrap();
    let joined =
        [archive(&members[..3], 4096), archive(&[], 4096), archive(&members[3..last], 5000)];
    std::fs::write(&file, joined.concat()).unwrap();
    let mut writer = Writer::append(&file, &options(Profile::Dense).block_size(16_384)).unwrap();
    writer.add(&members[last].0, &members[last].1[..]).unwrap();
    writer.finish().unwrap();
    (std::fs::read(&file).unwrap(), members)
}

fn original(members: &Members) -> Vec<u8> {
    members.iter().flat_map(|member| &member.1).copied().collect()
}

/// A decoder with the least scratch that will do, which is dirty.
fn decoder<S: Storage>(storage: S) -> Decoder<S, Vec<u8>> {
    let decoder = Decoder::open(storage).map_err(Error::from).unwrap();
    let len = decoder.scratch_len();
    decoder.with_scratch(vec![0xA5; len])
}

#[test]
fn regions_cross_members_joins_and_appends() {
    let (bytes, members) = mixed();
    let (data, rng) = (original(&members), &mut rng(5));
    let erased = Chip::new([&bytes[..], &[0xFF; 1000]].concat());
    let (mut mapped, mut serial) = (decoder(&bytes[..]), decoder(erased));
    let archive = Archive::open(&bytes[..]).unwrap();
    let scratch = &mut vec![0xA5; archive.scratch_len()];
    assert!(archive.is_verified() && archive.block_size() == 16_384);
    for _ in 0..200 {
        let len = rng.random_range(0..20_000) >> rng.random_range(0..8);
        let at = rng.random_range(250_000..=data.len() - len);
        let [mut a, mut b, mut c] = [(); 3].map(|()| vec![0; len]);
        mapped.read_at(&mut a, at as u64).unwrap();
        serial.read_at(&mut b, at as u64).unwrap();
        archive.read_at(&mut c, at as u64, scratch).unwrap();
        assert!([a, b, c].iter().all(|out| *out == data[at..][..len]));
    }
    let [mut a, mut b] = [(); 2].map(|()| vec![0; data.len()]);
    serial.decompress(&mut a).unwrap();
    archive.decompress(&mut b, scratch).unwrap();
    assert!(a == data && b == data);

    let size = data.len() as u64;
    let past_the_end = Error::OutOfRange { offset: size, len: 1, size };
    assert_eq!(archive.read_at(&mut [0], size, scratch), Err(past_the_end));
}

#[test]
fn members_are_found_by_name() {
    let (bytes, members) = mixed();
    let (archive, mut decoder) =
        (Archive::open(&bytes[..]).unwrap(), decoder(Chip::new(bytes.clone())));
    let (mut start, mut mapped, mut serial) = (0, HashMap::new(), HashMap::new());
    archive.for_each_member(|name, range| mapped.extend([(name.to_owned(), range)])).unwrap();
    decoder.for_each_member(|name, range| serial.extend([(name.to_owned(), range)])).unwrap();
    assert!(mapped == serial && mapped.len() == members.len() - 1);
    for (name, data) in &members {
        let range = (!name.is_empty()).then_some(start..start + data.len() as u64);
        assert_eq!(mapped.get(name), range.as_ref());
        assert_eq!(archive.find_member(name), Ok(range.clone()));
        assert_eq!(decoder.find_member(name), Ok(range));
        start += data.len() as u64;
    }
    assert_eq!(archive.find_member("tex"), Ok(None));
    let twice = bytes.repeat(2);
    assert_eq!(Archive::open(&twice[..]).unwrap().find_member("text"), Err(Error::AmbiguousMember));
    let aet = compress(b"text", &options(Profile::Fast)).unwrap();
    assert_eq!(Archive::open(&aet[..]).unwrap().find_member("text"), Ok(None));
}

#[test]
fn sequences_of_a_file_and_of_a_member() {
    let (reads, buffer, mut out) = (fastq(400), &mut [0; 8192], [0; 100]);
    let lines: Vec<_> = reads.split(|&byte| byte == b'\n').collect();
    let mut alone = decoder(Chip::new(compress(&reads, &options(Profile::Dense)).unwrap()));
    let mut among = decoder(Chip::new(mixed().0));
    assert!(Sequences::open(&mut among, buffer).unwrap().is_none());
    for name in ["text", "absent"] {
        assert!(Sequences::open_member(&mut among, name, buffer).unwrap().is_none());
    }
    let other = &mut [0; 8192];
    for opened in
        [Sequences::open(&mut alone, buffer), Sequences::open_member(&mut among, "reads", other)]
    {
        let mut sequences = opened.unwrap().unwrap();
        let record = sequences.find(b"r321").unwrap().unwrap();
        sequences.bases(&record, 0, &mut out).unwrap();
        assert_eq!((sequences.count(), &out[..]), (400, lines[4 * 321 + 1]));
        sequences.qualities(&record, 0, &mut out).unwrap();
        assert_eq!(out, lines[4 * 321 + 3]);
    }
}

#[test]
fn scratch_sizes_agree_with_the_library_and_with_the_constants() {
    let of = |data: &[u8]| compress(data, &options(Profile::Dense).block_size(4096)).unwrap();
    let cases: [(_, fn(_, _) -> _, _, _); 4] = [
        (of(&text(50_000)), bytes_scratch_len, 4096, false),
        (of(&fastq(400)), reads_scratch_len, 4096, true),
        (compress(&text(100), &options(Profile::Dense)).unwrap(), bytes_scratch_len, 100, false),
        (mixed().0, reads_scratch_len, 16_384, true),
    ];
    for (bytes, enough, block_size, has_reads) in cases {
        let info = apexz::lossless::Archive::new(&bytes).unwrap().info().unwrap();
        let archive = Archive::open(&bytes[..]).unwrap();
        let (mapped, serial) = (decoder(&bytes[..]), decoder(Chip::new(bytes.clone())));
        // The sizes for firmware leave out the larger tables that only vector kernels use.
        let for_simd = if has_reads { MODEL_LEN - PLAIN_MODEL_LEN } else { 0 };
        let [mapped_len, serial_len] =
            [mapped.scratch_len(), serial.scratch_len()].map(|len| len - for_simd);
        assert_eq!(
            [archive.scratch_len(), mapped_len, serial_len].map(|it| it as u64),
            [
                info.core_scratch,
                info.decoder_scratch_from_memory,
                info.decoder_scratch_from_storage
            ]
        );
        assert_eq!((archive.size(), archive.block_size()), (info.original_size, info.block_size));
        assert!(mapped.scratch_len() <= enough(block_size, SourceKind::Slice));
        assert!(serial.scratch_len() <= enough(block_size, SourceKind::Reader));

        let (needed, given) = (info.core_scratch, info.core_scratch - 1);
        let short = archive.read_at(&mut [0], 0, &mut vec![0; given as usize]);
        assert_eq!(short, Err(Error::ScratchSize { needed, given }));
    }
}

#[test]
fn a_tensor_is_read_in_the_scratch_that_its_constant_gives() {
    // Noise is stored in more bytes than it has, and the squares get deltas.
    let squares = (0..100_000u64).flat_map(|i| (i * i).to_le_bytes()).collect();
    let weights = noise(300_000).chunks(2).flat_map(|it| [it[0], 0x3C + it[1] % 3]).collect();
    let tensors = [("U64", 8, squares), ("BF16", 2, weights), ("U8", 1, noise(70_000))];
    for (element, width, values) in tensors {
        for block_size in [4096, 65_536 * width] {
            let tensor = Tensor::new("t", element, &[values.len() as u64 / u64::from(width)]);
            let (mut bytes, options) = (Vec::new(), options(Profile::Dense).block_size(block_size));
            let mut writer = Writer::new(&mut bytes, &options).unwrap();
            writer.add("header", &text(100)[..]).unwrap();
            writer.add_tensors(&[(tensor.unwrap(), &values)]).unwrap();
            writer.finish().unwrap();

            let scratch = |source| vec![0xA5; planes_scratch_len(block_size, source)];
            let mut mapped = Decoder::open(&bytes[..]).unwrap();
            let start = mapped.find_member("t").unwrap().unwrap().start;
            let serial = Decoder::open(Chip::new(bytes.clone())).unwrap();
            let (mut whole, mut part) = (vec![0; values.len()], vec![0; values.len() - 5001]);
            mapped.with_scratch(scratch(SourceKind::Slice)).read_at(&mut whole, start).unwrap();
            let mut serial = serial.with_scratch(scratch(SourceKind::Reader));
            serial.read_at(&mut part, start + 5001).unwrap();
            assert!(whole == values && part == values[5001..], "{element} in {block_size}");
        }
    }
}

#[test]
fn small_reads_in_order_fetch_each_byte_about_once() {
    for data in [text(500_000), genome(500_000), fastq(2000)] {
        let mut chip =
            Chip::new(compress(&data, &options(Profile::Dense).block_size(4096)).unwrap());
        let (mut decoder, mut out) = (decoder(&mut chip), [0; 256]);
        for (piece, at) in data.chunks(out.len()).zip((0..).step_by(out.len())) {
            decoder.read_at(&mut out[..piece.len()], at).unwrap();
            assert!(out.starts_with(piece));
        }
        assert!(
            chip.fetched < chip.bytes.len() * 11 / 10,
            "{} of {}",
            chip.fetched,
            chip.bytes.len()
        );
    }
}

#[test]
fn damage_never_gives_wrong_bytes() {
    let members = vec![("text".into(), text(9000)), ("reads".into(), fastq(60))];
    let (data, rng, mut refused) = (original(&members), &mut rng(6), 0);
    let mut chip = Chip::new([archive(&members[..1], 4096), archive(&members[1..], 4096)].concat());
    let scratch = &mut vec![0; reads_scratch_len(4096, SourceKind::Reader)][..];
    for _ in 0..1000 {
        let (at, flip) = (rng.random_range(0..chip.bytes.len()), 1 << rng.random_range(0..8));
        chip.bytes[at] ^= flip;
        let mut out = vec![0; data.len()];
        let opened = Decoder::open(&mut chip).map(|decoder| decoder.with_scratch(&mut *scratch));
        match opened.and_then(|mut decoder| decoder.decompress(&mut out)) {
            Ok(()) => assert!(out == data),
            Err(error) => {
                let error = Error::from(error);
                assert!(error.is_damage(), "{error} at {at}");
                refused += 1;
            }
        }
        chip.bytes[at] ^= flip;
    }
    assert!(refused > 800);
}

#[test]
fn a_failed_read_keeps_its_cause_and_can_be_retried() {
    let members = vec![("text".into(), text(9000)), ("reads".into(), fastq(60))];
    let (data, mut chip) = (original(&members), Chip::new(archive(&members, 4096)));
    let opening = usize::MAX - decoder(&mut chip).into_parts().0.reads_left;
    let mut out = [0; 9000];
    let failures = (0..).take_while(|good_reads| {
        chip.reads_left = opening + good_reads;
        let mut decoder = decoder(&mut chip);
        let first = decoder.read_at(&mut out, 5000);
        if first.is_err() {
            assert_eq!(first, Err(StorageError::Read(Timeout)));
            decoder.read_at(&mut out, 5000).unwrap();
        }
        assert!(out == data[5000..14_000]);
        first.is_err()
    });
    assert!(failures.count() > 5);
}

#[test]
fn storage_that_is_rewritten_while_open_is_refused() {
    struct Rewritten<'a>(Cell<&'a [u8]>);
    impl ReadAt for Rewritten<'_> {
        fn size(&self) -> u64 {
            self.0.get().len() as u64
        }

        fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
            buf.copy_from_slice(&self.0.get()[offset as usize..][..buf.len()]);
            Ok(())
        }
    }

    // Two files of one length and one original, of which the second needs more scratch.
    let file = |name_len, block_size| {
        archive(&[("a".repeat(name_len), noise(16_000)), ("b".into(), vec![7])], block_size)
    };
    let (old, new) = (200..400)
        .flat_map(|len| {
            [(file(200, 4096), file(len, 16_384)), (file(200, 5000), file(len, 16_384))]
        })
        .find(|(old, new)| old.len() == new.len())
        .unwrap();
    let storage = Rewritten(Cell::new(&old));
    let archive = Archive::open(Source::Reader(&storage)).unwrap();
    storage.0.set(&new);
    let read = archive.read_at(&mut [0], 5, &mut vec![0; archive.scratch_len()]);
    assert!(read.unwrap_err().is_damage());
}
