//! The ledger, what barriers cost, and what queues overlap.

mod causes;
mod filters;
mod plain;
mod queues;
mod sums;

use rgp_analyze::tables::{LedgerCause, LedgerEntry};
use rgp_analyze::{Capture, Query};

fn ledger(capture: &Capture, query: &Query) -> Vec<LedgerEntry> {
    capture.table("ledger", query).unwrap().rows().unwrap().to_vec()
}

fn by(what: &str) -> Query {
    Query::default().set("by", what).unwrap()
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a LedgerEntry>) -> i64 {
    rows.into_iter().map(|row| row.gpu_ns.unwrap()).sum()
}

fn charged(capture: &Capture, event: Option<u32>, cause: LedgerCause) -> i64 {
    sum(ledger(capture, &Query::default()).iter().filter(|row| row.event == event && row.cause == cause))
}
