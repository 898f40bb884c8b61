//! A pipeline in which no thread waits for its job's turn.
//!
//! A job that comes early is left at its stage, and the thread takes other work. So a slow job holds
//! up no others, and a stage that runs in order goes from job to job without waiting for a thread to wake.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};
use std::thread;

use super::{OnDrop, go_on, lock, run, wait_for};
use crate::{Error, Result};

/// A step that every job takes.
pub(crate) enum Stage<'a, S> {
    /// One job at a time, in the order of filling.
    InOrder(&'a mut (dyn FnMut(&mut S) -> Result<()> + Send)),
    /// Any number at once.
    Parallel(&'a (dyn Fn(&mut S) -> Result<()> + Sync)),
}

/// Runs the jobs that `fill` loads, until it returns `false`, through `stages`. The last of those
/// must be in order.
///
/// There are at most half as many states again as threads, each from `init`. The failure of the
/// earliest job is returned, and the jobs before it take every stage.
pub(crate) fn staged<'a, S: Send + 'a>(
    threads: usize,
    init: impl Fn() -> S + Sync,
    mut fill: impl FnMut(&mut S) -> Result<bool> + Send,
    stages: impl IntoIterator<Item = Stage<'a, S>>,
) -> Result<()> {
    let stations = stages.into_iter().map(|stage| Station { stage: Some(stage), next: 0 });
    let line = Mutex::new(Line {
        fill: Some(&mut fill),
        stations: stations.collect(),
        waiting: BTreeMap::new(),
        idle: Vec::new(),
        room: threads.saturating_add(threads / 2).max(1),
        filled: 0,
        end: u64::MAX,
        failure: None,
    });
    let changed = Condvar::new();
    run(threads, &|| {
        // When one thread leaves, even by a panic, there is nothing more for the others to wait for.
        let _guard = OnDrop(|| {
            if thread::panicking() {
                lock(&line).end = 0;
            }
            changed.notify_all();
        });
        let mut last = None;
        loop {
            let mut held = lock(&line);
            let own = last.take().and_then(|done| held.put_back(done));
            let Some(mut task) = held.take(own) else {
                if held.has_ended() {
                    break;
                }
                drop(held);
                drop(wait_for(&line, &changed, |it| it.has_ended() || it.has_task()));
                continue;
            };
            if held.has_task() {
                changed.notify_one();
            }
            drop(held);
            let state = task.state.get_or_insert_with(|| Box::new(init()));
            let result = go_on().and_then(|()| match &mut task.step {
                Step::Fill(fill) => fill(state),
                Step::Stage(_, Stage::InOrder(step)) => step(state).map(|()| true),
                Step::Stage(_, Stage::Parallel(step)) => step(state).map(|()| true),
            });
            last = Some((task, result));
        }
        // Giving many buffers back to the system takes long enough to be worth sharing.
        std::iter::from_fn(|| lock(&line).idle.pop()).for_each(drop);
    });
    lock(&line).failure.take().map_or(Ok(()), Err)
}

type Fill<'f, S> = &'f mut (dyn FnMut(&mut S) -> Result<bool> + Send);

/// What the threads share.
struct Line<'f, 'a, S> {
    /// `None` while a thread runs it.
    fill: Option<Fill<'f, S>>,
    stations: Vec<Station<'a, S>>,
    /// By job, the number of its next stage and its state.
    waiting: BTreeMap<u64, (usize, Box<S>)>,
    idle: Vec<Box<S>>,
    /// How many more jobs may be under way.
    room: usize,
    filled: u64,
    /// The first job that is missing or has failed.
    end: u64,
    failure: Option<Error>,
}

struct Station<'a, S> {
    /// `None` while a thread runs a stage that is in order.
    stage: Option<Stage<'a, S>>,
    /// The number of jobs that have passed.
    next: u64,
}

/// One step of one job.
struct Task<'f, 'a, S> {
    job: u64,
    step: Step<'f, 'a, S>,
    /// `None` until a new state is made.
    state: Option<Box<S>>,
}

enum Step<'f, 'a, S> {
    Fill(Fill<'f, S>),
    Stage(usize, Stage<'a, S>),
}

impl<'f, 'a, S> Line<'f, 'a, S> {
    /// Whether every job before the end has passed. A thread that still runs a later one is joined.
    fn has_ended(&self) -> bool {
        self.stations.last().is_none_or(|last| last.next >= self.end)
    }

    fn can_fill(&self) -> bool {
        self.fill.is_some() && self.room > 0 && self.filled < self.end
    }

    /// The waiting jobs whose stage would take them now, earliest first.
    fn ready(&self) -> impl Iterator<Item = u64> {
        self.waiting.range(..self.end).filter_map(|(&job, &(at, _))| {
            let Station { stage, next } = &self.stations[at];
            (job == *next || matches!(stage, Some(Stage::Parallel(_)))).then_some(job)
        })
    }

    fn has_task(&self) -> bool {
        self.can_fill() || self.ready().next().is_some()
    }

    /// The next step of the thread's `own` job, whose data is in its cache, or else the most urgent.
    fn take(&mut self, own: Option<u64>) -> Option<Task<'f, 'a, S>> {
        let ready = self.ready().min_by_key(|&job| Some(job) != own);
        if let Some(job) = ready {
            let (at, state) = self.waiting.remove(&job)?;
            let stage = match &mut self.stations[at].stage {
                Some(Stage::Parallel(step)) => Stage::Parallel(*step),
                in_order => in_order.take()?,
            };
            return Some(Task { job, step: Step::Stage(at, stage), state: Some(state) });
        }
        if !self.can_fill() {
            return None;
        }
        self.room -= 1;
        Some(Task { job: self.filled, step: Step::Fill(self.fill.take()?), state: self.idle.pop() })
    }

    /// Takes a task that has run, and returns its job if that goes on.
    fn put_back(&mut self, (task, result): (Task<'f, 'a, S>, Result<bool>)) -> Option<u64> {
        let Task { job, step, state } = task;
        if !matches!(result, Ok(true)) && job < self.end {
            (self.end, self.failure) = (job, result.err());
        }
        if job >= self.end {
            return None;
        }
        let next = match step {
            Step::Fill(fill) => {
                (self.fill, self.filled) = (Some(fill), job + 1);
                0
            }
            Step::Stage(at, stage) => {
                self.stations[at] =
                    Station { stage: Some(stage), next: self.stations[at].next + 1 };
                at + 1
            }
        };
        if next < self.stations.len() {
            self.waiting.insert(job, (next, state?));
            return Some(job);
        }
        self.idle.extend(state);
        self.room += 1;
        None
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    /// The jobs that reach the end, if all from `limit` on fail at step `at`.
    fn passed(threads: usize, at: usize, limit: u32) -> (Vec<u32>, Result<()>) {
        let step = |number: usize, job: u32| {
            thread::yield_now();
            if number != at || job < limit { Ok(()) } else { Err(Error::Invalid(job.to_string())) }
        };
        let (mut jobs, mut early, mut late) = (0..200, 0, Vec::new());
        let states = AtomicUsize::new(0);
        let result = staged(
            threads,
            || states.fetch_add(1, Relaxed) as u32,
            |job| {
                jobs.next()
                    .map_or(Ok(false), |next| step(0, next).map(|()| *job = next).map(|()| true))
            },
            [
                Stage::InOrder(&mut |job| {
                    assert_eq!(std::mem::replace(&mut early, *job + 1), *job);
                    step(1, *job)
                }),
                Stage::Parallel(&|job| step(2, *job)),
                Stage::InOrder(&mut |job| step(3, *job).map(|()| late.push(*job))),
            ],
        );
        assert!(states.into_inner() <= threads + threads / 2);
        (late, result)
    }

    #[test]
    fn jobs_keep_their_order_and_stop_at_the_first_failure() {
        for (threads, at) in (1..6).flat_map(|threads| (0..4).map(move |at| (threads, at))) {
            let (seen, result) = passed(threads, at, 200);
            assert!(result.is_ok() && seen.into_iter().eq(0..200));
            let (seen, result) = passed(threads, at, 77);
            assert!(seen.into_iter().eq(0..77));
            assert_eq!(result.unwrap_err().to_string(), "77");
        }
    }

    #[test]
    fn a_thread_leaves_an_early_job_and_takes_the_next() {
        let ((sender, receiver), mut jobs) = (mpsc::channel(), 0..3);
        let receiver = Mutex::new(receiver);
        let work = |job: &mut u32| {
            match job {
                0 => lock(&receiver).recv_timeout(Duration::from_secs(60)).unwrap(),
                2 => sender.send(()).unwrap(),
                _ => {}
            }
            Ok(())
        };
        let fill = |job: &mut u32| Ok(jobs.next().map(|next| *job = next).is_some());
        staged(2, || 0, fill, [Stage::Parallel(&work), Stage::InOrder(&mut |_| Ok(()))]).unwrap();
    }

    #[test]
    #[should_panic]
    fn a_panic_leaves_no_thread_waiting() {
        let mut jobs = 0..200;
        let fill = |job: &mut u32| Ok(jobs.next().map(|next| *job = next).is_some());
        let mut drain = |job: &mut u32| if *job == 20 { panic!() } else { Ok(()) };
        let _ = staged(4, || 0, fill, [Stage::InOrder(&mut drain)]);
    }
}
