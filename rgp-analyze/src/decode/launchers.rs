//! Counting in *launch order*: how far each launcher has come through the commands.
//!
//! A driver sends a marker event down the pipeline behind each draw and dispatch, and every stage reports it in
//! passing. So the waves that a stage starts after its *n*-th marker event belong to the work issued after the *n*-th.
//! Dispatches are counted by their launch tokens in the same way.

use rgp_format::Stage;
use rgp_format::sqtt::{EventId, EventToken, Launcher, Queue};

use super::wave_slots::OpenCohorts;
use crate::ids::CommandId;
use crate::time::Cycles;

/// Waves that one launcher started with no count changing in between. They all belong to one event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cohort {
    pub(crate) launcher: Launcher,
    pub(crate) count_state: CountState,
    /// The size of its first wave.
    pub(crate) wave_size: u8,
    /// The end of one of its waves is not in the trace.
    pub(crate) cut: bool,
    /// The marker events that had passed its launcher.
    pub(crate) marks: u32,
    /// The graphics pipe's dispatches that had reached their launcher.
    pub(crate) launches: u32,
    /// The command of the latest initiator of its kind on its queue.
    pub(crate) latest: Option<CommandId>,
    /// The first command that had not been issued yet.
    pub(crate) next_command: CommandId,
    pub(crate) waves: u32,
    pub(crate) threads: u64,
    pub(crate) first_start: Cycles,
    pub(crate) last_end: Cycles,
}

impl Cohort {
    /// Counts a wave, unless it has no lanes.
    #[inline(always)]
    pub(super) fn count(&mut self, lanes: u8) {
        self.waves = self.waves.wrapping_add(u32::from(lanes > 0));
        self.threads += u64::from(lanes);
    }
}

/// Whether a cohort's counts mean anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CountState {
    #[default]
    Counted,
    /// Its work was issued before the trace began.
    Early,
    /// Tokens were lost, and the pipeline has not drained since.
    AfterLoss,
}

/// One launcher of the graphics pipe.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LauncherProgress {
    pub(crate) marks: u32,
    /// It has reported an event of any kind, so event tokens are on.
    pub(crate) reports_events: bool,
    /// It has started a wave or reported a marker event.
    pub(crate) is_used: bool,
    pub(crate) count_state: CountState,
    /// The trace's start event has passed it.
    has_started: bool,
}

/// How many marker events and dispatches the graphics pipe has issued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct IssueCounts {
    pub(crate) marks: u32,
    pub(crate) dispatches: u32,
}

/// The counts at the end of a trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct LaunchCounts {
    /// Only the launchers of the graphics pipe that showed themselves.
    pub(crate) launchers: Vec<(Launcher, LauncherProgress)>,
    pub(crate) issued: IssueCounts,
    pub(crate) launches: u32,
    /// The first slot that could still have started waves.
    pub(crate) first_open_slot: u32,
    /// At the trace's stop, a launcher's count of marker events was not that of the command processor.
    pub(crate) miscounted: bool,
    /// The queue from which the driver stopped the trace; `None` if the trace does not show a stop.
    pub(crate) stopped_from: Option<Queue>,
}

pub(super) struct Launchers {
    pub(super) cohorts: OpenCohorts,
    progress: [LauncherProgress; Launcher::COUNT],
    latest_draw: Option<CommandId>,
    latest_dispatch: [Option<CommandId>; Queue::COUNT],
    /// What had been issued when each kind of event last was.
    issued_at: [Option<IssueCounts>; 64],
    /// The dispatches that the graphics pipe had issued at each of its marker events.
    dispatches_at_mark: Vec<u32>,
    /// The marker events that the compute bus has shown, which it does with event tokens off too. `None` after a loss.
    bus_marks: Option<u32>,
    counts: LaunchCounts,
}

impl Launchers {
    pub(super) fn new() -> Self {
        Self {
            cohorts: OpenCohorts::new(),
            progress: [LauncherProgress::default(); _],
            latest_draw: None,
            latest_dispatch: [None; _],
            issued_at: [None; _],
            dispatches_at_mark: Vec::new(),
            bus_marks: Some(0),
            counts: LaunchCounts::default(),
        }
    }

    pub(super) fn finish(mut self, issued: IssueCounts) -> LaunchCounts {
        let shown = |(launcher, progress): &(Launcher, LauncherProgress)| {
            launcher.queue() == Queue::GRAPHICS && progress.is_used
        };
        self.counts.first_open_slot = self.first_open_slot();
        self.counts.launchers = Launcher::all().zip(self.progress).filter(shown).collect();
        LaunchCounts { issued, ..self.counts }
    }

    /// A cohort for the next wave of `launcher`.
    pub(super) fn new_cohort(
        &mut self,
        launcher: Launcher,
        wave_size: u8,
        next_command: CommandId,
        now: Cycles,
    ) -> Cohort {
        let progress = &mut self.progress[launcher.index()];
        progress.is_used = true;
        let is_compute = launcher.stage() == Some(Stage::Cs);
        Cohort {
            launcher,
            count_state: progress.count_state,
            wave_size,
            cut: false,
            marks: progress.marks,
            launches: self.counts.launches,
            latest: if is_compute { self.latest_dispatch[launcher.queue().index()] } else { self.latest_draw },
            next_command,
            waves: 0,
            threads: 0,
            first_start: now,
            last_end: now,
        }
    }

    /// Whenever a count changes, later waves need new cohorts. Waves from different queues interleave freely, so a
    /// change on one leaves the others' cohorts alone.
    fn close_cohorts(&mut self, queue: Queue, compute: bool) {
        if let Some(launcher) = Launcher::of(queue) {
            self.cohorts.close(launcher);
            return;
        }
        for launcher in Launcher::all() {
            if launcher.queue() == queue && compute == (launcher.stage() == Some(Stage::Cs)) {
                self.cohorts.close(launcher);
            }
        }
    }

    pub(super) fn draw_issued(&mut self, queue: Queue, command: CommandId) {
        if queue == Queue::GRAPHICS {
            self.latest_draw = Some(command);
            self.close_cohorts(queue, false);
        }
    }

    pub(super) fn dispatch_issued(&mut self, queue: Queue, command: CommandId) {
        self.latest_dispatch[queue.index()] = Some(command);
        self.close_cohorts(queue, true);
    }

    /// A dispatch of the graphics pipe reached its launcher.
    pub(super) fn dispatch_launched(&mut self) {
        self.counts.launches = self.counts.launches.saturating_add(1);
        self.close_cohorts(Queue::GRAPHICS, true);
    }

    /// The marker event with this number reached the compute launcher, so all dispatches before it have. An empty one
    /// may have given no launch token.
    fn pass_empty_dispatches(&mut self, marks: u32) {
        let Some(&dispatches) = self.dispatches_at_mark.get(marks as usize - 1) else { return };
        if dispatches > self.counts.launches {
            self.counts.launches = dispatches;
            self.close_cohorts(Queue::GRAPHICS, true);
        }
    }

    /// The graphics pipe issued an event.
    pub(super) fn event_issued(&mut self, id: EventId, issued: IssueCounts) {
        self.issued_at[usize::from(id.0) % 64] = Some(issued);
        if id == EventId::MARKER {
            self.dispatches_at_mark.push(issued.dispatches);
        }
    }

    /// An event of `queue` was seen anywhere.
    pub(super) fn event_seen(&mut self, queue: Queue, id: EventId) {
        if id == EventId::TRACE_STOP || id == EventId::TRACE_FINISH {
            self.counts.stopped_from.get_or_insert(queue);
        }
    }

    /// An event showed on the compute bus.
    pub(super) fn event_on_bus(&mut self, queue: Queue, id: EventId) {
        self.event_seen(queue, id);
        if queue != Queue::GRAPHICS {
            return;
        }
        match (id, self.bus_marks) {
            (EventId::TRACE_START, Some(_)) => {
                self.bus_marks = Some(self.issued_at[usize::from(id.0) % 64].unwrap_or_default().marks);
            }
            // One that the command processor has not issued in the trace is from before it.
            (EventId::MARKER, Some(marks)) if (marks as usize) < self.dispatches_at_mark.len() => {
                self.bus_marks = Some(marks + 1);
                self.pass_empty_dispatches(marks + 1);
            }
            _ => {}
        }
    }

    /// An event passed a launcher of the graphics pipe. `issued` is what has been issued by now.
    pub(super) fn event_passed(&mut self, event: EventToken, issued: IssueCounts, cohorts: &mut [Cohort]) {
        let launcher = event.launcher;
        let progress = &mut self.progress[launcher.index()];
        let issued_then = self.issued_at[usize::from(event.id.0) % 64];
        progress.reports_events = true;
        let is_counted = progress.count_state == CountState::Counted;
        if event.drained {
            // Nothing was issued behind this event and all before it has ended, so the counts must be level.
            if progress.count_state == CountState::AfterLoss && issued_then == Some(issued) {
                self.restart_count(launcher, issued);
            }
            return;
        }
        match event.id {
            EventId::MARKER => {
                let marks = progress.marks.saturating_add(1);
                progress.marks = marks;
                progress.is_used = true;
                self.cohorts.close(launcher);
                if launcher.stage() == Some(Stage::Cs) && is_counted {
                    self.pass_empty_dispatches(marks);
                }
            }
            // What the launcher did before was work from before the trace, which the command list does not have.
            EventId::TRACE_START if !progress.has_started => {
                progress.has_started = true;
                for cohort in cohorts.iter_mut().filter(|cohort| cohort.launcher == launcher) {
                    cohort.count_state = CountState::Early;
                }
                self.restart_count(launcher, issued_then.unwrap_or_default());
            }
            EventId::TRACE_STOP if is_counted && progress.is_used => {
                self.counts.miscounted |= issued_then.is_some_and(|then| then.marks != progress.marks);
            }
            _ => {}
        }
    }

    /// `launcher` is known to have passed just what was `issued`.
    fn restart_count(&mut self, launcher: Launcher, issued: IssueCounts) {
        let progress = &mut self.progress[launcher.index()];
        progress.marks = issued.marks;
        progress.count_state = CountState::Counted;
        self.cohorts.close(launcher);
        if launcher.stage() == Some(Stage::Cs) {
            self.counts.launches = issued.dispatches;
        }
    }

    /// Tokens were lost. Gives the first slot of the graphics pipe whose waves may have been among them.
    pub(super) fn lose_count(&mut self) -> u32 {
        let first_slot = self.first_open_slot();
        for launcher in Launcher::all().filter(|launcher| !launcher.queue().is_compute()) {
            self.progress[launcher.index()].count_state = CountState::AfterLoss;
        }
        self.cohorts = OpenCohorts::new();
        self.issued_at = [None; _];
        self.bus_marks = None;
        self.latest_draw = None;
        self.latest_dispatch = [None; _];
        first_slot
    }

    /// Whether a launcher in use has yet to regain its count after a loss.
    pub(super) fn has_lost_count(&self) -> bool {
        self.on_graphics_pipe().any(|progress| progress.is_used && progress.count_state == CountState::AfterLoss)
    }

    fn first_open_slot(&self) -> u32 {
        let known = self.on_graphics_pipe().filter(|progress| progress.is_used || progress.reports_events);
        known.map(|progress| progress.marks).min().unwrap_or(0)
    }

    fn on_graphics_pipe(&self) -> impl Iterator<Item = &LauncherProgress> {
        let all = Launcher::all().zip(&self.progress);
        all.filter(|(launcher, _)| launcher.queue() == Queue::GRAPHICS).map(|(_, progress)| progress)
    }
}
