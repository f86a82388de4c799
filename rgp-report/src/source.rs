//! Where small tables come from: a capture, or the snapshot of one that may no longer exist.

use rgp_analyze::store::Snapshot;
use rgp_analyze::tables::Summary;
use rgp_analyze::{Capture, Error, Query, Row, Rows};

pub(crate) trait Source {
    fn rows<R: Row>(&self) -> Result<Rows<R>, Error>;

    fn summary_row(&self) -> Result<Summary, Error> {
        Ok(self.rows()?.first().expect("a summary has one row"))
    }
}

impl Source for Capture {
    fn rows<R: Row>(&self) -> Result<Rows<R>, Error> {
        self.table(R::TABLE, &Query::default())?.rows()
    }
}

impl Source for Snapshot {
    fn rows<R: Row>(&self) -> Result<Rows<R>, Error> {
        Snapshot::rows(self)
    }
}

/// The last parts of a path. The folders before them are nothing to the colleague who is sent a page or a trace.
pub(crate) fn short_name(path: &str, parts: usize) -> &str {
    let path = path.trim_end_matches(std::path::is_separator);
    path.rmatch_indices(std::path::is_separator).nth(parts - 1).map_or(path, |(at, _)| &path[at + 1..])
}
