//! Finds the same command in the traces of different engines.

use rgp_format::marker::EventMarker;
use rgp_format::sqtt::Queue;

use super::recording::Recording;
use crate::decode::commands::{CommandBody, QueueCommand};
use crate::ids::CommandId;
use crate::time::{Cycles, Ticks};

/// Engines see a command within 40 ns of each other; a borrowed clock is worse.
const MAX_LAG: Ticks = Ticks(1000);
/// After a loss, a command is sought among this many on either side of its time.
const MAX_CANDIDATES: usize = 32;

/// The command list of the leader, the engine that saw most, against which the other engines' lists are matched.
pub(super) struct CommandMatcher<'a> {
    leader: &'a Recording,
    by_queue: [Vec<CommandId>; Queue::COUNT],
}

impl<'a> CommandMatcher<'a> {
    pub(super) fn new(leader: &'a Recording) -> Self {
        let mut by_queue: [Vec<CommandId>; _] = Default::default();
        for (id, command) in CommandId::enumerate(&leader.trace.log.commands) {
            by_queue[command.queue.index()].push(id);
        }
        Self { leader, by_queue }
    }

    /// For each command of `other`, the leader's. Every engine sees all commands in the same order, so they pair off one
    /// by one until tokens are lost.
    pub(super) fn pair_with(&self, other: &Recording) -> Vec<Option<CommandId>> {
        let commands = &other.trace.log.commands;
        if std::ptr::eq(self.leader, other) {
            return CommandId::enumerate(commands).map(|(id, _)| Some(id)).collect();
        }
        let leaders_loss = first_loss(self.leader);
        let others_loss = first_loss(other);
        let mut paired = [0; Queue::COUNT];
        let mut pairs = Vec::with_capacity(commands.len());
        for command in commands {
            let queue = command.queue.index();
            let candidates = &self.by_queue[queue][paired[queue]..];
            let is_in_step = candidates.first().is_some_and(|&next| {
                let next = self.command(next);
                command.issued <= others_loss && next.issued <= leaders_loss && is_same(next, command)
            });
            let found = if is_in_step {
                Some(0)
            } else {
                self.find_by_time(candidates, command, other.clock.time(command.issued))
            };
            pairs.push(found.map(|at| candidates[at]));
            if let Some(at) = found {
                paired[queue] += at + 1;
            }
        }
        pairs
    }

    fn command(&self, id: CommandId) -> &QueueCommand {
        &self.leader.trace.log.commands[id]
    }

    /// The place of the candidate that is the same as `command` and nearest to its `time`.
    fn find_by_time(&self, candidates: &[CommandId], command: &QueueCommand, time: Ticks) -> Option<usize> {
        let time_of = |id| self.leader.clock.time(self.command(id).issued);
        let distance = |at: usize| Ticks((time_of(candidates[at]) - time).0.abs());
        let near = candidates.partition_point(|&id| time_of(id) < time);
        let around = near.saturating_sub(MAX_CANDIDATES)..candidates.len().min(near + MAX_CANDIDATES);
        let nearest =
            around.filter(|&at| is_same(self.command(candidates[at]), command)).min_by_key(|&at| distance(at))?;
        (distance(nearest) <= MAX_LAG).then_some(nearest)
    }
}

fn first_loss(recording: &Recording) -> Cycles {
    recording.trace.losses.first().map_or(Cycles::MAX, |loss| loss.from)
}

/// Whether two commands of one queue have the same marker, or both none.
fn is_same(a: &QueueCommand, b: &QueueCommand) -> bool {
    match (&a.body, &b.body) {
        (CommandBody::Barrier(a), CommandBody::Barrier(b)) => a.reason == b.reason,
        (CommandBody::Work(a), CommandBody::Work(b)) => {
            a.shares_marker == b.shares_marker
                && a.marker.map(EventMarker::identity) == b.marker.map(EventMarker::identity)
        }
        _ => false,
    }
}
