//! What the readers need to know of an archive, whichever container it is.

use super::layout::{Layout, OpenOptions};
use crate::{Result, Source};
#[cfg(feature = "bytes")]
use crate::{codec::Container, dense::catalog::Catalog};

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

    /// Checks the whole original against the header's hash, if there is one.
    pub(super) fn check_hash(&self, original: &[u8]) -> Result<()> {
        match self {
            Self::Lossless(layout) => layout.check_hash(original),
            #[cfg(feature = "bytes")]
            Self::Dense(_) => Ok(()),
        }
    }

    /// The member with this name. Only an `.apz` archive has any.
    #[cfg(feature = "bytes")]
    pub(crate) fn find(
        &self,
        source: Source<'_>,
        name: &str,
    ) -> Result<Option<crate::dense::catalog::Part>> {
        match self {
            Self::Lossless(_) => Ok(None),
            Self::Dense(catalog) => catalog.find(source, name),
        }
    }
}
