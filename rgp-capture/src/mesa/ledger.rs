//! Matches the files that were taken from one name in `/tmp` with the messages that announced them.
//!
//! Before 26.1 Mesa opens the same name for every capture of one second, truncating it. A file that is moved away in
//! time keeps its content, and the next capture gets a new one. The kernel reports each write in order and the driver
//! announces each, so the n-th write is the n-th message, and a file holds the last write that went to it:
//!
//! ```text
//! messages   1   2   3   4
//! writes     1   2   3   4
//! files     [A] [B    B] [C]      A is capture 1, B is 3, C is 4; 2 was overwritten
//! ```
//!
//! More writes than messages mean that some other process uses the name too. Then only a file that was seen open in
//! one of the program's processes, and written once, is known to be the program's.

use std::ops::Range;
use std::path::PathBuf;

use crate::folder::CaptureSlot;
use crate::loss::CaptureLoss;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum CaptureFate {
    Keep(PathBuf, CaptureSlot),
    Lost(Range<u64>, CaptureLoss),
}

/// What the kernel reports of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileChange {
    Created,
    Modified,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StagedFile {
    /// Where the file is now.
    pub path: PathBuf,
    /// Whether one of the program's processes was seen to have it open.
    pub held: bool,
}

/// One inode that has had the name.
#[derive(Debug)]
struct Inode {
    last: FileChange,
    /// The writes that went to it, counted over the name from 0.
    writes: Range<usize>,
    taken: Option<StagedFile>,
}

impl Inode {
    fn is_at(&self, path: &PathBuf) -> bool {
        self.taken.as_ref().is_some_and(|taken| taken.path == *path)
    }

    /// Whether it can only be the program's, even if another process uses the name.
    fn is_proven(&self) -> bool {
        self.writes.len() <= 1 && self.taken.as_ref().is_some_and(|taken| taken.held)
    }

    /// The write that it holds; for an empty file, the one that it was made for.
    fn content(&self) -> usize {
        self.writes.clone().last().unwrap_or(self.writes.start)
    }
}

/// What happened to one name during the run.
#[derive(Debug, Default)]
pub(super) struct NameLedger {
    pub announced: Vec<CaptureSlot>,
    writes: usize,
    files: Vec<Inode>,
}

impl NameLedger {
    /// Records a change to the file that was moved to `moved_to`, or else to the one that last had the name. Tells
    /// whether a write has begun.
    pub(super) fn record(&mut self, change: FileChange, moved_to: Option<&PathBuf>) -> bool {
        if change == FileChange::Created || self.files.is_empty() {
            self.files.push(Inode { last: FileChange::Closed, writes: self.writes..self.writes, taken: None });
        }
        let moved = moved_to.and_then(|path| self.files.iter().rposition(|file| file.is_at(path)));
        let index = moved.unwrap_or(self.files.len() - 1);
        let file = &mut self.files[index];
        let before = std::mem::replace(&mut file.last, change);
        // A second close is that of a second writer.
        let is_new_write = match change {
            FileChange::Created => false,
            FileChange::Modified => before != FileChange::Modified,
            FileChange::Closed => before == FileChange::Closed,
        };
        if is_new_write {
            self.writes += 1;
            file.writes.end = self.writes;
        }
        before == FileChange::Closed && change != FileChange::Closed
    }

    /// Records that we moved the file that had the name.
    pub(super) fn record_taken(&mut self, taken: StagedFile) {
        if let Some(file) = self.files.last_mut() {
            file.taken = Some(taken);
        }
    }

    /// Whether the name has a file that was written during the run.
    pub(super) fn has_file(&self) -> bool {
        self.files.last().is_some_and(|file| file.taken.is_none())
    }

    pub(super) fn is_accounted_for(&self) -> bool {
        !self.announced.is_empty() && self.writes <= self.announced.len()
    }

    pub(super) fn is_being_written(&self) -> bool {
        self.files.iter().any(|file| file.taken.is_some() && file.last != FileChange::Closed)
    }

    /// Whether the program's last write lacks only its message, as when the program died in the middle of it.
    pub(super) fn lacks_last_message(&self) -> bool {
        self.files.last().is_some_and(|file| file.is_proven() && file.content() == self.announced.len())
    }

    /// Gives a verdict on every announced capture, and the files that were taken but are not among them.
    pub(super) fn settle(self) -> (Vec<CaptureFate>, Vec<PathBuf>) {
        let is_shared = !self.is_accounted_for();
        let lose =
            |slot: &CaptureSlot, loss| CaptureFate::Lost(slot.number..slot.number + 1, slot.flaw.unwrap_or(loss));
        let without_file = if is_shared { CaptureLoss::SharedName } else { CaptureLoss::Missing };
        let mut verdicts: Vec<_> = self.announced.iter().map(|slot| lose(slot, without_file)).collect();
        let mut unclaimed = Vec::new();
        let mut proven_files = 0;
        for file in &self.files {
            // Which of the announced captures the file holds.
            let mut index = None;
            if !is_shared {
                index = Some(file.content());
                let overwritten = file.writes.start..file.content();
                for (verdict, slot) in verdicts[overwritten.clone()].iter_mut().zip(&self.announced[overwritten]) {
                    if matches!(verdict, CaptureFate::Lost(..)) {
                        *verdict = lose(slot, CaptureLoss::Overwritten);
                    }
                }
            } else if file.is_proven() {
                index = Some(proven_files);
                proven_files += 1;
            }

            let Some(StagedFile { path, .. }) = &file.taken else { continue };
            let Some(index) = index.filter(|&index| index < verdicts.len()) else {
                unclaimed.push(path.clone());
                continue;
            };
            let mut slot = self.announced[index];
            if file.last != FileChange::Closed {
                slot.flaw.get_or_insert(CaptureLoss::Truncated);
            }
            verdicts[index] = CaptureFate::Keep(path.clone(), slot);
        }
        (verdicts, unclaimed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays a history: `+` created, `w` modified, `.` closed, `!` announced, and a capital letter for taking the file
    /// to that path, after `h` if it was seen held. Gives each capture's file or loss, and the unclaimed files.
    fn settle(history: &str) -> String {
        let mut ledger = NameLedger::default();
        let mut held = false;
        for step in history.chars() {
            match step {
                '+' => _ = ledger.record(FileChange::Created, None),
                'w' => _ = ledger.record(FileChange::Modified, None),
                '.' => _ = ledger.record(FileChange::Closed, None),
                '!' => ledger.announced.push(CaptureSlot { number: ledger.announced.len() as u64 + 1, flaw: None }),
                'A'..='Z' => ledger.record_taken(StagedFile { path: step.to_string().into(), held }),
                _ => {}
            }
            held = step == 'h';
        }
        let (verdicts, unclaimed) = ledger.settle();
        let words = verdicts.iter().map(|verdict| match verdict {
            CaptureFate::Keep(path, CaptureSlot { flaw: None, .. }) => path.display().to_string(),
            CaptureFate::Keep(_, CaptureSlot { flaw: Some(loss), .. }) | CaptureFate::Lost(_, loss) => {
                format!("{loss:?}")
            }
        });
        words.chain(unclaimed.iter().map(|path| format!("unclaimed:{}", path.display()))).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_file_is_the_last_capture_that_was_written_to_it() {
        assert_eq!(settle("+w!Aw. +w!. w!B. +hCw!."), "A Overwritten B C");
        // Taken on the first message, when the driver had already opened it again.
        assert_eq!(settle("+w.!A w.! +w!B."), "Overwritten A B");
    }

    #[test]
    fn a_file_that_was_there_before_counts_once_it_is_written() {
        assert_eq!(settle("ww!A."), "A");
        assert_eq!(settle("!"), "Missing");
    }

    #[test]
    fn a_file_that_is_never_closed_is_truncated() {
        assert_eq!(settle("+w!A"), "Truncated");
    }

    #[test]
    fn under_a_shared_name_only_files_seen_in_the_program_are_kept() {
        assert_eq!(settle("+w. +hAw!. +w!B."), "A SharedName unclaimed:B");
        assert_eq!(settle("+hAw!.."), "SharedName unclaimed:A");
    }

    #[test]
    fn a_file_that_is_never_announced_is_unclaimed() {
        assert_eq!(settle("+hAw."), "unclaimed:A");
    }
}
