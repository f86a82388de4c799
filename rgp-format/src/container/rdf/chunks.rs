//! Parsing each kind of chunk, in each of its versions.

use super::RawRdfChunk;
use super::layouts::*;
use crate::container::Malformed;
use crate::container::parse::{Array, Field, at, span, split, until_nul};
use crate::container::records::{
    ClockCalibration, CounterSamples, LoaderRecord, PsoCorrelation, QueueInfo, SpmCounter,
};

/// A parsed chunk. One of a newer version is read as far as its known fields go.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RdfChunk<'a> {
    /// `AsicInfo`: one for each GPU in the system.
    AsicInfo(Box<PerGpu<RdfAsicInfo<'a>>>),
    /// `ApiInfo`.
    ApiInfo(RdfApiInfo),
    /// `ClockCalibration`: one for each GPU.
    ClockCalibration(PerGpu<ClockCalibration>),
    /// `SqttData`: one for each traced engine.
    SqttData(PerGpu<SqttData<'a>>),
    /// `CodeObject`: one for each ELF file.
    CodeObject(PerGpu<RdfCodeObject<'a>>),
    /// `COLoadEvent`: every load and unload in the life of the process.
    LoaderEvents(Vec<PerGpu<LoaderRecord>>),
    /// `PsoCorrelation`.
    PsoCorrelation(Vec<PerGpu<PsoCorrelation<'a>>>),
    /// `COCorrelation`, for pipelines made of several ELF files.
    CodeObjectCorrelation(Vec<CodeObjectCorrelation>),
    /// `QueueInfo`: one for each queue.
    QueueInfo(PerGpu<QueueInfo>),
    /// `QueueEvent`: one for each event.
    QueueEvent(PerGpu<RdfQueueEvent>),
    /// `SpmSession`.
    SpmSession(PerGpu<SpmSession<'a>>),
    /// `SpmCounterData`: one for each instance of each event.
    SpmCounter(PerGpu<SpmCounter<'a>>),
    /// `DerivedSpmSes`.
    DerivedSession(DerivedSession),
    /// `DerivedSpmCtr`.
    DerivedCounter(RdfDerivedRecord<'a>),
    /// `DerivedSpmGroup`.
    DerivedGroup(RdfDerivedRecord<'a>),
    /// `StringTable`.
    StringTable(StringTable<'a>),
    /// `UserMarkerHist`.
    UserMarkerHistory(UserMarkerHistory<'a>),
    /// `TraceConfig`: the JSON request that started the trace.
    TraceConfig(&'a [u8]),
    /// `SystemInfo`: JSON about the host, its GPUs and the driver.
    SystemInfo(&'a [u8]),
    /// `DriverOverrides`: JSON about the driver's settings.
    DriverOverrides(&'a [u8]),
    /// `TraceError`, with its text. It stands in for a chunk that could not be produced.
    TraceError(TraceFailure<'a>, &'a [u8]),
    /// `TraceProcessInfo`.
    ProcessInfo(ProcessInfo<'a>),
    /// The data of any other chunk.
    Opaque(&'a [u8]),
}

impl<'a> RawRdfChunk<'a> {
    /// Reads the chunk's contents from its header and its [`data`](Self::data).
    pub fn parse(&self, data: &'a [u8]) -> Result<RdfChunk<'a>, Malformed> {
        self.contents(data).ok_or(self.malformed("chunk"))
    }

    fn contents(&self, data: &'a [u8]) -> Option<RdfChunk<'a>> {
        let header = self.header;
        let version = self.entry.version;
        // Most layouts gained their PCI id with version 2, padded to the alignment of what follows.
        let (wide, narrow) = if version > 1 { (8, 4) } else { (0, 0) };
        Some(match self.entry.id.bytes() {
            b"AsicInfo" | b"ASIC_INFO" => RdfChunk::AsicInfo(Box::new(per_gpu(data, wide)?)),
            b"ApiInfo" => RdfChunk::ApiInfo(api_info(data, version)?),
            b"ClockCalibration" => RdfChunk::ClockCalibration(per_gpu(data, wide)?),
            b"SqttData" => RdfChunk::SqttData(sqtt_data(header, data)?),
            b"CodeObject" => {
                RdfChunk::CodeObject(per_gpu(header, wide)?.map(|hash| Some(RdfCodeObject { hash, elf: data }))?)
            }
            b"COLoadEvent" => RdfChunk::LoaderEvents(records(header, data, 40, |record| {
                let kind = at(record, narrow)?;
                let pci_id = at(record, 0).filter(|_| version > 1);
                Some(PerGpu { pci_id, value: LoaderRecord { kind, ..at(record, 0)? } })
            })?),
            b"PsoCorrelation" => {
                RdfChunk::PsoCorrelation(records(header, data, 88 + wide, |record| per_gpu(record, wide))?)
            }
            b"COCorrelation" => RdfChunk::CodeObjectCorrelation(records(header, data, 40, |record| at(record, 0))?),
            b"QueueInfo" => RdfChunk::QueueInfo(per_gpu(data, 8)?),
            b"QueueEvent" => RdfChunk::QueueEvent(per_gpu(data, 8)?),
            b"SpmSession" => RdfChunk::SpmSession(per_gpu(header, narrow)?.map(
                |[_flags, interval_cycles, samples, counters]: [u32; 4]| {
                    Some(SpmSession { interval_cycles, counters, timestamps: Array::new(data, samples, 8)? })
                },
            )?),
            b"SpmCounterData" => {
                RdfChunk::SpmCounter(per_gpu(header, narrow)?.map(|[block, instance, event, width]: [u32; 4]| {
                    let samples = u32::try_from(data.len()).ok()?.checked_div(width)?;
                    Some(SpmCounter {
                        block,
                        instance,
                        event: Some(event),
                        values: CounterSamples::new(data, samples, width)?,
                    })
                })?)
            }
            b"DerivedSpmSes" => RdfChunk::DerivedSession(at(data, 4)?),
            b"DerivedSpmCtr" => {
                let [index, members, unit, name, description] = at(header, 4)?;
                RdfChunk::DerivedCounter(derived(data, index, Some(unit), [members, name, description])?)
            }
            b"DerivedSpmGroup" => RdfChunk::DerivedGroup(derived(data, at(header, 4)?, None, at(header, 8)?)?),
            b"StringTable" => RdfChunk::StringTable(StringTable {
                id: at(header, 0)?,
                offsets: Array::new(data, at(header, 4)?, 4)?,
                data,
            }),
            b"UserMarkerHist" => {
                let [command_buffer, string_table, count] = at(header, 0)?;
                let operations = Array::new(data, count, 4)?;
                RdfChunk::UserMarkerHistory(UserMarkerHistory { command_buffer, string_table, operations })
            }
            b"TraceConfig" => RdfChunk::TraceConfig(until_nul(data)),
            b"SystemInfo" => RdfChunk::SystemInfo(until_nul(data)),
            b"DriverOverrides" => RdfChunk::DriverOverrides(until_nul(data)),
            b"TraceError" => RdfChunk::TraceError(at(header, 0)?, until_nul(data)),
            b"TraceProcessInfo" => {
                let path = until_nul(span(data, 8_u32, at::<u32>(data, 4)?)?);
                RdfChunk::ProcessInfo(ProcessInfo { id: at(data, 0)?, path })
            }
            _ => RdfChunk::Opaque(data),
        })
    }
}

impl<T> PerGpu<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Option<PerGpu<U>> {
        Some(PerGpu { pci_id: self.pci_id, value: convert(self.value)? })
    }
}

/// A value behind a PCI id that takes `id_bytes`, which is 0 where there is none.
fn per_gpu<'a, T: Field<'a>>(bytes: &'a [u8], id_bytes: usize) -> Option<PerGpu<T>> {
    Some(PerGpu { pci_id: at(bytes, 0).filter(|_| id_bytes > 0), value: at(bytes, id_bytes)? })
}

fn api_info(data: &[u8], version: u32) -> Option<RdfApiInfo> {
    let info: RdfApiInfo = at(data, 0)?;
    // Version 2 moved "generic" from last place to first.
    Some(if version == 1 && info.api < 8 { RdfApiInfo { api: (info.api + 1) % 8, ..info } } else { info })
}

fn sqtt_data<'a>(header: &'a [u8], data: &'a [u8]) -> Option<PerGpu<SqttData<'a>>> {
    // Before version 3 the fields lead the data, with or without the PCI id, and only the size tells which.
    let (header, tokens) = if header.is_empty() { data.split_at_checked(data.len() % 32)? } else { (header, data) };
    per_gpu(header, if header.len() == 20 { 0 } else { 4 })?.map(|header| Some(SqttData { header, tokens }))
}

/// Version 1 has no header. Later ones state a count, which also gives the size of a newer version's records.
fn records<'a, T>(header: &[u8], data: &'a [u8], size: usize, read: impl Fn(&'a [u8]) -> Option<T>) -> Option<Vec<T>> {
    let count = at::<u32>(header, 0).map_or(data.len() / size, |count| count as usize);
    let stride = data.len().checked_div(count).unwrap_or(size);
    if stride < size {
        return None;
    }
    data.chunks_exact(stride).take(count).map(read).collect()
}

fn derived(
    data: &[u8],
    index: u32,
    unit: Option<u32>,
    [members, name, description]: [u32; 3],
) -> Option<RdfDerivedRecord<'_>> {
    // Only the session states the number of samples, so the values are what the rest leaves.
    let tail = 4 * u64::from(members) + u64::from(name) + u64::from(description);
    let samples = if unit.is_some() { (data.len() as u64).checked_sub(tail)? / 8 } else { 0 };
    let mut rest = data;
    Some(RdfDerivedRecord {
        index,
        unit,
        values: Array::split(&mut rest, samples.try_into().ok()?, 8)?,
        members: Array::split(&mut rest, members, 4)?,
        name: split(&mut rest, name)?,
        description: split(&mut rest, description)?,
    })
}
