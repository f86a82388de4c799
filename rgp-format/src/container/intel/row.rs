//! The columns of a log, and one row of them.

use csv::StringRecord;

use super::number::{self, Decimal};
use crate::container::{Measurement, Work};

/// The columns of Mesa 25.0 to 26.1, 22.3 and the `cpu` mode, for logs on stderr, which have no header.
const LAYOUTS: [&str; 3] = [
    "draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,\
     vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us",
    "draw_start,draw_end,frame,batch,event_index,event_count,type,count,\
     vs,tcs,tes,gs,fs,cs,ms,ts,framebuffer,idle_us,time_us",
    "draw_start,frame,batch,batch_size,event_index,event_count,type,count",
];
const DRAW_STAGES: [&str; 7] = ["vs", "tcs", "tes", "gs", "fs", "ms", "ts"];
/// About 11 days. Ten million rows of more would not add up within 64 bits of nanoseconds.
const MOST_MICROSECONDS: f64 = 1e12;

/// What a line says about the columns.
pub(super) enum Heading {
    Gpu(Box<Columns>),
    /// The log has times of recording only.
    Cpu,
    /// The header lacks this column.
    Lacks(&'static str),
}

impl Heading {
    /// If `fields` are a header.
    pub(super) fn named(fields: &StringRecord) -> Option<Self> {
        // Rows far outnumber headers, and no name begins with a digit.
        if fields.iter().any(|field| field.starts_with(|c: char| c.is_ascii_digit())) {
            return None;
        }
        let names: Vec<_> = fields.iter().map(|name| name.trim().to_lowercase().replace([' ', '-'], "_")).collect();
        let telling = ["draw_start", "draw_end", "event_index", "event_count", "idle_us", "time_us"];
        (names.iter().filter(|name| telling.contains(&name.as_str())).count() >= 2).then(|| Self::of(&names))
    }

    /// If `fields` have the shape of a row.
    pub(super) fn implied(fields: &StringRecord) -> Option<Self> {
        let layout = LAYOUTS.iter().find(|layout| layout.split(',').count() == fields.len())?;
        let heading = Self::of(&layout.split(',').collect::<Vec<_>>());
        let fits = match &heading {
            Self::Gpu(columns) => columns.read(fields).is_some() && fields.iter().any(|field| field.contains("0x")),
            _ => fields.iter().map(str::trim).enumerate().all(|(index, field)| match index {
                6 => work(field).is_some(),
                _ => field.parse::<u64>().is_ok(),
            }),
        };
        fits.then_some(heading)
    }

    fn of(names: &[impl AsRef<str>]) -> Self {
        let find = |wanted: &str| names.iter().position(|name| name.as_ref() == wanted);
        if ["draw_end", "idle_us", "time_us"].iter().all(|name| find(name).is_none()) {
            return Self::Cpu;
        }
        let need = |name| find(name).ok_or(name);
        let columns = || {
            Ok(Columns {
                time: need("time_us")?,
                idle: need("idle_us")?,
                call: need("type")?,
                count: need("count")?,
                frame: need("frame")?,
                batch: need("batch")?,
                ticks: find("draw_start").zip(find("draw_end")),
                merged: find("event_count"),
                compute: find("cs"),
                draw_stages: DRAW_STAGES.map(find),
                // Releases with this column print the shaders' addresses, which differ from run to run.
                addresses: find("framebuffer").is_some(),
                len: names.len(),
            })
        };
        columns().map_or_else(Self::Lacks, |columns| Self::Gpu(Box::new(columns)))
    }
}

/// Where each field of a row is.
pub(super) struct Columns {
    time: usize,
    idle: usize,
    call: usize,
    count: usize,
    frame: usize,
    batch: usize,
    ticks: Option<(usize, usize)>,
    merged: Option<usize>,
    compute: Option<usize>,
    draw_stages: [Option<usize>; 7],
    addresses: bool,
    len: usize,
}

/// What places a row in time.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub(super) idle_ns: i64,
    pub(super) duration_ns: i64,
    /// Its start and end, unless a spreadsheet has rounded them.
    pub(super) ticks: Option<(u64, u64)>,
    /// It stands for several intervals.
    pub(super) merged: bool,
}

pub(super) struct Row {
    /// Without its start.
    pub(super) measurement: Measurement,
    pub(super) timing: Timing,
    pub(super) idle: Decimal,
    pub(super) time: Decimal,
    pub(super) lacks_hash: bool,
}

impl Columns {
    pub(super) fn read(&self, fields: &StringRecord) -> Option<Row> {
        // More fields than columns is a torn line that ran into the next.
        if fields.iter().skip(self.len).any(|field| !field.trim().is_empty()) {
            return None;
        }
        let field = |index: usize| fields.get(index).map(str::trim);
        let microseconds = |index| number::decimal(field(index)?).filter(|time| time.value <= MOST_MICROSECONDS);
        let (idle, time) = (microseconds(self.idle)?, microseconds(self.time)?);
        let mark = time.mark.or(idle.mark);
        let count = |index| number::count(field(index)?, mark);
        let call = field(self.call).filter(|call| call.starts_with(char::is_alphabetic))?;
        let work = work(call);
        let pipeline = work.map_or(Some(0), |work| self.pipeline(work, fields));
        let tick = |index| number::integer(field(index)?, mark);
        let timing = Timing {
            idle_ns: (idle.value * 1000.0).round() as i64,
            duration_ns: (time.value * 1000.0).round() as i64,
            ticks: self.ticks.and_then(|(start, end)| tick(start).zip(tick(end))),
            merged: self.merged.map_or(Some(1), count)? > 1,
        };
        let total = count(self.count)?;
        let measurement = Measurement {
            work,
            call: call.to_owned(),
            start_ns: 0,
            duration_ns: timing.duration_ns,
            pipeline: pipeline.filter(|&pipeline| pipeline != 0 && !self.addresses),
            threads: (work == Some(Work::Dispatch) && total > 0 && !timing.merged).then_some(total),
            count: total,
            frame: count(self.frame)?,
            batch: count(self.batch)?,
        };
        Some(Row { measurement, timing, idle, time, lacks_hash: pipeline.is_none() })
    }

    /// 0 if the row names no shader, and `None` if its hashes cannot be read.
    fn pipeline(&self, work: Work, fields: &StringRecord) -> Option<u64> {
        let hash = |index: usize| number::hex(fields.get(index)?.trim());
        if work == Work::Dispatch {
            return hash(self.compute?);
        }
        let mut stages = [[0; 8]; DRAW_STAGES.len()];
        for (stage, index) in stages.iter_mut().zip(self.draw_stages) {
            *stage = index.map_or(Some(0), hash)?.to_le_bytes();
        }
        let stages = stages.as_flattened();
        Some(if stages.iter().any(|&byte| byte != 0) { xxhash_rust::xxh3::xxh3_64(stages) } else { 0 })
    }
}

fn work(call: &str) -> Option<Work> {
    let starts = |word: &str| call.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if starts("compute") { Some(Work::Dispatch) } else { (starts("draw") || starts("st/")).then_some(Work::Draw) }
}
