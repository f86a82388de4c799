//! Regions as a tree, with a bar for each one's share of the busy time.

use console::Style;
use rgp_analyze::tables::Region;
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::chart;
use crate::terminal::grid::{Strip, or_dash, side_by_side};

const MAX_ROWS: usize = 200;

pub(super) fn render(request: &Request) -> Result<String, Error> {
    let screen = request.screen;
    let mut regions = request.table.clone().rows::<Region>()?.to_vec();
    if regions.is_empty() {
        return Ok(String::new());
    }
    // Each queue has labels of its own, and their pushes interleave.
    let mut queues = Vec::new();
    regions.sort_by_cached_key(|region| {
        queues.iter().position(|queue| *queue == region.queue).unwrap_or_else(|| {
            queues.push(region.queue.clone());
            queues.len() - 1
        })
    });
    let count = regions.len();
    let top = regions.iter().map(|region| region.depth).min().unwrap_or(0);
    let mut depths: Vec<_> = regions.iter().map(|region| region.depth).collect();
    depths.sort_unstable();
    let hidden_depth = depths.get(MAX_ROWS).map_or(u64::MAX, |&depth| depth.max(top + 1));
    regions.retain(|region| region.depth < hidden_depth);
    regions.truncate(MAX_ROWS);

    let busy_ns = request.capture.summary()?.first().and_then(|summary| summary.busy_ns).filter(|&ns| ns > 0);
    let share = |region: &Region| Some(region.attributed_ns? as f64 / busy_ns? as f64);
    let column = |cell: &dyn Fn(&Region) -> Option<String>| {
        regions.iter().map(|region| or_dash(cell(region))).collect::<Vec<_>>()
    };
    let bar = |region: &Region| Some(screen.paint(Style::new().cyan(), &chart::bar(share(region)?, screen.width / 8)));
    let mut strips = vec![
        Strip::text("region", branches(&regions)),
        Strip::numbers("attributed", column(&|region| region.attributed_ns.map(units::duration))),
        Strip::numbers("of busy", column(&|region| share(region).map(units::percent))),
        Strip::fixed("", column(&bar)),
        Strip::numbers("duration", column(&|region| region.duration_ns.map(units::duration))),
        Strip::numbers("occupancy", column(&|region| region.occupancy.map(units::percent))),
    ];
    if regions.iter().any(|region| region.pushes > Some(1)) {
        strips.insert(1, Strip::numbers("pushes", column(&|region| region.pushes.map(units::count))));
    }
    if screen.width >= 100 {
        strips.push(Strip::numbers("draws", column(&|region| Some(units::count(region.draws)))));
        strips.push(Strip::numbers("dispatches", column(&|region| Some(units::count(region.dispatches)))));
    }
    if regions.iter().any(|region| region.other_queue == Some(true)) {
        strips.push(Strip::fixed("", regions.iter().map(other_queue_mark)));
    }
    if regions.iter().any(|region| region.approximate || !region.complete) {
        let trouble = |region: &Region| {
            if !region.complete {
                "incomplete"
            } else if region.approximate {
                "approximate"
            } else {
                ""
            }
        };
        strips.push(Strip::fixed("", regions.iter().map(|region| trouble(region).into())));
    }
    let mut text = side_by_side(&strips, screen);
    if regions.len() < count {
        let left_out = format!(
            "{} of {count} regions shown, the outer ones; use --by name, --region PATTERN or --format csv.",
            regions.len()
        );
        text += &screen.dim(&screen.wrap(&left_out, 0));
    }
    Ok(text)
}

/// Work on another queue runs beside the rest, so its duration is no part of theirs. A label of the graphics queue can
/// hold some too: task shaders.
pub(super) fn other_queue_mark(region: &Region) -> String {
    if region.other_queue != Some(true) {
        String::new()
    } else if region.queue.starts_with("graphics") {
        "partly on compute".into()
    } else {
        format!("on {}", region.queue)
    }
}

/// Each region's name behind the lines of the tree. One whose parent is not shown has its whole path.
fn branches(regions: &[Region]) -> Vec<String> {
    let is_inside = |inner: &Region, outer: &Region| {
        inner.queue == outer.queue && inner.depth > outer.depth && inner.region.starts_with(&*outer.region)
    };
    // The regions around the current one, each with the lines that its children inherit.
    let mut around: Vec<(&Region, String)> = Vec::new();
    let mut lines = Vec::new();
    for (index, region) in regions.iter().enumerate() {
        while around.pop_if(|(outer, _)| !is_inside(region, outer)).is_some() {}
        let (line, inherited) = match around.last() {
            None => (region.region.to_string(), String::new()),
            Some((parent, stem)) => {
                let next = regions[index + 1..].iter().find(|next| !is_inside(next, region));
                let (branch, trunk) =
                    if next.is_some_and(|next| is_inside(next, parent)) { ("├ ", "│ ") } else { ("└ ", "  ") };
                (format!("{stem}{branch}{}", region.name), format!("{stem}{trunk}"))
            }
        };
        lines.push(line);
        around.push((region, inherited));
    }
    lines
}
