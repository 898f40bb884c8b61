//! What a `copies` block copies from.

use super::packed::Packed;
use super::payload::Front;
use crate::Result;
use crate::dense::Rule;

/// A block that lends bases.
#[derive(Clone, Copy)]
pub struct SourceBlock<'a> {
    /// Where it starts in its archive's original.
    pub start: u64,
    /// The start of its payload.
    pub front: Front<'a>,
}

/// What a block lends to the pool.
#[derive(Clone, Copy, Default)]
pub struct Page<'a> {
    /// Where the block starts in its archive's original.
    pub start: u64,
    /// Its literals.
    pub bases: Packed<'a>,
    /// The bytes of its payload.
    pub stored: usize,
}

/// Finds the blocks of an archive by address. It is asked for the same one many times in a row.
pub trait Sources {
    /// The block that holds this offset of the archive's original. Its checksum has been verified.
    fn block(&mut self, address: u64) -> Result<SourceBlock<'_>>;
}

/// Finds the pages of the pool by address.
pub trait Pages {
    /// That of the block with this address, which must be part of the pool.
    fn page(&mut self, address: u64) -> Result<Page<'_>>;
}

impl<S: Sources> Pages for S {
    fn page(&mut self, address: u64) -> Result<Page<'_>> {
        let SourceBlock { start, front } = self.block(address)?;
        Rule::G8.require(front.is_in_pool())?;
        Ok(Page { start, bases: front.literals, stored: front.stored })
    }
}

/// Stands where a block may have no sources.
pub struct NoSources;

impl Sources for NoSources {
    fn block(&mut self, _: u64) -> Result<SourceBlock<'_>> {
        Err(Rule::G8.into())
    }
}

/// What a block copies from. A founder is held while its own sources are fetched, so there are two.
pub struct Spaces<'a> {
    /// Where the block starts in its archive's original. Its sources lie before.
    pub start: u64,
    /// It serves the pool.
    pub pool: &'a mut dyn Pages,
    /// It serves the founders.
    pub founders: &'a mut dyn Sources,
}
