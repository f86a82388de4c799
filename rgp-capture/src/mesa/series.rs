//! Numbers a run's captures from the driver's messages, those that never became a file included.

use std::collections::HashMap;

use super::ledger::Verdict;
use crate::folder::Slot;
use crate::loss::Loss;
use crate::messages::Event;

#[derive(Default)]
pub(super) struct Series {
    per_submit: bool,
    numbered: u64,
    /// What has gone wrong with the capture that is under way.
    pending: Option<Loss>,
    /// For each process name, the number that Mesa 26.1 gives its next submission.
    expected: HashMap<String, u64>,
    /// Losses that a message told of, and that a gap in Mesa's numbers will show again.
    told: u64,
    pub lost: Vec<Verdict>,
}

impl Series {
    pub(super) fn new(per_submit: bool) -> Self {
        Self { per_submit, ..Self::default() }
    }

    /// Takes in a message. One that announces a file gives that file's slot.
    pub(super) fn hear(&mut self, event: Event) -> Option<Slot> {
        match event {
            Event::Saved(path) => {
                self.close_gap(path);
                let flaw = self.pending.take().filter(|loss| *loss == Loss::NotRecorded);
                return Some(self.next_slot(flaw));
            }
            // For a submission, the message that gives it up follows.
            Event::Retrying if !self.per_submit => self.pending = Some(Loss::Overflowed),
            Event::NotStarted if self.per_submit => {
                self.finish();
                self.pending = Some(Loss::NotRecorded);
            }
            Event::NotStarted | Event::NotSaved => {
                self.pending = Some(Loss::NotRecorded);
                self.finish();
            }
            Event::Overflowed => {
                self.pending.get_or_insert(Loss::Overflowed);
                self.finish();
            }
            _ => {}
        }
        None
    }

    pub(super) fn next_slot(&mut self, flaw: Option<Loss>) -> Slot {
        self.numbered += 1;
        Slot { number: self.numbered, flaw }
    }

    /// Gives up the capture that is under way, if something went wrong with it.
    pub(super) fn finish(&mut self) {
        if let Some(loss) = self.pending.take() {
            self.told += 1;
            self.lose(1, loss);
        }
    }

    fn lose(&mut self, count: u64, loss: Loss) {
        self.lost.push(Verdict::Lost(self.numbered + 1..self.numbered + 1 + count, loss));
        self.numbered += count;
    }

    fn close_gap(&mut self, path: &str) {
        let Some((process, Some(submit))) = parse_name(path) else { return };
        let expected = self.expected.entry(process.to_owned()).or_default();
        let gap = u64::from(submit).saturating_sub(*expected);
        *expected = (u64::from(submit) + 1).max(*expected);
        let told = gap.min(self.told);
        self.told -= told;
        if gap > told {
            self.lose(gap - told, Loss::Skipped);
        }
    }
}

/// The process and the submission's number in `PROCESS_YYYY.MM.DD_hh.mm.ss.rgp`, to which Mesa 26.1 adds `_frameN` or
/// `_submitN`, counting from 0.
pub(super) fn parse_name(name: &str) -> Option<(&str, Option<u32>)> {
    let stem = name.strip_suffix(".rgp")?;
    let (before, last) = stem.rsplit_once('_')?;
    let submit = last.strip_prefix("submit").and_then(|number| number.parse().ok());
    let stem = if submit.is_some() || last.starts_with("frame") { before } else { stem };
    let mut parts = stem.rsplitn(3, '_');
    let is_stamp = |part: &str| part.split('.').map(|number| number.parse::<u16>().is_ok()).eq([true; 3]);
    parts.by_ref().take(2).all(is_stamp).then_some((parts.next()?, submit))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: Event = Event::Saved("/tmp/a_2026.01.02_03.04.05.rgp");

    /// The numbers of the sound files, and what was lost.
    fn play(per_submit: bool, events: &[Event]) -> (Vec<u64>, Vec<Verdict>) {
        let mut series = Series::new(per_submit);
        let slots: Vec<_> = events.iter().filter_map(|&event| series.hear(event)).collect();
        series.finish();
        (slots.iter().filter(|slot| slot.flaw.is_none()).map(|slot| slot.number).collect(), series.lost)
    }

    #[test]
    fn the_two_messages_of_an_overflow_are_one_loss() {
        let events = [FILE, Event::Retrying, Event::Overflowed, FILE];
        assert_eq!(play(true, &events), (vec![1, 3], vec![Verdict::Lost(2..3, Loss::Overflowed)]));
    }

    #[test]
    fn a_frame_that_is_tried_again_is_lost_only_if_it_never_comes() {
        assert_eq!(play(false, &[Event::Retrying, Event::Retrying, FILE]), (vec![1], vec![]));
        assert_eq!(
            play(false, &[Event::Retrying, Event::Retrying]),
            (vec![], vec![Verdict::Lost(1..2, Loss::Overflowed)])
        );
    }

    #[test]
    fn the_file_after_a_cancelled_submission_is_stale_and_that_after_a_cancelled_frame_is_not() {
        let events = [Event::NotStarted, FILE, FILE];
        assert_eq!(play(true, &events), (vec![2], vec![]));
        assert_eq!(play(false, &events), (vec![2, 3], vec![Verdict::Lost(1..2, Loss::NotRecorded)]));
    }

    #[test]
    fn a_gap_in_the_numbers_counts_once_with_its_message() {
        let events = [
            Event::Saved("/tmp/a_b_2026.01.02_03.04.05_submit0.rgp"),
            Event::Overflowed,
            Event::Saved("/tmp/a_b_2026.01.02_03.04.06_submit4.rgp"),
            Event::Saved("/tmp/a_b_2026.01.02_03.04.07_submit0.rgp"),
        ];
        let lost = vec![Verdict::Lost(2..3, Loss::Overflowed), Verdict::Lost(3..5, Loss::Skipped)];
        assert_eq!(play(true, &events), (vec![1, 5, 6], lost));
    }

    #[test]
    fn only_mesas_names_parse() {
        assert_eq!(parse_name("a_2026.01.02_03.04.05_frame101.rgp"), Some(("a", None)));
        for name in ["a.rgp", "my_own_file.rgp", "2026.01.02_03.04.05.rgp", "a_2026.01.02_03.04.05.rra"] {
            assert_eq!(parse_name(name), None, "{name}");
        }
    }
}
