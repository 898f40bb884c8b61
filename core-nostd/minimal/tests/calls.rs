//! How the calls treat their arguments. The conformance suite has the rules of the format.

use apexz_minimal::Archive;

const FILE: &[u8] = include_bytes!("fox.aet");
const TEXT: &[u8] =
    b"The quick brown fox jumps over the lazy dog. The quick brown fox jumps again.";

fn open() -> (Archive<'static>, Vec<u8>) {
    let archive = Archive::open(FILE, None).unwrap();
    let scratch = vec![0xA5; archive.scratch_len() as usize];
    (archive, scratch)
}

#[test]
fn a_batch_may_be_unsorted_and_overlap() {
    let (archive, mut scratch) = open();
    let (mut last, mut first, mut again) = ([0; 6], [0; 9], [0; 11]);
    let ranges = &mut [(71, &mut last[..]), (0, &mut first), (77, &mut []), (4, &mut again)];
    archive.read_ranges(ranges, &mut scratch).unwrap();
    assert_eq!((&last, &first, &again), (b"again.", b"The quick", b"quick brown"));
}

#[test]
fn a_wrong_call_is_an_error_that_says_why() {
    let (archive, mut scratch) = open();
    for (offset, len) in [(77, 1), (78, 0), (u64::MAX, 2)] {
        let result = archive.read_at(&mut vec![0; len], offset, &mut scratch);
        assert_eq!(result, Err("the region passes the end of the original"));
    }
    for len in [76, 78] {
        let result = archive.decompress(&mut vec![0; len], &mut scratch);
        assert_eq!(result, Err("the output is not as long as the original"));
    }
    assert_eq!(archive.read_at(&mut [0], 0, &mut scratch[1..]), Err("the scratch is too short"));
}

#[test]
fn only_a_whole_decode_with_the_hash_notices_a_changed_literal() {
    let (mut file, mut out) = (FILE.to_vec(), [0; TEXT.len()]);
    let at = file.windows(4).position(|bytes| bytes == b"lazy").unwrap();
    file[at] = b'h';
    let (sound, mut scratch) = open();
    sound.decompress(&mut out, &mut scratch).unwrap();
    assert_eq!(out, TEXT);

    let changed = Archive::open(&file, None).unwrap();
    changed.read_at(&mut out[..4], 35, &mut scratch).unwrap();
    assert_eq!(&out[..4], b"hazy");
    let expected = if cfg!(feature = "hash") { Err("X1") } else { Ok(()) };
    assert_eq!(changed.decompress(&mut out, &mut scratch), expected);
}

#[test]
fn a_frame_without_a_zstd_decoder_is_not_called_damage() {
    let archive = Archive::open(include_bytes!("framed.aet"), None).unwrap();
    let scratch = &mut vec![0; archive.scratch_len() as usize];
    assert_eq!(archive.read_at(&mut [0], 0, scratch), Err("the archive needs zstd"));
}

#[test]
fn an_archive_can_be_shared_between_threads() {
    let (archive, mut scratch) = open();
    let read = || archive.read_at(&mut [0], 0, &mut scratch);
    assert_eq!(std::thread::scope(|scope| scope.spawn(read).join().unwrap()), Ok(()));
}

/// Blank lines and comments are free. CI checks that the file is formatted.
#[test]
fn the_decoder_has_at_most_300_lines_of_code() {
    let lines = include_str!("../src/lib.rs").lines().map(str::trim);
    let count = lines.filter(|line| !line.is_empty() && !line.starts_with("//")).count();
    assert!(count <= 300, "it has {count}");
}
