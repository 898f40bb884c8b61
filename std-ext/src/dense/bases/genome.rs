//! Decides whether a member is a genome, and when the cohort learns of the blocks that are written.
//!
//! The cohort stands still during a *round* of jobs, which can therefore be coded at once. A round may
//! end only at a *stop*: the start of a member, and at the higher levels places within one. It goes on
//! past a stop while it is short and has brought little that is new. All this depends on the input
//! alone, so the bytes do not depend on the threads.

use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::MAX_COPIES_LEN;

use super::cohort::Cohort;
use crate::dense::kept::KeptBlock;
use crate::lossless::Options;
use crate::lz::sample::is_base;
use crate::{Result, memory};

/// Small blocks make regions, and pages of the pool, quick to fetch.
const BLOCK_SIZE: u32 = 64 << 10;
/// From this level on, a member may copy from its own earlier blocks. It has a stop whenever it has
/// grown by an eighth.
const SELF_COPY_LEVEL: u8 = 7;
/// A round adds a quarter to what is before it, but no more than this.
const MAX_ROUND_LEN: u64 = 32 << 20;
/// It ends early once its new bases are more than one for so many bytes since the last stop.
const NOVELTY: u64 = 128;

/// Reads the sources in an archive that is appended to.
pub(in crate::dense) type Earlier = Box<dyn FnOnce() -> Result<Vec<KeptBlock>> + Send + Sync>;

/// What the writer of an archive keeps of its genomes.
#[derive(Default)]
pub(in crate::dense) struct Genomes {
    pub(in crate::dense) cohort: Cohort,
    pub(in crate::dense) lessons: Lessons,
    /// How often the cohort has learned.
    pub(in crate::dense) edition: u64,
    /// Offsets in the archive's original: the last stop, the last one with nothing left to learn, and
    /// the last one at which a round ended early.
    stop: u64,
    round_start: u64,
    surprise: u64,
    /// It is called only once a genome is added.
    earlier: Option<Earlier>,
    /// Whether genomes are kept for later ones to copy from.
    pub(in crate::dense) is_cohort: bool,
}

/// The sources that were written since the cohort last learned.
#[derive(Default)]
pub(in crate::dense) struct Lessons {
    blocks: Vec<KeptBlock>,
    /// The bases that they add to the pool.
    novel: u64,
}

impl Lessons {
    /// Notes a block with this start and span in the archive's original.
    pub(in crate::dense) fn push(&mut self, place: (u64, u32), block: (Kind, &[u8])) -> Result<()> {
        let Some(block) = KeptBlock::new(place, block, false)? else { return Ok(()) };
        let front = block.source()?.front;
        self.novel += if front.is_in_pool() { front.literals.len() as u64 } else { 0 };
        memory::reserve(&mut self.blocks, 1).map(|()| self.blocks.push(block))
    }
}

/// How a member that is a genome is written.
#[derive(Clone, Copy)]
pub(in crate::dense) struct Genome {
    pub(in crate::dense) block_size: u32,
    /// Whether it may copy and be copied from.
    pub(in crate::dense) is_in_cohort: bool,
    /// Where it starts in the archive's original.
    start: u64,
    /// Where in it the next stop is.
    next_stop: u64,
    threads: usize,
}

impl Genomes {
    /// Those of an archive that is appended to.
    pub(in crate::dense) fn resume(earlier: Earlier) -> Self {
        Self { earlier: Some(earlier), is_cohort: true, ..Self::default() }
    }

    /// Begins the member at `start` of the archive's original, if its `sample` is that of a genome.
    ///
    /// One that is not named is taken to be all of the archive, and is streamed in small memory.
    pub(in crate::dense) fn begin(
        &mut self,
        (start, sample, is_named): (u64, &[u8], bool),
        level: u8,
        &Options { block_size, threads, .. }: &Options,
    ) -> Result<Option<Genome>> {
        if !is_genome(sample) {
            return Ok(None);
        }
        let copies_itself = level >= SELF_COPY_LEVEL;
        self.is_cohort |= is_named || copies_itself;
        if let Some(earlier) = self.earlier.take() {
            self.cohort.learn(earlier()?, threads)?;
        }
        self.stop_at(start, threads)?;
        let most = MAX_COPIES_LEN as u32;
        let block_size = match block_size {
            Some(asked) if self.is_cohort => asked.min(most),
            Some(asked) => asked,
            // A block that copies is mostly framing, unless it is large.
            None if copies_itself || !self.cohort.is_empty() => most,
            None => BLOCK_SIZE,
        };
        let next_stop = if copies_itself { 0 } else { u64::MAX };
        Ok(Some(Genome { block_size, is_in_cohort: self.is_cohort, start, next_stop, threads }))
    }

    /// The jobs before the next stop, in a `genome` of which `size` bytes are written. If it is at a
    /// stop, the cohort may learn first.
    pub(in crate::dense) fn proceed(&mut self, genome: &mut Genome, size: u64) -> Result<u64> {
        let job_len = genome.job_len() as u64;
        if size >= genome.next_stop {
            self.stop_at(genome.start + size, genome.threads)?;
            genome.next_stop = size + (size / 8).clamp(1, MAX_ROUND_LEN).next_multiple_of(job_len);
        }
        Ok((genome.next_stop - size).div_ceil(job_len))
    }

    /// How many bytes from `offset` on the round in hand is likely to go on for.
    pub(in crate::dense) fn outlook(&self, offset: u64) -> u64 {
        self.round_end().saturating_sub(offset).min(offset - self.surprise)
    }

    fn round_end(&self) -> u64 {
        self.round_start + round_len(self.round_start)
    }

    /// Ends the round at the stop at `offset`, if that is due.
    fn stop_at(&mut self, offset: u64, threads: usize) -> Result<()> {
        if offset == self.stop {
            return Ok(());
        }
        let is_early = self.lessons.novel * NOVELTY > offset - self.stop;
        self.stop = offset;
        if is_early {
            self.surprise = offset;
        }
        if self.lessons.blocks.is_empty() {
            self.round_start = offset;
        } else if is_early || offset >= self.round_end() {
            (self.round_start, self.edition) = (offset, self.edition + 1);
            self.cohort.learn(std::mem::take(&mut self.lessons).blocks, threads)?;
        }
        Ok(())
    }
}

impl Genome {
    /// Whether it may copy from its own earlier blocks.
    pub(super) fn copies_itself(&self) -> bool {
        self.next_stop != u64::MAX
    }

    /// The input of one job in a cohort: whole blocks.
    pub(in crate::dense) fn job_len(&self) -> usize {
        MAX_COPIES_LEN.next_multiple_of(self.block_size as usize)
    }

    /// What is worth coding now of the `rest` of this genome and of `later` ones: the jobs that are
    /// `certain` to be in the round, and the jobs and members that start within its `outlook`.
    pub(in crate::dense) fn within_reach<'a>(
        self,
        (rest, later): (&'a [u8], &'a [&'a [u8]]),
        certain: u64,
        outlook: u64,
    ) -> impl Iterator<Item = &'a [u8]> {
        let job_len = self.job_len() as u64;
        let len = certain.max(outlook.div_ceil(job_len)).saturating_mul(job_len);
        let mut end = rest.len() as u64;
        let later = later.iter().copied().take_while(move |member| {
            let start = end;
            end += member.len() as u64;
            start < outlook
        });
        [&rest[..len.min(rest.len() as u64) as usize]].into_iter().chain(later)
    }
}

/// The length of a round that starts at `offset`.
fn round_len(offset: u64) -> u64 {
    (offset / 4).clamp(1, MAX_ROUND_LEN)
}

/// Whether three quarters of `sample` are nucleotides and line ends, as in a draft with long headers.
/// A false guess costs only time, since each block can still be stored as bytes.
pub(in crate::dense) fn is_genome(sample: &[u8]) -> bool {
    const RUN: usize = 32;
    let runs = sample.chunks(RUN).step_by(sample.len() / (256 * RUN) + 1);
    let fits = |byte: &&u8| is_base(**byte) || b"Nn\r\n".contains(byte);
    4 * runs.clone().flatten().filter(fits).count() > 3 * runs.flatten().count()
}
