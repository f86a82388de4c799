//! Pipeline binds.

use super::words::BUFFER_ID_MASK;

/// Announces the pipeline of the work that follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindMarker {
    pub(super) word: u32,
    /// The API's hash of the pipeline.
    pub hash: u64,
}

/// The kind of work that a pipeline is bound for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindPoint {
    /// Draws.
    Graphics,
    /// Dispatches and ray tracing.
    Compute,
    /// Work graphs.
    WorkGraph,
}

impl BindMarker {
    /// Its bind point, given the id of the command buffer that it is in.
    ///
    /// The field is one bit wide, or two in AMD's newer drivers, and the buffer's id follows it. No version tells the
    /// forms apart, so the id does.
    pub fn point(self, buffer: Option<u32>) -> BindPoint {
        let has_id_at = |bit: u32| buffer == Some(self.word >> bit & BUFFER_ID_MASK);
        match self.word >> 7 & 3 {
            1 | 3 => BindPoint::Compute,
            2 if has_id_at(9) && !has_id_at(8) => BindPoint::WorkGraph,
            _ => BindPoint::Graphics,
        }
    }
}
