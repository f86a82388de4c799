//! From the counter chunks of a legacy file to [`Counters`].

use super::profile::walk;
use super::{Chunk, ChunkKind, DerivedRecord, File, Framing};
use crate::container::counters::{RawCounters, Stored};
use crate::container::error::Refusal;
use crate::container::{Counter, Counters, limits};

/// The contents of the chunks of these kinds. One that the file ends in is left out, as the profile reports.
fn chunks<'a>(
    bytes: &'a [u8],
    kinds: &[ChunkKind],
) -> Result<impl Iterator<Item = Result<Chunk<'a>, Refusal>>, Refusal> {
    let (chunks, _) = walk(&File::parse(bytes)?)?;
    let wanted = chunks.into_iter().filter(|chunk| kinds.contains(&chunk.kind) && chunk.framing != Framing::Cut);
    Ok(wanted.map(|chunk| Ok(chunk.parse()?)))
}

pub(in crate::container) fn finished(bytes: &[u8]) -> Result<Option<Counters>, Refusal> {
    for chunk in chunks(bytes, &[ChunkKind::DERIVED_SPM, ChunkKind::OLD_DERIVED_SPM])? {
        let Chunk::DerivedSpm(spm) = chunk? else { continue };
        limits::check(spm.counters.len(), limits::COUNTERS, "counters")?;
        let mut groups = vec![None; spm.counters.len()];
        for (member, name) in
            spm.groups.iter().flat_map(|group| group.members.iter().map(|member| (member, group.name)))
        {
            if let Some(group) = groups.get_mut(member as usize) {
                group.get_or_insert(name);
            }
        }
        let finish = |(record, group): (&DerivedRecord<'_>, _)| {
            let components = record.members.iter().filter_map(|member| spm.components.get(member as usize));
            stored(record).finish(group, components.map(stored))
        };
        let mut counters: Vec<_> = spm.counters.iter().zip(groups).map(finish).collect();
        Counter::make_names_unique(&mut counters);
        return Ok(Counters::new(spm.timestamps.iter().collect(), spm.interval_cycles, counters, Vec::new()));
    }
    Ok(None)
}

fn stored<'a>(record: &DerivedRecord<'a>) -> Stored<'a> {
    Stored {
        name: record.name,
        description: record.description,
        unit: record.unit.map(Into::into),
        values: record.values,
    }
}

pub(in crate::container) fn raw(bytes: &[u8]) -> Result<Option<RawCounters>, Refusal> {
    let Some(Chunk::Spm(spm)) = chunks(bytes, &[ChunkKind::SPM])?.next().transpose()? else { return Ok(None) };
    limits::check(spm.counters.len(), limits::COUNTERS, "counters")?;
    let mut raw = RawCounters::new(spm.timestamps.iter().collect(), spm.interval_cycles);
    Ok(spm.counters.iter().all(|counter| raw.add(counter)).then_some(raw))
}
