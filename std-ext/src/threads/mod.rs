//! The shapes of parallel work that the codecs use.
//!
//! Threads live for one call. A shared pool would not survive `fork`, which data loaders rely on.

mod stages;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

pub(crate) use stages::{Stage, staged};

use crate::{Error, interrupt, memory};

/// What the standard library gives a thread.
const STACK_LEN: usize = 2 << 20;

/// The threads to use for `jobs` jobs when `requested` were asked for. Zero asks for one per core.
pub fn count(requested: usize, jobs: u64) -> usize {
    let most = usize::try_from(jobs).unwrap_or(usize::MAX).max(1);
    match requested {
        0 if most > 1 => thread::available_parallelism().map_or(1, NonZero::get).min(most),
        _ => requested.clamp(1, most),
    }
}

/// Runs `work` on every job, each thread with a state of its own from `init`.
///
/// Of several failures, that of the earliest job is returned, whatever the thread count.
pub fn for_each<J, S, E: From<Error> + Send>(
    threads: usize,
    jobs: impl Iterator<Item = J> + Send,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let jobs = Mutex::new(jobs.enumerate());
    let failure: Mutex<Option<(usize, E)>> = Mutex::new(None);
    run(threads, &|| {
        let mut state = init();
        while lock(&failure).is_none() {
            let Some((index, job)) = lock(&jobs).next() else { break };
            if let Err(error) = go_on().and_then(|()| work(&mut state, job)) {
                let mut failure = lock(&failure);
                if failure.as_ref().is_none_or(|(earliest, _)| index < *earliest) {
                    *failure = Some((index, error));
                }
            }
        }
    });
    lock(&failure).take().map_or(Ok(()), |(_, error)| Err(error))
}

/// What `work` gives for each of a few short `jobs`, in their order. It cannot be interrupted.
pub(crate) fn map<J, R: Send>(
    threads: usize,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    let (jobs, results) = (Mutex::new(jobs.enumerate()), Mutex::new(BTreeMap::new()));
    run(threads, &|| {
        for (index, job) in std::iter::from_fn(|| lock(&jobs).next()) {
            let result = work(job);
            lock(&results).insert(index, result);
        }
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
}

/// Runs a stream of jobs through three steps: `fill` and `drain` in order, `work` in parallel.
///
/// `fill` loads the next job into a thread's state, or returns `false` at the end. A job stays on
/// one thread, so it drains from a warm cache, and memory is bounded by the states.
pub fn pipeline<S, E: From<Error> + Send>(
    threads: usize,
    init: impl Fn() -> S + Sync,
    fill: impl FnMut(&mut S) -> Result<bool, E> + Send,
    work: impl Fn(&mut S) -> Result<(), E> + Sync,
    drain: impl FnMut(&mut S) -> Result<(), E> + Send,
) -> Result<(), E> {
    let inlet = Mutex::new(Gate { step: fill, next: 0, closed: false });
    let outlet = Mutex::new(Gate { step: drain, next: 0, closed: false });
    let turn = Condvar::new();
    let failure = Mutex::new(None);
    run(threads, &|| {
        // A panic must not leave the other threads waiting for this one's turn.
        let _guard = OnDrop(|| {
            if thread::panicking() {
                lock(&outlet).closed = true;
                turn.notify_all();
            }
        });
        let mut state = init();
        loop {
            let mut gate = lock(&inlet);
            if gate.closed {
                break;
            }
            let (index, filled) = (gate.next, (gate.step)(&mut state));
            gate.next += 1;
            gate.closed = !matches!(filled, Ok(true));
            drop(gate);
            let worked = match filled {
                Ok(true) => go_on().and_then(|()| work(&mut state)),
                Ok(false) => break,
                Err(error) => Err(error),
            };

            let mut gate = wait_for(&outlet, &turn, |gate| gate.closed || gate.next == index);
            if gate.closed {
                break;
            }
            if let Err(error) = worked.and_then(|()| (gate.step)(&mut state)) {
                *lock(&failure) = Some(error);
                gate.closed = true;
            }
            gate.next += 1;
            turn.notify_all();
            if gate.closed {
                break;
            }
        }
    });
    lock(&failure).take().map_or(Ok(()), Err)
}

/// One end of a pipeline, which jobs pass one at a time.
struct Gate<F> {
    step: F,
    next: u64,
    closed: bool,
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Runs `worker` on `threads` threads, this one included.
fn run(threads: usize, worker: &(dyn Fn() + Sync)) {
    // A browser module can start none, and is smaller without the code that would.
    if threads <= 1 || cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return worker();
    }
    let (shared, running, ended) = (interrupt::share(), Mutex::new(0), Condvar::new());
    let help = || {
        let _guard = OnDrop(|| {
            *lock(&running) -= 1;
            ended.notify_one();
        });
        interrupt::follow(shared.clone(), worker);
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            *lock(&running) += 1;
            // If the system has no more threads to give, those that started do all the work.
            let has_room = memory::require_headroom(STACK_LEN).is_ok();
            if !has_room || thread::Builder::new().spawn_scoped(scope, help).is_err() {
                *lock(&running) -= 1;
                break;
            }
        }
        worker();
        drop(wait_for(&running, &ended, |&running| running == 0));
    });
}

fn go_on<E: From<Error>>() -> Result<(), E> {
    Ok(interrupt::check()?)
}

/// Waits until `is_ready`. Only the calling thread learns of an interruption, so it keeps asking.
fn wait_for<'a, T>(
    mutex: &'a Mutex<T>,
    changed: &Condvar,
    is_ready: impl Fn(&T) -> bool,
) -> MutexGuard<'a, T> {
    let mut guard = lock(mutex);
    while !is_ready(&guard) {
        drop(changed.wait_timeout(guard, interrupt::PERIOD));
        // The next job reports it.
        let _ = interrupt::check();
        guard = lock(mutex);
    }
    guard
}

/// Poison is ignored because the scope passes the panic on anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Result;

    fn fail_from(limit: u32, job: u32) -> Result<()> {
        if job < limit { Ok(()) } else { Err(Error::Invalid(job.to_string())) }
    }

    fn drained(threads: usize, limit: u32) -> (Vec<u32>, Result<()>) {
        let (mut jobs, mut seen) = (0..200, Vec::new());
        let result = pipeline(
            threads,
            || 0,
            |job| Ok(jobs.next().map(|next| *job = next).is_some()),
            |job| fail_from(limit, *job),
            |job| {
                seen.push(*job);
                Ok(())
            },
        );
        (seen, result)
    }

    #[test]
    fn pipeline_keeps_order_and_stops_at_the_first_failure() {
        for threads in 1..6 {
            let (seen, result) = drained(threads, 200);
            assert!(result.is_ok() && seen.into_iter().eq(0..200));
            let (seen, result) = drained(threads, 77);
            assert!(seen.into_iter().eq(0..77));
            assert_eq!(result.unwrap_err().to_string(), "77");
        }
    }

    #[test]
    fn for_each_reports_the_earliest_failure() {
        for threads in 1..6 {
            let result = for_each(threads, 0..200, || (), |(), job| fail_from(77, job));
            assert_eq!(result.unwrap_err().to_string(), "77");
        }
    }
}
