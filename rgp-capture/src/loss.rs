//! The ways in which a capture is lost.

use std::io;
use std::ops::Range;

use crate::DoctorFinding;
use crate::settings::TraceSettings;

const MAX_RANGES_IN_MESSAGE: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "most are Mesa's"))]
pub(crate) enum CaptureLoss {
    Overflowed,
    NotRecorded,
    Skipped,
    Overwritten,
    SharedName,
    Missing,
    Truncated,
    OverCap,
    NotStored(io::ErrorKind),
}

impl CaptureLoss {
    /// Reports the captures with these numbers as lost.
    pub(crate) fn finding(self, numbers: &[Range<u64>], settings: TraceSettings) -> DoctorFinding {
        let count = numbers.iter().map(|range| range.end - range.start).sum();
        let (code, cause) = self.code_and_cause();
        let mut message = format!("{count} lost (no. {}): {cause}", list(numbers));
        if let Self::NotStored(kind) = self {
            message += &format!(": {kind}");
        }
        DoctorFinding::error(code, message + ".").remedy(self.remedy(settings)).counted(count)
    }

    fn code_and_cause(self) -> (&'static str, &'static str) {
        match self {
            Self::Overflowed => ("lost-overflow", "the trace overflowed its buffer, so the driver wrote no file"),
            Self::NotRecorded => (
                "lost-not-recorded",
                "the driver did not record the trace, and a file that it wrote all the same is empty or stale",
            ),
            Self::Skipped => (
                "lost-skipped",
                "the driver's numbering skips these submissions, as it does when a trace overflows its buffer",
            ),
            Self::Overwritten => (
                "lost-overwritten",
                "overwritten by the next capture before it could be moved, as Mesa before 26.1 names files by the \
                 second",
            ),
            Self::SharedName => (
                "lost-shared-name",
                "another process wrote to the same name in /tmp, so the file may not be this run's and was left there",
            ),
            Self::Missing => (
                "lost-missing",
                "reported as saved, but this run wrote no such file directly in /tmp that could be moved; none was \
                 touched",
            ),
            Self::Truncated => (
                "lost-torn",
                "the file was not written to its end; whatever there is of it is kept with `-suspect` in its name",
            ),
            Self::OverCap => ("lost-over-cap", "deleted, because the captures had reached the disk cap"),
            Self::NotStored(_) => ("lost-not-stored", "the file could not be put in the output folder"),
        }
    }

    fn remedy(self, settings: TraceSettings) -> String {
        let remedy = match self {
            Self::Overflowed | Self::Skipped => return settings.fit_trace_and_counters(),
            Self::OverCap => return settings.fit_disk(),
            Self::NotRecorded => "Deal with the driver's message, explained below.",
            Self::Overwritten => {
                "Run again on a less busy machine, pause a few milliseconds between submissions, or use Mesa 26.1."
            }
            Self::SharedName => "Do not trace two programs of one name at the same time.",
            Self::Missing => {
                "If the program has a /tmp or a user of its own (a container, Flatpak, sudo), run rgp capture in \
                 there too."
            }
            Self::Truncated => {
                "Check the free space where the driver writes (/tmp for Mesa), and let the program end by itself."
            }
            Self::NotStored(_) => "Check the folder's free space and permissions, or choose another with --output.",
        };
        remedy.to_owned()
    }
}

/// Writes ranges as `2, 5-7`.
fn list(numbers: &[Range<u64>]) -> String {
    let mut sorted = numbers.to_vec();
    sorted.sort_by_key(|range| range.start);
    let mut words = Vec::new();
    for adjacent in sorted.chunk_by(|before, after| before.end == after.start) {
        if words.len() == MAX_RANGES_IN_MESSAGE {
            return words.join(", ") + " and more";
        }
        let first = adjacent[0].start;
        let last = adjacent[adjacent.len() - 1].end - 1;
        words.push(if first == last { first.to_string() } else { format!("{first}-{last}") });
    }
    words.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_sorted_joined_and_counted() {
        let finding = CaptureLoss::Overflowed.finding(&[6..8, 2..3, 5..6], TraceSettings::default());
        assert_eq!(finding.count, Some(4));
        assert!(finding.message.starts_with("4 lost (no. 2, 5-7): "), "{}", finding.message);
    }
}
