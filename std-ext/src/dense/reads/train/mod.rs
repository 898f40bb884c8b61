//! Decides when to learn tables.
//!
//! This is the serial part of compression, so it mostly just counts the symbols of a small sample of
//! each job, and compares what the tables charge for them with what tables of their own would. A large
//! loss means other data, and everything is learned again. A small one that lasts is drift, and only
//! the frequencies are fitted again, which is nearly free.

mod alphabet;
mod automaton;
mod cluster;
mod learn;

use apexz_core::low_level::dense::reads::{Coding, MAX_BLOCK_LEN};

use super::model::{Alphabet, Coder, Model, TrackModel};
use super::parse::Columns;
use crate::{Isa, Result, memory};
use alphabet::RUN_BITS;
use automaton::{BIN_OF_COLUMN, count_by_table};
use learn::{Settings, ideal_cost, learn, split};

/// Each job is checked in this many pieces of this many bytes.
const PROBES: usize = 3;
const PROBE_LEN: usize = 8 << 10;

/// The loss, in thousandths of the tracks' size, from which all is learned again at once, and from
/// which it is if the last time was long enough ago.
const RUINOUS: u64 = 250;
const LARGE: u64 = 60;
/// The lasting loss from which the frequencies are fitted again.
const SMALL: u64 = 6;

/// Watches the jobs of a member.
pub(in crate::dense) struct Trainer {
    isa: Isa,
    settings: Settings,
    tracks: Option<[Watched; 2]>,
    /// The jobs so far, and the first that may be learned from without dire need.
    jobs: u64,
    rested_at: u64,
    /// Whether the tables come from a job in which the data changed, so that they serve two kinds.
    is_mixed: bool,
}

/// A track's model, and what has been seen of it.
struct Watched {
    model: TrackModel,
    /// By table and symbol, with old jobs fading.
    counts: Vec<u32>,
}

/// What a sample takes, in bits.
#[derive(Default)]
struct Bill {
    cost: u64,
    /// The part of that which new tables would save.
    loss: u64,
}

impl Bill {
    fn add(&mut self, cost: u64, ideal: u64) {
        (self.cost, self.loss) = (self.cost + cost, self.loss + cost.saturating_sub(ideal));
    }

    fn loses(&self, thousandths: u64) -> bool {
        self.loss * 1000 > self.cost * thousandths
    }
}

impl Trainer {
    pub(in crate::dense) fn new(isa: Isa, level: u8) -> Self {
        Self {
            isa,
            settings: Settings::of(level),
            tracks: None,
            jobs: 0,
            rested_at: 0,
            is_mixed: false,
        }
    }

    /// New tables for `job` and what follows, if the last ones will not do.
    pub(in crate::dense) fn review(
        &mut self,
        job: &[u8],
        block_size: usize,
    ) -> Result<Option<Model>> {
        self.jobs += 1;
        let Some(tracks) = &mut self.tracks else { return self.learn(job, block_size) };
        let probes = sample(job, PROBES, PROBE_LEN);
        let (mut now, mut lately) = (Bill::default(), Bill::default());
        for (number, track) in tracks.iter_mut().enumerate() {
            track.check(self.isa, &self.settings, &probes, number, &mut now, &mut lately);
        }
        let is_ruinous = now.loses(RUINOUS);
        let was_mixed = std::mem::replace(&mut self.is_mixed, is_ruinous);
        if is_ruinous || was_mixed || now.loses(LARGE) && self.jobs >= self.rested_at {
            return self.learn(job, block_size);
        }
        if !lately.loses(SMALL) || lately.loss < 1000 {
            return Ok(None);
        }
        tracks.iter_mut().for_each(Watched::refit);
        Ok(self.model())
    }

    fn learn(&mut self, job: &[u8], block_size: usize) -> Result<Option<Model>> {
        let block_size = block_size.clamp(PROBE_LEN, MAX_BLOCK_LEN / 4);
        memory::require_headroom(4 * self.settings.sample_len)?;
        let sample = sample(job, self.settings.sample_len / block_size, block_size);
        if sample.is_empty() && self.tracks.is_some() {
            return Ok(None);
        }
        self.rested_at = 2 * self.jobs;
        self.tracks = Some([0, 1].map(|number| {
            let (model, counts) = learn(self.isa, &self.settings, &sample, number);
            Watched { model, counts: counts.iter().map(|_| 0).collect() }
        }));
        Ok(self.model())
    }

    fn model(&self) -> Option<Model> {
        Some(Model::new(self.tracks.as_ref()?.each_ref().map(|track| track.model.clone())))
    }
}

impl Watched {
    /// Adds what track `number` of `probes` takes to `now`, and what recent jobs took to `lately`.
    fn check(
        &mut self,
        isa: Isa,
        settings: &Settings,
        probes: &[Columns],
        number: usize,
        now: &mut Bill,
        lately: &mut Bill,
    ) {
        let TrackModel { alphabet, coder } = &self.model;
        let as_pairs = Alphabet::new(Coding::Pairs, alphabet.letters.clone());
        let tracks = match coder {
            Some(coder) => split(isa, probes, number, alphabet, &coder.chooser.class_starts),
            None => split(isa, probes, number, &as_pairs, &BIN_OF_COLUMN),
        };
        now.add(RUN_BITS * tracks.iter().map(|track| track.run_count() as u64).sum::<u64>(), 0);
        let Some(coder) = coder else {
            let counts = automaton::count_by_symbol(&tracks, as_pairs.symbols());
            let cost = 4 * counts.iter().map(|&count| u64::from(count)).sum::<u64>();
            return now.add(
                cost,
                ideal_cost(&counts, as_pairs.symbols()) + cost * settings.least_saving / 1000,
            );
        };
        let counts = count_by_table(&coder.chooser, &tracks);
        let floor = |counts: &[u32]| {
            Coder::new(coder.chooser.clone(), counts).cost(counts)
                + counts.iter().filter(|&&c| c > 0).count() as u64 * 3 / 4
        };
        now.add(coder.cost(&counts), floor(&counts));
        self.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum = *sum - *sum / 16 + count);
        lately.add(coder.cost(&self.counts), floor(&self.counts));
    }

    fn refit(&mut self) {
        if let Some(coder) = &mut self.model.coder {
            *coder = Coder::new(coder.chooser.clone(), &self.counts);
        }
    }
}

/// The FASTQ among `count` pieces of `len` bytes, spread over `job` up to its very end.
fn sample(job: &[u8], count: usize, len: usize) -> Vec<Columns> {
    let parse = |part: &[u8]| {
        let mut columns = Columns::default();
        columns.parse(&part[part.len().saturating_sub(len)..]).then_some(columns)
    };
    job.rchunks(job.len().div_ceil(count).max(len)).filter_map(parse).collect()
}
