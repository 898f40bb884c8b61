//! The codings that need no zstd: bytes as they are, or a rANS body.

use apexz_core::low_level::lossless::chunk::{PIECE_RANS, PIECE_RAW};
use apexz_core::low_level::lossless::stream::Coding;

use crate::Isa;
use crate::entropy::{Counts, rans};

/// What a coding's decoding time counts as, in bytes: `rate` in 1024 of the `len` that it decodes to.
pub(super) fn penalty(rate: usize, len: usize) -> usize {
    (len as u64 * rate as u64 / 1024) as usize
}

/// Chooses between the two, and writes them.
pub(super) struct Pieces {
    pub(super) isa: Isa,
    penalty: usize,
    words: Vec<[u8; 2]>,
}

/// The choice, and its size plus its penalty.
pub(super) struct Choice {
    model: Option<rans::Model>,
    pub(super) cost: usize,
}

impl Pieces {
    /// `penalty` is what rANS must save, as in [`penalty`].
    pub(super) fn new(isa: Isa, penalty: usize) -> Self {
        Self { isa, penalty, words: Vec::new() }
    }

    /// Chooses for `data`, whose bytes have these `counts`.
    pub(super) fn choose(&self, data: &[u8], counts: &Counts) -> Choice {
        let raw = Choice { model: None, cost: data.len() };
        if data.len() <= rans::MIN_BODY_LEN {
            return raw;
        }
        let model = rans::Model::new(counts);
        let cost =
            model.size + if model.is_constant() { 0 } else { penalty(self.penalty, data.len()) };
        if cost < raw.cost { Choice { model: Some(model), cost } } else { raw }
    }

    /// Appends a body that is no longer than `data`.
    pub(super) fn append_body(
        &mut self,
        data: &[u8],
        choice: &Choice,
        out: &mut Vec<u8>,
    ) -> Coding {
        let start = out.len();
        if let Some(model) = &choice.model {
            model.encode(self.isa, data, &mut self.words, out);
            if out.len() - start < data.len() {
                return Coding::Rans;
            }
            out.truncate(start);
        }
        out.extend_from_slice(data);
        Coding::Raw
    }

    /// Appends a piece: nothing for no bytes, or else a byte that names the body, and the body.
    pub(super) fn append(&mut self, data: &[u8], choice: &Choice, out: &mut Vec<u8>) {
        if !data.is_empty() {
            let start = out.len();
            out.push(PIECE_RAW);
            if self.append_body(data, choice, out) == Coding::Rans {
                out[start] = PIECE_RANS;
            }
        }
    }
}
