use std::sync::Arc;

use rgp_format::sqtt::graphics::TargetFormat;

use super::graphics_notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::named_enum::named_enum;
use crate::query::Query;
use crate::time::Ticks;

named_enum! {
    /// What a target holds.
    TargetKind {
        /// Colour.
        Color = "color",
        /// Depth, stencil or both.
        Depth = "depth",
    }
}

table! {
    /// Each colour or depth target that a pass draws to, by first use. The layers of an image are one target, and its mip
    /// levels several. Images with the same memory, size and format cannot be told apart.
    RenderTarget in "targets" {
        /// Its number, from 0.
        target: u32,
        /// What it holds.
        kind: TargetKind,
        /// The width of its mip level. A linear image with padded rows can state its pitch.
        width: u64,
        /// The height of its mip level.
        height: u64,
        /// Its format under Vulkan's name, or the hardware's numbers where it has none.
        format: Arc<str>,
        /// Samples stored for each pixel.
        samples: Option<u64>,
        /// Some pass drew to it with DCC or HTILE; null on gfx12, where no register says.
        compressed: Option<bool>,
        /// The passes that draw to it.
        passes: u64,
        /// Their draws.
        draws: u64,
        /// Their `attributed_ns`. A pass counts for each of its targets, so these do not add up.
        attributed_ns: Option<i64> [Ns],
        /// Its mip level.
        mip_level: u64,
        /// The low 40 bits of the image's address.
        address: u64 [Address],
        /// The first pass that draws to it.
        first_pass: u32,
        /// The path of the labels around that pass.
        region: Option<Arc<str>>,
    }
}

/// The sums over the passes of a target.
#[derive(Clone, Default)]
struct TargetUse {
    passes: Vec<u32>,
    draws: u64,
    attributed: Ticks,
    is_selected: bool,
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let state = context.graphics()?;
    let mut uses = vec![TargetUse::default(); state.targets().len()];
    for (pass, run) in (0..).zip(&state.passes) {
        let attributed = run.attributed(timeline);
        let is_selected = run.events.iter().any(|&event| selection.keeps(event));
        for target in run.targets() {
            let used = &mut uses[target as usize];
            // Layers of one image can be bound to several slots at once.
            if used.passes.last() != Some(&pass) {
                used.passes.push(pass);
                used.draws += run.events.len() as u64;
                used.attributed += attributed;
                used.is_selected |= is_selected;
            }
        }
    }
    let kept = (0..).zip(state.targets()).zip(uses).filter(|(_, used)| used.is_selected);
    let rows = kept.map(|((number, target), used)| {
        let first_pass = used.passes[0];
        let region = state.passes[first_pass as usize].region(timeline);
        RenderTarget {
            target: number,
            kind: if matches!(target.format, TargetFormat::Depth { .. }) {
                TargetKind::Depth
            } else {
                TargetKind::Color
            },
            width: target.width.into(),
            height: target.height.into(),
            format: target.format.to_string().into(),
            samples: target.samples.map(u64::from),
            compressed: target.compressed,
            passes: used.passes.len() as u64,
            draws: used.draws,
            attributed_ns: selection.ns(used.attributed),
            mip_level: target.mip_level.into(),
            address: target.address_low,
            first_pass,
            region: region.map(|region| timeline.regions[region].path.clone()),
        }
    });
    Ok(graphics_notes::say_what_lacks_a_pass(&selection, state, Table::from_rows(rows), "targets"))
}
