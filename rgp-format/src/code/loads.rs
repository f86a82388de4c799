//! Pairs loader events with the code objects that they mean.

use std::collections::{HashMap, HashSet};

use super::{ADDRESS_MASK, Abi, CodeObject};
use crate::container::LoaderEvent;

/// The time that a code object spent at one address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    pub object: usize,
    pub address: u64,
    pub loaded_at: u64,
    pub unloaded_at: Option<u64>,
}

/// The loads in order of time, and how many hashes were loaded that belong to no object.
///
/// Objects that store no hash get theirs here.
pub(super) fn pair(objects: &mut [CodeObject], events: &[LoaderEvent]) -> (Vec<Load>, usize) {
    let mut owners: HashMap<u128, Vec<usize>> = HashMap::new();
    for (index, object) in objects.iter().enumerate() {
        if let Some(hash) = object.hash {
            owners.entry(hash).or_default().push(index);
        }
    }
    for (hash, index) in pair_by_order(objects, events, &owners) {
        objects[index].hash.get_or_insert(hash);
        owners.insert(hash, vec![index]);
    }

    // Mesa stores a pipeline that was created twice as two files with one hash, each with its own load.
    let mut turns: HashMap<u128, usize> = HashMap::new();
    let mut missing = HashSet::new();
    let mut owned = Vec::new();
    for event in events {
        match owners.get(&event.hash) {
            Some(owners) => {
                let turn = turns.entry(event.hash).or_default();
                owned.push((event, owners[(*turn).min(owners.len() - 1)]));
                if !event.unload {
                    *turn += 1;
                }
            }
            None if event.unload => {}
            None => {
                missing.insert(event.hash);
            }
        }
    }
    owned.sort_by_key(|(event, _)| event.cpu_time);

    let mut loads: Vec<Load> = Vec::new();
    let mut resident = HashMap::new();
    for (event, object) in owned {
        let address = event.address & ADDRESS_MASK;
        if !event.unload {
            resident.insert((event.hash, address), loads.len());
            loads.push(Load { object, address, loaded_at: event.cpu_time, unloaded_at: None });
        } else if let Some(load) = resident.remove(&(event.hash, address)) {
            loads[load].unloaded_at = Some(event.cpu_time).filter(|&time| time != 0);
        }
    }
    // Every trace of a rocprofv3 folder repeats the same loads. The last of each counts.
    let mut seen = HashSet::new();
    loads.reverse();
    loads.retain(|load| seen.insert((load.object, load.address, load.loaded_at)));
    loads.reverse();
    (loads, missing.len())
}

/// An HSA file has no hash in it. Writers append it when its hash is first loaded, so the k-th such file belongs to
/// the k-th distinct hash. PAL tells files apart by the high half alone. We rely on this only if the counts agree.
fn pair_by_order(
    objects: &[CodeObject],
    events: &[LoaderEvent],
    owners: &HashMap<u128, Vec<usize>>,
) -> Vec<(u128, usize)> {
    let hashless = |object: &CodeObject| object.hash.is_none() && matches!(object.abi, None | Some(Abi::Hsa));
    let files: Vec<usize> = (0..objects.len()).filter(|&index| hashless(&objects[index])).collect();
    let hashes =
        events.iter().filter(|event| !event.unload && !owners.contains_key(&event.hash)).map(|event| event.hash);
    let by_identity = |shift: u32| {
        let mut order = HashMap::new();
        let pair = |hash: u128| {
            let next = order.len();
            Some((hash, *files.get(*order.entry(hash >> shift).or_insert(next))?))
        };
        let pairs: Vec<_> = hashes.clone().map(pair).collect::<Option<_>>()?;
        (order.len() == files.len()).then_some(pairs)
    };
    // Where the high halves are all 0, as ROCm writes them, they tell nothing apart.
    let has_high_halves = hashes.clone().all(|hash| hash >> 64 != 0 && hash >> 64 != hash & u128::from(u64::MAX));
    by_identity(0).or_else(|| by_identity(64).filter(|_| has_high_halves)).unwrap_or_default()
}
