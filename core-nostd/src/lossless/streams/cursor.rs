//! Decodes the chunks of the open profile a few bytes at a time, straight from the source.
//!
//! Neither a stored nor a decoded chunk is ever held, and rANS needs no lookup table, so all four
//! streams take 5 KiB. It is several times slower. It checks only what it must to stay in bounds, so it
//! is for archives whose block checksums judge the result.

use super::alphabet::{BASES, LOWER_CASE};
use super::chunk::{MODE_OPEN_DNA, MODE_PIECE};
use super::dna::{PACK_HEAD_LEN, piece_sizes};
use super::piece::{PIECE_RANS, PIECE_RAW};
use super::stream::{Chunk, Coding, LIT};
use crate::entropy::leb;
use crate::entropy::rans::compact;
use crate::lossless::Rule;
use crate::{Fault, Source};

/// The stored bytes of a piece that are fetched at a time.
const FETCH_LEN: usize = 128;
const PIECE_LEN: usize = FETCH_LEN + compact::MEMORY_LEN;
/// A DNA pack has four pieces, and each token stream one.
const PIECES: usize = 7;
/// The memory that the cursors keep their buffers and tables in.
pub(crate) const MEMORY_LEN: usize = PIECES * PIECE_LEN;

/// The pieces of a DNA pack. Any other chunk has only the first.
const PACKED: usize = 0;
const RUNS: usize = 1;
const GAPS: usize = 2;
const VALUES: usize = 3;

/// Where each stream stands.
#[derive(Default)]
pub(crate) struct Cursors {
    chunks: [Option<ChunkCursor>; 4],
    pieces: [PieceCursor; PIECES],
}

impl Cursors {
    /// Fills `out` from byte `skip` of a `chunk` of stream `which`.
    ///
    /// `memory` has `MEMORY_LEN` bytes, as the last call left them.
    pub(super) fn read(
        &mut self,
        which: usize,
        chunk: &Chunk,
        skip: usize,
        source: Source<'_>,
        memory: &mut [u8],
        out: &mut [u8],
    ) -> Result<(), Fault> {
        let first = if which == LIT { 0 } else { VALUES + which };
        let pieces = &mut Pieces {
            source,
            cursors: &mut self.pieces[first..],
            memory: &mut memory[first * PIECE_LEN..],
        };
        // After a failure there is no cursor, and the next read begins the chunk again.
        let mut cursor = match self.chunks[which].take() {
            Some(cursor) if cursor.index == chunk.index && cursor.position <= skip => cursor,
            _ => ChunkCursor::open(chunk, pieces)?,
        };
        if cursor.pack.is_none() && pieces.cursors[PACKED].seek_raw(skip - cursor.position) {
            cursor.position = skip;
        }
        while cursor.position < skip {
            cursor.next(pieces)?;
        }
        for byte in out {
            *byte = cursor.next(pieces)?;
        }
        self.chunks[which] = Some(cursor);
        Ok(())
    }
}

struct ChunkCursor {
    index: u64,
    /// The bytes that it has given.
    position: usize,
    pack: Option<PackCursor>,
}

/// What a DNA pack has said about the letters ahead.
struct PackCursor {
    /// The current byte of bases.
    codes: u8,
    /// The case bit of the current run, and the letters that are left of it.
    case: u8,
    run: u32,
    /// The position of the next exception, if there is one.
    exception: Option<u64>,
}

impl ChunkCursor {
    fn open(chunk: &Chunk, pieces: &mut Pieces<'_>) -> Result<Self, Fault> {
        let (start, end, len) = (chunk.offset, chunk.offset + chunk.stored, chunk.len as usize);
        let mut cursor = Self { index: chunk.index, position: 0, pack: None };
        let mut front = [0; 1 + PACK_HEAD_LEN];
        if chunk.coding == Coding::Tagged {
            pieces.source.copy(start, &mut front)?;
        }
        match (chunk.coding, front) {
            (Coding::Raw, _) => pieces.open_body(PACKED, false, start, end, len)?,
            (Coding::Rans, _) => pieces.open_body(PACKED, true, start, end, len)?,
            (Coding::Tagged, [MODE_PIECE, ..]) => pieces.open(PACKED, start + 1, end, len)?,
            (Coding::Tagged, [MODE_OPEN_DNA, head @ ..]) => {
                let mut at = start + front.len() as u64;
                let sizes = piece_sizes(&head, end.checked_sub(at).ok_or(Rule::O1)?, len)?;
                for (piece, &(stored, decoded)) in sizes.iter().enumerate() {
                    pieces.open(piece, at, at + stored as u64, decoded)?;
                    at += stored as u64;
                }
                let exception = pieces.next_exception(0)?;
                // The first run is of upper case, and flips this.
                cursor.pack = Some(PackCursor { codes: 0, case: LOWER_CASE, run: 0, exception });
            }
            // The trailer says that there is no frame, so this only looks like one.
            (Coding::Tagged | Coding::Zstd, _) => return Err(Rule::Z2.into()),
        }
        Ok(cursor)
    }

    fn next(&mut self, pieces: &mut Pieces<'_>) -> Result<u8, Fault> {
        let position = self.position;
        self.position += 1;
        let Some(pack) = &mut self.pack else { return pieces.next(PACKED, Rule::P1) };
        if position.is_multiple_of(4) {
            pack.codes = pieces.next(PACKED, Rule::P1)?;
        }
        pack.codes = pack.codes.rotate_left(2);
        while pack.run == 0 {
            (pack.run, pack.case) = (pieces.number(RUNS, Rule::O2)?, pack.case ^ LOWER_CASE);
        }
        pack.run -= 1;
        if pack.exception != Some(position as u64) {
            return Ok(BASES[usize::from(pack.codes & 3)] | pack.case);
        }
        pack.exception = pieces.next_exception(position as u64)?;
        pieces.next(VALUES, Rule::O3)
    }
}

#[derive(Clone, Copy, Default)]
struct PieceCursor {
    /// The stored bytes that are yet to be fetched.
    at: u64,
    end: u64,
    /// The fetched bytes that are yet to be used. They end where the buffer does.
    fetched: usize,
    /// The decoded bytes that it has given, and that it has.
    position: usize,
    len: usize,
    is_rans: bool,
}

impl PieceCursor {
    /// Passes over `count` bytes without fetching them, if they are raw and that saves anything.
    fn seek_raw(&mut self, count: usize) -> bool {
        let saves = !self.is_rans && count > self.fetched;
        if saves {
            self.at += (count - self.fetched) as u64;
            (self.fetched, self.position) = (0, self.position + count);
        }
        saves
    }

    fn next_stored(&mut self, source: Source<'_>, buffer: &mut [u8]) -> Result<u8, Fault> {
        if self.fetched == 0 {
            // The size of a raw piece is checked, so only a rANS body can run out.
            Rule::R3.require(self.at < self.end)?;
            self.fetched = (self.end - self.at).min(FETCH_LEN as u64) as usize;
            source.copy(self.at, &mut buffer[FETCH_LEN - self.fetched..])?;
            self.at += self.fetched as u64;
        }
        self.fetched -= 1;
        Ok(buffer[FETCH_LEN - 1 - self.fetched])
    }
}

/// The pieces of one chunk.
struct Pieces<'a> {
    source: Source<'a>,
    cursors: &'a mut [PieceCursor],
    memory: &'a mut [u8],
}

impl Pieces<'_> {
    fn get(&mut self, piece: usize) -> (&mut PieceCursor, &mut [u8], compact::Decoder<'_>) {
        let (buffer, tables) =
            self.memory[piece * PIECE_LEN..][..PIECE_LEN].split_at_mut(FETCH_LEN);
        (&mut self.cursors[piece], buffer, compact::Decoder::within(tables))
    }

    /// Begins the piece that is stored at `start..end` and decodes to `len` bytes.
    fn open(&mut self, piece: usize, start: u64, end: u64, len: usize) -> Result<(), Fault> {
        Rule::P1.require((start == end) == (len == 0))?;
        if len == 0 {
            return self.open_body(piece, false, start, end, 0);
        }
        let mut kind = [0];
        self.source.copy(start, &mut kind)?;
        Rule::P1.require(kind == [PIECE_RAW] || kind == [PIECE_RANS])?;
        self.open_body(piece, kind == [PIECE_RANS], start + 1, end, len)
    }

    /// The same for a piece without its first byte.
    fn open_body(
        &mut self,
        piece: usize,
        is_rans: bool,
        mut at: u64,
        end: u64,
        len: usize,
    ) -> Result<(), Fault> {
        let source = self.source;
        let (cursor, _, mut rans) = self.get(piece);
        if is_rans {
            let mut buf = [0; compact::MAX_TABLES_LEN];
            let front = source.get(at, (end - at).min(buf.len() as u64) as usize, &mut buf)?;
            at += rans.start(front, end - at).map_err(Rule::from)? as u64;
        } else {
            Rule::P1.require(end - at == len as u64)?;
        }
        *cursor = PieceCursor { at, end, fetched: 0, position: 0, len, is_rans };
        Ok(())
    }

    /// The next decoded byte of a piece. If there is none, `rule` is broken.
    fn next(&mut self, piece: usize, rule: Rule) -> Result<u8, Fault> {
        let source = self.source;
        let (cursor, buffer, mut rans) = self.get(piece);
        let PieceCursor { position, len, is_rans, .. } = *cursor;
        rule.require(position < len)?;
        cursor.position += 1;
        let mut stored = || cursor.next_stored(source, buffer);
        if is_rans {
            rans.next(position, || Ok(u16::from_le_bytes([stored()?, stored()?])))
        } else {
            stored()
        }
    }

    /// The next LEB of a piece.
    fn number(&mut self, piece: usize, rule: Rule) -> Result<u32, Fault> {
        let mut number = leb::Decoder::default();
        loop {
            if let Some(value) = number.push(self.next(piece, rule)?).map_err(|_| rule)? {
                return Ok(value);
            }
        }
    }

    /// The position of the exception after the one at `last`, if there is another.
    fn next_exception(&mut self, last: u64) -> Result<Option<u64>, Fault> {
        let PieceCursor { position, len, .. } = self.cursors[GAPS];
        (position < len).then(|| Ok(last + u64::from(self.number(GAPS, Rule::O3)?))).transpose()
    }
}
