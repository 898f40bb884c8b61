//! Holds the blocks of a cohort that later ones may copy from.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::{Front, MAX_COPIES_LEN, SourceBlock, Sources, flag};

use crate::{Result, memory};

/// A block that may be a source.
#[derive(Clone)]
pub(super) struct KeptBlock {
    /// Where it starts in its archive's original.
    pub(super) start: u64,
    span: u32,
    kind: Kind,
    pub(super) payload: Arc<Vec<u8>>,
}

impl KeptBlock {
    /// A copy of this block, if it may be a source in an archive that `is_appended` to or not.
    pub(super) fn new(
        (start, span): (u64, u32),
        (kind, payload): (Kind, &[u8]),
        is_appended: bool,
    ) -> Result<Option<Self>> {
        let is_flagged = payload.first().is_some_and(|it| it & (flag::POOL | flag::FOUNDER) != 0);
        let is_source = kind.is_genome() && is_flagged || kind == Kind::Bases && is_appended;
        if !is_source || span as usize > MAX_COPIES_LEN {
            return Ok(None);
        }
        let mut copy = Vec::new();
        memory::extend(&mut copy, payload)?;
        Ok(Some(Self { start, span, kind, payload: Arc::new(copy) }))
    }

    pub(super) fn source(&self) -> Result<SourceBlock<'_>, Rule> {
        let front = Front::parse(self.kind, &self.payload, self.span as usize)?;
        Ok(SourceBlock { start: self.start, front })
    }

    fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.span.into()
    }
}

/// The sources of one archive so far. One thread adds to it while others decode.
#[derive(Default)]
pub(super) struct Shelf {
    /// In order.
    blocks: RwLock<Vec<KeptBlock>>,
    size: AtomicU64,
}

impl Shelf {
    pub(super) fn push(&self, block: KeptBlock) -> Result<()> {
        let size = block.payload.len() + 4 * size_of::<KeptBlock>();
        self.size.fetch_add(size as u64, Ordering::Relaxed);
        let mut blocks = self.blocks.write().unwrap_or_else(PoisonError::into_inner);
        memory::reserve(&mut blocks, 1).map(|()| blocks.push(block))
    }

    /// About the bytes that it takes.
    pub(super) fn size(&self) -> u64 {
        self.size.load(Ordering::Relaxed)
    }

    /// Empties it.
    pub(super) fn take(&self) -> Vec<KeptBlock> {
        std::mem::take(&mut self.blocks.write().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn sources(&self) -> impl Sources {
        Borrower { shelf: self, held: None }
    }
}

/// Takes blocks from a shelf, one at a time.
struct Borrower<'a> {
    shelf: &'a Shelf,
    held: Option<KeptBlock>,
}

impl Sources for Borrower<'_> {
    fn block(&mut self, address: u64) -> apexz_core::Result<SourceBlock<'_>> {
        if !self.held.as_ref().is_some_and(|held| held.contains(address)) {
            let blocks = self.shelf.blocks.read().unwrap_or_else(PoisonError::into_inner);
            let last = blocks[..blocks.partition_point(|block| block.start <= address)].last();
            self.held = last.filter(|block| block.contains(address)).cloned();
        }
        Ok(self.held.as_ref().ok_or(Rule::G8)?.source()?)
    }
}
