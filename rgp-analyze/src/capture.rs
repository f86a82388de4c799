use std::fmt;
use std::io::Read;
use std::path::Path;

use rgp_format::code::Code;
use rgp_format::container::{Profile, Source};

use crate::columns::{Row, Rows, Table};
use crate::context::Context;
use crate::decode::decoder::Decoder;
use crate::error::{Error, ErrorKind};
use crate::monitor::Monitor;
use crate::query::Query;
use crate::source::input::CaptureInput;
use crate::tables::instruction_parts::InstructionParts;
use crate::tables::{self, Diagnostic, Severity};
use crate::time::TickUnit;

/// One capture. Opening it reads little; its tokens are decoded once, when a table first needs them.
///
/// ```
/// let capture = rgp_analyze::Capture::open("../testdata/demo.rgp")?;
/// for dispatch in capture.dispatches()? {
///     println!("{:?} took {:?} ns", dispatch.region, dispatch.duration_ns);
/// }
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub struct Capture {
    context: Context,
}

impl Capture {
    /// Opens a capture of any kind, compressed or not, a `run-N` folder, or a folder that rocprofv3 wrote.
    ///
    /// A file of a run that lost captures is incomplete.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(CaptureInput::open(path.as_ref())?)
    }

    /// Opens files, or all in some folders, as the submissions of one run: what one long capture would give. `name`
    /// stands for it in messages.
    ///
    /// ```
    /// let run = rgp_analyze::Capture::join("both", &["../testdata/demo.rgp", "../testdata/demo.rgp"])?;
    /// assert_eq!(run.summary()?.len(), 1);
    /// # Ok::<(), rgp_analyze::Error>(())
    /// ```
    pub fn join(name: &str, paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Self::new(CaptureInput::join(name, paths)?)
    }

    /// A capture held in memory. `name` stands for it in messages.
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        Self::from_source(Source::from_bytes(name, bytes)?)
    }

    /// A capture read from a pipe or the like. `name` stands for it in messages.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, Error> {
        Self::from_source(Source::from_reader(name, reader)?)
    }

    /// The capture in `source`, judged by itself: what the run around it lost does not make it incomplete.
    #[doc(hidden)]
    pub fn from_source(source: Source) -> Result<Self, Error> {
        Self::new(CaptureInput::alone(source))
    }

    fn new(input: CaptureInput) -> Result<Self, Error> {
        Ok(Self { context: Context::new(input)? })
    }

    /// Chooses the decoder, whatever `RGP_DECODER` says.
    pub fn with_decoder(self, decoder: Decoder) -> Self {
        Self { context: self.context.with_decoder(decoder) }
    }

    /// Says that only [`summary`](Self::summary), without filters, and [`warnings`](Self::warnings) will be asked for.
    /// They then take less time, and no memory for each wave. Any other table still works, but decodes the tokens again.
    pub fn for_summary(self) -> Self {
        Self { context: self.context.for_summary() }
    }

    /// The path that it was opened by, or the name that it was given.
    pub fn name(&self) -> &str {
        self.context.name()
    }

    /// Whether it is a `run-N` folder or was joined. Its tables then begin with a column `capture`, which names the file
    /// that a row comes from, or the run.
    pub fn is_run(&self) -> bool {
        self.context.input().is_run()
    }

    /// The names of a run's files, in order. Any other capture has only its own name here.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.context.input().files.iter().map(|file| &*file.name)
    }

    /// One of its tables, fit to be [concatenated](Table::concat) with other captures': it begins with `capture`, and a
    /// run's also has the column `run`.
    pub fn name_rows(&self, table: &Table) -> Table {
        if self.is_run() { table.with_run(self.name()) } else { table.with_capture(self.name()) }
    }

    /// The file's bytes and chunks; for a run, the first file's.
    #[doc(hidden)]
    pub fn source(&self) -> &Source {
        self.context.source()
    }

    /// Whether one file is all of it. It is not for a run, or a file of one that lost captures.
    pub fn stands_alone(&self) -> bool {
        !self.is_run() && self.context.input().loss.is_none()
    }

    /// What the container states: the GPU, the API, the CPU, the clocks and the streams. For a run, that is the
    /// first file's.
    #[doc(hidden)]
    pub fn profile(&self) -> Result<&Profile, Error> {
        self.context.profile()
    }

    /// The code objects and their shaders, numbered as in the tables.
    #[doc(hidden)]
    pub fn code_objects(&self) -> Result<&Code, Error> {
        Ok(&self.context.timeline()?.code)
    }

    /// For another thread to watch or interrupt the work.
    pub fn monitor(&self) -> &Monitor {
        self.context.monitor()
    }

    /// Any of the [`tables`] by name, filtered by `query`.
    pub fn table(&self, name: &str, query: &Query) -> Result<Table, Error> {
        let info = tables::find(name)?;
        query.check(info.name, info.options)?;
        let table = self.context.read(|| (info.build)(&self.context, query))?;
        tables::file_names::name_files_by_event(&self.context, table)
    }

    /// The same table as one or more parts, in order, each made when it is asked for. The last has the notes.
    ///
    /// `instructions` by event comes a range of events at a time, so that a large one can be written without ever being
    /// in memory whole. Any other table is one part.
    ///
    /// ```
    /// use rgp_analyze::{Capture, Query};
    ///
    /// let capture = Capture::open("../testdata/demo.rgp")?;
    /// let mut rows = 0;
    /// for part in capture.table_parts("instructions", &Query::default())? {
    ///     rows += part?.len();
    /// }
    /// assert_eq!(rows, capture.instructions()?.len());
    /// # Ok::<(), rgp_analyze::Error>(())
    /// ```
    pub fn table_parts(
        &self,
        name: &str,
        query: &Query,
    ) -> Result<impl Iterator<Item = Result<Table, Error>> + use<'_>, Error> {
        let info = tables::find(name)?;
        query.check(info.name, info.options)?;
        let has_parts = info.name == <tables::Instruction as crate::columns::Row>::TABLE;
        let parts = if has_parts { InstructionParts::new(&self.context, query)? } else { None };
        let whole = parts.is_none().then(|| self.table(name, query));
        let named = |part| tables::file_names::name_files_by_event(&self.context, part);
        Ok(parts.into_iter().flatten().map(move |part| part.and_then(named)).chain(whole))
    }

    /// Like [`table`](Self::table), for drawing a capture that may have no clock. Where that gives a null `start_ns`, this
    /// gives `start_cycles`, and so for every time: shader clocks on one line, on which the engines are aligned by the
    /// first command that they saw.
    pub fn table_in_cycles(&self, name: &str, query: &Query) -> Result<Table, Error> {
        let table = self.table(name, &query.in_ticks())?;
        Ok(if self.has_clock()? { table } else { table.with_times_as_cycles(&["profiler_ns"]) })
    }

    /// Whether the rate of the shader clock is known. If not, the trace's times in nanoseconds are null.
    pub fn has_clock(&self) -> Result<bool, Error> {
        Ok(self.context.timeline()?.clock_sync.unit == TickUnit::Nanosecond)
    }

    /// The rows that `events` has, without making them.
    pub fn event_count(&self) -> Result<usize, Error> {
        let logged_rows = self.context.profile()?.measurements.len();
        if logged_rows > 0 && self.files().len() == 1 {
            return Ok(logged_rows);
        }
        Ok(self.context.timeline()?.events.len())
    }

    /// Whether nothing shows that work is missing.
    pub fn is_complete(&self) -> Result<bool, Error> {
        Ok(self.context.outline()?.diagnostics.is_complete())
    }

    /// Fails with [`ErrorKind::Incomplete`] if work is missing.
    pub fn require_complete(&self) -> Result<(), Error> {
        match self.warnings()?.first().filter(|gravest| gravest.severity == Severity::Error) {
            Some(gravest) => {
                Err(self.error(ErrorKind::Incomplete, format!("the capture is incomplete. {}", gravest.message)))
            }
            None => Ok(()),
        }
    }

    /// The errors and warnings that bear on every table, gravest first and one for each code. The table `diagnostics`
    /// has them by engine, and adds those of counters and instruction timing.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, Error> {
        tables::diagnostics::warnings(&self.context)
    }

    /// Saves time for a caller that is about to ask for every table of instruction timing.
    pub(crate) fn time_for_all_tables(&self) -> Result<(), Error> {
        tables::listings::time_for_all_tables(&self.context)
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        self.context.error(kind, message)
    }
}

/// The tables, whole. [`Capture::table`] can filter them.
impl Capture {
    /// The table `summary`.
    pub fn summary(&self) -> Result<Rows<tables::Summary>, Error> {
        self.rows()
    }

    /// The table `frames`.
    pub fn frames(&self) -> Result<Rows<tables::FrameSummary>, Error> {
        self.rows()
    }

    /// The table `events`.
    pub fn events(&self) -> Result<Rows<tables::Event>, Error> {
        self.rows()
    }

    /// The table `dispatches`.
    pub fn dispatches(&self) -> Result<Rows<tables::Dispatch>, Error> {
        self.rows()
    }

    /// The table `draws`.
    pub fn draws(&self) -> Result<Rows<tables::Draw>, Error> {
        self.rows()
    }

    /// The table `stages`.
    pub fn stages(&self) -> Result<Rows<tables::EventStage>, Error> {
        self.rows()
    }

    /// The table `passes`.
    pub fn passes(&self) -> Result<Rows<tables::RenderPass>, Error> {
        self.rows()
    }

    /// The table `targets`.
    pub fn targets(&self) -> Result<Rows<tables::RenderTarget>, Error> {
        self.rows()
    }

    /// The table `context_rolls`.
    pub fn context_rolls(&self) -> Result<Rows<tables::ContextRoll>, Error> {
        self.rows()
    }

    /// The table `barriers`.
    pub fn barriers(&self) -> Result<Rows<tables::Barrier>, Error> {
        self.rows()
    }

    /// The table `ledger`.
    pub fn ledger(&self) -> Result<Rows<tables::LedgerEntry>, Error> {
        self.rows()
    }

    /// The table `queues`.
    pub fn queues(&self) -> Result<Rows<tables::QueueUse>, Error> {
        self.rows()
    }

    /// The table `regions`.
    pub fn regions(&self) -> Result<Rows<tables::Region>, Error> {
        self.rows()
    }

    /// The table `pipelines`.
    pub fn pipelines(&self) -> Result<Rows<tables::Pipeline>, Error> {
        self.rows()
    }

    /// The table `shaders`.
    pub fn shaders(&self) -> Result<Rows<tables::Shader>, Error> {
        self.rows()
    }

    /// The table `code`.
    pub fn code(&self) -> Result<Rows<tables::CodeLine>, Error> {
        self.rows()
    }

    /// The table `occupancy`.
    pub fn occupancy(&self) -> Result<Rows<tables::Occupancy>, Error> {
        self.rows()
    }

    /// The table `waves`.
    pub fn waves(&self) -> Result<Rows<tables::Wave>, Error> {
        self.rows()
    }

    /// The table `submits`.
    pub fn submits(&self) -> Result<Rows<tables::Submit>, Error> {
        self.rows()
    }

    /// The table `system`.
    pub fn system(&self) -> Result<Rows<tables::SystemFact>, Error> {
        self.rows()
    }

    /// The table `diagnostics`.
    pub fn diagnostics(&self) -> Result<Rows<tables::Diagnostic>, Error> {
        self.rows()
    }

    /// The table `chunks`.
    pub fn chunks(&self) -> Result<Rows<tables::Chunk>, Error> {
        self.rows()
    }

    /// The table `tokens`.
    pub fn tokens(&self) -> Result<Rows<tables::Token>, Error> {
        self.rows()
    }

    /// The table `counters`.
    pub fn counters(&self) -> Result<Rows<tables::Counter>, Error> {
        self.rows()
    }

    /// The table `kernels`.
    pub fn kernels(&self) -> Result<Rows<tables::Kernel>, Error> {
        self.rows()
    }

    /// The table `states`.
    pub fn states(&self) -> Result<Rows<tables::StateTime>, Error> {
        self.rows()
    }

    /// The table `pipes`.
    pub fn pipes(&self) -> Result<Rows<tables::PipeUse>, Error> {
        self.rows()
    }

    /// The table `loops`.
    pub fn loops(&self) -> Result<Rows<tables::Loop>, Error> {
        self.rows()
    }

    /// The table `lines`.
    pub fn lines(&self) -> Result<Rows<tables::LineTime>, Error> {
        self.rows()
    }

    /// The table `instructions`.
    pub fn instructions(&self) -> Result<Rows<tables::Instruction>, Error> {
        self.rows()
    }

    /// The table `mix`.
    pub fn mix(&self) -> Result<Rows<tables::Mix>, Error> {
        self.rows()
    }

    /// The table `steps`.
    pub fn steps(&self) -> Result<Rows<tables::Step>, Error> {
        self.rows()
    }

    /// The table `pieces`.
    pub fn pieces(&self) -> Result<Rows<tables::Piece>, Error> {
        self.rows()
    }

    /// The table `shader_data`.
    pub fn shader_data(&self) -> Result<Rows<tables::ShaderData>, Error> {
        self.rows()
    }

    /// The table `explain`.
    pub fn explain(&self) -> Result<Rows<tables::Finding>, Error> {
        self.rows()
    }

    fn rows<R: Row>(&self) -> Result<Rows<R>, Error> {
        self.table(R::TABLE, &Query::default()).map(Rows::trusting)
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("name", &self.name()).finish_non_exhaustive()
    }
}
