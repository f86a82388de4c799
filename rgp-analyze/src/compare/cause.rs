//! Finding what differs between the two sides of a row.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::compare::difference::{Cause, CodeChange, Difference, EventTotal, ShaderChange, VersionChange};
use crate::compare::judge::TimeChange;
use crate::compare::options::Options;
use crate::compare::pairing::{EventPair, Pairing, RowSubject, Topic};
use crate::compare::parts::part::PartKind;
use crate::compare::parts::summary::{LargePart, large_parts};
use crate::compare::quantities::{CountRange, EventCost};
use crate::compare::repeats::{CounterValues, RepeatedEvent, Repeats};
use crate::compare::run_profile::{ComparedEvent, StageShader};
use crate::compare::statistics::median;
use crate::compare::time_unit::TimeUnit;
use crate::timeline::event::EventKind;

/// Counts that follow the data, such as pixel waves, are said to differ from this share on.
const MIN_SHARE: f64 = 0.01;
/// Exact differences named for one row.
const MAX_NAMED: usize = 3;
/// Counters named for one row.
const MAX_COUNTERS: usize = 2;

/// How sure it is that a row's time moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Movement {
    Still,
    /// It seems to have, or only the clock moved it, or the work came or went.
    Moved,
    /// It is slower or faster.
    Proven,
}

/// The cause of a row. The parts of its change, counters and the clock are noisy, so they are named only if the time moved.
pub(super) fn find_cause(
    pairing: &Pairing,
    subject: &RowSubject,
    times: &TimeChange,
    movement: Movement,
    options: &Options,
) -> Cause {
    let has_moved = movement != Movement::Still;
    let is_by_clock = times.is_by_clock(options);
    let is_on_one_side = times.base.is_none() || times.new.is_none();
    let mut exact = exact_differences(pairing, subject);
    let mut clock = clock_difference(times, options).filter(|_| has_moved || subject.topic == Topic::Capture);
    let mut differences = Vec::new();
    // Below the least time a change has no verdict, but whoever changed the code still wants to know its effect.
    let shows_effect = !exact.is_empty() && times.change().is_some_and(|change| change.abs() >= options.margin());
    if (has_moved || shows_effect) && !is_by_clock && !is_on_one_side {
        for part in large_parts(pairing, subject, times) {
            differences.extend(tell_part(part, &mut exact, &mut clock));
        }
    }
    if exact.len() > MAX_NAMED {
        let unnamed = exact.split_off(MAX_NAMED);
        exact.push(Difference::More(unnamed.len() as u64));
    }
    differences.extend(exact);
    if has_moved {
        differences.extend(counter_differences(pairing, subject));
    }
    if let Some(Difference::Clock { is_only_cause, .. }) = &mut clock {
        *is_only_cause = is_by_clock && differences.is_empty();
    }
    differences.extend(clock);
    let base = (times.base.map_or(0, |base| base.runs), pairing.base.runs());
    let new = (times.new.map_or(0, |new| new.runs), pairing.new.runs());
    if [base, new].iter().any(|&(some, all)| some > 0 && some < all) {
        differences.push(Difference::Intermittent { base, new });
    }
    if has_moved || is_on_one_side {
        differences.extend(version_change(pairing.base, pairing.new).map(Difference::Version));
    }
    let says_only_how =
        |difference: &Difference| matches!(difference, Difference::Part(part) if part.kind != PartKind::MoreWaves);
    if movement == Movement::Proven && differences.iter().all(says_only_how) {
        differences.push(Difference::Unexplained { has_waves: !differences.is_empty() });
    }
    Cause { differences: differences.into() }
}

/// The clocks, if they differ by enough to be felt.
fn clock_difference(times: &TimeChange, options: &Options) -> Option<Difference> {
    let (base_ghz, new_ghz) = times.clocks()?;
    let is_felt = times.is_by_clock(options) || (new_ghz / base_ghz - 1.0).abs() >= options.threshold.max(0.01);
    is_felt.then_some(Difference::Clock { base_ghz, new_ghz, is_only_cause: false })
}

/// What tells of a large part. Differences that say the same are taken out of `exact` and `clock`.
fn tell_part(part: LargePart, exact: &mut Vec<Difference>, clock: &mut Option<Difference>) -> Vec<Difference> {
    match part.kind {
        PartKind::Added => exact.extract_if(.., |one| matches!(one, Difference::AddedEvents(_))).collect(),
        PartKind::Removed => exact.extract_if(.., |one| matches!(one, Difference::RemovedEvents(_))).collect(),
        PartKind::Clock => Vec::from_iter(clock.take()),
        PartKind::MoreWaves => {
            exact.retain(|one| !matches!(one, Difference::Waves { place, .. } if *place == part.place));
            vec![Difference::Part(part)]
        }
        PartKind::LongerWaves | PartKind::FewerInFlight => vec![Difference::Part(part)],
        PartKind::Other => Vec::new(),
    }
}

/// `None` if the same versions of rgp made the tables of both sides.
pub(super) fn version_change(base: &Repeats, new: &Repeats) -> Option<VersionChange> {
    let base = &base.conditions.versions;
    let new = &new.conditions.versions;
    (base != new).then(|| VersionChange { base: base.clone(), new: new.clone() })
}

/// Whether anything exact differs in one event.
pub(super) fn differs(pairing: &Pairing, pair: EventPair) -> bool {
    match pair {
        EventPair::Both { base, new } => {
            let base = pairing.base.event(base);
            let new = pairing.new.event(new);
            let has_other_waves = base.waves.zip(new.waves).is_some_and(|(a, b)| a.differs(b, MIN_SHARE));
            has_other_waves || !code_changes(base, new).is_empty()
        }
        EventPair::OnlyBase(base) => pairing.base.is_in_most_runs(base),
        EventPair::OnlyNew(new) => pairing.new.is_in_most_runs(new),
    }
}

/// The waves of one event on both sides.
struct WaveCounts {
    base: CountRange,
    new: CountRange,
    lost_ticks: f64,
}

/// Differences, each with the time that went with it. Those that read the same are one.
#[derive(Default)]
struct WeightedDifferences(BTreeMap<String, (Difference, f64)>);

impl WeightedDifferences {
    fn add(&mut self, difference: Difference, ticks: f64) {
        let (_, weight) = self.0.entry(difference.to_string()).or_insert((difference, 0.0));
        *weight += ticks;
    }

    fn into_weightiest(self) -> Vec<Difference> {
        let mut weighted: Vec<_> = self.0.into_values().collect();
        weighted.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        weighted.into_iter().map(|(difference, _)| difference).collect()
    }
}

/// What differs exactly, by the time that went with it.
fn exact_differences(pairing: &Pairing, subject: &RowSubject) -> Vec<Difference> {
    let mut weighted = WeightedDifferences::default();
    let mut added: BTreeMap<Option<EventKind>, EventTotal> = BTreeMap::new();
    let mut removed = added.clone();
    let mut waves: BTreeMap<Option<String>, Vec<WaveCounts>> = BTreeMap::new();
    for pair in pairing.pairs(subject).into_iter().filter(|&pair| differs(pairing, pair)) {
        let repeated = pairing.latest(pair);
        let event = &repeated.event;
        match pair {
            EventPair::Both { base, .. } => {
                let base = pairing.base.event(base);
                let place = pairing.place_of(subject, event);
                let lost_ticks = pairing.lost_ticks(pair);
                let changes = code_changes(base, event);
                if !changes.is_empty() {
                    weighted.add(Difference::Code { place: place.clone(), changes }, lost_ticks);
                }
                if let Some((base, new)) = base.waves.zip(event.waves) {
                    waves.entry(place).or_default().push(WaveCounts { base, new, lost_ticks });
                }
            }
            EventPair::OnlyBase(_) => count_event(&mut removed, repeated, pairing.unit()),
            EventPair::OnlyNew(_) => count_event(&mut added, repeated, pairing.unit()),
        }
    }
    for (place, events) in waves {
        let base: CountRange = events.iter().map(|event| event.base).sum();
        let new: CountRange = events.iter().map(|event| event.new).sum();
        if base.differs(new, MIN_SHARE) {
            let lost_ticks: f64 = events.iter().map(|event| event.lost_ticks).sum();
            // Of equal weight, a change of code comes first.
            weighted.add(Difference::Waves { place, base: base.mean, new: new.mean }, 0.99 * lost_ticks);
        }
    }
    for total in added.into_values() {
        weighted.add(Difference::AddedEvents(total), total.ticks);
    }
    for total in removed.into_values() {
        weighted.add(Difference::RemovedEvents(total), total.ticks);
    }
    weighted.into_weightiest()
}

fn count_event(totals: &mut BTreeMap<Option<EventKind>, EventTotal>, repeated: &RepeatedEvent, unit: TimeUnit) {
    let kind = repeated.event.kind;
    let total = totals.entry(kind).or_insert(EventTotal { kind, count: 0, ticks: 0.0, unit });
    total.count += 1;
    total.ticks += repeated.median(EventCost::ticks_with_idle);
}

/// Both values, if they are known and differ.
fn changed<T: PartialEq>(base: Option<T>, new: Option<T>) -> Option<(T, T)> {
    base.zip(new).filter(|(base, new)| base != new)
}

/// How the shaders of an event, or the actions of a barrier, differ.
fn code_changes(base: &ComparedEvent, new: &ComparedEvent) -> Vec<CodeChange> {
    let mut changes = Vec::new();
    if let Some((base, new)) = base.actions.as_ref().zip(new.actions.as_ref()) {
        if base != new {
            changes.push(CodeChange::Barrier { base: base.clone(), new: new.clone() });
        }
        return changes;
    }
    let mut has_code = false;
    for shader in &new.shaders {
        let Some(old) = base.shaders.iter().find(|old| old.stage == shader.stage) else { continue };
        has_code |= old.code_hash.is_some() && shader.code_hash.is_some();
        let in_shader = shader_changes(old, shader);
        if !in_shader.is_empty() {
            changes.push(CodeChange::Shader { stage: shader.stage, changes: in_shader });
        }
    }
    if let Some((base, new)) = changed(base.workgroup_size, new.workgroup_size) {
        changes.push(CodeChange::WorkgroupSize(base, new));
    }
    if !has_code && let Some((base, new)) = changed(base.pipeline, new.pipeline) {
        changes.push(CodeChange::Pipeline(base, new));
    }
    changes
}

fn shader_changes(base: &StageShader, new: &StageShader) -> Vec<ShaderChange> {
    let mut changes = Vec::new();
    changes.extend(changed(base.vgprs, new.vgprs).map(|(a, b)| ShaderChange::Vgprs(a, b)));
    changes.extend(changed(base.sgprs, new.sgprs).map(|(a, b)| ShaderChange::Sgprs(a, b)));
    changes.extend(changed(base.lds_bytes, new.lds_bytes).map(|(a, b)| ShaderChange::LdsBytes(a, b)));
    if base.wave_size != new.wave_size {
        changes.push(ShaderChange::WaveSize(base.wave_size, new.wave_size));
    }
    if let Some((base, new)) = changed(base.waves_per_simd, new.waves_per_simd) {
        changes.push(ShaderChange::WavesPerSimd { base, new, follows_resources: !changes.is_empty() });
    }
    changes.extend(changed(base.scratch_bytes, new.scratch_bytes).map(|(a, b)| ShaderChange::ScratchBytes(a, b)));

    let is_other_code = changed(base.code_hash, new.code_hash).is_some();
    let min_share = if is_other_code { 0.0 } else { MIN_SHARE };
    if let Some((base, new)) = base.instructions.zip(new.instructions)
        && base.differs(new, min_share)
        && base.mean.round() != new.mean.round()
    {
        changes.push(ShaderChange::InstructionsPerWave(base.mean, new.mean));
    } else if is_other_code {
        if let Some((base, new)) = changed(base.code_bytes, new.code_bytes) {
            changes.push(ShaderChange::CodeBytes(base, new));
        } else if changes.is_empty() {
            changes.push(ShaderChange::OtherCodeOfSameSize);
        }
    }
    changes
}

/// The counters that moved the most, hit rates first.
fn counter_differences(pairing: &Pairing, subject: &RowSubject) -> Vec<Difference> {
    let region = match subject.topic {
        Topic::Capture => None,
        Topic::Region(region) => Some(region),
        Topic::Pipeline(_) | Topic::Event => return Vec::new(),
    };
    let Some((base, new)) = pairing.base.counters.get(&region).zip(pairing.new.counters.get(&region)) else {
        return Vec::new();
    };
    let mut moves: Vec<_> = base.iter().filter_map(|(name, base)| counter_move(name, base, new.get(name)?)).collect();
    moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    moves.into_iter().take(MAX_COUNTERS).map(|(_, difference)| difference).collect()
}

/// A counter's move, with its weight. Busy shares and plain counts follow the time, and so explain nothing.
fn counter_move(name: &Arc<str>, base: &CounterValues, new: &CounterValues) -> Option<(f64, Difference)> {
    let range = |counter: &CounterValues| {
        counter.values.iter().fold(None, |all, &one| CountRange::join(all, Some(CountRange::of(one))))
    };
    if base.is_approximate || new.is_approximate || !range(base)?.differs(range(new)?, 0.0) {
        return None;
    }
    let from = median(base.values.iter().copied())?;
    let to = median(new.values.iter().copied())?;
    let distance = (to - from).abs();
    let lower_name = name.to_lowercase();
    let counter = name.clone();
    if !base.is_percentage() {
        let is_traffic = &*base.unit == "bytes" && lower_name.ends_with("size");
        let difference = Difference::Traffic { counter, base_bytes: from, new_bytes: to };
        (is_traffic && distance >= 0.2 * from.max(to)).then(|| (distance / from.max(to), difference))
    } else if lower_name.ends_with("hit") {
        let difference = Difference::HitRate { counter, base_percent: from, new_percent: to };
        (distance >= 3.0).then_some((100.0 + distance, difference))
    } else {
        let difference = Difference::Percentage { counter, base_percent: from, new_percent: to };
        (distance >= 5.0 && !lower_name.ends_with("busy")).then_some((distance, difference))
    }
}
