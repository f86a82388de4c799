//! Tables through Arrow's C stream, and what is declared about them.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::types::UInt8Type;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, UInt8Array};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rgp_analyze::arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use rgp_analyze::{Column, Query, TableOption, Takes, Type};

use crate::error::{FormatError, exception};

/// A table. It pickles without polars, whose own pickling hangs in a forked child.
#[pyclass(name = "Table", frozen, module = "rgpy._native")]
pub(crate) struct NativeTable(pub(crate) rgp_analyze::Table);

#[pymethods]
impl NativeTable {
    #[new]
    fn new(name: &str, stream: &[u8]) -> PyResult<Self> {
        let reader = StreamReader::try_new(stream, None).map_err(garbled)?;
        let schema = reader.schema();
        let batches = reader.collect::<Result<_, _>>().map_err(garbled)?;
        rgp_analyze::Table::from_batches(name, &schema, batches).map(Self).map_err(exception)
    }

    fn __getnewargs__(&self) -> PyResult<(&str, Vec<u8>)> {
        let mut writer = StreamWriter::try_new(Vec::new(), self.0.schema()).map_err(garbled)?;
        self.0.batches().iter().try_for_each(|batch| writer.write(batch)).map_err(garbled)?;
        Ok((self.0.name(), writer.into_inner().map_err(garbled)?))
    }

    #[staticmethod]
    fn concat(tables: Vec<PyRef<'_, Self>>) -> Option<Self> {
        rgp_analyze::Table::concat(&tables.iter().map(|table| table.0.clone()).collect::<Vec<_>>()).map(Self)
    }

    #[getter]
    fn notes(&self) -> &[String] {
        self.0.notes()
    }

    fn export(&self) -> Export {
        Export::from(&self.0)
    }
}

fn garbled(cause: ArrowError) -> PyErr {
    FormatError::new_err(format!("a table cannot pass between processes: {cause}"))
}

/// A table on its way to polars. Enum columns travel as indices into `enums`: polars would look each row's word up.
#[pyclass(frozen, module = "rgpy._native")]
pub(crate) struct Export {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    #[pyo3(get)]
    enums: HashMap<String, Vec<String>>,
}

#[pymethods]
impl Export {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol lets a producer keep its own schema.
        drop(requested_schema);
        let reader = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}

impl From<&rgp_analyze::Table> for Export {
    fn from(table: &rgp_analyze::Table) -> Self {
        let mut fields = table.schema().fields().to_vec();
        let mut arrays: Vec<_> = table.batches().iter().map(|batch| batch.columns().to_vec()).collect();
        let mut enums = HashMap::new();
        for (index, column) in table.columns().iter().enumerate() {
            let Some(mut words) = declared_words(table.name(), column) else { continue };
            for batch in &mut arrays {
                batch[index] = indices(&batch[index], &mut words);
            }
            fields[index] = Field::new(column.name(), DataType::UInt8, true).into();
            enums.insert(column.name().to_owned(), words);
        }
        let schema = Arc::new(Schema::new(fields));
        let batch = |arrays| RecordBatch::try_new(schema.clone(), arrays).expect("fields and arrays changed together");
        Self { batches: arrays.into_iter().map(batch).collect(), schema, enums }
    }
}

/// A column read from Parquet does not know its words, but its table's declaration does.
fn declared_words(table: &str, column: &Column) -> Option<Vec<String>> {
    let Type::Enum(own) = column.kind() else { return None };
    let declared = rgp_analyze::tables::find(table).map_or(&[][..], |info| info.columns);
    let words = match declared.iter().find(|other| other.name() == column.name()).map(Column::kind) {
        Some(Type::Enum(words)) if own.is_empty() => words,
        _ => own,
    };
    Some(words.iter().map(|&word| word.to_owned()).collect())
}

/// Each row's position in `words`, which gains those that a newer version wrote.
fn indices(array: &ArrayRef, words: &mut Vec<String>) -> ArrayRef {
    let dictionary = array.as_dictionary::<UInt8Type>();
    let position = |word: Option<&str>| {
        let word = word.unwrap_or_default();
        words.iter().position(|known| known == word).unwrap_or_else(|| {
            words.push(word.to_owned());
            words.len() - 1
        }) as u8
    };
    let positions: Vec<u8> = dictionary.values().as_string::<i32>().iter().map(position).collect();
    if positions.iter().enumerate().all(|(key, &position)| key == usize::from(position)) {
        return Arc::new(dictionary.keys().clone());
    }
    let moved: UInt8Array = dictionary.keys().unary(|key| positions.get(usize::from(key)).copied().unwrap_or(0));
    Arc::new(moved)
}

pub(crate) fn query(options: HashMap<String, String>) -> PyResult<Query> {
    options.iter().try_fold(Query::default(), |query, (name, value)| query.set(name, value)).map_err(exception)
}

#[derive(IntoPyObject)]
pub(crate) struct TableDeclaration {
    name: &'static str,
    about: &'static str,
    columns: Vec<ColumnInfo>,
    options: Vec<OptionInfo>,
}

#[derive(IntoPyObject)]
struct ColumnInfo {
    name: &'static str,
    kind: &'static str,
    unit: Option<&'static str>,
    description: &'static str,
}

#[derive(IntoPyObject)]
struct OptionInfo {
    name: &'static str,
    takes: &'static str,
    choices: &'static [&'static str],
    help: &'static str,
}

/// What is declared about each table.
#[pyfunction]
pub(crate) fn tables() -> Vec<TableDeclaration> {
    let column = |column: &'static Column| ColumnInfo {
        name: column.name(),
        kind: column.kind().name(),
        unit: column.unit().map(|unit| unit.name()),
        description: column.description(),
    };
    let option = |option: &TableOption| {
        let (takes, choices) = match option.takes {
            Takes::Flag => ("flag", &[][..]),
            Takes::Number => ("number", &[][..]),
            Takes::Time => ("time", &[][..]),
            Takes::Choice(words) => ("choice", words),
            _ => ("text", &[][..]),
        };
        OptionInfo { name: option.name, takes, choices, help: option.help }
    };
    let table = |info: &'static rgp_analyze::tables::TableInfo| TableDeclaration {
        name: info.name,
        about: info.about,
        columns: info.columns.iter().map(column).collect(),
        options: info.options.iter().chain(TableOption::FILTERS).map(option).collect(),
    };
    rgp_analyze::tables::all().map(table).collect()
}
