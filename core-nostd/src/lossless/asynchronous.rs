//! A [`Decoder`] over async storage.

use super::framing::Framing;
use super::{Decoder, Zstd};
use crate::error::check_range;
use crate::storage::{AsyncStorage, Buffered, StorageError};
use crate::{Result, SourceKind};

impl<S: AsyncStorage, C: AsMut<[u8]>> Decoder<Buffered<S, C>> {
    /// Like [`open`](Decoder::open). The buffer must hold all that one block is decoded from: a page of
    /// the tables, and the stored block or the stored chunks that it overlaps. For `.apz` it must hold
    /// the directories too, but not at the same time.
    pub async fn open_async(mut storage: Buffered<S, C>) -> Result<Self, StorageError<S::Error>> {
        let framing = storage.with_source(|source| Framing::open(source, true)).await?;
        let mut decoder = Self::new(framing, storage, SourceKind::Reader);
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
        check_range(offset, out.len() as u64, self.size())?;
        while !out.is_empty() {
            let (end, is_sequential) =
                self.storage.with_source(|source| self.state.seek(source, offset)).await?;
            let part;
            (part, out) = out.split_at_mut(out.len().min((end - offset) as usize));
            self.storage
                .with_source(|source| self.state.read::<false>(source, part, offset, is_sequential))
                .await?;
            offset += part.len() as u64;
        }
        Ok(())
    }

    /// Like [`find_member`](Decoder::find_member).
    #[cfg(feature = "bytes")]
    pub async fn find_member_async(
        &mut self,
        name: &str,
    ) -> Result<Option<core::ops::Range<u64>>, StorageError<S::Error>> {
        let framing = &self.state.setup.framing;
        let found = self.storage.with_source(|source| framing.find(source, name)).await?;
        Ok(found.map(|found| found.1))
    }
}
