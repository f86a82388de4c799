//! Tables as JSON columns, which `web/src/table.js` reads. All of the user's text reaches a page through here.

use std::collections::BTreeSet;

use rgp_analyze::format::code::short_name;
use rgp_analyze::{Column, Error, Table, Type, Value};
use serde_json::{Value as Json, json};

use super::numbering::Numbering;
use super::redact::{Aliases, Treatment, treatment};
use crate::source::end_of_path;
use crate::titles::{EventTitle, TitleOrigin};

/// JavaScript's numbers are exact up to here.
const MAX_EXACT: u64 = (1 << 53) - 1;

pub(super) struct PageEncoder {
    /// Only for a redacted page.
    aliases: Option<Aliases>,
}

impl PageEncoder {
    pub(super) fn new(is_redacted: bool) -> Self {
        Self { aliases: is_redacted.then(Aliases::default) }
    }

    pub(super) fn is_redacted(&self) -> bool {
        self.aliases.is_some()
    }

    /// A name of the user's, or its alias of this `kind`.
    pub(super) fn name(&mut self, kind: &'static str, name: &str) -> String {
        match &mut self.aliases {
            Some(aliases) => aliases.of(kind, name),
            None => name.into(),
        }
    }

    /// Sentences can name anything, so a redacted page has none.
    pub(super) fn sentences(&self, sentences: &[String]) -> Json {
        if self.is_redacted() { json!([]) } else { json!(sentences) }
    }

    pub(super) fn table(&mut self, table: &Table) -> Result<Json, Error> {
        self.rows(table, |_| true)
    }

    /// The rows that `keeps` chooses by number. Columns without any value are left out.
    pub(super) fn rows(&mut self, table: &Table, keeps: impl Fn(usize) -> bool) -> Result<Json, Error> {
        let mut columns = Vec::new();
        for column in table.columns() {
            let treatment = if self.is_redacted() { treatment(table.name(), column) } else { Treatment::Keep };
            if treatment == Treatment::LeaveOut {
                continue;
            }
            let kept = table.values(column.name())?.enumerate().filter(|&(row, _)| keeps(row));
            let mut pool = Numbering::default();
            let values: Vec<_> = kept.map(|(_, value)| cell(value, &mut pool)).collect();
            if values.iter().any(|value| !value.is_null()) {
                let mut described = self.column(column, treatment, pool, values);
                if !self.is_redacted() {
                    described["shortTexts"] = short_names(table, column.name())?;
                }
                columns.push(described);
            }
        }
        let mut described = json!({ "notes": self.sentences(table.notes()) });
        described["columns"] = columns.into();
        Ok(described)
    }

    fn column(&mut self, column: &Column, treatment: Treatment, pool: Numbering<&str>, values: Vec<Json>) -> Json {
        let mut texts = Vec::new();
        for text in pool.items {
            let text = if column.name() == "capture" { end_of_path(text, 1) } else { text };
            texts.push(match treatment {
                Treatment::Alias(kind) => self.name(kind, text),
                _ => text.into(),
            });
        }
        let mut described = json!({
            "name": column.name(),
            "unit": column.unit().map(|unit| unit.name()),
            "description": column.description(),
            "texts": matches!(column.kind(), Type::Enum(_) | Type::Name | Type::Text).then_some(texts),
        });
        described["values"] = packed(values);
        described
    }

    /// A column for `events`.
    pub(super) fn titles(&mut self, titles: &[EventTitle]) -> Json {
        let text = |title: &EventTitle| match title.origin {
            TitleOrigin::Driver => title.text.to_string(),
            TitleOrigin::Shader | TitleOrigin::Label => self.name("name", &title.text),
        };
        let texts: Vec<_> = titles.iter().map(text).collect();
        let mut pool = Numbering::default();
        let values: Vec<_> = texts.iter().map(|text| pool.number(text.as_str())).collect();
        let description = "Its label, or else its kernel, shader, reason or call.";
        let of_shaders = titles.iter().zip(&texts).filter(|(title, _)| title.origin == TitleOrigin::Shader);
        let short = short_forms(of_shaders.map(|(_, text)| text.as_str()).collect());
        json!({
            "name": "title",
            "unit": null,
            "description": description,
            "texts": pool.items,
            "shortTexts": short,
            "values": packed(values),
        })
    }
}

/// The kernels' names in a column that have a shorter form, each with that form.
fn short_names(table: &Table, column: &str) -> Result<Json, Error> {
    let names: BTreeSet<_> = match column {
        "name" if table.name() == "regions" => BTreeSet::new(),
        "name" | "kernel" | "function" => table.values(column)?.filter_map(text).collect(),
        "key" if table.name() == "compare" => {
            let keys = table.values(column)?.zip(table.values("level")?);
            keys.filter(|&(_, level)| level == Value::Text("pipeline")).filter_map(|(key, _)| text(key)).collect()
        }
        _ => BTreeSet::new(),
    };
    Ok(short_forms(names))
}

fn short_forms(names: BTreeSet<&str>) -> Json {
    let pairs = names.into_iter().map(|name| (name, short_name(name)));
    pairs.filter(|(name, short)| name != short).map(|pair| json!(pair)).collect()
}

/// A column's cells as JSON within a string, which takes a fraction of their memory until the page is written.
fn packed(values: impl Into<Json>) -> Json {
    values.into().to_string().into()
}

fn text(value: Value<'_>) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

/// Text is its number in the pool. An integer that JavaScript would round is a string of digits.
fn cell<'a>(value: Value<'a>, pool: &mut Numbering<&'a str>) -> Json {
    match value {
        Value::Bool(truth) => truth.into(),
        Value::Int(number) if number.unsigned_abs() > MAX_EXACT => number.to_string().into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Text(text) => pool.number(text).into(),
        _ => Json::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_that_javascript_would_round_become_digits() {
        let cells =
            [(1 << 53) - 1, 1 << 53, i64::MIN].map(|number| cell(Value::Int(number), &mut Numbering::default()));
        assert_eq!(json!(cells), json!([9007199254740991i64, "9007199254740992", "-9223372036854775808"]));
    }
}
