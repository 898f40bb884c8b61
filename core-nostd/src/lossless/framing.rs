//! What the readers need to know of an archive, whichever container it is.

#[cfg(feature = "bytes")]
use core::ops::Range;

use super::layout::{Layout, OpenOptions};
use crate::{Result, Source};
#[cfg(feature = "bytes")]
use crate::{
    codec::Container,
    dense::catalog::{Catalog, Part},
};

/// The checked framing of an open archive.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum Framing {
    Lossless(Layout),
    #[cfg(feature = "bytes")]
    Dense(Catalog),
}

impl Framing {
    #[inline(always)] // The layout is large, and a call would copy it once more.
    pub(crate) fn open(source: Source<'_>, verifies: bool) -> Result<Self> {
        #[cfg(feature = "bytes")]
        if Container::of(source)? == Some(Container::Dense) {
            return Catalog::open(source, verifies).map(Self::Dense);
        }
        let options = OpenOptions { use_trailer: verifies, ..OpenOptions::default() };
        Ok(Self::Lossless(Layout::open(source, options, &mut [0; 256])?))
    }

    /// The original's size, the block size, and whether reads are checked against checksums.
    #[inline]
    pub(super) fn summary(&self) -> (u64, u32, bool) {
        match self {
            Self::Lossless(it) => (it.header.size, it.header.block_size, it.index.is_some()),
            #[cfg(feature = "bytes")]
            Self::Dense(it) => (it.size, it.block_size, it.verifies),
        }
    }

    /// That of an `.aet` archive.
    #[inline]
    pub(super) fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Lossless(layout) => Some(layout),
            #[cfg(feature = "bytes")]
            Self::Dense(_) => None,
        }
    }

    /// Checks the whole original against the header's hash, if there is one.
    pub(super) fn check_hash(&self, original: &[u8]) -> Result<()> {
        self.layout().map_or(Ok(()), |layout| layout.check_hash(original))
    }
}

#[cfg(feature = "bytes")]
impl Framing {
    /// Shows `visit` each member that has a name. Only an `.apz` archive has any.
    pub(super) fn for_each_member(
        &self,
        source: Source<'_>,
        visit: &mut dyn FnMut(&str, Range<u64>),
    ) -> Result<()> {
        match self {
            Self::Lossless(_) => Ok(()),
            Self::Dense(catalog) => catalog.for_each_named(source, visit),
        }
    }

    /// The stored member with this name, and where it lies in the original with any parts of it.
    pub(crate) fn find(
        &self,
        source: Source<'_>,
        name: &str,
    ) -> Result<Option<(Part, Range<u64>)>> {
        match self {
            Self::Lossless(_) => Ok(None),
            Self::Dense(catalog) => catalog.find(source, name),
        }
    }
}
