//! Chain flattening: a copy of a copy is pointed at the bytes that both came from.
//!
//! That lengthens distances, but leaves a parallel decoder fewer matches that wait for others.

use super::Match;

/// Only this many of the latest matches are sure to be remembered, which bounds the memory.
const REMEMBERED: usize = 1 << 15;

pub(crate) struct Flattener {
    max_distance: usize,
    /// The block's matches so far, in order, each already flattened.
    matches: Vec<Match>,
}

impl Flattener {
    pub(crate) fn new(max_distance: usize) -> Self {
        Self { max_distance, matches: Vec::new() }
    }

    /// The distance to write for `found`. `is_first` starts a new block.
    pub(super) fn distance(&mut self, mut found: Match, is_first: bool) -> usize {
        if is_first {
            self.matches.clear();
        } else if self.matches.len() == 2 * REMEMBERED {
            self.matches.drain(..REMEMBERED);
        }
        let mut earlier = self.matches.as_slice();
        loop {
            let source = found.at - found.distance;
            let Some((parent, rest)) =
                earlier[..earlier.partition_point(|m| m.at <= source)].split_last()
            else {
                break;
            };
            if source + found.len > parent.end() {
                break;
            }
            // A parent that overlaps itself repeats a pattern, whose first copy lies before it.
            let hop = ((source - parent.at) / parent.distance + 1) * parent.distance;
            if found.distance + hop > self.max_distance {
                break;
            }
            (found.distance, earlier) = (found.distance + hop, rest);
        }
        self.matches.push(found);
        found.distance
    }
}
