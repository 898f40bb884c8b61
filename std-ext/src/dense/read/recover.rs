//! Builds new indexes and directories for the blocks that are left of a damaged file.
//!
//! They are laid behind the file in memory, so every reader works on the result unchanged. Their
//! offsets count from the start of the file, and so do not fit the checksums, which the search has
//! checked already.

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{Directory, HEADER_LEN, check, id};

use super::catalog::{BUFFER_LEN, Catalog};
use super::search::{Found, FoundBlock, FoundMember, search};
use super::stream::check_records;
use crate::dense::contents::{Blocks, Contents, head};
use crate::io::read_at::Sequential;
use crate::io::storage::AnyStorage;
use crate::salvage::is_loss;
use crate::{Error, Isa, ReadOptions, Result, memory};

/// The block size of a member of which nothing is known but its size.
const LOST_BLOCK_SIZE: u32 = 1 << 20;

/// Opens a file that may be damaged. If it is, `input` is told so, and is given what was rebuilt.
pub(crate) fn open(input: &mut AnyStorage<'_>, options: &ReadOptions) -> Result<Catalog> {
    let size = input.file_size();
    let cause = match check_records(&mut Sequential::new(&*input, size), options) {
        Err(cause) if is_loss(&cause) => cause,
        checked => return checked.and_then(|()| Catalog::open(input)),
    };
    let archives = search(input, options.isa)?;
    // The index of a field leads to the tiles of blocks that the search has refused.
    let fields = Catalog::open(input).map(|catalog| catalog.fields()).unwrap_or_default();
    if fields.is_empty() && archives.iter().all(|archive| archive.blocks.is_empty()) {
        return Err(cause);
    }
    let bytes = vec![0; HEADER_LEN];
    let mut patch = Patch { isa: options.isa, start: size, bytes, allowance: size };
    let ends: Vec<u64> = archives.iter().map(|found| patch.add(found)).collect::<Result<_>>()?;
    let damage = if let Error::Decode(damage) = cause { damage } else { Rule::C4.into() };
    input.patch(patch.bytes, damage);
    let catalog = input.with_source(|source| {
        let mut buf = memory::zeroed(BUFFER_LEN)?;
        let directories = ends.iter().map(|&end| Directory::ending_at(source, end, &mut buf));
        Catalog::list(source, &directories.collect::<Result<Vec<_>, _>>()?, size)
    })?;
    Ok(catalog.with_listed(fields))
}

struct Patch {
    isa: Isa,
    /// Where it starts in the file.
    start: u64,
    bytes: Vec<u8>,
    /// How many more records may be listed as lost. A file that claims more than its length is false.
    allowance: u64,
}

impl Patch {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn count_lost(&mut self, records: u64) -> Result<()> {
        self.allowance = self.allowance.checked_sub(records).ok_or(Rule::C9)?;
        Ok(())
    }

    /// Adds the indexes and the directory of one archive, and returns where that ends.
    fn add(&mut self, found: &Found) -> Result<u64> {
        let (mut contents, mut blocks) = (Contents::default(), found.blocks.as_slice());
        for (&number, place) in &found.shared {
            self.count_lost(number - contents.shared_count())?;
            (contents.shared_count()..number).try_for_each(|_| contents.add_shared(0..0))?;
            contents.add_shared(place.clone())?;
        }
        for (i, member) in found.members.iter().enumerate() {
            let Some(gap) = member.start.checked_sub(contents.size) else { continue };
            if gap > 0 {
                self.add_member(&mut contents, Blocks::new(LOST_BLOCK_SIZE, Vec::new()), &[], gap)?;
            }
            // An empty member has the same start as the next.
            let is_empty = found.members.get(i + 1).is_some_and(|next| next.start == member.start);
            let is_own = |block: &&FoundBlock| block.start <= member.start && !is_empty;
            let own;
            (own, blocks) = blocks.split_at(blocks.iter().take_while(is_own).count());
            let (frame, size) = frame(member, own);
            self.add_member(&mut contents, frame, own, size)?;
        }

        let start = self.end();
        let (payload, number) = contents.directory(start)?;
        let mut record = head(id::DIRECTORY, number, None, payload.len() as u64).to_vec();
        memory::extend(&mut record, &payload)?;
        memory::extend(&mut self.bytes, &record)?;
        memory::extend(&mut self.bytes, &check(self.isa, start, &record).to_le_bytes())?;
        Ok(self.end())
    }

    /// Adds a member of `size` bytes, of which these blocks were `found`.
    fn add_member(
        &mut self,
        contents: &mut Contents,
        mut member: Blocks,
        mut found: &[FoundBlock],
        size: u64,
    ) -> Result<()> {
        let count = size.div_ceil(member.block_size.into());
        self.count_lost(count.saturating_sub(found.len() as u64))?;
        let mut end = 0;
        for number in 0..count {
            let span = (size - member.size).min(member.block_size.into()) as u32;
            match found {
                [FoundBlock { head, at, .. }, rest @ ..] if head.number() == number => {
                    (end, found) = (at + head.record_len(), rest);
                    member.add(head.id(), span, *at..end, 0)?;
                }
                // A lost block gets no room: it lies where the next one does.
                [next, ..] => member.add(0, span, next.at..next.at, 0)?,
                [] => member.add(0, span, end..end, 0)?,
            }
        }
        contents.add_member(&member, self.end(), None)?;
        memory::extend(&mut self.bytes, &member.index()?)
    }
}

/// The member that holds these `blocks`, and its size.
///
/// Without a directory, they may belong to a member whose start is lost, behind an empty one. So a
/// block size counts only if a block bears it out.
fn frame(member: &FoundMember, blocks: &[FoundBlock]) -> (Blocks, u64) {
    let stated = Blocks::new(member.block_size, member.label.clone());
    let (None, [first, ..], [.., last]) = (member.size, blocks, blocks) else {
        return (stated, member.size.unwrap_or(0));
    };
    let (number, span) = (last.head.number(), first.head.span());
    let size = number.saturating_mul(span.into()).saturating_add(last.head.span().into());
    if span == member.block_size || number == 0 && span < member.block_size {
        (stated, size)
    } else if blocks.len() > 1 || number == 0 {
        (Blocks::new(span, Vec::new()), size)
    } else {
        (stated, 0)
    }
}
