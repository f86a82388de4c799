//! Long work, without the GIL and open to Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::prelude::*;

const TICK: Duration = Duration::from_millis(50);

/// Runs `work` on a thread of its own, since Python handles signals only on this one. Meanwhile `tick` is called now
/// and then. If it or a signal handler raises, `stop` is called, and the exception follows once the work has ended.
pub(crate) fn watched<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send,
    tick: impl Fn(Python<'_>) -> PyResult<()> + Send,
    stop: impl FnOnce() + Send,
) -> PyResult<T> {
    py.detach(|| {
        std::thread::scope(move |scope| {
            let (running, ended) = channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                work()
            })?;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if let Err(raised) = Python::attach(|py| py.check_signals().and_then(|()| tick(py))) {
                    stop();
                    return Err(raised);
                }
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}
