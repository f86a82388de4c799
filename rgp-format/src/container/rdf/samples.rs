//! From the counter chunks of an RDF file to [`Counters`].

use std::collections::{BTreeMap, HashMap, HashSet};

use bytes::Bytes;

use super::profile::{TracedGpu, refuse_other_kinds};
use super::reader::RdfReader;
use super::{RdfChunk, RdfDerivedRecord};
use crate::container::counters::{RawCounters, StoredCounter};
use crate::container::error::Refusal;
use crate::container::{CounterSeries, Counters, limits};

/// The counter chunks of a profile that has some.
pub(in crate::container) struct CounterSession<'a> {
    reader: RdfReader<'a>,
    device: TracedGpu,
    timestamps: Vec<u64>,
    interval_cycles: u32,
}

impl<'a> CounterSession<'a> {
    pub(in crate::container) fn find(bytes: &'a Bytes) -> Result<Option<Self>, Refusal> {
        let reader = RdfReader::new(bytes)?;
        refuse_other_kinds(&reader)?;
        // A missing instance would make its sum too small.
        if let Some((_, error)) = reader.strays().find(|(id, _)| id.contains("Spm")) {
            return Err(error.into());
        }
        let device = TracedGpu::find(&reader)?;
        for chunk in reader.select(&["SpmSession"])? {
            let session = reader.with(&chunk, |contents, _| match contents {
                RdfChunk::SpmSession(session) => {
                    device.own(session).map(|session| (session.timestamps.iter().collect(), session.interval_cycles))
                }
                _ => None,
            })?;
            if let Some((timestamps, interval_cycles)) = session {
                return Ok(Some(Self { reader, device, timestamps, interval_cycles }));
            }
        }
        Ok(None)
    }

    pub(in crate::container) fn finished(&self) -> Result<Option<Counters>, Refusal> {
        let chunks = self.reader.select(&["DerivedSpmCtr", "DerivedSpmGroup"])?;
        limits::check(chunks.len(), limits::COUNTERS, "counters")?;
        let data = chunks.iter().map(|chunk| self.reader.data(chunk)).collect::<Result<Vec<_>, _>>()?;
        let mut all = BTreeMap::new();
        let mut groups = HashMap::new();
        for (chunk, data) in chunks.iter().zip(&data) {
            match chunk.parse(data)? {
                RdfChunk::DerivedCounter(counter) if counter.values.len() != self.timestamps.len() => {
                    return Err(uneven());
                }
                RdfChunk::DerivedCounter(counter) => {
                    all.insert(counter.index, counter);
                }
                RdfChunk::DerivedGroup(group) => groups.extend(group.members.iter().map(|member| (member, group.name))),
                _ => {}
            }
        }
        // Components are counters too. Those in no group serve only the counters that list them.
        let components: HashSet<u32> = all.values().flat_map(|counter| counter.members.iter()).collect();
        let shown =
            all.values().filter(|counter| groups.contains_key(&counter.index) || !components.contains(&counter.index));
        let finish = |counter: &RdfDerivedRecord<'_>| {
            let components = counter.members.iter().filter_map(|member| all.get(&member));
            stored(counter).finish(groups.get(&counter.index).copied(), components.map(stored))
        };
        let mut counters: Vec<_> = shown.map(finish).collect();
        CounterSeries::make_names_unique(&mut counters);
        Ok(Counters::new(self.timestamps.clone(), self.interval_cycles, counters, Vec::new()))
    }

    pub(in crate::container) fn derived(&self) -> Result<Option<Counters>, Refusal> {
        Ok(self.raw()?.derived(self.device.gfx, self.device.gpu.as_ref()))
    }

    pub(in crate::container) fn raw(&self) -> Result<RawCounters, Refusal> {
        let chunks = self.reader.select(&["SpmCounterData"])?;
        limits::check(chunks.len(), limits::COUNTERS, "counters")?;
        let mut raw = RawCounters::new(self.timestamps.clone(), self.interval_cycles);
        for chunk in &chunks {
            let whole = self.reader.with(chunk, |contents, _| match contents {
                RdfChunk::SpmCounter(counter) => self.device.own(counter).is_none_or(|counter| raw.add(&counter)),
                _ => true,
            })?;
            if !whole {
                return Err(uneven());
            }
        }
        Ok(raw)
    }
}

fn uneven() -> Refusal {
    Refusal::damaged("its counters do not have one value for each sample")
}

fn stored<'a>(counter: &RdfDerivedRecord<'a>) -> StoredCounter<'a> {
    StoredCounter { name: counter.name, description: counter.description, unit: counter.unit, values: counter.values }
}
