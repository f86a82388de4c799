//! The ways in which a capture is lost.

use std::io;
use std::ops::Range;

use crate::Finding;

/// So many ranges of numbers are named in a message.
const RANGES_NAMED: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "most are Mesa's"))]
pub(crate) enum Loss {
    Overflowed,
    NotRecorded,
    Skipped,
    Overwritten,
    SharedName,
    Missing,
    Torn,
    OverCap,
    NotStored(io::ErrorKind),
}

impl Loss {
    /// Reports the captures with these numbers as lost.
    pub(crate) fn finding(self, numbers: &[Range<u64>]) -> Finding {
        let count = numbers.iter().map(|range| range.end - range.start).sum();
        let (code, cause, remedy) = self.explanation();
        let mut message = format!("{count} lost (no. {}): {cause}", list(numbers));
        if let Self::NotStored(kind) = self {
            message += &format!(": {kind}");
        }
        Finding::error(code, message + ".").remedy(remedy).counted(count)
    }

    fn explanation(self) -> (&'static str, &'static str, &'static str) {
        const ENLARGE: &str = "Raise --buffer (32M unless set), or pass --instruction-timing off.";
        match self {
            Self::Overflowed => {
                ("lost-overflow", "the trace overflowed its buffer, so the driver wrote no file", ENLARGE)
            }
            Self::NotRecorded => (
                "lost-not-recorded",
                "the driver did not record the trace, and a file that it wrote all the same is empty or stale",
                "Deal with the driver's message, explained below.",
            ),
            Self::Skipped => (
                "lost-skipped",
                "the driver's numbering skips these submissions, as it does when a trace overflows its buffer",
                ENLARGE,
            ),
            Self::Overwritten => (
                "lost-overwritten",
                "overwritten by the next capture before it could be moved, as Mesa before 26.1 names files by the \
                 second",
                "Run again on a less busy machine, pause a few milliseconds between submissions, or use Mesa 26.1.",
            ),
            Self::SharedName => (
                "lost-shared-name",
                "another process wrote to the same name in /tmp, so the file may not be this run's and was left there",
                "Do not trace two programs of one name at the same time.",
            ),
            Self::Missing => (
                "lost-missing",
                "reported as saved, but this run wrote no such file directly in /tmp that could be moved; none was \
                 touched",
                "If the program has a /tmp or a user of its own (a container, Flatpak, sudo), run rgp capture in \
                 there too.",
            ),
            Self::Torn => (
                "lost-torn",
                "the file was not written to its end; whatever there is of it is kept with `-suspect` in its name",
                "Check the free space where the driver writes (/tmp for Mesa), and let the program end by itself.",
            ),
            Self::OverCap => (
                "lost-over-cap",
                "deleted, because the captures had reached the disk cap",
                "Raise --max-disk, pass --instruction-timing off, or give the program less work.",
            ),
            Self::NotStored(_) => (
                "lost-not-stored",
                "the file could not be put in the output folder",
                "Check the folder's free space and permissions, or choose another with --output.",
            ),
        }
    }
}

/// Writes ranges as `2, 5-7`.
fn list(numbers: &[Range<u64>]) -> String {
    let mut sorted = numbers.to_vec();
    sorted.sort_by_key(|range| range.start);
    let joined = sorted.chunk_by(|before, after| before.end == after.start);
    let mut words = joined.map(|run| match (run[0].start, run[run.len() - 1].end - 1) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    });
    let named = words.by_ref().take(RANGES_NAMED).collect::<Vec<_>>().join(", ");
    if words.next().is_some() { named + " and more" } else { named }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_sorted_joined_and_counted() {
        let finding = Loss::Overflowed.finding(&[6..8, 2..3, 5..6]);
        assert_eq!(finding.count, Some(4));
        assert!(finding.message.starts_with("4 lost (no. 2, 5-7): "), "{}", finding.message);
    }
}
