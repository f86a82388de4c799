use std::collections::HashMap;
use std::sync::Arc;

use super::passes::with_commas;
use super::{graphics_notes, notes};
use crate::columns::{Hash, Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::graphics::context_rolls::StateGroups;
use crate::query::Query;

table! {
    /// Each draw that rolled the context, with the state that caused it. In command order.
    ContextRoll in "context_rolls" {
        /// The draw.
        event: u32,
        /// Every write since the draw before repeated the value that its register held, so the roll bought nothing.
        /// Null where the trace lacks the writes, or lost those values.
        redundant: Option<bool>,
        /// The kinds of state that were written, changed or not, joined by commas: `targets`, `depth`, `blend`, `raster`,
        /// `bias`, `viewport`, `scissor`, `multisample`, `shaders` and `other`. Null where the trace lacks the writes.
        state: Option<Arc<str>>,
        /// Those of them in which a register got another value, or its first; empty for a redundant roll.
        changed: Option<Arc<str>>,
        /// The writes to context registers.
        writes: Option<u64>,
        /// The draw's row in `passes`.
        pass: Option<u32>,
        /// The path of the labels around the draw.
        region: Option<Arc<str>>,
        /// The API's hash of its pipeline.
        pipeline: Option<Hash>,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let state = context.graphics()?;
    let mut lists = HashMap::new();
    let mut list = |groups: StateGroups| {
        let make = || with_commas(groups.iter().map(|group| group.name())).unwrap_or_default();
        lists.entry(groups).or_insert_with(make).clone()
    };
    let rolls = selection.events().filter(|(_, event)| event.context_roll() == Some(true));
    let rows = rolls.map(|(number, event)| {
        let draw = state.draw(number);
        let cause = draw.roll_cause;
        ContextRoll {
            event: number.get(),
            redundant: cause.and_then(|cause| cause.is_redundant()),
            state: cause.map(|cause| list(cause.written)),
            changed: cause.and_then(|cause| cause.changed()).map(&mut list),
            writes: cause.map(|cause| cause.writes.into()),
            pass: draw.pass,
            region: selection.timeline.region_path(event),
            pipeline: event.pipeline.map(Hash),
        }
    });
    let table = graphics_notes::say_if_state_is_unread(&selection, Table::from_rows(rows));
    Ok(notes::say_why_empty(&selection, table, "context rolls"))
}
