//! Which command each cohort of waves belongs to.
//!
//! Commands and launches each come in their own order, so they are joined by count, never by time. The counting of
//! dispatches was checked against real traces. That of draws follows from tokens seen in real traces but has only run
//! on modelled frames, so it checks itself, and gives way to an approximate rule when a check fails.

use rgp_format::Stage;
use rgp_format::sqtt::Queue;

use super::recording::Recording;
use crate::decode::commands::{Body, Command, Work};
use crate::decode::launchers::{Cohort, Standing};
use crate::decode::trace::Trace;
use crate::diagnostics::Diagnostics;

/// A cohort's command in its own trace.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Verdict {
    pub(super) command: Option<u32>,
    /// It is merely the latest one issued, which is right only if the pipeline drains between commands.
    pub(super) is_approximate: bool,
}

/// The verdicts for each cohort of each engine's trace of the same work.
pub(super) fn attribute(part: &[Recording], diagnostics: &mut Diagnostics) -> Vec<Vec<Verdict>> {
    let slots: Vec<_> = part.iter().map(|recording| Slots::new(&recording.trace)).collect();
    let mut counts_hold = true;
    for (recording, slots) in part.iter().zip(&slots) {
        counts_hold &= slots.check(recording.engine, diagnostics);
    }
    let verdicts = |(recording, slots): (&Recording, &Slots)| {
        let verdicts: Vec<_> =
            recording.trace.cohorts.iter().map(|cohort| slots.verdict(cohort, counts_hold)).collect();
        let approximate = recording.trace.cohorts.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_approximate);
        let message = "Waves could not be tied to their events by counting, because tokens are missing or a check failed. Each went \
                       to the latest draw or dispatch issued, which is wrong wherever work queues up. The column `approximate` \
                       marks the events; totals for the whole capture still hold.";
        diagnostics.warning(
            "approximate_attribution",
            None,
            approximate.map(|(cohort, _)| u64::from(cohort.waves)).sum(),
            message,
        );
        verdicts
    };
    part.iter().zip(&slots).map(verdicts).collect()
}

/// The graphics pipe's commands by slot: the number of marker events issued before them.
struct Slots<'a> {
    trace: &'a Trace,
    /// Slot and command, in order of both.
    commands: Vec<(u32, u32)>,
    /// Where each slot begins in `commands`.
    starts: Vec<u32>,
    /// The launchers that report events, as a mask of their indices.
    reporting: u64,
}

/// What a slot offers to waves.
enum Owner {
    One(u32),
    /// Commands that no marker event separates.
    Several(u32),
    None,
}

impl<'a> Slots<'a> {
    fn new(trace: &'a Trace) -> Self {
        let on_graphics_pipe = (0..).zip(&trace.log.commands).filter(|(_, command)| command.queue == Queue::GRAPHICS);
        let commands: Vec<_> =
            on_graphics_pipe.filter_map(|(index, command)| Some((command.work()?.slot, index))).collect();
        let mut starts = Vec::new();
        for (at, &(slot, _)) in commands.iter().enumerate() {
            starts.resize(starts.len().max(slot as usize + 1), at as u32);
        }
        let reporting = trace.counts.launchers.iter().filter(|(_, progress)| progress.reports_events);
        Self {
            trace,
            commands,
            starts,
            reporting: reporting.fold(0, |mask, (launcher, _)| mask | 1 << launcher.index()),
        }
    }

    fn work(&self, command: u32) -> Option<&'a Work> {
        self.trace.log.commands[command as usize].work()
    }

    /// Whether marker events were issued, and the cohort's launcher reports events.
    fn can_count(&self, cohort: &Cohort) -> bool {
        cohort.standing == Standing::Counted
            && self.trace.counts.issued.marks > 0
            && self.reporting >> cohort.launcher.index() & 1 == 1
    }

    /// The command that the cohort's count of marker events points to.
    fn owner(&self, cohort: &Cohort) -> Owner {
        let start = |slot: usize| self.starts.get(slot).map_or(self.commands.len(), |&at| at as usize);
        let (first, end) = (start(cohort.marks as usize), start(cohort.marks as usize + 1));
        let is_compute = cohort.launcher.stage() == Some(Stage::Cs);
        let fits = |command: &u32| {
            self.work(*command)
                .is_some_and(|work| if is_compute { work.dispatch.is_some() } else { work.draw.is_some() })
        };
        let is_bare =
            |command: &u32| self.work(*command).is_some_and(|work| work.draw.is_none() && work.dispatch.is_none());
        // Skipped commands share a slot with the next. A hostile trace could put millions there, so look at a few.
        let issued = &self.commands[first..end];
        let issued = &issued[..issued.partition_point(|&(_, command)| command < cohort.issued)];
        let latest_first = || issued.iter().rev().take(64).map(|&(_, command)| command);
        let mut fitting = latest_first().filter(fits);
        match (fitting.next(), fitting.next()) {
            (Some(command), None) => Owner::One(command),
            (Some(command), Some(_)) => Owner::Several(command),
            // A slot with no command at all is a later draw of the multi-draw before it.
            _ if first == end && cohort.marks <= self.trace.counts.issued.marks => {
                let before = self.commands[..first].last().map(|&(_, command)| command);
                before.filter(|command| fits(command) && *command < cohort.issued).map_or(Owner::None, Owner::One)
            }
            _ => latest_first().next().filter(is_bare).map_or(Owner::None, Owner::One),
        }
    }

    /// The dispatch that the cohort's count of launch tokens points to.
    fn launched(&self, cohort: &Cohort) -> Option<u32> {
        let command = *self.trace.log.graphics_dispatches.get((cohort.launches as usize).checked_sub(1)?)?;
        (command < cohort.issued).then_some(command)
    }

    fn verdict(&self, cohort: &Cohort, counts_hold: bool) -> Verdict {
        let exact = |command| Verdict { command, is_approximate: false };
        let approximate = |command: Option<u32>| Verdict { command, is_approximate: command.is_some() };
        let (queue, stage) = (cohort.launcher.queue(), cohort.launcher.stage());
        let by_marks = (counts_hold && self.can_count(cohort)).then(|| self.owner(cohort));
        if queue.is_compute() {
            return exact(cohort.latest);
        }
        if cohort.standing == Standing::Early || queue != Queue::GRAPHICS || stage.is_none() {
            return exact(None);
        }
        let has_launch_count =
            stage == Some(Stage::Cs) && cohort.standing == Standing::Counted && self.trace.counts.launches > 0;
        match (has_launch_count.then(|| self.launched(cohort)), by_marks) {
            (Some(Some(launched)), Some(Owner::One(marked))) if launched != marked => approximate(Some(launched)),
            (Some(Some(launched)), _) => exact(Some(launched)),
            (Some(None), _) if cohort.launches == 0 => exact(None),
            (_, Some(Owner::One(command))) => exact(Some(command)),
            (_, Some(Owner::Several(command))) => approximate(Some(command)),
            _ => approximate(cohort.latest),
        }
    }

    /// Runs the invariants of counting, and says whether they held.
    fn check(&self, engine: u32, diagnostics: &mut Diagnostics) -> bool {
        let counts = &self.trace.counts;
        let counted = counts.launchers.iter().filter(|(_, progress)| progress.standing == Standing::Counted);
        let ahead = counted.filter(|(_, progress)| progress.marks > counts.issued.marks).count() as u64;
        let message = "A shader stage reported another number of marker events than the command processor issued, so draws cannot be counted.";
        diagnostics.warning("marker_count_mismatch", Some(engine), ahead.max(counts.miscounted.into()), message);

        let (mut homeless, mut disputed) = (0, 0);
        // Waves from before the first command are older than the trace.
        for cohort in self
            .trace
            .cohorts
            .iter()
            .filter(|cohort| self.can_count(cohort) && cohort.latest.is_some() | (cohort.marks > 0))
        {
            match (cohort.launcher.stage(), self.owner(cohort)) {
                (Some(Stage::Cs), Owner::One(command))
                    if self.launched(cohort).is_some_and(|launched| launched != command) =>
                {
                    disputed += u64::from(cohort.waves);
                }
                (Some(stage), Owner::None) if stage != Stage::Cs => homeless += u64::from(cohort.waves),
                _ => {}
            }
        }
        let message =
            "Counting gave graphics waves to a slot in which no draw had been issued, so draws cannot be counted.";
        diagnostics.warning("waves_without_draw", Some(engine), homeless, message);
        let message = "Counting launches and counting marker events gave compute waves to different dispatches. The launches were followed.";
        diagnostics.warning("launch_count_mismatch", Some(engine), disputed, message);
        ahead + homeless + disputed == 0 && !counts.miscounted
    }
}

/// What identifies a command in any engine's trace.
fn identity(command: &Command) -> (Queue, u8, [u32; 3]) {
    match &command.body {
        Body::Barrier(barrier) => (command.queue, 0, [barrier.reason.0, 0, 0]),
        Body::Work(Work { marker: None, .. }) => (command.queue, 1, [0; 3]),
        Body::Work(Work { marker: Some(marker), shares_marker, .. }) => {
            (command.queue, 2 + u8::from(*shares_marker), [marker.call.0, marker.buffer, marker.index])
        }
    }
}

/// The command list of the engine that saw most, against which the other engines' lists are matched.
pub(super) struct Reference<'a> {
    recording: &'a Recording,
    by_queue: [Vec<u32>; Queue::COUNT],
}

impl<'a> Reference<'a> {
    /// Engines see a command within 40 ns of each other; a borrowed clock is worse.
    const TOLERANCE_NS: i64 = 1000;

    pub(super) fn new(recording: &'a Recording) -> Self {
        let mut by_queue: [Vec<u32>; _] = Default::default();
        (0..)
            .zip(&recording.trace.log.commands)
            .for_each(|(index, command)| by_queue[command.queue.index()].push(index));
        Self { recording, by_queue }
    }

    /// For each command of `other`, the same one here. Every engine sees all commands in the same order, so they pair
    /// off one by one until tokens are lost.
    pub(super) fn pair_with(&self, other: &Recording) -> Vec<Option<u32>> {
        if std::ptr::eq(self.recording, other) {
            return (0..other.trace.log.commands.len() as u32).map(Some).collect();
        }
        let first_loss = |recording: &Recording| recording.trace.losses.first().map_or(u64::MAX, |loss| loss.from);
        let (own_loss, other_loss) = (first_loss(self.recording), first_loss(other));
        let mut next = [0; Queue::COUNT];
        let pair = |command: &Command| {
            let (candidates, next) = (&self.by_queue[command.queue.index()], &mut next[command.queue.index()]);
            let own = |at: usize| &self.recording.trace.log.commands[candidates[at] as usize];
            let is_in_step = *next < candidates.len() && command.issued <= other_loss && own(*next).issued <= own_loss;
            let at = match is_in_step && identity(own(*next)) == identity(command) {
                true => *next,
                false => {
                    let time = other.clock.ns(command.issued);
                    let lag = |index: u32| {
                        self.recording.clock.ns(self.recording.trace.log.commands[index as usize].issued) - time
                    };
                    let near = candidates.partition_point(|&index| lag(index) < 0);
                    let around = near.saturating_sub(32).max(*next)..candidates.len().min(near + 32);
                    let same = around.filter(|&at| identity(own(at)) == identity(command));
                    same.map(|at| (lag(candidates[at]).abs(), at))
                        .min()
                        .filter(|&(lag, _)| lag <= Self::TOLERANCE_NS)?
                        .1
                }
            };
            *next = at + 1;
            Some(candidates[at])
        };
        other.trace.log.commands.iter().map(pair).collect()
    }
}
