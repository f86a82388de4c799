//! What differs between the two sides of a row, in words.

use std::collections::BTreeMap;

use super::Options;
use super::judge::Shift;
use super::pairing::{Link, Pairing, Subject, Topic};
use super::side::Counted;
use super::statistics::median;
use super::work::{Program, Spread, Step};
use crate::tables::{EventKind, Stage};
use crate::units;

/// Counts that follow the data, such as pixel waves, are said to differ from this share on.
const LEAST_SHARE: f64 = 0.01;
/// Differences named for one row.
const MOST_NAMED: usize = 3;

/// The cause of a row. Counters and the clock are noisy, so they are named only if the time `has_moved`.
pub(super) fn cause(
    pairing: &Pairing,
    subject: &Subject,
    shift: &Shift,
    has_moved: bool,
    options: &Options,
) -> Option<String> {
    let mut parts = exact(pairing, subject);
    let runs = [(shift.base, pairing.base.runs()), (shift.new, pairing.new.runs())];
    let [base, new] = runs.map(|(middle, all)| (middle.map_or(0, |middle| middle.runs), all));
    if has_moved {
        parts.extend(counters(pairing, subject));
    }
    let is_by_clock = shift.is_by_clock(options);
    let is_felt = |(base, new): &(f64, f64)| is_by_clock || (new / base - 1.0).abs() >= options.threshold.max(0.01);
    if let Some((base, new)) = shift.clocks().filter(is_felt).filter(|_| has_moved || subject.topic == Topic::Capture) {
        let only = if is_by_clock && parts.is_empty() { "only " } else { "" };
        let way = if new < base { "lower" } else { "higher" };
        parts.push(format!("{only}a {way} clock, {} → {}", units::frequency(base * 1e9), units::frequency(new * 1e9)));
    }
    if [base, new].iter().any(|&(some, all)| some > 0 && some < all) {
        parts.push(format!("it ran in {} of {} base runs and {} of {} new ones", base.0, base.1, new.0, new.1));
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// What to say of a proven change with no other cause.
pub(super) fn unexplained(shift: &Shift) -> String {
    let known = if shift.cycles_change().is_some() { "code, waves and clock" } else { "shaders and calls" };
    format!("the same {known}, so look at its data, and at what runs beside it")
}

/// Whether anything exact differs in one event.
pub(super) fn differs(pairing: &Pairing, link: Link) -> bool {
    match link {
        (Some(base), Some(new)) => {
            let (base, new) = (&pairing.base.slots[base].step, &pairing.new.slots[new].step);
            code(base, new).is_some() || base.waves.zip(new.waves).is_some_and(|(a, b)| a.differs(b, LEAST_SHARE))
        }
        (Some(base), None) => pairing.base.is_usual(base),
        (_, new) => new.is_some_and(|new| pairing.new.is_usual(new)),
    }
}

/// Events of one kind that came or went.
#[derive(Default)]
struct Tally {
    count: u64,
    ns: f64,
}

/// What differs exactly, by the time that went with it.
fn exact(pairing: &Pairing, subject: &Subject) -> Vec<String> {
    let mut weights: BTreeMap<String, f64> = BTreeMap::new();
    let mut tallies: BTreeMap<(bool, Option<EventKind>), Tally> = BTreeMap::new();
    let mut waves: BTreeMap<String, Vec<(Spread, Spread, f64)>> = BTreeMap::new();
    for link in pairing.links(subject).into_iter().filter(|&link| differs(pairing, link)) {
        let (step, lost_ns) = (pairing.step(link), pairing.lost_ns(link));
        let slot = match link {
            (Some(base), Some(_)) => {
                let (base, place) = (&pairing.base.slots[base].step, place(pairing, subject, step));
                if let Some(text) = code(base, step) {
                    *weights.entry(format!("{place}{text}")).or_default() += lost_ns;
                }
                waves.entry(place).or_default().extend(base.waves.zip(step.waves).map(|(a, b)| (a, b, lost_ns)));
                continue;
            }
            (Some(base), None) => &pairing.base.slots[base],
            (_, new) => &pairing.new.slots[new.unwrap_or_default()],
        };
        let tally = tallies.entry((link.1.is_some(), step.kind)).or_default();
        (tally.count, tally.ns) = (tally.count + 1, tally.ns + slot.median(|cost| cost.time.ns + cost.idle_ns));
    }
    for (place, events) in waves {
        let base: Spread = events.iter().map(|event| event.0).sum();
        let new: Spread = events.iter().map(|event| event.1).sum();
        if base.differs(new, LEAST_SHARE) {
            let way = if new.mean > base.mean { "more" } else { "fewer" };
            let text = format!("{place}{way} waves, {} → {}", whole(base.mean), whole(new.mean));
            // Of equal weight, a change of code comes first.
            weights.insert(text, 0.99 * events.iter().map(|event| event.2).sum::<f64>());
        }
    }
    weights.extend(tallies.into_iter().map(|((is_new, kind), tally)| (turnover(is_new, kind, &tally), tally.ns)));
    let mut parts: Vec<_> = weights.into_iter().collect();
    parts.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let more = parts.len().saturating_sub(MOST_NAMED);
    let named = parts.into_iter().take(MOST_NAMED).map(|(text, _)| text);
    named.chain((more > 0).then(|| format!("and {}", units::counted(more as u64, "more difference")))).collect()
}

/// Where an event lies, if the row does not say so already.
fn place(pairing: &Pairing, subject: &Subject, step: &Step) -> String {
    let label = match subject.topic {
        Topic::Capture => step.region,
        Topic::Region(own) => step.region.filter(|&region| region != own),
        Topic::Pipeline(_) | Topic::Event => return String::new(),
    };
    let is_alone = subject.new.iter().filter(|&&slot| !pairing.new.slots[slot].step.is_barrier()).nth(1).is_none();
    let pipeline = || step.name.as_deref().map(String::from).or(step.pipeline.map(|hash| hash.to_string()));
    let place = label.map(|region| pairing.labels.name(region)).or_else(|| pipeline().filter(|_| !is_alone));
    place.map(|place| format!("in {place}, ")).unwrap_or_default()
}

fn turnover(is_new: bool, kind: Option<EventKind>, tally: &Tally) -> String {
    let noun = kind.map_or("event", EventKind::name);
    let what = match tally.count {
        1 if is_new => format!("a new {noun}"),
        count if is_new => units::counted(count, &format!("new {noun}")),
        count => format!("{} fewer", units::counted(count, noun)),
    };
    let idle = if kind == Some(EventKind::Barrier) { " idle" } else { "" };
    if tally.ns > 0.0 { format!("{what} ({}{idle})", units::duration(tally.ns as i64)) } else { what }
}

fn whole(count: f64) -> String {
    units::count(count.round() as i64)
}

/// How the shaders of an event, or the actions of a barrier, differ.
fn code(base: &Step, new: &Step) -> Option<String> {
    if let Some((base, new)) = base.actions.as_ref().zip(new.actions.as_ref()) {
        return (base != new).then(|| format!("a barrier that {base} now {new}"));
    }
    let (mut parts, mut has_code) = (Vec::new(), false);
    for program in &new.programs {
        let Some(old) = base.programs.iter().find(|old| old.stage == program.stage) else { continue };
        has_code |= old.code_hash.is_some() && program.code_hash.is_some();
        let changes = shader(old, program);
        if !changes.is_empty() {
            let stage = if program.stage == Stage::Cs { String::new() } else { format!("{} ", program.stage.name()) };
            parts.push(stage + &changes.join(", "));
        }
    }
    parts.extend(moved("workgroup size", base.workgroup_size, new.workgroup_size, units::count));
    if let Some((base, new)) = base.pipeline.zip(new.pipeline).filter(|(base, new)| !has_code && base != new) {
        parts.push(format!("another pipeline, {base} → {new}"));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn moved(what: &str, base: Option<u64>, new: Option<u64>, show: impl Fn(u64) -> String) -> Option<String> {
    base.zip(new).filter(|(base, new)| base != new).map(|(base, new)| format!("{what} {} → {}", show(base), show(new)))
}

fn shader(base: &Program, new: &Program) -> Vec<String> {
    let bytes = |bytes: u64| units::bytes(bytes as f64);
    let resources = [
        moved("VGPRs", base.vgprs, new.vgprs, units::count),
        moved("SGPRs", base.sgprs, new.sgprs, units::count),
        moved("LDS", base.lds_bytes, new.lds_bytes, bytes),
        moved("wave size", Some(base.wave_size), Some(new.wave_size), units::count),
    ];
    let mut parts: Vec<_> = resources.into_iter().flatten().collect();
    if let Some((base, new)) = base.waves_per_simd.zip(new.waves_per_simd).filter(|(base, new)| base != new) {
        parts.push(format!("{}{base} → {new} waves per SIMD", if parts.is_empty() { "" } else { "so " }));
    }
    parts.extend(moved("scratch", base.scratch_bytes, new.scratch_bytes, bytes));
    let is_other_code = base.code_hash.zip(new.code_hash).is_some_and(|(base, new)| base != new);
    let least_share = if is_other_code { 0.0 } else { LEAST_SHARE };
    let executed = base.instructions.zip(new.instructions).filter(|(base, new)| base.differs(*new, least_share));
    match executed.filter(|(base, new)| base.mean.round() != new.mean.round()) {
        Some((base, new)) => parts.push(format!("{} → {} instructions per wave", whole(base.mean), whole(new.mean))),
        None if is_other_code => {
            let resized = moved("code", base.code_bytes, new.code_bytes, bytes);
            parts.extend(resized.or_else(|| parts.is_empty().then(|| "other code of the same size".into())));
        }
        None => {}
    }
    parts
}

/// The two counters that moved the most, hit rates first.
fn counters(pairing: &Pairing, subject: &Subject) -> Vec<String> {
    let region = match subject.topic {
        Topic::Capture => None,
        Topic::Region(region) => Some(region),
        Topic::Pipeline(_) | Topic::Event => return Vec::new(),
    };
    let Some((base, new)) = pairing.base.counters.get(&region).zip(pairing.new.counters.get(&region)) else {
        return Vec::new();
    };
    let mut moves: Vec<_> = base.iter().filter_map(|(name, base)| counter(name, base, new.get(name)?)).collect();
    moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    moves.into_iter().take(2).map(|(_, text)| text).collect()
}

/// The weight and the words of a counter's move. Busy shares and plain counts follow the time, and so explain nothing.
fn counter(name: &str, base: &Counted, new: &Counted) -> Option<(f64, String)> {
    let range =
        |counter: &Counted| counter.values.iter().fold(None, |all, &one| Spread::join(all, Some(Spread::of(one))));
    if base.is_vague || new.is_vague || !range(base)?.differs(range(new)?, 0.0) {
        return None;
    }
    let (from, to) = (median(base.values.iter().copied())?, median(new.values.iter().copied())?);
    let (lower, points) = (name.to_lowercase(), (to - from).abs());
    if !base.is_percentage() {
        let is_traffic = &*base.unit == "bytes" && lower.ends_with("size");
        let text = format!("{name} {} → {}", units::bytes(from), units::bytes(to));
        return (is_traffic && points >= 0.2 * from.max(to)).then(|| (points / from.max(to), text));
    }
    let values = format!("{} → {}", units::percent(from / 100.0), units::percent(to / 100.0));
    if lower.ends_with("hit") {
        let way = if to < from { "lower" } else { "higher" };
        (points >= 3.0).then(|| (100.0 + points, format!("a {way} {name} rate, {values}")))
    } else {
        (points >= 5.0 && !lower.ends_with("busy")).then(|| (points, format!("{name} {values}")))
    }
}
