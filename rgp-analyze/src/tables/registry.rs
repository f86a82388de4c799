//! The list of tables. A line here gives a table its command, its Python method and its place in the reference.

use super::{
    barriers, chunks, code, context_rolls, counters, diagnostics, events, explain, frames, instructions, kernels,
    ledger, lines, listings, loops, mix, occupancy, passes, pieces, pipelines, pipes, queues, regions, shader_data,
    shaders, stages, states, steps, submits, summary, system, targets, tokens, waves,
};
use crate::columns::{Column, Row, Table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption};

const TABLES: &[TableInfo] = &[
    TableInfo::of::<summary::Summary>(summary::build, &[]),
    TableInfo::of::<frames::FrameSummary>(frames::build, &[]),
    TableInfo::of::<events::Event>(events::events, &[]),
    TableInfo::of::<events::Dispatch>(events::dispatches, &[]),
    TableInfo::of::<events::Draw>(events::draws, &[]),
    TableInfo::of::<stages::EventStage>(stages::build, &[]),
    TableInfo::of::<passes::RenderPass>(passes::build, &[]),
    TableInfo::of::<targets::RenderTarget>(targets::build, &[]),
    TableInfo::of::<context_rolls::ContextRoll>(context_rolls::build, &[]),
    TableInfo::of::<barriers::Barrier>(barriers::build, &[]),
    TableInfo::of::<ledger::LedgerEntry>(ledger::build, ledger::OPTIONS),
    TableInfo::of::<queues::QueueUse>(queues::build, &[]),
    TableInfo::of::<regions::Region>(regions::build, regions::OPTIONS),
    TableInfo::of::<pipelines::Pipeline>(pipelines::build, &[]),
    TableInfo::of::<shaders::Shader>(shaders::build, &[]),
    TableInfo::of::<code::CodeLine>(code::build, code::OPTIONS),
    TableInfo::of::<occupancy::Occupancy>(occupancy::build, occupancy::OPTIONS),
    TableInfo::of::<waves::Wave>(waves::build, &[]),
    TableInfo::of::<submits::Submit>(submits::build, &[]),
    TableInfo::of::<system::SystemFact>(system::build, &[]),
    TableInfo::of::<diagnostics::Diagnostic>(diagnostics::build, &[]),
    TableInfo::of::<chunks::Chunk>(chunks::build, &[]),
    TableInfo::of::<tokens::Token>(tokens::build, tokens::OPTIONS),
    TableInfo::of::<counters::Counter>(counters::build, counters::OPTIONS),
    TableInfo::of::<kernels::Kernel>(kernels::build, listings::BY),
    TableInfo::of::<states::StateTime>(states::build, listings::BY),
    TableInfo::of::<pipes::PipeUse>(pipes::build, listings::BY),
    TableInfo::of::<loops::Loop>(loops::build, listings::BY),
    TableInfo::of::<lines::LineTime>(lines::build, listings::BY),
    TableInfo::of::<instructions::Instruction>(instructions::build, listings::BY),
    TableInfo::of::<mix::Mix>(mix::build, listings::BY),
    TableInfo::of::<steps::Step>(steps::build, steps::OPTIONS),
    TableInfo::of::<pieces::Piece>(pieces::build, pieces::OPTIONS),
    TableInfo::of::<shader_data::ShaderData>(shader_data::build, &[]),
    TableInfo::of::<explain::finding::Finding>(explain::rank::build, &[]),
];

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
    pub(crate) build: fn(&Context, &Query) -> Result<Table, Error>,
}

impl TableInfo {
    const fn of<R: Row>(build: fn(&Context, &Query) -> Result<Table, Error>, options: &'static [TableOption]) -> Self {
        Self { name: R::TABLE, about: R::ABOUT, columns: R::COLUMNS, options, build }
    }
}

/// Every table of a capture.
pub fn all() -> impl Iterator<Item = &'static TableInfo> {
    TABLES.iter()
}

/// The table with this name.
pub fn find(name: &str) -> Result<&'static TableInfo, Error> {
    all().find(|info| info.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let known: Vec<_> = all().map(|info| info.name).collect();
        Error::new(ErrorKind::Usage, name, format!("there is no such table; choose from {}", known.join(", ")))
    })
}
