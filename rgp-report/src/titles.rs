//! What to call an event in a picture.

use std::sync::Arc;

use rgp_analyze::Error;
use rgp_analyze::format::code::is_generic_name;
use rgp_analyze::tables::{Barrier, Dispatch, Event, EventStage, Shader};

use crate::source::Source;

/// For each event, the most telling of its label, its kernel's or pipeline's name, its reason and its call.
pub(crate) fn of_events(source: &impl Source) -> Result<Vec<Arc<str>>, Error> {
    let events = source.rows::<Event>()?;
    let mut names: Vec<Option<Arc<str>>> = vec![None; events.len()];
    let shaders = source.rows::<Shader>()?.to_vec();
    // Stages come in pipeline order, so a draw takes the name of its last.
    let name_of = |shader: u32| Some(shaders.get(shader as usize)?.name.clone());
    let of_stages = source.rows::<EventStage>()?.into_iter().map(|stage| (stage.event, stage.shader.and_then(name_of)));
    let of_dispatches = source.rows::<Dispatch>()?.into_iter().map(|dispatch| (dispatch.event, dispatch.name));
    let of_barriers = source.rows::<Barrier>()?.into_iter().map(|barrier| (barrier.event, Some(barrier.reason)));
    for (event, name) in of_stages.chain(of_dispatches).chain(of_barriers) {
        if let Some((slot, name)) = names.get_mut(event as usize).zip(name.filter(|name| !is_generic_name(name))) {
            *slot = Some(name);
        }
    }
    let titles = events.iter().zip(names).map(|(event, name)| {
        let kind = || event.kind.map_or("event", |kind| kind.name()).into();
        event.label.filter(|label| !label.is_empty()).or(name).or(event.call).unwrap_or_else(kind)
    });
    Ok(titles.collect())
}
