//! Says why a table of graphics state is empty or partial.

use super::notes;
use crate::columns::Table;
use crate::graphics::state::GraphicsState;
use crate::selection::Selection;
use crate::timeline::event::EventKind;
use crate::units;

/// Notes that the GPU is one whose context registers we cannot read.
pub(super) fn say_if_state_is_unread(selection: &Selection, table: Table) -> Table {
    let has_draws = || selection.events().any(|(_, event)| event.kind == Some(EventKind::Draw));
    match selection.timeline.gfx {
        Some(gfx) if !gfx.properties().has_known_context() && has_draws() => {
            table.with_note(format!("targets and state are read from gfx10 on, and this capture is of {gfx}"))
        }
        _ => table,
    }
}

/// Notes the selected draws whose targets the trace does not show. `absent` is what an empty table lacks.
pub(super) fn say_what_lacks_a_pass(selection: &Selection, state: &GraphicsState, table: Table, absent: &str) -> Table {
    let mut table = say_if_state_is_unread(selection, table);
    let mut unknown = selection.events().map(|(number, _)| number).filter(|&number| state.draw(number).is_pass_unknown);
    if let Some(first) = unknown.next() {
        let draws = match unknown.count() as u64 {
            0 => format!("draw {first} is"),
            more => format!("draw {first} and {} more are", units::count(more)),
        };
        table = table.with_note(format!(
            "{draws} in no pass, since the trace does not show the targets: they were set before it began, tokens were \
             lost, or the driver leaves the context registers out"
        ));
    }
    notes::say_why_empty(selection, table, absent)
}
