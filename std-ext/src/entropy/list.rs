//! Writes a list of integers (`spec/apz-reads.md`, section 1) in the mode that suits it.

use apexz_core::low_level::list::{DELTA, GOLOMB, MAX_WIDTH, SPARSE, VARIES, ZIGZAG};

use super::bits::BitWriter;
use super::leb::push_leb;

/// Appends a list of `values`. There is at least one, and each is under 2³⁰.
pub(crate) fn push_list(out: &mut Vec<u8>, values: &[u32]) {
    let first = values[0];
    if values.iter().fold(0, |differ, value| differ | value ^ first) == 0 {
        out.push(0);
        return push_leb(out, first);
    }
    let least = values.iter().fold(first, |least, &value| value.min(least));
    let mut best = Plan::new(VARIES, least, 0, values.iter().map(|value| value - least).collect());
    let mut consider = |mode: u8, start: u32, step: i32, terms: &[i32]| {
        let codes = terms.iter().map(|term| term.wrapping_sub(step));
        let codes = if mode & ZIGZAG != 0 {
            codes.map(zigzag).collect()
        } else {
            codes.map(|code| code as u32).collect()
        };
        let mut plan = Plan::new(VARIES | mode, start, step, codes);
        plan.bits += if mode & SPARSE != 0 { values.len() + 8 } else { 0 };
        if plan.bits < best.bits {
            best = plan;
        }
    };
    let lowest = |terms: &[i32]| terms.iter().fold(i32::MAX, |least, &term| term.min(least));

    let mut deltas = Vec::with_capacity(values.len());
    deltas.push(0);
    deltas.extend(
        values[1..].iter().zip(values).map(|(value, before)| value.wrapping_sub(*before) as i32),
    );
    if let Some(changes) = sparse(deltas.iter().copied()) {
        consider(DELTA | SPARSE, first, lowest(&changes), &changes);
        consider(DELTA | SPARSE | ZIGZAG, first, commonest(&changes).unwrap_or(0), &changes);
    }
    // The start is chosen so that the first code is 0.
    for (mode, step) in
        [(DELTA, lowest(&deltas[1..])), (DELTA | ZIGZAG, commonest(&deltas[1..]).unwrap_or(0))]
    {
        deltas[0] = step;
        consider(mode, first.wrapping_sub(step as u32), step, &deltas);
    }
    if let Some(usual) = commonest(bytemuck::cast_slice(values))
        && let Some(others) = sparse(values.iter().map(|&value| value as i32 - usual))
    {
        consider(SPARSE, usual as u32, lowest(&others), &others);
    }
    best.write(out, values);
}

fn zigzag(term: i32) -> u32 {
    (term << 1 ^ term >> 31) as u32
}

/// The terms that are not 0, if so many are 0 that flags could pay.
fn sparse(terms: impl ExactSizeIterator<Item = i32> + Clone) -> Option<Vec<i32>> {
    let zeros: u32 = terms.clone().map(|term| u32::from(term == 0)).sum();
    (zeros as usize > terms.len() / 4).then(|| terms.filter(|&term| term != 0).collect())
}

/// A term that more than a third of `terms` have, if one of a few samples is such.
fn commonest(terms: &[i32]) -> Option<i32> {
    let count = |sample: i32| terms.iter().map(|&term| u32::from(term == sample)).sum::<u32>();
    let samples = [1, 3, 4, 6].map(|eighths| terms[terms.len() * eighths / 8]);
    let (count, term) = samples.into_iter().map(|sample| (count(sample), sample)).max()?;
    (count as usize > terms.len() / 3).then_some(term)
}

/// One way to store a list.
struct Plan {
    mode: u8,
    start: u32,
    step: i32,
    width: u32,
    codes: Vec<u32>,
    /// What it takes, but for the fields that every plan has.
    bits: usize,
}

impl Plan {
    /// Chooses how to store `codes`.
    fn new(mode: u8, start: u32, step: i32, codes: Vec<u32>) -> Self {
        let widest = u32::BITS - codes.iter().fold(0, |all, code| all | code).leading_zeros();
        let bits = if widest > MAX_WIDTH { usize::MAX / 2 } else { codes.len() * widest as usize };
        let mut plan = Self { mode, start, step, width: widest, codes, bits };
        if !(2..=MAX_WIDTH).contains(&widest) {
            return plan;
        }
        // The best least width is near the median width, and the cost rises on both sides of it.
        let sample = plan.codes.iter().step_by(plan.codes.len().div_ceil(15));
        let mut widths = [0; 15];
        let count =
            widths.iter_mut().zip(sample).map(|(width, code)| *width = (code | 1).ilog2()).count();
        widths[..count].sort_unstable();
        let cost = |width: u32| {
            plan.codes.len() * (width as usize + 1) + 2 * plan.extra(width) as usize + 8
        };
        let mut best = (cost(widths[count / 2]), widths[count / 2]);
        for direction in [-1, 1] {
            let before = best;
            while let Some(width) =
                best.1.checked_add_signed(direction).filter(|&width| width < widest)
            {
                match cost(width) {
                    bits if bits < best.0 => best = (bits, width),
                    _ => break,
                }
            }
            if best != before {
                break;
            }
        }
        if best.0 < plan.bits {
            (plan.mode, plan.bits, plan.width) = (mode | GOLOMB, best.0, best.1);
        }
        plan
    }

    /// The sum of the extra widths of Golomb codes whose least is `width`.
    fn extra(&self, width: u32) -> u32 {
        self.codes.iter().map(|&code| extra_width(code, width)).sum()
    }

    fn write(&self, out: &mut Vec<u8>, values: &[u32]) {
        let (width, is_golomb) = (self.width, self.mode & GOLOMB != 0);
        out.push(self.mode);
        push_leb(out, self.start);
        push_leb(out, zigzag(self.step));
        out.push(width as u8);
        if self.mode & SPARSE != 0 {
            push_leb(out, self.codes.len() as u32);
        }
        if is_golomb {
            push_leb(out, self.extra(width));
        }
        let mut bits = BitWriter::new(out);
        if self.mode & SPARSE != 0 {
            let mut base = self.start;
            for &value in values {
                bits.push(u32::from(value != base), 1);
                base = if self.mode & DELTA != 0 { value } else { base };
            }
        }
        if is_golomb {
            let extras = self.codes.iter().map(|&code| extra_width(code, width));
            extras.clone().for_each(|extra| bits.push(1 << extra, extra + 1));
            for (code, extra) in self.codes.iter().zip(extras) {
                bits.push(code + (1 << width) - (1 << (width + extra)), width + extra);
            }
        } else {
            self.codes.iter().for_each(|&code| bits.push(code, width));
        }
        bits.finish();
    }
}

/// The bits beyond `width` that the Golomb code of `code`, which is under 2³¹, takes.
#[inline(always)]
fn extra_width(code: u32, width: u32) -> u32 {
    // A float's exponent is a logarithm that every vector unit has. Clearing the bit below the
    // highest keeps the conversion from rounding up to a power of two.
    let high = (code >> width) + 1;
    (((high & !(high >> 1)) as i32 as f32).to_bits() >> 23 & 0xFF) - 127
}

#[cfg(test)]
mod tests {
    use apexz_core::low_level::list::{Fields, List};
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Stores `values`, reads them back in uneven steps, and returns the stored bytes.
    fn round_trip(values: &[u32]) -> Vec<u8> {
        let mut stored = Vec::new();
        push_list(&mut stored, values);
        let mut fields = Fields(&stored);
        let list = List::parse(&mut fields, values.len()).unwrap();
        assert!(fields.0.is_empty());
        for isa in crate::Isa::available() {
            let (mut list, mut read) = (list, vec![7; values.len()]);
            read.chunks_mut(77).for_each(|part| list.read_with(isa, part).unwrap());
            assert_eq!(read, values);
        }
        stored
    }

    #[test]
    fn each_pattern_gets_its_mode_and_size() {
        let mut rng = SmallRng::seed_from_u64(1);
        let noise: Vec<u32> = (0..800).map(|_| rng.random_range(0..1024)).collect();
        type Pattern<'a> = &'a dyn Fn(usize) -> u32;
        let cases: [(Pattern<'_>, u8, usize); 7] = [
            (&|_| 151, 0, 3),
            (&|i| 5000 + 3 * i as u32, VARIES | DELTA, 5),
            (&|i| 9000 + noise[i], VARIES, 1005),
            (&|i| noise[i / 2], VARIES | DELTA | SPARSE | ZIGZAG, 680),
            (&|i| if i % 50 == 9 { noise[i] } else { 77 }, VARIES | SPARSE, 130),
            (&|i| if i == 799 { 1 << 28 } else { noise[i] & 7 }, VARIES | GOLOMB, 420),
            (
                &|i| (1 << 20) * (i as u32 / 400) + i as u32 * 8 % 3200 + noise[i] % 8,
                VARIES | DELTA | GOLOMB,
                520,
            ),
        ];
        for (number, (value, mode, most)) in cases.into_iter().enumerate() {
            let stored = round_trip(&(0..800).map(value).collect::<Vec<_>>());
            let needed = DELTA | SPARSE | VARIES | (mode & GOLOMB);
            assert_eq!(stored[0] & needed, mode & needed, "case {number}");
            assert!(stored.len() <= most, "case {number}: {}", stored.len());
        }
    }

    #[test]
    fn random_lists_come_back() {
        let mut rng = SmallRng::seed_from_u64(2);
        for _ in 0..3000 {
            let (repeats, widest) = (rng.random_range(0.0..1.0), rng.random_range(0..=30));
            let mut value = 0;
            let next = |_| {
                if !rng.random_bool(repeats) {
                    let width = rng.random_range(0..=widest);
                    value = [rng.random_range(0..1 << width), (1 << width) - 1][value as usize % 2];
                }
                value
            };
            round_trip(&(0..1 + widest * widest % 200).map(next).collect::<Vec<_>>());
        }
    }
}
