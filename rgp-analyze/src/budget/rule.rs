//! The parts of a budget, and the rows that they are about.

use std::collections::HashSet;

use wildmatch::WildMatch;

use crate::budget::run_tables::{RunTables, texts};
use crate::budget::section::{self, BudgetSection};
use crate::columns::{Column, Row, Table};
use crate::error::Error;
use crate::named_enum::named_enum;
use crate::tables::Region;

/// Columns whose text is a list with commas.
const LISTS: [&str; 7] = ["transitions", "waits", "flushes", "invalidates", "state", "changed", "color_formats"];

named_enum! {
    /// What a limit asks.
    LimitKind {
        /// No row has more.
        Max = "max",
        /// No row has less.
        Min = "min",
        /// The rows add up to no more, over the run or in each frame.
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

#[derive(Clone, Debug)]
pub(super) struct Limit {
    pub(super) line: u32,
    pub(super) column: &'static Column,
    pub(super) bound: LimitKind,
    /// In the column's unit; 0 and 1 for false and true.
    pub(super) value: f64,
    pub(super) skips_null: bool,
}

impl Limit {
    pub(super) fn counts_rows(&self) -> bool {
        *self.column == section::ROWS
    }

    pub(super) fn allows(&self, value: f64) -> bool {
        // A sum of shares is off in its last digits.
        let slack = if self.bound.is_total() && value.fract() != 0.0 { 1e-9 } else { 0.0 };
        if self.bound.is_upper() { value <= self.value + slack } else { value >= self.value - slack }
    }
}

/// How a pattern's texts choose rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PatternKind {
    /// Those that match one, with wildcards.
    Like,
    /// Those that are one.
    Exactly,
    /// Those that match none.
    Except,
}

/// What a column of text must hold for a rule to apply to the row.
#[derive(Clone, Debug)]
pub(super) struct RowPattern {
    pub(super) line: u32,
    pub(super) column: &'static Column,
    pub(super) kind: PatternKind,
    /// At least one.
    pub(super) texts: Vec<String>,
    wildcards: Vec<WildMatch>,
}

impl RowPattern {
    pub(super) fn new(line: u32, column: &'static Column, kind: PatternKind, texts: Vec<String>) -> Self {
        let wildcards = texts.iter().map(|text| WildMatch::new_case_insensitive(text)).collect();
        Self { line, column, kind, texts, wildcards }
    }

    /// A pattern for each of its texts.
    pub(super) fn alternatives(&self) -> impl Iterator<Item = Self> {
        self.texts.iter().map(|text| Self::new(self.line, self.column, self.kind, vec![text.clone()]))
    }

    /// Whether one of its texts fits. An item of a list does for the whole.
    pub(super) fn fits(&self, text: &str) -> bool {
        if self.kind == PatternKind::Exactly {
            return self.texts.iter().any(|own| own == text);
        }
        let fits = |text: &str| self.wildcards.iter().any(|wildcard| wildcard.matches(text));
        fits(text) || LISTS.contains(&self.column.name()) && text.split(',').map(str::trim).any(fits)
    }

    /// The paths of the labels that it fits. As with `--region`, a label goes by its path or its own name.
    pub(super) fn labels<'a>(&self, regions: &'a Table) -> HashSet<&'a str> {
        let labels: HashSet<_> = texts(regions, "region").flatten().zip(texts(regions, "name").flatten()).collect();
        let fits =
            |&(path, name): &(&str, &str)| self.fits(path) || self.kind != PatternKind::Exactly && self.fits(name);
        labels.into_iter().filter(fits).map(|(path, _)| path).collect()
    }

    /// Whether it chooses each row. Work goes by any label around it.
    fn mask(&self, table: &Table, run: &RunTables) -> Vec<bool> {
        let is_region = self.column.name() == "region";
        let paths = run.table(Region::TABLE).filter(|_| is_region).map(|regions| self.labels(regions));
        let fits = |text: &str| match &paths {
            Some(paths) => paths.contains(text) || table.name() != Region::TABLE && is_inside(text, paths),
            None => self.fits(text),
        };
        let is_except = self.kind == PatternKind::Except;
        texts(table, self.column.name()).map(|text| text.is_some_and(fits) != is_except).collect()
    }
}

/// Whether one of `outer` is a label around the one at `path`.
pub(super) fn is_inside(path: &str, outer: &HashSet<&str>) -> bool {
    path.match_indices('/').any(|(end, _)| outer.contains(&path[..end]))
}

/// What totals and counts are taken over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum TotalScope {
    #[default]
    Run,
    Frame,
}

/// One section of a budget file.
#[derive(Clone, Debug)]
pub(super) struct BudgetRule {
    pub(super) line: u32,
    pub(super) section: &'static BudgetSection,
    pub(super) scope: TotalScope,
    pub(super) patterns: Vec<RowPattern>,
    pub(super) limits: Vec<Limit>,
}

impl BudgetRule {
    /// A rule with no limits yet.
    pub(super) fn new(line: u32, section: &'static BudgetSection, patterns: Vec<RowPattern>) -> Self {
        Self { line, section, scope: TotalScope::default(), patterns, limits: Vec::new() }
    }

    /// The rows that match all its patterns; `None` if the run's store lacks the table.
    pub(super) fn select(&self, run: &RunTables) -> Result<Option<Table>, Error> {
        let Some(table) = run.table(self.section.table) else { return Ok(None) };
        let mut keep = vec![true; table.len()];
        for pattern in &self.patterns {
            for (keep, is_chosen) in keep.iter_mut().zip(pattern.mask(table, run)) {
                *keep &= is_chosen;
            }
        }
        table.filter(keep).map(Some)
    }

    pub(super) fn counts_rows(&self) -> bool {
        self.limits.iter().any(Limit::counts_rows)
    }
}
