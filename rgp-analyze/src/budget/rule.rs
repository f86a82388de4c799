//! The parts of a budget, and the rows that they are about.

use std::collections::HashSet;

use wildmatch::WildMatch;

use crate::columns::{Column, Row, Table, Value};
use crate::error::Error;
use crate::named_enum::named_enum;
use crate::store::Snapshot;
use crate::tables::{Barrier, Dispatch, Draw, Event, Pipeline, Region, Shader, Summary};

/// A heading that a budget can have, and its table.
#[derive(Debug)]
pub(super) struct BudgetSection {
    pub heading: &'static str,
    pub table: &'static str,
    pub columns: &'static [Column],
    /// The columns that tell a person which row is meant.
    keys: &'static [&'static str],
}

impl BudgetSection {
    const fn of<R: Row>(keys: &'static [&'static str]) -> Self {
        Self { heading: R::TABLE, table: R::TABLE, columns: R::COLUMNS, keys }
    }

    pub(super) const FRAME: Self = Self { heading: "frame", ..Self::of::<Summary>(&[]) };
    pub(super) const REGIONS: Self = Self::of::<Region>(&["region"]);
    pub(super) const SHADERS: Self = Self::of::<Shader>(&["name", "stage", "pipeline"]);
    pub(super) const ALL: &[Self] = &[
        Self::FRAME,
        Self::REGIONS,
        Self::SHADERS,
        Self::of::<Pipeline>(&["name", "pipeline"]),
        Self::of::<Event>(&["event", "call", "region"]),
        Self::of::<Dispatch>(&["event", "name", "region"]),
        Self::of::<Draw>(&["event", "call", "region"]),
        Self::of::<Barrier>(&["event", "reason", "region"]),
    ];

    pub(super) fn is_frame(&self) -> bool {
        self.table == Summary::TABLE
    }
}

named_enum! {
    /// What a limit asks.
    LimitKind {
        /// No row has more.
        Max = "max",
        /// No row has less.
        Min = "min",
        /// The rows of all of a run's files add up to no more.
        MaxTotal = "max_total",
        /// They add up to no less.
        MinTotal = "min_total",
    }
}

impl LimitKind {
    /// Whether less is better.
    pub fn is_upper(self) -> bool {
        matches!(self, Self::Max | Self::MaxTotal)
    }

    pub(super) fn is_total(self) -> bool {
        matches!(self, Self::MaxTotal | Self::MinTotal)
    }
}

/// Whether the sum of a column over rows means anything.
pub(super) fn adds_up(column: &str) -> bool {
    const COUNTS: &[&str] =
        &["dispatches", "draws", "barriers", "submits", "events", "waves", "threads", "vertices", "code_bytes"];
    const TIMES: &[&str] = &["span_ns", "busy_ns", "duration_ns", "work_ns", "attributed_ns", "exposed_ns"];
    COUNTS.contains(&column) || TIMES.contains(&column) || column.starts_with("idle_")
}

#[derive(Clone, Debug)]
pub(super) struct Limit {
    pub line: u32,
    pub column: &'static Column,
    pub bound: LimitKind,
    /// In the column's unit; 0 and 1 for false and true.
    pub value: f64,
    pub skips_null: bool,
}

/// What a column of text must hold for a rule to apply to the row.
#[derive(Clone, Debug)]
pub(super) struct RowPattern {
    pub line: u32,
    pub column: &'static str,
    pub text: String,
    /// `None` if the text is meant exactly.
    wild: Option<WildMatch>,
}

impl RowPattern {
    pub(super) fn new(line: u32, column: &'static str, text: &str, is_exact: bool) -> Self {
        Self { line, column, text: text.into(), wild: (!is_exact).then(|| WildMatch::new_case_insensitive(text)) }
    }

    fn matches(&self, text: &str) -> bool {
        self.wild.as_ref().map_or(self.text == text, |wild| wild.matches(text))
    }

    /// Whether each row of the section's table matches. As with `--region`, a label goes by its path or its own name,
    /// and an event by any label around it.
    fn mask(&self, section: &BudgetSection, snapshot: &Snapshot) -> Vec<bool> {
        let Some(table) = snapshot.table(section.table) else { return Vec::new() };
        let cells = texts(table, self.column);
        let regions = if self.column == "region" { snapshot.table(Region::TABLE) } else { None };
        let Some(regions) = regions else {
            return cells.map(|text| text.is_some_and(|text| self.matches(text))).collect();
        };
        let labels = texts(regions, "region").flatten().zip(texts(regions, "name").flatten());
        let matches = |&(path, name): &(&str, &str)| self.matches(path) || (self.wild.is_some() && self.matches(name));
        let paths: HashSet<_> = labels.filter(matches).map(|(path, _)| path).collect();
        let is_label = section.table == Region::TABLE;
        cells
            .map(|path| path.is_some_and(|path| paths.contains(path) || (!is_label && is_inside(path, &paths))))
            .collect()
    }
}

/// Whether one of `outer` is a label around the one at `path`.
pub(super) fn is_inside(path: &str, outer: &HashSet<&str>) -> bool {
    path.match_indices('/').any(|(end, _)| outer.contains(&path[..end]))
}

/// The values of a column, which are null if a store from an earlier release lacks it.
pub(super) fn cells<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
    table.values(column).into_iter().flatten().chain(std::iter::repeat(Value::Null)).take(table.len())
}

pub(super) fn texts<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
    cells(table, column).map(|value| if let Value::Text(text) = value { Some(text) } else { None })
}

/// One section of a budget file.
#[derive(Clone, Debug)]
pub(super) struct BudgetRule {
    pub line: u32,
    pub section: &'static BudgetSection,
    pub patterns: Vec<RowPattern>,
    pub limits: Vec<Limit>,
}

impl BudgetRule {
    /// The rows that match all its patterns, for each snapshot that has some.
    pub(super) fn select<'a>(&self, snapshots: &'a [Snapshot]) -> Result<Vec<(&'a Snapshot, Table)>, Error> {
        let mut selected = Vec::new();
        for snapshot in snapshots {
            let Some(table) = snapshot.table(self.section.table) else { continue };
            let mut keep = vec![true; table.len()];
            for pattern in &self.patterns {
                for (keep, matches) in keep.iter_mut().zip(pattern.mask(self.section, snapshot)) {
                    *keep &= matches;
                }
            }
            if keep.contains(&true) {
                selected.push((snapshot, table.filter(keep)?));
            }
        }
        Ok(selected)
    }

    /// What to call each row of a table of its section.
    pub(super) fn keys(&self, table: &Table) -> Vec<String> {
        let mut parts = vec![Vec::new(); table.len()];
        for key in self.section.keys {
            for (parts, value) in parts.iter_mut().zip(cells(table, key)) {
                match value {
                    Value::Int(event) => parts.push(format!("#{event}")),
                    Value::Text(text) => parts.push(text.into()),
                    _ => {}
                }
            }
        }
        let nameless = if self.section.is_frame() { "frame" } else { "other work" };
        parts.into_iter().map(|parts| if parts.is_empty() { nameless.into() } else { parts.join(" ") }).collect()
    }
}
