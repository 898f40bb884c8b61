//! The `.apz` container: pipes, regions, members, joins and appends.

mod common;

use std::fs;
use std::io::{self, Read, Write};
use std::sync::Mutex;

use apexz::dense::{StreamReader, Tensor, Writer, decompress_members, decompress_stream};
use apexz::lossless::{
    Archive, Encoder, Profile, compress, compress_bound, compress_stream, decompress,
};
use apexz::{Error, ReadAt, ReadOptions};
use common::{fastq, noise, of_members, options, rng, text};
use rand::Rng;

fn streamed(file: &[u8]) -> apexz::Result<(Vec<u8>, Option<String>)> {
    let mut out = Vec::new();
    let warning = decompress_stream(file, &mut out, &ReadOptions::new());
    let (mut reader, mut read) = (StreamReader::new(file, &ReadOptions::new()), Vec::new());
    assert_eq!(reader.read_to_end(&mut read).is_ok(), warning.is_ok());
    assert_eq!(reader.read(&mut [0]).ok(), warning.is_ok().then_some(0));
    assert!(read == out);
    Ok((out, warning.inspect(|warning| assert_eq!(*warning, reader.warning()))?))
}

/// Storage that is not in memory, and logs the length of each read.
struct Remote(Vec<u8>, Mutex<Vec<usize>>);

impl ReadAt for Remote {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.lock().unwrap().push(buf.len());
        self.0.read_exact_at(buf, offset)
    }
}

/// Reads `file` in every way, and expects `original` each time.
fn check(file: &[u8], original: &[u8]) {
    assert!(streamed(file).unwrap().0 == original);
    assert!(decompress(file).unwrap() == original);
    let archive = Archive::new(Remote(file.to_vec(), Mutex::default())).unwrap();
    archive.verify().unwrap();
    let (mut written, mut read) = (Vec::new(), Vec::new());
    archive.decompress_to(&mut written).unwrap();
    archive.reader().read_to_end(&mut read).unwrap();
    assert!(written == original && read == original);

    let (mut rng, mut ranges) = (rng(5), Vec::new());
    for _ in 0..40 {
        let start = rng.random_range(0..=original.len());
        let most = (original.len() - start).min(1 << rng.random_range(0..20));
        let mut out = vec![0; rng.random_range(0..=most)];
        archive.read_at(&mut out, start as u64).unwrap();
        assert!(out == original[start..][..out.len()]);
        ranges.push((start, vec![0; out.len()]));
    }
    let mut batch: Vec<_> = ranges.iter_mut().map(|(at, out)| (*at as u64, &mut out[..])).collect();
    archive.read_ranges(&mut batch).unwrap();
    assert!(ranges.iter().all(|(start, out)| *out == original[*start..][..out.len()]));
    assert!(archive.read_at(&mut [0], original.len() as u64).is_err());
}

#[test]
fn every_length_near_a_border_round_trips() {
    let (options, data) = (options(Profile::Dense).block_size(4096), text(130 * 4096));
    for blocks in [0, 1, 2, 63, 64, 65, 128] {
        for len in (blocks * 4096).max(1) - 1..=blocks * 4096 + 1 {
            check(&compress(&data[..len], &options).unwrap(), &data[..len]);
        }
    }
}

#[test]
fn every_writer_and_thread_count_gives_the_same_bytes() {
    let mixed = [fastq(3 << 20), noise(100_000), fastq(2 << 20)].concat();
    for (data, block_size) in [(mixed, None), (text(5 << 20), Some(100_001)), (Vec::new(), None)] {
        let options = options(Profile::Dense);
        let options = block_size.map_or(options.clone(), |size| options.block_size(size));
        let expected = compress(&data, &options).unwrap();
        check(&expected, &data);

        let mut files = [const { Vec::new() }; 3];
        let summary = compress_stream(&data[..], &mut files[0], &options).unwrap();
        assert_eq!(summary.archive_size, expected.len() as u64);
        let mut encoder = Encoder::new(&mut files[1], &options.clone().threads(2)).unwrap();
        data.chunks(77_777).for_each(|piece| encoder.write_all(piece).unwrap());
        encoder.finish().unwrap();
        let mut writer = Writer::new(&mut files[2], &options.threads(3)).unwrap();
        assert_eq!(writer.add("", &data[..]).unwrap().original_size, data.len() as u64);
        writer.finish().unwrap();
        assert!(files.iter().all(|file| *file == expected));
    }
}

#[test]
fn the_fixed_cost_is_under_100_bytes_and_the_bound_holds() {
    for len in [0, 1, 1000, 1 << 20, (2 << 20) - 1] {
        let (data, options) = (noise(len), options(Profile::Dense));
        assert!(compress(&data, &options).unwrap().len() < len + 100, "{len}");
        let small_blocks = compress(&data, &options.clone().block_size(4096)).unwrap();
        assert!(small_blocks.len() as u64 <= compress_bound(len as u64, &options).unwrap());
    }
    let read = b"@one\nACGT\n+\nIIII\n";
    let options = options(Profile::Dense).sequence_index(false);
    assert!(compress(read, &options).unwrap().len() < read.len() + 100);
}

#[test]
fn a_region_costs_one_page_and_one_read_of_its_blocks() {
    let file = compress(&noise(8 << 20), &options(Profile::Dense).block_size(4096)).unwrap();
    let remote = Remote(file, Mutex::default());
    let archive = Archive::new(&remote).unwrap();
    assert_eq!(std::mem::take(&mut *remote.1.lock().unwrap()).len(), 2);
    archive.read_at(&mut [0; 3 * 4096], 65 * 4096).unwrap();
    // So small an index lies in the tail that opening has fetched.
    assert_eq!(*remote.1.lock().unwrap(), [3 * (4096 + 9)]);
}

#[test]
fn members_are_listed_opened_and_streamed() {
    let parts =
        [("a.fq", fastq(300_000)), ("", text(5000)), ("empty", vec![]), ("b/é", noise(9000))];
    let (file, original) = of_members(&parts);
    check(&file, &original);

    let archive = Archive::new(file.clone()).unwrap();
    let listed: Vec<_> =
        archive.members().iter().map(|it| (it.name(), it.size() as usize)).collect();
    assert_eq!(listed, [("a.fq", parts[0].1.len()), ("empty", 0), ("b/é", 9000)]);
    for (name, data) in parts.iter().filter(|part| !part.0.is_empty()) {
        let member = archive.member(name).unwrap();
        assert!(member.decompress().unwrap() == *data);
        assert_eq!(member.members()[0].range(), 0..data.len() as u64);
        member.verify().unwrap();
    }
    assert!(archive.member("a.fq").unwrap().has_sequence_index().unwrap());
    assert_eq!(archive.member("").unwrap_err().to_string(), "there is no member named ''");

    let mut seen: Vec<(String, Vec<u8>)> = Vec::new();
    decompress_members(&file[..], &ReadOptions::new(), |name, offset, bytes| {
        seen.extend((offset == 0).then(|| (name.into(), Vec::new())));
        seen.last_mut().unwrap().1.write_all(bytes)
    })
    .unwrap();
    assert!(seen == parts.map(|(name, data)| (name.into(), data)));
}

#[test]
fn an_array_keeps_its_type_and_shape_among_thousands_of_members() {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &options(Profile::Dense)).unwrap();
    let name = |i: u64| format!("layers.{i}.{}", "x".repeat(i as usize % 1000));
    let tensors = Vec::from_iter((0..2000).map(|i| Tensor::new(&name(i), "U8", &[1, 1]).unwrap()));
    writer.add_tensors_from(&tensors, &Vec::from_iter((0..2000).map(|i| i as u8))[..]).unwrap();
    writer.finish().unwrap();
    check(&file, &(0..2000).map(|i| i as u8).collect::<Vec<_>>());
    let archive = Archive::new(Remote(file, Mutex::default())).unwrap();
    for (member, i) in archive.members().iter().zip(0..) {
        let expected = (name(i), Some("U8"), Some(&[1, 1][..]));
        assert_eq!((member.name().into(), member.element_type(), member.shape()), expected);
    }
    assert_eq!(archive.member(&name(1999)).unwrap().decompress().unwrap(), [1999u64 as u8]);
}

#[test]
fn a_bad_name_is_refused_and_the_writer_goes_on() {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &options(Profile::Dense)).unwrap();
    writer.add("a", &b"1"[..]).unwrap();
    for name in ["a", "tab\t", "line\n", &"x".repeat(1025)] {
        assert!(matches!(writer.add(name, &b"2"[..]), Err(Error::Invalid(_))), "{name}");
    }
    let byte = |name| (Tensor::new(name, "U8", &[]).unwrap(), &b"2"[..]);
    assert!(matches!(writer.add_tensors(&[byte("b"), byte("a")]), Err(Error::Invalid(_))));
    writer.add("b", &b"3"[..]).unwrap();
    writer.finish().unwrap();
    check(&file, b"13");
}

#[test]
fn joined_archives_read_as_the_joined_originals() {
    let first = of_members(&[("a", fastq(300_000)), ("b", text(20_000))]);
    let parts = [first.clone(), of_members(&[]), of_members(&[("c", fastq(400_000))]), first];
    let file: Vec<u8> = parts.iter().flat_map(|part| part.0.clone()).collect();
    check(&file, &parts.iter().flat_map(|part| part.1.clone()).collect::<Vec<_>>());
    let archive = Archive::new(file).unwrap();
    assert!(archive.member("c").unwrap().decompress().unwrap() == parts[2].1);
    assert!(archive.member("a").unwrap_err().to_string().contains("joined"));
}

#[test]
fn only_padding_may_follow_an_archive() {
    let (file, original) = of_members(&[("a", text(9000))]);
    for (rest, is_padding) in
        [(&[0; 700][..], true), (&[0xFF], true), (b"text", false), (b"\x89AP", false)]
    {
        let file = [&file, rest].concat();
        if is_padding {
            check(&file, &original);
            assert_eq!(streamed(&file).unwrap().1, Archive::new(&file).unwrap().warning());
            assert!(streamed(&file).unwrap().1.unwrap().starts_with(&rest.len().to_string()));
        } else {
            assert!(streamed(&file).unwrap_err().is_damage());
            assert!(Archive::new(&file).unwrap_err().is_damage());
        }
    }
}

#[test]
fn an_append_that_stops_anywhere_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grown.apz");
    let (mut before, mut original) = of_members(&[("old", text(6000))]);
    // The archive that grows is the last of a joined file.
    (before, original) = ([of_members(&[]).0, before].concat(), original);
    for name in ["second", "third"] {
        fs::write(&path, &before).unwrap();
        let mut writer = Writer::append(&path, &options(Profile::Dense)).unwrap();
        assert!(writer.add("old", &b"again"[..]).is_err());
        writer.add(name, &noise(300)[..]).unwrap();
        let unfinished = fs::read(&path).unwrap();
        writer.finish().unwrap();
        let after = fs::read(&path).unwrap();

        for front in [&before[..], &unfinished[..before.len()]] {
            for end in before.len()..=after.len() {
                let file = [front, &after[before.len()..end]].concat();
                assert!(
                    decompress(&file).unwrap() == original
                        && streamed(&file).unwrap().0 == original
                );
            }
        }
        // The commit makes a cut at the old end visible.
        assert!(
            decompress(&after[..before.len()]).is_err()
                && streamed(&after[..before.len()]).is_err()
        );

        fs::write(&path, [&unfinished[..], &[7; 5000]].concat()).unwrap();
        let mut writer = Writer::append(&path, &options(Profile::Dense)).unwrap();
        writer.add(name, &noise(300)[..]).unwrap();
        writer.finish().unwrap();
        assert!(fs::read(&path).unwrap() == after);
        original.extend(noise(300));
        check(&after, &original);
        before = after;
    }
    check(&[&before[..], &before].concat(), &original.repeat(2));
}

#[test]
fn an_unfinished_append_hides_no_long_archive_before_a_join() {
    // Readers step over fewer records than this to find an end.
    let (file, original) = (tempfile::NamedTempFile::new().unwrap(), vec![7; 4200 * 4096]);
    let options = options(Profile::Dense).block_size(4096).level(1);
    let before = [compress(&original, &options).unwrap(), of_members(&[]).0].concat();
    fs::write(&file, &before).unwrap();
    let mut writer = Writer::append(&file, &options).unwrap();
    writer.add("new", &noise(300)[..]).unwrap();
    let unfinished = fs::read(&file).unwrap();
    assert!(unfinished.len() > before.len() && decompress(&unfinished).unwrap() == original);
    drop(writer);
    assert!(fs::read(&file).unwrap() == before);
}

#[test]
fn appended_reads_bring_tables_of_their_own() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (before, mut original) = of_members(&[("1.fq", fastq(400_000))]);
    fs::write(&file, before).unwrap();
    let mut writer = Writer::append(&file, &options(Profile::Dense)).unwrap();
    writer.add("2.fq", &fastq(500_000)[..]).unwrap();
    writer.finish().unwrap();
    original.extend(fastq(500_000));
    check(&fs::read(&file).unwrap(), &original);
}

#[test]
fn an_append_that_fails_or_meets_another_changes_nothing() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("broken"))
        }
    }
    let (file, options) = (tempfile::NamedTempFile::new().unwrap(), options(Profile::Dense));
    let before = of_members(&[("old", text(6000))]).0;
    fs::write(&file, &before).unwrap();
    let mut writer = Writer::append(&file, &options).unwrap();
    assert!(Writer::append(&file, &options).unwrap_err().to_string().contains("another append"));
    assert!(matches!(
        writer.add("new", noise(3 << 20).as_slice().chain(Broken)),
        Err(Error::Read(_))
    ));
    assert!(writer.finish().is_err());
    assert!(fs::read(&file).unwrap() == before);
    Writer::append(&file, &options).unwrap().finish().unwrap();
    assert!(fs::read(&file).unwrap() == before);

    for other in [compress(b"x", &common::options(Profile::Open)).unwrap(), before[..200].to_vec()]
    {
        fs::write(&file, &other).unwrap();
        assert!(Writer::append(&file, &options).is_err());
        assert!(fs::read(&file).unwrap() == other);
    }
}
