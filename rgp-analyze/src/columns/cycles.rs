//! Tables of a time line that counts shader clocks.

use super::{Column, Table, Unit};

impl Table {
    /// With each column `NAME_ns` but those `kept` as `NAME_cycles`, which replaces any other column of that name.
    pub(crate) fn with_times_as_cycles(&self, kept: &[&str]) -> Self {
        let new_name = |column: &Column| {
            let is_time = column.unit() == Some(Unit::Ns) && !kept.contains(&column.name());
            is_time.then(|| format!("{}_cycles", column.name().trim_end_matches("_ns")))
        };
        let new_names: Vec<String> = self.columns.iter().filter_map(new_name).collect();
        let table = self.without(&new_names.iter().map(String::as_str).collect::<Vec<_>>());
        let columns = table.columns.iter().map(|column| match new_name(column) {
            Some(name) => Column::new(name, column.kind(), Some(Unit::Cycles), column.description()),
            None => column.clone(),
        });
        let batches = table.batches().iter().map(|batch| batch.columns().to_vec());
        Self { notes: self.notes.clone(), ..Self::from_arrays(&self.name, columns.collect(), batches) }
    }
}
