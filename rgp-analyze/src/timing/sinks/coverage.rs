//! What became of the traced waves, and so why an event has no timing or only a part of it.

use std::ops::AddAssign;

use crate::diagnostics::{Diagnostics, Severity};
use crate::selection::Selection;
use crate::timing::plan::TracedStage;
use crate::timing::walk::Outcome;
use crate::units;

/// Counts of waves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Coverage {
    with_tokens: u64,
    /// Those that have instructions in the tables.
    pub(crate) timed: u64,
    strayed: u64,
    left: u64,
    trapped: u64,
    cut: u64,
}

impl Coverage {
    /// A restored wave was counted when it first started.
    pub(crate) fn of(outcome: Outcome, is_restored: bool) -> Self {
        Self {
            with_tokens: (outcome.has_tokens && !is_restored).into(),
            timed: (outcome.placed > 0 && !is_restored).into(),
            strayed: outcome.strayed.into(),
            left: outcome.left.into(),
            trapped: outcome.trapped.into(),
            cut: outcome.cut.into(),
        }
    }
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.with_tokens += other.with_tokens;
        self.timed += other.timed;
        self.strayed += other.strayed;
        self.left += other.left;
        self.trapped += other.trapped;
        self.cut += other.cut;
    }
}

/// Something that keeps waves, or whole stages of events, out of the tables.
struct Gap {
    code: &'static str,
    severity: Severity,
    /// What `count` counts.
    noun: &'static str,
    count: fn(&TracedStage, &Coverage) -> u64,
    /// Follows "3 waves of event 5".
    text: &'static str,
}

const GAPS: &[Gap] = &[
    Gap {
        code: "waves_off_code",
        severity: Severity::Warning,
        noun: "traced wave",
        count: |_, coverage| coverage.strayed,
        text: "stopped matching the code, and the rest of each is left out of instruction timing. The code in the capture \
               may not be what ran, or instruction tracing began or ended in mid-wave. For a draw it can also mean that \
               waves were given to the wrong event: this is the sharpest check of that",
    },
    Gap {
        code: "waves_left_code",
        severity: Severity::Warning,
        noun: "traced wave",
        count: |_, coverage| coverage.left,
        text: "jumped to code that is not in the capture, or in a way that tokens do not show; what ran there is not timed",
    },
    Gap {
        code: "timing_without_code",
        severity: Severity::Warning,
        noun: "shader stage",
        count: |sample, coverage| (sample.entry.is_none() && coverage.with_tokens > 0).into(),
        text: "cannot be timed by instruction, because the code is not in the file. Drivers leave out their own shaders; \
               for rocprofv3, keep the code objects beside the trace",
    },
    Gap {
        code: "waves_trapped",
        severity: Severity::Info,
        noun: "traced wave",
        count: |_, coverage| coverage.trapped,
        text: "entered the trap handler, as for a context switch; the time in it is left out of instruction timing",
    },
    Gap {
        code: "waves_timed_in_part",
        severity: Severity::Info,
        noun: "traced wave",
        count: |_, coverage| coverage.cut,
        text: "could be timed only up to a lost packet, a context switch or the end of the trace",
    },
    Gap {
        code: "no_instruction_tokens",
        severity: Severity::Info,
        noun: "shader stage",
        count: |sample, coverage| (sample.starts > 0 && coverage.with_tokens == 0).into(),
        text: "ran on the traced SIMD and left no instruction tokens: instruction tracing was off then, or on that engine",
    },
    Gap {
        code: "no_traced_wave",
        severity: Severity::Info,
        noun: "shader stage",
        count: |sample, _| (sample.starts == 0).into(),
        text: "went untimed, because no wave reached the traced SIMD. Only one in each engine is traced, and small work can miss it",
    },
];

const TRACING_OFF: &str = "instruction tracing was off: the traced SIMD ran waves, but they left no instruction tokens. \
                           Capture again with instruction timing on";

impl Gap {
    /// Its count, and a sentence without its full stop.
    fn describe(&self, samples: &[&(TracedStage, Coverage)]) -> Option<(u64, String)> {
        const NAMED: usize = 3;
        let counts = samples.iter().map(|(sample, coverage)| (sample.event, (self.count)(sample, coverage)));
        let (mut events, counts): (Vec<_>, Vec<_>) = counts.filter(|&(_, count)| count > 0).unzip();
        events.dedup();
        let named = events.iter().take(NAMED).map(u32::to_string).collect::<Vec<_>>().join(", ");
        let events = match events.len() {
            0 => return None,
            1 => format!("event {named}"),
            2..=NAMED => format!("events {named}"),
            all => format!("events {named} and {} more", units::count((all - NAMED) as u64)),
        };
        let count = counts.iter().sum();
        Some((count, format!("{} of {events} {}", units::counted(count, self.noun), self.text)))
    }
}

fn has_tokens(samples: &[&(TracedStage, Coverage)]) -> bool {
    samples.iter().any(|(_, coverage)| coverage.with_tokens > 0)
}

/// A capture without instruction tokens is a normal one, of which there is nothing to report.
pub(crate) fn diagnose(samples: &[(TracedStage, Coverage)], diagnostics: &mut Diagnostics) {
    let samples: Vec<_> = samples.iter().collect();
    for gap in GAPS.iter().filter(|_| has_tokens(&samples)) {
        match (gap.describe(&samples), gap.severity) {
            (Some((count, text)), Severity::Info) => diagnostics.info(gap.code, None, count, text + "."),
            (Some((count, text)), _) => diagnostics.warning(gap.code, None, count, text + "."),
            (None, _) => {}
        }
    }
}

/// What the tables lack of the selected events, and why.
pub(crate) fn notes(samples: &[(TracedStage, Coverage)], selection: &Selection) -> Vec<String> {
    let samples: Vec<_> = samples.iter().filter(|(sample, _)| selection.keeps(sample.event)).collect();
    if !has_tokens(&samples) && samples.iter().any(|(sample, _)| sample.starts > 0) && !selection.is_filtered() {
        return vec![TRACING_OFF.into()];
    }
    GAPS.iter().filter_map(|gap| gap.describe(&samples)).map(|(_, text)| text).collect()
}
