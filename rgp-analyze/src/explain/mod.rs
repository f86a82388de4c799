//! Tables of explain.

pub(crate) mod rows;

pub(crate) const TABLES: &[crate::tables::TableInfo] = &[];
