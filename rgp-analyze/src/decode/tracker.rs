//! The state machine that turns one trace's tokens into edges, cohorts, commands and clock samples.

use std::ops::Range;

use rgp_format::sqtt::scan::{Findings, PackedWave, Scanner, WaveList};
use rgp_format::sqtt::{
    EventId, Header, Initiator, Issued, Launcher, Place, Queue, Register, RegisterRole, StreamStatus, TokenKind,
    WaveStart,
};

use super::clock_lines::{ClockLines, MAX_CYCLES};
use super::clock_samples::{ClockReading, RealtimeSampler};
use super::command_builder::CommandBuilder;
use super::commands::MarkerDialect;
use super::edges::{MAX_COHORTS, SlotChange};
use super::launchers::{IssueCounts, Launchers};
use super::trace::{Checkpoint, Loss, Trace};
use super::wave_slots::{SlotUse, WavePairing};
use super::wave_totals::Folding;
use crate::ids::{CohortId, CommandId};
use crate::time::{Cycles, Ticks};

pub(super) struct Tracker {
    trace: Trace,
    commands: CommandBuilder,
    launchers: Launchers,
    sampler: RealtimeSampler,
    slots: Box<[SlotUse; Place::COUNT]>,
    /// The slots of the waves from before the trace, and their cohort.
    older: Vec<Place>,
    older_cohort: Option<CohortId>,
    /// The cohort of each launcher's last saved wave.
    saved: [Option<CohortId>; Launcher::COUNT],
    /// The number of edges when all slots were last known to be free.
    edges_when_clear: usize,
    now: Cycles,
    stall_began: Option<Cycles>,
}

impl Tracker {
    pub(super) fn new(header: Header, dialect: MarkerDialect, start: usize) -> Self {
        Self {
            trace: Trace::new(header, start),
            commands: CommandBuilder::new(header.gfx(), dialect),
            launchers: Launchers::new(),
            sampler: RealtimeSampler::default(),
            slots: Box::new([SlotUse::UNSEEN; _]),
            older: Vec::new(),
            older_cohort: None,
            saved: [None; _],
            edges_when_clear: 0,
            now: Cycles::ZERO,
            stall_began: None,
        }
    }

    /// Notes a token boundary, from which the trace can be read again. `bytes_left` of the stream follow.
    pub(super) fn checkpoint(&mut self, position: usize, cycles: Cycles, bytes_left: usize, folding: Option<Folding>) {
        self.trace.checkpoints.push(Checkpoint { position, cycles, edge: self.trace.edges.len() });
        // A wave start takes 4 bytes and gives at most two edges; a sample takes at least 6.
        self.sampler.expect_at_most(bytes_left / 6);
        // A trace of one segment keeps its edges, which may spare decoding it again.
        let is_long = bytes_left > 0 || self.trace.edges.forgotten() > 0;
        if !folding.is_some_and(|folding| is_long && self.fold(folding)) {
            self.trace.edges.expect_at_most(bytes_left / 2 + Place::COUNT);
        }
    }

    /// Folds and forgets the edges before the last clock sample, whose times no later sample can change. It says whether
    /// it could: that takes a clock, and the start of every wave.
    fn fold(&mut self, Folding { ticks_per_period, kernel }: Folding) -> bool {
        let samples @ [_, .., last] = self.sampler.samples() else { return false };
        let lines = ClockLines { samples, ticks_per_period, origin: Ticks::ZERO, shift: 0 };
        if !self.older.is_empty() || !lines.reach(last.cycles) {
            return false;
        }
        let folded = self.trace.folded.add(&self.trace.edges, last.cycles, lines.reader(), kernel);
        self.trace.edges.forget(folded);
        true
    }

    pub(super) fn is_within_limits(&self) -> bool {
        self.commands.log.past_limit.is_none()
    }

    /// Ends the trace at nibble `end`.
    pub(super) fn finish(mut self, end: usize) -> Trace {
        self.trace.incidents.outlived = self.cut_all(self.now);
        if self.launchers.has_lost_count() {
            self.extend_loss(Cycles::MAX);
        }
        if let Some(cohort) = self.older_cohort {
            self.trace.edges.prepend(cohort, &self.older);
            for checkpoint in &mut self.trace.checkpoints {
                checkpoint.edge += self.older.len();
            }
            self.trace.incidents.older = self.older.len() as u64;
        }
        self.trace.edges.finish();
        let issued = self.issued();
        Trace {
            log: self.commands.finish(),
            counts: self.launchers.finish(issued),
            samples: self.sampler.finish(),
            end,
            end_cycles: self.now,
            ..self.trace
        }
    }

    /// Takes the findings from the found token `first` up to the next header, and gives that one's index. `origin` turns
    /// their times into the trace's.
    pub(super) fn feed_findings(&mut self, scanner: &Scanner, findings: &Findings, first: usize, origin: u64) -> usize {
        let (before, all_found) = findings.as_slice().split_at(first);
        let list = findings.waves();
        let mut wave = before.last().map_or(0, |found| found.waves_before);
        // From here a scan's times cannot wrap, so they are in order.
        let began = Cycles(origin.wrapping_add(before.last().map_or(0, |found| found.cycles)));
        let is_in_order = (self.now..MAX_CYCLES).contains(&began);
        let mut latest = self.now;
        for (index, found) in (first..).zip(all_found) {
            let cycles = Cycles(origin.wrapping_add(found.cycles));
            let is_header = scanner.visit(
                found,
                #[inline(always)]
                |kind| {
                    if is_in_order && self.feed_ahead(cycles, kind) {
                        latest = cycles;
                        return false;
                    }
                    if wave < found.waves_before {
                        self.feed_waves(scanner, list, wave..found.waves_before, origin);
                        wave = found.waves_before;
                    }
                    self.now = self.now.max(latest);
                    self.feed(cycles, kind);
                    matches!(kind, TokenKind::Header(_))
                },
            );
            if is_header {
                return index;
            }
        }
        self.feed_waves(scanner, list, wave..list.cycles().len(), origin);
        self.now = self.now.max(latest);
        findings.as_slice().len()
    }

    /// Takes a token ahead of the waves before it, if it has nothing to do with them, and says whether it did. gfx12 has a
    /// clock sample after every second or third wave, which would leave no run of them worth pairing.
    #[inline(always)]
    fn feed_ahead(&mut self, cycles: Cycles, kind: TokenKind) -> bool {
        match kind {
            TokenKind::Realtime { ticks, width, .. } => {
                self.sampler.sample(cycles, ClockReading { value: ticks, width })
            }
            TokenKind::Register(write) if matches!(write.role(), RegisterRole::State) => self.register(write),
            _ => return false,
        }
        true
    }

    /// Takes waves whose times wrap at most once.
    #[inline(never)]
    fn feed_waves(&mut self, scanner: &Scanner, list: &WaveList, mut waves: Range<usize>, origin: u64) {
        loop {
            waves.start += self.pair_waves(&list.packed()[waves.clone()], &list.cycles()[waves.clone()], origin);
            let Some(unusual) = waves.next() else { return };
            self.feed_word(scanner, list.words()[unusual], Cycles(origin.wrapping_add(list.cycles()[unusual])));
        }
    }

    #[inline(never)]
    fn feed_word(&mut self, scanner: &Scanner, word: u32, cycles: Cycles) {
        self.feed(cycles, scanner.interpret_word(word));
    }

    /// Does what [`feed`](Self::feed) would for as many of `waves` as have nothing unusual about them, and gives their
    /// number.
    #[inline(always)]
    fn pair_waves(&mut self, waves: &[PackedWave], cycles: &[u64], origin: u64) -> usize {
        let (room, epoch_end) = self.trace.edges.room();
        let time = |cycles: u64| Cycles(origin.wrapping_add(cycles));
        let is_due = |&cycles: &u64| (self.now..epoch_end).contains(&time(cycles));
        if !cycles.first().is_some_and(is_due) {
            return 0;
        }
        let due = if cycles.last().is_some_and(is_due) { cycles } else { &cycles[..cycles.partition_point(is_due)] };
        let pairing =
            WavePairing { slots: &mut self.slots, open: &self.launchers.cohorts, cohorts: &mut self.trace.cohorts };
        let taken = pairing.run(waves, due, origin, room);
        self.trace.edges.keep(taken);
        self.now = due[..taken].last().map_or(self.now, |&last| time(last));
        taken
    }

    /// Takes the next token. A header is left to the caller.
    #[inline(always)]
    pub(super) fn feed(&mut self, cycles: Cycles, kind: TokenKind) {
        let before = self.now;
        // Only damage makes time run backwards, but everything after this relies on its order.
        self.now = cycles.max(before);
        match kind {
            TokenKind::WaveStart(wave) => self.start_wave(wave),
            TokenKind::WaveEnd(place) => self.end_wave(place),
            TokenKind::Register(write) => self.register(write),
            TokenKind::Realtime { ticks, width, .. } => {
                self.sampler.sample(self.now, ClockReading { value: ticks, width })
            }
            TokenKind::Initiator(initiator) => self.initiator(initiator),
            TokenKind::Event(event) => self.event(event),
            TokenKind::TimeLost => self.sampler.time_lost(self.now),
            TokenKind::PacketLost => self.lose(before),
            TokenKind::Status(status) if status.is_notable() => self.status(status),
            TokenKind::WaveSave(place) => self.save_wave(place),
            TokenKind::WaveRestore { place, launcher, .. } => self.restore_wave(place, launcher),
            // The decoders differ in which other tokens they hand over, so those must leave no mark.
            _ => self.now = before,
        }
    }

    #[inline(never)]
    fn start_wave(&mut self, wave: WaveStart) {
        let cohort = match self.launchers.cohorts.of(wave.launcher) {
            Some(cohort) => cohort,
            None => self.new_cohort(wave.launcher, wave.size),
        };
        self.occupy(wave.place, cohort, SlotChange::start(wave.size, wave.lanes));
        self.trace.cohorts[cohort].count(wave.lanes);
    }

    #[inline(always)]
    fn occupy(&mut self, place: Place, cohort: CohortId, change: SlotChange) {
        if let Some(holder) = self.slots[place.index()].cohort() {
            self.cut(place, holder, self.now);
            self.trace.incidents.lost_ends += 1;
        }
        self.slots[place.index()] = SlotUse::by(cohort);
        self.trace.edges.push(self.now, cohort, place, change);
    }

    #[inline(never)]
    fn end_wave(&mut self, place: Place) {
        let slot = std::mem::replace(&mut self.slots[place.index()], SlotUse::FREE);
        if let Some(cohort) = slot.cohort() {
            self.trace.cohorts[cohort].last_end = self.now;
            self.trace.edges.push(self.now, cohort, place, SlotChange::END);
        } else if slot == SlotUse::UNSEEN && self.trace.losses.is_empty() {
            self.end_older_wave(place);
        } else if slot != SlotUse::SAVED {
            self.end_unknown_wave();
        }
    }

    /// Such a wave took its slot from the start of the trace. Its stage and its event are not known.
    #[cold]
    fn end_older_wave(&mut self, place: Place) {
        let cohort = self.older_cohort.unwrap_or_else(|| {
            let cohort = self.new_cohort(Launcher::UNKNOWN, 0);
            self.launchers.cohorts.close(Launcher::UNKNOWN);
            cohort
        });
        self.older_cohort = Some(cohort);
        self.older.push(place);
        self.trace.cohorts[cohort].first_start = Cycles::ZERO;
        self.trace.cohorts[cohort].last_end = self.now;
        self.trace.edges.push(self.now, cohort, place, SlotChange::END);
    }

    #[cold]
    fn end_unknown_wave(&mut self) {
        self.trace.incidents.unknown_ends += 1;
        self.extend_loss(self.now);
    }

    #[inline(never)]
    fn new_cohort(&mut self, launcher: Launcher, wave_size: u8) -> CohortId {
        let cohorts = &mut self.trace.cohorts;
        if cohorts.len() == MAX_COHORTS {
            self.commands.log.past_limit.get_or_insert_with(|| {
                format!("an engine ran more than {MAX_COHORTS} stages of draws and dispatches; capture less at a time")
            });
            // The capture is refused, so any cohort will do until decoding stops.
            return CohortId::new(0);
        }
        let cohort = CohortId::next_in(cohorts);
        let next_command = CommandId::next_in(&self.commands.log.commands);
        cohorts.push(self.launchers.new_cohort(launcher, wave_size, next_command, self.now));
        self.launchers.cohorts.open(launcher, cohort);
        cohort
    }

    /// Frees a slot whose wave's end will not be seen.
    #[cold]
    fn cut(&mut self, place: Place, cohort: CohortId, time: Cycles) {
        self.slots[place.index()] = SlotUse::FREE;
        self.trace.cohorts[cohort].last_end = time;
        self.trace.cohorts[cohort].cut = true;
        self.trace.edges.push(time, cohort, place, SlotChange::CUT);
    }

    /// Gives the number of waves cut.
    fn cut_all(&mut self, time: Cycles) -> u64 {
        let before = self.edges_so_far();
        if before > self.edges_when_clear {
            for index in 0..Place::COUNT {
                if let Some(cohort) = self.slots[index].cohort() {
                    self.cut(Place::from_index(index), cohort, time);
                }
            }
        }
        self.edges_when_clear = self.edges_so_far();
        (self.edges_when_clear - before) as u64
    }

    fn edges_so_far(&self) -> usize {
        self.trace.edges.forgotten() + self.trace.edges.len()
    }

    #[cold]
    fn save_wave(&mut self, place: Place) {
        let slot = std::mem::replace(&mut self.slots[place.index()], SlotUse::SAVED);
        let Some(id) = slot.cohort() else { return };
        let cohort = &mut self.trace.cohorts[id];
        cohort.last_end = self.now;
        self.saved[cohort.launcher.index()] = Some(id);
        self.trace.edges.push(self.now, id, place, SlotChange::CUT);
        self.trace.incidents.saved += 1;
    }

    /// A wave that was saved before the trace began has no cohort, so its end will count as that of an unknown wave.
    #[cold]
    fn restore_wave(&mut self, place: Place, launcher: Launcher) {
        if let Some(cohort) = self.saved[launcher.index()] {
            self.occupy(place, cohort, SlotChange::RESTORE);
        }
    }

    fn issued(&self) -> IssueCounts {
        let dispatches = self.commands.log.graphics_dispatches.len() as u32;
        IssueCounts { marks: self.commands.marks(Queue::GRAPHICS), dispatches }
    }

    #[inline(always)]
    fn register(&mut self, write: Register) {
        self.trace.incidents.dropped_registers += u64::from(write.after_drop);
        match write.role() {
            RegisterRole::MarkerWord { even, .. } => {
                if let Some(ticks) = self.commands.marker_word(write, even, self.now) {
                    self.sampler.sample(self.now, ClockReading { value: ticks, width: 64 });
                }
            }
            RegisterRole::Launch(flags) if flags.launches() && write.queue == Queue::GRAPHICS => {
                self.launchers.dispatch_launched()
            }
            RegisterRole::Event(EventId::MARKER) if write.queue.is_compute() => self.commands.marker_event(write.queue),
            RegisterRole::Event(id) => self.launchers.event_on_bus(write.queue, id),
            _ => self.commands.write(write),
        }
    }

    #[inline(never)]
    fn initiator(&mut self, Initiator { queue, issued, .. }: Initiator) {
        match issued {
            Issued::Draw { indexed, context, .. } => {
                self.launchers.draw_issued(queue, self.commands.draw(queue, indexed, context, self.now));
            }
            Issued::Dispatch(flags) if flags.launches() => {
                self.launchers.dispatch_issued(queue, self.commands.dispatch(queue, flags, self.now));
            }
            Issued::Event(id) if !queue.is_compute() => {
                if id == EventId::MARKER {
                    self.commands.marker_event(queue);
                }
                if queue == Queue::GRAPHICS {
                    self.launchers.event_issued(id, self.issued());
                }
            }
            _ => {}
        }
    }

    #[inline(never)]
    fn event(&mut self, event: rgp_format::sqtt::EventToken) {
        self.launchers.event_seen(event.launcher.queue(), event.id);
        if event.launcher.queue() == Queue::GRAPHICS {
            if event.drained && !self.trace.losses.is_empty() && self.launchers.has_lost_count() {
                self.extend_loss(self.now);
            }
            self.launchers.event_passed(event, self.issued(), &mut self.trace.cohorts);
        }
    }

    /// Tokens were lost after `since`. A wave in flight may have ended among them, so none of those is followed further.
    #[cold]
    fn lose(&mut self, since: Cycles) {
        let now = self.now;
        self.cut_all(since);
        self.commands.forget();
        let had_lost_count = self.launchers.has_lost_count();
        let first_slot = self.launchers.lose_count();
        self.trace.incidents.lost_packets += 1;
        if had_lost_count {
            self.extend_loss(now);
        } else {
            self.trace.losses.push(Loss { from: since, to: now, first_slot });
        }
    }

    fn extend_loss(&mut self, to: Cycles) {
        if let Some(loss) = self.trace.losses.last_mut() {
            loss.to = to;
        }
    }

    #[cold]
    fn status(&mut self, status: StreamStatus) {
        let incidents = &mut self.trace.incidents;
        incidents.throttles += u64::from(status.has(StreamStatus::THROTTLE_BEGAN));
        if status.has(StreamStatus::STALL_BEGAN) {
            incidents.stalls += 1;
            self.stall_began.get_or_insert(self.now);
        }
        if status.has(StreamStatus::STALL_ENDED)
            && let Some(began) = self.stall_began.take()
        {
            incidents.stalled_cycles += self.now - began;
        }
    }
}
