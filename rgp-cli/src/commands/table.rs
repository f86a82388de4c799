//! `rgp TABLE FILE...`

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args as _, ValueHint, value_parser};
use rgp_analyze::tables::{Diagnostic, TableInfo};
use rgp_analyze::{Capture, Column, Error, Query, Table, TableOption, Takes, Value, batch, units};

use super::{extract, maintainer_report};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Format, Output};
use crate::terminal::{self, Screen};
use crate::{input, views};

#[derive(Debug, clap::Args)]
struct TableArgs {
    /// Captures, compressed or not; run-N folders; folders of either; rocprofv3's output; stores; or - for standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Take all files as the submissions of one run, which is one capture
    #[arg(long, conflicts_with = "each")]
    join: bool,
    /// Take each file of a run as a capture of its own
    #[arg(long)]
    each: bool,
    /// Exit with 3 if work is missing from a capture
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub(super) fn definition(info: &'static TableInfo) -> clap::Command {
    let first_sentence = info.about.split_once(". ").map_or(info.about.trim_end_matches('.'), |(first, _)| first);
    // The arguments are defined only for the subcommand that is used, which keeps the start quick.
    clap::Command::new(info.name).about(first_sentence).defer(|command| {
        match rgp_analyze::tables::find(command.get_name()) {
            Ok(info) => define_arguments(command, info),
            Err(_) => command,
        }
    })
}

fn define_arguments(command: clap::Command, info: &TableInfo) -> clap::Command {
    let command = match info.name {
        "shaders" => {
            let extract = Arg::new("extract").long("extract").value_name("DIR").value_parser(value_parser!(PathBuf));
            command.arg(extract.help("Save the code objects in this folder, as ELF files"))
        }
        "instructions" => {
            let all = Arg::new("all").long("all").action(ArgAction::SetTrue);
            command
                .arg(all.help("List every executed instruction in order, and not only the hot loop and the costliest"))
        }
        "diagnostics" => {
            let report = Arg::new("report").long("report").action(ArgAction::SetTrue);
            command.arg(report.help("Print what a maintainer needs to know, without shader code or label text"))
        }
        _ => command,
    };
    let filters = TableOption::FILTERS.iter().map(|filter| argument(filter).help_heading("Filters"));
    let name = info.name;
    let names: Vec<_> = info.columns.iter().map(|column| column.name()).collect();
    let examples = format!(
        "Examples:\n  rgp {name} frame.rgp\n  rgp {name} frame.rgp --region 'Frame/Post*' --format json\n  rgp {name} a.rgp b.rgp --output {name}.parquet"
    );
    let described: String = info
        .columns
        .iter()
        .map(|column| format!("  {}\n          {}\n", column.name(), column.description()))
        .collect();
    TableArgs::augment_args(command.args(info.options.iter().map(argument)).args(filters))
        .long_about(info.about)
        .after_help(format!("Columns: {}\n\n{examples}", names.join(", ")))
        .after_long_help(format!("Columns:\n{described}\n{examples}"))
}

fn argument(option: &TableOption) -> Arg {
    let arg = Arg::new(option.name).long(option.name).help(option.help);
    match option.takes {
        Takes::Flag => arg.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        Takes::Choice(words) => arg.value_name("WORD").value_parser(PossibleValuesParser::new(words)).ignore_case(true),
        Takes::Time => arg.value_name("TIME").allow_hyphen_values(true),
        Takes::Pattern => arg.value_name("PATTERN"),
        Takes::Hash => arg.value_name("HASH"),
        _ => arg.value_name("N"),
    }
}

pub(super) fn run(info: &TableInfo, matches: &ArgMatches) -> Outcome {
    let args: TableArgs = super::parse(matches)?;
    let mut query = Query::default();
    for option in info.options.iter().chain(TableOption::FILTERS) {
        if let Some(value) = matches.get_one::<String>(option.name) {
            query = query.set(option.name, value)?;
        }
    }
    let extract_to = if info.name == "shaders" { matches.get_one::<PathBuf>("extract") } else { None };
    let wants_report = info.name == "diagnostics" && matches.get_flag("report");
    if let Some(store) = args.files.iter().find(|path| rgp_analyze::store::is_store(path)) {
        if args.join || args.each {
            let message = "a store holds each run as it was ingested; leave out --join and --each";
            return Err(Failure::new(format!("{}: {message}", store.display())));
        }
        if extract_to.is_some() || wants_report {
            let message = "a store holds only tables; name the captures for --extract and --report";
            return Err(Failure::new(format!("{}: {message}", store.display())));
        }
        return super::stored_table::run(info.name, &query, &args.files, args.strict, &args.output);
    }
    if wants_report {
        return maintainer_report::run(&input::files(&args.files)?, args.output.output.as_deref());
    }
    let shows_all = info.name == "instructions" && matches.get_flag("all");
    let job = TableJob { table: info.name, query, args: &args, shows_all };
    let extract_to = extract_to.map(PathBuf::as_path);
    if args.join {
        return job.run_one(input::join(&args.files)?, extract_to);
    }
    let files = if args.each { input::files(&args.files)? } else { input::captures(&args.files)? };
    if files.len() == 1 && files == args.files {
        job.run_one(input::open(&files[0])?, extract_to)
    } else if extract_to.is_some() {
        Err(Failure::new("--extract takes one capture at a time"))
    } else {
        job.run_many(&files)
    }
}

/// A run's table for the terminal, where the files' paths would take the room of the figures.
fn without_paths(table: Table, capture: &Capture) -> Result<Table, Error> {
    let has_events = table.columns().iter().any(|column| column.name() == "event");
    let names_only_the_run =
        table.values("capture").is_ok_and(|mut names| names.all(|name| name == Value::Text(capture.name())));
    if !capture.is_run() || !has_events && !names_only_the_run {
        return Ok(table);
    }
    let others: Vec<_> = table.columns().iter().map(Column::name).filter(|&name| name != "capture").collect();
    table.select(&others)
}

struct TableJob<'a> {
    table: &'a str,
    query: Query,
    args: &'a TableArgs,
    shows_all: bool,
}

impl TableJob<'_> {
    /// Lets the capture leave out the work that only other tables need.
    fn alone(&self, capture: Capture) -> Capture {
        if self.table == "summary" { capture.for_summary() } else { capture }
    }

    fn read(&self, capture: &Capture) -> Result<(Table, Vec<Diagnostic>), Error> {
        let table = capture.table(self.table, &self.query)?;
        // `chunks` needs no tokens, and works on files that hold none.
        let warnings = if self.table == "chunks" && !self.args.strict { Vec::new() } else { capture.warnings()? };
        Ok((table, warnings))
    }

    fn run_one(&self, capture: Capture, extract_to: Option<&Path>) -> Outcome {
        let output = &self.args.output;
        if self.table == "instructions" && output.takes_parts() {
            return self.run_in_parts(&capture);
        }
        let has_view = output.format() == Format::Table && output.shape.is_whole();
        // A view shows other tables too.
        let capture = &if has_view { capture } else { self.alone(capture) };
        let (table, warnings, view) = input::work_on(capture, || {
            let (table, warnings) = self.read(capture)?;
            let request = views::Request {
                capture,
                query: &self.query,
                table: &table,
                screen: Screen::of(output.output.as_deref()),
                shows_all: self.shows_all,
            };
            let view = if has_view { views::render(&request)? } else { None };
            Ok::<_, Error>((table, warnings, view))
        })?;
        if let Some(folder) = extract_to {
            extract::save(capture, folder)?;
        }
        let notes = table.notes().to_vec();
        match &view {
            Some(view) => output::write_text(output.output.as_deref(), view)?,
            None if has_view => output.write(without_paths(table, capture)?)?,
            None => output.write(table)?,
        }
        for note in notes.iter() {
            terminal::note(&format!("{}: {note}", capture.name()));
        }
        let warnings_are_on_screen = view.is_some()
            && matches!(self.table, "summary" | "diagnostics" | "explain")
            && Screen::is_terminal(output.output.as_deref());
        Ok(if warnings_are_on_screen {
            input::status_of(&warnings, self.args.strict)
        } else {
            input::warn(capture.name(), &warnings, self.args.strict)
        })
    }

    /// Writes each part of the table before it makes the next.
    fn run_in_parts(&self, capture: &Capture) -> Outcome {
        let (mut parts, warnings) = input::work_on(capture, || {
            Ok::<_, Error>((capture.table_parts(self.table, &self.query)?, capture.warnings()?))
        })?;
        let notes = self.args.output.write_parts(std::iter::from_fn(|| input::work_on(capture, || parts.next())))?;
        for note in notes.iter() {
            terminal::note(&format!("{}: {note}", capture.name()));
        }
        Ok(input::warn(capture.name(), &warnings, self.args.strict))
    }

    /// One bad file does not lose the others: it is reported, and sets the exit status.
    fn run_many(&self, files: &[PathBuf]) -> Outcome {
        let done = AtomicUsize::new(0);
        let read = |file: &PathBuf| {
            let result = input::open(file).and_then(|capture| {
                let capture = self.alone(capture);
                let (table, warnings) = self.read(&capture)?;
                Ok((capture.name().to_owned(), capture.name_rows(&table), warnings))
            });
            done.fetch_add(1, Ordering::Relaxed);
            result
        };
        let progress = || done.load(Ordering::Relaxed) as f64 / files.len() as f64;
        let results =
            input::with_progress(&units::counted(files.len() as u64, "capture"), progress, || batch::map(files, read));
        let mut tables = Vec::new();
        let mut status = Status::Done;
        for result in results {
            status = status.max(match result {
                Ok((name, table, warnings)) => {
                    for note in table.notes().iter() {
                        terminal::note(&format!("{name}: {note}"));
                    }
                    tables.push(table);
                    input::warn(&name, &warnings, self.args.strict)
                }
                Err(error) => Failure::from(error).report(),
            });
        }
        if let Some(table) = Table::concat(&tables) {
            self.args.output.write(table)?;
        }
        Ok(status)
    }
}
