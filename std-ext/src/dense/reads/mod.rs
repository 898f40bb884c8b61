//! The encoder of the `reads` kind.

use crate::{Isa, Result};

/// The default block size for a member that starts with `sample`, if that is FASTQ.
pub(super) fn block_size(_sample: &[u8], _level: u8) -> Option<u32> {
    None
}

/// The tables that blocks share.
pub(super) struct Model;

impl Model {
    /// The payload of its record.
    pub(super) fn stored(&self) -> &[u8] {
        &[]
    }
}

/// Decides when to learn tables.
pub(super) struct Trainer;

impl Trainer {
    pub(super) fn new(_isa: Isa, _level: u8) -> Self {
        Self
    }

    /// New tables for `job` and what follows, if the last ones will not do.
    pub(super) fn review(&mut self, _job: &[u8], _block_size: usize) -> Result<Option<Model>> {
        Ok(None)
    }
}

/// One thread's encoder.
pub(super) struct Encoder;

impl Encoder {
    pub(super) fn new(_isa: Isa, _level: u8) -> Self {
        Self
    }

    /// Appends the payload for `block`, or returns `false` if it is better stored as bytes.
    pub(super) fn encode(&mut self, _: &Model, _block: &[u8], _out: &mut Vec<u8>) -> Result<bool> {
        Ok(false)
    }
}
