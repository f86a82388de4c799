//! Why wave slots stood empty while an event ran, by the ledger.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::sync::Arc;

use crate::error::Error;
use crate::ledger::cause::LedgerCause;
use crate::store::Snapshot;
use crate::tables::{Barrier, Event, LedgerEntry};
use crate::timeline::event::EventKind;

/// The causes that hold while waves run. `gap` is whatever they leave: its rows also have idle time, which is no part
/// of the time that is compared.
const BUSY_CAUSES: [LedgerCause; 5] =
    [LedgerCause::Limit, LedgerCause::Launch, LedgerCause::Drain, LedgerCause::ContextRoll, LedgerCause::Barrier];

/// An event's `gpu_ns`, summed over the runs that have it. All is 0 without a ledger.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EmptySlots {
    running: f32,
    /// For each of [`BUSY_CAUSES`].
    empty: [f32; BUSY_CAUSES.len()],
}

impl EmptySlots {
    pub(super) fn running_ns(&self) -> Option<f64> {
        (self.running > 0.0).then_some(self.running.into())
    }

    /// For each cause, the slots that it left empty for each one that the event filled.
    pub(super) fn ratios(&self) -> impl Iterator<Item = (LedgerCause, f64)> {
        BUSY_CAUSES.into_iter().zip(self.empty.map(|empty| f64::from(empty) / f64::from(self.running)))
    }

    fn of(&mut self, cause: LedgerCause) -> Option<&mut f32> {
        if cause == LedgerCause::Running {
            return Some(&mut self.running);
        }
        Some(&mut self.empty[BUSY_CAUSES.iter().position(|&busy| busy == cause)?])
    }

    fn take(&mut self, cause: LedgerCause) -> f32 {
        self.of(cause).map(std::mem::take).unwrap_or_default()
    }

    fn charge(&mut self, cause: LedgerCause, ns: f32) {
        if let Some(charged) = self.of(cause) {
            *charged += ns;
        }
    }
}

impl AddAssign for EmptySlots {
    fn add_assign(&mut self, repeat: Self) {
        self.running += repeat.running;
        for (own, more) in self.empty.iter_mut().zip(repeat.empty) {
            *own += more;
        }
    }
}

/// One for each event, or none without a ledger. The ledger charges a barrier for the drain before it and for its own
/// work, but that time is attributed to the work which ran in it. So those charges go to that work.
pub(super) fn read_empty_slots(snapshot: &Snapshot) -> Result<Vec<EmptySlots>, Error> {
    let ledger = snapshot.rows::<LedgerEntry>()?;
    if ledger.is_empty() {
        return Ok(Vec::new());
    }
    let events = snapshot.rows::<Event>()?;
    let mut slots = vec![EmptySlots::default(); events.len()];
    for entry in ledger {
        if let Some(own) = entry.event.and_then(|event| slots.get_mut(event as usize)) {
            own.charge(entry.cause, entry.gpu_ns.unwrap_or(0) as f32);
        }
    }
    for barrier in snapshot.rows::<Barrier>()? {
        if let Some(own) = slots.get_mut(barrier.event as usize) {
            let while_busy = own.take(LedgerCause::Barrier) - barrier.exposed_ns.unwrap_or(0) as f32;
            own.charge(LedgerCause::Barrier, while_busy.max(0.0));
        }
    }
    // On each queue, the end and the index of the work that ends last so far.
    let mut last_work: HashMap<Option<Arc<str>>, (Option<i64>, usize)> = HashMap::new();
    for (index, event) in events.iter().enumerate() {
        if event.kind == Some(EventKind::Barrier) {
            if let Some(&(_, work)) = last_work.get(&event.queue) {
                let drain = slots[index].take(LedgerCause::Drain);
                slots[work].charge(LedgerCause::Drain, drain);
            }
        } else if slots[index].running > 0.0 {
            if let Some(parent) = event.parent.and_then(|parent| slots.get_mut(parent as usize)) {
                let own_work = parent.take(LedgerCause::Barrier);
                slots[index].charge(LedgerCause::Barrier, own_work);
            }
            let last = last_work.entry(event.queue).or_default();
            *last = (event.end_ns, index).max(*last);
        }
    }
    Ok(slots)
}
