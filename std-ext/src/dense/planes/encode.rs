//! Encodes one block.

use std::array::from_fn;

use apexz_core::low_level::dense::planes::{SEGMENT_LEN, Transform, Word, with_word};
use apexz_core::low_level::rans::SLOTS;
use apexz_core::low_level::simd::run_plain;

use super::choice::Choice;
use super::plan::Plan;
use crate::entropy::{Counts, count, push_leb, rans};
use crate::{Isa, Result, memory};

/// rANS must save one part in this many of a plane.
pub const RANS_GAIN: usize = 64;

/// The buffers for one block at a time.
pub(super) struct Encoder {
    isa: Isa,
    differences: [Vec<u8>; 2],
    planes: Vec<u8>,
    coded: Vec<u8>,
    words: Vec<[u8; 2]>,
}

impl Encoder {
    pub(super) fn new(isa: Isa) -> Self {
        let (differences, planes, coded, words) = Default::default();
        Self { isa, differences, planes, coded, words }
    }

    /// Appends the payload for `block`.
    pub(super) fn encode(&mut self, plan: &Plan, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        with_word!(plan.width, Self::encode_as(self, plan, block, out))
    }

    fn encode_as<T: Word<W>, const W: usize>(
        &mut self,
        plan: &Plan,
        block: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Self { isa, differences, planes, coded, words } = self;
        let choice = Choice::best::<T>(plan, block.as_chunks::<W>().0);
        let transform = choice.transform;
        memory::resize(planes, block.len())?;
        for buffer in differences.iter_mut().take(transform.deltas) {
            memory::resize(buffer, block.len())?;
        }
        run_plain(
            *isa,
            #[inline(always)]
            || split::<T, W>(&transform, block, differences, planes),
        );

        out.push(transform.layout());
        transform.strides().iter().for_each(|&stride| push_leb(out, stride as u64));
        for (i, plane) in planes.chunks_exact(block.len() / W).enumerate() {
            let is_coded = choice.is_promising(i) && code(*isa, plane, words, coded);
            let stored = if is_coded { &**coded } else { plane };
            push_leb(out, stored.len() as u64);
            memory::extend(out, stored)?;
        }
        Ok(())
    }
}

/// Writes the planes of the residuals of `block`, back to back.
#[inline(always)]
fn split<T: Word<W>, const W: usize>(
    transform: &Transform,
    block: &[u8],
    [done, next]: &mut [Vec<u8>; 2],
    planes: &mut [u8],
) {
    for (i, &stride) in transform.strides().iter().enumerate() {
        let values = if i == 0 { block } else { &*next }.as_chunks::<W>().0;
        let (first, rest) = done.as_chunks_mut::<W>().0.split_at_mut(stride);
        first.copy_from_slice(&values[..stride]);
        for ((difference, &value), &before) in rest.iter_mut().zip(&values[stride..]).zip(values) {
            *difference = T::load(value).minus(T::load(before)).bytes();
        }
        if i + 1 < transform.deltas {
            std::mem::swap(done, next);
        }
    }
    let (values, bias) =
        if transform.deltas == 0 { (block, T::default()) } else { (&**done, T::BIAS) };
    if transform.is_rotated {
        scatter(values.as_chunks().0, planes, T::rotated);
    } else {
        scatter(values.as_chunks().0, planes, |value: T| value.plus(bias));
    }
}

#[inline(always)]
fn scatter<T: Word<W>, const W: usize>(
    values: &[[u8; W]],
    planes: &mut [u8],
    map: impl Fn(T) -> T,
) {
    for (i, plane) in planes.chunks_exact_mut(values.len()).enumerate() {
        for (byte, &value) in plane.iter_mut().zip(values) {
            *byte = map(T::load(value)).byte(i);
        }
    }
}

/// Makes `coded` the stored form of `plane`, and says whether that is short enough to be used.
fn code(isa: Isa, plane: &[u8], words: &mut Vec<[u8; 2]>, coded: &mut Vec<u8>) -> bool {
    coded.clear();
    let counts = count(plane);
    if counts[usize::from(plane[0])] as usize == plane.len() {
        coded.push(plane[0]);
        return true;
    }
    let symbols = rans::push_table(&frequencies(&counts, plane.len() as u32), coded);
    let counts_at = coded.len();
    coded.resize(counts_at + 2 * plane.len().div_ceil(SEGMENT_LEN), 0);
    for (i, segment) in plane.chunks(SEGMENT_LEN).enumerate() {
        let (states, words) = rans::encode_stream(isa, &symbols, segment, words);
        // The GPU's encoder has no room for a segment that grows.
        if 2 * words.len() > SEGMENT_LEN {
            return false;
        }
        coded[counts_at + 2 * i..][..2].copy_from_slice(&(words.len() as u16).to_le_bytes());
        coded.extend_from_slice(states.as_flattened());
        coded.extend_from_slice(words.as_flattened());
    }
    coded.len() < plane.len() - plane.len() / RANS_GAIN
}

/// Gives each symbol that occurs one slot, and shares out the others by the running sum of the counts.
///
/// That is within a thousandth of a bit of the best, and a GPU does it for all symbols at once.
fn frequencies(counts: &Counts, total: u32) -> [u32; 256] {
    let spare = (SLOTS - counts.iter().filter(|&&count| count > 0).count()) as u32;
    let (mut sum, mut shared) = (0, 0);
    from_fn(|symbol| {
        if counts[symbol] == 0 {
            return 0;
        }
        sum += counts[symbol];
        let before = std::mem::replace(&mut shared, sum * spare / total);
        1 + shared - before
    })
}
