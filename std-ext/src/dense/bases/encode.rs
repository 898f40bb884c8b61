//! Turns a block of FASTA into a payload, and chooses what it copies from.

use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::{Packed, flag};
use memchr::memmem;

use super::align::{founder_depth, to_founders, to_pool};
use super::cohort::Cohort;
use super::letters::Letters;
use super::lines::Lines;
use super::payload::{push_copies, push_literals, push_text};
use crate::{Isa, Result, memory};

/// A block that the founders shrink by less than this factor becomes one, if there is room.
const FOUNDER_GAIN: usize = 5;
/// The most founders that cover one place of the pool. Twice as many cost what they save.
const MAX_DEPTH: usize = 32;
/// Founders may take this many bytes, or one for each base of the pool if that is more.
const FOUNDERS_SIZE: u64 = 32 << 20;

/// A block may be smaller as bytes if its payload has more than the bases, this fraction of them, and
/// [`EXTRA_LEN`].
pub const EXTRA_SHARE: usize = 8;
/// See [`EXTRA_SHARE`].
pub const EXTRA_LEN: usize = 32;
/// The places, spread evenly over a block's packed bases, at which it is probed for repeats.
pub const PROBES: usize = 8;
/// The bytes of a probe. It repeats if they are also found before it.
pub const PROBE_LEN: usize = 8;

/// How many probes must repeat for a trial of bytes. To be halved, most of a block must repeat.
pub(super) fn least_repeats(is_in_cohort: bool) -> usize {
    if is_in_cohort { PROBES - 1 } else { PROBES / 2 + 1 }
}

/// One thread's encoder. A payload depends on its block, its place, the cohort and the level alone.
pub(in crate::dense) struct Encoder {
    isa: Isa,
    /// [`MAX_DEPTH`], or 0 at a level without founders.
    max_depth: usize,
    lines: Lines,
    letters: Letters,
}

impl Encoder {
    pub(in crate::dense) fn new(isa: Isa, level: u8) -> Self {
        let max_depth = if level > 1 { MAX_DEPTH } else { 0 };
        Self { isa, max_depth, lines: Lines::default(), letters: Letters::default() }
    }

    /// Appends the payload for the `block` at `start` of the archive's original, and returns its kind.
    /// It appends nothing for a block that is no FASTA of nucleotides.
    pub(in crate::dense) fn encode(
        &mut self,
        (block, start): (&[u8], u64),
        cohort: Option<&Cohort>,
        out: &mut Vec<u8>,
    ) -> Result<Option<Kind>> {
        if !self.lines.split(block)? || !self.letters.split(self.isa, self.lines.letters())? {
            return Ok(None);
        }
        let (bases, at) = (self.letters.bases(), out.len());
        let copies = match cohort.filter(|cohort| !cohort.is_empty()) {
            Some(cohort) => self.copies(bases, (start, block.len()), cohort)?,
            None => None,
        };
        match &copies {
            Some(front) => memory::extend(out, front)?,
            None => push_literals(out, if cohort.is_some() { flag::POOL } else { 0 }, bases)?,
        }
        push_text(out, at, &self.letters, &self.lines)?;
        if out.len() - at >= block.len() {
            out.truncate(at);
            return Ok(None);
        }
        Ok(Some(if copies.is_some() { Kind::Copies } else { Kind::Bases }))
    }

    /// If the last block, which became `payload`, may be smaller as bytes: the size under which those
    /// are to be preferred.
    ///
    /// They may be if headers or other letters take much room, or if the bases repeat. Repeats must
    /// halve the block, since bytes decode more slowly, and on a GPU even one such block delays a whole
    /// call. Bases that stay in the pool of a cohort also serve every later genome.
    pub(in crate::dense) fn doubt(&self, payload: &[u8], is_in_cohort: bool) -> Option<usize> {
        let (len, packed) = (payload.len(), self.letters.whole_bytes());
        if len > packed.len() + packed.len() / EXTRA_SHARE + EXTRA_LEN {
            return Some(len);
        }
        let repeats = |probe: &usize| {
            let (before, rest) = packed.split_at(packed.len() * probe / (PROBES + 1));
            rest.get(..PROBE_LEN).is_some_and(|word| memmem::find(before, word).is_some())
        };
        let is_repetitive = || (1..=PROBES).filter(repeats).count() >= least_repeats(is_in_cohort);
        let limit = if is_in_cohort { len / 16 } else { len / 2 };
        (len >= packed.len() && is_repetitive()).then_some(limit)
    }

    /// The start of a `copies` payload for the `bases` of a block, if that is worth while.
    fn copies(
        &self,
        bases: Packed<'_>,
        (start, span): (u64, usize),
        cohort: &Cohort,
    ) -> Result<Option<Vec<u8>>> {
        let Cohort { pool, seeds, founders } = cohort;
        memory::require_headroom(48 * bases.len())?;
        let (aligned, mut direct) = (to_pool(bases, pool, seeds), Vec::new());
        if !push_copies(&mut direct, start, bases, &aligned)? || direct.len() > bases.len() * 7 / 32
        {
            return Ok(None);
        }
        let (depth, mut indirect) = (founder_depth(&aligned, founders), Vec::new());
        if depth > 0
            && self.max_depth > 0
            && let Some(mosaic) = to_founders((bases, start), &aligned, pool, founders)?
        {
            push_copies(&mut indirect, start, bases, &mosaic)?;
        }
        let gains = |factor: usize| !indirect.is_empty() && indirect.len() * factor < direct.len();
        let is_affordable = |payload: &[u8]| cohort.is_affordable(self.isa, (start, span), payload);
        let budget = FOUNDERS_SIZE.max(pool.bases().len() as u64);
        if depth < self.max_depth && founders.size() < budget && !gains(FOUNDER_GAIN) {
            direct[0] |= flag::FOUNDER;
        } else if gains(1) && is_affordable(&indirect)? {
            return Ok(Some(indirect));
        }
        Ok(is_affordable(&direct)?.then_some(direct))
    }
}
