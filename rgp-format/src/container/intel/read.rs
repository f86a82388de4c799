//! From the lines of a log to a [`Profile`].

use super::lines::{FieldSplitter, lines};
use super::row::{Heading, LogColumns, LogRow, RowTiming};
use super::torn::{Surroundings, is_torn_row};
use super::{decimal_mark, timeline};
use crate::container::error::Refusal;
use crate::container::{Container, ContainerErrorKind, Measurement, Problem, Producer, Profile, limits};
use crate::diagnostic::DiagnosticCode;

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
const MIN_ROW_BYTES: usize = 64;
/// Mesa prints times with three decimals.
const MESA_PLACES: usize = 3;

/// What the first header or row of a log shows.
struct LogStart {
    delimiter: u8,
    heading: Heading,
    surroundings: Surroundings,
}

impl LogStart {
    fn find(text: &str) -> Option<Self> {
        let mut splitters = [b',', b';', b'\t', b'|'].map(FieldSplitter::new);
        for (_, line) in lines(text) {
            for splitter in &mut splitters {
                let delimiter = splitter.delimiter;
                let Some(fields) = splitter.split(line) else { continue };
                if let Some(heading) = Heading::from_header(fields) {
                    return Some(Self { delimiter, heading, surroundings: Surroundings::AboveHeader });
                }
                if let Some(heading) = Heading::from_row(fields) {
                    return Some(Self { delimiter, heading, surroundings: Surroundings::Stderr });
                }
            }
        }
        None
    }
}

pub(in crate::container) fn is_log(head: &[u8]) -> bool {
    LogStart::find(&encoding_rs::UTF_8.decode(head).0).is_some()
}

pub(in crate::container) fn read(bytes: &[u8]) -> Result<Profile, Refusal> {
    read_up_to(bytes, limits::LOG_ROWS)
}

fn read_up_to(bytes: &[u8], max_rows: usize) -> Result<Profile, Refusal> {
    limits::check(bytes.len(), limits::LOG_BYTES, "bytes")?;
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let LogStart { delimiter, heading, mut surroundings } = LogStart::find(&text).ok_or_else(no_rows)?;
    let mut columns = gpu_columns(heading)?;
    let mark = decimal_mark::find(&text, delimiter, &columns)?;
    let mut splitter = FieldSplitter::new(delimiter);
    let mut log = LogReader::default();
    for (number, line) in lines(&text) {
        let fields = splitter.split(line);
        if let Some(fields) = fields
            && let Some(row) = columns.read(fields, mark)
        {
            let ends_the_text = line.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end;
            if ends_the_text && log.lacks_decimals(&row) {
                log.lose(number);
            } else if contradicts_its_ticks(&row) {
                return Err(decimal_mark::ambiguous(columns.time_texts(fields).1, number));
            } else {
                limits::check(log.timings.len() + 1, max_rows, "rows")?;
                log.add(row, number);
            }
        } else if let Some(heading) = fields.and_then(Heading::from_header) {
            columns = gpu_columns(heading)?;
            surroundings = Surroundings::BelowHeader;
        } else if let Some(index) = WARNINGS.iter().position(|(start, _)| line.contains(start)) {
            log.warned[index] = true;
        } else if is_torn_row(line, fields, surroundings, log.last_tick()) {
            log.lose(number);
        }
    }
    // A process that truncates the file leaves a hole where another's rows were, once that one writes on.
    log.has_hole = text.trim_end_matches('\0').contains(&"\0".repeat(MIN_ROW_BYTES));
    log.finish()
}

/// Whether a time that was read as thousands cannot be that long.
fn contradicts_its_ticks(row: &LogRow) -> bool {
    let ticks = row.timing.duration_ticks();
    row.time.is_grouped_integer && ticks.is_some_and(|ticks| !decimal_mark::ticks_fit(ticks, row.time.value))
}

fn gpu_columns(heading: Heading) -> Result<Box<LogColumns>, Refusal> {
    let message = match heading {
        Heading::Gpu(columns) => return Ok(columns),
        Heading::Cpu => "this INTEL_MEASURE log has no GPU times; remove the `cpu` option, and any \"cpu\" in the \
                         path of `file=`, which also turns it on"
            .to_owned(),
        Heading::Lacks(column) => format!("this INTEL_MEASURE log has no column `{column}`; give it as Mesa wrote it"),
    };
    Err(Refusal::new(ContainerErrorKind::Unsupported, message))
}

fn no_rows() -> Refusal {
    let message = "this INTEL_MEASURE log has no rows; Mesa does not time command buffers begun with \
                   SIMULTANEOUS_USE, and prints only once they are reset or freed, so let the program exit cleanly";
    Refusal::new(ContainerErrorKind::Damaged, message)
}

/// The rows so far, and what was wrong with the others.
#[derive(Default)]
struct LogReader {
    measurements: Vec<Measurement>,
    timings: Vec<RowTiming>,
    warned: [bool; WARNINGS.len()],
    has_hole: bool,
    lost_rows: usize,
    first_lost_line: Option<usize>,
    first_line_without_hash: Option<usize>,
    /// Some time lacks Mesa's three decimals, so a spreadsheet has saved the log.
    is_reformatted: bool,
    /// The most decimals that any `time_us` has.
    max_places: usize,
}

impl LogReader {
    /// Whether the row's last field has fewer decimals than all times before it, as after a cut.
    fn lacks_decimals(&self, row: &LogRow) -> bool {
        !self.is_reformatted && row.idle.places == MESA_PLACES && row.time.places < MESA_PLACES
    }

    fn add(&mut self, row: LogRow, line: usize) {
        self.is_reformatted |= row.idle.places != MESA_PLACES || row.time.places != MESA_PLACES;
        self.max_places = self.max_places.max(row.time.places);
        if row.lacks_hash {
            self.first_line_without_hash.get_or_insert(line);
        }
        self.timings.push(row.timing);
        self.measurements.push(row.measurement);
    }

    fn lose(&mut self, line: usize) {
        self.lost_rows += 1;
        self.first_lost_line.get_or_insert(line);
    }

    fn last_tick(&self) -> Option<u64> {
        let (_, end) = self.timings.last()?.ticks?;
        Some(end)
    }

    fn finish(mut self) -> Result<Profile, Refusal> {
        let mut problems = self.losses();
        if self.timings.is_empty() {
            let Some(last) = problems.pop() else { return Err(no_rows()) };
            let refusal = Refusal::new(ContainerErrorKind::Damaged, last.message);
            return Err(refusal.within("no row of this INTEL_MEASURE log is usable"));
        }
        problems.extend(self.notices());
        for (measurement, start_ns) in self.measurements.iter_mut().zip(timeline::starts(&self.timings)) {
            measurement.start_ns = start_ns;
        }
        self.measurements.shrink_to_fit();
        Ok(Profile {
            container: Container::IntelMeasure,
            producer: Some(Producer::Mesa),
            measurements: self.measurements,
            problems,
            ..Profile::default()
        })
    }

    /// The problems that explain missing rows.
    fn losses(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.has_hole {
            let message = "the log has a run of NULs, where a second process may have wiped rows; give each process \
                           a file of its own";
            problems.push(Problem::new(DiagnosticCode::WipedRows, message));
        }
        for ((_, remedy), warned) in WARNINGS.iter().zip(self.warned) {
            if warned {
                problems.push(Problem::new(DiagnosticCode::RowsDropped, *remedy));
            }
        }
        if let Some(line) = self.first_lost_line {
            let rows = match self.lost_rows {
                1 => "the row".to_owned(),
                count => format!("{count} rows, starting with that"),
            };
            let message = format!(
                "{rows} on line {line} could not be read, being cut short, torn or edited; let the program exit \
                 cleanly, and give each process a file of its own"
            );
            problems.push(Problem::new(DiagnosticCode::CutRow, message));
        }
        problems
    }

    /// What a reader should know about the rows that are there.
    fn notices(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if let Some(line) = self.first_line_without_hash {
            let message =
                format!("rows have no pipeline where their shader hashes are unreadable, first on line {line}");
            problems.push(Problem::new(DiagnosticCode::UnreadableHash, message));
        }
        let merged = self.timings.iter().filter(|row| row.is_merged).count();
        if merged > 0 {
            let message = format!(
                "{merged} rows each stand for several intervals and describe only their first command; for a row \
                 per command, remove `interval` and `frame` from INTEL_MEASURE"
            );
            problems.push(Problem::new(DiagnosticCode::MergedRows, message));
        }
        if self.max_places == 0 {
            let message = "every time is in whole microseconds, as a spreadsheet rounds them, so short commands are \
                           inexact; the log as Mesa wrote it has nanoseconds";
            problems.push(Problem::new(DiagnosticCode::RoundedTimes, message));
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_past_the_limit_of_rows_is_refused() {
        let log = "draw_start,draw_end,frame,batch,event_index,event_count,type,count,\
                   vs,tcs,tes,gs,fs,cs,ms,ts,framebuffer,idle_us,time_us\n\
                   1000,1192,0,0,0,1,compute,1,0x0,0x0,0x0,0x0,0x0,0xabc,0x0,0x0,0x0,0.000,10.000\n\
                   1192,1384,0,0,1,1,compute,1,0x0,0x0,0x0,0x0,0x0,0xabc,0x0,0x0,0x0,0.000,10.000\n\
                   1384,1576,0,0,2,1,compute,1,0x0,0x0,0x0,0x0,0x0,0xabc,0x0,0x0,0x0,0.000,10.000\n";
        assert_eq!(read_up_to(log.as_bytes(), 3).ok().map(|profile| profile.measurements.len()), Some(3));
        let Err(refusal) = read_up_to(log.as_bytes(), 2) else { panic!("three rows pass a limit of two") };
        assert_eq!(refusal.kind, ContainerErrorKind::Limit);
        assert!(refusal.to_string().contains("more than 2 rows"), "{refusal}");
    }
}
