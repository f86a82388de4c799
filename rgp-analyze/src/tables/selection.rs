use rgp_format::container::Container;

use crate::analysis::events::Event;
use crate::analysis::{Analysis, NO_EVENT};
use crate::query::RegionPattern;
use crate::span::Span;
use crate::{Capture, Error, ErrorKind, Query, Row, Table};

/// The part of a capture that a query's filters keep. Filters choose rows; they do not cut an event's times.
pub(crate) struct Selection<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) window: Span,
    /// Whether each region matches the pattern or lies in one that does; `None` without a pattern.
    regions: Option<Vec<bool>>,
    event: Option<u32>,
    is_filtered: bool,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(capture: &'a Capture, query: &Query) -> Result<Self, Error> {
        let analysis = capture.analysis()?;
        let (count, refuse) = (analysis.events.len(), |message| Err(capture.error(ErrorKind::Usage, message)));
        if let Some(event) = query.event.filter(|&event| event as usize >= count) {
            return refuse(format!("there is no event {event}: the capture has {count}, numbered from 0"));
        }
        if !analysis.timeline.is_timed && query.from_ns.or(query.to_ns).is_some() {
            return refuse("the capture has no clock, so it cannot be cut by time; filter by event".into());
        }
        let regions = query.region.as_deref().map(RegionPattern::new).map(|pattern| {
            let mut matches: Vec<bool> = Vec::with_capacity(analysis.regions.len());
            for region in &analysis.regions {
                matches.push(
                    region.parent.is_some_and(|parent| matches[parent as usize])
                        || pattern.matches(&region.path, &region.name),
                );
            }
            matches
        });
        let bound =
            |time: Option<i64>, default| time.map_or(default, |time| time.clamp(Span::ALWAYS.start, Span::ALWAYS.end));
        let window =
            Span { start: bound(query.from_ns, Span::ALWAYS.start), end: bound(query.to_ns, Span::ALWAYS.end) };
        Ok(Self { analysis, window, regions, event: query.event, is_filtered: query.is_filtered() })
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.is_filtered
    }

    /// Whether the filters name events, and not only times.
    pub(crate) fn names_events(&self) -> bool {
        self.regions.is_some() || self.event.is_some()
    }

    pub(super) fn names_one_event(&self) -> bool {
        self.event.is_some()
    }

    pub(crate) fn keeps_region(&self, region: Option<u32>) -> bool {
        self.regions.as_ref().is_none_or(|matches| region.is_some_and(|region| matches[region as usize]))
    }

    /// Whether it keeps an event, or with [`NO_EVENT`] the waves of none.
    pub(crate) fn keeps(&self, number: u32) -> bool {
        match self.analysis.events.get(number as usize).filter(|_| number != NO_EVENT) {
            Some(event) => {
                self.event.is_none_or(|only| only == number)
                    && self.keeps_region(event.region)
                    && self.window.touches(event.span)
            }
            None => !self.names_events(),
        }
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = (u32, &'a Event)> + Clone {
        self.analysis.numbered_events().filter(|&(number, _)| self.keeps(number))
    }

    /// A table of `rows`. If there are none, it says why: `absent` is what the capture would then lack.
    pub(crate) fn table<R: Row>(&self, rows: impl IntoIterator<Item = R>, absent: &str) -> Table {
        self.explain(Table::from_rows(rows), absent)
    }

    pub(crate) fn explain(&self, table: Table, absent: &str) -> Table {
        table.empty_because(|| match self.analysis.container {
            _ if self.regions.as_ref().is_some_and(|matches| !matches.contains(&true)) => {
                "no label matches the pattern; `regions` lists them, and `*` stands for any text".into()
            }
            _ if self.is_filtered => format!("there are no {absent} within the filters"),
            Container::IntelMeasure => {
                format!("the INTEL_MEASURE log has no {absent}; it records only the times of draws and dispatches")
            }
            _ if self.analysis.recordings.is_empty() => {
                format!("the capture has no {absent}: its token streams are empty")
            }
            _ => format!("the capture has no {absent}"),
        })
    }
}
