//! The tables of a capture, as the types of their rows. [`all`] lists them for programs that go by name.

mod barriers;
mod chunks;
mod diagnostics;
mod events;
mod occupancy;
mod pipelines;
mod regions;
mod selection;
mod shaders;
mod stages;
mod submits;
mod summary;
mod tokens;
mod waves;

pub use barriers::Barrier;
pub use chunks::Chunk;
pub use diagnostics::{Diagnostic, Severity};
pub use events::{Dispatch, Draw, Event, EventKind};
pub use occupancy::Occupancy;
pub use pipelines::Pipeline;
pub use regions::Region;
pub use rgp_format::Stage;
pub use rgp_format::occupancy::Limiter;
pub(crate) use selection::Selection;
pub use shaders::Shader;
pub use stages::EventStage;
pub use submits::{Submit, SubmitKind};
pub use summary::{Bound, Summary};
pub use tokens::Token;
pub use waves::Wave;

pub use crate::counters::rows::*;
pub use crate::explain::rows::*;
pub use crate::instructions::rows::*;
use crate::{Capture, Column, Error, ErrorKind, Query, Table, TableOption};

/// What is declared about a table.
#[derive(Debug)]
pub struct TableInfo {
    /// Its name, which is also that of its command and its method.
    pub name: &'static str,
    /// What it holds. The first sentence can stand alone.
    pub about: &'static str,
    /// Its columns. Options can leave some out or add others.
    pub columns: &'static [Column],
    /// What it takes besides [`TableOption::FILTERS`].
    pub options: &'static [TableOption],
    pub(crate) build: fn(&Capture, &Query) -> Result<Table, Error>,
}

/// Makes tables known by name, as the constant `TABLES`, and gives [`Capture`] a method for each.
macro_rules! register {
    ($($method:ident: $row:ty = $build:expr $(, $options:expr)?;)+) => {
        pub(crate) const TABLES: &[$crate::tables::TableInfo] = &[$($crate::tables::TableInfo {
            name: <$row as $crate::Row>::TABLE,
            about: <$row as $crate::Row>::ABOUT,
            columns: <$row as $crate::Row>::COLUMNS,
            options: [$($options,)? &[] as &[$crate::TableOption]][0],
            build: $build,
        }),+];

        impl $crate::Capture {
            $(
                #[doc = concat!("The table `", stringify!($method), "`. [`Capture::table`] can filter it.")]
                pub fn $method(&self) -> Result<$crate::Rows<$row>, $crate::Error> {
                    self.table(<$row as $crate::Row>::TABLE, &$crate::Query::default()).map($crate::Rows::trusting)
                }
            )+
        }
    };
}
pub(crate) use register;

register! {
    summary: Summary = summary::build;
    events: Event = events::events;
    dispatches: Dispatch = events::dispatches;
    draws: Draw = events::draws;
    stages: EventStage = stages::build;
    barriers: Barrier = barriers::build;
    regions: Region = regions::build;
    pipelines: Pipeline = pipelines::build;
    shaders: Shader = shaders::build;
    occupancy: Occupancy = occupancy::build, occupancy::OPTIONS;
    waves: Wave = waves::build;
    submits: Submit = submits::build;
    diagnostics: Diagnostic = diagnostics::build;
    chunks: Chunk = chunks::build;
    tokens: Token = tokens::build, tokens::OPTIONS;
}

/// Every table of a capture.
pub fn all() -> impl Iterator<Item = &'static TableInfo> {
    [TABLES, crate::counters::TABLES, crate::instructions::TABLES, crate::explain::TABLES].into_iter().flatten()
}

/// The table with this name.
pub fn find(name: &str) -> Result<&'static TableInfo, Error> {
    all().find(|info| info.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let known: Vec<_> = all().map(|info| info.name).collect();
        Error::new(ErrorKind::Usage, name, format!("there is no such table; choose from {}", known.join(", ")))
    })
}

/// `numerator / denominator`, where that means anything.
pub(crate) fn ratio(numerator: impl Into<i128>, denominator: impl Into<i128>) -> Option<f64> {
    let denominator = denominator.into();
    (denominator > 0).then(|| numerator.into() as f64 / denominator as f64)
}
