//! Runs the encoders of a member on threads, and writes its records in order.

use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

use apexz_core::low_level::dense::reads::MAX_BLOCK_LEN;
use apexz_core::low_level::dense::{Kind, MAX_BLOCK_SIZE};

use super::ahead::Ahead;
use super::job::{Job, Tables};
use super::sink::Sink;
use crate::dense::bases::{Genome, Genomes, is_genome};
use crate::dense::contents::Blocks;
use crate::dense::{bytes, reads};
use crate::io::jobs::{NextJob, feed_slice};
use crate::lossless::Options;
use crate::lossless::options::{DEFAULT_LEVEL, MIN_BLOCK_SIZE, checked};
use crate::sequence::{Indexed, Indexer};
use crate::threads::{self, Stage};
use crate::{Error, Result, memory};

/// A member's settings depend on this many bytes at its start. It is also the usual input of a job.
pub const SAMPLE_LEN: usize = 2 << 20;

/// Refuses options that are out of range, and returns the level.
pub(crate) fn check_options(options: &Options) -> Result<u8> {
    checked("block size", options.block_size, MIN_BLOCK_SIZE..=MAX_BLOCK_SIZE)?;
    Ok(checked("level", options.level, 1..=9)?.unwrap_or(DEFAULT_LEVEL))
}

/// The default block size for a member that starts with `sample`, if that is FASTQ.
pub(in crate::dense) fn reads_block_size(sample: &[u8], level: u8) -> Option<u32> {
    // Looking for reads would take longer than all else that a small genome does on one thread.
    let is_fasta = sample.starts_with(b">") && is_genome(sample);
    if is_fasta { None } else { reads::block_size(sample, level) }
}

/// A member in the making, with the archive that it goes into.
pub(crate) struct Compressor {
    sink: Sink,
    genomes: Genomes,
    level: u8,
    options: Options,
    blocks: Blocks,
    /// Only a member of nucleotides has one.
    genome: Option<Genome>,
    /// Only a member of FASTQ has one.
    trainer: Option<reads::Trainer>,
    tables: Option<Tables>,
    indexer: Option<Indexer>,
    /// The sequence index, if it was made beforehand.
    indexed: Option<Indexed>,
}

impl Compressor {
    /// Begins an archive of one member without a name.
    pub(crate) fn new(options: &Options, sample: &[u8], spill_limit: usize) -> Result<Self> {
        Self::begin(
            (Sink::new(options.isa), Genomes::default()),
            Vec::new(),
            options,
            sample,
            spill_limit,
        )
    }

    /// Begins the next member of `sink`. `sample` is its start, from which defaults are chosen.
    pub(super) fn begin(
        (mut sink, mut genomes): (Sink, Genomes),
        label: Vec<u8>,
        options: &Options,
        sample: &[u8],
        spill_limit: usize,
    ) -> Result<Self> {
        memory::require_headroom(0)?;
        let (level, sample) = (check_options(options)?, &sample[..sample.len().min(SAMPLE_LEN)]);
        let for_reads = reads_block_size(sample, level);
        let genome = match for_reads {
            Some(_) => None,
            None => {
                let member = (sink.contents.size, sample, !label.is_empty());
                genomes.begin(member, level, options)?
            }
        };
        let block_size = match (for_reads, genome.map(|it| it.block_size).or(options.block_size)) {
            (Some(_), Some(asked)) => asked.min(MAX_BLOCK_LEN as u32),
            (Some(size), None) | (None, Some(size)) => size,
            (None, None) => bytes::block_size(sample, level),
        };
        Ok(Self {
            blocks: sink.begin_member(block_size, label)?,
            sink,
            genomes,
            genome,
            level,
            options: options.clone(),
            trainer: for_reads.map(|_| reads::Trainer::new(options.isa, level, options.threads)),
            tables: None,
            indexer: options.sequence_index.then(|| Indexer::new(spill_limit)),
            indexed: None,
        })
    }

    /// The input of one job: whole blocks.
    pub(crate) fn job_len(&self) -> usize {
        match self.genome.filter(|genome| genome.is_in_cohort) {
            Some(genome) => genome.job_len(),
            None => SAMPLE_LEN.next_multiple_of(self.blocks.block_size as usize),
        }
    }

    /// Takes the input of at most `jobs` jobs from `next`, until it gives an empty one. Only the
    /// member's last job may be short.
    pub(crate) fn push<'a>(
        &mut self,
        jobs: u64,
        next: NextJob<'_, 'a>,
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        loop {
            let round = self.genome.as_mut().map(|it| self.genomes.proceed(it, self.blocks.size));
            let (mut left, mut has_ended) = (round.transpose()?.unwrap_or(u64::MAX), false);
            let threads = threads::count(self.options.threads, jobs.min(left));
            let mut load = |input: &mut Cow<'a, [u8]>| {
                let Some(later) = left.checked_sub(1) else { return Ok(false) };
                next(input)?;
                (left, has_ended) = (later, input.is_empty());
                Ok(!has_ended)
            };
            self.run(threads, &mut load, output)?;
            if has_ended {
                return Ok(());
            }
        }
    }

    /// Encodes and writes jobs for as long as `load` gives one.
    fn run<'a>(
        &mut self,
        threads: usize,
        load: &mut (dyn FnMut(&mut Cow<'a, [u8]>) -> Result<bool> + Send),
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        let Self {
            sink, genomes, level, options, blocks, genome, trainer, tables, indexer, ..
        } = self;
        let Genomes { cohort, lessons, .. } = genomes;
        let mut start = sink.contents.size + blocks.size;
        let block_size = blocks.block_size as usize;
        let backlog = indexer.as_ref().filter(|_| trainer.is_some()).map(Indexer::backlog);
        let (mut next_shared, genome) = (sink.contents.shared_count(), *genome);
        let fill = |job: &mut Job<'a>| {
            let is_loaded = load(&mut job.input)?;
            (job.start, start) = (start, start + job.input.len() as u64);
            Ok(is_loaded)
        };
        let mut review = |job: &mut Job<'a>| {
            let Some(trainer) = trainer else { return Ok(()) };
            let learned = trainer.review(&job.input, block_size)?;
            job.has_new_tables = learned.is_some();
            if let Some(model) = learned {
                *tables = Some((Arc::new(model), next_shared));
                next_shared += 1;
            }
            job.tables.clone_from(tables);
            Ok(())
        };
        let encode = |job: &mut Job<'a>| {
            if backlog.is_some() {
                job.survey.take(&job.input)?;
            }
            match genome {
                Some(it) => job.encode_genome(block_size, it.is_in_cohort.then_some(&*cohort)),
                None => job.encode(block_size),
            }
        };
        let mut frame = |job: &mut Job<'a>| {
            if let Some(indexer) = indexer {
                indexer.push_surveyed(&job.input, &job.survey)?;
            }
            if let Some((model, _)) = job.tables.as_ref().filter(|_| job.has_new_tables) {
                sink.add_shared(Kind::Reads, model.stored())?;
            }
            for (kind, span, payload) in job.blocks(block_size) {
                lessons.push((sink.contents.size + blocks.size, span), (kind, payload))?;
                sink.add_block(blocks, kind, span, payload)?;
            }
            sink.hand_over(&mut job.payloads);
            Ok(())
        };
        let stages = [
            Stage::InOrder(&mut review),
            Stage::Parallel(&encode),
            Stage::InOrder(&mut frame),
            Stage::InOrder(&mut |job| output.write_all(&job.payloads).map_err(Error::Write)),
            Stage::InOrder(&mut |_| backlog.as_ref().map_or(Ok(()), |it| it.clear())),
        ];
        threads::staged(threads, || Job::new(options.isa, *level), fill, stages)
    }

    /// Takes `data`, which is whole jobs unless it is the last.
    pub(crate) fn push_slice(
        &mut self,
        data: &[u8],
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        feed_slice(data, self.job_len(), |jobs, next| self.push(jobs, next, output))
    }

    /// Takes all of a member, which is `indexed` already. If it is a genome in a cohort, the `later`
    /// ones are coded `ahead` with it.
    pub(super) fn push_whole(
        &mut self,
        (data, indexed): (&[u8], Indexed),
        (later, ahead): (&[&[u8]], &mut Ahead),
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        (self.indexer, self.indexed) = (None, Some(indexed));
        let Some(mut genome) = self.genome else { return self.push_slice(data, output) };
        let Self { sink, genomes, level, options, blocks, .. } = self;
        loop {
            let certain = genomes.proceed(&mut genome, blocks.size)?;
            let rest @ [_, ..] = &data[blocks.size as usize..] else { return Ok(()) };
            let start = sink.contents.size + blocks.size;
            let Some(job) = ahead.take(start, genomes) else {
                let outlook = if options.threads == 1 { 0 } else { genomes.outlook(start) };
                let inputs = genome.within_reach((rest, later), certain, outlook);
                ahead.code(
                    (start, inputs),
                    (genomes, genome),
                    (options.isa, *level, options.threads),
                )?;
                continue;
            };
            for (kind, span, payload) in job {
                genomes.lessons.push((sink.contents.size + blocks.size, span), (kind, &payload))?;
                sink.add_block(blocks, kind, span, &payload)?;
            }
        }
    }

    /// Ends the member, and returns the archive with the warnings for the user.
    pub(super) fn end(mut self, output: &mut dyn Write) -> Result<(Sink, Genomes, Vec<String>)> {
        let indexed = self.indexer.map(|indexer| indexer.finish(self.options.threads));
        let indexed = indexed.transpose()?.or(self.indexed).unwrap_or_default();
        self.sink.end_member(&self.blocks, indexed.section.map(|section| section.1), output)?;
        Ok((self.sink, self.genomes, indexed.warnings))
    }
}
