//! What to call an event in a picture.

use std::sync::Arc;

use rgp_analyze::Error;
use rgp_analyze::format::code::is_generic_name;
use rgp_analyze::tables::{Barrier, Dispatch, Event, EventStage, Shader};

use crate::source::TableSource;

#[derive(Clone)]
pub(crate) struct EventTitle {
    pub(crate) text: Arc<str>,
    pub(crate) origin: TitleOrigin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TitleOrigin {
    /// A call, or a barrier's reason.
    Driver,
    Shader,
    Label,
}

/// For each event, the first that it has of its label, its reason, its kernel's or shader's name, and its call.
pub(crate) fn of_events(source: &impl TableSource) -> Result<Vec<EventTitle>, Error> {
    let events = source.rows::<Event>()?.to_vec();
    let mut titles: Vec<_> = events.iter().map(title_of_call).collect();
    let mut rename = |event: u32, text: Arc<str>, origin: TitleOrigin| {
        if let Some(title) = titles.get_mut(event as usize).filter(|_| !text.is_empty()) {
            *title = EventTitle { text, origin };
        }
    };

    let shaders = source.rows::<Shader>()?.to_vec();
    // Stages come in pipeline order, so a draw takes the name of its last.
    for stage in source.rows::<EventStage>()? {
        let shader = stage.shader.and_then(|shader| shaders.get(shader as usize));
        if let Some(shader) = shader.filter(|shader| !is_generic_name(&shader.name)) {
            rename(stage.event, shader.name.clone(), TitleOrigin::Shader);
        }
    }
    for dispatch in source.rows::<Dispatch>()? {
        if let Some(name) = dispatch.name.filter(|name| !is_generic_name(name)) {
            rename(dispatch.event, name, TitleOrigin::Shader);
        }
    }
    for barrier in source.rows::<Barrier>()? {
        rename(barrier.event, barrier.reason, TitleOrigin::Driver);
    }
    for event in events {
        if let Some(label) = event.label {
            rename(event.event, label, TitleOrigin::Label);
        }
    }
    Ok(titles)
}

fn title_of_call(event: &Event) -> EventTitle {
    let kind = event.kind.map_or("event", |kind| kind.name());
    EventTitle { text: event.call.clone().unwrap_or_else(|| kind.into()), origin: TitleOrigin::Driver }
}
