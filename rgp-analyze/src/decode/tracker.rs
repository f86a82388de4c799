//! The state machine that turns one trace's tokens into edges, cohorts, commands and clock samples.

use rgp_format::sqtt::scan::{Found, Scanner, Wave};
use rgp_format::sqtt::{
    EventId, Header, Initiator, Issued, Launcher, Place, Queue, Register, Role, Status, TokenKind, WaveStart,
};

use super::clock_samples::Sampler;
use super::command_builder::CommandBuilder;
use super::commands::MarkerDialect;
use super::edges::{Change, Edge, MAX_COHORTS};
use super::launchers;
use super::launchers::{Launchers, NO_COHORT};
use super::trace::{Checkpoint, Loss, Trace};

/// In a slot that the trace has not used yet, so that a wave from before the trace may still hold it.
const UNSEEN: u32 = NO_COHORT - 1;
/// In a slot whose wave was saved. The end of the handler that saves it is no wave's end. Cohorts are below this.
const SAVED: u32 = NO_COHORT - 2;

pub(super) struct Tracker {
    trace: Trace,
    logger: CommandBuilder,
    launchers: Launchers,
    sampler: Sampler,
    /// The cohort of the wave in each slot.
    live: Box<[u32; Place::COUNT]>,
    /// The slots of the waves from before the trace, and their cohort.
    older: Vec<Place>,
    older_cohort: u32,
    /// The cohort of each launcher's last saved wave.
    saved: [u32; Launcher::COUNT],
    /// The number of edges when all slots were last known to be free.
    edges_when_clear: usize,
    now: u64,
    stall_began: Option<u64>,
}

impl Tracker {
    pub(super) fn new(header: Header, dialect: MarkerDialect, start: usize) -> Self {
        Self {
            trace: Trace::new(header, start),
            logger: CommandBuilder::new(header.gfx(), dialect),
            launchers: Launchers::new(),
            sampler: Sampler::default(),
            live: Box::new([UNSEEN; _]),
            older: Vec::new(),
            older_cohort: 0,
            saved: [NO_COHORT; _],
            edges_when_clear: 0,
            now: 0,
            stall_began: None,
        }
    }

    /// Notes a token boundary, from which the trace can be read again. `bytes_left` of the stream follow.
    pub(super) fn checkpoint(&mut self, position: usize, cycles: u64, bytes_left: usize) {
        self.trace.checkpoints.push(Checkpoint { position, cycles, edge: self.trace.edges.len() });
        // A wave start takes 4 bytes and gives at most two edges; a sample takes at least 6.
        self.trace.edges.expect_at_most(bytes_left / 2 + Place::COUNT);
        self.sampler.expect_at_most(bytes_left / 6);
    }

    pub(super) fn is_within_limits(&self) -> bool {
        self.logger.log.past_limit.is_none()
    }

    /// Ends the trace at nibble `end`.
    pub(super) fn finish(mut self, end: usize) -> Trace {
        self.trace.tally.outlived = self.cut_all();
        if self.launchers.is_adrift() {
            self.extend_loss(u64::MAX);
        }

        if !self.older.is_empty() {
            self.trace.edges.prepend(self.older_cohort, &self.older);
            self.trace.checkpoints.iter_mut().for_each(|checkpoint| checkpoint.edge += self.older.len());
            self.trace.tally.older = self.older.len() as u64;
        }
        let issued = self.issued();
        let (log, counts, samples) = (self.logger.finish(), self.launchers.finish(issued), self.sampler.finish());
        Trace { log, counts, samples, end, end_cycles: self.now, ..self.trace }
    }

    /// Takes tokens up to the next header, and gives their number. `origin` turns their times into the trace's.
    pub(super) fn feed_found(&mut self, scanner: &Scanner, found: &[Found], origin: u64) -> usize {
        let mut taken = 0;
        while let Some(next) = found.get(taken) {
            if scanner.wave_fields().read(next.word).is_some() {
                let waves = self.feed_waves(scanner, &found[taken..], origin);
                taken += waves;
                if waves > 0 {
                    continue;
                }
            }
            let cycles = origin.wrapping_add(next.cycles);
            let is_header = scanner.visit(
                next,
                #[inline(always)]
                |kind| {
                    self.feed(cycles, kind);
                    matches!(kind, TokenKind::Header(_))
                },
            );
            if is_header {
                break;
            }
            taken += 1;
        }
        taken
    }

    /// Does what [`feed`](Self::feed) would for a run of starts, ends and clock samples with nothing unusual about them,
    /// and gives their number. It keeps the state in registers, which `feed` cannot.
    #[inline(never)]
    fn feed_waves(&mut self, scanner: &Scanner, found: &[Found], origin: u64) -> usize {
        let (room, epoch_end) = self.trace.edges.room();
        let (live, cohorts, joining) = (&mut *self.live, &mut self.trace.cohorts[..], &self.launchers.cohorts);
        let (fields, mut now, mut edges) = (scanner.wave_fields(), self.now, 0);
        let mut tokens = found[..found.len().min(room.len())].iter();
        let stopped_at = tokens.position(|token| {
            let cycles = origin.wrapping_add(token.cycles);
            if cycles < now || cycles >= epoch_end {
                return true;
            }
            room[edges] = match fields.read(token.word) {
                Some(Wave::End(place)) => {
                    let index = live[place.index()];
                    let Some(cohort) = cohorts.get_mut(index as usize) else { return true };
                    (live[place.index()], cohort.last_end) = (NO_COHORT, cycles);
                    Edge::new(cycles, index, place, Change::END)
                }
                Some(Wave::Start(wave)) if live[wave.place.index()] >= SAVED => {
                    let index = joining[wave.launcher.index()];
                    let Some(cohort) = cohorts.get_mut(index as usize) else { return true };
                    live[wave.place.index()] = index;
                    cohort.count(wave);
                    Edge::new(cycles, index, wave.place, Change::start(wave.size, wave.lanes))
                }
                Some(Wave::Filler) => return false,
                Some(Wave::Realtime { ticks, width }) => {
                    self.sampler.sample(cycles, ticks, width);
                    now = cycles;
                    return false;
                }
                _ => return true,
            };
            (now, edges) = (cycles, edges + 1);
            false
        });
        let taken = stopped_at.unwrap_or(found.len().min(room.len()));
        self.now = now;
        self.trace.edges.keep(edges);
        taken
    }

    /// Takes the next token. A header is left to the caller.
    #[inline(always)]
    pub(super) fn feed(&mut self, cycles: u64, kind: TokenKind) {
        let before = self.now;
        // Only damage makes time run backwards, but everything after this relies on its order.
        self.now = cycles.max(before);
        match kind {
            TokenKind::WaveStart(wave) => self.start_wave(wave),
            TokenKind::WaveEnd(place) => self.end_wave(place),
            TokenKind::Register(write) => self.register(write),
            TokenKind::Realtime { ticks, width, .. } => self.sampler.sample(self.now, ticks, width),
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
        let mut cohort = self.launchers.cohorts[wave.launcher.index()];
        if cohort == NO_COHORT {
            cohort = self.new_cohort(wave.launcher, wave.size);
        }
        self.occupy(wave.place, cohort, Change::start(wave.size, wave.lanes));
        self.trace.cohorts[cohort as usize].count(wave);
    }

    #[inline(always)]
    fn occupy(&mut self, place: Place, cohort: u32, change: Change) {
        if self.live[place.index()] < SAVED {
            self.cut(place);
            self.trace.tally.lost_ends += 1;
        }
        self.live[place.index()] = cohort;
        self.trace.edges.push(self.now, cohort, place, change);
    }

    #[inline(never)]
    fn end_wave(&mut self, place: Place) {
        let index = std::mem::replace(&mut self.live[place.index()], NO_COHORT);
        match self.trace.cohorts.get_mut(index as usize) {
            Some(cohort) => {
                cohort.last_end = self.now;
                self.trace.edges.push(self.now, index, place, Change::END);
            }
            None if index == SAVED => {}
            None if index == UNSEEN && self.trace.losses.is_empty() => self.end_older_wave(place),
            None => self.end_unknown_wave(),
        }
    }

    /// Such a wave took its slot from the start of the trace. Its stage and its event are not known.
    #[cold]
    fn end_older_wave(&mut self, place: Place) {
        if self.older.is_empty() {
            self.older_cohort = self.new_cohort(Launcher::UNKNOWN, 0);
            self.launchers.cohorts[Launcher::UNKNOWN.index()] = NO_COHORT;
        }
        self.older.push(place);
        let cohort = &mut self.trace.cohorts[self.older_cohort as usize];
        (cohort.first_start, cohort.last_end) = (0, self.now);
        self.trace.edges.push(self.now, self.older_cohort, place, Change::END);
    }

    #[cold]
    fn end_unknown_wave(&mut self) {
        self.trace.tally.unknown_ends += 1;
        self.extend_loss(self.now);
    }

    #[inline(never)]
    fn new_cohort(&mut self, launcher: Launcher, wave_size: u8) -> u32 {
        let cohorts = &mut self.trace.cohorts;
        if cohorts.len() == MAX_COHORTS {
            let message = || {
                format!("an engine ran more than {MAX_COHORTS} stages of draws and dispatches; capture less at a time")
            };
            self.logger.log.past_limit.get_or_insert_with(message);
            return 0;
        }
        let issued = self.logger.log.commands.len() as u32;
        cohorts.push(self.launchers.new_cohort(launcher, wave_size, issued, self.now));
        self.launchers.cohorts[launcher.index()] = cohorts.len() as u32 - 1;
        cohorts.len() as u32 - 1
    }

    /// Frees a slot whose wave's end will not be seen.
    #[cold]
    fn cut(&mut self, place: Place) {
        let index = std::mem::replace(&mut self.live[place.index()], NO_COHORT);
        let cohort = &mut self.trace.cohorts[index as usize];
        (cohort.last_end, cohort.cut) = (self.now, true);
        self.trace.edges.push(self.now, index, place, Change::CUT);
    }

    /// Gives the number of waves cut.
    fn cut_all(&mut self) -> u64 {
        let before = self.trace.edges.len();
        if before > self.edges_when_clear {
            for index in 0..Place::COUNT {
                if self.live[index] < SAVED {
                    self.cut(Place::from_index(index));
                }
            }
        }
        self.edges_when_clear = self.trace.edges.len();
        (self.edges_when_clear - before) as u64
    }

    #[cold]
    fn save_wave(&mut self, place: Place) {
        let index = std::mem::replace(&mut self.live[place.index()], SAVED);
        if let Some(cohort) = self.trace.cohorts.get_mut(index as usize) {
            cohort.last_end = self.now;
            self.saved[cohort.launcher.index()] = index;
            self.trace.edges.push(self.now, index, place, Change::CUT);
            self.trace.tally.saved += 1;
        }
    }

    #[cold]
    fn restore_wave(&mut self, place: Place, launcher: Launcher) {
        match self.saved[launcher.index()] {
            // It was saved before the trace began, so its end will count as that of an unknown wave.
            NO_COHORT => {}
            cohort => self.occupy(place, cohort, Change::RESTORE),
        }
    }

    fn issued(&self) -> launchers::Issued {
        let dispatches = self.logger.log.graphics_dispatches.len() as u32;
        launchers::Issued { marks: self.logger.marks(Queue::GRAPHICS), dispatches }
    }

    #[inline(always)]
    fn register(&mut self, write: Register) {
        self.trace.tally.dropped_registers += u64::from(write.after_drop);
        match write.role() {
            Role::MarkerWord { even, .. } => {
                if let Some(ticks) = self.logger.marker_word(write, even, self.now) {
                    self.sampler.sample(self.now, ticks, 64);
                }
            }
            Role::Launch(flags) if flags.launches() && write.queue == Queue::GRAPHICS => {
                self.launchers.dispatch_launched()
            }
            Role::Event(EventId::MARKER) if write.queue.is_compute() => self.logger.marker_event(write.queue),
            Role::Event(id) => self.launchers.event_on_bus(write.queue, id),
            _ => self.logger.write(write),
        }
    }

    #[inline(never)]
    fn initiator(&mut self, Initiator { queue, issued, .. }: Initiator) {
        match issued {
            Issued::Draw { indexed, context, .. } => {
                self.launchers.draw_issued(queue, self.logger.draw(queue, indexed, context, self.now));
            }
            Issued::Dispatch(flags) if flags.launches() => {
                self.launchers.dispatch_issued(queue, self.logger.dispatch(queue, flags, self.now));
            }
            Issued::Event(id) if !queue.is_compute() => {
                if id == EventId::MARKER {
                    self.logger.marker_event(queue);
                }
                if queue == Queue::GRAPHICS {
                    self.launchers.event_issued(id, self.issued());
                }
            }
            _ => {}
        }
    }

    #[inline(never)]
    fn event(&mut self, event: rgp_format::sqtt::Event) {
        self.launchers.event_seen(event.launcher.queue(), event.id);
        if event.launcher.queue() == Queue::GRAPHICS {
            if event.drained && !self.trace.losses.is_empty() && self.launchers.is_adrift() {
                self.extend_loss(self.now);
            }
            self.launchers.event_passed(event, self.issued(), &mut self.trace.cohorts);
        }
    }

    /// Tokens were lost after `since`. A wave in flight may have ended among them, so none of those is followed further.
    #[cold]
    fn lose(&mut self, since: u64) {
        let now = std::mem::replace(&mut self.now, since);
        self.cut_all();
        self.now = now;
        self.logger.forget();
        let was_adrift = self.launchers.is_adrift();
        let first_slot = self.launchers.lose_count();
        self.trace.tally.lost_packets += 1;
        match was_adrift {
            true => self.extend_loss(now),
            false => self.trace.losses.push(Loss { from: since, to: now, first_slot }),
        }
    }

    fn extend_loss(&mut self, to: u64) {
        if let Some(loss) = self.trace.losses.last_mut() {
            loss.to = to;
        }
    }

    #[cold]
    fn status(&mut self, status: Status) {
        let tally = &mut self.trace.tally;
        tally.throttles += u64::from(status.has(Status::THROTTLE_BEGAN));
        if status.has(Status::STALL_BEGAN) {
            tally.stalls += 1;
            self.stall_began.get_or_insert(self.now);
        }
        if status.has(Status::STALL_ENDED) {
            tally.stalled_cycles += self.stall_began.take().map_or(0, |began| self.now - began);
        }
    }
}
