//! Tables: named, typed columns in Arrow's layout. Nothing here knows of GPUs.

mod body;
mod cell;
mod column;
mod cycles;
mod export;
mod reshape;
mod rows;
mod table;
mod value;

pub(crate) use cell::Cell;
pub use cell::Hash;
pub use column::{Column, Type, Unit};
pub use export::formulas::without_formulas;
pub use export::text::TextFormat;
pub(crate) use rows::table;
pub use rows::{Row, RowIter, Rows};
pub use table::Table;
pub(crate) use value::Cells;
pub use value::Value;
