//! The bit strings and lists of `spec/apz-reads.md`, section 1, read and written.

use rand::Rng;
use rand::rngs::SmallRng;

use super::cursor::{Cursor, Verdict, require};
use crate::bytes::leb;
use crate::draw::Draw;

pub(super) const VARIES: u8 = 1;
pub(super) const DELTA: u8 = 2;
pub(super) const ZIGZAG: u8 = 4;
pub(super) const SPARSE: u8 = 8;
pub(super) const GOLOMB: u8 = 16;

/// A bit string of `count` bits.
pub(super) fn read_bits(cursor: &mut Cursor<'_>, count: usize) -> Verdict<Vec<bool>> {
    let bytes = cursor.take(count.div_ceil(8))?;
    Ok((0..count).map(|i| bytes[i / 8] >> (i % 8) & 1 == 1).collect())
}

/// The number that these bits stand for.
pub(super) fn value_of(bits: &[bool]) -> u32 {
    bits.iter().rev().fold(0, |value, &bit| value << 1 | u32::from(bit))
}

/// The lowest `width` bits of `value`.
pub(super) fn bits_of(value: u64, width: usize) -> impl Iterator<Item = bool> {
    (0..width).map(move |bit| value >> bit & 1 == 1)
}

/// A bit string whose spare bits are all `spare`.
pub(super) fn write_bits(bits: impl IntoIterator<Item = bool>, spare: bool) -> Vec<u8> {
    let mut bits: Vec<bool> = bits.into_iter().collect();
    bits.resize(bits.len().next_multiple_of(8), spare);
    bits.chunks(8).map(|byte| value_of(byte) as u8).collect()
}

pub(super) fn unzig(u: u32) -> u32 {
    u >> 1 ^ (u & 1).wrapping_neg()
}

pub(super) fn zig(term: u32) -> u32 {
    term << 1 ^ (term >> 31).wrapping_neg()
}

/// A list of `n` values.
pub(super) fn read(cursor: &mut Cursor<'_>, n: usize) -> Verdict<Vec<u32>> {
    let mode = cursor.int(1)? as u8;
    require(mode == 0 || mode % 2 == 1 && mode < 32, "N2")?;
    let (has, start) = (|flag: u8| mode & flag != 0, cursor.leb(32)? as u32);
    if mode == 0 {
        return Ok(vec![start; n]);
    }
    let (step, k) = (unzig(cursor.leb(32)? as u32), cursor.int(1)?);
    let m = if has(SPARSE) { cursor.leb(32)? } else { n };
    let e = if has(GOLOMB) { cursor.leb(32)? } else { 0 };
    require(k <= 31 && m <= n, "N2")?;

    let lens = [if has(SPARSE) { n } else { 0 }, if has(GOLOMB) { m + e } else { 0 }, m * k + e];
    let bits = read_bits(cursor, lens.iter().sum())?;
    let (flags, rest) = bits.split_at(lens[0]);
    let (widths, mut codes) = rest.split_at(lens[1]);
    let ones = |bits: &[bool]| bits.iter().filter(|&&bit| bit).count();
    require(!has(SPARSE) || ones(flags) == m, "N2")?;
    require(!has(GOLOMB) || ones(widths) == m && widths.last() != Some(&false), "N2")?;
    let mut extras = widths.split(|&bit| bit).map(<[bool]>::len);

    let mut values = Vec::new();
    for i in 0..n {
        let mut term = 0;
        if flags.get(i) != Some(&false) {
            let width = k + extras.next().unwrap_or(0);
            require(width <= 31, "N2")?;
            let b = value_of(codes.split_off(..width).expect("the widths add up"));
            let u = b + ((1 << width) - (1 << k));
            term = step.wrapping_add(if has(ZIGZAG) { unzig(u) } else { u });
        }
        let base = values.last().filter(|_| has(DELTA)).unwrap_or(&start);
        values.push(term.wrapping_add(*base));
    }
    Ok(values)
}

/// What a writer may choose for a list that varies.
#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    pub(super) mode: u8,
    pub(super) start: u32,
    pub(super) step: u32,
    pub(super) k: usize,
    /// Whether the spare bits are set, and whether every other term of 0 takes a code that it need not.
    pub(super) is_lavish: bool,
}

impl Form {
    /// The term that each of `values` has.
    pub(super) fn terms(self, values: &[u32]) -> impl Iterator<Item = u32> {
        (0..values.len()).map(move |i| {
            let base = if i > 0 && self.mode & DELTA != 0 { values[i - 1] } else { self.start };
            values[i].wrapping_sub(base)
        })
    }

    /// The *u* that stands for `term`.
    pub(super) fn code(self, term: u32) -> u32 {
        let rest = term.wrapping_sub(self.step);
        if self.mode & ZIGZAG != 0 { zig(rest) } else { rest }
    }

    /// The list of `values`, and the widest code that it needs. Without `GOLOMB`, codes that are
    /// wider than *k* lose their high bits.
    pub(super) fn write(self, values: &[u32]) -> (Vec<u8>, usize) {
        let (has, k) = (|flag: u8| self.mode & flag != 0, self.k);
        let (mut flags, mut widths, mut codes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut m, mut e, mut widest) = (0, 0, 0);
        for (i, term) in self.terms(values).enumerate() {
            let takes_code = !has(SPARSE) || term != 0 || self.is_lavish && i % 2 == 0;
            flags.extend(has(SPARSE).then_some(takes_code));
            if !takes_code {
                continue;
            }
            let u = u64::from(self.code(term));
            if has(GOLOMB) {
                let width = (u + (1 << k)).ilog2() as usize;
                widths.extend((k..=width).map(|place| place == width));
                codes.extend(bits_of(u + (1 << k), width));
                (e, widest) = (e + width - k, widest.max(width));
            } else {
                codes.extend(bits_of(u, k));
                widest = widest.max(64 - u.leading_zeros() as usize);
            }
            m += 1;
        }
        let mut list = vec![self.mode];
        list.extend([self.start, zig(self.step)].into_iter().flat_map(|it| leb(it as usize, 1)));
        list.push(k as u8);
        for (flag, count) in [(SPARSE, m), (GOLOMB, e)] {
            list.extend(if has(flag) { leb(count, 1) } else { Vec::new() });
        }
        list.extend(write_bits([flags, widths, codes].concat(), self.is_lavish));
        (list, widest)
    }
}

/// A list of `values` in a simple form. They lie within 2³¹ of the first, counted modulo 2³².
pub(super) fn plain(values: &[u32]) -> Vec<u8> {
    if values.iter().all(|&value| value == values[0]) {
        return [vec![0], leb(values[0] as usize, 1)].concat();
    }
    Form { mode: VARIES | ZIGZAG | GOLOMB, start: values[0], ..Form::default() }.write(values).0
}

/// A list in any of its forms.
pub(super) fn draw(rng: &mut SmallRng, values: &[u32]) -> Vec<u8> {
    if values.iter().all(|&value| value == values[0]) && !rng.one_in(4) {
        return [vec![0], rng.leb(values[0] as usize, 5)].concat();
    }
    let (mode, is_wild) = (VARIES | (rng.below(16) as u8) << 1, rng.one_in(12));
    let start = if is_wild { rng.random() } else { rng.pick(values) };
    let mut form = Form { mode, start, is_lavish: rng.one_in(4), ..Form::default() };
    let least = form.terms(values).min_by_key(|&term| term as i32).expect("a list has values");
    form.step = least.wrapping_sub(rng.up_to(if is_wild { 1 << 30 } else { 2 }) as u32);
    let needed = Form { mode: mode & !GOLOMB, ..form }.write(values).1;
    form.k = match (mode & GOLOMB != 0, is_wild) {
        (true, true) => rng.below(32),
        (true, false) => rng.below(needed + 1),
        (false, true) => needed.max(rng.below(32)),
        (false, false) => needed,
    };
    match form.write(values) {
        (list, ..=31) if form.k <= 31 => list,
        _ => plain(values),
    }
}
