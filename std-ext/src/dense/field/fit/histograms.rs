//! Counts the tokens of a sample by pass and context.

use apexz_core::low_level::dense::field::{Class, DIRECT, ESCAPE, RUN, TIERS, extra_bits, tier};

use crate::entropy::{LOG_BITS, log2};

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

/// For each tier and class, the counts of each magnitude in each bucket, up to the greatest so far.
#[derive(Default)]
pub(super) struct Histograms([[Vec<[u32; BUCKETS.len()]>; 8]; TIERS]);

impl Histograms {
    /// Counts those of the `tokens` of `class` that would be coded.
    pub(super) fn add(&mut self, class: &Class, tokens: &[i8], contexts: &[u8]) {
        let counts = &mut self.0[tier(class)][usize::from(class.number)];
        for (tokens, contexts) in tokens.chunks(RUN).zip(contexts.chunks(RUN)) {
            let magnitude = |token: i8| token.unsigned_abs() & !(NO_TOKEN as u8);
            let most = usize::from(tokens.iter().fold(0, |most, &it| magnitude(it).max(most)));
            if most > 0 {
                counts.resize(counts.len().max(most + 1), [0; _]);
                let counts = counts.as_mut_slice();
                for (&token, &context) in tokens.iter().zip(contexts) {
                    let bucket = usize::from(BUCKET_OF[usize::from(context)]);
                    counts[usize::from(magnitude(token))][bucket] += u32::from(token != NO_TOKEN);
                }
            }
        }
    }

    /// The buckets of a pass, joined until they have at `least` so many tokens or are the last. For
    /// each group: its first bucket that has any, and its counts up to the last that is not 0.
    pub(super) fn of(
        &self,
        tier: usize,
        class: usize,
        least: u32,
    ) -> impl Iterator<Item = (usize, Vec<u32>)> {
        let (counts, mut totals, mut lens) =
            (&self.0[tier][class], [0; BUCKETS.len()], [0; BUCKETS.len()]);
        for (len, counts) in (1u32..).zip(counts) {
            for bucket in 0..BUCKETS.len() {
                totals[bucket] += counts[bucket];
                lens[bucket] = if counts[bucket] > 0 { len } else { lens[bucket] };
            }
        }
        let mut end = 0;
        std::iter::from_fn(move || {
            let first = (end..BUCKETS.len()).find(|&bucket| totals[bucket] > 0)?;
            let (mut tokens, mut len) = (0, 0);
            end = first;
            while end < BUCKETS.len() && tokens < least {
                (tokens, len, end) = (tokens + totals[end], len.max(lens[end]), end + 1);
            }
            Some((
                first,
                counts[..len as usize].iter().map(|it| it[first..end].iter().sum()).collect(),
            ))
        })
    }
}

/// The bits that tokens with these `counts` take under an ideal table, with their signs and extra bits.
/// They count in the units of [`log2`].
pub(super) fn ideal_bits(counts: &[u32]) -> u64 {
    let total = log2(counts.iter().sum::<u32>().max(1));
    let bits = |(magnitude, &count): (u8, &u32)| {
        let raw =
            u32::from(magnitude > 0) + if magnitude >= DIRECT { extra_bits(magnitude) } else { 0 };
        u64::from(count) * u64::from(total - log2(count.max(1)) + (raw << LOG_BITS))
    };
    (0..).zip(counts).map(bits).sum()
}
