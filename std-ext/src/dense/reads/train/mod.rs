//! Decides when to learn tables.
//!
//! This is the serial part of compression, so it mostly just counts the symbols of a small sample of
//! each job, and compares what the tables charge for them with what tables of their own would. A large
//! loss means other data, and everything is learned again. A small one that lasts is drift, and only
//! the frequencies are fitted again, which is nearly free.
//
//   learn → alphabet                 chooses a track's letters and coding
//         → automaton → successors   learns what chooses the tables
//   cluster, counts, cost            serve them all

mod alphabet;
mod automaton;
mod cluster;
mod cost;
mod counts;
mod learn;
mod successors;

use apexz_core::low_level::dense::reads::{Coding, MAX_BLOCK_LEN};

use super::model::{Alphabet, Coder, Model, TrackModel};
use super::parse::Columns;
use crate::{Isa, Result, memory, threads};
use alphabet::RUN_BITS;
use automaton::BIN_OF_COLUMN;
use cost::{cost, ideal_cost};
use counts::{add, count_by_symbol, count_by_table};
use learn::{Settings, learn, split};

/// Each job is checked in this many pieces of this many bytes.
const PROBES: usize = 3;
const PROBE_LEN: usize = 8 << 10;
/// The least text that is worth a thread to learn from.
const THREAD_LEN: usize = 64 << 10;

/// The loss, in thousandths of the tracks' size, from which all is learned again at once, and from
/// which it is if the last time was long enough ago.
const RUINOUS: u64 = 250;
const LARGE: u64 = 60;
/// The loss over recent jobs from which the frequencies are fitted again. New tables are not free:
/// a reader of regions builds them whenever it moves from one set to another.
const SMALL: u64 = 10;
/// A loss of fewer bits than this, and two more for each count, may be noise.
const LEAST_LOSS: u64 = 500;
/// The counts of recent jobs are halved after this many.
const HALF_LIFE: u64 = 16;

/// Watches the jobs of a member.
pub(in crate::dense) struct Trainer {
    isa: Isa,
    settings: Settings,
    /// As they were asked for. All others wait for new tables, so learning may use them.
    threads: usize,
    tracks: Option<[Watched; 2]>,
    /// The jobs so far, and the first that may be learned from without dire need.
    jobs: u64,
    rested_at: u64,
    /// Whether the tables come from a job in which the data changed, so that they serve two kinds.
    is_mixed: bool,
    /// The loss on the job that the tables were learned from, which learning again would not mend.
    lasting: u64,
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

    /// The loss in thousandths of the cost.
    fn share(&self) -> u64 {
        self.loss * 1000 / self.cost.max(1)
    }
}

impl Trainer {
    pub(in crate::dense) fn new(isa: Isa, level: u8, threads: usize) -> Self {
        Self {
            isa,
            settings: Settings::of(level),
            threads,
            tracks: None,
            jobs: 0,
            rested_at: 0,
            is_mixed: false,
            lasting: 0,
        }
    }

    /// New tables for `job` and what follows, if the last ones will not do.
    pub(in crate::dense) fn review(
        &mut self,
        job: &[u8],
        block_size: usize,
    ) -> Result<Option<Model>> {
        self.jobs += 1;
        if self.tracks.is_none() {
            return self.learn(job, block_size);
        }
        let [now, lately] = self.check(job);
        let loss = now.share().saturating_sub(self.lasting);
        let was_mixed = std::mem::replace(&mut self.is_mixed, loss >= RUINOUS);
        if loss >= RUINOUS || was_mixed || loss >= LARGE && self.jobs >= self.rested_at {
            return self.learn(job, block_size);
        }
        let counts: usize = self.tracks.iter().flatten().map(|track| track.counts.len()).sum();
        if lately.share() < SMALL || lately.loss < LEAST_LOSS + 2 * counts as u64 {
            return Ok(None);
        }
        self.tracks.iter_mut().flatten().for_each(Watched::refit);
        Ok(self.model())
    }

    /// The bills for probes of `job`, and for those of recent jobs.
    fn check(&mut self, job: &[u8]) -> [Bill; 2] {
        let (probes, mut bills) = (sample(job, PROBES, PROBE_LEN), <[Bill; 2]>::default());
        for (number, track) in self.tracks.iter_mut().flatten().enumerate() {
            if self.jobs.is_multiple_of(HALF_LIFE) {
                track.counts.iter_mut().for_each(|count| *count /= 2);
            }
            track.check(self.isa, &self.settings, &probes, number, &mut bills);
        }
        bills
    }

    fn learn(&mut self, job: &[u8], block_size: usize) -> Result<Option<Model>> {
        let block_size = block_size.clamp(PROBE_LEN, MAX_BLOCK_LEN / 4);
        memory::require_headroom(4 * self.settings.sample_len)?;
        let sample = sample(job, self.settings.sample_len / block_size, block_size);
        if sample.is_empty() && self.tracks.is_some() {
            return Ok(None);
        }
        self.rested_at = 2 * self.jobs;
        let threads = threads::count(self.threads, (sample.len() * block_size / THREAD_LEN) as u64);
        let tracks = threads::map(threads.min(2), 0..2, |number| {
            let model = learn(self.isa, &self.settings, (&sample, number), (threads / 2).max(1));
            let counts = vec![0; model.coder.as_ref().map_or(0, |coder| coder.frequencies.len())];
            Watched { model, counts }
        });
        self.tracks = tracks.try_into().ok();
        self.lasting = self.check(job)[0].share();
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
        [now, lately]: &mut [Bill; 2],
    ) {
        let TrackModel { alphabet, coder } = &self.model;
        let as_pairs = Alphabet::new(Coding::Pairs, alphabet.letters.clone());
        let tracks = match coder {
            Some(coder) => split(isa, probes, number, alphabet, &coder.chooser.class_starts),
            None => split(isa, probes, number, &as_pairs, &BIN_OF_COLUMN),
        };
        now.add(RUN_BITS * tracks.iter().map(|track| track.run_count() as u64).sum::<u64>(), 0);
        let Some(Coder { chooser, frequencies, .. }) = coder else {
            let counts = count_by_symbol(&tracks, as_pairs.symbols());
            let bits = 4 * counts.iter().map(|&count| u64::from(count)).sum::<u64>();
            // A saving counts only if it is large enough for learning to choose rANS.
            let ideal = ideal_cost(&counts, as_pairs.symbols());
            let would_pay = ideal * 1000 < bits * (1000 - settings.least_saving);
            return now.add(bits, if would_pay { ideal } else { bits });
        };
        let counts = count_by_table(chooser, &tracks, 1);
        add(&mut self.counts, &counts);
        for (bill, counts) in [(now, &counts), (lately, &self.counts)] {
            bill.add(cost(counts, frequencies), ideal_cost(counts, chooser.symbols));
        }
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
