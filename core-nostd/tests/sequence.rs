//! Named sequences as firmware reads them: in fixed buffers, with no allocator.

#![cfg(feature = "sequence")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use apexz_core::lossless::Decoder;
use apexz_core::sequence::{Format, Sequences};
use apexz_core::{Error, Result};

macro_rules! fixture {
    ($name:literal) => {
        include_bytes!(concat!("../../spec/fixtures/", $name, ".aet")).as_slice()
    };
}

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: both calls go to `System` with their arguments unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: `System` asks of `layout` what this trait asks of our caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got `pointer` from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

type Flash<'a> = Decoder<&'a [u8], &'a mut [u8]>;

/// Runs `work` on `file` with a buffer of `buffer_len`, and checks that nothing was allocated.
fn with_sequences<T>(
    file: &[u8],
    buffer_len: usize,
    work: impl FnOnce(Option<Sequences<Flash>>) -> Result<T>,
) -> Result<T> {
    let before = ALLOCATIONS.get();
    let (mut scratch, mut buffer) = ([0; 64 << 10], [0; 16 << 10]);
    let mut decoder = Decoder::open(file)?.with_scratch(&mut scratch[..]);
    let result = work(Sequences::open(&mut decoder, &mut buffer[..buffer_len])?);
    assert_eq!(ALLOCATIONS.get(), before);
    result
}

fn eight_bases(file: &[u8], buffer_len: usize, name: &str) -> Result<[u8; 8]> {
    with_sequences(file, buffer_len, |sequences| {
        let (mut sequences, mut bases) = (sequences.unwrap(), [0; 8]);
        let record = sequences.find(name.as_bytes())?.unwrap();
        sequences.bases(&record, 30_000, &mut bases)?;
        Ok(bases)
    })
}

#[test]
fn long_records_are_read_by_arithmetic_and_by_marks() {
    let files = [fixture!("sequences/fasta_even_lines"), fixture!("sequences/fasta_marks")];
    for (file, name) in files.into_iter().zip(["even", "uneven"]) {
        assert_eq!(eight_bases(file, 8 << 10, name), Ok(*b"TACGAGTC"));
    }
}

#[test]
fn a_read_is_found_with_its_scores() {
    let read = with_sequences(fixture!("sequences/fastq_runs"), 8 << 10, |sequences| {
        let mut sequences = sequences.unwrap();
        assert_eq!((sequences.format(), sequences.count()), (Format::Fastq, 13));
        assert_eq!(sequences.find(b"r")?, None);
        let (record, mut bases, mut scores) = (sequences.find(b"r11")?.unwrap(), [0; 4], [0; 4]);
        sequences.bases(&record, 1, &mut bases)?;
        sequences.qualities(&record, 1, &mut scores)?;
        let past_the_end = sequences.bases(&record, 2, &mut [0; 4]).map_err(Error::from);
        assert_eq!(past_the_end, Err(Error::OutOfRange { offset: 2, len: 4, size: 5 }));
        Ok((record.number(), bases, scores))
    });
    assert_eq!(read, Ok((12, *b"CGTN", *b"I#11")));
}

#[test]
fn a_short_buffer_is_told_a_length_that_helps() {
    let mut len = 0;
    loop {
        match eight_bases(fixture!("sequences/fasta_marks"), len, "uneven") {
            Err(Error::ScratchSize { needed, .. }) if needed > len as u64 => len = needed as usize,
            result => return assert!(len > 0 && result == Ok(*b"TACGAGTC"), "{len}: {result:?}"),
        }
    }
}

#[test]
fn a_damaged_index_is_refused_and_a_missing_one_is_no_error() {
    let refused = eight_bases(fixture!("sequences/bad/Q1_check_bits"), 8 << 10, "any");
    assert_eq!(refused.unwrap_err().rule(), Some("Q1"));
    let is_stored = with_sequences(fixture!("acepx2/open_text_trailer"), 0, |s| Ok(s.is_some()));
    assert_eq!(is_stored, Ok(false));
}
