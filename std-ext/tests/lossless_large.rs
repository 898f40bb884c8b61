//! Inputs past 4 GiB: positions, the limit on literal chunks, and memory. Run with `--ignored`.

mod common;
mod heap;

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use apexz::ReadAt;
use apexz::lossless::{Archive, Options, ReadOptions, compress_stream};
use apexz::low_level::lossless::ArchiveExt;
use rand::Rng;

/// One FASTA record of any length: a header, then the same random lines over and over. They are
/// further apart than a block is long, so all of it stays literal.
struct Genome {
    lines: Vec<u8>,
    at: u64,
}

const HEADER: &[u8] = b">chr1\n";

impl Genome {
    fn at(at: u64) -> Self {
        let mut rng = common::rng(6);
        let letter = |i| if i % 61 == 60 { b'\n' } else { b"ACGT"[rng.random_range(0..4)] };
        Self { lines: (0..61 * 50_021).map(letter).collect(), at }
    }

    fn next_bytes(&self) -> &[u8] {
        match self.at.checked_sub(HEADER.len() as u64) {
            None => &HEADER[self.at as usize..],
            Some(at) => &self.lines[(at % self.lines.len() as u64) as usize..],
        }
    }
}

impl Read for Genome {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.next_bytes().read(out)?;
        self.at += count as u64;
        Ok(count)
    }
}

/// Writing to it compares.
impl Write for Genome {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.next_bytes().len());
        assert!(bytes[..count] == self.next_bytes()[..count], "other bytes after {}", self.at);
        self.at += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A file that counts its reads and their bytes.
struct Metered(File, AtomicUsize, AtomicUsize);

impl ReadAt for Metered {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.fetch_add(1, Relaxed);
        self.2.fetch_add(buf.len(), Relaxed);
        self.0.read_exact_at(buf, offset)
    }
}

#[test]
#[ignore = "takes 3 GB of temporary files and most of a minute"]
fn five_gibibytes_through_a_pipe() {
    const SIZE: u64 = 5 << 30;
    let mut file = tempfile::tempfile().unwrap();
    let summary =
        compress_stream(Genome::at(0).take(SIZE), &mut file, &Options::new().threads(2)).unwrap();
    assert_eq!(summary.original_size, SIZE);

    let archive = Archive::with_options(&file, &ReadOptions::new().threads(2)).unwrap();
    let literals = archive.layout().unwrap().streams()[0];
    assert!(literals.len() > 65535 << 16 && literals.chunks() <= 65535, "{literals:?}");
    let mut original = Genome::at(0);
    archive.decompress_to(&mut original).unwrap();
    assert_eq!(original.at, SIZE);
    let peak = heap::take_peak();
    assert!(peak < (256 + 2 * 64) << 20, "{peak} bytes of heap");

    // Regions that cross borders of blocks and of chunks, and the marks of 2 and 4 GiB.
    let near_4_gib = (0..40).map(|i| (4 << 30) + 15_000 * i);
    for offset in
        [0, (2 << 30) - 100, (4 << 30) - 100, SIZE - (1 << 20)].into_iter().chain(near_4_gib)
    {
        let metered = Metered(file.try_clone().unwrap(), 0.into(), 0.into());
        let mut region = vec![0; 16 << 10];
        Archive::new(&metered).unwrap().read_at(&mut region, offset).unwrap();
        Genome::at(offset).write_all(&region).unwrap();
        let (reads, bytes) = (metered.1.into_inner(), metered.2.into_inner());
        // Opening takes two reads, and each page of 64 blocks at most six.
        let pages = 1 + usize::from(offset >> 20 != (offset + region.len() as u64 - 1) >> 20);
        assert!(
            reads <= 2 + 6 * pages && bytes < 256 << 10,
            "{reads} reads of {bytes} bytes at {offset}"
        );
    }
}
