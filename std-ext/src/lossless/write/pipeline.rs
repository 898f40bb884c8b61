//! Runs the encoders on threads, and hands their output to the container in order.
//!
//! Blocks are parsed in parallel, but chunks are cut from the joined streams. So a job is parsed, learns
//! in its turn where its chunks start, and then codes them in parallel again. Each step that must see
//! all input in order is a stage of its own, so that those run side by side.

use std::borrow::Cow;
use std::hash::Hasher;
use std::io::Write;
use std::mem;
use std::ops::Range;

use apexz_core::low_level::checksum::checksum;
use apexz_core::low_level::lossless::Body;
use apexz_core::low_level::lossless::stream::{Coding, LIT, StreamLayout};
use twox_hash::XxHash3_64;

use super::container::Container;
use super::finished::{FinishedArchive, Summary};
use crate::io::jobs::{NextJob, feed_slice};
use crate::lossless::Options;
use crate::lossless::encode::{BlockEncoder, ChunkEncoder, Coded, Settings};
use crate::sequence::Indexer;
use crate::threads::Stage;
use crate::{Result, memory, threads};

/// The least input in a job, so that threads meet seldom.
const MIN_JOB_LEN: usize = 1 << 20;

/// An archive in the making.
pub(super) struct Compressor {
    settings: Settings,
    threads: usize,
    hasher: XxHash3_64,
    indexer: Option<Indexer>,
    /// The start of each stream's next chunk.
    partial: [Vec<u8>; 4],
    container: Container,
}

impl Compressor {
    /// `sample` is the start of the input, from which defaults are chosen.
    pub(super) fn new(options: &Options, sample: &[u8], spill_limit: usize) -> Result<Self> {
        memory::require_headroom(0)?;
        let settings = Settings::resolve(options, sample)?;
        Ok(Self {
            container: Container::new(&settings, options.trailer, spill_limit),
            settings,
            threads: options.threads,
            hasher: XxHash3_64::new(),
            indexer: (options.trailer && options.sequence_index).then(|| Indexer::new(spill_limit)),
            partial: Default::default(),
        })
    }

    /// The input of one job: whole blocks.
    pub(super) fn job_len(&self) -> usize {
        MIN_JOB_LEN.next_multiple_of(self.settings.block_size as usize)
    }

    /// Takes `data`, which is whole jobs unless it is the last.
    pub(super) fn push_slice(&mut self, data: &[u8]) -> Result<()> {
        feed_slice(data, self.job_len(), |jobs, next| self.push(jobs, next))
    }

    /// Takes the input of at most `jobs` jobs from `next`, until it gives an empty one.
    pub(super) fn push<'a>(&mut self, jobs: u64, next: NextJob<'_, 'a>) -> Result<()> {
        let Self { settings, hasher, indexer, partial, container, .. } = self;
        let mut next_block = container.blocks();
        let fill = |job: &mut Job<'a>| {
            next(&mut job.input)?;
            job.first_block = next_block;
            next_block += job.input.len().div_ceil(settings.block_size as usize) as u64;
            Ok(!job.input.is_empty())
        };
        let mut hash = |job: &mut Job<'a>| {
            hasher.write(&job.input);
            Ok(())
        };
        let stages = [
            Stage::Parallel(&|job: &mut Job<'a>| job.encode_blocks(settings)),
            Stage::InOrder(&mut |job| job.cut(settings, partial)),
            Stage::Parallel(&|job| job.code_chunks(settings)),
            Stage::InOrder(&mut hash),
            Stage::InOrder(&mut |job| indexer.as_mut().map_or(Ok(()), |it| it.push(&job.input))),
            Stage::InOrder(&mut |job| job.store(container)),
        ];
        threads::staged(threads::count(self.threads, jobs), Job::default, fill, stages)
    }

    /// Codes what is left and writes the archive.
    pub(super) fn finish(self, output: &mut dyn Write) -> Result<Summary> {
        let (parts, warnings) = self.close()?;
        Ok(Summary {
            original_size: parts.header.size(),
            archive_size: parts.write_to(output)?,
            warnings,
        })
    }

    /// Codes what is left, and returns the archive with the warnings for the user.
    pub(super) fn close(mut self) -> Result<(FinishedArchive, Vec<String>)> {
        let mut last = Job { first_chunks: mem::take(&mut self.partial), ..Job::default() };
        last.code_chunks(&self.settings)?;
        last.store(&mut self.container)?;
        self.container.fit_literals(&self.settings, self.threads)?;
        let indexed = self.indexer.map(|indexer| indexer.finish(self.threads));
        let indexed = indexed.transpose()?.unwrap_or_default();
        Ok((self.container.close(self.hasher.finish(), indexed.section)?, indexed.warnings))
    }
}

/// Some input, and the encoders and buffers for it.
#[derive(Default)]
struct Job<'a> {
    input: Cow<'a, [u8]>,
    first_block: u64,
    block_encoder: Option<BlockEncoder>,
    /// The blocks' slices back to back. In version 3 the first holds the stored blocks.
    streams: [Vec<u8>; 4],
    /// For each block, the bytes that it added to each stream, and its checksum.
    blocks: Vec<([u64; 4], u64)>,

    /// For each stream, the chunk that earlier jobs began and this one completes, if there is one.
    first_chunks: [Vec<u8>; 4],
    /// Where the whole chunks after that lie in `streams`.
    later_chunks: [Range<usize>; 4],
    chunk_encoder: Option<ChunkEncoder>,
    /// The chunks' bodies back to back.
    bodies: Vec<u8>,
    /// For each chunk, its stream, its length, how it was coded and where its body ends.
    coded: Vec<(usize, usize, Coded, usize)>,
}

impl Job<'_> {
    fn encode_blocks(&mut self, settings: &Settings) -> Result<()> {
        self.streams.iter_mut().for_each(Vec::clear);
        self.blocks.clear();
        let blocks = self.input.chunks(settings.block_size as usize);
        for (block, number) in blocks.zip(self.first_block..) {
            let encoder = self.block_encoder.get_or_insert_with(|| BlockEncoder::new(settings));
            let before = self.streams.each_ref().map(Vec::len);
            encoder.encode(block, &mut self.streams)?;
            let added = [0, 1, 2, 3].map(|i| (self.streams[i].len() - before[i]) as u64);
            self.blocks.push((added, checksum(settings.isa, number, block)));
        }
        Ok(())
    }

    /// Finds its chunks. `partial` is the start of each stream's next chunk, before and after.
    fn cut(&mut self, settings: &Settings, partial: &mut [Vec<u8>; 4]) -> Result<()> {
        if matches!(settings.body, Body::Fast { .. }) {
            return Ok(());
        }
        for (which, partial) in partial.iter_mut().enumerate() {
            let (stream, chunk_len) = (&self.streams[which], settings.chunk_len[which]);
            let start = stream.len().min(chunk_len - partial.len());
            let end = stream.len() - (stream.len() - start) % chunk_len;
            self.later_chunks[which] = start..end;
            self.first_chunks[which].clear();
            memory::extend(partial, &stream[..start])?;
            if partial.len() == chunk_len {
                mem::swap(partial, &mut self.first_chunks[which]);
                memory::extend(partial, &stream[end..])?;
            }
        }
        Ok(())
    }

    fn code_chunks(&mut self, settings: &Settings) -> Result<()> {
        self.bodies.clear();
        self.coded.clear();
        let chunks = self.first_chunks.iter().enumerate().filter(|(_, first)| !first.is_empty());
        let chunks = chunks.flat_map(|(which, first)| {
            let later = &self.streams[which][self.later_chunks[which].clone()];
            let all = [&first[..]].into_iter().chain(later.chunks(settings.chunk_len[which]));
            all.map(move |data| (which, data))
        });
        for (which, data) in chunks {
            let coded = if which == LIT && settings.literal_shape == StreamLayout::Parts {
                // The parts can only be cut once all literals are there.
                memory::extend(&mut self.bodies, data)?;
                Coded { coding: Coding::Raw, has_zstd: false }
            } else {
                let encoder = self.chunk_encoder.get_or_insert_with(|| ChunkEncoder::new(settings));
                encoder.encode(which, data, &mut self.bodies)?
            };
            self.coded.push((which, data.len(), coded, self.bodies.len()));
        }
        Ok(())
    }

    fn store(&self, container: &mut Container) -> Result<()> {
        let mut start = 0;
        for (which, len, coded, end) in &self.coded {
            container.stream(*which).push(coded, *len, &self.bodies[start..*end])?;
            start = *end;
        }
        container.push_blocks(self.input.len(), &self.blocks, &self.streams[0])
    }
}
