//! From the counter chunks of a legacy file to [`Counters`].

use super::profile::walk;
use super::{ChunkFraming, ChunkKind, DerivedRecord, LegacyChunk, LegacyFile};
use crate::container::counters::{RawCounters, StoredCounter};
use crate::container::error::Refusal;
use crate::container::{CounterSeries, Counters, limits};

/// The contents of the chunks of these kinds. One that the file ends in is left out, as the profile reports.
fn chunks<'a>(
    bytes: &'a [u8],
    kinds: &[ChunkKind],
) -> Result<impl Iterator<Item = Result<LegacyChunk<'a>, Refusal>>, Refusal> {
    let (chunks, _) = walk(&LegacyFile::parse(bytes)?)?;
    let wanted = chunks.into_iter().filter(|chunk| kinds.contains(&chunk.kind) && chunk.framing != ChunkFraming::Cut);
    Ok(wanted.map(|chunk| Ok(chunk.parse()?)))
}

pub(in crate::container) fn finished(bytes: &[u8]) -> Result<Option<Counters>, Refusal> {
    for chunk in chunks(bytes, &[ChunkKind::DERIVED_SPM, ChunkKind::OLD_DERIVED_SPM])? {
        let LegacyChunk::DerivedSpm(spm) = chunk? else { continue };
        limits::check(spm.counters.len(), limits::COUNTERS, "counters")?;
        let mut groups = vec![None; spm.counters.len()];
        for group in &spm.groups {
            for member in group.members.iter() {
                if let Some(name) = groups.get_mut(member as usize) {
                    name.get_or_insert(group.name);
                }
            }
        }
        let finish = |(record, group): (&DerivedRecord<'_>, _)| {
            let components = record.members.iter().filter_map(|member| spm.components.get(member as usize));
            stored(record).finish(group, components.map(stored))
        };
        let mut counters: Vec<_> = spm.counters.iter().zip(groups).map(finish).collect();
        CounterSeries::make_names_unique(&mut counters);
        return Ok(Counters::new(spm.timestamps.iter().collect(), spm.interval_cycles, counters, Vec::new()));
    }
    Ok(None)
}

fn stored<'a>(record: &DerivedRecord<'a>) -> StoredCounter<'a> {
    StoredCounter {
        name: record.name,
        description: record.description,
        unit: record.unit.map(Into::into),
        values: record.values,
    }
}

pub(in crate::container) fn raw(bytes: &[u8]) -> Result<Option<RawCounters>, Refusal> {
    let Some(LegacyChunk::Spm(spm)) = chunks(bytes, &[ChunkKind::SPM])?.next().transpose()? else { return Ok(None) };
    limits::check(spm.counters.len(), limits::COUNTERS, "counters")?;
    let mut raw = RawCounters::new(spm.timestamps.iter().collect(), spm.interval_cycles);
    for counter in &spm.counters {
        if !raw.add(counter) {
            return Ok(None);
        }
    }
    Ok(Some(raw))
}
