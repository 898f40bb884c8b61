//! Writes the parts of an archive as `spec/acepx2.md` lays them out. Nothing here checks a rule.

use xxhash_rust::xxh3::xxh3_64;

use crate::bytes::{ints, leb};

/// The bit of a token chunk's entry that says that the body is a rANS body.
pub(crate) const RANS: usize = 1 << 62;
/// The bit that says that the body is the bytes themselves.
pub(crate) const RAW: usize = 1 << 63;

/// The first 36 bytes, which both versions share.
pub(crate) fn header(version: usize, original: &[u8], block_size: usize) -> Vec<u8> {
    let sizes =
        [ints(8, [original.len()]), ints(4, [block_size, original.len().div_ceil(block_size)])];
    [b"ACEPX2\0\0", &ints(4, [version])[..], &sizes.concat(), &xxh3_64(original).to_le_bytes()]
        .concat()
}

/// Version 3 from byte 36, with these stored blocks.
pub(crate) fn fast_body(min_match: usize, blocks: &[Vec<u8>]) -> Vec<u8> {
    let offsets = (0..=blocks.len()).map(|block| blocks[..block].iter().map(Vec::len).sum());
    let payload = blocks.concat();
    [ints(4, [1, min_match]), ints(8, [payload.len(), 0, 0]), ints(8, offsets), payload].concat()
}

/// A token stream of `len` bytes in chunks of 4096 `units`. A chunk is its entry's flags and its body.
pub(crate) fn token_stream(len: usize, units: usize, chunks: &[(usize, Vec<u8>)]) -> Vec<u8> {
    let entries = ints(8, chunks.iter().map(|(flags, body)| flags | body.len()));
    let bodies = chunks.iter().flat_map(|(_, body)| body.clone()).collect();
    [ints(8, [units << 48 | len]), entries, bodies].concat()
}

/// A literal stream of `len` bytes in layout 4, 6 or 7. Layout 4 stores no `chunk_len`.
pub(crate) fn literal_stream(
    layout: usize,
    len: usize,
    chunk_len: usize,
    bodies: &[Vec<u8>],
) -> Vec<u8> {
    let head = [layout << 60 | len].into_iter().chain((layout != 4).then_some(chunk_len));
    [ints(8, head), ints(8, bodies.iter().map(Vec::len)), bodies.concat()].concat()
}

/// A DNA pack of either kind: the numbers of its head, the sizes of its parts, and the parts.
pub(crate) fn pack(head: &[usize], parts: &[Vec<u8>; 4]) -> Vec<u8> {
    [ints(4, head.iter().copied().chain(parts.iter().map(Vec::len))), parts.concat()].concat()
}

/// A rANS body, field by field.
#[derive(Clone)]
pub(crate) struct Rans {
    /// Each symbol that occurs, and its frequency as a LEB.
    pub(crate) table: Vec<(u8, Vec<u8>)>,
    pub(crate) states: [usize; 32],
    pub(crate) words: Vec<usize>,
}

impl Rans {
    /// Codes `data` with these symbols, in rising order, and their frequencies.
    pub(crate) fn new(data: &[u8], frequencies: &[(u8, usize)]) -> Self {
        let (mut slots, mut first) = ([(0, 0); 256], 0);
        for &(symbol, frequency) in frequencies {
            slots[usize::from(symbol)] = (first, frequency);
            first += frequency;
        }
        let (mut states, mut words) = ([65536; 32], Vec::new());
        for (i, &byte) in data.iter().enumerate().rev() {
            let (x, (first, f)) = (&mut states[i % 32], slots[usize::from(byte)]);
            if *x >= f << 20 {
                words.push(*x % 65536);
                *x /= 65536;
            }
            *x = *x / f * 4096 + *x % f + first;
        }
        words.reverse();
        let table = frequencies.iter().map(|&(symbol, f)| (symbol, leb(f, 1)));
        Self { table: table.collect(), states, words }
    }

    /// The body that gives `symbol` any number of times.
    pub(crate) fn run(symbol: u8) -> Self {
        Self::new(&[], &[(symbol, 4096)])
    }

    /// The bitmap and the frequencies of `table`.
    pub(crate) fn table_bytes(table: &[(u8, Vec<u8>)]) -> Vec<u8> {
        let mut bytes = vec![0; 32];
        for (symbol, frequency) in table {
            bytes[usize::from(symbol / 8)] |= 1 << (symbol % 8);
            bytes.extend(frequency);
        }
        bytes
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let table = Self::table_bytes(&self.table);
        [table, ints(4, self.states), ints(4, [self.words.len()]), ints(2, self.words.clone())]
            .concat()
    }
}
