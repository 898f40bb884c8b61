//! Names on their way into the shards.
//!
//! Storing them takes several times as long as the rest of what the indexer must do in order. Their
//! order does not matter, so it leaves that to any thread that has time.

use std::sync::{Mutex, MutexGuard};

use super::shards::Shards;
use crate::Result;
use crate::threads::lock;

/// The items in a batch.
pub(super) const BATCH_LEN: usize = 1 << 11;
/// With more batches than this, no other thread is helping.
const MOST_WAITING: usize = 64;

/// Shards, and the batches that wait to be dealt into them.
#[derive(Debug)]
pub(crate) struct Backlog {
    waiting: Mutex<Vec<Vec<u128>>>,
    shards: Mutex<Shards>,
}

impl Backlog {
    pub(super) fn new(shards: Shards) -> Self {
        Self { waiting: Mutex::default(), shards: Mutex::new(shards) }
    }

    pub(super) fn add(&self, batch: Vec<u128>) -> Result<()> {
        let mut waiting = lock(&self.waiting);
        waiting.push(batch);
        let is_long = waiting.len() > MOST_WAITING;
        drop(waiting);
        if is_long { self.clear() } else { Ok(()) }
    }

    /// Deals the batches that wait.
    pub(crate) fn clear(&self) -> Result<()> {
        let batches = std::mem::take(&mut *lock(&self.waiting));
        let mut shards = lock(&self.shards);
        batches.into_iter().flatten().try_for_each(|item| shards.push(item))
    }

    /// The shards with every item.
    pub(super) fn finish(&self) -> Result<MutexGuard<'_, Shards>> {
        self.clear().map(|()| lock(&self.shards))
    }
}
