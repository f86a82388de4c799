use polars::prelude::{Column as Series, DataFrame, DataType, PolarsResult};

use crate::columns::{Table, Type, Value};

impl Table {
    /// Copies the table into a polars frame. Names and words become strings.
    ///
    /// ```
    /// let frame = rgp_analyze::Capture::open("../testdata/demo.rgp")?.dispatches()?.to_polars()?;
    /// assert!(frame.column("duration_ns")?.i64()?.iter().all(|duration| duration.is_some()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_polars(&self) -> PolarsResult<DataFrame> {
        let columns = self.columns.iter().enumerate().map(|(index, column)| {
            let name = column.name().into();
            let values = self.values_at(index);
            let integer = |value| if let Value::Int(value) = value { Some(value) } else { None };
            let truth = |value| if let Value::Bool(value) = value { Some(value) } else { None };
            let text = |value| if let Value::Text(value) = value { Some(value) } else { None };
            Ok(match column.kind() {
                Type::Bool => Series::new(name, values.map(truth).collect::<Vec<_>>()),
                Type::U8 => Series::new(name, values.map(integer).collect::<Vec<_>>()).cast(&DataType::UInt8)?,
                Type::U32 => Series::new(name, values.map(integer).collect::<Vec<_>>()).cast(&DataType::UInt32)?,
                Type::I64 => Series::new(name, values.map(integer).collect::<Vec<_>>()),
                Type::F64 => Series::new(name, values.map(Value::as_f64).collect::<Vec<_>>()),
                Type::Enum(_) | Type::Name | Type::Text => Series::new(name, values.map(text).collect::<Vec<_>>()),
            })
        });
        DataFrame::new(self.len(), columns.collect::<PolarsResult<_>>()?)
    }
}
