//! The driver does a barrier's transitions, a clear or a build as small jobs that leave the GPU empty. Their shaders
//! and grids are not the program's to change, so the finding names what asked for them.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Error;
use crate::ids::EventNumber;
use crate::query::Query;
use crate::tables::barriers::{self, Barrier};
use crate::tables::events::Event;
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::tables::explain::kernel::fade_in;
use crate::timeline::driver_work::DriverTask;
use crate::units::{count, counted};

/// Of its attributed time. With less, it or other work filled the GPU.
const WASTE: [f64; 2] = [0.4, 0.5];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let Some(slots) = facts.summary.wave_slots else { return Ok(Vec::new()) };
    let mut by_task = BTreeMap::<DriverTask, Vec<(u32, f64)>>::new();
    for event in &facts.events {
        if let Some(task) = facts.driver_task(event.event) {
            by_task.entry(task).or_default().extend(waste(event, slots));
        }
    }
    let stakes = by_task.into_iter().filter_map(|(task, wasted)| Some((task, Stake::of(wasted)?)));
    let listed = stakes.filter(|(_, stake)| facts.is_listed(stake.ns));
    listed.filter_map(|(task, stake)| candidate(facts, task, stake, slots).transpose()).collect()
}

/// The attributed time beyond what the waves would take in a full GPU.
fn waste(event: &Event, slots: u64) -> Option<(u32, f64)> {
    let attributed_ns = event.attributed_ns.filter(|&ns| ns > 0 && event.complete)? as f64;
    let wasted_ns = attributed_ns - event.mean_waves? * event.duration_ns? as f64 / slots as f64;
    Some((event.event, wasted_ns * fade_in(wasted_ns / attributed_ns, WASTE)))
}

fn candidate(facts: &Facts, task: DriverTask, stake: Stake, slots: u64) -> Result<Option<Candidate>, Error> {
    let Some(worst) = stake.event.and_then(|event| facts.event(event)) else { return Ok(None) };
    let (noun, advice) = words(task);
    let requests = match count_requests(facts, task, &stake) {
        1 => format!("one {noun}"),
        several => counted(several, noun),
    };
    let evidence = format!(
        "That work is {} of the driver's. The worst, event {}, ran {} for {} where {} would fit. It is for {}.",
        counted(stake.count(), "small job"),
        worst.event,
        counted(worst.waves.unwrap_or(0), "wave"),
        facts.time(worst.duration_ns.unwrap_or(0) as f64),
        count(slots),
        requester(facts, worst)?,
    );
    Ok(Some(Candidate {
        stake: Some(stake),
        title: format!("The driver's own work for {requests} leaves the GPU nearly empty"),
        evidence,
        advice: advice.into(),
    }))
}

fn words(task: DriverTask) -> (&'static str, &'static str) {
    match task {
        DriverTask::Transition => (
            "barrier",
            "Batch the layout transitions: put all images into one barrier call, and leave out transitions of images \
             that are about to be cleared. `rgp barriers --sort own_work_ns` lists them.",
        ),
        DriverTask::Build => (
            "acceleration structure build",
            "Batch the builds: pass many structures to one call, so that they share its steps, or build on a compute \
             queue beside other work.",
        ),
        DriverTask::Clear => (
            "clear",
            "Batch the clears: issue them together with no barrier between them, and do not clear a target that is \
             then drawn over in full.",
        ),
        DriverTask::Other => (
            "transfer",
            "Batch the copies, blits and resolves: pass many regions to one call, issue them with no barrier between \
             them, or move them to another queue.",
        ),
    }
}

/// A barrier or a build can ask for many events.
fn count_requests(facts: &Facts, task: DriverTask, stake: &Stake) -> u64 {
    let timeline = facts.timeline;
    let request = |&number: &u32| {
        let event = &timeline.events[EventNumber::new(number)];
        match task {
            DriverTask::Transition => timeline.barrier_served_by(event).map(EventNumber::get),
            DriverTask::Build => timeline.build_label(event).map(|label| label.get()),
            DriverTask::Clear | DriverTask::Other => Some(number),
        }
    };
    stake.events.iter().map(request).collect::<BTreeSet<_>>().len() as u64
}

/// The barrier, build or call that asked for an event.
fn requester(facts: &Facts, row: &Event) -> Result<String, Error> {
    let timeline = facts.timeline;
    let event = &timeline.events[EventNumber::new(row.event)];
    let place = row.region.as_ref().map_or(String::new(), |region| format!(" in `{region}`"));
    if let Some(barrier) = timeline.barrier_served_by(event) {
        let row = read::<Barrier>(facts.context, &Query::default().event(barrier.get()), barriers::build)?.first();
        let transitions = row.map(|row| row.transitions).filter(|transitions| !transitions.is_empty());
        let transitions = transitions.map_or(String::new(), |transitions| format!(" ({transitions})"));
        return Ok(format!("barrier {barrier}{place}{transitions}"));
    }
    Ok(match timeline.build_label(event) {
        Some(label) => format!("`{}`", timeline.regions[label].path),
        None => format!("`{}`{place}", row.call.as_deref().unwrap_or("a call without a name")),
    })
}
