//! What differs between the two sides of a row, as data, and the words for it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use rgp_format::Stage;

use crate::columns::Hash;
use crate::compare::parts::part::PartKind;
use crate::compare::parts::summary::LargePart;
use crate::compare::run_profile::BarrierWork;
use crate::compare::stutter::Stutter;
use crate::compare::time_unit::TimeUnit;
use crate::store::AnalysisVersion;
use crate::timeline::event::EventKind;
use crate::units;

/// Why a row changed: the largest parts of its change, and then what else differs between its two sides, weightiest
/// first. It is displayed as the column `cause`.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub(super) differences: Box<[Difference]>,
}

impl Cause {
    /// Each difference in words.
    pub fn phrases(&self) -> Vec<String> {
        self.differences.iter().map(Difference::to_string).collect()
    }

    /// The part of the change that it leads with; `None` if the time did not move, or cannot be split.
    pub fn largest_part(&self) -> Option<PartKind> {
        match self.differences.iter().find(|difference| !matches!(difference, Difference::Stutter(_)))? {
            Difference::Part(part) => Some(part.kind),
            Difference::AddedEvents(_) => Some(PartKind::Added),
            Difference::RemovedEvents(_) => Some(PartKind::Removed),
            Difference::Clock { .. } => Some(PartKind::Clock),
            _ => None,
        }
    }

    /// Whether it has more than the parts of the change, which noise has too.
    pub(super) fn has_evidence(&self) -> bool {
        self.differences.iter().any(|difference| !matches!(difference, Difference::Part(_)))
    }

    /// The column `cause`.
    pub(super) fn to_column(&self) -> Option<String> {
        (!self.differences.is_empty()).then(|| self.to_string())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.phrases().join("; "))
    }
}

/// One part of a [`Cause`]. A `place` is a region or pipeline, where the row does not say that already.
#[derive(Clone, Debug)]
pub(super) enum Difference {
    Part(LargePart),
    Stutter(Stutter),
    Code {
        place: Option<String>,
        changes: Vec<CodeChange>,
    },
    Waves {
        place: Option<String>,
        base: f64,
        new: f64,
    },
    AddedEvents(EventTotal),
    RemovedEvents(EventTotal),
    /// So many lesser ones are not named.
    More(u64),
    Traffic {
        counter: Arc<str>,
        base_bytes: f64,
        new_bytes: f64,
    },
    HitRate {
        counter: Arc<str>,
        base_percent: f64,
        new_percent: f64,
    },
    Percentage {
        counter: Arc<str>,
        base_percent: f64,
        new_percent: f64,
    },
    Clock {
        base_ghz: f64,
        new_ghz: f64,
        is_only_cause: bool,
    },
    /// The runs that have the row, and all runs.
    Intermittent {
        base: (usize, usize),
        new: (usize, usize),
    },
    Version(VersionChange),
    /// Nothing that was measured differs.
    Unexplained {
        has_waves: bool,
    },
}

/// Events of one kind that came or went.
#[derive(Clone, Copy, Debug)]
pub(super) struct EventTotal {
    pub(super) kind: Option<EventKind>,
    pub(super) count: u64,
    pub(super) ticks: f64,
    pub(super) unit: TimeUnit,
}

/// The versions of rgp that made the tables of the two sides, which are not all one.
#[derive(Clone, Debug)]
pub(super) struct VersionChange {
    pub(super) base: BTreeSet<AnalysisVersion>,
    pub(super) new: BTreeSet<AnalysisVersion>,
}

/// How an event itself differs.
#[derive(Clone, Debug)]
pub(super) enum CodeChange {
    Barrier { base: Box<BarrierWork>, new: Box<BarrierWork> },
    Shader { stage: Stage, changes: Vec<ShaderChange> },
    WorkgroupSize(u64, u64),
    Pipeline(Hash, Hash),
}

/// How a shader differs: the base's value, then the new one.
#[derive(Clone, Copy, Debug)]
pub(super) enum ShaderChange {
    Vgprs(u32, u32),
    Sgprs(u32, u32),
    LdsBytes(u32, u32),
    WaveSize(u32, u32),
    WavesPerSimd { base: u32, new: u32, follows_resources: bool },
    ScratchBytes(u32, u32),
    InstructionsPerWave(f64, f64),
    CodeBytes(u32, u32),
    OtherCodeOfSameSize,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Part(part) => write!(f, "{}{part}", in_place(&part.place)),
            Self::Stutter(stutter) => stutter.fmt(f),
            Self::Code { place, changes } => write!(f, "{}{}", in_place(place), joined(changes, ", ")),
            Self::Waves { place, base, new } => {
                let way = if new > base { "more" } else { "fewer" };
                write!(f, "{}{way} waves, {} → {}", in_place(place), rounded(*base), rounded(*new))
            }
            Self::AddedEvents(total) if total.count == 1 => write!(f, "a new {}{}", total.noun(), total.cost()),
            Self::AddedEvents(total) => {
                write!(f, "{}{}", units::counted(total.count, &format!("new {}", total.noun())), total.cost())
            }
            Self::RemovedEvents(total) => {
                write!(f, "{} fewer{}", units::counted(total.count, total.noun()), total.cost())
            }
            Self::More(count) => write!(f, "and {}", units::counted(*count, "more difference")),
            Self::Traffic { counter, base_bytes, new_bytes } => {
                write!(f, "{counter} {} → {}", units::bytes(*base_bytes), units::bytes(*new_bytes))
            }
            Self::HitRate { counter, base_percent, new_percent } => {
                let way = if new_percent < base_percent { "lower" } else { "higher" };
                write!(f, "a {way} {counter} rate, {}", percentages(*base_percent, *new_percent))
            }
            Self::Percentage { counter, base_percent, new_percent } => {
                write!(f, "{counter} {}", percentages(*base_percent, *new_percent))
            }
            Self::Clock { base_ghz, new_ghz, is_only_cause } => {
                let only = if *is_only_cause { "only " } else { "" };
                let way = if new_ghz < base_ghz { "lower" } else { "higher" };
                write!(
                    f,
                    "{only}a {way} clock, {} → {}",
                    units::frequency(base_ghz * 1e9),
                    units::frequency(new_ghz * 1e9)
                )
            }
            Self::Intermittent { base, new } => {
                write!(f, "it ran in {} of {} base runs and {} of {} new ones", base.0, base.1, new.0, new.1)
            }
            Self::Version(change) => write!(f, "analysed by another version of rgp, {change}"),
            Self::Unexplained { has_waves } => {
                let known = if *has_waves { "code and waves" } else { "shaders and calls" };
                write!(f, "the same {known}, so look at its data, and at what runs beside it")
            }
        }
    }
}

impl EventTotal {
    fn noun(&self) -> &'static str {
        self.kind.map_or("event", EventKind::name)
    }

    fn cost(&self) -> String {
        if self.ticks <= 0.0 {
            return String::new();
        }
        let idle = if self.kind == Some(EventKind::Barrier) { " idle" } else { "" };
        format!(" ({}{idle})", self.unit.describe(self.ticks as i64))
    }
}

impl fmt::Display for VersionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} → {}", joined(&self.base, " and "), joined(&self.new, " and "))
    }
}

impl fmt::Display for CodeChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier { base, new } => write!(f, "a barrier that {} now {}", actions(base), actions(new)),
            Self::Shader { stage: Stage::Cs, changes } => f.write_str(&joined(changes, ", ")),
            Self::Shader { stage, changes } => write!(f, "{} {}", stage.name(), joined(changes, ", ")),
            Self::WorkgroupSize(base, new) => write!(f, "workgroup size {}", counts(*base, *new)),
            Self::Pipeline(base, new) => write!(f, "another pipeline, {base} → {new}"),
        }
    }
}

impl fmt::Display for ShaderChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Vgprs(base, new) => write!(f, "VGPRs {}", counts(base, new)),
            Self::Sgprs(base, new) => write!(f, "SGPRs {}", counts(base, new)),
            Self::LdsBytes(base, new) => write!(f, "LDS {}", sizes(base, new)),
            Self::WaveSize(base, new) => write!(f, "wave size {}", counts(base, new)),
            Self::WavesPerSimd { base, new, follows_resources } => {
                let so = if follows_resources { "so " } else { "" };
                write!(f, "{so}{base} → {new} waves per SIMD")
            }
            Self::ScratchBytes(base, new) => write!(f, "scratch {}", sizes(base, new)),
            Self::InstructionsPerWave(base, new) => {
                write!(f, "{} → {} instructions per wave", rounded(base), rounded(new))
            }
            Self::CodeBytes(base, new) => write!(f, "code {}", sizes(base, new)),
            Self::OtherCodeOfSameSize => f.write_str("other code of the same size"),
        }
    }
}

fn actions(actions: &BarrierWork) -> String {
    let mut phrases = Vec::new();
    for (verb, list) in
        [("waits for", &actions.waits), ("flushes", &actions.flushes), ("invalidates", &actions.invalidates)]
    {
        if let Some(list) = list {
            phrases.push(format!("{verb} {}", list.replace(", ", "+")));
        }
    }
    if phrases.is_empty() { "does nothing".into() } else { phrases.join(", ") }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl fmt::Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn in_place(place: &Option<String>) -> String {
    place.as_ref().map(|place| format!("in {place}, ")).unwrap_or_default()
}

fn rounded(count: f64) -> String {
    units::count(count.round() as i64)
}

fn counts<T: Into<i128>>(base: T, new: T) -> String {
    format!("{} → {}", units::count(base), units::count(new))
}

fn sizes(base: u32, new: u32) -> String {
    format!("{} → {}", units::bytes(base.into()), units::bytes(new.into()))
}

fn percentages(base: f64, new: f64) -> String {
    format!("{} → {}", units::percent(base / 100.0), units::percent(new / 100.0))
}
