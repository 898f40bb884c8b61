//! Stopping a long call early, as for Ctrl-C.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// How often the caller is asked.
pub(crate) const PERIOD: Duration = Duration::from_millis(50);

thread_local! {
    static WATCH: Cell<Option<Watch>> = const { Cell::new(None) };
}

/// One thread's view of an interruptible call.
struct Watch {
    is_stopped: Arc<AtomicBool>,
    /// On the calling thread only: whom to ask, and when that was last done.
    caller: Option<(Box<dyn FnMut() -> bool>, Instant)>,
}

/// Runs `work`, whose apexz calls fail with [`Error::Interrupted`] soon after `should_stop` says so.
///
/// `should_stop` is asked about twenty times a second, always on this thread, so it may run an
/// interpreter's signal handlers. A call that is nearly done when it says so may still succeed.
///
/// ```
/// use std::io::{self, Read};
/// use apexz::lossless::{Options, compress_stream};
///
/// let endless = io::repeat(0).take(u64::MAX);
/// let result = apexz::interruptible(|| true, || compress_stream(endless, io::sink(), &Options::new()));
/// assert!(matches!(result, Err(apexz::Error::Interrupted)));
/// ```
pub fn interruptible<T>(
    should_stop: impl FnMut() -> bool + 'static,
    work: impl FnOnce() -> T,
) -> T {
    let caller = Some((Box::new(should_stop) as _, Instant::now()));
    watched(Some(Watch { is_stopped: Arc::default(), caller }), work)
}

/// The flag for other threads to [`follow`], if the call in hand is interruptible.
pub(crate) fn share() -> Option<Arc<AtomicBool>> {
    let watch = WATCH.try_with(Cell::take).ok()??;
    let is_stopped = watch.is_stopped.clone();
    WATCH.set(Some(watch));
    Some(is_stopped)
}

/// Runs `work` on a helping thread, which stops with the thread that `shared` came from.
pub(crate) fn follow(shared: Option<Arc<AtomicBool>>, work: impl FnOnce()) {
    watched(shared.map(|is_stopped| Watch { is_stopped, caller: None }), work);
}

fn watched<T>(watch: Option<Watch>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Watch>);
    impl Drop for Restore {
        fn drop(&mut self) {
            WATCH.set(self.0.take());
        }
    }
    let _outer = Restore(WATCH.replace(watch));
    work()
}

/// Fails if the call in hand is to stop. Once it has failed, it always does.
pub fn check() -> Result<()> {
    // While the caller is asked there is no watch, so its answer may call apexz itself.
    let Ok(Some(mut watch)) = WATCH.try_with(Cell::take) else { return Ok(()) };
    if let Some((should_stop, asked)) = &mut watch.caller
        && !watch.is_stopped.load(Relaxed)
        && asked.elapsed() >= PERIOD
    {
        watch.is_stopped.store(should_stop(), Relaxed);
        *asked = Instant::now();
    }
    let is_stopped = watch.is_stopped.load(Relaxed);
    WATCH.set(Some(watch));
    if is_stopped { Err(Error::Interrupted) } else { Ok(()) }
}
