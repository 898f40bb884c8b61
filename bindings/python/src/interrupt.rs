//! Work without the GIL that Ctrl-C can end.

use std::cell::RefCell;
use std::io;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::error::{Error, Result};

thread_local! {
    /// What a signal handler raised during this thread's call.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs `work` without the GIL, and raises what a signal handler raises meanwhile.
pub fn detached<T: Send, E: Into<Error>>(
    py: Python<'_>,
    work: impl FnOnce() -> std::result::Result<T, E> + Send,
) -> Result<T> {
    let result = py.detach(|| apexz::interruptible(should_stop, work).map_err(Into::into));
    RAISED.take().map_or(result, |raised| Err(raised.into()))
}

fn should_stop() -> bool {
    if let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) {
        RAISED.set(Some(raised));
    }
    RAISED.with_borrow(Option::is_some)
}

/// Calls Python from [`detached`] work. An exception travels inside the `io::Error`.
pub fn attached<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(|py| {
        py.check_signals().and_then(|()| call(py)).map_err(|error| {
            // A salvage goes on after a failed read, but must not after a `KeyboardInterrupt`.
            if !error.is_instance_of::<PyException>(py) {
                RAISED.set(Some(error.clone_ref(py)));
            }
            io::Error::other(error)
        })
    })
}
