//! Where tables come from: a capture, or the snapshot of one that may no longer exist.

use rgp_analyze::store::Snapshot;
use rgp_analyze::tables::Summary;
use rgp_analyze::{Capture, Error, Query, Row, Rows, Table};

pub(crate) trait TableSource {
    fn rows<R: Row>(&self) -> Result<Rows<R>, Error>;

    /// The table of `R` to draw from: if there is no clock, its times are in cycles. [`times`](crate::times) reads both.
    fn timed<R: Row>(&self) -> Result<Table, Error>;

    fn summary_row(&self) -> Result<Summary, Error> {
        Ok(self.rows()?.first().expect("a summary has one row"))
    }
}

impl TableSource for Capture {
    fn rows<R: Row>(&self) -> Result<Rows<R>, Error> {
        self.table(R::TABLE, &Query::default())?.rows()
    }

    fn timed<R: Row>(&self) -> Result<Table, Error> {
        self.table_in_cycles(R::TABLE, &Query::default())
    }
}

impl TableSource for Snapshot {
    fn rows<R: Row>(&self) -> Result<Rows<R>, Error> {
        Snapshot::rows(self)
    }

    fn timed<R: Row>(&self) -> Result<Table, Error> {
        Ok(Snapshot::rows::<R>(self)?.into_table())
    }
}

/// The last parts of a path. The folders before them are nothing to the colleague who is sent a page or a trace.
pub(crate) fn end_of_path(path: &str, parts: usize) -> &str {
    let path = path.trim_end_matches(std::path::is_separator);
    path.rmatch_indices(std::path::is_separator).nth(parts - 1).map_or(path, |(at, _)| &path[at + 1..])
}
