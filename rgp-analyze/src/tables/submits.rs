use std::collections::HashSet;
use std::sync::Arc;

use rgp_format::container::{QueueEvent, QueueEventKind};

use super::{file_names, notes};
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::named_enum::named_enum;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::{Span, Spans};
use crate::timeline::file::TimelineFile;

named_enum! {
    /// What a queue did.
    SubmitKind {
        /// It ran a command buffer.
        Submit = "submit",
        /// It signalled a semaphore.
        Signal = "signal",
        /// It waited for a semaphore.
        Wait = "wait",
        /// It presented an image.
        Present = "present",
    }
}

table! {
    /// Each command buffer, semaphore operation and present on the queues, in file order. They can cover more frames than
    /// the trace does.
    Submit in "submits" {
        /// What the queue did; null for a code that we do not know.
        kind: Option<SubmitKind>,
        /// The API's queue.
        queue: Option<Arc<str>>,
        /// The driver's frame number.
        frame: u64,
        /// When the CPU made the call; null without a clock calibration.
        cpu_ns: Option<i64> [Ns],
        /// When the GPU began it; null if that was not recorded or cannot be set against the trace.
        start_ns: Option<i64> [Ns],
        /// When the GPU finished a command buffer.
        end_ns: Option<i64> [Ns],
        /// From start to end.
        duration_ns: Option<i64> [Ns],
        /// The command buffer's place in its submission, from 0.
        position: Option<u64>,
        /// Its row in the whole table, from 0, which is the `submit` of its events.
        submit: Option<u32>,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let named: Option<Spans> =
        selection.names_events().then(|| selection.events().map(|(_, event)| event.span).collect());
    let with_events: HashSet<u32> = selection.timeline.events.iter().filter_map(|event| event.submit).collect();
    let with_kept_events: HashSet<u32> = selection.events().filter_map(|(_, event)| event.submit).collect();
    let mut rows = Vec::new();
    let mut files = Vec::new();
    for (index, file) in selection.timeline.files.iter().enumerate() {
        let is_within_filters = |span: Span| {
            file.clock_sync.has_gpu_times
                && selection.window.touches(span)
                && named.as_ref().is_none_or(|events| events.touches(span))
        };
        let is_kept = |&(number, event): &(u32, &QueueEvent)| {
            // Submissions overlap, so their events tell better than their times which were asked for.
            if selection.names_events() && with_events.contains(&number) {
                return with_kept_events.contains(&number);
            }
            !selection.is_filtered() || file.clock_sync.queue_span(event).is_some_and(is_within_filters)
        };
        context.read_file(file, |open| {
            let kept = file.submits.clone().zip(&open.profile()?.queue_events).filter(is_kept);
            rows.extend(kept.map(|(number, event)| row(&selection, file, number, event)));
            Ok(())
        })?;
        files.resize(rows.len(), Some(index));
    }
    file_names::name_files(context, notes::table_of(&selection, rows, "queue events"), files)
}

fn row(selection: &Selection, file: &TimelineFile, number: u32, event: &QueueEvent) -> Submit {
    let clock_sync = &file.clock_sync;
    let placed = |timestamp: Option<u64>| if clock_sync.has_gpu_times { clock_sync.gpu_time(timestamp?) } else { None };
    let kind = match event.kind {
        QueueEventKind::Submit => Some(SubmitKind::Submit),
        QueueEventKind::Signal => Some(SubmitKind::Signal),
        QueueEventKind::Wait => Some(SubmitKind::Wait),
        QueueEventKind::Present => Some(SubmitKind::Present),
        _ => None,
    };
    let is_submit = kind == Some(SubmitKind::Submit);
    Submit {
        kind,
        queue: event.queue.as_deref().map(Arc::from),
        frame: event.frame,
        cpu_ns: selection.ns(event.cpu_time.and_then(|timestamp| clock_sync.cpu_time(timestamp))),
        start_ns: selection.ns(placed(event.gpu_start)),
        end_ns: selection.ns(placed(event.gpu_end)),
        duration_ns: if is_submit { selection.ns(clock_sync.queue_span(event).map(Span::len)) } else { None },
        position: is_submit.then_some(event.position.into()),
        submit: Some(number),
    }
}
