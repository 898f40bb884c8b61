//! Lays out what `copies` blocks copy from: one flat pool, and each founder as pieces of it.

use apexz::low_level::dense::Part;
use apexz::low_level::{Isa, ReadOptionsExt, memory};
use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::bases::{Front, MAX_COPIES_LEN, WORD_BASES, flag};
use apexz_core::low_level::dense::{
    Kind, MAX_PAGE_LEN, Member, PAGE_BLOCKS, Record, entries, max_record_len,
};
use bytemuck::Zeroable;

use super::abi::{LOST, Loan, Piece, Scope, Source};
use crate::Result;
use crate::call::abi::Rule;
use crate::dense::abi::code;
use crate::dense::shared::SharedRecords;
use crate::dense::tables::narrow;

/// The places of the two spaces among a source's loans.
const POOL: usize = 0;
const FOUNDERS: usize = 1;

/// A source that is damaged or breaks a rule fails only the blocks that copy from it.
#[derive(Default)]
pub(super) struct Tables {
    pub(super) scopes: Vec<Scope>,
    pub(super) sources: Vec<Source>,
    pub(super) pool: Vec<[u8; 8]>,
    pub(super) pieces: Vec<Piece>,
    pub(super) patches: Vec<u32>,
    /// The first source of the archive in hand.
    first: usize,
}

/// A founder, before it is known to be sound.
#[derive(Default)]
struct Founder {
    len: usize,
    pieces: Vec<Piece>,
    patches: Vec<u32>,
}

impl Tables {
    /// Reads the blocks of FASTA in each archive, up to its last member with `copies`.
    pub(super) fn read(shared: &SharedRecords<'_>) -> Result<Self> {
        let (mut tables, catalog) = (Self::default(), shared.catalog);
        let (mut buf, mut read) =
            (memory::zeroed(max_record_len(MAX_COPIES_LEN as u32, u32::MAX))?, 0);
        for parts in catalog.parts().chunk_by(|a, b| a.stored.base() == b.stored.base()) {
            tables.first = tables.sources.len();
            if let Some(last) = parts.iter().rfind(|it| it.stored.kinds() & Kind::Copies.bit() != 0)
            {
                // The catalog of one member lists none of those that it copies from.
                let mut address = 0;
                while address <= last.stored.start() {
                    let member = catalog.sibling_at(last, address);
                    // Each block has an entry in an index, unless members claim the same one.
                    read += member.blocks();
                    Spec::C9.require(read <= shared.file_size)?;
                    tables.add_member(shared, &member, &mut buf)?;
                    address += member.size();
                }
            }
            let first_source = narrow(tables.first as u64)?;
            let source_count = narrow(tables.sources.len() as u64)? - first_source;
            for Part { stored, .. } in parts {
                let scope = Scope { start: stored.start(), first_source, source_count };
                memory::extend(&mut tables.scopes, &[scope])?;
            }
        }
        Ok(tables)
    }

    fn add_member(
        &mut self,
        shared: &SharedRecords<'_>,
        member: &Member,
        buf: &mut [u8],
    ) -> Result<()> {
        if member.kinds() & (Kind::Bases.bit() | Kind::Copies.bit()) == 0 {
            return Ok(());
        }
        let verifier = shared.options.verifies().then(Isa::best);
        for page in 0..member.blocks().div_ceil(PAGE_BLOCKS) {
            let index = &mut [0; MAX_PAGE_LEN];
            let index = shared.read(member.page(page), index)?;
            for (entry, number) in entries(index, member.width()).zip(page * PAGE_BLOCKS..) {
                let range = member.block_range(number);
                let span = (range.end - range.start) as usize;
                if span > MAX_COPIES_LEN {
                    continue;
                }
                let place = member.block_place(number, &entry).unwrap_or_default();
                let record = member.block(number, &entry, shared.read(place, buf)?, verifier);
                self.add_block(member.start() + range.start, span, record)?;
                shared.check_memory(self.size())?;
            }
        }
        Ok(())
    }

    /// Adds the block at the address `start`, if it lends anything. A damaged one has no `record`.
    fn add_block(&mut self, start: u64, span: usize, record: Option<Record<'_>>) -> Result<()> {
        let refused = |broken| Loan { len: span as u32, broken };
        let front = record.ok_or(LOST).and_then(|record| {
            let kind = Kind::from_id(record.head().id()).filter(|kind| kind.is_genome());
            let front = kind.map(|kind| Front::parse(kind, record.payload(), span));
            front.transpose().map_err(code)
        });
        let page = (self.pool.len() * WORD_BASES) as u64;
        let mut source = Source { start, page, ..Source::zeroed() };
        match front {
            Err(broken) => source.loans = [refused(broken); 2],
            Ok(Some(front)) if front.is_in_pool() || front.flags & flag::FOUNDER != 0 => {
                let literals = front.literals;
                let words = (0..literals.len()).step_by(WORD_BASES);
                let words = Vec::from_iter(words.map(|at| literals.word(at).to_le_bytes()));
                memory::extend(&mut self.pool, &words)?;
                source.loans[POOL].len = if front.is_in_pool() { literals.len() as u32 } else { 0 };
                match self.founder(&front, &source) {
                    Ok(founder) => self.add_founder(&founder, &mut source)?,
                    Err(broken) => source.loans[FOUNDERS] = refused(broken),
                }
            }
            Ok(_) => return Ok(()),
        }
        Ok(memory::extend(&mut self.sources, &[source])?)
    }

    fn add_founder(&mut self, founder: &Founder, source: &mut Source) -> Result<()> {
        source.loans[FOUNDERS].len = founder.len as u32;
        (source.first_piece, source.piece_count) =
            (self.pieces.len() as u64, founder.pieces.len() as u32);
        (source.first_patch, source.patch_count) =
            (self.patches.len() as u64, founder.patches.len() as u32);
        memory::extend(&mut self.pieces, &founder.pieces)?;
        Ok(memory::extend(&mut self.patches, &founder.patches)?)
    }

    /// Runs the script of the block that will be `source`. It is empty unless that is a founder.
    fn founder(&self, front: &Front<'_>, source: &Source) -> std::result::Result<Founder, Rule> {
        if front.flags & flag::FOUNDER == 0 {
            return Ok(Founder::default());
        }
        let script = front.script().and_then(|script| script.ok_or(Spec::G8)).map_err(code)?;
        let (mut steps, mut pieces) = (script.steps(Isa::best(), front.literals.len()), Vec::new());
        while let Some(step) = steps.take().map_err(code)? {
            Spec::G8.require(!step.cursor.is_founder).map_err(code)?;
            if !step.literals.is_empty() {
                let lowest = source.page + step.literals.start as u64;
                pieces.push(Piece { lowest, end: step.copy.start as u32, is_reverse: 0 });
            }
            if !step.copy.is_empty() {
                let lowest = self.in_pool(step.cursor.lowest(step.copy.len()), step.copy.len())?;
                let is_reverse = step.cursor.is_reverse.into();
                pieces.push(Piece { lowest, end: step.copy.end as u32, is_reverse });
            }
        }
        let patches = script.patches(Isa::best());
        let patches = patches.map(|it| it.map(|(at, change)| 4 * at as u32 + u32::from(change)));
        let patches = patches.collect::<std::result::Result<_, _>>().map_err(code)?;
        Ok(Founder { len: script.len(), pieces, patches })
    }

    /// Where the `len` bases from this address lie in the pool, if an earlier block lends them.
    fn in_pool(&self, address: i64, len: usize) -> std::result::Result<u64, Rule> {
        let (sources, unlent) = (&self.sources[self.first..], code(Spec::G8));
        let address = u64::try_from(address).or(Err(unlent))?;
        let before = &sources[..sources.partition_point(|source| source.start <= address)];
        let source = before.last().ok_or(unlent)?;
        let (at, loan) = (address - source.start, source.loans[POOL]);
        if at < loan.len.into() && loan.broken != Rule::OK {
            return Err(loan.broken);
        }
        (at + len as u64 <= loan.len.into()).then_some(source.page + at).ok_or(unlent)
    }

    fn size(&self) -> u64 {
        let lists = size_of_val(&*self.sources) + size_of_val(&*self.pieces);
        (lists + size_of_val(&*self.pool) + size_of_val(&*self.patches)) as u64
    }
}
