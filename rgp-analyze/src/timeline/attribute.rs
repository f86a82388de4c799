//! Which command each cohort of waves belongs to.
//!
//! Commands and launches each come in their own order, so they are joined by count, never by time. The counting of
//! dispatches was checked against real traces. That of draws follows from tokens seen in real traces but has only run
//! on modelled frames, so it checks itself, and is replaced by an approximate rule when a check fails.

use rgp_format::Stage;
use rgp_format::diagnostic::DiagnosticCode;
use rgp_format::sqtt::{Launcher, Queue};

use super::recording::Recording;
use crate::decode::commands::WorkCommand;
use crate::decode::launchers::{Cohort, CountState};
use crate::decode::trace::Trace;
use crate::diagnostics::Diagnostics;
use crate::ids::CommandId;
use crate::parallel;

/// Skipped commands share a slot with the next. A damaged trace could put millions there, so only the last few count.
const MAX_CANDIDATES: usize = 64;

/// A cohort's command in its own trace.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Attribution {
    pub(super) command: Option<CommandId>,
    /// It is merely the latest one issued, which is right only if the pipeline drains between commands.
    pub(super) is_approximate: bool,
}

impl Attribution {
    fn exact(command: Option<CommandId>) -> Self {
        Self { command, is_approximate: false }
    }

    fn approximate(command: Option<CommandId>) -> Self {
        Self { command, is_approximate: command.is_some() }
    }
}

/// The attribution of each cohort of each engine's trace of the same work.
pub(super) fn attribute(part: &[Recording], is_large: bool, diagnostics: &mut Diagnostics) -> Vec<Vec<Attribution>> {
    let count = |recording: &Recording| CommandSlots::new(&recording.trace).count();
    let (mut by_engine, faults): (Vec<_>, Vec<_>) =
        parallel::map(part.iter().collect(), is_large, count).into_iter().unzip();
    for (recording, faults) in part.iter().zip(&faults) {
        faults.report(recording.engine, diagnostics);
    }
    if faults.iter().any(|faults| *faults != CountFaults::default()) {
        by_engine = part.iter().map(|recording| CommandSlots::new(&recording.trace).without_marks()).collect();
    }

    let mut approximate_waves = 0;
    for (recording, attributions) in part.iter().zip(&by_engine) {
        for (cohort, attribution) in recording.trace.cohorts.iter().zip(attributions) {
            if attribution.is_approximate {
                approximate_waves += u64::from(cohort.waves);
            }
        }
    }
    let message = "Waves could not be tied to their events by counting, because tokens are missing or a check failed. Each went \
                   to the latest draw or dispatch issued, which is wrong wherever work queues up. The column `approximate` \
                   marks the events; totals for the whole capture still hold.";
    diagnostics.add(DiagnosticCode::ApproximateAttribution, None, approximate_waves, message);
    by_engine
}

/// What breaks the invariants of counting in one trace.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct CountFaults {
    miscounted_launchers: u64,
    waves_without_draw: u64,
    disputed_waves: u64,
}

impl CountFaults {
    fn report(self, engine: u32, diagnostics: &mut Diagnostics) {
        let message = "A shader stage reported another number of marker events than the command processor issued, so draws cannot be counted.";
        diagnostics.add(DiagnosticCode::MarkerCountMismatch, Some(engine), self.miscounted_launchers, message);
        let message =
            "Counting gave graphics waves to a slot in which no draw had been issued, so draws cannot be counted.";
        diagnostics.add(DiagnosticCode::WavesWithoutDraw, Some(engine), self.waves_without_draw, message);
        let message = "Counting launches and counting marker events gave compute waves to different dispatches. The launches were followed.";
        diagnostics.add(DiagnosticCode::LaunchCountMismatch, Some(engine), self.disputed_waves, message);
    }
}

/// The graphics pipe's work by slot: the number of marker events issued before it.
struct CommandSlots<'a> {
    trace: &'a Trace,
    /// In order of issue, and so of slot.
    commands: Vec<CommandId>,
    /// Where each slot begins in `commands`.
    starts: Vec<u32>,
    /// Whether each launcher reports events.
    reports_events: [bool; Launcher::COUNT],
}

/// What a slot offers to waves.
#[derive(Clone, Copy)]
enum SlotOwner {
    One(CommandId),
    /// The last of several commands that no marker event separates.
    Several(CommandId),
    None,
}

impl<'a> CommandSlots<'a> {
    fn new(trace: &'a Trace) -> Self {
        let mut slots = Self { trace, commands: Vec::new(), starts: Vec::new(), reports_events: [false; _] };
        for (id, command) in CommandId::enumerate(&trace.log.commands) {
            let Some(work) = command.work().filter(|_| command.queue == Queue::GRAPHICS) else { continue };
            while slots.starts.len() <= work.slot as usize {
                slots.starts.push(slots.commands.len() as u32);
            }
            slots.commands.push(id);
        }
        for (launcher, progress) in &trace.counts.launchers {
            slots.reports_events[launcher.index()] = progress.reports_events;
        }
        slots
    }

    /// Whether marker events were issued, and the cohort's launcher reports events.
    fn can_count(&self, cohort: &Cohort) -> bool {
        cohort.count_state == CountState::Counted
            && self.trace.counts.issued.marks > 0
            && self.reports_events[cohort.launcher.index()]
    }

    fn start_of(&self, slot: usize) -> usize {
        self.starts.get(slot).map_or(self.commands.len(), |&at| at as usize)
    }

    /// Whether a command issued the kind of work that the cohort's waves are.
    fn fits(&self, command: CommandId, cohort: &Cohort) -> bool {
        let Some(work) = self.trace.log.work(command) else { return false };
        if cohort.launcher.stage() == Some(Stage::Cs) { work.dispatch.is_some() } else { work.draw.is_some() }
    }

    /// The command that the cohort's count of marker events points to.
    fn owner(&self, cohort: &Cohort) -> SlotOwner {
        let first = self.start_of(cohort.marks as usize);
        let in_slot = &self.commands[first..self.start_of(cohort.marks as usize + 1)];
        // A slot with no command at all is a later draw of the multi-draw before it.
        if in_slot.is_empty() && cohort.marks <= self.trace.counts.issued.marks {
            return match self.commands[..first].last() {
                Some(&before) if before < cohort.next_command && self.fits(before, cohort) => SlotOwner::One(before),
                _ => SlotOwner::None,
            };
        }

        let issued = &in_slot[..in_slot.partition_point(|&command| command < cohort.next_command)];
        let latest_first = issued.iter().copied().rev().take(MAX_CANDIDATES);
        let mut fitting = latest_first.filter(|&command| self.fits(command, cohort));
        if let Some(command) = fitting.next() {
            return if fitting.next().is_some() { SlotOwner::Several(command) } else { SlotOwner::One(command) };
        }
        // The trace may lack a command's initiator.
        match issued.last() {
            Some(&last) if !self.trace.log.work(last).is_some_and(WorkCommand::is_initiated) => SlotOwner::One(last),
            _ => SlotOwner::None,
        }
    }

    /// The dispatch that the cohort's count of launch tokens points to.
    fn launched(&self, cohort: &Cohort) -> Option<CommandId> {
        let index = (cohort.launches as usize).checked_sub(1)?;
        let command = *self.trace.log.graphics_dispatches.get(index)?;
        (command < cohort.next_command).then_some(command)
    }

    /// `by_marks` is the cohort's [`owner`](Self::owner), if its count of marker events can be trusted.
    fn attribute(&self, cohort: &Cohort, by_marks: SlotOwner) -> Attribution {
        let queue = cohort.launcher.queue();
        let stage = cohort.launcher.stage();
        if queue.is_compute() {
            return Attribution::exact(cohort.latest);
        }
        if cohort.count_state == CountState::Early || queue != Queue::GRAPHICS || stage.is_none() {
            return Attribution::exact(None);
        }

        let has_launch_count =
            stage == Some(Stage::Cs) && cohort.count_state == CountState::Counted && self.trace.counts.launches > 0;
        if has_launch_count && cohort.launches == 0 {
            return Attribution::exact(None);
        }
        if has_launch_count && let Some(launched) = self.launched(cohort) {
            let is_disputed = matches!(by_marks, SlotOwner::One(marked) if marked != launched);
            return Attribution { command: Some(launched), is_approximate: is_disputed };
        }
        match by_marks {
            SlotOwner::One(command) => Attribution::exact(Some(command)),
            SlotOwner::Several(command) => Attribution::approximate(Some(command)),
            SlotOwner::None => Attribution::approximate(cohort.latest),
        }
    }

    /// Each cohort's attribution if counting holds, and what shows that it does not.
    fn count(&self) -> (Vec<Attribution>, CountFaults) {
        let counts = &self.trace.counts;
        let counted = counts.launchers.iter().filter(|(_, progress)| progress.count_state == CountState::Counted);
        let ahead = counted.filter(|(_, progress)| progress.marks > counts.issued.marks).count() as u64;
        let miscounted_launchers = if ahead == 0 && counts.miscounted { 1 } else { ahead };
        let mut faults = CountFaults { miscounted_launchers, ..CountFaults::default() };
        let mut attributions = Vec::with_capacity(self.trace.cohorts.len());
        for cohort in &self.trace.cohorts {
            let mut owner = SlotOwner::None;
            if self.can_count(cohort) {
                owner = self.owner(cohort);
                self.check(cohort, owner, &mut faults);
            }
            attributions.push(self.attribute(cohort, owner));
        }
        (attributions, faults)
    }

    /// Each cohort's attribution if counting marker events does not hold.
    fn without_marks(&self) -> Vec<Attribution> {
        self.trace.cohorts.iter().map(|cohort| self.attribute(cohort, SlotOwner::None)).collect()
    }

    fn check(&self, cohort: &Cohort, owner: SlotOwner, faults: &mut CountFaults) {
        let is_older_than_trace = cohort.latest.is_none() && cohort.marks == 0;
        let Some(stage) = cohort.launcher.stage().filter(|_| !is_older_than_trace) else { return };
        let is_disputed = |marked| self.launched(cohort).is_some_and(|launched| launched != marked);
        match owner {
            SlotOwner::One(marked) if stage == Stage::Cs && is_disputed(marked) => {
                faults.disputed_waves += u64::from(cohort.waves)
            }
            SlotOwner::None if stage != Stage::Cs => faults.waves_without_draw += u64::from(cohort.waves),
            _ => {}
        }
    }
}
