//! Tokens, which stand for residuals, and the tables that code them (`spec/apz-field.md`, section 6).

use bytemuck::cast;

use super::bits::BitReader;
use super::word::{Word, piece, piece_mut, vectorised, widely_vectorised};
use crate::Isa;
use crate::dense::Rule;

/// Residuals below this magnitude are their own tokens.
pub const DIRECT: u8 = 32;
/// The token for a residual that its table has no other for.
pub const ESCAPE: i8 = 127;
/// From this magnitude on, a token's residual may not fit 31 bits.
const WIDE: u8 = 80;
/// The bits in which an escape gives the width of its residual.
pub const ESCAPE_WIDTH_BITS: u32 = 6;
/// The tokens that share a flag, which is clear if they are all 0.
pub const RUN: usize = 512;
/// The frequencies of a table add up to `1 << TABLE_BITS`.
pub const TABLE_BITS: u32 = 11;
/// What they add up to.
pub const TABLE_SLOTS: usize = 1 << TABLE_BITS;
/// The most tables of a model. They count from 1: table 0 always gives the token 0, and costs nothing.
pub const MAX_TABLES: usize = 12;

/// The extra bits of a token whose magnitude is at least [`DIRECT`].
#[inline(always)]
pub const fn extra_bits(magnitude: u8) -> u32 {
    4 + (magnitude - DIRECT) as u32 / 2
}

/// What a token adds to its neighbours' contexts: about a logarithm, and six of them fit in a byte.
#[inline(always)]
pub fn activity(token: i8) -> u8 {
    let magnitude = token.unsigned_abs();
    magnitude.min(6 + magnitude / 4).max(magnitude.saturating_sub(18)).min(42)
}

/// The slots of each token, by its magnitude. A token and its negative have equally many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table(pub [u16; ESCAPE as usize + 1]);

impl Table {
    /// Table 0.
    pub const CERTAIN: Self = {
        let mut slots = [0; ESCAPE as usize + 1];
        slots[0] = TABLE_SLOTS as u16;
        Self(slots)
    };

    /// The order of the Golomb code for the frequency after `previous`.
    pub fn order_after(previous: u16) -> u32 {
        previous.max(2).ilog2() - 1
    }

    pub(super) fn parse(bits: &mut BitReader<'_>) -> Result<Self, Rule> {
        let (mut slots, last) = ([0; ESCAPE as usize + 1], bits.take(7) as usize);
        Rule::V7.require(last < ESCAPE as usize)?;
        let (mut left, mut previous) = (TABLE_SLOTS as u64, 1);
        // From the rarest token on, so that each frequency hints at the next.
        for magnitude in [ESCAPE as usize].into_iter().chain((1..=last).rev()) {
            let count = u64::from(bits.golomb(Self::order_after(previous)).or(Err(Rule::V7))?) + 1;
            let taken = if magnitude > last { count } else { 2 * count };
            Rule::V7.require(taken < left)?;
            (slots[magnitude], previous, left) = (count as u16, count as u16, left - taken);
        }
        slots[0] = left as u16;
        Ok(Self(slots))
    }

    /// Each token that has slots, with the first of them and their number.
    pub fn symbols(&self) -> impl Iterator<Item = (i8, u32, u32)> + Clone {
        let tokens = [0].into_iter().chain((1..ESCAPE).flat_map(|it| [it, -it])).chain([ESCAPE]);
        let mut end = 0;
        tokens.filter_map(move |token| {
            let count = u32::from(self.0[usize::from(token.unsigned_abs())]);
            end += count;
            (count > 0).then_some((token, end - count, count))
        })
    }
}

/// Whether each of `tokens`, which are whole rounds, is its own residual.
pub(super) fn are_direct(isa: Isa, tokens: &[i8]) -> bool {
    vectorised(
        isa,
        #[inline(always)]
        move || {
            let mut most = [0; 32];
            for round in tokens.as_chunks::<32>().0 {
                for i in 0..32 {
                    most[i] |= round[i].unsigned_abs();
                }
            }
            most.into_iter().fold(0, |all, it| all | it) < DIRECT
        },
    )
}

/// Whether any of `tokens` has extra bits.
#[inline(always)]
pub fn has_large(tokens: &[i8]) -> bool {
    let mut any = false;
    for token in tokens {
        any |= token.unsigned_abs() >= DIRECT;
    }
    any
}

/// Fills `residuals` from `len` tokens, and from the `extra` bits that the large ones have.
pub(super) fn expand<W: Word>(
    isa: Isa,
    (tokens, len): (&[i8], usize),
    extra: &mut BitReader<'_>,
    residuals: &mut [W],
) {
    let mut bits = *extra;
    *extra = widely_vectorised(
        isa,
        #[inline(always)]
        move || {
            for at in (0..len).step_by(32) {
                let (found, out) = (piece::<_, 32>(tokens, at), piece_mut(residuals, at));
                let has_large = has_large(&found);
                if has_large && let Some(fields) = ExtraFields::of(&found) {
                    fields.expand(&found, &mut bits, out);
                    continue;
                }
                for i in 0..32 {
                    out[i] = W::new(found[i].into());
                }
                let mut large = if has_large { find_large(&found) } else { 0 };
                while large != 0 {
                    let i = large.trailing_zeros() as usize % 32;
                    out[i] = W::new(residual(tokens[at + i], &mut bits));
                    large &= large - 1;
                }
            }
            bits
        },
    );
}

/// Where the extra bits of 32 tokens lie, if those of each eight fit in a word. Then all can be handled
/// at once, which spares a branch for each.
pub struct ExtraFields {
    /// The extra bits of each token.
    pub widths: [u8; 32],
    /// Where they start in their word.
    pub starts: [u8; 32],
    /// The bits of each word.
    pub lens: [u32; 4],
}

impl ExtraFields {
    /// Those of `tokens`.
    #[inline(always)]
    pub fn of(tokens: &[i8; 32]) -> Option<Self> {
        let (mut widths, mut has_wide) = ([0u8; 32], false);
        for i in 0..32 {
            let magnitude = tokens[i].unsigned_abs();
            widths[i] = if magnitude >= DIRECT { extra_bits(magnitude) as u8 } else { 0 };
            has_wide |= magnitude >= WIDE;
        }
        let (mut starts, mut lens) = (cast::<_, [u64; 4]>(widths), [0; 4]);
        for i in 0..4 {
            // In each byte, the product has the sum of the widths up to there.
            let ends = u64::from_le(starts[i]).wrapping_mul(u64::MAX / 255);
            (starts[i], lens[i]) = ((ends << 8).to_le(), (ends >> 56) as u32);
        }
        let longest = lens[0].max(lens[1]).max(lens[2].max(lens[3]));
        (!has_wide && longest <= 56).then_some(Self { widths, starts: cast(starts), lens })
    }

    /// Does for all of `tokens` what [`residual`] does for one.
    #[inline(always)]
    fn expand<W: Word>(&self, tokens: &[i8; 32], extra: &mut BitReader<'_>, out: &mut [W; 32]) {
        let (mut fields, mut leads) = ([0u32; 32], [0u8; 32]);
        let eights = fields.as_chunks_mut::<8>().0.iter_mut().zip(self.starts.as_chunks::<8>().0);
        for ((fields, starts), len) in eights.zip(self.lens) {
            let word = extra.take(len);
            for i in 0..8 {
                fields[i] = word.wrapping_shr(starts[i].into()) as u32;
            }
        }
        for i in 0..32 {
            let magnitude = tokens[i].unsigned_abs();
            leads[i] = if magnitude >= DIRECT { 2 + magnitude % 2 } else { magnitude };
        }
        for i in 0..32 {
            let (width, sign) = (u32::from(self.widths[i]), i32::from(tokens[i]) >> 31);
            let magnitude =
                u32::from(leads[i]).wrapping_shl(width) | fields[i] & !u32::MAX.wrapping_shl(width);
            out[i] = W::new((magnitude as i32 ^ sign).wrapping_sub(sign).into());
        }
    }
}

/// A bit for each of `tokens` that has extra bits.
#[inline(always)]
pub fn find_large(tokens: &[i8; 32]) -> u32 {
    let mut flags = [0u8; 32];
    for i in 0..32 {
        flags[i] = u8::from(tokens[i].unsigned_abs() >= DIRECT);
    }
    let [a, b, c, d]: [u64; 4] = cast(flags);
    if a | b | c | d == 0 {
        return 0;
    }
    // The product moves the lowest bit of each byte into the highest byte.
    let gather =
        |eight: u64| (u64::from_le(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
    gather(a) | gather(b) << 8 | gather(c) << 16 | gather(d) << 24
}

#[inline(always)]
pub(super) fn residual(token: i8, extra: &mut BitReader<'_>) -> i64 {
    if token == ESCAPE {
        return escaped(extra);
    }
    let (magnitude, sign) = (token.unsigned_abs(), i64::from(token >> 7));
    let width = extra_bits(magnitude);
    (((2 + u64::from(magnitude % 2)) << width | extra.take(width)) as i64 ^ sign) - sign
}

#[inline(always)]
fn escaped(extra: &mut BitReader<'_>) -> i64 {
    let (is_negative, width) = (extra.flag(), extra.take(ESCAPE_WIDTH_BITS) as u32);
    let magnitude = (extra.take(width.min(32)) | extra.take(width.saturating_sub(32)) << 32) as i64;
    if is_negative { -magnitude } else { magnitude }
}
