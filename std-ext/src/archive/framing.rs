//! What the readers need to know of an archive, whichever container it is.

use std::ops::Range;

use apexz_core::SourceKind;
use apexz_core::dense::Rule;
use apexz_core::low_level::Container;
use apexz_core::low_level::lossless::{Layout, OpenOptions, ScratchLayout};

use crate::dense::read::catalog::Catalog;
use crate::dense::read::{decoder, recover};
use crate::io::storage::AnyStorage;
use crate::{ReadOptions, Result};

/// `--cfg apexz_only` leaves out the reader of one container, for the modules of the npm package.
/// They do not salvage either.
const READS_AET: bool = !cfg!(apexz_only = "apz");

/// In a build for `.apz` alone this refuses, so that what follows is not linked.
#[inline(always)]
pub(super) fn require_aet() -> Result<(), Rule> {
    Rule::C1.require(READS_AET)
}

/// The checked framing of an open archive.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "an archive has one")]
pub enum Framing {
    /// An `.aet` archive.
    Lossless(Layout),
    /// An `.apz` file, or one member of it.
    Dense(Catalog),
}

impl Framing {
    pub(super) fn open(input: &mut AnyStorage<'_>, options: &ReadOptions) -> Result<Self> {
        let container = if cfg!(apexz_only = "aet") { None } else { input.container()? };
        match container {
            Some(Container::Dense) if options.salvage && READS_AET => {
                recover::open(input, options).map(Self::Dense)
            }
            Some(Container::Dense) => Catalog::open(input).map(Self::Dense),
            Some(Container::Lossless | Container::Float) | None => {
                let layout = input.open(options, |input, trailer| parse(input, options, trailer));
                layout.map(Self::Lossless)
            }
        }
    }

    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Lossless(layout) => layout.header().size(),
            Self::Dense(catalog) => catalog.size(),
        }
    }

    /// That of the largest blocks.
    pub(super) fn block_size(&self) -> u32 {
        match self {
            Self::Lossless(layout) => layout.header().block_size(),
            Self::Dense(catalog) => catalog.block_size(),
        }
    }

    /// The header's hash of the original.
    pub(super) fn hash(&self) -> Option<u64> {
        match self {
            Self::Lossless(layout) => Some(layout.header().hash()),
            Self::Dense(_) => None,
        }
    }

    /// Whether reads are checked against block checksums.
    pub(super) fn is_verified(&self, options: &ReadOptions) -> bool {
        match self {
            Self::Lossless(layout) => layout.index().is_some(),
            Self::Dense(_) => options.verify,
        }
    }

    /// The scratch of one decoder.
    pub(super) fn scratch_len(&self, source: SourceKind) -> u64 {
        match self {
            Self::Lossless(layout) => ScratchLayout::full(layout, source, true).total(),
            Self::Dense(catalog) => decoder::Decoder::scratch_len(catalog, source),
        }
    }

    /// The cut that holds `offset`, if the original is cut about every `len` bytes, between blocks.
    /// The blocks of a cut are equally long, but for the last.
    pub fn cut_at(&self, offset: u64, len: u64) -> Range<u64> {
        let (member, block_size) = match self {
            Self::Lossless(layout) => (0..layout.header().size(), layout.header().block_size()),
            Self::Dense(catalog) => {
                let part = catalog.part_at(offset);
                (part.range(), part.stored.block_size())
            }
        };
        let len = len.next_multiple_of(block_size.into());
        let start = offset - (offset - member.start) % len;
        start..member.end.min(start.saturating_add(len))
    }

    /// All the cuts, as in [`cut_at`](Self::cut_at).
    pub(super) fn cuts(&self, len: u64) -> impl Iterator<Item = Range<u64>> + Send {
        let from = move |offset| (offset < self.size()).then(|| self.cut_at(offset, len));
        std::iter::successors(from(0), move |cut| from(cut.end))
    }
}

pub(super) fn parse(
    input: &AnyStorage<'_>,
    options: &ReadOptions,
    use_trailer: bool,
) -> Result<Layout> {
    require_aet()?;
    let open = OpenOptions { use_trailer, old_chunk_len: options.old_chunk_len };
    input.with_source(|source| Layout::open(source, open, &mut [0; 1 << 14]))
}
