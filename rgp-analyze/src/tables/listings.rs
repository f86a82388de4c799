//! What the tables of instruction timing share: the listings that a query asks for.

use std::sync::Arc;

use super::notes;
use crate::code::function::{Functions, InstructionId};
use crate::columns::Table;
use crate::context::Context;
use crate::error::Error;
use crate::ids::EventNumber;
use crate::query::{Query, TableOption, Takes};
use crate::selection::Selection;
use crate::timing::cache::timing;
use crate::timing::sinks::coverage;
use crate::timing::sinks::listing::{Listing, ListingGroup, Timing, TimingDetail};
use crate::timing::sinks::lives::Lives;

pub(super) const BY: &[TableOption] = &[TableOption::new(
    "by",
    Takes::Choice(&["event", "shader"]),
    "`shader` merges the events that ran a shader; the default is `event`",
)];

pub(super) struct SelectedListings<'a> {
    pub(super) functions: Functions<'a>,
    pub(super) selection: Selection<'a>,
    pub(super) timing: Arc<Timing>,
}

impl<'a> SelectedListings<'a> {
    pub(super) fn new(context: &'a Context, query: &Query, detail: TimingDetail) -> Result<Self, Error> {
        let pass = context.second_pass()?;
        let selection = context.select(query)?;
        let group = if query.option("by") == Some("shader") { ListingGroup::Shader } else { ListingGroup::Event };
        let timing = timing(pass, query, &selection, group, detail)?;
        Ok(Self { functions: pass.functions, selection, timing })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Listing> {
        self.timing
            .listings
            .iter()
            .filter(|listing| listing.key.event.is_none_or(|event| self.selection.keeps(EventNumber::new(event))))
    }

    /// Those that have whole waves.
    pub(super) fn with_lives(&self) -> impl Iterator<Item = (&Listing, &Lives)> {
        self.iter().filter_map(|listing| Some((listing, listing.lives.as_deref()?)))
    }

    /// Notes on a table what instruction timing lacks of the selected events, and why. `absent` is what an empty table lacks.
    pub(super) fn annotate(&self, table: Table, absent: &str) -> Table {
        let table = coverage::notes(&self.timing.stages, &self.selection).into_iter().fold(table, Table::with_note);
        notes::say_why_empty(&self.selection, table, absent)
    }

    /// The same for a table that rests on whole waves alone.
    pub(super) fn annotate_lives(&self, table: Table, absent: &str) -> Table {
        let partial = coverage::note_of_partial_waves(&self.timing.stages, &self.selection);
        self.annotate(partial.into_iter().fold(table, Table::with_note), absent)
    }
}

/// The name of the function that `id` lies in, unless that is `shader` itself.
pub(super) fn called_function(functions: Functions, shader: u32, id: InstructionId) -> Option<Arc<str>> {
    (id.function != shader).then(|| functions.shader(id.function).name().into())
}

/// Times the instructions once for all tables by event, which would otherwise take a pass for each kind of detail.
pub(crate) fn time_for_all_tables(context: &Context) -> Result<(), Error> {
    context.read(|| SelectedListings::new(context, &Query::default(), TimingDetail::Everything).map(drop))
}
