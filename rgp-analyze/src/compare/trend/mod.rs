//! Where in an ordered history each change began.

mod history;
mod steps;

use std::collections::{BTreeMap, HashMap};

pub(super) use self::history::History;
use self::history::Track;
pub(super) use self::steps::find_turns;
use self::steps::{LASTING, Turn};
use super::cause::{cause, unexplained};
use super::highlight::{Urgency, highlights};
use super::pairing::{Pairing, Subject, Topic};
use super::side::Side;
use super::work::read_each;
use super::{LastingChange, Level, Options, Point, Verdict};
use crate::store::Run;
use crate::{Error, ErrorKind, Rows, units};

/// What [`trend`] found.
#[derive(Clone, Debug)]
pub struct Trend {
    rows: Rows<LastingChange>,
    names: Vec<std::sync::Arc<str>>,
    tracks: Vec<Track>,
    skipped: Vec<Error>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

/// Finds the run at which the whole capture, each region and each pipeline changed for good: for three runs or more.
/// Incomplete runs are [`skipped`](Trend::skipped), since lost work would look like a gain.
///
/// ```
/// use rgp_analyze::compare::{Options, trend};
/// use rgp_analyze::store::runs;
///
/// let history = [runs("../testdata/runs/before")?, runs("../testdata/runs/after")?].concat();
/// let trend = trend(&history, &Options::default())?;
/// assert!(trend.rows().iter().any(|row| &*row.key == "Lighting" && row.run == 6));
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn trend(runs: &[Run], options: &Options) -> Result<Trend, Error> {
    options.check()?;
    options.monitor.begin(runs.len() as u64);
    let (mut history, mut skipped, mut sound) = (History::default(), Vec::new(), Vec::new());
    read_each(runs, options, |work| {
        let run = sound.len() + skipped.len();
        match work {
            Ok(work) => {
                history.add(run, work);
                sound.push(run);
            }
            Err(error) if error.kind() == ErrorKind::Incomplete => skipped.push(error),
            Err(error) => return Err(error),
        }
        Ok(())
    })?;
    if sound.is_empty() {
        let none = || Error::new(ErrorKind::Usage, "trend", "there are no runs; give captures, oldest first");
        return Err(skipped.into_iter().next().unwrap_or_else(none));
    }
    let mut warnings = history.notes.warnings("the runs");
    if sound.len() < 2 * LASTING {
        let runs = units::counted(sound.len() as u64, "run");
        warnings.push(format!(
            "a history of {runs} is too short: a change takes {LASTING} runs before it and {LASTING} from it on"
        ));
    }
    let (tracks, mut labels) = history.finish();
    let found = find_turns(&tracks, &sound, options);

    let mut by_run: BTreeMap<usize, Vec<Turn>> = BTreeMap::new();
    found.turns.into_iter().for_each(|turn| by_run.entry(turn.run).or_default().push(turn));
    let mut rows = Vec::new();
    for (run, turns) in by_run {
        let place = sound.partition_point(|&one| one < run);
        let windows = [&sound[place.saturating_sub(LASTING)..place], &sound[place..sound.len().min(place + LASTING)]];
        let [base, new] = windows.map(|window| window.iter().map(|&run| runs[run].clone()).collect::<Vec<_>>());
        // A history keeps only times, so the few runs around a change are read again for its cause.
        let (base, new) = (Side::read(&base, &mut labels, options)?, Side::read(&new, &mut labels, options)?);
        rows.extend(explain(&Pairing::new(&base, &new, &labels), &turns, &tracks, runs[run].name(), options));
    }
    rows.sort_by_key(|row| (row.run, row.level != Level::Capture, std::cmp::Reverse(row.lost_ns), row.level));
    let rows = rows.into_iter().collect::<Rows<_>>().into_table().empty_because(|| "nothing changed for good".into());
    let pending = found.pending.map(|(track, change)| {
        let (name, key) = (runs[sound[sound.len() - 1]].name(), &tracks[track].key);
        format!(
            "in the last run, {name}, `{key}` is {:+.0} % off. It counts as a change once it has lasted {LASTING} runs",
            change * 100.0
        )
    });
    let names = runs.iter().map(|run| run.name().into()).collect();
    Ok(Trend { rows: Rows::trusting(rows), names, tracks, skipped, warnings, notes: pending.into_iter().collect() })
}

/// The rows of the changes that begin at one run.
fn explain(
    pairing: &Pairing,
    turns: &[Turn],
    tracks: &[Track],
    capture: &str,
    options: &Options,
) -> Vec<LastingChange> {
    let subjects: HashMap<&Topic, &Subject> =
        pairing.subjects.iter().map(|subject| (&subject.topic, subject)).collect();
    let subject = |turn: &Turn| tracks[turn.track].topics.iter().rev().find_map(|topic| subjects.get(topic).copied());
    let urgency = |turn: &Turn| match turn.verdict {
        Verdict::Slower => Urgency::Slower,
        Verdict::Same => Urgency::Still,
        _ => Urgency::Proven,
    };
    let known: Vec<_> = turns.iter().filter_map(|turn| Some((subject(turn)?, urgency(turn)))).collect();
    let mut shown = highlights(pairing, &known).into_iter();
    let row = |turn: &Turn| {
        let (track, subject, mut shift) = (&tracks[turn.track], subject(turn), turn.shift);
        // The cause speaks of the runs that were read for it.
        let runs = subject
            .map(|subject| pairing.times(subject).map(|times| times.iter().flatten().count()))
            .unwrap_or_default();
        for (middle, runs) in [&mut shift.base, &mut shift.new].into_iter().zip(runs) {
            middle.iter_mut().for_each(|middle| middle.runs = runs);
        }
        let cause = subject.and_then(|subject| cause(pairing, subject, &shift, true, options));
        let is_timed = matches!(turn.verdict, Verdict::Slower | Verdict::Faster);
        LastingChange {
            level: track.level(),
            key: track.key.clone(),
            capture: capture.into(),
            base_ns: shift.base.map(|base| base.ns as i64),
            new_ns: shift.new.map(|new| new.ns as i64),
            change: shift.change(),
            verdict: turn.verdict,
            cause: cause.or_else(|| (is_timed && subject.is_some()).then(|| unexplained(&shift))),
            lost_ns: shift.lost_ns() as i64,
            run: turn.run as u32,
            highlight: subject.and_then(|_| shown.next()).unwrap_or(true),
        }
    };
    turns.iter().map(row).collect()
}

impl Trend {
    /// The table `trend`: each lasting change, in the order of the history and then by time lost.
    pub fn rows(&self) -> &Rows<LastingChange> {
        &self.rows
    }

    /// The times behind it, for plotting.
    pub fn series(&self) -> Rows<Point> {
        let points = self.tracks.iter().flat_map(|track| track.points.iter().map(move |point| (track, point)));
        let point = |(track, &(run, time)): (&Track, &(usize, super::work::Time))| Point {
            capture: self.names[run].clone(),
            level: track.level(),
            key: track.key.clone(),
            ns: time.ns as i64,
            run: run as u32,
        };
        points.map(point).collect()
    }

    /// Why each incomplete run was left out.
    pub fn skipped(&self) -> &[Error] {
        &self.skipped
    }

    /// Reasons to doubt the answer, such as a change of GPU or driver within the history.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What is worth knowing, such as a last run that differs but has not lasted yet.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
