//! Work on many captures, on all cores.

use crate::parallel;

/// Runs `work` on each item on all cores, and gives the results in order. Memory follows the cores, not the items, if
/// `work` drops its capture.
///
/// ```
/// use rgp_analyze::{Capture, batch};
///
/// let runs = batch::captures_in("../testdata/runs/before")?;
/// let summaries = batch::map(&runs, |path| Capture::open(path)?.summary());
/// assert!(summaries.iter().all(Result::is_ok));
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn map<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    parallel::map(items.iter().collect(), true, work)
}
