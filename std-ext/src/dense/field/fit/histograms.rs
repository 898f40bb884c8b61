//! Counts the tokens of a sample by pass and context.

use apexz_core::low_level::dense::field::{Class, DIRECT, ESCAPE, RUN, TIERS, extra_bits, tier};

use crate::entropy::{LOG_BITS, log2};
use crate::{Result, memory};

/// Stands for the token of an exception, which is not coded.
pub(super) const NO_TOKEN: i8 = i8::MIN;

/// How often each magnitude of a token occurs.
pub(super) type Counts = [u32; ESCAPE as usize + 1];

/// Contexts are counted in buckets, and these are their least.
pub(super) const BUCKETS: [u8; 40] = {
    let (mut starts, mut i) = ([0; 40], 1);
    while i < starts.len() {
        starts[i] = starts[i - 1] + 1 + starts[i - 1] / 10 - starts[i - 1] / 64 * 2;
        i += 1;
    }
    starts
};

const BUCKET_OF: [u8; 256] = {
    let (mut buckets, mut context) = ([0; 256], 1);
    while context < 256 {
        let bucket = buckets[context - 1] as usize;
        let is_next = bucket + 1 < BUCKETS.len() && BUCKETS[bucket + 1] as usize == context;
        buckets[context] = bucket as u8 + is_next as u8;
        context += 1;
    }
    buckets
};

/// The counts of each tier, class and bucket.
pub(super) struct Histograms(Vec<Counts>);

impl Histograms {
    pub(super) fn new() -> Result<Self> {
        memory::zeroed((TIERS * 8 * BUCKETS.len()) as u64).map(Self)
    }

    /// Counts those of the `tokens` of `class` that would be coded.
    pub(super) fn add(&mut self, class: &Class, tokens: &[i8], contexts: &[u8]) {
        let first = (tier(class) * 8 + usize::from(class.number)) * BUCKETS.len();
        let counts = &mut self.0[first..][..BUCKETS.len()];
        for (tokens, contexts) in tokens.chunks(RUN).zip(contexts.chunks(RUN)) {
            if tokens.iter().fold(0, |any, token| any | token) & !NO_TOKEN != 0 {
                for (&token, &context) in tokens.iter().zip(contexts) {
                    let counts = &mut counts[usize::from(BUCKET_OF[usize::from(context)])];
                    counts[usize::from(token.unsigned_abs()) % counts.len()] +=
                        u32::from(token != NO_TOKEN);
                }
            }
        }
    }

    /// The buckets of a pass.
    pub(super) fn of(&self, tier: usize, class: usize) -> &[Counts] {
        &self.0[(tier * 8 + class) * BUCKETS.len()..][..BUCKETS.len()]
    }
}

/// The bits that tokens with these `counts` take under an ideal table, with their signs and extra bits.
/// They count in the units of [`log2`].
pub(super) fn ideal_bits(counts: &[u32]) -> u64 {
    let total = log2(counts.iter().sum::<u32>().max(1));
    let bits = |(magnitude, &count): (u8, &u32)| {
        let raw =
            u32::from(magnitude > 0) + if magnitude >= DIRECT { extra_bits(magnitude) } else { 0 };
        u64::from(count) * u64::from(total - log2(count) + (raw << LOG_BITS))
    };
    (0..).zip(counts).filter(|it| *it.1 > 0).map(bits).sum()
}
