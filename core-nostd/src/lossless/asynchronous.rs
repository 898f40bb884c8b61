//! A [`Decoder`] over async storage.

use super::layout::{Layout, OpenOptions};
use super::{Decoder, Zstd};
use crate::storage::{AsyncStorage, Buffered, StorageError};
use crate::{Result, SourceKind};

impl<S: AsyncStorage, C: AsMut<[u8]>> Decoder<Buffered<S, C>> {
    /// Like [`open`](Decoder::open). The buffer must hold all that one block is decoded from: a page of
    /// the tables, and the stored block or the stored chunks that it overlaps.
    pub async fn open_async(mut storage: Buffered<S, C>) -> Result<Self, StorageError<S::Error>> {
        let layout = storage
            .with_source(|source| Ok(Layout::open(source, OpenOptions::default(), &mut [0; 256])?))
            .await?;
        let mut decoder = layout.into_decoder(storage, SourceKind::Reader);
        // Cursors fetch a few bytes at a time, and every fetch would begin the block again.
        decoder.state.setup.allows_cursors = false;
        Ok(decoder)
    }
}

impl<S: AsyncStorage, C: AsMut<[u8]>, B: AsMut<[u8]>, Z: Zstd> Decoder<Buffered<S, C>, B, Z> {
    /// Like [`read_at`](Decoder::read_at). The future may be dropped at any time.
    pub async fn read_at_async(
        &mut self,
        mut out: &mut [u8],
        mut offset: u64,
    ) -> Result<(), StorageError<S::Error>> {
        self.state.setup.layout.check_range(offset, out.len() as u64)?;
        let block_size = u64::from(self.block_size());
        while !out.is_empty() {
            let part;
            (part, out) =
                out.split_at_mut(out.len().min((block_size - offset % block_size) as usize));
            self.storage
                .with_source(|source| self.state.read::<false>(source, part, offset, true))
                .await?;
            offset += part.len() as u64;
        }
        Ok(())
    }
}
