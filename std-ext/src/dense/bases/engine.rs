//! Lets another device code the blocks of one genome. The settings, the sequence index and the
//! blocks that the device leaves out stay here.

use std::borrow::Cow;

use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::flag;

use super::cohort::Cohort;
use super::encode::least_repeats;
use super::genome::{Genome, Genomes};
use crate::dense::write::compressor::{check_options, reads_block_size};
use crate::dense::write::job::Job;
use crate::dense::write::ledger::Ledger;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::Options;
use crate::sequence::Indexer;
use crate::sequence::stretch::Stretch;
use crate::{Error, Result, memory, threads};

/// A thread is worth starting for this much text.
const THREAD_LEN: usize = 64 << 10;

/// A member that is a genome with nothing to copy from.
pub struct Task {
    name: String,
    genome: Genome,
    level: u8,
    options: Options,
    indexer: Option<Indexer>,
    /// Text that the indexer has agreed to skip, and that the next stretch may continue.
    skipped: Stretch,
}

impl Task {
    /// The only member of an archive, without a name. `sample` is its first `SAMPLE_LEN` bytes. The
    /// error names the kind of block that it needs, if that is not `bases`.
    pub fn new(sample: &[u8], options: &Options) -> Result<Self> {
        Self::among(&Genomes::default(), ("", sample), options)
    }

    /// The same for a member of an archive that has these `genomes`.
    pub(in crate::dense) fn among(
        genomes: &Genomes,
        (name, sample): (&str, &[u8]),
        options: &Options,
    ) -> Result<Self> {
        let level = check_options(options)?;
        let refuse = |what: &str, kind: Kind| {
            let kind = kind.name();
            Err(Error::Invalid(format!("the GPU cannot compress {what} (the '{kind}' kind)")))
        };
        if reads_block_size(sample, level).is_some() {
            return refuse("FASTQ", Kind::Reads);
        }
        let member = (0, sample, !name.is_empty());
        let Some(genome) = Genomes::default().begin(member, level, options)? else {
            return refuse("general data", Kind::Bytes);
        };
        if genomes.is_cohort {
            return refuse("a cohort of genomes", Kind::Copies);
        } else if genome.copies_itself() {
            return refuse(&format!("a genome at level {level}"), Kind::Copies);
        }
        let indexer = options.sequence_index.then(|| Indexer::new(SPILL_LIMIT));
        let (name, options, skipped) = (name.into(), options.clone(), Stretch::default());
        Ok(Self { name, genome, level, options, indexer, skipped })
    }

    /// The original bytes of each block but the last.
    pub fn block_size(&self) -> u32 {
        self.genome.block_size
    }

    /// The flags that each `bases` block has.
    pub fn flags(&self) -> u8 {
        if self.genome.is_in_cohort { flag::POOL } else { 0 }
    }

    /// A block in which so many probes repeat must be left to [`encode`](Self::encode).
    pub fn least_repeats(&self) -> usize {
        least_repeats(self.genome.is_in_cohort)
    }

    /// The kind and the payload of each block in `text`.
    pub fn encode(&self, text: &[u8]) -> Result<Vec<(Kind, Vec<u8>)>> {
        let (block_size, cohort) = (self.block_size() as usize, Cohort::default());
        let mut coded = vec![(Kind::Bytes, Vec::new()); text.len().div_ceil(block_size)];
        threads::for_each(
            threads::count(self.options.threads, coded.len().min(text.len() / THREAD_LEN) as u64),
            text.chunks(block_size).zip(&mut coded),
            || Job::new(self.options.isa, self.level),
            |job, (block, (kind, payload))| {
                job.input = Cow::Borrowed(block);
                job.encode_genome(block_size, self.genome.is_in_cohort.then_some(&cohort))?;
                job.blocks(block_size).try_for_each(|block| {
                    *kind = block.0;
                    memory::extend(payload, block.2)
                })
            },
        )?;
        Ok(coded)
    }

    /// Indexes the next bytes of the member.
    pub fn index(&mut self, text: &[u8]) -> Result<()> {
        let Some(indexer) = &mut self.indexer else { return Ok(()) };
        indexer.skip(std::mem::take(&mut self.skipped))?;
        indexer.push(text)
    }

    /// Indexes the next bytes from their layout alone. Returns `false` if they must be
    /// [shown](Self::index) instead, as the rest of a header must.
    #[inline]
    pub fn skip(&mut self, stretch: Stretch) -> Result<bool> {
        let Some(indexer) = &mut self.indexer else { return Ok(true) };
        if stretch.len == 0 || self.skipped.join(stretch) {
            return Ok(true);
        }
        indexer.skip(std::mem::take(&mut self.skipped))?;
        if indexer.can_skip() {
            self.skipped = stretch;
        }
        Ok(indexer.can_skip())
    }

    /// A new archive.
    pub fn ledger(&self) -> Ledger {
        Ledger::new(self.options.isa)
    }

    /// Begins the member.
    pub fn begin(&self, ledger: &mut Ledger) -> Result<()> {
        ledger.begin_member(&self.name, self.block_size())
    }

    /// Ends the member, and returns the warnings for the user.
    pub fn end(&mut self, ledger: &mut Ledger) -> Result<Vec<String>> {
        self.index(&[])?;
        let indexed = self.indexer.take().map(|indexer| indexer.finish(self.options.threads));
        let indexed = indexed.transpose()?.unwrap_or_default();
        ledger.end_indexed_member(indexed.section.map(|section| section.1))?;
        Ok(indexed.warnings)
    }
}
