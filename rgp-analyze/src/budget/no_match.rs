//! Whether a section that matches no row is a mistake, and if so which.

use std::collections::BTreeSet;

use rgp_format::marker::Transitions;

use crate::budget::messages::{did_you_mean, error_at};
use crate::budget::rule::{BudgetRule, PatternKind, RowPattern};
use crate::budget::run_tables::{RunTables, texts};
use crate::columns::{Row, Table, Type};
use crate::error::Error;
use crate::tables::Region;
use crate::units;

/// A section that counts rows may match none. Even then the run must be able to tell, and a pattern that could never
/// match is taken for a typing error: it would forbid nothing.
pub(super) fn excuse(budget: &str, rule: &BudgetRule, run: &RunTables, all_rows: &Table) -> Result<(), Error> {
    let table = rule.section.table;
    let name = &run.name;
    if let Some(lack) = run.lacks(rule.section) {
        let message = format!("{name} has no {table}, since it lacks {lack}; capture with that, or remove the section");
        return Err(error_at(budget, rule.line, message));
    }
    let may_be_empty = rule.counts_rows() || rule.section.omits_zeros;
    if all_rows.is_empty() && !may_be_empty {
        return Err(error_at(budget, rule.line, format!("{name} has no {table}; remove the section")));
    }
    let listing = format!("`rgp {table}` lists its {}", units::counted(all_rows.len() as u64, "row"));
    let choosing = rule.patterns.iter().filter(|pattern| pattern.kind != PatternKind::Except);
    for pattern in choosing.flat_map(RowPattern::alternatives) {
        let alone = BudgetRule::new(rule.line, rule.section, vec![pattern.clone()]);
        let has_match = alone.select(run)?.is_some_and(|rows| !rows.is_empty());
        if has_match || may_be_empty && could_match(&pattern, rule, run) {
            continue;
        }
        let text = &pattern.texts[0];
        let column = pattern.column.name();
        let words = vocabulary(&pattern);
        let mut known: BTreeSet<_> = texts(all_rows, column).flatten().chain(words.iter().copied()).collect();
        if let Some(regions) = run.table(Region::TABLE).filter(|_| column == "region") {
            known.extend(texts(regions, "name").flatten());
        }
        let otherwise = if words.is_empty() { listing } else { format!("choose from {}", words.join(", ")) };
        let advice = did_you_mean(text, known.into_iter().filter(|known| known != text)).unwrap_or(otherwise);
        return Err(error_at(
            budget,
            pattern.line,
            format!("the {column} `{text}` matches no {table} in {name}; {advice}"),
        ));
    }
    if may_be_empty {
        return Ok(());
    }
    Err(error_at(budget, rule.line, format!("no {table} in {name} match all these patterns at once; {listing}")))
}

/// Whether a pattern of one text, which matches no row, names something that exists.
fn could_match(pattern: &RowPattern, rule: &BudgetRule, run: &RunTables) -> bool {
    let words = vocabulary(pattern);
    if !words.is_empty() {
        return words.iter().any(|word| pattern.fits(word));
    }
    if pattern.column.name() == "region" && rule.section.table != Region::TABLE {
        return run.table(Region::TABLE).is_some_and(|regions| !pattern.labels(regions).is_empty());
    }
    rule.counts_rows()
}

/// All that the pattern's column can hold, where that is known.
fn vocabulary(pattern: &RowPattern) -> Vec<&'static str> {
    match pattern.column.kind() {
        Type::Enum(words) => words.to_vec(),
        _ if pattern.column.name() == "transitions" => Transitions(u8::MAX).names().collect(),
        _ => Vec::new(),
    }
}
