//! Writes the masks of a tile, and the values of its exceptions.

use apexz_core::low_level::dense::field::{Format, MaskCoding};
use memchr::memchr;

use crate::dense::field::store::push_golomb;
use crate::entropy::{BitWriter, push_leb};

/// The orders that are tried for the codes of the runs.
pub const MASK_ORDERS: u32 = 8;

/// The buffers for coding masks.
#[derive(Default)]
pub(super) struct MaskWriter {
    changes: Vec<u8>,
    runs: [Vec<u32>; 2],
}

impl MaskWriter {
    /// Appends `mask`, which is 0 or 1 for each value of a tile of this `size`, in its shortest coding.
    pub(super) fn write(&mut self, mask: &[u8], size: [usize; 3], out: &mut Vec<u8>) -> MaskCoding {
        if memchr(1, mask).is_none() {
            return MaskCoding::Empty;
        }
        let mut best = (mask.len() as u32, MaskCoding::Bitmap, [0; 2]);
        for coding in [MaskCoding::Rows, MaskCoding::Planes].into_iter().take(size[2]) {
            if self.find_runs(mask, size, coding) {
                let [(zero_bits, zeros), (one_bits, ones)] =
                    [0, 1].map(|flag| best_order(&self.runs[1], flag));
                if 8 + zero_bits + one_bits < best.0 {
                    best = (8 + zero_bits + one_bits, coding, [zeros, ones]);
                    self.runs.swap(0, 1);
                }
            }
        }
        let (mut bits, (_, coding, orders)) = (BitWriter::new(out), best);
        if coding == MaskCoding::Bitmap {
            let byte =
                |eight: &[u8]| eight.iter().rfold(0, |byte, &flag| byte << 1 | u32::from(flag));
            mask.chunks(8).for_each(|eight| bits.push(byte(eight), 8));
        } else {
            orders.iter().for_each(|&order| bits.push(order, 4));
            self.runs[0]
                .iter()
                .enumerate()
                .for_each(|(i, &run)| push_golomb(&mut bits, run, orders[i % 2]));
        }
        bits.finish();
        coding
    }

    /// Fills `runs[1]` with the stored numbers, unless they are so many that a bitmap is shorter.
    fn find_runs(&mut self, mask: &[u8], size: [usize; 3], coding: MaskCoding) -> bool {
        let (changes, runs) = (&mut self.changes, &mut self.runs[1]);
        mask.clone_into(changes);
        for (stretch, back) in coding.references(size) {
            let before = &mask[stretch.start.saturating_sub(back)..];
            changes[stretch].iter_mut().zip(before).for_each(|(now, before)| *now ^= before);
        }
        runs.clear();
        let mut rest = changes.as_slice();
        while !rest.is_empty() && runs.len() <= mask.len() / 4 {
            let len = memchr(1 - runs.len() as u8 % 2, rest).unwrap_or(rest.len());
            runs.push(len as u32 - u32::from(!runs.is_empty()));
            rest = &rest[len..];
        }
        rest.is_empty()
    }
}

/// The bits that the runs of this `flag` take at best, and the order for that.
fn best_order(runs: &[u32], flag: usize) -> (u32, u32) {
    let mut bits = [0; MASK_ORDERS as usize];
    for run in runs.iter().skip(flag).step_by(2) {
        for order in 0..MASK_ORDERS {
            // The exponent of a float is a logarithm that every vector unit has.
            let log = (((run + (1 << order)) as i32 as f32).to_bits() >> 23) - 127;
            bits[order as usize] += 2 * log + 1 - order;
        }
    }
    bits.into_iter().zip(0..).min().unwrap_or_default()
}

/// Appends the `values` that `mask` marks, as runs. Only their bits in `kept` count.
pub(super) fn write_exceptions<T: Format>(
    values: &[T::Stored],
    mask: &[u8],
    kept: u64,
    out: &mut Vec<u8>,
) {
    let marked = || values.iter().zip(mask).filter(|it| *it.1 != 0).map(|it| T::bits(*it.0) & kept);
    let first = marked().next().unwrap_or_default();
    let differs =
        |(&value, &flag): (&T::Stored, &u8)| (flag != 0) & (T::bits(value) & kept != first);
    let mut runs = vec![(first, 0u32)];
    if values.iter().zip(mask).fold(false, |any, pair| any | differs(pair)) {
        for bits in marked() {
            match runs.last_mut() {
                Some((last, count)) if *last == bits => *count += 1,
                _ => runs.push((bits, 1)),
            }
        }
    }
    push_leb(out, runs.len() as u32 - 1);
    for (i, &(bits, count)) in runs.iter().enumerate() {
        out.extend_from_slice(bytemuck::bytes_of(&T::from_bits(bits)));
        if i + 1 < runs.len() {
            push_leb(out, count - 1);
        }
    }
}
