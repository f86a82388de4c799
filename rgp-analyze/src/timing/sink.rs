//! What takes the walks of the traced waves.

use super::path::{WalkOutcome, WavePath};

/// A traced wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WaveId {
    pub(crate) recording: usize,
    /// Its index in the recording's starts.
    pub(crate) start: usize,
    /// Its index in the plan's stages.
    pub(crate) stage: u32,
}

/// What takes the walks. The stretches of several waves come interleaved.
pub(crate) trait Sink {
    /// The next stretch of a wave.
    fn path(&mut self, wave: WaveId, path: &WavePath);
    /// No more will come of a wave.
    fn end(&mut self, wave: WaveId, outcome: WalkOutcome);
}
