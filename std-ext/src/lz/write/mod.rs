//! Turns the matches that a parser picks into commands, or into the tokens of `.aet` version 3.

mod commands;
mod distances;
mod flatten;
mod tokens;

pub(crate) use commands::{Commands, remember};
pub(crate) use distances::{Lebs, Planes};
pub(crate) use flatten::Flattener;
pub(crate) use tokens::{TokenBuffers, Tokens};

use super::prices::Prices;

/// Bytes that are a copy of earlier ones in their block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Match {
    /// Where the copy starts.
    pub(crate) at: usize,
    pub(crate) len: usize,
    pub(crate) distance: usize,
}

impl Match {
    #[inline(always)]
    pub(crate) fn end(self) -> usize {
        self.at + self.len
    }
}

/// Writes one block, in one format. What lies between matches is literals.
pub(crate) trait Writer {
    /// The shortest distance that can be written.
    const MIN_DISTANCE: usize;
    /// Whether the format remembers distances.
    const HAS_REPEATS: bool;

    /// Where the last match ended.
    fn anchor(&self) -> usize;

    /// The remembered distances, latest first.
    fn repeats(&self) -> [u32; 4];

    /// Writes the literals before `found`, and then it.
    fn push(&mut self, found: Match);

    /// Prices what is to come from what has been written.
    fn reprice(&mut self, prices: &mut Prices);
}

/// Appends `bytes[..len]`. A short run moves as one vector, with no call and no branch on `len`.
#[inline(always)]
fn push_literals(out: &mut Vec<u8>, bytes: &[u8], len: usize) {
    match bytes.first_chunk::<32>() {
        Some(vector) if len <= vector.len() => push_first(out, vector, len),
        _ => out.extend_from_slice(&bytes[..len]),
    }
}

/// Appends `bytes[..len]` with no branch on `len`.
#[inline(always)]
fn push_first<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}
