//! Passes and their targets, each with a bar for its share of the busy time.

use console::Style;
use rgp_analyze::tables::{RenderPass, RenderTarget};
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::chart;
use crate::terminal::grid::{Strip, or_dash, side_by_side};

const MAX_ROWS: usize = 100;
/// From these widths on there is room for more columns.
const WIDE: usize = 110;
const VERY_WIDE: usize = 160;

pub(super) fn render_passes(request: &Request) -> Result<String, Error> {
    let screen = request.screen;
    let passes = request.table.head(MAX_ROWS).rows::<RenderPass>()?.to_vec();
    if passes.is_empty() {
        return Ok(String::new());
    }
    let column = |cell: fn(&RenderPass) -> Option<String>| passes.iter().map(move |pass| or_dash(cell(pass)));
    let mut strips = vec![Strip::numbers("pass", column(|pass| Some(pass.pass.to_string())))];
    if passes.iter().any(|pass| pass.region.is_some()) {
        strips.push(Strip::text("region", column(|pass| pass.region.as_deref().map(str::to_owned))));
    }
    strips.push(Strip::fixed("size", column(|pass| Some(size(pass.width?, pass.height?, pass.samples)))));
    if screen.width >= VERY_WIDE {
        strips.push(Strip::text("targets", column(formats)));
    } else if screen.width >= WIDE {
        strips.push(Strip::fixed("targets", column(target_counts)));
    }
    strips.push(Strip::numbers("draws", column(|pass| Some(units::count(pass.draws)))));
    strips.push(Strip::numbers("overdraw", column(|pass| Some(format!("{:.2}", pass.overdraw?)))));
    strips.push(Strip::numbers("attributed", column(|pass| pass.attributed_ns.map(units::duration))));
    if screen.width >= WIDE {
        strips.push(bars(request, passes.iter().map(|pass| pass.attributed_ns))?);
        strips.push(Strip::numbers("in pixels", column(|pass| pass.pixel_share.map(units::percent))));
    }
    strips.push(Strip::fixed("bound", column(|pass| pass.bound.map(|bound| bound.to_string()))));
    if passes.iter().any(|pass| !trouble(pass).is_empty()) {
        strips.push(Strip::fixed("", column(|pass| Some(trouble(pass).to_owned()))));
    }
    Ok(side_by_side(&strips, screen) + &say_what_is_left_out(request, "passes"))
}

pub(super) fn render_targets(request: &Request) -> Result<String, Error> {
    let screen = request.screen;
    let targets = request.table.head(MAX_ROWS).rows::<RenderTarget>()?.to_vec();
    if targets.is_empty() {
        return Ok(String::new());
    }
    let column = |cell: fn(&RenderTarget) -> Option<String>| targets.iter().map(move |target| or_dash(cell(target)));
    let mut strips = vec![
        Strip::numbers("target", column(|target| Some(target.target.to_string()))),
        Strip::text("format", column(|target| Some(target.format.to_string()))),
        Strip::fixed("size", column(|target| Some(size(target.width, target.height, target.samples)))),
    ];
    if targets.iter().any(|target| target.compressed.is_some()) {
        strips.push(Strip::fixed(
            "compressed",
            column(|target| Some(if target.compressed? { "yes" } else { "no" }.into())),
        ));
    }
    strips.push(Strip::numbers("passes", column(|target| Some(units::count(target.passes)))));
    if screen.width >= WIDE {
        strips.push(Strip::numbers("draws", column(|target| Some(units::count(target.draws)))));
    }
    strips.push(Strip::numbers("attributed", column(|target| target.attributed_ns.map(units::duration))));
    if screen.width >= WIDE {
        strips.push(bars(request, targets.iter().map(|target| target.attributed_ns))?);
        strips.push(Strip::text("first used in", column(first_use)));
    }
    Ok(side_by_side(&strips, screen) + &say_what_is_left_out(request, "targets"))
}

fn size(width: u64, height: u64, samples: Option<u64>) -> String {
    match samples {
        Some(samples @ 2..) => format!("{width}×{height} {samples}x"),
        _ => format!("{width}×{height}"),
    }
}

fn formats(pass: &RenderPass) -> Option<String> {
    let formats: Vec<&str> =
        [&pass.color_formats, &pass.depth_format].into_iter().filter_map(Option::as_deref).collect();
    (!formats.is_empty()).then(|| formats.join(" + "))
}

fn target_counts(pass: &RenderPass) -> Option<String> {
    match (pass.color_targets, &pass.depth_format) {
        (0, None) => None,
        (0, Some(_)) => Some("depth".into()),
        (colors, None) => Some(format!("{colors} color")),
        (colors, Some(_)) => Some(format!("{colors} color + depth")),
    }
}

fn first_use(target: &RenderTarget) -> Option<String> {
    Some(target.region.as_deref().map_or_else(|| format!("pass {}", target.first_pass), str::to_owned))
}

fn trouble(pass: &RenderPass) -> &'static str {
    if !pass.complete {
        "incomplete"
    } else if pass.approximate {
        "approximate"
    } else {
        ""
    }
}

/// A bar for each time's share of the busy time.
fn bars(request: &Request, times: impl Iterator<Item = Option<i64>>) -> Result<Strip, Error> {
    let screen = request.screen;
    let busy_ns = request.capture.summary()?.first().and_then(|summary| summary.busy_ns).filter(|&ns| ns > 0);
    let bar = |ns: Option<i64>| {
        let share = ns? as f64 / busy_ns? as f64;
        Some(screen.paint(Style::new().cyan(), &chart::bar(share, screen.width / 8)))
    };
    Ok(Strip::fixed("", times.map(|ns| bar(ns).unwrap_or_default())))
}

fn say_what_is_left_out(request: &Request, rows: &str) -> String {
    let count = request.table.len();
    if count <= MAX_ROWS {
        return String::new();
    }
    let text =
        format!("{MAX_ROWS} of {} {rows} shown; use --sort attributed_ns or --format csv.", units::count(count as u64));
    request.screen.dim(&request.screen.wrap(&text, 0))
}
