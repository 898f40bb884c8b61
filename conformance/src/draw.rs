//! The random choices that the generators share.

use rand::Rng;

use crate::bytes::leb;

pub(crate) trait Draw: Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.random_range(0..limit)
    }

    /// A number up to `most`, with small ones as likely as large ones.
    fn up_to(&mut self, most: usize) -> usize {
        let bits = self.below(usize::BITS as usize + 1 - most.leading_zeros() as usize);
        self.below(most.min(1 << bits) + 1)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn letters(&mut self, alphabet: &[u8], count: usize) -> Vec<u8> {
        (0..count).map(|_| self.pick(alphabet)).collect()
    }

    fn noise(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.random()).collect()
    }

    /// `value` as a LEB, now and then padded to at most `most_bytes`.
    fn leb(&mut self, value: usize, most_bytes: usize) -> Vec<u8> {
        leb(value, if self.one_in(10) { 1 + self.below(most_bytes) } else { 1 })
    }
}

impl<R: Rng> Draw for R {}
