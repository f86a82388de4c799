//! The rows of the tables that a trend gives.

use std::sync::Arc;

use crate::columns::{Cell, Column, Row, Rows, Table, Type, table};
use crate::compare::rows::{Level, Verdict};
use crate::compare::time_unit::RowTimes;
use crate::store::{Run, Tags};

table! {
    /// Each change in a history, in its order and then by time lost. Each tag that names the builds is a column too.
    LastingChange in "trend" {
        /// `capture`, `region` or `pipeline`.
        level: Level,
        /// As in `compare`. A pipeline whose hash changed goes by its last.
        key: Arc<str>,
        /// The first run that shows it.
        capture: Arc<str>,
        /// The median of its `attributed_ns` from the change before up to this one. All `*_ns` are null if some run
        /// of the benchmark has no clock.
        base_ns: Option<i64> [Ns],
        /// The median from this change up to the next.
        new_ns: Option<i64> [Ns],
        /// `new_ns / base_ns - 1`; without a clock, the same in cycles.
        change: Option<f64> [Change],
        /// `slower`, `faster`, `added` or `removed`; `same` if only the clock changed; `pending` if it has not lasted
        /// yet.
        verdict: Verdict,
        /// As in `compare`.
        cause: Option<String>,
        /// `new_ns - base_ns`, with 0 for a side that lacks it.
        lost_ns: Option<i64> [Ns],
        /// The place of its build in the history, from 0.
        run: u32,
        /// It tells something that no other highlighted row does.
        highlight: bool,
        /// Its benchmark; null if the history has only one.
        benchmark: Option<Arc<str>>,
        /// `base_ns` in shader clocks, which captures without a clock have too.
        base_cycles: Option<i64> [Cycles],
        /// The same for `new_ns`.
        new_cycles: Option<i64> [Cycles],
        /// The same for `lost_ns`.
        lost_cycles: Option<i64> [Cycles],
        /// As in `compare`.
        short_key: Option<Arc<str>>,
        /// The tags that tell its build from the others, such as `commit=3f2a91c`.
        tags: Option<Arc<str>>,
    }
}

table! {
    /// The time of the whole capture and of each region and pipeline in each build of a history. By benchmark and key,
    /// then in order. Each tag that names the builds is a column too.
    SeriesPoint in "series" {
        /// The build's first run.
        capture: Arc<str>,
        /// `capture`, `region` or `pipeline`.
        level: Level,
        /// As in `trend`.
        key: Arc<str>,
        /// Its `attributed_ns`: the median of the build's repeats. A build that lacks the work has no row.
        ns: Option<i64> [Ns],
        /// The same in shader clocks, which captures without a clock have too.
        cycles: Option<i64> [Cycles],
        /// The place of the build in the history, from 0.
        run: u32,
        /// As in `trend`.
        benchmark: Option<Arc<str>>,
        /// As in `trend`.
        tags: Option<Arc<str>>,
    }
}

impl LastingChange {
    /// Its times, in nanoseconds or without a clock in cycles.
    pub fn times(&self) -> RowTimes {
        RowTimes::of([self.base_ns, self.new_ns], [self.base_cycles, self.new_cycles])
    }

    /// Its key, as people are shown it.
    pub fn title(&self) -> String {
        match self.level {
            Level::Capture => "whole capture".into(),
            Level::Pipeline => format!("pipeline {}", self.short_key.as_ref().unwrap_or(&self.key)),
            Level::Region | Level::Event => self.key.to_string(),
        }
    }

    /// Its build: the tags, or without any the path of the first run.
    pub fn build(&self) -> &str {
        self.tags.as_ref().unwrap_or(&self.capture)
    }
}

/// What a build of a history is called.
#[derive(Clone, Debug)]
pub(super) struct BuildName {
    pub(super) first_run: Arc<str>,
    /// Those of the tags that name builds which all its runs agree on.
    pub(super) tags: Tags,
    /// The column `tags`.
    pub(super) text: Option<Arc<str>>,
}

impl BuildName {
    pub(super) fn of(runs: &[&Run], naming_tags: &[String]) -> Self {
        let mut tags = Tags::new();
        let mut phrases = Vec::new();
        for tag in naming_tags {
            if let Some(value) = runs[0].tags().get(tag)
                && runs.iter().all(|run| run.tags().get(tag) == Some(value))
            {
                tags.insert(tag.clone(), value.clone());
                phrases.push(format!("{tag}={value}"));
            }
        }
        Self { first_run: runs[0].name().into(), tags, text: (!phrases.is_empty()).then(|| phrases.join(",").into()) }
    }

    pub(super) fn for_message(&self) -> &str {
        self.text.as_ref().unwrap_or(&self.first_run)
    }
}

/// The rows, with a further column for each tag that is not named like one of theirs. `builds` has each row's.
pub(super) fn with_tag_columns<R: Row>(rows: Vec<R>, builds: &[&BuildName], naming_tags: &[String]) -> Rows<R> {
    let mut columns = R::COLUMNS.to_vec();
    let mut arrays = R::arrays(rows.into_iter());
    for tag in naming_tags.iter().filter(|tag| R::COLUMNS.iter().all(|column| column.name() != *tag)) {
        columns.push(Column::new(tag, Type::Text, None, "A tag of the build."));
        arrays.push(Option::<String>::array(builds.iter().map(|build| build.tags.get(tag).cloned())));
    }
    Rows::trusting(Table::from_arrays(R::TABLE, columns.into(), [arrays]))
}
