//! Writes the fields of a payload (`spec/apz-bases.md`, sections 1 and 3).

use std::ops::Range;

use apexz_core::low_level::dense::bases::{Cursor, Move, Packed, flag, max_steps, packed_room};

use super::align::{Alignment, near_shift};
use super::letters::Letters;
use super::lines::Lines;
use crate::entropy::{BitWriter, push_leb, push_list};
use crate::{Result, memory};

/// So many literals in a row are worth a place in the pool.
const NOVEL_LEN: usize = 48;

/// Appends the flags, and as literals these `ranges` of `bases`.
fn push_front(
    out: &mut Vec<u8>,
    flags: u8,
    bases: Packed<'_>,
    ranges: impl Iterator<Item = Range<usize>> + Clone,
) -> Result<()> {
    let len: usize = ranges.clone().map(|range| range.len()).sum();
    memory::reserve(out, packed_room(len) + 16)?;
    out.push(flags);
    push_leb(out, len as u64);
    let (start, mut at) = (out.len(), 0);
    out.resize(start + packed_room(len), 0);
    for range in ranges {
        let literals = bases.get(range.start, range.len()).expect("they are the block's");
        literals.write(false, &mut out[start..], at);
        at += range.len();
    }
    out[start + len / 4] &= (1 << (len % 4 * 2)) - 1;
    out.truncate(start + len.div_ceil(4));
    Ok(())
}

/// Appends the start of a `bases` block.
pub(super) fn push_literals(out: &mut Vec<u8>, flags: u8, bases: Packed<'_>) -> Result<()> {
    push_front(out, flags, bases, std::iter::once(0..bases.len()))
}

/// Appends the start of the `copies` block at `start`, up to the end of its script. Returns `false`,
/// and appends nothing, if that would have too many steps.
pub(super) fn push_copies(
    out: &mut Vec<u8>,
    start: u64,
    bases: Packed<'_>,
    alignment: &Alignment,
) -> Result<bool> {
    let mut steps = Steps::default();
    let ends = || [0].into_iter().chain(alignment.copies.iter().map(|copy| copy.range.end));
    let starts = alignment.copies.iter().map(|copy| copy.range.start).chain([bases.len()]);
    let gaps = ends().zip(starts).map(|(end, start)| end..start);
    for (copy, gap) in alignment.copies.iter().zip(gaps.clone()) {
        steps.push_copy(start, gap.len(), copy.cursor, copy.range.len());
    }
    if let left @ 1.. = bases.len() - ends().last().unwrap_or(0) {
        steps.push(Move::Insert(left as u32), 0);
    }
    let Steps { moves, lengths, addresses, .. } = steps;
    if !(1..=max_steps(bases.len())).contains(&moves.len()) {
        return Ok(false);
    }

    let patches = &alignment.patches;
    let is_novel = gaps.clone().any(|gap| gap.len() >= NOVEL_LEN);
    let flags = flag_if(is_novel, flag::POOL) | flag_if(!patches.is_empty(), flag::PATCHES);
    push_front(out, flags, bases, gaps)?;
    push_leb(out, bases.len() as u64);
    push_table(out, &[&moves])?;
    if moves.len() > 1 {
        push_list(out, &lengths[..moves.len() - 1]);
    }
    let width = u64::BITS - addresses.iter().fold(0, |all, address| all | address).leading_zeros();
    push_leb(out, addresses.len() as u64);
    out.push(width as u8);
    let (mut bits, low) = (BitWriter::new(out), width.min(u32::BITS));
    for address in addresses {
        bits.push(address as u32, low);
        bits.push((address >> u32::BITS) as u32, width - low);
    }
    bits.finish();
    let mut next = 0;
    let codes = patches
        .iter()
        .map(|&(at, xor)| 3 * (at - std::mem::replace(&mut next, at + 1)) + u32::from(xor) - 1);
    push_table(out, &[&codes.collect()]).map(|()| true)
}

/// Appends the rest of the payload that starts at `out[start]`.
pub(super) fn push_text(
    out: &mut Vec<u8>,
    start: usize,
    letters: &Letters,
    lines: &Lines,
) -> Result<()> {
    let tables = [
        (&letters.case, flag::CASE),
        (&letters.runs[0], flag::OTHERS),
        (&lines.breaks[0], flag::BREAKS),
    ];
    tables.iter().for_each(|(list, flag)| out[start] |= flag_if(!list.is_empty(), *flag));
    push_table(out, &[&letters.case])?;
    push_table(out, &letters.runs.each_ref())?;
    lines.first.iter().for_each(|&field| push_leb(out, field));
    push_table(out, &lines.breaks.each_ref())?;
    memory::extend(out, &lines.raw)
}

fn flag_if(holds: bool, flag: u8) -> u8 {
    if holds { flag } else { 0 }
}

/// Appends the length of `lists` and then each of them, unless they are empty.
fn push_table(out: &mut Vec<u8>, lists: &[&Vec<u32>]) -> Result<()> {
    let len = lists[0].len();
    if len > 0 {
        // Choosing a mode takes a few copies of a list.
        memory::require_headroom(32 * len)?;
        push_leb(out, len as u64);
        lists.iter().for_each(|list| push_list(out, list));
    }
    Ok(())
}

/// The steps of a script so far.
#[derive(Default)]
struct Steps {
    moves: Vec<u32>,
    lengths: Vec<u32>,
    addresses: Vec<u64>,
    cursor: Cursor,
}

impl Steps {
    fn push(&mut self, step: Move, len: usize) {
        self.moves.push(step.code());
        self.lengths.push(len as u32);
    }

    /// Adds so many `literals`, and then a copy from `to`, in the block at `start`.
    fn push_copy(&mut self, start: u64, literals: usize, to: Cursor, len: usize) {
        let count = literals as u32;
        match near_shift(start, self.cursor, literals, to) {
            Some(by) if literals == 0 => self.push(Move::Shift(by), len),
            Some(0) => self.push(Move::Insert(count), len),
            Some(by) if by == count as i32 => self.push(Move::Replace(count), len),
            Some(by) => {
                // Of the two moves that take literals, one leaves the shorter shift.
                let replaces = 2 * by > count as i32;
                self.push(if replaces { Move::Replace(count) } else { Move::Insert(count) }, 0);
                self.push(Move::Shift(by - if replaces { count as i32 } else { 0 }), len);
            }
            None => {
                let Cursor { address, is_reverse, is_founder } = to;
                self.addresses.push(address as u64);
                self.push(Move::Jump { literals: count, is_reverse, is_founder }, len);
            }
        }
        self.cursor = to.advanced(len as i64);
    }
}
