//! Numbers a run's captures from the driver's messages, those that never became a file included.

use std::collections::HashMap;

use super::ledger::CaptureFate;
use crate::folder::CaptureSlot;
use crate::loss::CaptureLoss;
use crate::messages::DriverEvent;

#[derive(Default)]
pub(super) struct CaptureNumbering {
    per_submit: bool,
    numbered: u64,
    /// What has gone wrong with the capture that is under way.
    pending: Option<CaptureLoss>,
    /// For each process name, the number that Mesa 26.1 gives its next submission.
    expected: HashMap<String, u64>,
    /// Losses that a message reported, and that a gap in Mesa's numbers will show again.
    reported: u64,
    pub lost: Vec<CaptureFate>,
}

impl CaptureNumbering {
    pub(super) fn new(per_submit: bool) -> Self {
        Self { per_submit, ..Self::default() }
    }

    /// Takes in a message. One that announces a file gives that file's slot.
    pub(super) fn record(&mut self, event: DriverEvent) -> Option<CaptureSlot> {
        match event {
            DriverEvent::Saved(path) => {
                self.count_skipped(path);
                let flaw = self.pending.take().filter(|loss| *loss == CaptureLoss::NotRecorded);
                return Some(self.next_slot(flaw));
            }
            // For a submission, the message that gives it up follows.
            DriverEvent::Retrying if !self.per_submit => self.pending = Some(CaptureLoss::Overflowed),
            DriverEvent::NotStarted if self.per_submit => {
                self.finish();
                self.pending = Some(CaptureLoss::NotRecorded);
            }
            DriverEvent::NotStarted | DriverEvent::NotSaved => {
                self.pending = Some(CaptureLoss::NotRecorded);
                self.finish();
            }
            DriverEvent::Overflowed => {
                self.pending.get_or_insert(CaptureLoss::Overflowed);
                self.finish();
            }
            _ => {}
        }
        None
    }

    pub(super) fn next_slot(&mut self, flaw: Option<CaptureLoss>) -> CaptureSlot {
        self.numbered += 1;
        CaptureSlot { number: self.numbered, flaw }
    }

    /// Gives up the capture that is under way, if something went wrong with it.
    pub(super) fn finish(&mut self) {
        if let Some(loss) = self.pending.take() {
            self.reported += 1;
            self.lose(1, loss);
        }
    }

    fn lose(&mut self, count: u64, loss: CaptureLoss) {
        self.lost.push(CaptureFate::Lost(self.numbered + 1..self.numbered + 1 + count, loss));
        self.numbered += count;
    }

    fn count_skipped(&mut self, path: &str) {
        let Some((process, Some(submit))) = parse_name(path) else { return };
        let expected = self.expected.entry(process.to_owned()).or_default();
        let gap = u64::from(submit).saturating_sub(*expected);
        *expected = (u64::from(submit) + 1).max(*expected);
        let reported = gap.min(self.reported);
        self.reported -= reported;
        if gap > reported {
            self.lose(gap - reported, CaptureLoss::Skipped);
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
    let (before, time) = stem.rsplit_once('_')?;
    let (process, date) = before.rsplit_once('_')?;
    let is_three_numbers =
        |text: &str| text.split('.').count() == 3 && text.split('.').all(|part| part.parse::<u16>().is_ok());
    (is_three_numbers(date) && is_three_numbers(time)).then_some((process, submit))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: DriverEvent = DriverEvent::Saved("/tmp/a_2026.01.02_03.04.05.rgp");

    /// The numbers of the sound files, and what was lost.
    fn play(per_submit: bool, events: &[DriverEvent]) -> (Vec<u64>, Vec<CaptureFate>) {
        let mut numbering = CaptureNumbering::new(per_submit);
        let slots: Vec<_> = events.iter().filter_map(|&event| numbering.record(event)).collect();
        numbering.finish();
        (slots.iter().filter(|slot| slot.flaw.is_none()).map(|slot| slot.number).collect(), numbering.lost)
    }

    #[test]
    fn the_two_messages_of_an_overflow_are_one_loss() {
        let events = [FILE, DriverEvent::Retrying, DriverEvent::Overflowed, FILE];
        assert_eq!(play(true, &events), (vec![1, 3], vec![CaptureFate::Lost(2..3, CaptureLoss::Overflowed)]));
    }

    #[test]
    fn a_frame_that_is_tried_again_is_lost_only_if_it_never_comes() {
        assert_eq!(play(false, &[DriverEvent::Retrying, DriverEvent::Retrying, FILE]), (vec![1], vec![]));
        assert_eq!(
            play(false, &[DriverEvent::Retrying, DriverEvent::Retrying]),
            (vec![], vec![CaptureFate::Lost(1..2, CaptureLoss::Overflowed)])
        );
    }

    #[test]
    fn the_file_after_a_cancelled_submission_is_stale_and_that_after_a_cancelled_frame_is_not() {
        let events = [DriverEvent::NotStarted, FILE, FILE];
        assert_eq!(play(true, &events), (vec![2], vec![]));
        assert_eq!(play(false, &events), (vec![2, 3], vec![CaptureFate::Lost(1..2, CaptureLoss::NotRecorded)]));
    }

    #[test]
    fn a_gap_in_the_numbers_counts_once_with_its_message() {
        let events = [
            DriverEvent::Saved("/tmp/a_b_2026.01.02_03.04.05_submit0.rgp"),
            DriverEvent::Overflowed,
            DriverEvent::Saved("/tmp/a_b_2026.01.02_03.04.06_submit4.rgp"),
            DriverEvent::Saved("/tmp/a_b_2026.01.02_03.04.07_submit0.rgp"),
        ];
        let lost =
            vec![CaptureFate::Lost(2..3, CaptureLoss::Overflowed), CaptureFate::Lost(3..5, CaptureLoss::Skipped)];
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
