//! A query's filters, applied to stored rows where that gives just what the capture would.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use rgp_format::code::short_name;

use crate::columns::{self, Row, Table, Value};
use crate::error::Error;
use crate::query::{HashPrefix, Query, RegionPattern};
use crate::store::rows::ChosenCaptures;
use crate::store::stored_tables::{RowSource, index_of};
use crate::tables::{Dispatch, Draw, Event, EventStage, Region, Shader};

/// An event, a shader or a pass among those of all captures: the capture's id, and the number there.
type NumberInCapture<'a> = (Option<&'a str>, Option<u32>);

/// Whether the filters keep each row. `None` if they would change a row's numbers, which takes the capture.
pub(super) fn kept_rows(
    captures: &ChosenCaptures,
    rows: &Table,
    source: RowSource,
    query: &Query,
) -> Result<Option<Vec<bool>>, Error> {
    let has_window = query.from_ns.is_some() || query.to_ns.is_some();
    match source {
        RowSource::Unfiltered => return Ok(Some(vec![true; rows.len()])),
        RowSource::Labels if !has_window && !query.chooses_events() => {
            let regions = stored::<Region>(captures)?;
            let labels = MatchingLabels::new(&regions, query.region.as_deref().unwrap_or("*"));
            return Ok(Some(texts(rows, "region").map(|path| labels.contain(path)).collect()));
        }
        RowSource::Labels | RowSource::Whole => return Ok(None),
        RowSource::EventTime if has_window => return Ok(None),
        _ => {}
    }
    let events = stored::<Event>(captures)?;
    let Some(kept) = kept_events(captures, &events, query)? else { return Ok(None) };
    Ok(match source {
        RowSource::Pass => {
            let draws = stored::<Draw>(captures)?;
            let passes = KeptGroups::of(numbers(&draws, "pass").zip(numbers(&draws, "event")), &kept);
            Some(numbers(rows, "pass").map(|pass| passes.has_any(&pass)).collect())
        }
        RowSource::Shader => {
            let stages = stored::<EventStage>(captures)?;
            let shaders = KeptGroups::of(numbers(&stages, "shader").zip(numbers(&stages, "event")), &kept);
            numbers(rows, "shader").map(|shader| shaders.has_all(&shader)).collect()
        }
        RowSource::Code | RowSource::CodeCosts => {
            let stages = stored::<EventStage>(captures)?;
            let codes = KeptGroups::of(texts(&stages, "code_hash").zip(numbers(&stages, "event")), &kept);
            let is_kept =
                |code| if source == RowSource::Code { Some(codes.has_any(&code)) } else { codes.has_all(&code) };
            texts(rows, "code_hash").map(is_kept).collect()
        }
        RowSource::Pipeline => kept_pipelines(rows, &events, &stored::<Dispatch>(captures)?, &kept),
        _ => Some(numbers(rows, "event").map(|event| kept.contains(&event)).collect()),
    })
}

/// Which groups of events, such as passes, have events that the filters keep, and which have others.
struct KeptGroups<K> {
    with_kept: HashSet<K>,
    with_others: HashSet<K>,
}

impl<K: Eq + Hash> KeptGroups<K> {
    fn of<'a>(members: impl Iterator<Item = (K, NumberInCapture<'a>)>, kept: &HashSet<NumberInCapture<'a>>) -> Self {
        let mut groups = Self { with_kept: HashSet::new(), with_others: HashSet::new() };
        for (group, event) in members {
            let side = if kept.contains(&event) { &mut groups.with_kept } else { &mut groups.with_others };
            side.insert(group);
        }
        groups
    }

    fn has_any(&self, group: &K) -> bool {
        self.with_kept.contains(group)
    }

    /// `None` if it has both kinds.
    fn has_all(&self, group: &K) -> Option<bool> {
        let has_any = self.has_any(group);
        (!has_any || !self.with_others.contains(group)).then_some(has_any)
    }
}

/// The kernels of one module share a hash, and differ in name.
fn kept_pipelines<'a>(
    rows: &'a Table,
    events: &'a Table,
    dispatches: &'a Table,
    kept: &HashSet<NumberInCapture<'a>>,
) -> Option<Vec<bool>> {
    let names: HashMap<_, _> = numbers(dispatches, "event").zip(texts(dispatches, "name")).collect();
    let members = numbers(events, "event").zip(texts(events, "pipeline"));
    let members = members.map(|(event, pipeline)| ((event.0, pipeline, names.get(&event).copied().flatten()), event));
    let groups = KeptGroups::of(members, kept);
    let mut answers = Vec::new();
    for ((capture, pipeline), name) in texts(rows, "capture_id").zip(texts(rows, "pipeline")).zip(texts(rows, "name")) {
        if pipeline.is_none() && name.is_none() && groups.has_any(&(capture, None, None)) {
            // This row has the waves of no event too, which a filter takes out.
            return None;
        }
        // A draw has no name.
        let as_draws = pipeline.is_some() && groups.has_all(&(capture, pipeline, None))?;
        answers.push(as_draws || groups.has_all(&(capture, pipeline, name))?);
    }
    Some(answers)
}

/// `None` if the stored events lack what a filter asks about.
fn kept_events<'a>(
    captures: &ChosenCaptures,
    events: &'a Table,
    query: &Query,
) -> Result<Option<HashSet<NumberInCapture<'a>>>, Error> {
    let has_window = query.from_ns.is_some() || query.to_ns.is_some();
    let lacks_frames = query.frame.is_some() && captures.iter().any(|capture| capture.entry.rgp_version.is_none());
    if lacks_frames || (has_window && integers(events, "start_ns").any(|ns| ns.is_none())) {
        return Ok(None);
    }
    let mut kept = vec![true; events.len()];
    if let Some(pattern) = &query.region {
        let regions = stored::<Region>(captures)?;
        let labels = MatchingLabels::new(&regions, pattern);
        keep(&mut kept, texts(events, "region").map(|path| labels.contain(path)));
    }
    if let Some(from_ns) = query.from_ns {
        keep(&mut kept, integers(events, "end_ns").map(|ns| ns >= Some(from_ns)));
    }
    if let Some(to_ns) = query.to_ns {
        keep(&mut kept, integers(events, "start_ns").map(|ns| ns <= Some(to_ns)));
    }
    if let Some(event) = query.event {
        keep(&mut kept, integers(events, "event").map(|own| own == Some(event.into())));
    }
    if let Some(frame) = query.frame {
        keep(&mut kept, integers(events, "frame").map(|own| own.is_some_and(|own| own as u64 == frame)));
    }
    if let Some(pattern) = query.queue.as_deref().map(RegionPattern::new) {
        // The name of a queue begins with its kind.
        let matches = |queue: &str| pattern.matches(queue, queue.split(' ').next().unwrap_or(queue));
        keep(&mut kept, texts(events, "queue").map(|queue| queue.is_some_and(matches)));
    }
    if let Some(prefix) = query.pipeline.as_deref().map(HashPrefix::parse).transpose()? {
        let hashes = texts(events, "pipeline").map(|text| columns::Hash::parse(text?));
        keep(&mut kept, hashes.map(|hash| hash.is_some_and(|hash| prefix.matches(hash.0))));
    }
    if let Some(pattern) = &query.kernel {
        keep(&mut kept, ran_kernel(captures, events, &RegionPattern::new(pattern))?.into_iter());
    }
    Ok(Some(numbers(events, "event").zip(kept).filter_map(|(event, is_kept)| is_kept.then_some(event)).collect()))
}

fn keep(kept: &mut [bool], answers: impl Iterator<Item = bool>) {
    for (kept, answer) in kept.iter_mut().zip(answers) {
        *kept &= answer;
    }
}

/// For each event, whether it ran a kernel or shader whose name matches.
fn ran_kernel(captures: &ChosenCaptures, events: &Table, pattern: &RegionPattern) -> Result<Vec<bool>, Error> {
    let shaders = stored::<Shader>(captures)?;
    let stages = stored::<EventStage>(captures)?;
    let dispatches = stored::<Dispatch>(captures)?;
    let matching = with_matching_name(&shaders, "shader", pattern);
    // A dispatch has its kernel even if it launched no wave, and can have a name without code.
    let mut ran = with_matching_name(&dispatches, "event", pattern);
    for table in [&stages, &dispatches] {
        let uses = numbers(table, "event").zip(numbers(table, "shader"));
        ran.extend(uses.filter(|(_, shader)| matching.contains(shader)).map(|(event, _)| event));
    }
    Ok(numbers(events, "event").map(|event| ran.contains(&event)).collect())
}

/// The `key` of each row whose name or symbol matches.
fn with_matching_name<'a>(table: &'a Table, key: &str, pattern: &RegionPattern) -> HashSet<NumberInCapture<'a>> {
    let mut answers = HashMap::new();
    let mut matches = |name: &'a str| *answers.entry(name).or_insert_with(|| pattern.matches(name, &short_name(name)));
    let mut matching = HashSet::new();
    for column in ["name", "symbol"] {
        let named = numbers(table, key).zip(texts(table, column));
        matching.extend(named.filter(|(_, name)| name.is_some_and(&mut matches)).map(|(key, _)| key));
    }
    matching
}

/// The paths of the labels that a pattern matches.
struct MatchingLabels<'a>(HashSet<&'a str>);

impl<'a> MatchingLabels<'a> {
    fn new(regions: &'a Table, pattern: &str) -> Self {
        let pattern = RegionPattern::new(pattern);
        let labels = texts(regions, "region").zip(texts(regions, "name")).filter_map(|(path, name)| path.zip(name));
        Self(labels.filter(|(path, name)| pattern.matches(path, name)).map(|(path, _)| path).collect())
    }

    /// Whether a path is one of them, or lies inside one.
    fn contain(&self, path: Option<&str>) -> bool {
        path.is_some_and(|path| {
            self.0.contains(path) || path.match_indices('/').any(|(end, _)| self.0.contains(&path[..end]))
        })
    }
}

fn stored<R: Row>(captures: &ChosenCaptures) -> Result<Table, Error> {
    captures.rows(index_of(R::TABLE).expect("every release stores it"))
}

/// A value for each row, null if an earlier release stored the table without the column.
fn cells<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
    table.values(column).ok().into_iter().flatten().chain(std::iter::repeat(Value::Null)).take(table.len())
}

fn texts<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
    cells(table, column).map(|value| if let Value::Text(text) = value { Some(text) } else { None })
}

fn integers<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Option<i64>> + use<'a> {
    cells(table, column).map(|value| value.as_f64().map(|number| number as i64))
}

fn numbers<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = NumberInCapture<'a>> + use<'a> {
    texts(table, "capture_id").zip(integers(table, column).map(|number| number.map(|number| number as u32)))
}
