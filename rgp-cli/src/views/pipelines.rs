//! Pipelines under names that a person can find in their program.

use rgp_analyze::tables::Pipeline;
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::grid::{Strip, or_dash, side_by_side};

const MAX_ROWS: usize = 50;
/// From these widths on there is room for more columns.
const WIDE: usize = 100;
const VERY_WIDE: usize = 150;

/// `None` where every name tells, as kernels' do.
pub(super) fn render(request: &Request) -> Result<Option<String>, Error> {
    let screen = request.screen;
    let rows = request.table.head(MAX_ROWS).rows::<Pipeline>()?.to_vec();
    let has_generic_name = |row: &Pipeline| row.name.as_deref().is_some_and(rgp_analyze::format::code::is_generic_name);
    if !rows.iter().any(has_generic_name) || rows.iter().all(|row| row.attributed_ns.is_none()) {
        return Ok(None);
    }
    let column = |cell: fn(&Pipeline) -> Option<String>| rows.iter().map(move |row| or_dash(cell(row)));
    let mut strips = vec![
        Strip::text("pipeline", rows.iter().map(|row| row.title.as_deref().unwrap_or("all other work"))),
        Strip::numbers("events", column(|row| Some(units::count(row.events)))),
        Strip::numbers("attributed", column(|row| row.attributed_ns.map(units::duration))),
    ];
    if screen.width >= VERY_WIDE {
        strips.push(Strip::numbers("waves", column(|row| row.waves.map(units::count))));
        strips.push(Strip::numbers("median", column(|row| row.median_ns.map(units::duration))));
        strips.push(Strip::numbers("max", column(|row| row.max_ns.map(units::duration))));
    }
    if screen.width >= WIDE {
        strips.push(Strip::fixed("vgprs", column(|row| row.stage_vgprs.as_deref().map(str::to_owned))));
        let limit =
            |row: &Pipeline| Some(format!("{} ({})", units::percent(row.occupancy_limit?), row.limiter?.name()));
        strips.push(Strip::fixed("limit", column(limit)));
    }
    let shown = if request.table.len() > MAX_ROWS {
        format!("{MAX_ROWS} of {} pipelines", units::count(request.table.len() as u64))
    } else {
        "Some columns".into()
    };
    let footer = format!("{shown} shown; use --columns or --format csv. --pipeline takes the short hash.");
    Ok(Some(side_by_side(&strips, screen) + &screen.dim(&screen.wrap(&footer, 0))))
}
