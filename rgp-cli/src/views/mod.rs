//! Tables of one capture that have a better form for people than rows and columns.

mod code;
mod context_rolls;
mod diagnostics;
mod explain;
mod lines;
pub(crate) mod listing;
mod passes;
mod pipelines;
mod regions;
pub(crate) mod summary;

use rgp_analyze::{Capture, Error, Query, Table};

use crate::terminal::Screen;

/// What a view is given: the table that was asked for, and the means to ask for more.
pub(crate) struct Request<'a> {
    pub(crate) capture: &'a Capture,
    pub(crate) query: &'a Query,
    pub(crate) table: &'a Table,
    pub(crate) screen: Screen,
    /// Nothing is folded to fit a screen.
    pub(crate) shows_all: bool,
}

/// The table's view; `None` if rows and columns will do.
pub(crate) fn render(request: &Request) -> Result<Option<String>, Error> {
    match request.table.name() {
        "summary" => summary::render(request.capture, request.query, request.screen).map(Some),
        "regions" => regions::render(request).map(Some),
        "passes" => passes::render_passes(request).map(Some),
        "targets" => passes::render_targets(request).map(Some),
        "context_rolls" => context_rolls::render(request).map(Some),
        "diagnostics" => diagnostics::render(request).map(Some),
        "code" => code::render(request).map(Some),
        "instructions" => listing::overview::render(request).map(Some),
        "lines" => lines::render(request).map(Some),
        "pipelines" => pipelines::render(request),
        "explain" => explain::render(request),
        _ => Ok(None),
    }
}
