//! Codes the jobs of several small genomes at once, ahead of their turn.
//!
//! That is a bet that the cohort learns nothing before their turn comes. If it does, they are coded
//! again, so the bytes are those of coding each in its turn.

use std::borrow::Cow;
use std::collections::VecDeque;

use apexz_core::low_level::dense::Kind;

use super::job::Job;
use crate::dense::bases::{Genome, Genomes};
use crate::{Isa, Result, memory, threads};

/// The kind, the span and the payload of each block of a job.
type Blocks = Vec<(Kind, u32, Vec<u8>)>;

/// The jobs that are coded and wait for their turn.
#[derive(Default)]
pub(super) struct Ahead {
    /// Where each starts in the archive's original, in order.
    jobs: VecDeque<(u64, Blocks)>,
    /// That of the cohort which they copy from.
    edition: u64,
}

impl Ahead {
    /// The job at `start`, if it was coded with what the cohort knows now.
    pub(super) fn take(&mut self, start: u64, genomes: &Genomes) -> Option<Blocks> {
        self.jobs
            .pop_front_if(|job| job.0 == start && self.edition == genomes.edition)
            .map(|it| it.1)
    }

    /// Codes `inputs`, which are parts of genomes that follow each other from `start` on.
    pub(super) fn code<'a>(
        &mut self,
        (mut start, inputs): (u64, impl Iterator<Item = &'a [u8]>),
        (genomes, genome): (&Genomes, Genome),
        (isa, level, threads): (Isa, u8, usize),
    ) -> Result<()> {
        let inputs: Vec<_> = inputs.flat_map(|input| input.chunks(genome.job_len())).collect();
        self.edition = genomes.edition;
        self.jobs.clear();
        for input in &inputs {
            self.jobs.push_back((start, Blocks::new()));
            start += input.len() as u64;
        }
        let block_size = genome.block_size as usize;
        threads::for_each(
            threads::count(threads, inputs.len() as u64),
            inputs.into_iter().zip(&mut self.jobs),
            || Job::new(isa, level),
            |job, (input, (start, blocks))| {
                (job.input, job.start) = (Cow::Borrowed(input), *start);
                job.encode_genome(block_size, Some(&genomes.cohort))?;
                job.blocks(block_size).try_for_each(|(kind, span, payload)| {
                    let mut copy = Vec::new();
                    memory::extend(&mut copy, payload).map(|()| blocks.push((kind, span, copy)))
                })
            },
        )
    }
}
