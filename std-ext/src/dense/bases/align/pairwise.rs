//! Aligns a block to the pool: it finds a diagonal, follows it while that pays, and finds the next.
//!
//! All prices are in bits, and are typical ones for two strains of a species.

use std::ops::Range;

use apexz_core::low_level::dense::bases::Packed;

use super::Alignment;
use super::diagonal::Diagonal;
use crate::dense::bases::cohort::{Pool, SEED_LEN, Seeds, seeds_in};

const LITERAL: i32 = 2;
const PATCH: i32 = 7;
/// A step, without the size of its move.
const STEP: i32 = 12;
/// A jump. It is priced high, since the way back may take another.
const JUMP: i32 = 56;
/// A diagonal is given up once it has lost this much since its best.
const DROP: i32 = 28;

/// Diagonals are followed, and compared, so many bases at a time.
const HORIZON: usize = 384;
/// With so many patches within a horizon, there may be a better diagonal.
const DOUBTFUL_PATCHES: i32 = 4;
/// Where a diagonal ends, words of this many bases are looked for around its cursor.
const WORD_LEN: usize = 11;
/// They come from so many bases of the block, and are sought this far behind and ahead.
const NEAR_LEN: usize = 128;
const NEAR_BEHIND: usize = 64;
const NEAR_AHEAD: usize = 192;
/// Seeds are looked up for so many bases at a time.
const SEED_REACH: usize = 96;

/// A part of a diagonal, and the bits that it saves against literals.
#[derive(Clone)]
struct Piece<'a> {
    diagonal: Diagonal<'a>,
    range: Range<usize>,
    gain: i32,
}

/// The alignment of `block` to `pool`, which has these `seeds`.
pub(in crate::dense::bases) fn to_pool(block: Packed<'_>, pool: &Pool, seeds: &Seeds) -> Alignment {
    let source = pool.bases();
    let (pieces, candidates) = Default::default();
    let mut aligner = Aligner { block, source, seeds, pieces, candidates };
    let mut at = 0;
    while let Some(piece) = aligner.find(at) {
        aligner.join(piece);
        at = aligner.follow();
    }

    let mut alignment = Alignment::default();
    for Piece { diagonal, mut range, .. } in aligner.pieces {
        while !range.is_empty() {
            let (cursor, room) =
                pool.cursor(diagonal.place(range.start) as usize, diagonal.is_reverse);
            let end = range.end.min(range.start + room);
            alignment.push(range.start..end, cursor, &diagonal);
            range.start = end;
        }
    }
    alignment
}

struct Aligner<'a> {
    block: Packed<'a>,
    source: Packed<'a>,
    seeds: &'a Seeds,
    /// The alignment so far.
    pieces: Vec<Piece<'a>>,
    candidates: Vec<Piece<'a>>,
}

impl<'a> Aligner<'a> {
    /// Extends the last piece, changing to a better diagonal where there is one. Returns its end.
    fn follow(&mut self) -> usize {
        loop {
            let last = self.pieces.last_mut().expect("one was joined");
            let (diagonal, at) = (last.diagonal, last.range.end);
            let horizon = (at + HORIZON).min(diagonal.range().end);
            let (len, gain) =
                extend(diagonal.mismatches(at..horizon).map(|it| it - at), horizon - at);
            if len == 0 {
                return at;
            }
            if LITERAL * len as i32 - gain >= DOUBTFUL_PATCHES * PATCH {
                self.candidates.clear();
                self.add_seeds(at..at + len.min(2 * SEED_REACH), at..horizon, Some(diagonal.key()));
                let best = self.candidates.iter().max_by_key(|rival| rival.gain).cloned();
                if let Some(rival) = best.filter(|rival| rival.gain > gain + STEP)
                    && rival.range.start <= at + len
                    && rival.range.end >= at + len
                {
                    self.pieces.last_mut().expect("as above").range.end = at + len;
                    self.join(rival);
                    continue;
                }
            }
            self.pieces.last_mut().expect("as above").range.end = at + len;
        }
    }

    /// The first piece from `from` on that is worth its move.
    fn find(&mut self, from: usize) -> Option<Piece<'a>> {
        self.candidates.clear();
        self.add_near(from);
        for at in (from..self.block.len()).step_by(SEED_REACH) {
            self.add_seeds(at..at + SEED_REACH, from..at + HORIZON, None);
            let Some(best) = self.candidates.iter().max_by_key(|piece| piece.gain) else {
                continue;
            };
            // A short piece that leads up to the best one does not compete with it.
            let leads = |piece: &&Piece<'_>| piece.range.end <= best.range.start + WORD_LEN / 2;
            let lead = self.candidates.iter().filter(leads).max_by_key(|piece| piece.gain);
            return Some(lead.unwrap_or(best).clone());
        }
        None
    }

    /// Adds candidates for the seeds in `range`, but for those on the `known` diagonal.
    fn add_seeds(&mut self, range: Range<usize>, bounds: Range<usize>, known: Option<(i64, bool)>) {
        let (block, source) = (self.block, self.source);
        for (at, seed) in seeds_in(block, range) {
            for place in self.seeds.places(seed) {
                let is_reverse = (block.word(at) ^ source.word(place)) << (64 - 2 * SEED_LEN) != 0;
                let origin = match is_reverse {
                    true => (place + SEED_LEN + at) as i64,
                    false => place as i64 - at as i64,
                };
                if known != Some((origin, is_reverse)) {
                    self.add(Diagonal { block, source, origin, is_reverse }, at, bounds.clone());
                }
            }
        }
    }

    /// Adds candidates close to the diagonal that ended at `from`, as an insertion or a deletion leaves.
    fn add_near(&mut self, from: usize) {
        let Some(last) = self.pieces.last().map(|last| last.diagonal) else { return };
        let direction = if last.is_reverse { -1 } else { 1 };
        let first = last.place(from) - direction * NEAR_BEHIND as i64;
        let word = |bases: u64| bases as u32 & ((1 << (2 * WORD_LEN)) - 1);
        let words: [u32; NEAR_BEHIND + NEAR_AHEAD] = std::array::from_fn(|i| {
            let place = first + direction * i as i64;
            let is_inside = (0..=self.source.len() as i64).contains(&place);
            if is_inside { word(last.source_word(place)) } else { u32::MAX }
        });
        let mut end = (from + NEAR_LEN).min(self.block.len().saturating_sub(WORD_LEN));
        let mut at = from;
        while at < end {
            let wanted = word(self.block.word(at));
            if words.iter().fold(false, |found, &word| found | (word == wanted)) {
                // In a tandem repeat many places fit, and the nearest are the cheapest.
                let mut places: Vec<usize> =
                    (0..words.len()).filter(|&i| words[i] == wanted).collect();
                places.sort_by_key(|i| i.abs_diff(NEAR_BEHIND + at - from));
                for i in places.into_iter().take(24) {
                    let origin = first + direction * (i as i64 - at as i64);
                    self.add(Diagonal { origin, ..last }, at, from..from + HORIZON);
                }
                if !self.candidates.is_empty() {
                    end = end.min(at + WORD_LEN);
                }
            }
            at += 1;
        }
    }

    /// Adds the piece of `diagonal` around `at` and within `bounds`, if it is new and pays.
    fn add(&mut self, diagonal: Diagonal<'a>, at: usize, bounds: Range<usize>) {
        let is_known =
            |it: &Piece<'_>| it.diagonal.key() == diagonal.key() && it.range.contains(&at);
        let range = diagonal.range();
        if !range.contains(&at) || self.candidates.iter().any(is_known) {
            return;
        }
        let (start, end) = (bounds.start.max(range.start), bounds.end.min(range.end));
        let back = extend(diagonal.mismatches_back(start..at).map(|it| at - 1 - it), at - start);
        let on = extend(diagonal.mismatches(at..end).map(|it| it - at), end - at);
        let gain = back.1 + on.1 - self.price(&diagonal);
        if gain > 0 && on.0 > 0 {
            self.candidates.push(Piece { diagonal, range: at - back.0..at + on.0, gain });
        }
    }

    /// The price of the move from the last piece to `diagonal`.
    fn price(&self, diagonal: &Diagonal<'_>) -> i32 {
        match self.pieces.last().filter(|last| last.diagonal.is_reverse == diagonal.is_reverse) {
            Some(last) => JUMP.min(STEP + number_bits(diagonal.origin - last.diagonal.origin)),
            None => JUMP,
        }
    }

    /// Adds `piece` to the alignment, and finds the cheapest way to it from the one before.
    fn join(&mut self, mut piece: Piece<'a>) {
        if let Some(last) = self.pieces.last_mut() {
            if last.diagonal.key() == piece.diagonal.key() && piece.range.start <= last.range.end {
                last.range.end = last.range.end.max(piece.range.end);
                return;
            }
            let gap = cheapest_gap(last, &piece);
            (last.range.end, piece.range.start) = (gap.start, gap.end);
            self.pieces.pop_if(|last| last.range.is_empty());
        }
        self.pieces.push(piece);
    }
}

/// How far to extend a piece, and what that gains, if the next `limit` bases have `mismatches` at
/// these distances.
#[inline]
fn extend(mismatches: impl Iterator<Item = usize>, limit: usize) -> (usize, i32) {
    let (mut best, mut paid) = ((0, 0), 0);
    for len in mismatches.chain([limit]) {
        let gain = LITERAL * len as i32 - paid;
        if gain > best.1 {
            best = (len, gain);
        } else if gain < best.1 - DROP {
            break;
        }
        paid += PATCH;
    }
    best
}

/// About the bits of a Golomb code for `number`.
fn number_bits(number: i64) -> i32 {
    2 * (number.unsigned_abs() + 1).ilog2() as i32
}

/// The literals between two pieces, which may overlap. Patches can replace a few literals, and one
/// move serves if there are none, or just as many as were inserted.
fn cheapest_gap(left: &Piece<'_>, right: &Piece<'_>) -> Range<usize> {
    const SLACK: usize = 16;
    let (a, b) = (&left.diagonal, &right.diagonal);
    let (end, start) = (left.range.end, right.range.start);
    let from = end.min(start).saturating_sub(SLACK).max(left.range.start);
    let to = (end.max(start) + SLACK).min(right.range.end - 1);
    if start > end + 4 * SLACK {
        return end..start;
    }

    // The patches of `left` up to each base, and of `right` from there, where they lie on the pool.
    let differs = |diagonal: &Diagonal<'_>, at: usize| match diagonal.range().contains(&at) {
        true => PATCH * i32::from(diagonal.difference(at) & 3 != 0),
        false => 1 << 16,
    };
    let (mut before, mut after) = (vec![0; to - from + 1], vec![0; to - from + 1]);
    for i in 0..to - from {
        before[i + 1] = before[i] + differs(a, from + i);
        after[to - from - 1 - i] = after[to - from - i] + differs(b, to - 1 - i);
    }
    let shift = (b.origin - a.origin) * if a.is_reverse { -1 } else { 1 };
    let is_near = a.is_reverse == b.is_reverse && STEP + number_bits(shift) < JUMP;
    let price = |gap: &Range<usize>| {
        let is_one_move = !is_near || gap.is_empty() || shift == 0 || gap.len() as i64 == -shift;
        let patches = before[gap.start - from] + after[gap.end - from];
        patches + LITERAL * gap.len() as i32 + if is_one_move { 0 } else { STEP }
    };
    let inserted = usize::try_from(-shift).ok().filter(|&len| is_near && len <= to - from);
    let gaps = [0]
        .into_iter()
        .chain(inserted)
        .flat_map(|len| (from..=to - len).map(move |at| at..at + len));
    gaps.chain((end <= start).then_some(end..start)).min_by_key(price).expect("there is a gap")
}
