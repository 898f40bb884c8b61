//! Collects what the tokens of a tile are coded as: symbols, flags for the runs, and extra bits.

use apexz_core::low_level::dense::field::{
    Coding, ESCAPE, ESCAPE_WIDTH_BITS, ExtraFields, LANE_COUNTS, RUN, Table, Word, extra_bits,
    find_large, has_large, widely_vectorised,
};
use apexz_core::low_level::rans::LANES;

use super::pass::Pass;
use super::rans;
use crate::Isa;
use crate::entropy::{BitWriter, push_leb};

/// The most tokens other than 0 that a tile with no lanes, 8 and 16 has. Each state costs about three
/// bytes, and only a tile with many tokens needs the speed.
pub const LANE_LIMITS: [usize; 3] = [0, 512, 2048];

/// For each table and token, its first slot in the high half and its frequency in the low, or 0.
pub(crate) struct Symbols(Box<[u32; 16 << 8]>);

impl Symbols {
    pub(crate) fn new(coding: &Coding) -> Self {
        let mut all = Box::new([0; _]);
        let tables = [&Table::CERTAIN].into_iter().chain(&coding.tables[..coding.table_count]);
        for (number, table) in (0..).zip(tables) {
            for (token, first, count) in table.symbols() {
                all[usize::from(Self::place(number, token))] = first << 16 | count;
            }
        }
        Self(all)
    }

    #[inline(always)]
    fn place(table: u8, token: i8) -> u16 {
        u16::from(table % 16) << 8 | u16::from(token as u8)
    }
}

/// The coded residuals of a tile, as they grow.
#[derive(Default)]
pub(super) struct Streams {
    /// Those of the runs that are not all 0. Each run is padded to whole rounds.
    symbols: Vec<u32>,
    flags: Vec<bool>,
    /// The extra bits, as numbers and their widths.
    extra: Vec<(u64, u32)>,
    nonzero: usize,
    words: Vec<[u8; 2]>,
}

impl Streams {
    pub(super) fn clear(&mut self) {
        self.symbols.clear();
        self.flags.clear();
        self.extra.clear();
        self.nonzero = 0;
    }

    /// Adds a pass of `len` points, whose contexts have become tables. A token that its table lacks
    /// becomes an escape.
    pub(super) fn push<W: Word>(
        &mut self,
        isa: Isa,
        symbols: &Symbols,
        pass: &mut Pass<'_, W>,
        len: usize,
    ) {
        let padded = len.next_multiple_of(LANES);
        pass.contexts[len..padded].fill(0);
        let runs = pass.tokens[..padded].chunks_mut(RUN).zip(pass.contexts.chunks(RUN));
        widely_vectorised(
            isa,
            #[inline(always)]
            || {
                for ((tokens, tables), residuals) in runs.zip(pass.residuals.chunks(RUN)) {
                    let mut nonzero = 0u16;
                    for &token in &*tokens {
                        nonzero = nonzero.wrapping_add((token != 0).into());
                    }
                    self.flags.push(nonzero > 0);
                    if nonzero > 0 {
                        self.nonzero += usize::from(nonzero);
                        self.push_symbols(symbols, tables, tokens);
                        let rounds = tokens.as_chunks().0.iter().zip(residuals.as_chunks().0);
                        for (tokens, residuals) in rounds {
                            self.push_extra(tokens, residuals);
                        }
                    }
                }
            },
        );
    }

    /// Adds the symbols of a run.
    #[inline(always)]
    fn push_symbols(&mut self, symbols: &Symbols, tables: &[u8], tokens: &mut [i8]) {
        let (mut places, start) = ([0; RUN], self.symbols.len());
        for (place, (&table, &token)) in places.iter_mut().zip(tables.iter().zip(&*tokens)) {
            *place = Symbols::place(table, token);
        }
        let symbol = |place: u16| symbols.0[usize::from(place) % symbols.0.len()];
        self.symbols.extend(places[..tokens.len()].iter().map(|&place| symbol(place)));
        let (found, mut least) = (&mut self.symbols[start..], u32::MAX);
        for &symbol in &*found {
            least = least.min(symbol);
        }
        if least == 0 {
            for (i, found) in found.iter_mut().enumerate().filter(|it| *it.1 == 0) {
                (tokens[i], *found) = (ESCAPE, symbol(Symbols::place(tables[i], ESCAPE)));
            }
        }
    }

    /// Adds the extra bits of a round.
    #[inline(always)]
    fn push_extra<W: Word>(&mut self, tokens: &[i8; LANES], residuals: &[W; LANES]) {
        if !has_large(tokens) {
            return;
        }
        if let Some(ExtraFields { widths, starts, lens }) = ExtraFields::of(tokens) {
            let mut fields = [0; LANES];
            for i in 0..LANES {
                fields[i] = residuals[i].get().unsigned_abs() as u32
                    & !u32::MAX.wrapping_shl(widths[i].into());
            }
            let mut words = [(0, 0); 4];
            for (eight, (word, len)) in words.iter_mut().enumerate() {
                for i in 8 * eight..8 * eight + 8 {
                    *word |= u64::from(fields[i]).wrapping_shl(starts[i].into());
                }
                *len = lens[eight];
            }
            return self.extra.extend_from_slice(&words);
        }
        let mut large = find_large(tokens);
        while large != 0 {
            let i = large.trailing_zeros() as usize % LANES;
            let (magnitude, mut width) =
                (residuals[i].get().unsigned_abs(), extra_bits(tokens[i].unsigned_abs()));
            if tokens[i] == ESCAPE {
                width = magnitude.ilog2() + 1;
                let head = width << 1 | u32::from(residuals[i].get() < 0);
                self.extra.push((head.into(), 1 + ESCAPE_WIDTH_BITS));
            }
            self.extra.push((magnitude & ((1 << width) - 1), width));
            large &= large - 1;
        }
    }

    /// Appends the streams to `out`, and returns the code for their number of lanes.
    pub(super) fn write(&mut self, isa: Isa, out: &mut Vec<u8>) -> u8 {
        let code = LANE_LIMITS.iter().filter(|&&most| self.nonzero > most).count();
        if code > 0 {
            let mut bits = BitWriter::new(out);
            self.flags.iter().for_each(|&flag| bits.push(flag.into(), 1));
            bits.finish();
            push_leb(out, self.extra.iter().map(|it| it.1).sum::<u32>().div_ceil(8));
            let mut bits = BitWriter::new(out);
            for &(number, width) in &self.extra {
                bits.push(number as u32, width.min(32));
                if width > 32 {
                    bits.push((number >> 32) as u32, width - 32);
                }
            }
            bits.finish();
            rans::encode(isa, &self.symbols, LANE_COUNTS[code], &mut self.words, out);
        }
        code as u8
    }
}
