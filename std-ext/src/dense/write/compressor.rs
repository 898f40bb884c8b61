//! Runs the encoders of a member on threads, and writes its records in order.

use std::io::Write;
use std::sync::Arc;

use apexz_core::low_level::dense::reads::MAX_BLOCK_LEN;
use apexz_core::low_level::dense::{Kind, MAX_BLOCK_SIZE};

use super::job::{Job, Tables};
use super::sink::Sink;
use crate::dense::contents::Blocks;
use crate::dense::{bytes, reads};
use crate::io::jobs::{NextJob, feed_slice};
use crate::lossless::options::{DEFAULT_LEVEL, MIN_BLOCK_SIZE, checked};
use crate::lossless::{Options, Summary};
use crate::sequence::Indexer;
use crate::{Result, memory, threads};

/// A member's settings depend on this many bytes at its start. It is also the least input of a job.
pub(crate) const SAMPLE_LEN: usize = 2 << 20;

/// Refuses options that are out of range, and returns the level.
pub(crate) fn check_options(options: &Options) -> Result<u8> {
    checked("block size", options.block_size, MIN_BLOCK_SIZE..=MAX_BLOCK_SIZE)?;
    Ok(checked("level", options.level, 1..=9)?.unwrap_or(DEFAULT_LEVEL))
}

/// A member in the making, with the archive that it goes into.
pub(crate) struct Compressor {
    sink: Sink,
    level: u8,
    options: Options,
    blocks: Blocks,
    /// Only a member of FASTQ has one.
    trainer: Option<reads::Trainer>,
    tables: Option<Tables>,
    indexer: Option<Indexer>,
}

impl Compressor {
    /// Begins an archive of one member without a name.
    pub(crate) fn new(options: &Options, sample: &[u8], spill_limit: usize) -> Result<Self> {
        Self::begin(Sink::new(options.isa), Vec::new(), options, sample, spill_limit)
    }

    /// Begins the next member of `sink`. `sample` is its start, from which defaults are chosen.
    pub(super) fn begin(
        mut sink: Sink,
        label: Vec<u8>,
        options: &Options,
        sample: &[u8],
        spill_limit: usize,
    ) -> Result<Self> {
        memory::require_headroom(0)?;
        let (level, sample) = (check_options(options)?, &sample[..sample.len().min(SAMPLE_LEN)]);
        let for_reads = reads::block_size(sample, level);
        let block_size = match (for_reads, options.block_size) {
            (Some(_), Some(asked)) => asked.min(MAX_BLOCK_LEN as u32),
            (Some(size), None) | (None, Some(size)) => size,
            (None, None) => bytes::block_size(sample, level),
        };
        Ok(Self {
            blocks: sink.begin_member(block_size, label)?,
            sink,
            level,
            options: options.clone(),
            trainer: for_reads.map(|_| reads::Trainer::new(options.isa, level)),
            tables: None,
            indexer: options.sequence_index.then(|| Indexer::new(spill_limit)),
        })
    }

    /// The input of one job: whole blocks.
    pub(crate) fn job_len(&self) -> usize {
        SAMPLE_LEN.next_multiple_of(self.blocks.block_size as usize)
    }

    /// Takes the input of at most `jobs` jobs from `next`, until it gives an empty one. Only the
    /// member's last job may be short.
    pub(crate) fn push(
        &mut self,
        jobs: u64,
        next: NextJob<'_, '_>,
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        let Self { sink, level, options, blocks, trainer, tables, indexer } = self;
        let (block_size, mut next_shared) =
            (blocks.block_size as usize, sink.contents.shared_count());
        let surveys = indexer.is_some() && trainer.is_some();
        threads::pipeline(
            threads::count(options.threads, jobs),
            || Job::new(options.isa, *level),
            |job| {
                next(&mut job.input)?;
                if job.input.is_empty() {
                    return Ok(false);
                }
                let review = trainer.as_mut().map(|trainer| trainer.review(&job.input, block_size));
                let learned = review.transpose()?.flatten();
                job.has_new_tables = learned.is_some();
                if let Some(model) = learned {
                    *tables = Some((Arc::new(model), next_shared));
                    next_shared += 1;
                }
                job.tables.clone_from(tables);
                Ok(true)
            },
            |job| {
                if surveys {
                    job.survey.take(&job.input)?;
                }
                job.encode(block_size)
            },
            |job| {
                if let Some(indexer) = indexer {
                    indexer.push_surveyed(&job.input, &job.survey)?;
                }
                if let Some((model, _)) = job.tables.as_ref().filter(|_| job.has_new_tables) {
                    sink.add_shared(Kind::Reads, model.stored())?;
                }
                for (kind, span, payload) in job.blocks(block_size) {
                    sink.add_block(blocks, kind, span, payload)?;
                }
                sink.flush(output)
            },
        )
    }

    /// Takes `data`, which is whole jobs unless it is the last.
    pub(crate) fn push_slice(
        &mut self,
        data: &[u8],
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        feed_slice(data, self.job_len(), |jobs, next| self.push(jobs, next, output))
    }

    /// Ends the member, and returns the archive with the warnings for the user.
    pub(super) fn end(mut self, output: &mut dyn Write) -> Result<(Sink, Vec<String>)> {
        let indexed = self.indexer.map(|indexer| indexer.finish(self.options.threads));
        let indexed = indexed.transpose()?.unwrap_or_default();
        self.sink.end_member(&self.blocks, indexed.section.map(|section| section.1), output)?;
        Ok((self.sink, indexed.warnings))
    }

    /// Ends the member and the archive.
    pub(crate) fn finish(self, output: &mut dyn Write) -> Result<Summary> {
        let (mut sink, warnings) = self.end(output)?;
        sink.finish(output)?;
        Ok(Summary { original_size: sink.contents.size, archive_size: sink.len, warnings })
    }
}
