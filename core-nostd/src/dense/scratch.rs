//! How a reader's scratch is divided.

use super::block::{model_len, plain_model_len, work_len};
use super::container::index::MAX_PAGE_LEN;
use super::container::member::Member;
use super::container::record::max_record_len;
use super::kind::Kind;
use crate::SourceKind;

/// Each part starts at a cache line.
const LINE: usize = 64;

/// The length of each part. The default serves no member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScratchLayout {
    stored: usize,
    block: usize,
    work: usize,
    model: usize,
    sources: usize,
}

/// The parts of a scratch buffer.
pub struct Buffers<'a> {
    /// A page of the index.
    pub page: &'a mut [u8],
    /// Records, as they are fetched. It takes all that the other parts leave.
    pub stored: &'a mut [u8],
    /// A block of which only a part was asked for.
    pub block: &'a mut [u8],
    /// For the decoder of a block's kind.
    pub work: &'a mut [u8],
    /// The tables that blocks share.
    pub model: &'a mut [u8],
    /// The blocks that a `copies` block copies from.
    pub sources: &'a mut [u8],
}

impl ScratchLayout {
    const EMPTY: Self = Self { stored: 0, block: 0, work: 0, model: 0, sources: 0 };

    /// Grows to serve a member with these `kinds` too.
    #[must_use]
    pub const fn covering(mut self, block_size: u32, kinds: u32, source: SourceKind) -> Self {
        const fn grow(part: &mut usize, len: usize) {
            if len > *part {
                *part = len.next_multiple_of(LINE);
            }
        }
        let block_size = block_size as usize;
        grow(&mut self.block, block_size);
        if matches!(source, SourceKind::Reader) {
            grow(&mut self.stored, max_record_len(block_size as u32, kinds) as usize);
            #[cfg(feature = "bases")]
            if kinds & Kind::Copies.bit() != 0 {
                grow(&mut self.sources, 2 * super::sources::BUFFER_LEN);
            }
        }
        let mut i = 0;
        while i < Kind::ALL.len() {
            if kinds & Kind::ALL[i].bit() != 0 {
                grow(&mut self.work, work_len(Kind::ALL[i], block_size));
                grow(&mut self.model, model_len(Kind::ALL[i]));
            }
            i += 1;
        }
        self
    }

    /// Grows to serve `member` too, which may be shorter than one of its blocks.
    #[must_use]
    pub fn serving(self, member: &Member, source: SourceKind) -> Self {
        self.covering(member.size().min(member.block_size().into()) as u32, member.kinds(), source)
    }

    /// The least bytes of the whole buffer. With more, a reader fetches more records at a time.
    pub const fn total(&self) -> usize {
        LINE + MAX_PAGE_LEN + self.stored + self.block + self.work + self.model + self.sources
    }

    /// The same in a build without vector kernels, for a file with these `kinds`.
    pub fn plain_total(&self, kinds: u32) -> usize {
        let present = Kind::ALL.into_iter().filter(|kind| kinds & kind.bit() != 0);
        let models = present.map(plain_model_len);
        Self { model: models.max().unwrap_or(0).next_multiple_of(LINE), ..*self }.total()
    }

    /// Divides `scratch`, which has at least [`total`](Self::total) bytes.
    pub fn split<'a>(&self, scratch: &'a mut [u8]) -> Buffers<'a> {
        let skip = misalignment(scratch);
        let mut rest = &mut scratch[skip..];
        let [model, work, block, sources, page] =
            [self.model, self.work, self.block, self.sources, MAX_PAGE_LEN]
                .map(|len| rest.split_off_mut(..len).expect("the total"));
        Buffers { page, stored: rest, block, work, model, sources }
    }
}

/// The bytes before the first cache line of `scratch`.
pub(super) fn misalignment(scratch: &[u8]) -> usize {
    scratch.as_ptr().addr().wrapping_neg() % LINE
}

/// Scratch that is enough for any `.apz` file whose blocks are all of the kind `bytes`, and of at most
/// this size.
///
/// ```
/// use apexz_core::{SourceKind, dense::bytes_scratch_len};
///
/// let scratch = [0u8; bytes_scratch_len(4096, SourceKind::Reader)];
/// assert!(scratch.len() > 2 * 4096);
/// ```
pub const fn bytes_scratch_len(block_size: u32, source: SourceKind) -> usize {
    ScratchLayout::EMPTY.covering(block_size, Kind::Bytes.bit(), source).total()
}

/// The same for a file of FASTQ, whose blocks are of the kinds `reads` and `bytes`.
#[cfg(feature = "reads")]
pub const fn reads_scratch_len(block_size: u32, source: SourceKind) -> usize {
    let kinds = Kind::Bytes.bit() | Kind::Reads.bit();
    ScratchLayout::EMPTY.covering(block_size, kinds, source).total()
}

/// The same for a genome, whose blocks are of the kinds `bases` and `bytes`.
#[cfg(feature = "bases")]
pub const fn bases_scratch_len(block_size: u32, source: SourceKind) -> usize {
    let kinds = Kind::Bytes.bit() | Kind::Bases.bit();
    ScratchLayout::EMPTY.covering(block_size, kinds, source).total()
}

/// The same for a cohort of genomes, which also has blocks of the kind `copies`.
#[cfg(feature = "bases")]
pub const fn cohort_scratch_len(block_size: u32, source: SourceKind) -> usize {
    let kinds = Kind::Bytes.bit() | Kind::Bases.bit() | Kind::Copies.bit();
    ScratchLayout::EMPTY.covering(block_size, kinds, source).total()
}

/// The same for tensors, whose blocks are of the kind `planes`, and the `bytes` of their file's header.
#[cfg(feature = "planes")]
pub const fn planes_scratch_len(block_size: u32, source: SourceKind) -> usize {
    let kinds = Kind::Bytes.bit() | Kind::Planes.bit();
    ScratchLayout::EMPTY.covering(block_size, kinds, source).total()
}
