//! Plain archives of version 2, for the cases to change in one place.

use super::{File, join};
use crate::Task;
use crate::bytes::{ints, leb};
use crate::lossless::parts::{RAW, header, literal_stream, token_stream};

/// The places of the four streams, and their names.
pub(super) const LIT: usize = 0;
pub(super) const OFF: usize = 1;
pub(super) const LEN: usize = 2;
pub(super) const CMD: usize = 3;
pub(super) const STREAMS: [(usize, &str); 4] =
    [(LIT, "lit"), (OFF, "off"), (LEN, "len"), (CMD, "cmd")];

/// The smallest literal chunk.
pub(super) const CHUNK: usize = 65536;

/// Twelve bytes, and the slices of a block that takes something from each stream to make them.
pub(super) const TEXT: &[u8] = b"abcdabcdabcd";
pub(super) const SLICES: [&[u8]; 4] = [b"abcd", &[4], &[2], &[0x03, 0xFE]];

/// An archive whose blocks have these slices. No chunk is entropy coded.
pub(super) fn archive(original: &[u8], block_size: usize, blocks: &[[&[u8]; 4]]) -> File {
    let (mut streams, mut table): ([Vec<u8>; 4], _) = (Default::default(), Vec::new());
    for slices in blocks {
        table.extend(ints(8, streams.iter().map(Vec::len).chain(slices.map(<[u8]>::len))));
        streams.iter_mut().zip(slices).for_each(|(stream, slice)| stream.extend(*slice));
    }
    let stored = STREAMS.map(|(which, _)| raw_stream(which, &streams[which]));
    let sizes = ints(8, stored.iter().map(Vec::len));
    let bytes = [header(2, original, block_size), sizes, table, stored.concat()].concat();
    File { task: Task::Lossless, bytes, output: original.to_vec() }
}

pub(super) fn empty() -> File {
    archive(b"", 4096, &[])
}

pub(super) fn one_block() -> File {
    archive(TEXT, TEXT.len(), &[SLICES])
}

pub(super) fn two_blocks() -> File {
    archive(&TEXT.repeat(2), TEXT.len(), &[SLICES; 2])
}

/// One block that takes all of `text` from the literal stream.
pub(super) fn literals(text: &[u8]) -> File {
    let commands: Vec<u8> = text.chunks(128).map(|run| (run.len() - 1) as u8).collect();
    archive(text, text.len(), &[[text, &[], &[], &commands]])
}

/// The same, with `body` as the one chunk of layout 7: a mode byte and what it announces.
pub(super) fn in_mode(text: &[u8], mode: u8, body: &[u8]) -> File {
    literals(text).with_stream(LIT, &literal_stream(7, text.len(), CHUNK, &[join(&[mode], body)]))
}

/// One block of `len` times the letter A, which takes one literal.
pub(super) fn run(len: usize) -> File {
    archive(&vec![b'A'; len], len, &[[b"A", &[1], &leb(len - 7, 1), &[0x00, 0xFE]]])
}

/// A stream with `data` as it is. Without data it is stored in no bytes.
pub(super) fn raw_stream(which: usize, data: &[u8]) -> Vec<u8> {
    let chunks = data.chunks(CHUNK);
    match which {
        _ if data.is_empty() => Vec::new(),
        LIT => literal_stream(
            7,
            data.len(),
            CHUNK,
            &chunks.map(|chunk| join(&[3, 0], chunk)).collect::<Vec<_>>(),
        ),
        _ => token_stream(
            data.len(),
            CHUNK / 4096,
            &chunks.map(|chunk| (RAW, chunk.to_vec())).collect::<Vec<_>>(),
        ),
    }
}

pub(super) const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

/// A zstd frame with these bytes between its magic and its one block, which holds `data` as it is.
pub(super) fn frame_with(fields: &[u8], data: &[u8]) -> Vec<u8> {
    [&ZSTD_MAGIC, fields, &ints(3, [data.len() << 3 | 1]), data].concat()
}

/// One with a window of 2 MiB, and no content size or checksum.
pub(super) fn frame(data: &[u8]) -> Vec<u8> {
    frame_with(&[0, 0x58], data)
}

/// Where the header has the stored size of a stream.
pub(super) fn size_field(which: usize) -> usize {
    36 + 8 * which
}

/// Where the block table has the start of a slice. Its length is 32 bytes on.
pub(super) fn start_field(block: usize, which: usize) -> usize {
    68 + 64 * block + 8 * which
}

impl File {
    /// Where a stored stream starts.
    pub(super) fn stream_at(&self, which: usize) -> usize {
        let before: usize = (0..which).map(|other| self.get(size_field(other), 8)).sum();
        start_field(self.get(24, 4), 0) + before
    }

    /// With `stored` in the place of a stored stream.
    pub(super) fn with_stream(&self, which: usize, stored: &[u8]) -> Self {
        let (front, back) =
            (&self.bytes[..self.stream_at(which)], &self.bytes[self.stream_at(which + 1)..]);
        self.with_bytes([front, stored, back].concat()).put(size_field(which), 8, stored.len())
    }

    /// With the last `count` bytes of a stream given to the next one, which was empty and still is.
    /// No byte moves, so a decoder that reads past the stream's end finds what it needs.
    pub(super) fn with_stream_cut(&self, which: usize, count: usize) -> Self {
        assert!(count < 8 && self.get(size_field(which + 1), 8) == 0);
        self.add(size_field(which), 8, -(count as isize)).put(size_field(which + 1), 8, count)
    }
}
