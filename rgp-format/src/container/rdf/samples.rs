//! From the counter chunks of an RDF file to [`Counters`].

use std::collections::{BTreeMap, HashMap, HashSet};

use bytes::Bytes;

use super::profile::{Device, refuse_other_kinds};
use super::reader::Reader;
use super::{Chunk, Derived};
use crate::container::counters::{RawCounters, Stored};
use crate::container::error::Refusal;
use crate::container::{Counter, Counters, limits};

/// The counter chunks of a profile that has some.
pub(in crate::container) struct Session<'a> {
    reader: Reader<'a>,
    device: Device,
    timestamps: Vec<u64>,
    interval_cycles: u32,
}

impl<'a> Session<'a> {
    pub(in crate::container) fn find(bytes: &'a Bytes) -> Result<Option<Self>, Refusal> {
        let reader = Reader::new(bytes)?;
        refuse_other_kinds(&reader)?;
        // A missing instance would make its sum too small.
        if let Some((_, error)) = reader.strays().find(|(id, _)| id.contains("Spm")) {
            return Err(error.into());
        }
        let device = Device::find(&reader)?;
        for chunk in reader.select(&["SpmSession"])? {
            let session = reader.with(&chunk, |contents, _| match contents {
                Chunk::SpmSession(session) => {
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
        let (mut all, mut groups) = (BTreeMap::new(), HashMap::new());
        for (chunk, data) in chunks.iter().zip(&data) {
            match chunk.parse(data)? {
                Chunk::DerivedCounter(counter) if counter.values.len() != self.timestamps.len() => return Err(uneven()),
                Chunk::DerivedCounter(counter) => all.extend([(counter.index, counter)]),
                Chunk::DerivedGroup(group) => groups.extend(group.members.iter().map(|member| (member, group.name))),
                _ => {}
            }
        }
        // Components are counters too. Those in no group serve only the counters that list them.
        let components: HashSet<u32> = all.values().flat_map(|counter| counter.members.iter()).collect();
        let shown =
            all.values().filter(|counter| groups.contains_key(&counter.index) || !components.contains(&counter.index));
        let finish = |counter: &Derived<'_>| {
            let components = counter.members.iter().filter_map(|member| all.get(&member));
            stored(counter).finish(groups.get(&counter.index).copied(), components.map(stored))
        };
        let mut counters: Vec<_> = shown.map(finish).collect();
        Counter::make_names_unique(&mut counters);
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
                Chunk::SpmCounter(counter) => self.device.own(counter).is_none_or(|counter| raw.add(&counter)),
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

fn stored<'a>(counter: &Derived<'a>) -> Stored<'a> {
    Stored { name: counter.name, description: counter.description, unit: counter.unit, values: counter.values }
}
