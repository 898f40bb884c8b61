//! Keeps decoders between calls.

use std::sync::Mutex;

use apexz_core::SourceKind;
use apexz_core::lossless::{Decoder, Libzstd};

use super::framing::Framing;
use crate::dense::read::decoder as dense;

/// Idle workers beyond the first are freed once they hold this much.
const IDLE_BUDGET: u64 = 256 << 20;

/// It outlives any borrow of the archive's storage, so it is lent that for each read.
pub(super) enum BoxedDecoder {
    Lossless(Box<Decoder<(), Vec<u8>, Libzstd>>),
    Dense(Box<dense::Decoder>),
}

/// The decoders of idle workers.
///
/// Nobody ever waits for the lock: in a forked child it may be held for ever. Whoever misses it
/// allocates, or frees.
pub(super) struct Pool {
    pub(super) kind: SourceKind,
    /// The scratch of each.
    pub(super) scratch_len: u64,
    idle: Mutex<Vec<BoxedDecoder>>,
}

impl Pool {
    pub(super) fn new(framing: &Framing, is_slice: bool) -> Self {
        let kind = if is_slice { SourceKind::Slice } else { SourceKind::Reader };
        Self { kind, scratch_len: framing.scratch_len(kind), idle: Mutex::default() }
    }

    pub(super) fn take(&self) -> Option<BoxedDecoder> {
        self.idle.try_lock().ok()?.pop()
    }

    pub(super) fn put_back(&self, decoder: BoxedDecoder) {
        if let Ok(mut idle) = self.idle.try_lock()
            && self.scratch_len.saturating_mul(idle.len() as u64) < IDLE_BUDGET
        {
            idle.push(decoder);
        }
    }
}
