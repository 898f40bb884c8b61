//! From the tokens of one pass to the contexts of the next (`spec/apz-field.md`, section 6).

mod avx512;

use super::filter::{CONTEXT_TAPS, Choice};
use super::level::Class;
use super::rows::map_rows;
use super::token::activity;
use super::word::{vectorised, widely_vectorised};
use crate::isa::{Isa, dispatch};

/// The activities from the cell on that each tap reads for the first point.
pub(super) type Around<'a> = [&'a [u8]; 2 * CONTEXT_TAPS];

/// Writes the activity of each of the `tokens` of `pass` to `cells`, which start at its first point.
pub(super) fn record(isa: Isa, pass: &Class, tokens: &[i8], cells: &mut [u8]) {
    dispatch!(isa, [avx512]::record(pass, tokens, cells), else vectorised(
        isa,
        #[inline(always)]
        move || record_rows::<32>(pass, tokens, cells),
    ));
}

#[inline(always)]
fn record_rows<const N: usize>(pass: &Class, tokens: &[i8], cells: &mut [u8]) {
    let [padded, compact] = pass.pitches();
    map_rows(
        pass.count,
        ([tokens], compact),
        (cells, padded),
        #[inline(always)]
        |[it]| activities::<N>(it),
    );
}

#[inline(always)]
fn activities<const N: usize>(tokens: [i8; N]) -> [u8; N] {
    let mut out = [0; N];
    for i in 0..N {
        out[i] = activity(tokens[i]);
    }
    out
}

/// Writes the context of each point of `pass` to `out`.
pub(super) fn sum(isa: Isa, pass: &Class, around: Around<'_>, out: &mut [u8]) {
    dispatch!(isa, [avx512]::sum(pass, around, out), else vectorised(
        isa,
        #[inline(always)]
        move || sum_rows::<32>(pass, around, out),
    ));
}

#[inline(always)]
fn sum_rows<const N: usize>(pass: &Class, around: Around<'_>, out: &mut [u8]) {
    let [padded, compact] = pass.pitches();
    map_rows(pass.count, (around, padded), (out, compact), sums::<N>);
}

#[inline(always)]
fn sums<const N: usize>(around: [[u8; N]; 2 * CONTEXT_TAPS]) -> [u8; N] {
    let mut sums = [0u8; N];
    for more in around {
        for i in 0..N {
            sums[i] = sums[i].wrapping_add(more[i]);
        }
    }
    sums
}

impl Choice {
    /// Replaces each of `len` contexts by its table, or by 0 where `exceptions` is not 0.
    pub fn apply(&self, isa: Isa, contexts: &mut [u8], len: usize, exceptions: Option<&[u8]>) {
        let contexts = &mut contexts[..len.next_multiple_of(64)];
        dispatch!(isa, [avx512]::choose(self, contexts), else vectorised(
            isa,
            #[inline(always)]
            || {
                let (long, rest) = contexts.as_chunks_mut::<128>();
                long.iter_mut().for_each(#[inline(always)] |it| *it = self.tables(*it));
                if let Some(last) = rest.first_chunk_mut::<64>() {
                    *last = self.tables(*last);
                }
            },
        ));
        let Some(exceptions) = exceptions else { return };
        widely_vectorised(
            isa,
            #[inline(always)]
            move || {
                for (tables, marks) in
                    contexts.as_chunks_mut::<64>().0.iter_mut().zip(exceptions.as_chunks::<64>().0)
                {
                    let (mut kept, marks) = (*tables, *marks);
                    for i in 0..64 {
                        kept[i] = if marks[i] == 0 { kept[i] } else { 0 };
                    }
                    *tables = kept;
                }
            },
        );
    }

    #[inline(always)]
    fn tables<const N: usize>(&self, contexts: [u8; N]) -> [u8; N] {
        // AVX2 compares only signed bytes, and only for less.
        let (signed, mut tables) = (|it: u8| (it ^ 0x80) as i8, [self.first + self.len as u8; N]);
        for &threshold in &self.thresholds[..self.len] {
            for i in 0..N {
                tables[i] =
                    tables[i].wrapping_sub((signed(contexts[i]) < signed(threshold)).into());
            }
        }
        tables
    }
}
