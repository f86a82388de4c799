//! The columns of a log, and one row of them.

use csv::StringRecord;

use super::number::{self, Decimal, DecimalMark};
use crate::container::{MeasuredWork, Measurement};

/// The columns that Mesa's releases write. A log on stderr has no header, so its rows are tried against each.
const LAYOUTS: [&str; 5] = [
    // 25.0 to 26.1.
    "draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,\
     vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us",
    // 23.2.
    "draw_start,draw_end,frame,batch,renderpass,event_index,event_count,type,count,\
     vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us",
    // 22.3.
    "draw_start,draw_end,frame,batch,event_index,event_count,type,count,\
     vs,tcs,tes,gs,fs,cs,ms,ts,framebuffer,idle_us,time_us",
    // The `cpu` mode, with and without `batch_size`.
    "draw_start,frame,batch,batch_size,event_index,event_count,type,count",
    "draw_start,frame,batch,event_index,event_count,type,count",
];
const DRAW_STAGES: [&str; 7] = ["vs", "tcs", "tes", "gs", "fs", "ms", "ts"];
/// About 11 days. Ten million rows of more would not add up within 64 bits of nanoseconds.
const MAX_MICROSECONDS: f64 = 1e12;

/// What a line says about the columns.
pub(super) enum Heading {
    Gpu(Box<LogColumns>),
    /// The log has times of recording only.
    Cpu,
    /// The header lacks this column.
    Lacks(&'static str),
}

impl Heading {
    /// If `fields` are a header.
    pub(super) fn from_header(fields: &StringRecord) -> Option<Self> {
        // Rows far outnumber headers, and no name begins with a digit.
        if fields.iter().any(|field| field.starts_with(|c: char| c.is_ascii_digit())) {
            return None;
        }
        let names: Vec<_> = fields.iter().map(|name| name.trim().to_lowercase().replace([' ', '-'], "_")).collect();
        let distinctive = ["draw_start", "draw_end", "event_index", "event_count", "idle_us", "time_us"];
        let found = names.iter().filter(|name| distinctive.contains(&name.as_str())).count();
        (found >= 2).then(|| Self::from_names(&names))
    }

    /// If `fields` have the shape of a row.
    pub(super) fn from_row(fields: &StringRecord) -> Option<Self> {
        for layout in LAYOUTS.iter().filter(|layout| layout.split(',').count() == fields.len()) {
            let names: Vec<_> = layout.split(',').collect();
            let heading = Self::from_names(&names);
            let fits = match &heading {
                Self::Gpu(columns) => {
                    columns.read_with_either_mark(fields).is_some() && fields.iter().any(|field| field.contains("0x"))
                }
                _ => is_cpu_row(&names, fields),
            };
            if fits {
                return Some(heading);
            }
        }
        None
    }

    fn from_names(names: &[impl AsRef<str>]) -> Self {
        let has_gpu_times = names.iter().any(|name| ["draw_end", "idle_us", "time_us"].contains(&name.as_ref()));
        if !has_gpu_times {
            return Self::Cpu;
        }
        match LogColumns::find(names) {
            Ok(columns) => Self::Gpu(Box::new(columns)),
            Err(missing) => Self::Lacks(missing),
        }
    }
}

fn is_cpu_row(names: &[&str], fields: &StringRecord) -> bool {
    names.iter().zip(fields).all(|(&name, field)| match name {
        "type" => work(field.trim()).is_some(),
        _ => field.trim().parse::<u64>().is_ok(),
    })
}

/// Where each field of a row is.
pub(super) struct LogColumns {
    time: usize,
    idle: usize,
    call: usize,
    count: usize,
    frame: usize,
    batch: usize,
    ticks: Option<(usize, usize)>,
    event_count: Option<usize>,
    compute: Option<usize>,
    draw_stages: [Option<usize>; DRAW_STAGES.len()],
    /// The stage columns hold the shaders' addresses, which differ from run to run, and not their hashes.
    has_addresses: bool,
    len: usize,
}

/// What places a row in time.
#[derive(Clone, Copy)]
pub(super) struct RowTiming {
    pub(super) idle_ns: i64,
    pub(super) duration_ns: i64,
    /// Its start and end, unless a spreadsheet has rounded them.
    pub(super) ticks: Option<(u64, u64)>,
    /// It stands for several intervals.
    pub(super) is_merged: bool,
}

impl RowTiming {
    /// Its duration by its ticks. A merged row's ticks span its gaps too, so they do not give one.
    pub(super) fn duration_ticks(&self) -> Option<u64> {
        let (start, end) = self.ticks?;
        (end > start && !self.is_merged).then(|| end - start)
    }
}

pub(super) struct LogRow {
    /// Without its start.
    pub(super) measurement: Measurement,
    pub(super) timing: RowTiming,
    pub(super) idle: Decimal,
    pub(super) time: Decimal,
    pub(super) lacks_hash: bool,
}

impl LogColumns {
    /// The error is a column that is needed and not there.
    fn find(names: &[impl AsRef<str>]) -> Result<Self, &'static str> {
        let position = |wanted: &str| names.iter().position(|name| name.as_ref() == wanted);
        let required = |name| position(name).ok_or(name);
        let has = |name| position(name).is_some();
        Ok(Self {
            time: required("time_us")?,
            idle: required("idle_us")?,
            call: required("type")?,
            count: required("count")?,
            frame: required("frame")?,
            batch: required("batch")?,
            ticks: position("draw_start").zip(position("draw_end")),
            event_count: position("event_count"),
            compute: position("cs"),
            draw_stages: DRAW_STAGES.map(position),
            // Hashes came with `batch_size`, a release after `renderpass` replaced `framebuffer`.
            has_addresses: has("framebuffer") || has("renderpass") && !has("batch_size"),
            len: names.len(),
        })
    }

    /// `idle_us` and `time_us`, as they are written.
    pub(super) fn time_texts<'a>(&self, fields: &'a StringRecord) -> (&'a str, &'a str) {
        let text = |index| fields.get(index).unwrap_or_default().trim();
        (text(self.idle), text(self.time))
    }

    /// For telling rows from other lines while the decimal mark is unknown.
    pub(super) fn read_with_either_mark(&self, fields: &StringRecord) -> Option<LogRow> {
        [None, Some(DecimalMark::Point), Some(DecimalMark::Comma)].into_iter().find_map(|mark| self.read(fields, mark))
    }

    pub(super) fn read(&self, fields: &StringRecord, mark: Option<DecimalMark>) -> Option<LogRow> {
        // More fields than columns is a torn line that ran into the next.
        if fields.iter().skip(self.len).any(|field| !field.trim().is_empty()) {
            return None;
        }
        let field = |index: usize| fields.get(index).map(str::trim);
        let microseconds = |index| number::decimal(field(index)?, mark).filter(|time| time.value <= MAX_MICROSECONDS);
        let count = |index| number::count(field(index)?, mark);
        let tick = |index| number::integer(field(index)?, mark);

        let idle = microseconds(self.idle)?;
        let time = microseconds(self.time)?;
        let intervals = match self.event_count {
            Some(index) => count(index)?,
            None => 1,
        };
        let timing = RowTiming {
            idle_ns: (idle.value * 1000.0).round() as i64,
            duration_ns: (time.value * 1000.0).round() as i64,
            ticks: self.ticks.and_then(|(start, end)| tick(start).zip(tick(end))),
            is_merged: intervals > 1,
        };
        let call = field(self.call).filter(|call| call.starts_with(char::is_alphabetic))?;
        let work = work(call);
        let pipeline = match work {
            Some(work) if !self.has_addresses => self.pipeline(work, fields),
            _ => Some(0),
        };
        let total = count(self.count)?;
        let measurement = Measurement {
            work,
            call: call.to_owned(),
            start_ns: 0,
            duration_ns: timing.duration_ns,
            pipeline: pipeline.filter(|&pipeline| pipeline != 0),
            threads: (work == Some(MeasuredWork::Dispatch) && total > 0 && !timing.is_merged).then_some(total),
            count: total,
            frame: count(self.frame)?,
            batch: count(self.batch)?,
        };
        Some(LogRow { measurement, timing, idle, time, lacks_hash: pipeline.is_none() })
    }

    /// 0 if the row names no shader, and `None` if its hashes cannot be read.
    fn pipeline(&self, work: MeasuredWork, fields: &StringRecord) -> Option<u64> {
        let hash = |index: usize| number::hex(fields.get(index)?.trim());
        if work == MeasuredWork::Dispatch {
            return hash(self.compute?);
        }
        let mut stages = [[0; 8]; DRAW_STAGES.len()];
        for (stage, index) in stages.iter_mut().zip(self.draw_stages) {
            if let Some(index) = index {
                *stage = hash(index)?.to_le_bytes();
            }
        }
        let stages = stages.as_flattened();
        Some(if stages.iter().any(|&byte| byte != 0) { xxhash_rust::xxh3::xxh3_64(stages) } else { 0 })
    }
}

fn work(call: &str) -> Option<MeasuredWork> {
    let starts_with = |word: &str| call.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if starts_with("compute") {
        Some(MeasuredWork::Dispatch)
    } else if starts_with("draw") || starts_with("st/") {
        Some(MeasuredWork::Draw)
    } else {
        None
    }
}
