//! The values that a limit applies to.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::budget::rule::{BudgetRule, Limit, PatternKind, TotalScope, is_inside};
use crate::budget::run_tables::{RunTables, cells, integer, numbers, texts};
use crate::columns::{Row, Table, Type, Value};
use crate::tables::Region;

pub(super) struct LimitedValue {
    /// `None` for a total.
    pub(super) capture: Option<Arc<str>>,
    pub(super) key: Arc<str>,
    pub(super) value: f64,
}

/// A limited value is null.
pub(super) struct UnknownValue {
    pub(super) capture: Arc<str>,
    /// `None` if all are.
    pub(super) key: Option<Arc<str>>,
}

/// The rows of a run that a rule chose.
pub(super) struct ChosenRows<'a> {
    pub(super) run: &'a RunTables,
    pub(super) rule: &'a BudgetRule,
    pub(super) table: Table,
}

impl ChosenRows<'_> {
    pub(super) fn values(&self, limit: &Limit) -> Result<Vec<LimitedValue>, UnknownValue> {
        if self.rule.section.is_frame() {
            return self.of_frames(limit);
        }
        let is_forbidden = limit.counts_rows() && limit.bound.is_upper() && limit.value == 0.0;
        if is_forbidden && !self.table.is_empty() {
            // The rows themselves say more than their number.
            return self.of_rows(limit);
        }
        if limit.bound.is_total() || limit.counts_rows() {
            return self.totals(limit);
        }
        if self.table.is_empty() && self.rule.section.omits_zeros {
            return Ok(vec![LimitedValue { capture: None, key: self.total_key().into(), value: 0.0 }]);
        }
        self.of_rows(limit)
    }

    /// Each frame's value where there are several, and otherwise the whole run's.
    fn of_frames(&self, limit: &Limit) -> Result<Vec<LimitedValue>, UnknownValue> {
        let is_in_parts = self.table.len() > 1 && limit.column.kind() != Type::Bool;
        if limit.bound.is_total() || is_in_parts && self.rule.section.adds_up(limit.column) {
            return self.totals(limit);
        }
        let mut values = Vec::new();
        if let Some(frames) = self.run.frames() {
            for (frame, value) in cells(frames, "frame").zip(numbers(frames, limit.column.name())) {
                let key = frame_name(integer(frame)).into();
                values.extend(value.map(|value| LimitedValue { capture: Some(self.run.name.clone()), key, value }));
            }
        }
        if values.is_empty() { self.of_rows(limit) } else { Ok(values) }
    }

    /// Each row's value; `None` for a null that the limit passes over, and for a row that is not `counted`.
    fn numbers(&self, limit: &Limit, counted: &[bool]) -> Result<Vec<Option<f64>>, UnknownValue> {
        if limit.counts_rows() {
            return Ok(vec![Some(1.0); self.table.len()]);
        }
        let mut values = Vec::with_capacity(self.table.len());
        for (row, (value, &is_counted)) in numbers(&self.table, limit.column.name()).zip(counted).enumerate() {
            if value.is_none() && is_counted && !limit.skips_null {
                let capture = texts(&self.table, "capture").nth(row).flatten().unwrap_or_default();
                return Err(UnknownValue { capture: capture.into(), key: self.keys().nth(row) });
            }
            values.push(value.filter(|_| is_counted));
        }
        if !values.is_empty() && values.iter().all(Option::is_none) {
            return Err(UnknownValue { capture: self.run.name.clone(), key: None });
        }
        Ok(values)
    }

    fn of_rows(&self, limit: &Limit) -> Result<Vec<LimitedValue>, UnknownValue> {
        let values = self.numbers(limit, &vec![true; self.table.len()])?;
        let mut limited = Vec::with_capacity(values.len());
        let mut capture: Arc<str> = "".into();
        for ((value, key), name) in values.into_iter().zip(self.keys()).zip(texts(&self.table, "capture").flatten()) {
            if *capture != *name {
                capture = name.into();
            }
            limited.extend(value.map(|value| LimitedValue { capture: Some(capture.clone()), key, value }));
        }
        Ok(limited)
    }

    /// One for the run, or one for each frame.
    fn totals(&self, limit: &Limit) -> Result<Vec<LimitedValue>, UnknownValue> {
        let values = self.numbers(limit, &counts_in_total(&self.table))?;
        let key = self.total_key();
        let Some(frames) = self.run.frames().filter(|_| self.rule.scope == TotalScope::Frame) else {
            let value = values.into_iter().flatten().fold(0.0, |sum, value| sum + value);
            return Ok(vec![LimitedValue { capture: None, key: key.into(), value }]);
        };
        let mut totals: BTreeMap<_, f64> = cells(frames, "frame").map(|frame| (integer(frame), 0.0)).collect();
        for (frame, value) in cells(&self.table, "frame").zip(values) {
            *totals.entry(integer(frame)).or_default() += value.unwrap_or(0.0);
        }
        let total = |(frame, value)| LimitedValue {
            capture: None,
            key: format!("{key} in {}", frame_name(frame)).into(),
            value,
        };
        Ok(totals.into_iter().map(total).collect())
    }

    /// What to call each row.
    fn keys(&self) -> impl Iterator<Item = Arc<str>> {
        let section = self.rule.section;
        let mut columns: Vec<_> = section.keys.iter().map(|&key| (key, cells(&self.table, key))).collect();
        let nameless = if section.is_frame() { "frame" } else { "other work" };
        (0..self.table.len()).map(move |_| {
            let parts = columns.iter_mut().filter_map(|(key, values)| key_part(key, values.next()?));
            let parts: Vec<_> = parts.collect();
            if parts.is_empty() { nameless.into() } else { parts.join(" ").into() }
        })
    }

    fn total_key(&self) -> String {
        let heading = self.rule.section.heading;
        let choosing = self.rule.patterns.iter().filter(|pattern| pattern.kind != PatternKind::Except);
        let patterns: Vec<_> = choosing.map(|pattern| pattern.texts.join(" or ")).collect();
        if self.rule.section.is_frame() {
            heading.into()
        } else if !patterns.is_empty() {
            patterns.join(" ")
        } else if self.rule.patterns.is_empty() {
            format!("all {heading}")
        } else {
            format!("other {heading}")
        }
    }
}

fn key_part(column: &str, value: Value) -> Option<String> {
    match (column, value) {
        ("event", Value::Int(event)) => Some(format!("#{event}")),
        ("header", Value::Int(offset)) => Some(format!("loop at {offset:#x}")),
        (_, Value::Int(number)) => Some(format!("{column} {number}")),
        (_, Value::Text(text)) => Some(text.into()),
        _ => None,
    }
}

fn frame_name(frame: Option<i64>) -> String {
    frame.map_or("no frame".into(), |frame| format!("frame {frame}"))
}

/// Whether each row adds to a total. A region includes those inside it, which must not count twice.
fn counts_in_total(table: &Table) -> Vec<bool> {
    if table.name() != Region::TABLE {
        return vec![true; table.len()];
    }
    // A label can have a `/` of its own, so only the part before it says what is around it.
    let paths: HashSet<_> = texts(table, "region").flatten().collect();
    let labels = texts(table, "region").flatten().zip(texts(table, "name").flatten());
    labels.map(|(path, name)| !is_inside(path.strip_suffix(name).unwrap_or(path), &paths)).collect()
}
