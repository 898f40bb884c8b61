//! Cuts a block's commands into segments as a parser writes them, and codes their pieces.

use apexz_core::low_level::commands::MAX_LITERALS;
use apexz_core::low_level::dense::bytes::segment::{MAX_DECODED, PLANES};

use crate::Isa;
use crate::entropy::pieces::Pieces;
use crate::entropy::{count, push_leb};
use crate::lz::prices::Prices;
use crate::lz::write::{Commands, Match, Planes, Writer};

/// A segment is cut at this many decoded bytes, which leaves room for a last run's commands and a
/// match.
const FULL: usize = MAX_DECODED - MAX_DECODED / MAX_LITERALS - 16;
/// What rANS must save to be worth decoding, in 1024 of a piece's bytes.
const RANS_PENALTY: usize = 16;

/// A writer that appends a segment to `out` whenever the streams are full.
pub(super) struct Segments<'a> {
    commands: Commands<'a, Planes>,
    coder: &'a mut PieceCoder,
    out: &'a mut Vec<u8>,
    /// Where the open segment starts in the block.
    start: usize,
}

impl<'a> Segments<'a> {
    /// `commands` has empty streams.
    pub(super) fn new(
        commands: Commands<'a, Planes>,
        coder: &'a mut PieceCoder,
        out: &'a mut Vec<u8>,
    ) -> Self {
        Self { commands, coder, out, start: 0 }
    }

    /// Writes the literals up to `end`, and the last segment.
    pub(super) fn finish(mut self, end: usize) {
        self.make_room(end);
        self.close(end - self.anchor());
    }

    /// The bytes that the open segment's pieces decode to.
    #[inline(always)]
    fn held(&self) -> usize {
        let [lit, off, len, cmd] = self.commands.streams();
        lit.len() + off.len() / size_of::<u32>() * PLANES + len.len() + cmd.len()
    }

    /// Closes segments until the literals up to `end` fit in the open one.
    #[inline(always)]
    fn make_room(&mut self, end: usize) {
        while self.held() + (end - self.anchor()) > FULL {
            self.close(FULL.saturating_sub(self.held()));
        }
    }

    /// Ends the open segment, after this many more `literals`.
    #[cold]
    #[inline(never)]
    fn close(&mut self, literals: usize) {
        self.commands.pass(literals);
        let size = self.anchor() - self.start;
        if size > 0 {
            self.coder.append_segment(size, self.commands.streams(), self.out);
        }
        self.commands.restart();
        self.start += size;
    }
}

impl Writer for Segments<'_> {
    const MIN_DISTANCE: usize = Commands::<Planes>::MIN_DISTANCE;
    const HAS_REPEATS: bool = Commands::<Planes>::HAS_REPEATS;

    #[inline(always)]
    fn anchor(&self) -> usize {
        self.commands.anchor()
    }

    #[inline(always)]
    fn repeats(&self) -> [u32; 4] {
        self.commands.repeats()
    }

    #[inline(always)]
    fn push(&mut self, found: Match) {
        self.make_room(found.at);
        self.commands.push(found);
    }

    fn reprice(&mut self, prices: &mut Prices) {
        self.commands.reprice(prices);
    }
}

/// Codes the pieces of one segment after another.
pub(super) struct PieceCoder {
    pieces: Pieces,
    planes: [Vec<u8>; PLANES],
    /// The coded pieces, which wait here until the head has their sizes.
    stored: Vec<u8>,
}

impl PieceCoder {
    pub(super) fn new(isa: Isa) -> Self {
        let pieces = Pieces::new(isa, RANS_PENALTY);
        Self { pieces, planes: Default::default(), stored: Vec::new() }
    }

    /// Appends the segment whose streams make `size` bytes.
    fn append_segment(&mut self, size: usize, streams: &[Vec<u8>; 4], out: &mut Vec<u8>) {
        let [lit, off, len, cmd] = streams.each_ref().map(Vec::as_slice);
        let cmd = if lit.len() == size { &[] } else { cmd };
        let distances = off.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        for (i, plane) in self.planes.iter_mut().enumerate() {
            plane.clear();
            plane.extend(distances.clone().map(|distance| (distance >> (8 * i)) as u8));
        }
        for field in [size, lit.len(), distances.len(), len.len(), cmd.len()] {
            push_leb(out, field as u32);
        }
        let [low, middle, high] = &self.planes;
        self.stored.clear();
        for data in [lit, low, middle, high, len, cmd] {
            let (start, counts) = (self.stored.len(), count(data));
            match *data {
                [first, ..] if counts[usize::from(first)] as usize == data.len() => {
                    self.stored.push(first);
                }
                _ => {
                    let choice = self.pieces.choose(data, &counts);
                    self.pieces.append_body(data, &choice, &mut self.stored);
                }
            }
            push_leb(out, (self.stored.len() - start) as u32);
        }
        out.extend_from_slice(&self.stored);
    }
}
