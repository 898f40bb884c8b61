//! What a small file that claims a huge original has to show before memory is spent on it.

use super::View;
use crate::Result;
use crate::memory::zeroed;

/// A size is taken on trust up to this many bytes, plus [`TRUSTED_RATIO`] for each stored byte.
const TRUSTED_SIZE: u64 = 16 << 20;
const TRUSTED_RATIO: u64 = 256;

impl View<'_> {
    /// The bytes that the file's own length makes believable.
    pub(super) fn trusted_size(self) -> u64 {
        self.shared.file_size.saturating_mul(TRUSTED_RATIO).saturating_add(TRUSTED_SIZE)
    }

    /// Holds a size beyond trust against the block table and the last block. Nearly every false
    /// size fails here, at the cost of one block.
    pub(super) fn sample_claim(self) -> Result<()> {
        let layout = &self.shared.layout;
        if layout.header.size <= self.trusted_size() {
            return Ok(());
        }
        let mut page = zeroed(layout.page_buffer_len())?;
        self.with_source(|source| layout.for_each_block(source, &mut page, |_, _, _| Ok(())))?;
        self.worker().read(layout.header.size - 1, &mut [0], false)
    }

    /// Proves a size beyond trust by decoding every block into scratch. Such data is mostly long
    /// matches, which are quick.
    pub(super) fn prove_claim(self) -> Result<()> {
        let header = &self.shared.layout.header;
        if header.size <= self.trusted_size() {
            return Ok(());
        }
        self.sample_claim()?;
        let mut worker = self.worker();
        (0..header.blocks)
            .try_for_each(|block| worker.read(header.block_start(block), &mut [0], true))
    }
}
