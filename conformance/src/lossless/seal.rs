//! Gives a valid archive a trailer, with page sizes and spare room that our encoder never picks.

use std::ops::Range;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::bytes::{ints, number};
use crate::trailer::{self, Section, sum};

pub(crate) const MARK: &[u8] = b"APEXZ+\xFE\xFF";

/// `archive`, which is valid, ends where its header says, and has this `original`, with a trailer.
pub fn seal(archive: &[u8], original: &[u8], seed: u64) -> Vec<u8> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut file = archive.to_vec();
    for mark in [mark_front, mark_end] {
        if rng.random() {
            file = mark(&file);
        }
    }
    let per_page = [1, 2, 3, 64][rng.random_range(0..4)];
    let sections = sections(&file, original, per_page, [(); 4].map(|()| rng.random_range(0..2)));
    trailer::append(&mut file, 68, sections, rng);
    file
}

/// `archive` with the mark at the end of its literal stream, or of its first block's extensions.
pub(crate) fn mark_front(archive: &[u8]) -> Vec<u8> {
    let int = |at: usize, len: usize| number(&archive[at..at + len]) as usize;
    let blocks = int(24, 4);
    if int(8, 4) == 2 {
        return with_mark(archive, 68 + 64 * blocks + int(36, 8), [(36, 8)]);
    }
    let first = 68 + 8 * (blocks + 1);
    let end = first + 12 + 4 * int(first, 4) + int(first + 4, 4);
    let offsets = (76..first).step_by(8).map(|at| (at, 8));
    with_mark(archive, end, offsets.chain([(44, 8), (first + 4, 4)]))
}

/// `archive` with the mark as its last bytes.
pub(crate) fn mark_end(archive: &[u8]) -> Vec<u8> {
    match archive[8] {
        2 => with_mark(archive, archive.len(), [(60, 8)]),
        _ => [&archive[..archive.len() - MARK.len()], MARK].concat(),
    }
}

/// Inserts the mark at `at`, and adds its length to the `fields` before it: each a place and a width.
fn with_mark(
    archive: &[u8],
    at: usize,
    fields: impl IntoIterator<Item = (usize, usize)>,
) -> Vec<u8> {
    let mut file = [&archive[..at], MARK, &archive[at..]].concat();
    for (at, len) in fields {
        let grown = ints(len, [number(&file[at..at + len]) as usize + MARK.len()]);
        file[at..at + len].copy_from_slice(&grown);
    }
    file
}

/// `LAYT` and `PAGE`, with `per_page` blocks to a page and `spare` entries in each list of chunks.
pub(crate) fn sections(
    archive: &[u8],
    original: &[u8],
    per_page: usize,
    spare: [usize; 4],
) -> Vec<Section> {
    let int = |at: usize, len: usize| number(&archive[at..at + len]) as usize;
    let (is_fast, block_size, blocks) = (int(8, 4) == 3, int(20, 4), int(24, 4));
    let pages = (0..blocks).step_by(per_page).map(|first| first..blocks.min(first + per_page));

    let streams = streams(archive);
    // The chunks of a stream that the slices of a page overlap.
    let overlapped = |which: usize, page: &Range<usize>| {
        let field = |block: usize, field: usize| int(68 + 64 * block + 8 * field, 8);
        let Stream { chunk_len, chunks, .. } = &streams[which];
        if chunks.is_empty() {
            return &chunks[..];
        }
        let from = field(page.start, which);
        let to = field(page.end - 1, which) + field(page.end - 1, 4 + which);
        if from == to { &[] } else { &chunks[from / chunk_len..to.div_ceil(*chunk_len)] }
    };
    let room = [0, 1, 2, 3].map(|which| {
        let most = pages.clone().map(|page| overlapped(which, &page).len()).max();
        most.unwrap_or(0) + if is_fast { 0 } else { spare[which] }
    });

    let mut records = Vec::new();
    for (page, number) in pages.zip(0..) {
        let table = match is_fast {
            true => 68 + 8 * page.start..68 + 8 * (page.end + 1),
            false => 68 + 64 * page.start.saturating_sub(1)..68 + 64 * blocks.min(page.end + 1),
        };
        let mut record = sum(number, &archive[table]).to_le_bytes().to_vec();
        for (block, bytes) in (0..).zip(original.chunks(block_size)).take(page.end).skip(page.start)
        {
            record.extend(sum(block, bytes).to_le_bytes());
        }
        record.resize(8 + 8 * per_page, 0);
        for which in (0..4).filter(|&which| room[which] > 0) {
            let (chunks, end) = (overlapped(which, &page), record.len() + 8 + 4 * room[which]);
            record.extend(ints(8, chunks.first().map(|chunk| chunk.offset)));
            record.extend(ints(4, chunks.iter().map(|chunk| chunk.flags << 30 | chunk.stored)));
            record.resize(end, 0);
        }
        records.extend([&record[..], &sum(number, &record).to_le_bytes()].concat());
    }

    let largest = match is_fast {
        true => (0..blocks).map(|block| int(76 + 8 * block, 8) - int(68 + 8 * block, 8)).max(),
        false => streams.iter().flat_map(|stream| &stream.chunks).map(|chunk| chunk.stored).max(),
    };
    let layout = [
        streams.map(|stream| stream.head).concat(),
        ints(4, room.into_iter().chain([per_page, has_frames(archive).into()])),
        ints(8, [largest.unwrap_or(0)]),
    ];
    vec![(*b"LAYT", layout.concat()), (*b"PAGE", records)]
}

/// Whether `file` opens, and any of its chunks holds a zstd frame.
pub(crate) fn has_frames(file: &[u8]) -> bool {
    let is_framed = |stream: &Stream, chunk: &Chunk| match stream.layout {
        7 => !matches!(file[chunk.offset], 2 | 3),
        _ => chunk.flags == 0,
    };
    apexz_minimal::Archive::open(file, None).is_ok()
        && streams(file)
            .iter()
            .any(|stream| stream.chunks.iter().any(|chunk| is_framed(stream, chunk)))
}

/// The streams of an archive whose tables are sound. In version 3 they are empty.
fn streams(archive: &[u8]) -> [Stream; 4] {
    let mut start = 68 + 64 * number(&archive[24..28]) as usize;
    [0, 1, 2, 3].map(|which| {
        let stored =
            if archive[8] == 3 { 0 } else { number(&archive[36 + 8 * which..][..8]) as usize };
        start += stored;
        Stream::parse(archive, start - stored..start, which == 0)
    })
}

struct Chunk {
    offset: usize,
    /// Bits 62 and 63 of its entry.
    flags: usize,
    stored: usize,
}

#[derive(Default)]
struct Stream {
    head: [u8; 16],
    layout: u64,
    chunk_len: usize,
    chunks: Vec<Chunk>,
}

impl Stream {
    fn parse(file: &[u8], stored: Range<usize>, is_literals: bool) -> Self {
        if stored.len() < 8 {
            return Self::default();
        }
        let word = |i: usize| number(&file[stored.start + 8 * i..][..8]);
        let low = |word: u64| (word % (1 << 48)) as usize;
        let (layout, len) = (if is_literals { word(0) >> 60 } else { 0 }, low(word(0)));
        let (head_words, chunk_len) = match (layout, word(0) >> 48) {
            (0, 0) => (1, 512 << 10),
            (0, units) => (1, 4096 * units as usize),
            (4, _) => (1, len.div_ceil(4).max(1)),
            _ => (2, word(1) as usize),
        };
        let count = len.div_ceil(chunk_len);
        let mut offset = stored.start + 8 * (head_words + if layout == 4 { 4 } else { count });
        let chunk = |i: usize| {
            let (entry, len) = (word(head_words + i), chunk_len.min(len - i * chunk_len));
            let stored = if entry >> 63 == 1 { len } else { low(entry) };
            offset += stored;
            Chunk { offset: offset - stored, flags: (entry >> 62) as usize, stored }
        };
        let mut head = [0; 16];
        head[..8 * head_words].copy_from_slice(&file[stored.start..][..8 * head_words]);
        Self { head, layout, chunk_len, chunks: (0..count).map(chunk).collect() }
    }
}
