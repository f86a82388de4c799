//! Says why a table is empty or partial.

use rgp_format::container::Container;

use crate::columns::{Row, Table};
use crate::selection::Selection;

/// A table of `rows`. If there are none, it says why: `absent` is what the capture would then lack.
pub(super) fn table_of<R: Row>(selection: &Selection, rows: impl IntoIterator<Item = R>, absent: &str) -> Table {
    say_why_empty(selection, Table::from_rows(rows), absent)
}

/// The same items, with their number known. Columns that grow as their rows come take up to twice the memory.
pub(super) fn counted<T>(items: impl Iterator<Item = T>) -> std::vec::IntoIter<T> {
    items.collect::<Vec<_>>().into_iter()
}

pub(super) fn say_why_empty(selection: &Selection, table: Table, absent: &str) -> Table {
    table.empty_because(|| {
        if selection.matches_no_label() {
            "no label matches the pattern; `regions` lists them, and `*` stands for any text".into()
        } else if selection.matches_no_kernel() {
            "no kernel that ran matches the pattern; `pipelines` lists them, and `*` stands for any text".into()
        } else if selection.matches_no_queue() {
            "no queue with events matches the pattern; `queues` lists them".into()
        } else if selection.matches_no_pipeline() {
            "no pipeline that ran has this hash; `pipelines` lists them".into()
        } else if selection.matches_no_frame() {
            let frames = selection.timeline.events.iter().filter_map(|event| event.frame);
            match frames.clone().min().zip(frames.max()) {
                Some((first, last)) if first == last => format!("the capture has only frame {first}"),
                Some((first, last)) => format!("no event lies in this frame; the capture has frames {first} to {last}"),
                None => "the capture does not show its presents, so it has no frames".into(),
            }
        } else if selection.is_filtered() {
            format!("there are no {absent} within the filters")
        } else if selection.timeline.container == Container::IntelMeasure {
            format!("the INTEL_MEASURE log has no {absent}; it records only the times of draws and dispatches")
        } else if selection.timeline.recordings.is_empty() {
            format!("the capture has no {absent}: its token streams are empty")
        } else {
            format!("the capture has no {absent}")
        }
    })
}
