//! Source lines with their text and their shares of the time.

use std::cmp::Reverse;

use rgp_analyze::tables::{LineTime, file_name};
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::chart;
use crate::terminal::grid::{Strip, USUAL_ROWS, or_dash, side_by_side};

pub(super) fn render(request: &Request) -> Result<String, Error> {
    let screen = request.screen;
    let mut rows: Vec<_> = request.table.clone().rows::<LineTime>()?.iter().enumerate().collect();
    let count = rows.len();
    if count == 0 {
        return Ok(String::new());
    }
    rows.sort_by_key(|(_, row)| Reverse(row.cycles));
    rows.truncate(USUAL_ROWS);
    rows.sort_by_key(|&(index, _)| index);
    let column = |cell: &dyn Fn(&LineTime) -> String| rows.iter().map(|(_, row)| cell(row)).collect::<Vec<_>>();
    let mut strips = vec![
        Strip::numbers("event", column(&|row| or_dash(row.event.map(|event| event.to_string())))),
        Strip::numbers("shader", column(&|row| row.shader.to_string())),
        Strip::numbers("share", column(&|row| units::percent(row.share))),
        Strip::fixed("", column(&|row| chart::bar(row.share, screen.width / 16))),
        Strip::numbers("cycles/wave", column(&|row| units::count(row.cycles_per_wave.round() as u64))),
        Strip::text("line", column(&|row| format!("{}:{}", file_name(&row.file), row.line))),
    ];
    if rows.iter().any(|(_, row)| row.source.is_some()) {
        strips
            .push(Strip::text("source", column(&|row| row.source.as_deref().unwrap_or("").trim().replace('\t', " "))));
    }
    let mut text = side_by_side(&strips, screen);
    if rows.len() < count {
        let rest = format!(
            "The {} costliest of {} lines; use --event N or --format csv.",
            rows.len(),
            units::count(count as u64)
        );
        text += &screen.dim(&screen.wrap(&rest, 0));
    }
    Ok(text)
}
