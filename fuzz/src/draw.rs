//! Turns an input's bytes into choices.

use std::ops::{Range, RangeInclusive};

use arbitrary::{Arbitrary, Unstructured};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use xxhash_rust::xxh3::xxh3_64;

/// Choices that the fuzzer steers. Once the bytes run out, each is the first of its kind.
pub(crate) struct Draw<'a>(Unstructured<'a>);

impl<'a> Draw<'a> {
    pub(crate) fn new(input: &'a [u8]) -> Self {
        Self(Unstructured::new(input))
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn any<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.int_in_range(range).expect("running out of bytes is no error")
    }

    /// A number under 2 to the power `bits`, with small ones as likely as large ones.
    pub(crate) fn len(&mut self, bits: usize) -> usize {
        self.within(0..=(1 << bits) - 1) >> self.within(0..=bits - 1)
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.within(0..=choices.len() - 1)]
    }

    pub(crate) fn one_in(&mut self, count: usize) -> bool {
        self.within(1..=count) == count
    }

    /// Up to `len` bytes as they stand.
    pub(crate) fn bytes(&mut self, len: usize) -> &'a [u8] {
        self.0.bytes(len.min(self.0.len())).expect("there are that many")
    }

    /// A source of bulk data.
    pub(crate) fn noise(&mut self) -> SmallRng {
        SmallRng::seed_from_u64(self.any::<u8>().into())
    }
}

/// Choices that follow from the input but that the fuzzer cannot steer: any mutation draws them
/// anew. They leave a raw file a raw file, and keep costly cases rare.
pub(crate) fn dice(input: &[u8]) -> SmallRng {
    SmallRng::seed_from_u64(xxh3_64(input))
}

/// `usual`, or now and then `most`. A fuzzer that could choose would choose the slow inputs, since
/// they cover more.
pub(crate) fn size_limit(dice: &mut SmallRng, usual: usize, most: usize) -> usize {
    if dice.random_ratio(1, 16) { most } else { usual }
}

/// A range within `0..size`, of at most `most`.
pub(crate) fn range(dice: &mut SmallRng, size: u64, most: u64) -> Range<u64> {
    let len = dice.random_range(0..=size.min(most)) >> dice.random_range(0..4);
    let start = dice.random_range(0..=size - len);
    start..start + len
}

/// Seeds for a target that draws everything.
pub(crate) fn random_seeds() -> Vec<Vec<u8>> {
    let mut rng = SmallRng::seed_from_u64(0);
    (0..64).map(|number| (0..40 + 5 * number).map(|_| rng.random()).collect()).collect()
}

/// Appends `len` bytes from `distance` before the end, as a match does.
pub(crate) fn repeat<T: Copy>(data: &mut Vec<T>, distance: usize, len: usize) {
    let (from, end) = (data.len() - distance, data.len() + len);
    while data.len() < end {
        data.extend_from_within(from..data.len().min(from + end - data.len()));
    }
}
