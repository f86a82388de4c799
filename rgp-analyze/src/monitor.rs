use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, ErrorKind};

/// Lets another thread watch and interrupt the work on a [`Capture`](crate::Capture).
#[derive(Debug, Default)]
pub struct Monitor {
    done: AtomicU64,
    total: AtomicU64,
    interrupted: AtomicBool,
}

impl Monitor {
    /// How far the current pass over the capture has come, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }

    /// Makes the work fail soon with [`ErrorKind::Interrupted`], until [`resume`](Self::resume).
    pub fn interrupt(&self) {
        self.interrupted.store(true, Relaxed);
    }

    /// Lets work run again. Nothing of the interrupted work was kept.
    pub fn resume(&self) {
        self.interrupted.store(false, Relaxed);
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    /// Fails if the work on the capture `name` was interrupted.
    pub(crate) fn check(&self, name: &str) -> Result<(), Error> {
        if self.is_interrupted() { Err(Error::new(ErrorKind::Interrupted, name, "interrupted")) } else { Ok(()) }
    }

    /// A pass of `total` units begins.
    pub(crate) fn begin(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, units: u64) {
        self.done.fetch_add(units, Relaxed);
    }
}
