//! Decides whether a member is a genome, and when the cohort learns of the blocks that are written.
//!
//! The cohort stands still during a *round* of jobs. Rounds end at places that depend on the input
//! alone, so the bytes do not depend on the threads.

use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::MAX_COPIES_LEN;

use super::cohort::Cohort;
use crate::dense::kept::KeptBlock;
use crate::lz::sample::is_base;
use crate::{Result, memory};

/// Small blocks make regions, and pages of the pool, quick to fetch.
const BLOCK_SIZE: u32 = 64 << 10;
/// From this level on, a member may copy from its own earlier blocks.
const SELF_COPY_LEVEL: u8 = 7;
/// Its rounds then add an eighth to it, but no more than this.
const MAX_ROUND_LEN: u64 = 32 << 20;

/// Reads the sources in an archive that is appended to.
pub(in crate::dense) type Earlier = Box<dyn FnOnce() -> Result<Vec<KeptBlock>> + Send + Sync>;

/// What the writer of an archive keeps of its genomes.
#[derive(Default)]
pub(in crate::dense) struct Genomes {
    pub(in crate::dense) cohort: Cohort,
    pub(in crate::dense) lessons: Lessons,
    /// It is called only once a genome is added.
    earlier: Option<Earlier>,
    /// Whether genomes are kept for later ones to copy from.
    is_cohort: bool,
}

/// The sources that were written since the cohort last learned.
#[derive(Default)]
pub(in crate::dense) struct Lessons(Vec<KeptBlock>);

impl Lessons {
    /// Notes a block with this start and span in the archive's original.
    pub(in crate::dense) fn push(&mut self, place: (u64, u32), block: (Kind, &[u8])) -> Result<()> {
        let Some(block) = KeptBlock::new(place, block, false)? else { return Ok(()) };
        memory::reserve(&mut self.0, 1).map(|()| self.0.push(block))
    }
}

/// How a member that is a genome is written.
#[derive(Clone, Copy)]
pub(in crate::dense) struct Genome {
    pub(in crate::dense) block_size: u32,
    /// Whether it may copy and be copied from.
    pub(in crate::dense) is_in_cohort: bool,
    /// Where in the member the round in hand ends.
    round_end: u64,
}

impl Genomes {
    /// Those of an archive that is appended to.
    pub(in crate::dense) fn resume(earlier: Earlier) -> Self {
        Self { earlier: Some(earlier), is_cohort: true, ..Self::default() }
    }

    /// Begins a member that starts with `sample`, if that is a genome.
    ///
    /// One that is not named is taken to be all of the archive, and is streamed in small memory.
    pub(in crate::dense) fn begin(
        &mut self,
        (sample, is_named): (&[u8], bool),
        level: u8,
        block_size: Option<u32>,
    ) -> Result<Option<Genome>> {
        if !is_genome(sample) {
            return Ok(None);
        }
        let copies_itself = level >= SELF_COPY_LEVEL;
        self.is_cohort |= is_named || copies_itself;
        if let Some(earlier) = self.earlier.take() {
            self.lessons.0 = earlier()?;
        }
        self.learn()?;
        let most = MAX_COPIES_LEN as u32;
        let block_size = match block_size {
            Some(asked) if self.is_cohort => asked.min(most),
            Some(asked) => asked,
            // A block that copies is mostly framing, unless it is large.
            None if copies_itself || !self.cohort.is_empty() => most,
            None => BLOCK_SIZE,
        };
        let round_end = if copies_itself { 0 } else { u64::MAX };
        Ok(Some(Genome { block_size, is_in_cohort: self.is_cohort, round_end }))
    }

    /// The jobs that are left of the round, in a `genome` of which `size` bytes are written. If there
    /// are none, the next round begins.
    pub(in crate::dense) fn round(&mut self, genome: &mut Genome, size: u64) -> Result<u64> {
        let job_len = genome.job_len() as u64;
        if size >= genome.round_end {
            self.learn()?;
            genome.round_end = size + (size / 8).clamp(1, MAX_ROUND_LEN).next_multiple_of(job_len);
        }
        Ok((genome.round_end - size).div_ceil(job_len))
    }

    fn learn(&mut self) -> Result<()> {
        self.cohort.learn(std::mem::take(&mut self.lessons.0))
    }
}

impl Genome {
    /// The input of one job in a cohort: whole blocks.
    pub(in crate::dense) fn job_len(&self) -> usize {
        MAX_COPIES_LEN.next_multiple_of(self.block_size as usize)
    }
}

/// Whether three quarters of `sample` are nucleotides and line ends, as in a draft with long headers.
/// A false guess costs only time, since each block can still be stored as bytes.
fn is_genome(sample: &[u8]) -> bool {
    const RUN: usize = 32;
    let runs = sample.chunks(RUN).step_by(sample.len() / (256 * RUN) + 1);
    let fits = |byte: &&u8| is_base(**byte) || b"Nn\r\n".contains(byte);
    4 * runs.clone().flatten().filter(fits).count() > 3 * runs.flatten().count()
}
