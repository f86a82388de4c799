use std::sync::Arc;

use rgp_format::Stage;

use super::graphics_notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::graphics::pass_costs::{PassBound, PassCost};
use crate::graphics::passes::DrawRun;
use crate::graphics::state::GraphicsState;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::Span;
use crate::time::Ticks;
use crate::units::ratio;

table! {
    /// Each run of draws to the same targets, with what bounds it. In command order. Passes come from the registers, so
    /// they need no labels. The driver's own clears, copies and resolves belong to none.
    RenderPass in "passes" {
        /// Its number, from 0.
        pass: u32,
        /// The longest path of labels that all its draws share.
        region: Option<Arc<str>>,
        /// The least width of its targets, which can be more than the render area; null without targets.
        width: Option<u64>,
        /// Their least height.
        height: Option<u64>,
        /// Samples for each pixel.
        samples: Option<u64>,
        /// The number of its colour targets.
        color_targets: u64,
        /// Their formats under Vulkan's names, in slot order and joined by commas; null without any.
        color_formats: Option<Arc<str>>,
        /// The format of its depth or stencil target.
        depth_format: Option<Arc<str>>,
        /// Its rows in `draws`.
        draws: u64,
        /// The lanes of its pixel waves on the traced engines, with helper lanes, and all views and layers.
        pixel_threads: u64,
        /// `pixel_threads` over its area. Pixels that need no shader do not count, so a depth-only pass can have 0.
        overdraw: Option<f64>,
        /// The start of its first wave; without waves, the time of its first draw's marker.
        start_ns: Option<i64> [Ns],
        /// The end of its last wave.
        end_ns: Option<i64> [Ns],
        /// From start to end.
        duration_ns: Option<i64> [Ns],
        /// The sum of its draws' `attributed_ns`.
        attributed_ns: Option<i64> [Ns],
        /// The part of `attributed_ns` that goes to the stages before the rasteriser.
        geometry_share: Option<f64> [Share],
        /// The part that goes to pixel shaders.
        pixel_share: Option<f64> [Share],
        /// What it mostly waits for: `front_end` if few waves run for most of its duration, and otherwise the greater
        /// share. Null without waves, or where the GPU's size is not known.
        bound: Option<PassBound>,
        /// The occupancy that its waves achieved over its duration.
        occupancy: Option<f64> [Share],
        /// Its draws that rolled the context.
        context_rolls: u64,
        /// Its rows in `targets`, colour before depth and joined by commas; null without any.
        targets: Option<Arc<str>>,
        /// Its first draw.
        first_event: u32,
        /// Its last draw. Dispatches, barriers and the driver's draws can lie between the two.
        last_event: u32,
        /// Some draw of it is `approximate`.
        approximate: bool,
        /// Every draw of it is `complete`, and the trace shows where it ends.
        complete: bool,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let state = context.graphics()?;
    let passes = (0..).zip(&state.passes).zip(context.pass_costs()?);
    let kept = passes.filter(|((_, run), _)| run.events.iter().any(|&event| selection.keeps(event)));
    let rows = kept.map(|((number, run), cost)| row(&selection, state, number, run, cost));
    Ok(graphics_notes::say_what_lacks_a_pass(&selection, state, Table::from_rows(rows), "passes"))
}

fn row(selection: &Selection, state: &GraphicsState, number: u32, run: &DrawRun, cost: &PassCost) -> RenderPass {
    let timeline = selection.timeline;
    let target = |number: u32| &state.targets()[number as usize];
    let width = run.targets().map(|number| u64::from(target(number).width)).min();
    let height = run.targets().map(|number| u64::from(target(number).height)).min();
    let draws = || run.draws(timeline);
    let pixel_threads: u64 = draws().filter_map(|draw| draw.stage(Stage::Ps)).map(|stage| stage.threads).sum();
    let wave_time = draws().map(|draw| draw.activity.wave_time).fold(Ticks::ZERO, Ticks::saturating_add);
    let first_event = run.events[0];
    let span = run.worked(timeline).unwrap_or(Span::instant(timeline.events[first_event].issued));
    RenderPass {
        pass: number,
        region: run.region(timeline).map(|region| timeline.regions[region].path.clone()),
        width,
        height,
        samples: run.samples.map(u64::from),
        color_targets: run.color_targets.len() as u64,
        color_formats: with_commas(run.color_targets.iter().map(|&number| target(number).format)),
        depth_format: run.depth_target.map(|number| target(number).format.to_string().into()),
        draws: run.events.len() as u64,
        pixel_threads,
        overdraw: width.zip(height).and_then(|(width, height)| ratio(pixel_threads, width * height)),
        start_ns: selection.ns(span.start),
        end_ns: selection.ns(span.end),
        duration_ns: selection.ns(span.len()),
        attributed_ns: selection.ns(run.attributed(timeline)),
        geometry_share: cost.geometry_share,
        pixel_share: cost.pixel_share,
        bound: cost.bound,
        occupancy: timeline.occupancy(ratio(wave_time, span.len())),
        context_rolls: draws().filter(|draw| draw.context_roll() == Some(true)).count() as u64,
        targets: with_commas(run.targets()),
        first_event: first_event.get(),
        last_event: run.events[run.events.len() - 1].get(),
        approximate: draws().any(|draw| draw.is_approximate),
        complete: !run.is_cut && draws().all(|draw| draw.is_complete),
    }
}

/// The items joined by commas; `None` if there are none.
pub(super) fn with_commas(items: impl Iterator<Item = impl ToString>) -> Option<Arc<str>> {
    let items: Vec<_> = items.map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(",").into())
}
