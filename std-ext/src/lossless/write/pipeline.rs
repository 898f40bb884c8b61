//! Runs the encoders on threads, and hands their output to the container in order.
//!
//! Blocks are parsed in parallel, but chunks are cut from the joined streams and so can only be
//! coded afterwards. A job therefore carries two things: new input to parse, and the chunks that
//! earlier jobs have completed.

use std::borrow::Cow;
use std::hash::Hasher;
use std::io::Write;
use std::mem;
use std::sync::{Mutex, PoisonError};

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
use crate::{Result, memory, threads};

/// The least input in a job, so that threads meet seldom.
const MIN_JOB_LEN: usize = 1 << 20;

/// The bytes of one chunk, and the stream that it belongs to.
type Uncoded = (usize, Vec<u8>);

/// An archive in the making.
pub(super) struct Compressor {
    settings: Settings,
    threads: usize,
    hasher: XxHash3_64,
    indexer: Option<Indexer>,
    /// The start of each stream's next chunk.
    partial: [Vec<u8>; 4],
    /// Whole chunks that wait for a job.
    waiting: Vec<Uncoded>,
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
            waiting: Vec::new(),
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
    pub(super) fn push(&mut self, jobs: u64, next: NextJob<'_, '_>) -> Result<()> {
        let Self { settings, hasher, indexer, partial, container, .. } = self;
        let mut next_block = container.blocks();
        let waiting = Mutex::new(&mut self.waiting);
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        threads::pipeline(
            threads::count(self.threads, jobs),
            Job::default,
            |job| {
                next(&mut job.input)?;
                job.first_block = next_block;
                next_block += job.input.len().div_ceil(settings.block_size as usize) as u64;
                job.uncoded = mem::take(&mut waiting());
                Ok(!job.input.is_empty() || !job.uncoded.is_empty())
            },
            |job| {
                job.code_chunks(settings)?;
                job.encode_blocks(settings)
            },
            |job| {
                hasher.write(&job.input);
                indexer.as_mut().map_or(Ok(()), |indexer| indexer.push(&job.input))?;
                job.store(container)?;
                let streams: &mut [_] = match settings.body {
                    Body::Streams(_) => partial,
                    Body::Fast { .. } => &mut [],
                };
                for (which, partial) in streams.iter_mut().enumerate() {
                    let chunks = cut(partial, &job.streams[which], settings.chunk_len[which])?;
                    waiting().extend(chunks.into_iter().map(|chunk| (which, chunk)));
                }
                Ok(())
            },
        )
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
        let last_chunks = mem::take(&mut self.partial).into_iter().enumerate();
        self.waiting.extend(last_chunks.filter(|(_, data)| !data.is_empty()));
        self.push_slice(&[])?;
        self.container.fit_literals(&self.settings, self.threads)?;
        let indexed = self.indexer.map(|indexer| indexer.finish(self.threads));
        let indexed = indexed.transpose()?.unwrap_or_default();
        Ok((self.container.close(self.hasher.finish(), indexed.section)?, indexed.warnings))
    }
}

/// Appends `bytes` to `partial`, and takes off the chunks of `chunk_len` that this completes.
fn cut(partial: &mut Vec<u8>, mut bytes: &[u8], chunk_len: usize) -> Result<Vec<Vec<u8>>> {
    let mut chunks = Vec::new();
    while let Some(missing) = bytes.split_off(..chunk_len - partial.len()) {
        memory::extend(partial, missing)?;
        chunks.push(mem::take(partial));
        memory::reserve(partial, chunk_len)?;
    }
    memory::extend(partial, bytes).map(|()| chunks)
}

/// One thread's encoders and buffers.
#[derive(Default)]
struct Job<'a> {
    input: Cow<'a, [u8]>,
    first_block: u64,
    block_encoder: Option<BlockEncoder>,
    /// The blocks' slices back to back. In version 3 the first holds the stored blocks.
    streams: [Vec<u8>; 4],
    /// For each block, the bytes that it added to each stream, and its checksum.
    blocks: Vec<([u64; 4], u64)>,

    uncoded: Vec<Uncoded>,
    chunk_encoder: Option<ChunkEncoder>,
    /// The chunks' bodies back to back.
    bodies: Vec<u8>,
    /// For each chunk, how it was coded and where its body ends.
    coded: Vec<(Coded, usize)>,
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

    fn code_chunks(&mut self, settings: &Settings) -> Result<()> {
        self.bodies.clear();
        self.coded.clear();
        for (which, data) in &self.uncoded {
            let coded = if *which == LIT && settings.literal_shape == StreamLayout::Parts {
                // The parts can only be cut once all literals are there.
                memory::extend(&mut self.bodies, data)?;
                Coded { coding: Coding::Raw, has_zstd: false }
            } else {
                let encoder = self.chunk_encoder.get_or_insert_with(|| ChunkEncoder::new(settings));
                encoder.encode(*which, data, &mut self.bodies)?
            };
            self.coded.push((coded, self.bodies.len()));
        }
        Ok(())
    }

    fn store(&self, container: &mut Container) -> Result<()> {
        let mut start = 0;
        for ((which, data), (coded, end)) in self.uncoded.iter().zip(&self.coded) {
            container.stream(*which).push(coded, data.len(), &self.bodies[start..*end])?;
            start = *end;
        }
        container.push_blocks(self.input.len(), &self.blocks, &self.streams[0])
    }
}
