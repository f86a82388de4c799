//! What takes the walks of the traced waves.

use super::waits::Outstanding;
use super::walk::{Outcome, Path};

/// A traced wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WaveId {
    pub(crate) recording: usize,
    /// Its index in the recording's starts.
    pub(crate) start: usize,
    pub(crate) sample: u32,
}

/// What takes the walks.
pub(crate) trait Sink {
    /// The next stretch of a wave. `outstanding` is the sink's to keep, and `None` if this stretch is all there is.
    fn path(&mut self, wave: WaveId, path: &Path, outstanding: Option<&mut Outstanding>);
    fn end(&mut self, wave: WaveId, outcome: Outcome);
}
