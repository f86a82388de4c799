//! Tables as JSON columns. `web/src/table.js` reads them.

use std::collections::HashMap;

use rgp_analyze::{Error, Table, Type, Value};
use serde_json::{Value as Json, json};

/// JavaScript's numbers are exact up to here.
const MAX_EXACT: u64 = (1 << 53) - 1;

pub(super) fn table(table: &Table) -> Result<Json, Error> {
    rows(table, |_| true)
}

/// The rows that `keeps` chooses by number. Columns without any value are left out.
pub(super) fn rows(table: &Table, keeps: impl Fn(usize) -> bool) -> Result<Json, Error> {
    let mut columns = Vec::new();
    for column in table.columns() {
        let kept = table.values(column.name())?.enumerate().filter(|&(row, _)| keeps(row));
        let mut texts = TextPool::default();
        let values: Vec<_> = kept.map(|(_, value)| cell(value, &mut texts)).collect();
        if values.iter().all(Json::is_null) {
            continue;
        }
        let mut described = json!({
            "name": column.name(),
            "unit": column.unit().map(|unit| unit.name()),
            "description": column.description(),
            "texts": matches!(column.kind(), Type::Enum(_) | Type::Name | Type::Text).then_some(texts.list),
        });
        described["values"] = values.into();
        columns.push(described);
    }
    let mut described = json!({ "notes": table.notes() });
    described["columns"] = columns.into();
    Ok(described)
}

/// A column of text that no table has.
pub(super) fn text_column<'a>(name: &str, description: &str, values: impl Iterator<Item = &'a str>) -> Json {
    let mut texts = TextPool::default();
    let values: Vec<_> = values.map(|text| texts.number(text)).collect();
    json!({ "name": name, "unit": null, "description": description, "texts": texts.list, "values": values })
}

/// Text is its number among `texts`. An integer that JavaScript would round is a string of digits.
fn cell<'a>(value: Value<'a>, texts: &mut TextPool<'a>) -> Json {
    match value {
        Value::Bool(truth) => truth.into(),
        Value::Int(number) if number.unsigned_abs() > MAX_EXACT => number.to_string().into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Text(text) => texts.number(text).into(),
        _ => Json::Null,
    }
}

#[derive(Default)]
struct TextPool<'a> {
    list: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> TextPool<'a> {
    fn number(&mut self, text: &'a str) -> usize {
        *self.numbers.entry(text).or_insert_with(|| {
            self.list.push(text);
            self.list.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_that_javascript_would_round_become_digits() {
        let cells = [(1 << 53) - 1, 1 << 53, i64::MIN].map(|number| cell(Value::Int(number), &mut TextPool::default()));
        assert_eq!(json!(cells), json!([9007199254740991i64, "9007199254740992", "-9223372036854775808"]));
    }
}
