//! Where results go, and in what form.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rgp_analyze::{Error, Table, TextFormat};
use rgp_format::container::{Container, Source};

use crate::outcome::Failure;
use crate::terminal::{self, Screen};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    /// For people: fitted to the terminal, with scaled units
    Table,
    /// Every row, with exact numbers. Text that a spreadsheet would run as a formula gets an apostrophe
    Csv,
    /// CSV with a byte order mark, which Excel needs for text that is not ASCII
    Spreadsheet,
    /// One array of row objects
    Json,
    /// With types, units and descriptions
    Parquet,
}

impl Format {
    /// The format asked for, or else the one that the output's extension names, or else `table`.
    pub(crate) fn choose(asked: Option<Self>, output: Option<&Path>) -> Self {
        let by_extension = || Self::from_str(output?.extension()?.to_str()?, true).ok();
        asked.or_else(by_extension).unwrap_or(Self::Table)
    }
}

/// How to cut a table down.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputShape {
    /// Sort by these columns. Numbers go from the greatest and text from A; add :asc or :desc to choose
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', allow_hyphen_values = true)]
    sort: Vec<String>,
    /// Keep only the first N rows, after sorting
    #[arg(long, value_name = "N")]
    pub(crate) top: Option<usize>,
    /// Keep only these columns, in this order
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    columns: Vec<String>,
}

impl OutputShape {
    /// Whether the table keeps its own rows, order and columns.
    pub(crate) fn is_whole(&self) -> bool {
        self.sort.is_empty() && self.top.is_none() && self.columns.is_empty()
    }

    /// Whether it names no column, to keep or to sort by.
    pub(crate) fn names_no_column(&self) -> bool {
        self.sort.is_empty() && self.columns.is_empty()
    }

    pub(crate) fn apply(&self, mut table: Table) -> Result<Table, Failure> {
        if !self.sort.is_empty() {
            let keys: Vec<_> = self.sort.iter().map(|key| sort_key(key, &table)).collect::<Result<_, _>>()?;
            table = table.sorted(&keys)?;
        }
        if let Some(top) = self.top {
            table = table.head(top);
        }
        Ok(if self.columns.is_empty() { table } else { table.select(&self.columns)? })
    }
}

/// A column, and whether the greatest comes first.
fn sort_key<'a>(key: &'a str, table: &Table) -> Result<(&'a str, bool), Failure> {
    use rgp_analyze::Type::{Enum, Name, Text};
    match key.rsplit_once(':') {
        Some((column, order)) if order.eq_ignore_ascii_case("asc") => Ok((column, false)),
        Some((column, order)) if order.eq_ignore_ascii_case("desc") => Ok((column, true)),
        _ if key.starts_with('-') => Ok((&key[1..], true)),
        _ => Ok((key, !matches!(table.select(&[key])?.columns()[0].kind(), Enum(_) | Name | Text))),
    }
}

/// The options of a command that prints a table.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// The form of the result [default: by the extension of --output, else table]
    #[arg(long, short, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "PATH")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) shape: OutputShape,
}

impl Output {
    pub(crate) fn format(&self) -> Format {
        Format::choose(self.format, self.output.as_deref())
    }

    pub(crate) fn write(&self, table: Table) -> Result<(), Failure> {
        write_table(table, self.format(), &self.shape, self.output.as_deref())
    }

    /// Whether a table can be written a part at a time: it goes whole to a program.
    pub(crate) fn takes_parts(&self) -> bool {
        self.format() != Format::Table && self.shape.is_whole()
    }

    /// Writes the parts of one table as they come, and gives their notes. After an error, a file is left as it was.
    pub(crate) fn write_parts(
        &self,
        parts: impl Iterator<Item = Result<Table, Error>>,
    ) -> Result<Vec<String>, Failure> {
        let mut notes = Vec::new();
        let mut failure = None;
        let mut parts = parts.map(|part| {
            let part = part.map_err(|error| io::Error::other(failure.insert(error).to_string()))?;
            notes.extend_from_slice(part.notes());
            Ok(part)
        });
        let written = write_for_programs(&mut parts, self.format(), self.output.as_deref());
        drop(parts);
        match failure {
            Some(error) => Err(error.into()),
            None => written.map(|()| notes),
        }
    }
}

pub(crate) fn write_table(
    table: Table,
    format: Format,
    shape: &OutputShape,
    path: Option<&Path>,
) -> Result<(), Failure> {
    let table = shape.apply(table)?;
    if format != Format::Table {
        return write_for_programs(&mut [Ok(table)].into_iter(), format, path);
    }
    let rows = if path.is_some() || shape.top.is_some() { usize::MAX } else { terminal::grid::USUAL_ROWS };
    write_text(path, &terminal::grid::table(&table, Screen::of(path), rows, !shape.columns.is_empty()))
}

/// For any format but `table`.
fn write_for_programs(
    parts: &mut dyn Iterator<Item = io::Result<Table>>,
    format: Format,
    path: Option<&Path>,
) -> Result<(), Failure> {
    let format = match format {
        Format::Parquet => return write_binary(path, |out| Table::write_parts_as_parquet(parts, out)),
        Format::Json => TextFormat::Json,
        Format::Spreadsheet => TextFormat::Spreadsheet,
        Format::Csv | Format::Table => TextFormat::Csv,
    };
    write_to(path, |out| Table::write_parts_as_text(parts, format, out))
}

pub(crate) fn write_text(path: Option<&Path>, text: &str) -> Result<(), Failure> {
    write_to(path, |out| out.write_all(text.as_bytes()))
}

/// Like [`write_to`], but never to a terminal.
pub(crate) fn write_binary(
    path: Option<&Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<(), Failure> {
    if path.is_none() && io::stdout().is_terminal() {
        return Err(Failure::new("this format is binary; name a file with --output, or redirect stdout"));
    }
    write_to(path, write)
}

/// Writes to a file, or to stdout without one. A file is replaced only once all is written, and never if it is a
/// capture. A reader that closes the pipe has had enough, which is no error.
pub(crate) fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<(), Failure> {
    let path = path.filter(|path| *path != Path::new("-"));
    let result = match path {
        None => write(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        // A device or a pipe cannot be replaced.
        Some(path) if path.exists() && !path.is_file() => {
            std::fs::File::create(path).and_then(|mut file| write(&mut file))
        }
        Some(path) if is_capture(path) => {
            return Err(Failure::new(format!(
                "{}: this is a capture, and would be lost; choose another output file",
                path.display()
            )));
        }
        Some(path) => replace(path, write),
    };
    match result {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::io(path.unwrap_or(Path::new("stdout")).display(), "write", &cause))
        }
        _ => Ok(()),
    }
}

fn is_capture(path: &Path) -> bool {
    // Our own CSV can pass for a damaged INTEL_MEASURE log, so a log counts only if it has rows.
    let holds_work = |source: Source| match source.profile() {
        Ok(profile) => profile.container != Container::IntelMeasure || !profile.measurements.is_empty(),
        Err(_) => source.chunks().is_ok_and(|chunks| !chunks.is_empty()),
    };
    path.exists() && Source::open(path).is_ok_and(holds_work)
}

fn replace(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    // Through a link, the file that it points to is replaced.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().prefix(".rgp-").make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    let mut buffered = io::BufWriter::new(file.as_file_mut());
    write(&mut buffered)?;
    buffered.into_inner()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
