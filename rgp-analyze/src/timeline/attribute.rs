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
pub(super) fn attribute(part: &[Recording], diagnostics: &mut Diagnostics) -> Vec<Vec<Attribution>> {
    let slots: Vec<_> = part.iter().map(|recording| CommandSlots::new(&recording.trace)).collect();
    let mut counts_hold = true;
    for (recording, slots) in part.iter().zip(&slots) {
        counts_hold &= slots.check(recording.engine, diagnostics);
    }

    let mut by_engine = Vec::with_capacity(part.len());
    let mut approximate_waves = 0;
    for slots in &slots {
        let cohorts = &slots.trace.cohorts;
        let attributions: Vec<_> = cohorts.iter().map(|cohort| slots.attribute(cohort, counts_hold)).collect();
        for (cohort, attribution) in cohorts.iter().zip(&attributions) {
            if attribution.is_approximate {
                approximate_waves += u64::from(cohort.waves);
            }
        }
        by_engine.push(attributions);
    }
    let message = "Waves could not be tied to their events by counting, because tokens are missing or a check failed. Each went \
                   to the latest draw or dispatch issued, which is wrong wherever work queues up. The column `approximate` \
                   marks the events; totals for the whole capture still hold.";
    diagnostics.add(DiagnosticCode::ApproximateAttribution, None, approximate_waves, message);
    by_engine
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

    fn attribute(&self, cohort: &Cohort, counts_hold: bool) -> Attribution {
        let queue = cohort.launcher.queue();
        let stage = cohort.launcher.stage();
        if queue.is_compute() {
            return Attribution::exact(cohort.latest);
        }
        if cohort.count_state == CountState::Early || queue != Queue::GRAPHICS || stage.is_none() {
            return Attribution::exact(None);
        }

        let by_marks = if counts_hold && self.can_count(cohort) { self.owner(cohort) } else { SlotOwner::None };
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

    /// Runs the invariants of counting, and says whether they held.
    fn check(&self, engine: u32, diagnostics: &mut Diagnostics) -> bool {
        let counts = &self.trace.counts;
        let counted = counts.launchers.iter().filter(|(_, progress)| progress.count_state == CountState::Counted);
        let ahead = counted.filter(|(_, progress)| progress.marks > counts.issued.marks).count() as u64;
        let mismatches = if ahead == 0 && counts.miscounted { 1 } else { ahead };
        let message = "A shader stage reported another number of marker events than the command processor issued, so draws cannot be counted.";
        diagnostics.add(DiagnosticCode::MarkerCountMismatch, Some(engine), mismatches, message);

        let mut without_draw = 0;
        let mut disputed = 0;
        for cohort in &self.trace.cohorts {
            let is_older_than_trace = cohort.latest.is_none() && cohort.marks == 0;
            if is_older_than_trace || !self.can_count(cohort) {
                continue;
            }
            let Some(stage) = cohort.launcher.stage() else { continue };
            let is_disputed = |marked| self.launched(cohort).is_some_and(|launched| launched != marked);
            match self.owner(cohort) {
                SlotOwner::One(marked) if stage == Stage::Cs && is_disputed(marked) => {
                    disputed += u64::from(cohort.waves)
                }
                SlotOwner::None if stage != Stage::Cs => without_draw += u64::from(cohort.waves),
                _ => {}
            }
        }
        let message =
            "Counting gave graphics waves to a slot in which no draw had been issued, so draws cannot be counted.";
        diagnostics.add(DiagnosticCode::WavesWithoutDraw, Some(engine), without_draw, message);
        let message = "Counting launches and counting marker events gave compute waves to different dispatches. The launches were followed.";
        diagnostics.add(DiagnosticCode::LaunchCountMismatch, Some(engine), disputed, message);
        mismatches + without_draw + disputed == 0
    }
}
