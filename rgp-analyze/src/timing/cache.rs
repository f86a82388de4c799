//! What instruction timing keeps between tables.

use std::sync::{Arc, Mutex, OnceLock};

use super::sinks::listing::Timing;
use crate::code::disassembly::Texts;
use crate::code::function::Function;

#[derive(Default)]
pub(crate) struct TimingCache {
    pub(crate) functions: OnceLock<Box<[OnceLock<Function>]>>,
    /// The timing of all events: by event, and by shader.
    pub(crate) whole: [OnceLock<Arc<Timing>>; 2],
    pub(crate) texts: Mutex<Texts>,
}
