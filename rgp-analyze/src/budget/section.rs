//! The headings that a budget can have.

use crate::columns::{Column, Row, Type};
use crate::tables::{
    Barrier, ContextRoll, Dispatch, Draw, Event, EventStage, Kernel, LedgerEntry, Loop, Mix, PipeUse, Pipeline,
    QueueUse, Region, RenderPass, RenderTarget, Shader, StateTime, Summary,
};

/// The number of rows that match, which every section but `frame` can limit.
pub(super) static ROWS: Column = Column::declared("rows", Type::I64, None, "The rows that match.");
/// Columns that a section borrows from the row's event or shader, if its table lacks them.
pub(super) static REGION: Column = Column::declared("region", Type::Name, None, "The labels around its event.");
pub(super) static NAME: Column = Column::declared("name", Type::Name, None, "Its shader's name.");
pub(super) static FRAME: Column = Column::declared("frame", Type::I64, None, "Its event's frame.");

/// A heading, and its table.
#[derive(Debug)]
pub(super) struct BudgetSection {
    pub(super) heading: &'static str,
    pub(super) table: &'static str,
    own_columns: &'static [Column],
    /// The columns that tell a person which row is meant.
    pub(super) keys: &'static [&'static str],
    pub(super) needs: CaptureNeed,
    /// It has rows only for the causes or kinds that occur, so a missing one is 0.
    pub(super) omits_zeros: bool,
}

/// What a capture must have for a lack of rows to mean that there is no such thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CaptureNeed {
    Nothing,
    Waves,
    /// The registers of its draws, if it has any.
    GraphicsState,
    /// Which of its draws rolled the context.
    DrawContexts,
    InstructionTiming,
    /// The table always has rows if it can be made.
    WaveSlots,
}

impl CaptureNeed {
    /// A table that shows whether the need is met.
    pub(super) fn witness(self) -> Option<&'static str> {
        match self {
            Self::Nothing => None,
            Self::Waves => Some(EventStage::TABLE),
            Self::GraphicsState => Some(RenderPass::TABLE),
            Self::DrawContexts => Some(Draw::TABLE),
            Self::InstructionTiming => Some(Mix::TABLE),
            Self::WaveSlots => Some(LedgerEntry::TABLE),
        }
    }
}

impl BudgetSection {
    const fn of<R: Row>(keys: &'static [&'static str], needs: CaptureNeed) -> Self {
        Self { heading: R::TABLE, table: R::TABLE, own_columns: R::COLUMNS, keys, needs, omits_zeros: false }
    }

    const fn without_zeros(self) -> Self {
        Self { omits_zeros: true, ..self }
    }

    pub(super) const FRAME: Self = Self { heading: "frame", ..Self::of::<Summary>(&[], CaptureNeed::Nothing) };
    pub(super) const REGIONS: Self = Self::of::<Region>(&["region"], CaptureNeed::Nothing);
    pub(super) const SHADERS: Self = Self::of::<Shader>(&["name", "stage", "pipeline"], CaptureNeed::Nothing);
    pub(super) const STAGES: Self = Self::of::<EventStage>(&["event", "stage", "name", "region"], CaptureNeed::Waves);
    pub(super) const ALL: &[Self] = &[
        Self::FRAME,
        Self::REGIONS,
        Self::SHADERS,
        Self::of::<Pipeline>(&["name", "pipeline"], CaptureNeed::Nothing),
        Self::of::<Event>(&["event", "call", "region"], CaptureNeed::Nothing),
        Self::of::<Dispatch>(&["event", "name", "region"], CaptureNeed::Nothing),
        Self::of::<Draw>(&["event", "call", "region"], CaptureNeed::Nothing),
        Self::of::<Barrier>(&["event", "reason", "region"], CaptureNeed::Waves),
        Self::STAGES,
        Self::of::<QueueUse>(&["queue"], CaptureNeed::Waves),
        Self::of::<LedgerEntry>(&["cause", "event", "region"], CaptureNeed::WaveSlots).without_zeros(),
        Self::of::<RenderPass>(&["pass", "region"], CaptureNeed::GraphicsState),
        Self::of::<RenderTarget>(&["target", "format", "region"], CaptureNeed::GraphicsState),
        Self::of::<ContextRoll>(&["event", "region"], CaptureNeed::DrawContexts).without_zeros(),
        Self::of::<Kernel>(&["event", "kernel"], CaptureNeed::InstructionTiming),
        Self::of::<Loop>(&["event", "name", "header"], CaptureNeed::InstructionTiming),
        Self::of::<Mix>(&["event", "name", "category"], CaptureNeed::InstructionTiming).without_zeros(),
        Self::of::<StateTime>(&["event", "name", "state", "on"], CaptureNeed::InstructionTiming).without_zeros(),
        Self::of::<PipeUse>(&["event", "name", "pipe"], CaptureNeed::InstructionTiming).without_zeros(),
    ];

    pub(super) fn is_frame(&self) -> bool {
        self.table == Summary::TABLE
    }

    fn owns(&self, name: &str) -> bool {
        self.own_columns.iter().any(|column| column.name() == name)
    }

    /// The column that ties a row to an event, and so to a region and a frame.
    pub(super) fn event_column(&self) -> Option<&'static str> {
        ["event", "first_event"].into_iter().find(|name| self.owns(name))
    }

    pub(super) fn borrows_region(&self) -> bool {
        self.event_column().is_some() && !self.owns(REGION.name())
    }

    pub(super) fn borrows_name(&self) -> bool {
        self.owns("shader") && !self.owns(NAME.name())
    }

    /// Those that a budget can name.
    pub(super) fn columns(&self) -> impl Iterator<Item = &'static Column> + Clone + use<> {
        let borrowed = [self.borrows_region().then_some(&REGION), self.borrows_name().then_some(&NAME)];
        self.own_columns.iter().chain(borrowed.into_iter().flatten()).chain((!self.is_frame()).then_some(&ROWS))
    }

    pub(super) fn column(&self, name: &str) -> Option<&'static Column> {
        self.columns().find(|column| column.name() == name)
    }

    /// Whether the sum of a column over rows means anything. That of a boolean counts the rows in which it is true.
    pub(super) fn adds_up(&self, column: &Column) -> bool {
        const COUNTS: &[&str] = &[
            "dispatches",
            "draws",
            "barriers",
            "submits",
            "events",
            "waves",
            "threads",
            "vertices",
            "code_bytes",
            "rows",
            "pixel_threads",
            "context_rolls",
            "writes",
            "hits",
            "iterations",
            "operations",
            "bytes",
        ];
        const TIMES: &[&str] = &[
            "span",
            "busy",
            "duration",
            "work",
            "attributed",
            "exposed",
            "untraced",
            "gpu",
            "cost",
            "drain",
            "own_work",
            "interval",
            "stall",
            "wait",
        ];
        let name = column.name();
        let time = name.strip_suffix("_ns").or(name.strip_suffix("_cycles"));
        // An outer loop's time includes the inner ones'.
        let is_own_time = name == "cycles" && self.table == StateTime::TABLE;
        let is_share_of_span = name == "share" && self.table == LedgerEntry::TABLE;
        COUNTS.contains(&name)
            || time.is_some_and(|time| TIMES.contains(&time) || time.starts_with("idle"))
            || is_own_time
            || is_share_of_span
            || column.kind() == Type::Bool
    }
}
