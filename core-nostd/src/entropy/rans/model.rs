//! Frequencies that several streams share. Those decode side by side, which hides the latency of each.

use core::array::from_fn;

use super::Decoder;
use super::search::FewSymbols;
use super::simd::{self, fill_runs};
use super::table::{Error, LANES, MIN_STATE, SLOTS, Table, parse_frequencies};
use crate::Isa;
use crate::bytes::u32_at;
use crate::vectorised::vectorised;

/// A checked table of two symbols or more.
pub(crate) struct Model<'a> {
    isa: Isa,
    table: &'a Table,
    few: Option<FewSymbols>,
}

impl<'a> Model<'a> {
    /// Builds `table` from the frequencies at the front of `bytes`, and takes them off.
    pub(crate) fn take(isa: Isa, bytes: &mut &[u8], table: &'a mut Table) -> Result<Self, Error> {
        let mut few = FewSymbols::new();
        let (slots, mut rank) = (table.as_chunks_mut().0, 0);
        *bytes = vectorised(
            isa,
            #[inline(always)]
            || {
                parse_frequencies(
                    bytes,
                    #[inline(always)]
                    |symbol, first, count| {
                        fill_runs::<8>(
                            &mut slots[first..],
                            count,
                            ((count % SLOTS) as u32) << 20 | symbol,
                        );
                        few.set(rank, symbol, first, count);
                        rank += 1;
                    },
                )
            },
        )?;
        Error::Frequencies.unless(rank > 1)?;
        Ok(Self { isa, table, few: (rank <= FewSymbols::MOST).then_some(few) })
    }

    /// Decodes `streams`, each of which is its stored states and words, and the place for all its bytes.
    /// A kernel that has time to spare calls `meanwhile` after every few groups, with the number of their bytes.
    pub(crate) fn decode<const N: usize>(
        &self,
        streams: [Stream<'_>; N],
        meanwhile: impl FnMut(usize),
    ) -> Result<(), Error> {
        let &Self { isa, table, .. } = self;
        let mut decoders: [_; N] = from_fn(|i| {
            let Stream { states, words, out } = &streams[i];
            let states = from_fn(|lane| u32_at(*states, 4 * lane));
            let (only_symbol, done, prefetch) = Default::default();
            Decoder { isa, only_symbol, table, states, words, done, len: out.len(), prefetch }
        });
        let is_sound = |decoder: &Decoder<'_>| decoder.states.iter().all(|&x| x >= MIN_STATE);
        Error::InitialState.unless(decoders.iter().all(is_sound))?;
        let mut outs = streams.map(|stream| stream.out);
        if let Some(few) = &self.few {
            few.read(isa, &mut decoders, &mut outs, meanwhile);
        }
        for (pair, outs) in decoders.as_chunks_mut().0.iter_mut().zip(outs.as_chunks_mut().0) {
            let ([a, b], [out_a, out_b]): (&mut [Decoder<'_>; 2], &mut [&mut [u8]; 2]) =
                (pair, outs);
            let (states, words) = ([&mut a.states, &mut b.states], [&mut a.words, &mut b.words]);
            let outs = [&mut out_a[a.done..], &mut out_b[b.done..]];
            let count = simd::read_pairs(isa, [table; 2], states, words, outs);
            (a.done, b.done) = (a.done + count, b.done + count);
        }
        decoders.iter_mut().zip(outs).try_for_each(|(decoder, out)| {
            decoder.read(&mut out[decoder.done..])?;
            decoder.finish()
        })
    }
}

/// What one set of states decodes.
pub(crate) struct Stream<'a> {
    pub(crate) states: &'a [u8; 4 * LANES],
    pub(crate) words: &'a [[u8; 2]],
    pub(crate) out: &'a mut [u8],
}
