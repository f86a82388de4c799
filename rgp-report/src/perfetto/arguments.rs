//! A table's rows as the arguments of slices.

use rgp_analyze::{Error, Table, Value};

use super::proto::{DebugAnnotation, TrackEvent};

/// A table's cells, by column.
pub(super) struct SliceArguments<'a>(Vec<(&'a str, Vec<Value<'a>>)>);

impl<'a> SliceArguments<'a> {
    pub(super) fn new(table: &'a Table) -> Result<Self, Error> {
        let columns = table.columns().iter().map(|column| Ok((column.name(), table.values(column.name())?.collect())));
        columns.collect::<Result<_, _>>().map(Self)
    }

    /// The cells of a row that are not null.
    pub(super) fn of(&self, row: usize) -> Vec<DebugAnnotation> {
        self.0.iter().filter_map(|(name, values)| argument(name, values[row])).collect()
    }
}

pub(super) fn argument(name: &str, value: Value) -> Option<DebugAnnotation> {
    let named = DebugAnnotation { name: Some(name.into()), ..Default::default() };
    Some(match value {
        Value::Bool(truth) => DebugAnnotation { bool_value: Some(truth), ..named },
        Value::Int(number) => DebugAnnotation { int_value: Some(number), ..named },
        Value::Float(number) => DebugAnnotation { double_value: Some(number), ..named },
        Value::Text(text) => DebugAnnotation { string_value: Some(text.into()), ..named },
        _ => return None,
    })
}

pub(super) fn slice(category: &str, name: &str, debug_annotations: Vec<DebugAnnotation>) -> TrackEvent {
    TrackEvent { categories: vec![category.into()], name: Some(name.into()), debug_annotations, ..Default::default() }
}
