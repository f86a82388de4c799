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

use crate::folder::Slot;
use crate::loss::Loss;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Keep(PathBuf, Slot),
    Lost(Range<u64>, Loss),
}

/// What the kernel reports of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Created,
    Modified,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Taken {
    /// Where the file is now.
    pub path: PathBuf,
    /// Whether one of the program's processes was seen to have it open.
    pub held: bool,
}

/// One inode that has had the name.
#[derive(Debug)]
struct File {
    last: Change,
    /// The writes that went to it, counted over the name from 0.
    writes: Range<usize>,
    taken: Option<Taken>,
}

impl File {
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
pub(super) struct Ledger {
    pub announced: Vec<Slot>,
    writes: usize,
    files: Vec<File>,
}

impl Ledger {
    /// Records a change to the file that was moved to `moved_to`, or else to the one that last had the name. Tells
    /// whether a write has begun.
    pub(super) fn record(&mut self, change: Change, moved_to: Option<&PathBuf>) -> bool {
        if change == Change::Created || self.files.is_empty() {
            self.files.push(File { last: Change::Closed, writes: self.writes..self.writes, taken: None });
        }
        let is_it = |file: &File| file.taken.as_ref().map(|taken| &taken.path) == moved_to;
        let index = moved_to.and_then(|_| self.files.iter().rposition(is_it)).unwrap_or(self.files.len() - 1);
        let file = &mut self.files[index];
        let before = std::mem::replace(&mut file.last, change);
        // A second close is that of a second writer.
        if matches!(
            (before, change),
            (Change::Created | Change::Closed, Change::Modified) | (Change::Closed, Change::Closed)
        ) {
            self.writes += 1;
            file.writes.end = self.writes;
        }
        before == Change::Closed && change != Change::Closed
    }

    /// Records that we moved the file that had the name.
    pub(super) fn record_taken(&mut self, taken: Taken) {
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
        self.files.iter().any(|file| file.taken.is_some() && file.last != Change::Closed)
    }

    /// Whether the program's last write lacks only its message, as when the program died in the middle of it.
    pub(super) fn lacks_last_message(&self) -> bool {
        self.files.last().is_some_and(|file| file.is_proven() && file.content() == self.announced.len())
    }

    /// Gives a verdict on every announced capture, and the files that were taken but are not among them.
    pub(super) fn settle(self) -> (Vec<Verdict>, Vec<PathBuf>) {
        let shared = !self.is_accounted_for();
        let mut fates = vec![Err(if shared { Loss::SharedName } else { Loss::Missing }); self.announced.len()];
        let mut spare = Vec::new();
        let mut proven = 0;
        for file in &self.files {
            let index = if shared { file.is_proven().then_some(proven) } else { Some(file.content()) };
            proven += usize::from(file.is_proven());
            if !shared {
                for fate in fates.iter_mut().take(file.content()).skip(file.writes.start).filter(|fate| fate.is_err()) {
                    *fate = Err(Loss::Overwritten);
                }
            }
            let Some(Taken { path, .. }) = &file.taken else { continue };
            match index.and_then(|index| fates.get_mut(index)) {
                Some(fate) => *fate = Ok((path, (file.last != Change::Closed).then_some(Loss::Torn))),
                None => spare.push(path.clone()),
            }
        }
        let verdict = |(fate, slot): (Result<(&PathBuf, _), _>, &Slot)| match fate {
            Ok((path, flaw)) => Verdict::Keep(path.clone(), Slot { flaw: slot.flaw.or(flaw), ..*slot }),
            Err(loss) => Verdict::Lost(slot.number..slot.number + 1, slot.flaw.unwrap_or(loss)),
        };
        (fates.into_iter().zip(&self.announced).map(verdict).collect(), spare)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays a history: `+` created, `w` modified, `.` closed, `!` announced, and a capital letter for taking the file
    /// to that path, after `h` if it was seen held. Gives each capture's file or loss, and the spare files.
    fn settle(history: &str) -> String {
        let mut ledger = Ledger::default();
        let mut held = false;
        for step in history.chars() {
            match step {
                '+' => _ = ledger.record(Change::Created, None),
                'w' => _ = ledger.record(Change::Modified, None),
                '.' => _ = ledger.record(Change::Closed, None),
                '!' => ledger.announced.push(Slot { number: ledger.announced.len() as u64 + 1, flaw: None }),
                'A'..='Z' => ledger.record_taken(Taken { path: step.to_string().into(), held }),
                _ => {}
            }
            held = step == 'h';
        }
        let (verdicts, spare) = ledger.settle();
        let words = verdicts.iter().map(|verdict| match verdict {
            Verdict::Keep(path, Slot { flaw: None, .. }) => path.display().to_string(),
            Verdict::Keep(_, Slot { flaw: Some(loss), .. }) | Verdict::Lost(_, loss) => format!("{loss:?}"),
        });
        words.chain(spare.iter().map(|path| format!("spare:{}", path.display()))).collect::<Vec<_>>().join(" ")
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
    fn a_file_that_is_never_closed_is_torn() {
        assert_eq!(settle("+w!A"), "Torn");
    }

    #[test]
    fn under_a_shared_name_only_files_seen_in_the_program_are_kept() {
        assert_eq!(settle("+w. +hAw!. +w!B."), "A SharedName spare:B");
        assert_eq!(settle("+hAw!.."), "SharedName spare:A");
    }

    #[test]
    fn a_file_that_is_never_announced_is_spare() {
        assert_eq!(settle("+hAw."), "spare:A");
    }
}
