//! Turns a range of a member into blocks, and fetches, verifies and decodes each.

use core::ops::Range;

use super::Rule;
#[cfg(feature = "bases")]
use super::bases::{self, Spaces};
use super::block::{Block, load_tables};
use super::container::index::{Entry, PAGE_BLOCKS, entries};
use super::container::member::Member;
use super::container::record::Record;
use super::kind::Kind;
use super::scratch::{Buffers, ScratchLayout};
#[cfg(feature = "bases")]
use super::sources::{Fetcher, Held};
use crate::error::check_range;
use crate::{Error, Isa, Result, Source, SourceKind};

/// A part of a genome's block takes a tenth of the time of all of it. So it is decoded whole, and kept,
/// only after so many reads of it in a row.
#[cfg(feature = "bases")]
const GENOME_READS: u8 = 3;

/// What a scratch buffer still holds from earlier reads of one file. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    /// These ranges of the file.
    page: Range<u64>,
    stored: Range<u64>,
    /// This part of the block that this entry of the index leads to.
    block: Option<((u64, u64), Range<usize>)>,
    /// The shared record of this kind and number, in the archive with this key.
    model: Option<(Kind, u64, u64)>,
    /// A page of the pool, and a founder.
    #[cfg(feature = "bases")]
    sources: [Option<Held>; 2],
    /// How often in a row `block` has been read without being kept.
    #[cfg(feature = "bases")]
    reads: u8,
}

/// Everything that one read needs.
pub struct Reader<'a> {
    /// The file.
    pub source: Source<'a>,
    /// The member to read.
    pub member: &'a Member,
    /// Finds the member that holds an offset of the same archive's original, for blocks that copy.
    /// Without it, the directory is searched each time.
    pub members: Option<&'a dyn Fn(u64) -> Member>,
    /// Where the member starts in the original, as errors are to count it.
    pub origin: u64,
    /// It must cover the member.
    pub parts: &'a ScratchLayout,
    /// The working memory.
    pub scratch: &'a mut [u8],
    /// What `scratch` holds from earlier reads with the same `parts`, at the same address.
    pub cache: &'a mut Cache,
    /// The vector unit.
    pub isa: Isa,
    /// Whether checksums are checked.
    pub verifies: bool,
    /// Whether the next read will follow closely, which makes reading ahead pay.
    pub is_sequential: bool,
}

impl<'a> Reader<'a> {
    /// Fills `out` from byte `offset` of the member.
    pub fn read(mut self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        check_range(offset, out.len() as u64, self.member.size())?;
        let (needed, given) = (self.parts.total() as u64, self.scratch.len() as u64);
        if given < needed {
            return Err(Error::ScratchSize { needed, given });
        }
        let scratch = core::mem::take(&mut self.scratch);
        let mut buffers = self.parts.split(scratch);
        let page_span = PAGE_BLOCKS * u64::from(self.member.block_size());
        while !out.is_empty() {
            let part;
            (part, out) =
                out.split_at_mut((page_span - offset % page_span).min(out.len() as u64) as usize);
            self.read_page(&mut buffers, offset, part)?;
            offset += part.len() as u64;
        }
        Ok(())
    }

    /// Fills `out`, whose blocks are all in one page of the index.
    fn read_page(
        &mut self,
        buffers: &mut Buffers<'_>,
        offset: u64,
        mut out: &mut [u8],
    ) -> Result<()> {
        let (member, end) = (self.member, offset + out.len() as u64);
        let [first, last] = [offset, end - 1].map(|at| at / u64::from(member.block_size()));
        let place = member.page(first / PAGE_BLOCKS);
        let page = fetch(self.source, buffers.page, &mut self.cache.page, &place, place.end)?;
        let mut entries = entries(page, member.width()).skip((first % PAGE_BLOCKS) as usize);
        let ahead = if self.is_sequential { PAGE_BLOCKS } else { last - first + 1 };
        let fetch_end = match self.source.kind() {
            SourceKind::Slice => 0,
            SourceKind::Reader => {
                entries.clone().take(ahead as usize).last().map_or(0, |it| it.place.end)
            }
        };

        for (number, entry) in (first..=last).zip(&mut entries) {
            let range = member.block_range(number);
            let [from, to] = [offset.max(range.start), end.min(range.end)];
            let wanted = (from - range.start) as usize..(to - range.start) as usize;
            let (part, len);
            ((part, out), len) =
                (out.split_at_mut(wanted.len()), (range.end - range.start) as usize);
            let key = (place.start, number);
            let held = self.cache.block.clone().filter(|held| held.0 == key).map(|held| held.1);
            if held
                .as_ref()
                .is_some_and(|held| held.start <= wanted.start && wanted.end <= held.end)
            {
                part.copy_from_slice(&buffers.block[wanted]);
                continue;
            }

            let record = self.fetch_block(buffers.stored, number, &entry, fetch_end)?;
            let block = Block::parse(&record)?;
            Rule::C9.require(member.kinds() & block.kind().bit() != 0)?;
            self.load_model(&block, buffers.work, buffers.model)?;
            // A block that is asked for twice will probably be asked for again.
            let keeps_all = part.len() < len && (self.is_sequential || held.is_some());
            #[cfg(feature = "bases")]
            let reads = if held.is_some() { self.cache.reads } else { 0 };
            #[cfg(feature = "bases")]
            if block.kind().is_genome()
                && (!keeps_all || !self.is_sequential && reads < GENOME_READS)
            {
                let memory = (&mut *buffers.work, &mut *buffers.sources);
                self.decode_genome(&block, number, memory, (wanted.start, part))?;
                (self.cache.block, self.cache.reads) = (Some((key, 0..0)), reads.saturating_add(1));
                continue;
            }
            if part.len() == len {
                block.decode(self.isa, buffers.model, buffers.work, part, wanted)?;
                continue;
            }
            let decoded = if keeps_all { 0..len } else { wanted.clone() };
            self.cache.block = None;
            let spare = &mut buffers.block[..len];
            match block.kind() {
                #[cfg(feature = "bases")]
                Kind::Copies => {
                    let memory = (&mut *buffers.work, &mut *buffers.sources);
                    self.decode_genome(&block, number, memory, (0, spare))?;
                }
                _ => block.decode(self.isa, buffers.model, buffers.work, spare, decoded.clone())?,
            }
            self.cache.block = Some((key, decoded));
            part.copy_from_slice(&spare[wanted]);
        }
        Ok(())
    }

    /// The record of block `number`. Those up to `fetch_end` of the archive may be fetched with it.
    fn fetch_block<'b>(
        &mut self,
        buf: &'b mut [u8],
        number: u64,
        entry: &Entry,
        fetch_end: u64,
    ) -> Result<Record<'b>>
    where
        'a: 'b,
    {
        let (member, damage) = (self.member, self.damage(number));
        let place = member.block_place(number, entry).ok_or(damage)?;
        let fetch_end = member.in_file(entry.place.start..fetch_end).map_or(0, |ahead| ahead.end);
        let bytes = fetch(self.source, buf, &mut self.cache.stored, &place, fetch_end)?;
        member.block(number, entry, bytes, self.verifies.then_some(self.isa)).ok_or(damage)
    }

    /// The error for block `number`, if it or a source of it is damaged.
    fn damage(&self, number: u64) -> Error {
        let Range { start, end } = self.member.block_range(number);
        Error::Checksum { start: self.origin + start, end: self.origin + end }
    }

    /// Fills `out` from `offset` of block `number`. These kinds need no room for the rest of it.
    #[cfg(feature = "bases")]
    fn decode_genome(
        &mut self,
        block: &Block<'_>,
        number: u64,
        (work, sources): (&mut [u8], &mut [u8]),
        (offset, out): (usize, &mut [u8]),
    ) -> Result<()> {
        let Self { source, member, members, isa, .. } = *self;
        let (verifier, damage) = (self.verifies.then_some(isa), &self.damage(number));
        let fetcher = |buf, held| Fetcher { source, member, members, verifier, damage, buf, held };
        let ([page, founder], bufs) =
            (&mut self.cache.sources, sources.split_at_mut(sources.len() / 2));
        let (pool, founders) = (&mut fetcher(bufs.0, page), &mut fetcher(bufs.1, founder));
        let Range { start, end } = member.block_range(number);
        let block = (block.kind(), block.body(), (end - start) as usize);
        let spaces = Spaces { start: member.start() + start, pool, founders };
        bases::decode(isa, block, spaces, work, (offset, out))
    }

    /// Builds the tables that `block` needs in `model`, unless they are there.
    fn load_model(&mut self, block: &Block<'_>, work: &mut [u8], model: &mut [u8]) -> Result<()> {
        let Some(number) = block.tables() else { return Ok(()) };
        let (kind, archive) = (block.kind(), self.member.archive_key());
        if self.cache.model == Some((kind, number, archive)) {
            return Ok(());
        }
        if model.is_empty() {
            return Err(Error::NeedsKind(kind.name()));
        }
        self.cache.model = None;
        let verifier = self.verifies.then_some(self.isa);
        let tables = self.member.shared_payload(self.source, (kind, number), verifier, work)?;
        load_tables(self.isa, kind, tables, model)?;
        self.cache.model = Some((kind, number, archive));
        Ok(())
    }
}

/// `range` of the file. Unless `buf` has it, as `held` says, it is read into that, along with as much
/// as fits of what follows it before `ahead`.
fn fetch<'a>(
    source: Source<'a>,
    buf: &'a mut [u8],
    held: &mut Range<u64>,
    range: &Range<u64>,
    ahead: u64,
) -> Result<&'a [u8]> {
    let len = (range.end - range.start) as usize;
    if source.kind() == SourceKind::Slice {
        return Ok(source.get(range.start, len, buf)?);
    }
    if range.start < held.start || range.end > held.end {
        let end = ahead.min(range.start + buf.len() as u64).max(range.end);
        // The last read ahead may have ended within this range.
        let kept = if held.contains(&range.start) { (held.end - range.start) as usize } else { 0 };
        let held_len = (held.end - held.start) as usize;
        buf.copy_within(held_len - kept..held_len, 0);
        *held = 0..0;
        let from = range.start + kept as u64;
        source.get(from, (end - from) as usize, &mut buf[kept..])?;
        *held = range.start..end;
    }
    Ok(&buf[(range.start - held.start) as usize..][..len])
}
