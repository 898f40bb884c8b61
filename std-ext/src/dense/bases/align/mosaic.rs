//! Explains a block as a mosaic of founders.
//!
//! A genome shares long stretches with one founder and then with another. The cheapest chain of such
//! stretches is a shortest path, which Dijkstra's method finds. A node is an exact match, and only
//! those that could still lead are followed, so each founder is compared with the block about once.
//! Prices are in bits.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use apexz_core::low_level::dense::bases::{Cursor, Packed};

use super::diagonal::Diagonal;
use super::{Alignment, Stretch, near_shift};
use crate::Result;
use crate::dense::bases::cohort::{AddressMap, Expanded, Founders, Pool};

const LITERAL: u32 = 2;
const PATCH: u32 = 15;
/// A step, without the size of its move.
const STEP: u32 = 20;
/// A jump, without its address.
const JUMP: u32 = 20;

/// Founders are found by where the pool's alignment is this far ahead. Closer to an insertion in a
/// repeat, two alignments may disagree.
const PROBES: [usize; 2] = [12, 72];
/// The most founders that one block looks at, and the most nodes for each of its bases. They bound the
/// memory and the time.
const MAX_FOUNDERS: usize = 512;
const BASES_PER_NODE: usize = 2;

/// A diagonal along one source block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lane {
    /// Where that block starts.
    source: u64,
    /// The cursor at the first base of the block that is explained.
    address: i64,
    is_reverse: bool,
    is_founder: bool,
}

impl Lane {
    /// The lane on which `cursor` stands at base `at`.
    fn new(source: u64, cursor: Cursor, at: usize) -> Self {
        let Cursor { address, is_reverse, is_founder } = cursor.advanced(-(at as i64));
        Self { source, address, is_reverse, is_founder }
    }

    fn cursor(self, at: usize) -> Cursor {
        let Self { address, is_reverse, is_founder, .. } = self;
        Cursor { address, is_reverse, is_founder }.advanced(at as i64)
    }
}

/// An exact match, which is reached from its `parent` by a patch, or by literals and a move.
struct Node {
    /// None for the start, and for literals to the end.
    lane: Option<Lane>,
    /// Its end is known once the node is taken from the queue.
    range: Range<usize>,
    parent: u32,
}

/// How many founders cover a base of the block that is `aligned` to the pool, on average.
pub(in crate::dense::bases) fn founder_depth(aligned: &Alignment, founders: &Founders) -> usize {
    let (mut covered, mut len) = (0, 0);
    for Stretch { range, cursor } in aligned.copies.iter().step_by(aligned.copies.len() / 64 + 1) {
        covered += range.len() * founders.at(cursor.advanced(range.len() as i64 / 2)).count();
        len += range.len();
    }
    covered.div_ceil(len.max(1))
}

/// The mosaic for the `block` at `start`, which is `aligned` to the pool. There is none if the founders
/// differ from it so much that the search would be long.
pub(in crate::dense::bases) fn to_founders(
    (block, start): (Packed<'_>, u64),
    aligned: &Alignment,
    pool: &Pool,
    founders: &Founders,
) -> Result<Option<Alignment>> {
    let (expanded, nodes, queue, reached) = Default::default();
    let sources = Sources { block, pool, founders, expanded };
    let jump = JUMP + start.max(1).ilog2().min(25);
    let mut search = Search { sources, aligned, start, jump, nodes, queue, reached };
    search.run()?.map(|last| search.trace(last)).transpose()
}

/// The bases behind the lanes.
struct Sources<'a> {
    block: Packed<'a>,
    pool: &'a Pool,
    founders: &'a Founders,
    expanded: AddressMap<u64, Arc<Expanded>>,
}

impl Sources<'_> {
    /// Whether `lane` may be used.
    fn admits(&self, lane: Lane) -> bool {
        let is_held = !lane.is_founder || self.expanded.contains_key(&lane.source);
        is_held || self.expanded.len() < MAX_FOUNDERS
    }

    fn diagonal(&mut self, lane: Lane) -> Result<Diagonal<'_>> {
        let source = match lane.is_founder {
            true => {
                if !self.expanded.contains_key(&lane.source) {
                    self.expanded
                        .insert(lane.source, self.founders.expand(lane.source, self.pool)?);
                }
                self.expanded[&lane.source].bases()
            }
            false => self.pool.page_at(lane.source).bases,
        };
        let origin = lane.address - lane.source as i64;
        Ok(Diagonal { block: self.block, source, origin, is_reverse: lane.is_reverse })
    }
}

struct Search<'a> {
    sources: Sources<'a>,
    aligned: &'a Alignment,
    start: u64,
    /// The price of a jump.
    jump: u32,
    nodes: Vec<Node>,
    /// The price and the number of each node that is yet to be followed.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    /// How far each lane has been followed.
    reached: AddressMap<Lane, usize>,
}

impl Search<'_> {
    /// Returns the last node of the cheapest path.
    fn run(&mut self) -> Result<Option<u32>> {
        let len = self.sources.block.len();
        // The ends of the nodes that led, with their prices, and the furthest that is a jump cheaper.
        let (mut leaders, mut front, mut passed) = (VecDeque::new(), 0, 0);
        self.nodes.push(Node { lane: None, range: 0..0, parent: 0 });
        self.add_moves(0, 0, true)?;
        while let Some(Reverse((price, number))) = self.queue.pop() {
            let Node { lane, range: Range { start, .. }, .. } = self.nodes[number as usize];
            let Some(lane) = lane else { return Ok(Some(number)) };
            if self.reached.get(&lane).is_some_and(|&reached| start <= reached) {
                continue;
            }
            let diagonal = self.sources.diagonal(lane)?;
            let limit = diagonal.range().end;
            let end = diagonal.mismatches(start..limit).next().unwrap_or(limit);
            let next = (end < limit).then(|| diagonal.distance(end..limit.min(end + 24)));
            self.reached.insert(lane, end);
            self.nodes[number as usize].range.end = end;
            if end == len {
                return Ok(Some(number));
            }
            while let Some((_, end)) =
                leaders.pop_front_if(|it: &mut (u32, _)| it.0 + self.jump <= price)
            {
                passed = end;
            }
            if end <= passed {
                continue;
            }
            if next.is_some_and(|mismatches| mismatches <= 10) {
                self.add(price + PATCH, Some(lane), end + 1, number);
            }
            let leads = end > front;
            if leads {
                front = end;
                leaders.push_back((price, end));
            }
            if leads || next != Some(1) {
                self.add_moves(price, number, leads)?;
            }
            if self.nodes.len() > len / BASES_PER_NODE + 1024 {
                break;
            }
        }
        Ok(None)
    }

    fn add(&mut self, price: u32, lane: Option<Lane>, start: usize, parent: u32) {
        self.queue.push(Reverse((price, self.nodes.len() as u32)));
        self.nodes.push(Node { lane, range: start..start, parent });
    }

    /// Adds the nodes that a move leads to from this `parent`. Only one that `leads` may jump.
    fn add_moves(&mut self, price: u32, parent: u32, leads: bool) -> Result<()> {
        let Node { lane: from, range: Range { end, .. }, .. } = self.nodes[parent as usize];
        let (len, aligned) = (self.sources.block.len(), self.aligned);
        if leads {
            self.add(price + STEP + LITERAL * (len - end) as u32, None, len, parent);
        }
        let mut seen: Vec<Lane> = from.into_iter().collect();
        for ahead in PROBES {
            let copies = &aligned.copies;
            let next = copies.partition_point(|copy| copy.range.end <= end + ahead);
            let Some(Stretch { range, cursor }) = copies.get(next).or(copies.last()) else { break };
            let at = (end.max(range.start) + ahead).min(range.end - 1);
            if at < end {
                break;
            }
            let (pool, founders) = (self.sources.pool, self.sources.founders);
            let cursor = cursor.advanced((at - range.start) as i64);
            let page = (pool.page_at(cursor.lowest(1) as u64).start, cursor);
            for (source, cursor) in founders.at(cursor).chain([page]) {
                let lane = Lane::new(source, cursor, at);
                let shift = from
                    .and_then(|from| near_shift(self.start, from.cursor(end), 0, lane.cursor(end)));
                if (leads || shift.is_some()) && !seen.contains(&lane) && self.sources.admits(lane)
                {
                    seen.push(lane);
                    self.add_move((price, parent), lane, end..at)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the node on `lane` that starts in `range`, at whose end the lane is known to fit.
    fn add_move(
        &mut self,
        (price, parent): (u32, u32),
        lane: Lane,
        range: Range<usize>,
    ) -> Result<()> {
        if self.reached.get(&lane).is_some_and(|&reached| range.end <= reached) {
            return Ok(());
        }
        let diagonal = self.sources.diagonal(lane)?;
        // The lane is entered as early as a few patches allow.
        let first = range.start.max(diagonal.range().start);
        let (mut start, mut paid, mut least) = (range.end, 0, u32::MAX);
        for at in diagonal.mismatches_back(first..range.end).map(|at| at + 1).chain([first]).take(4)
        {
            let total = paid + LITERAL * (at - range.start) as u32;
            if total < least {
                (start, least) = (at, total);
            }
            paid += PATCH;
        }
        let (from, literals) = (self.nodes[parent as usize].lane, start - range.start);
        let shift = |from: Lane| {
            near_shift(self.start, from.cursor(range.start), literals, lane.cursor(start))
        };
        let step = match from.and_then(shift) {
            Some(by) => {
                let steps = if literals == 0 || by == 0 || by == literals as i32 { 1 } else { 2 };
                self.jump.min(steps * STEP + 2 * (by.unsigned_abs() + 1).ilog2())
            }
            None => self.jump,
        };
        self.add(price + step + LITERAL * literals as u32, Some(lane), start, parent);
        Ok(())
    }

    /// The path that ends with node `last`.
    fn trace(&mut self, last: u32) -> Result<Alignment> {
        let mut path: Vec<(Lane, Range<usize>)> = Vec::new();
        let mut number = last;
        while number != 0 {
            let Node { lane, range, parent } = &self.nodes[number as usize];
            match (lane, path.last_mut()) {
                (Some(lane), Some(later)) if later.0 == *lane && later.1.start == range.end + 1 => {
                    later.1.start = range.start;
                }
                (Some(lane), _) => path.push((*lane, range.clone())),
                (None, _) => {}
            }
            number = *parent;
        }
        let mut alignment = Alignment::default();
        for (lane, range) in path.into_iter().rev().filter(|(_, range)| !range.is_empty()) {
            alignment.push(range.clone(), lane.cursor(range.start), &self.sources.diagonal(lane)?);
        }
        Ok(alignment)
    }
}
