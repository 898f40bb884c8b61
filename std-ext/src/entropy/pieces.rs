//! Stores bytes as they are or as a rANS body, whichever costs less.

use super::counts::Counts;
use super::rans;
use crate::Isa;

/// What a coding's decoding time counts as, in bytes: `rate` in 1024 of the `len` that it decodes to.
pub(crate) fn penalty(rate: usize, len: usize) -> usize {
    (len as u64 * rate as u64 / 1024) as usize
}

/// Chooses between the two, and writes them.
pub(crate) struct Pieces {
    pub(crate) isa: Isa,
    penalty: usize,
    words: Vec<[u8; 2]>,
}

/// The choice, and its size plus its penalty.
pub(crate) struct Choice {
    model: Option<rans::Model>,
    pub(crate) cost: usize,
}

impl Pieces {
    /// `penalty` is what rANS must save, as in [`penalty`].
    pub(crate) fn new(isa: Isa, penalty: usize) -> Self {
        Self { isa, penalty, words: Vec::new() }
    }

    /// Chooses for `data`, whose bytes have these `counts`.
    pub(crate) fn choose(&self, data: &[u8], counts: &Counts) -> Choice {
        let raw = Choice { model: None, cost: data.len() };
        if data.len() <= rans::MIN_BODY_LEN {
            return raw;
        }
        let model = rans::Model::new(counts);
        let cost =
            model.size + if model.is_constant() { 0 } else { penalty(self.penalty, data.len()) };
        if cost < raw.cost { Choice { model: Some(model), cost } } else { raw }
    }

    /// Appends a body that is no longer than `data`, and says whether it is rANS.
    pub(crate) fn append_body(&mut self, data: &[u8], choice: &Choice, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        if let Some(model) = &choice.model {
            model.encode(self.isa, data, &mut self.words, out);
            if out.len() - start < data.len() {
                return true;
            }
            out.truncate(start);
        }
        out.extend_from_slice(data);
        false
    }
}
