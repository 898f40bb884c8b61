//! Runs a decoder on many cases, and says how it fared.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, thread};

use crate::{Case, Decoder, Failure};

/// A crash costs a new start and a hang a whole timeout, so a run ends after this many crashes,
/// or three hangs.
const PATIENCE: usize = 99;
const MAX_SHOWN: usize = 20;

/// The verdict on a decoder. It prints as a line that starts with `passed`, `FAILED` or `skipped`,
/// and then the first faults.
#[derive(Debug)]
pub struct Report {
    name: String,
    why_skipped: Option<String>,
    /// The cases that were run.
    pub run: usize,
    /// Those that were left after too many crashes or hangs.
    pub abandoned: usize,
    /// The cases of its tasks that it does not claim.
    pub unclaimed: usize,
    /// A sentence for each case that it got wrong.
    pub faults: Vec<String>,
}

impl Report {
    /// Runs `decoder` on those of `cases` that it claims, `jobs` at a time.
    pub fn new(decoder: &Decoder, cases: &[Case], jobs: usize) -> Self {
        let why_skipped = decoder.why_skipped().map(str::to_owned);
        let offered = cases.iter().filter(|case| decoder.claims().has_task(case.task));
        let (taken, unclaimed): (Vec<_>, Vec<_>) = offered.partition(|case| decoder.takes(case));
        let (next, spent) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let faults = Mutex::new(Vec::new());
        let work = || {
            while spent.load(Relaxed) < PATIENCE
                && let Some(case) = taken.get(next.fetch_add(1, Relaxed))
            {
                let answer = decoder.answer(case);
                let cost = match answer {
                    Err(Failure::Hung) => PATIENCE / 3,
                    Err(Failure::Broken(_)) => 1,
                    _ => 0,
                };
                spent.fetch_add(cost, Relaxed);
                if let Some(fault) = decoder.fault(case, answer) {
                    faults.lock().expect("no panic under the lock").push(fault);
                }
            }
        };
        if why_skipped.is_none() {
            thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
        }

        let mut faults = faults.into_inner().expect("no panic under the lock");
        // Cases that are named for their corner come first.
        let is_named = |fault: &str| fault.starts_with("spec/") || fault.starts_with("clauses/");
        faults.sort_by_cached_key(|fault| (!is_named(fault), fault.clone()));
        let (name, run) = (decoder.name().to_owned(), next.into_inner().min(taken.len()));
        let (abandoned, unclaimed) = (taken.len() - run, unclaimed.len());
        Self { name, why_skipped, run, abandoned, unclaimed, faults }
    }

    /// Whether it ran on some cases, and got them all right.
    pub fn has_passed(&self) -> bool {
        self.run > 0 && self.faults.is_empty()
    }

    /// Whether it neither passed nor was skipped.
    pub fn has_failed(&self) -> bool {
        !self.has_passed() && self.why_skipped.is_none()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, run, abandoned, unclaimed, faults, .. } = self;
        if let Some(why) = &self.why_skipped {
            return write!(f, "skipped  {name}: {why}");
        }
        match faults.len() {
            0 if *run == 0 => write!(f, "FAILED   {name}: its claims cover no case")?,
            0 => write!(f, "passed   {name}: {run} cases")?,
            count => write!(f, "FAILED   {name}: {count} of {run} cases")?,
        }
        if *abandoned > 0 {
            write!(f, "; {abandoned} not run, after too many crashes or hangs")?;
        }
        if *unclaimed > 0 {
            write!(f, "; {unclaimed} not claimed")?;
        }
        faults.iter().take(MAX_SHOWN).try_for_each(|fault| write!(f, "\n  {fault}"))?;
        if faults.len() > MAX_SHOWN {
            write!(f, "\n  and {} more", faults.len() - MAX_SHOWN)?;
        }
        Ok(())
    }
}
