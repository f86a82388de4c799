//! Names for shaders and pipelines that a person can find in their program. A graphics driver calls every pixel shader
//! `_amdgpu_ps_main`, and runs a vertex shader as `gs`.

use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::code::{ApiStages, ShaderCode};

use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::driver_work::DriverTask;
use crate::timeline::event::TimelineEvent;
use crate::timeline::label_names::fold_numbers;
use crate::units::counted;

/// Such as `vertex + hull`; `None` where the code object does not say.
pub(super) fn api_stage(shader: &ShaderCode) -> Option<Arc<str>> {
    stage_words(shader.api_stages, shader.ray_function.is_some()).map(Arc::from)
}

/// The same of all `shaders` together.
pub(super) fn api_stages<'a>(shaders: impl IntoIterator<Item = &'a ShaderCode>) -> Option<String> {
    let mut stages = ApiStages::default();
    let mut traces_rays = false;
    for shader in shaders {
        stages = stages | shader.api_stages;
        traces_rays |= shader.ray_function.is_some();
    }
    stage_words(stages, traces_rays)
}

fn stage_words(stages: ApiStages, traces_rays: bool) -> Option<String> {
    if traces_rays {
        return Some("ray tracing".into());
    }
    (!stages.is_empty()).then(|| stages.to_string())
}

/// The labels in which some events ran. Paths that differ only in their numbers count as one.
pub(super) struct UsedIn {
    /// The path with the most of their time, such as `Frame/Cascade #`.
    pub(super) path: String,
    other_paths: u64,
}

impl UsedIn {
    /// `None` if no event has a label.
    pub(super) fn of<'a>(timeline: &Timeline, events: impl IntoIterator<Item = &'a TimelineEvent>) -> Option<Self> {
        let mut by_region = BTreeMap::<_, Ticks>::new();
        for event in events {
            if let Some(region) = event.region {
                *by_region.entry(region).or_default() += event.activity.attributed;
            }
        }
        // By folded path: the time, and the path as it is shown.
        let mut families = BTreeMap::<String, (Ticks, String)>::new();
        for (region, time) in by_region {
            let path = &timeline.regions[region].path;
            let folded = fold_numbers(path);
            let (sum, shown) = families.entry(folded.clone()).or_insert_with(|| (Ticks::ZERO, path.to_string()));
            *sum += time;
            if **shown != **path {
                *shown = folded;
            }
        }
        let paths = families.len() as u64;
        families.into_values().max().map(|(_, path)| Self { path, other_paths: paths - 1 })
    }

    /// What follows the path: ` and 2 more labels`, or nothing.
    pub(super) fn others(&self) -> String {
        match self.other_paths {
            0 => String::new(),
            more => format!(" and {}", counted(more, "more label")),
        }
    }
}

/// What the program asked for, if an event is the driver's own work.
pub(super) fn request<'a>(timeline: &Timeline, event: &'a TimelineEvent) -> Option<&'a str> {
    Some(match timeline.driver_task(event)? {
        DriverTask::Transition => "layout transition",
        DriverTask::Build => "acceleration structure build",
        DriverTask::Clear | DriverTask::Other => event.call.as_deref()?,
    })
}
