//! Mesa's `INTEL_MEASURE` log: as written to a file, mixed into a program's stderr, or saved from a spreadsheet.
//!
//! The layouts are from Mesa's source. No log of a real GPU was available.

pub(super) mod number;
mod row;
mod timeline;

use std::io::{Cursor, SeekFrom};

use csv::StringRecord;
use row::{Columns, Heading, Row, Timing};

use super::error::Refusal;
use super::{Container, ErrorKind, Problem, Producer, Profile, limits};

/// Mesa's complaints that mean lost rows, and their remedies.
const WARNINGS: [(&str, &str); 4] = [
    (
        "WARNING: batch size exceeds INTEL_MEASURE limit",
        "a command buffer had more commands than Mesa could time; raise batch_size in INTEL_MEASURE",
    ),
    (
        "WARNING: Buffered data exceeds INTEL_MEASURE limit",
        "Mesa dropped rows that were waiting to be printed; raise buffer_size in INTEL_MEASURE",
    ),
    (
        "WARNING: INTEL_MEASURE cannot capture timings",
        "some commands were not timed; drop SIMULTANEOUS_USE from secondary command buffers",
    ),
    (
        "INTEL_MEASURE: not tracking events",
        "a command buffer that was submitted again was timed only once; record each command buffer anew",
    ),
];
/// Rows have about 130 characters.
const LONGEST_LINE: usize = 4096;
const SHORTEST_ROW: usize = 64;

/// Splits single lines into fields, so that a stray quote in the program's own output cannot swallow the next.
struct Splitter<'a> {
    reader: csv::Reader<Cursor<&'a [u8]>>,
    delimiter: u8,
    fields: StringRecord,
}

impl<'a> Splitter<'a> {
    fn new(delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(Cursor::new(&[])), delimiter, fields: StringRecord::new() }
    }

    fn split(&mut self, line: &'a str) -> Option<&StringRecord> {
        if line.len() > LONGEST_LINE || !line.as_bytes().contains(&self.delimiter) {
            return None;
        }
        *self.reader.get_mut() = Cursor::new(line.as_bytes());
        self.reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).ok()?;
        self.reader.read_record(&mut self.fields).ok()?.then_some(&self.fields)
    }
}

/// The pieces of `text` that are not blank, with their line numbers. Launchers leave runs of NUL between them.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = (1..)
        .zip(text.split('\n'))
        .flat_map(|(number, line)| line.split(['\r', '\0']).map(move |piece| (number, piece)));
    pieces.filter(|(_, piece)| !piece.is_empty())
}

/// The delimiter and columns that the first header or row shows, and whether it is a header.
fn first_heading(text: &str) -> Option<(Splitter<'_>, Heading, bool)> {
    let mut splitters = [b',', b';', b'\t', b'|'].map(Splitter::new);
    lines(text).find_map(|(_, line)| {
        splitters.iter_mut().find_map(|splitter| {
            let fields = splitter.split(line)?;
            let named = Heading::named(fields).map(|heading| (heading, true));
            let (heading, is_header) = named.or_else(|| Some((Heading::implied(fields)?, false)))?;
            Some((Splitter::new(splitter.delimiter), heading, is_header))
        })
    })
}

pub(super) fn is_log(head: &[u8]) -> bool {
    first_heading(&encoding_rs::UTF_8.decode(head).0).is_some()
}

pub(super) fn read(bytes: &[u8]) -> Result<Profile, Refusal> {
    limits::check(bytes.len(), limits::LOG_BYTES, "bytes")?;
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let (mut splitter, heading, has_header) = first_heading(&text).ok_or_else(no_rows)?;
    let mut columns = gpu_columns(heading)?;
    let mut log = Log::default();
    // Before the header there may be a title; after it, all lines are meant as rows.
    let mut past_header = false;
    for (number, line) in lines(&text) {
        let unterminated = line.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end;
        let fields = splitter.split(line);
        if let Some(row) = fields.and_then(|fields| columns.read(fields)) {
            log.add(row, number, unterminated)?;
        } else if let Some(heading) = fields.and_then(Heading::named) {
            (columns, past_header) = (gpu_columns(heading)?, true);
        } else if let Some(index) = WARNINGS.iter().position(|(start, _)| line.contains(start)) {
            log.warned[index] = true;
        } else if (past_header || !has_header) && log.is_torn_row(line, fields, past_header) {
            log.lose(number);
        }
    }
    // A process that truncates the file leaves a hole where another's rows were, once that one writes on.
    if text.trim_end_matches('\0').contains(&"\0".repeat(SHORTEST_ROW)) {
        let message = "the log has a run of NULs, where a second process may have wiped rows; give each process a \
                       file of its own";
        log.profile.problems.push(Problem::notice("wiped_rows", message));
    }
    log.finish()
}

fn gpu_columns(heading: Heading) -> Result<Box<Columns>, Refusal> {
    let message = match heading {
        Heading::Gpu(columns) => return Ok(columns),
        Heading::Cpu => "this INTEL_MEASURE log has no GPU times; remove the `cpu` option, and any \"cpu\" in the \
                         path of `file=`, which also turns it on"
            .to_owned(),
        Heading::Lacks(column) => format!("this INTEL_MEASURE log has no column `{column}`; give it as Mesa wrote it"),
    };
    Err(Refusal::new(ErrorKind::Unsupported, message))
}

fn no_rows() -> Refusal {
    let message = "this INTEL_MEASURE log has no rows; Mesa does not time command buffers begun with \
                   SIMULTANEOUS_USE, and prints only once they are reset or freed, so let the program exit cleanly";
    Refusal::new(ErrorKind::Damaged, message)
}

#[derive(Default)]
struct Log {
    profile: Profile,
    timings: Vec<Timing>,
    warned: [bool; WARNINGS.len()],
    /// How many rows could not be read, and the line of the first.
    lost: Option<(usize, usize)>,
    /// The first line whose shader hashes could not be read.
    unhashed: Option<usize>,
    decimal_mark: Option<char>,
    /// Some time lacks Mesa's three decimals, so a spreadsheet has dropped trailing zeros.
    reformatted: bool,
}

impl Log {
    fn add(&mut self, row: Row, line: usize, unterminated: bool) -> Result<(), Refusal> {
        self.reformatted |= row.idle.places != 3;
        if unterminated && row.time.places < 3 && !self.reformatted {
            self.lose(line);
            return Ok(());
        }
        self.reformatted |= row.time.places != 3;
        for mark in [row.idle.mark, row.time.mark].into_iter().flatten() {
            if *self.decimal_mark.get_or_insert(mark) != mark {
                let message = format!(
                    "line {line} has `{mark}` in a time where earlier ones have the other decimal mark, so it could \
                     be read two ways; save the log without thousands separators"
                );
                return Err(Refusal::new(ErrorKind::Damaged, message));
            }
        }
        limits::check(self.timings.len() + 1, limits::LOG_ROWS, "rows")?;
        self.unhashed = self.unhashed.or(row.lacks_hash.then_some(line));
        self.timings.push(row.timing);
        self.profile.measurements.push(row.measurement);
        Ok(())
    }

    fn lose(&mut self, line: usize) {
        self.lost.get_or_insert((0, line)).0 += 1;
    }

    /// Tells the remains of a row from a note or from the program's own output.
    fn is_torn_row(&self, line: &str, fields: Option<&StringRecord>, past_header: bool) -> bool {
        let hashes = fields.into_iter().flatten().filter(|field| field.trim() == "0x0").count();
        let digits = line.trim_start_matches([' ', '"']).bytes().take_while(u8::is_ascii_digit).count();
        let tick_digits = self.timings.last().and_then(|row| row.ticks?.1.checked_ilog10()).map(|log| log as usize + 1);
        let numeric = digits > 0 && !line.contains(|c: char| c.is_alphabetic() && c != 'x' && c != 'E');
        hashes >= 2 || (digits >= 6 && Some(digits) == tick_digits) || (past_header && (numeric || digits >= 6))
    }

    fn finish(self) -> Result<Profile, Refusal> {
        let Self { mut profile, timings, .. } = self;
        let warnings = WARNINGS.iter().zip(self.warned).filter(|(_, warned)| *warned);
        profile.problems.extend(warnings.map(|((_, remedy), _)| Problem::loss("rows_dropped", *remedy)));
        if let Some((count, line)) = self.lost {
            let rows = if count == 1 { "the row".to_owned() } else { format!("{count} rows, starting with that") };
            let message = format!(
                "{rows} on line {line} could not be read, being cut short, torn or edited; let the program exit \
                 cleanly, and give each process a file of its own"
            );
            profile.problems.push(Problem::loss("cut_row", message));
        }
        if timings.is_empty() {
            return Err(profile.problems.pop().map_or_else(no_rows, |problem| {
                Refusal::new(ErrorKind::Damaged, problem.message).within("no row of this INTEL_MEASURE log is usable")
            }));
        }
        if let Some(line) = self.unhashed {
            let message =
                format!("rows have no pipeline where their shader hashes are unreadable, first on line {line}");
            profile.problems.push(Problem::notice("unreadable_hash", message));
        }
        let merged = timings.iter().filter(|row| row.merged).count();
        if merged > 0 {
            let message = format!(
                "{merged} rows each stand for several intervals and describe only their first command; for a row \
                 per command, remove `interval` and `frame` from INTEL_MEASURE"
            );
            profile.problems.push(Problem::notice("merged_rows", message));
        }
        for (measurement, start_ns) in profile.measurements.iter_mut().zip(timeline::starts(&timings)) {
            measurement.start_ns = start_ns;
        }
        Ok(Profile { container: Container::IntelMeasure, producer: Some(Producer::Mesa), ..profile })
    }
}
