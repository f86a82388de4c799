//! Where in an ordered history each change began.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::columns::Rows;
use crate::compare::cause::{Movement, find_cause, version_change};
use crate::compare::difference::Cause;
use crate::compare::highlight::{Urgency, highlights};
use crate::compare::options::Options;
use crate::compare::pairing::{Pairing, RowSubject, Topic};
use crate::compare::quantities::GpuTime;
use crate::compare::repeats::Repeats;
use crate::compare::rows::{LastingChange, Level, SeriesPoint, Verdict};
use crate::compare::run_profile::read_each;
use crate::compare::trend::change_points::{ChangePoint, LASTING_RUNS, find_change_points};
use crate::compare::trend::history::{History, TimeSeries};
use crate::compare::warnings::VERSION_ADVICE;
use crate::error::{Error, ErrorKind};
use crate::store::Run;
use crate::units;

/// What [`trend`] found.
#[derive(Clone, Debug)]
pub struct Trend {
    rows: Rows<LastingChange>,
    /// One for each row.
    causes: Vec<Cause>,
    names: Vec<std::sync::Arc<str>>,
    tracks: Vec<TimeSeries>,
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
    let mut history = History::default();
    let mut skipped = Vec::new();
    let mut sound = Vec::new();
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
    let mut warnings = history.conditions.warnings("the runs");
    if sound.len() < 2 * LASTING_RUNS {
        let runs = units::counted(sound.len() as u64, "run");
        warnings.push(format!(
            "a history of {runs} is too short: a change takes {LASTING_RUNS} runs before it and {LASTING_RUNS} from it on"
        ));
    }
    let (tracks, mut labels) = history.finish();
    let found = find_change_points(&tracks, &sound, options);

    let mut by_run: BTreeMap<usize, Vec<ChangePoint>> = BTreeMap::new();
    for turn in found.turns {
        by_run.entry(turn.run).or_default().push(turn);
    }
    let mut rows = Vec::new();
    for (run, turns) in by_run {
        let place = sound.partition_point(|&one| one < run);
        let windows =
            [&sound[place.saturating_sub(LASTING_RUNS)..place], &sound[place..sound.len().min(place + LASTING_RUNS)]];
        let [base, new] = windows.map(|window| window.iter().map(|&run| runs[run].clone()).collect::<Vec<_>>());
        // A history keeps only times, so the few runs around a change are read again for its cause.
        let base = Repeats::read(&base, &mut labels, options)?;
        let new = Repeats::read(&new, &mut labels, options)?;
        if let Some(change) = version_change(&base, &new) {
            let name = runs[run].name();
            warnings.push(format!("the change at {name} falls on another version of rgp, {change}. {VERSION_ADVICE}"));
        }
        rows.extend(explain(&Pairing::new(&base, &new, &labels), &turns, &tracks, runs[run].name(), options));
    }
    rows.sort_by_key(|(row, _)| (row.run, row.level != Level::Capture, Reverse(row.lost_ns), row.level));
    let (rows, causes): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let rows = rows.into_iter().collect::<Rows<_>>().into_table().empty_because(|| "nothing changed for good".into());
    let pending = found.pending.map(|(track, change)| {
        let name = runs[sound[sound.len() - 1]].name();
        let key = &tracks[track].key;
        format!(
            "in the last run, {name}, `{key}` is {:+.0} % off. It counts as a change once it has lasted {LASTING_RUNS} runs",
            change * 100.0
        )
    });
    let names = runs.iter().map(|run| run.name().into()).collect();
    Ok(Trend {
        rows: Rows::trusting(rows),
        causes,
        names,
        tracks,
        skipped,
        warnings,
        notes: pending.into_iter().collect(),
    })
}

/// The rows of the changes that begin at one run.
fn explain(
    pairing: &Pairing,
    turns: &[ChangePoint],
    tracks: &[TimeSeries],
    capture: &str,
    options: &Options,
) -> Vec<(LastingChange, Cause)> {
    let subjects: HashMap<&Topic, &RowSubject> =
        pairing.subjects.iter().map(|subject| (&subject.topic, subject)).collect();
    let subject =
        |turn: &ChangePoint| tracks[turn.track].topics.iter().rev().find_map(|topic| subjects.get(topic).copied());
    let urgency = |turn: &ChangePoint| match turn.verdict {
        Verdict::Slower => Urgency::Slower,
        Verdict::Same => Urgency::Still,
        _ => Urgency::Proven,
    };
    let known: Vec<_> = turns.iter().filter_map(|turn| Some((subject(turn)?, urgency(turn)))).collect();
    let mut shown = highlights(pairing, &known).into_iter();
    let row = |turn: &ChangePoint| {
        let track = &tracks[turn.track];
        let subject = subject(turn);
        let mut shift = turn.shift;
        // The cause speaks of the runs that were read for it.
        let runs = subject
            .map(|subject| pairing.times(subject).map(|times| times.iter().flatten().count()))
            .unwrap_or_default();
        for (middle, runs) in [&mut shift.base, &mut shift.new].into_iter().zip(runs) {
            middle.iter_mut().for_each(|middle| middle.runs = runs);
        }
        let is_timed = matches!(turn.verdict, Verdict::Slower | Verdict::Faster);
        let movement = if is_timed { Movement::Proven } else { Movement::Moved };
        let cause = subject.map(|subject| find_cause(pairing, subject, &shift, movement, options)).unwrap_or_default();
        let row = LastingChange {
            level: track.level(),
            key: track.key.clone(),
            capture: capture.into(),
            base_ns: shift.base.map(|base| base.ns as i64),
            new_ns: shift.new.map(|new| new.ns as i64),
            change: shift.change(),
            verdict: turn.verdict,
            cause: cause.to_column(),
            lost_ns: shift.lost_ns() as i64,
            run: turn.run as u32,
            highlight: subject.and_then(|_| shown.next()).unwrap_or(true),
        };
        (row, cause)
    };
    turns.iter().map(row).collect()
}

impl Trend {
    /// The table `trend`: each lasting change, in the order of the history and then by time lost.
    pub fn rows(&self) -> &Rows<LastingChange> {
        &self.rows
    }

    /// The cause of each row, as data.
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// The times behind it, for plotting.
    pub fn series(&self) -> Rows<SeriesPoint> {
        let points = self.tracks.iter().flat_map(|track| track.points.iter().map(move |point| (track, point)));
        let point = |(track, &(run, time)): (&TimeSeries, &(usize, GpuTime))| SeriesPoint {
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
