//! What goes wrong around a compression: the input changes, the caller stops it, a value misleads.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use apexz::float::{self, Array, Bound, ElementType, Input, Shape};
use apexz::io::InputFile;
use apexz::lossless::{self, Archive, Options};
use apexz::low_level::float::npy;
use apexz::{Error, ReadAt, ReadOptions};

/// Storage that calls `on_read` before each read.
struct Watched<R, F>(R, F);

impl<R: ReadAt, F: Fn() + Send + Sync> ReadAt for Watched<R, F> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1();
        self.0.read_exact_at(buf, offset)
    }
}

#[test]
fn floats_that_change_while_they_are_read_give_no_output() {
    let changes: [fn(&File) -> io::Result<()>; 3] = [
        |mut file| file.write_all(&[0; 4]),
        |file| file.set_len(40),
        |file| file.set_modified(std::time::UNIX_EPOCH),
    ];
    for change in changes {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&[0; 4000]).unwrap();
        let input = InputFile::open(file.path()).unwrap();
        let storage = Watched(input, || change(file.as_file()).unwrap());
        let (input, mut out) = (Input::raw(&storage, ElementType::F32).unwrap(), Vec::new());
        let options = float::Options::new(Bound::Absolute(1.0));
        let error = float::compress_to_writer(input, &options, &mut out).unwrap_err();
        assert!(error.to_string().contains("changed while") && out.is_empty(), "{error}");
    }
}

#[test]
fn a_slow_block_is_interrupted_in_its_middle() {
    let text: String = (0..400_000u64).map(|i| format!("{} ", i * i % 99_991)).collect();
    for threads in [1, 2] {
        let asked = Rc::new(Cell::new(0));
        let count = asked.clone();
        let should_stop = move || count.replace(count.get() + 1) == 0;
        let options = Options::new().level(9).threads(threads);
        let result = apexz::interruptible(should_stop, || {
            std::thread::sleep(Duration::from_millis(45));
            lossless::compress(text.as_bytes(), &options)
        });
        assert!(matches!(result, Err(Error::Interrupted)) && asked.get() == 1);
    }
    let result = apexz::interruptible(|| false, || lossless::compress(b"abc", &Options::new()));
    assert_eq!(lossless::decompress(&result.unwrap()).unwrap(), b"abc");
}

#[test]
fn a_huge_size_is_proved_once_and_for_any_request() {
    let (size, options) = (64 << 20, Options::new().level(1).block_size(64 << 10).trailer(false));
    let mut bytes = lossless::compress(&vec![0; size], &options).unwrap();
    bytes.resize(bytes.len() + (1 << 16), 0);
    let reads = AtomicU64::new(0);
    let count = || _ = reads.fetch_add(1, Relaxed);
    let archive = Archive::new(Watched(&bytes, count)).unwrap();
    let reads_for = |len: usize| {
        reads.store(0, Relaxed);
        assert_eq!(archive.checked_len(len as u64).unwrap(), len);
        reads.load(Relaxed)
    };
    assert_eq!([1 << 20, size - 1, size].map(|len| reads_for(len) > 0), [false, true, false]);

    // The slice of commands of a block in the middle now starts with a later block's.
    let at = 68 + 64 * 500 + 24;
    bytes[at] ^= 1;
    assert!(Archive::new(&bytes).unwrap().checked_len(size as u64 - 1).unwrap_err().is_damage());
}

#[test]
fn a_memory_limit_that_is_set_holds_for_floats() {
    let file = float::compress(&vec![0f32; 1000], &float::Options::new(Bound::Absolute(1.0)));
    let array = Array::with_options(file.unwrap(), &ReadOptions::new().memory_limit(3999)).unwrap();
    assert_eq!(array.checked_len(999).unwrap(), 999);
    assert!(matches!(array.to_vec::<f32>(), Err(Error::Memory { needed: 4000, .. })));
}

#[test]
fn verify_refuses_a_bad_chunk_that_no_block_uses() {
    let archive = Archive::new(&include_bytes!("data/unused_bad_chunk.aet")[..]).unwrap();
    archive.decompress().unwrap();
    assert!(matches!(archive.verify(), Err(Error::Decode(cause)) if cause.rule() == Some("R1")));
}

#[test]
fn only_a_marker_that_stands_apart_is_suspected() {
    let suspect = |values: &[f32], options: float::Options| {
        let summary = float::compress_with_summary(values, &options).unwrap().1;
        summary.suspected_fill.map(|fill| (fill.value, fill.bound_without))
    };
    let relative = float::Options::new(Bound::Relative(0.25));
    assert_eq!(suspect(&[1000.0, 1008.0, -999.0], relative), Some((-999.0, 2.0)));
    assert_eq!(suspect(&[1.0, f32::NAN, 5.0, 1e20], relative), Some((1e20, 1.0)));
    assert_eq!(suspect(&[1.0, 5.0, 9.96921e36], relative.fill(9.97e36)), Some((9.96921e36, 1.0)));
    assert_eq!(suspect(&[-1e34, 1.0, 5.0, 2e34], relative), Some((2e34, 1.0)));
    assert_eq!(suspect(&[-1e34, 1.0, 5.0, 2e34], relative.fill(2e34)), Some((-1e34, 1.0)));
    assert_eq!(suspect(&[1.0, 5.0, 1e20], relative.fill(1e20)), None);
    assert_eq!(suspect(&[1.0, 5.0, 1e20], float::Options::new(Bound::Absolute(1.0))), None);
    assert_eq!(suspect(&[0.0, 9998.0, 9999.0], relative), None);
    assert_eq!(suspect(&[1e33, 2e33, 3e33, 4e33], relative), None);
    assert_eq!(suspect(&[1e20, 1e20], relative), None);
}

#[test]
fn npy_types_may_be_spelt_in_any_of_numpys_ways() {
    let header = npy::header(ElementType::F32, &Shape::new(&[2]).unwrap(), false);
    for (descr, expected) in
        [("=f4", 4), ("f4", 4), ("float32", 4), ("|f4", 4), ("<d", 8), ("float", 8)]
    {
        let text = String::from_utf8_lossy(&header[10..]).replace("<f4", descr);
        let len = (text.len() as u16).to_le_bytes();
        let file = [&header[..8], &len, text.as_bytes(), &vec![0; 2 * expected]].concat();
        assert_eq!(Input::npy(&file).unwrap().element().size(), expected, "{descr}");
    }
}
