//! What a small file that claims a huge original has to show before memory is spent on it.

use super::framing::Framing;
use super::view::View;
use crate::memory::zeroed;
use crate::{Error, Result, interrupt};

/// A size is taken on trust up to this many bytes, plus [`TRUSTED_RATIO`] for each stored byte.
const TRUSTED_SIZE: u64 = 16 << 20;
const TRUSTED_RATIO: u64 = 256;

impl View<'_> {
    /// The bytes that the file's own length makes believable.
    pub(super) fn trusted_size(self) -> u64 {
        self.input.file_size().saturating_mul(TRUSTED_RATIO).saturating_add(TRUSTED_SIZE)
    }

    /// Holds a size beyond trust against the block table and the last block. Nearly every false
    /// size fails here, at the cost of one block.
    pub(super) fn spot_check_size(self) -> Result<()> {
        if self.size() <= self.trusted_size() {
            return Ok(());
        }
        match &self.shared.framing {
            Framing::Lossless(layout) => {
                let mut page = zeroed(layout.page_buffer_len())?;
                self.input.with_source(|source| {
                    layout.for_each_block(source, &mut page, |_, _, _| Ok(()))
                })?;
            }
            // Opening has held each member's size against the length of its index.
            Framing::Dense(_) => {}
        }
        self.worker().read(self.size() - 1, &mut [0], false)
    }

    /// Before `len` bytes are allocated for a request, proves a size beyond trust by decoding every
    /// block into scratch. Such data is mostly long matches, which are quick.
    pub(super) fn check_size_for(self, len: u64) -> Result<()> {
        if len.min(self.size()) <= self.trusted_size() {
            return Ok(());
        }
        let verdict = match self.shared.size_verdict.get() {
            Some(&verdict) => verdict,
            None => match self.decode_every_block() {
                Err(Error::Decode(error)) if error.is_damage() => Err(error),
                // A failed read or an interruption says nothing about the file.
                result => Ok(result?),
            },
        };
        Ok((*self.shared.size_verdict.get_or_init(|| verdict))?)
    }

    fn decode_every_block(self) -> Result<()> {
        self.spot_check_size()?;
        let mut worker = self.worker();
        self.shared.framing.cuts(1).try_for_each(|block| {
            interrupt::check()?;
            worker.read(block.start, &mut [0], true)
        })
    }
}
