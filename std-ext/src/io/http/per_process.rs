//! State that a forked child must not share with its parent.

use std::sync::OnceLock;

/// A value for each process. A child leaves its parent's alone: its locks may be held for ever, and
/// the parent still talks through its sockets.
pub(super) struct PerProcess<T> {
    process: u32,
    value: T,
    /// In a child, that one's own.
    next: OnceLock<Box<Self>>,
}

impl<T> PerProcess<T> {
    pub(super) fn new(value: T) -> Self {
        Self { process: std::process::id(), value, next: OnceLock::new() }
    }

    /// This process's value. A child gets it from `renew`, which is shown the parent's.
    pub(super) fn get(&self, renew: impl FnOnce(&T) -> T) -> &T {
        match self.next.get() {
            Some(next) => next.get(renew),
            None if self.process == std::process::id() => &self.value,
            None => &self.next.get_or_init(|| Box::new(Self::new(renew(&self.value)))).value,
        }
    }
}
