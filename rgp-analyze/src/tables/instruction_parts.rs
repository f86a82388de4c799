//! The table `instructions`, a range of events at a time, so that its rows need never all be in memory.

use super::instructions::{ABSENT, point_to_code, table_of};
use super::notes;
use crate::columns::Table;
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::selection::Selection;
use crate::timing::plan::TracedStage;
use crate::timing::second_pass::SecondPass;
use crate::timing::sinks::coverage::{self, Coverage};
use crate::timing::sinks::listing::{ListingGroup, Timing, TimingDetail};

/// The rows that a part should have for each thread. Each takes about 300 bytes while it is made.
const ROWS_PER_THREAD: usize = 1 << 15;
/// The events of the first part, for each thread. Later parts go by the rows that events have turned out to have.
const FIRST_EVENTS_PER_THREAD: usize = 128;
const MAX_GROWTH: usize = 8;

pub(crate) struct InstructionParts<'a> {
    context: &'a Context,
    pass: SecondPass<'a>,
    selection: Selection<'a>,
    /// The first event of the next part, and its number of events.
    first: usize,
    events: usize,
    /// Of all parts so far.
    stages: Vec<(TracedStage, Coverage)>,
    has_rows: bool,
}

impl<'a> InstructionParts<'a> {
    /// `None` if the table is better made whole: its events are merged or few, or its timing is at hand.
    pub(crate) fn new(context: &'a Context, query: &Query) -> Result<Option<Self>, Error> {
        let pass = context.second_pass()?;
        let events = FIRST_EVENTS_PER_THREAD * pass.threads();
        if query.option("by") == Some("shader")
            || pass.timeline.events.len() <= events
            || pass.cache.find(ListingGroup::Event, TimingDetail::Instructions).is_some()
        {
            return Ok(None);
        }
        let selection = context.select(query)?;
        Ok(Some(Self { context, pass, selection, first: 0, events, stages: Vec::new(), has_rows: false }))
    }

    fn has_ended(&self) -> bool {
        self.first >= self.pass.timeline.events.len()
    }

    fn next_part(&mut self) -> Result<Table, Error> {
        let events = self.first..self.first.saturating_add(self.events);
        self.first = events.end;
        let plan = self.pass.plan(|event| events.contains(&(event.get() as usize)) && self.selection.keeps(event));
        let timing = Timing::new(self.pass, &plan, ListingGroup::Event, TimingDetail::Instructions)?;
        let mut table = table_of(timing.listings.iter(), self.pass.functions);
        self.context.check_interrupt()?;

        let threads = self.pass.threads();
        let fitting = self.events.saturating_mul(ROWS_PER_THREAD * threads) / table.len().max(1);
        self.events = fitting.clamp(threads, self.events.saturating_mul(MAX_GROWTH).max(threads));
        self.stages.extend(timing.stages);
        self.has_rows |= !table.is_empty();
        if self.has_ended() {
            table = coverage::notes(&self.stages, &self.selection).into_iter().fold(table, Table::with_note);
            if !self.has_rows {
                table = point_to_code(notes::say_why_empty(&self.selection, table, ABSENT), &self.selection);
            }
        }
        Ok(table)
    }
}

impl Iterator for InstructionParts<'_> {
    type Item = Result<Table, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended() {
            return None;
        }
        let context = self.context;
        let part = context.read(|| self.next_part());
        if part.is_err() {
            self.first = usize::MAX;
        }
        Some(part)
    }
}
