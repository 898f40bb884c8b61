//! Sorts more numbers than fit in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use crate::io::spill::Spill;
use crate::{Result, memory};

pub(super) const ITEM_LEN: usize = size_of::<u128>();
/// The items that a run fetches at a time while merging.
const FETCH: u64 = 512;

/// Collects items, and moves them to a temporary file in sorted runs.
#[derive(Debug)]
pub(super) struct Sorter {
    run_len: usize,
    recent: Vec<u128>,
    runs: Spill,
}

impl Sorter {
    /// A sorter that holds about `memory` bytes, and never more than 8 MiB, since each thread has one.
    pub(super) fn new(memory: usize) -> Self {
        let run_len = (memory.min(8 << 20) / ITEM_LEN).max(FETCH as usize);
        Self { run_len, recent: Vec::new(), runs: Spill::new(0) }
    }

    #[inline]
    pub(super) fn push(&mut self, item: u128) -> Result<()> {
        if self.recent.len() == self.run_len {
            self.recent.sort_unstable();
            self.runs.push(bytemuck::cast_slice(&self.recent))?;
            self.recent.clear();
        }
        memory::reserve(&mut self.recent, 1).map(|()| self.recent.push(item))
    }

    /// Shows `visit` every item, smallest first.
    pub(super) fn drain(mut self, mut visit: impl FnMut(u128) -> Result<()>) -> Result<()> {
        self.recent.sort_unstable();
        let stored = self.runs.size() / ITEM_LEN as u64;
        if stored == 0 {
            return self.recent.into_iter().try_for_each(visit);
        }
        let mut runs: Vec<Run> = (0..stored)
            .step_by(self.run_len)
            .map(|first| Run {
                items: Vec::new(),
                next: 0,
                rest: first..first + self.run_len as u64,
            })
            .collect();
        runs.push(Run { items: self.recent, next: 0, rest: 0..0 });

        let mut heads = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next(&self.runs)?.map(|item| Reverse((item, number))));
        }
        while let Some(mut head) = heads.peek_mut() {
            let Reverse((item, number)) = *head;
            visit(item)?;
            match runs[number].next(&self.runs)? {
                Some(next) => *head = Reverse((next, number)),
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

/// The part of a sorted run that has not been merged yet.
struct Run {
    items: Vec<u128>,
    next: usize,
    /// The items still in the file.
    rest: Range<u64>,
}

impl Run {
    fn next(&mut self, file: &Spill) -> Result<Option<u128>> {
        if self.next == self.items.len() && !self.rest.is_empty() {
            let count = FETCH.min(self.rest.end - self.rest.start);
            self.items.resize(count as usize, 0);
            let offset = self.rest.start * ITEM_LEN as u64;
            file.read_at(bytemuck::cast_slice_mut(&mut self.items), offset)?;
            (self.next, self.rest.start) = (0, self.rest.start + count);
        }
        self.next += 1;
        Ok(self.items.get(self.next - 1).copied())
    }
}
