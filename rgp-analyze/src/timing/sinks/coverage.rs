//! What became of the traced waves, and so why an event has no timing or only a part of it.

use std::ops::AddAssign;

use rgp_format::container::Container;
use rgp_format::diagnostic::DiagnosticCode;

use crate::diagnostics::Diagnostics;
use crate::ids::EventNumber;
use crate::selection::Selection;
use crate::timing::path::WalkOutcome;
use crate::timing::plan::TracedStage;
use crate::units;

/// Counts of waves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Coverage {
    with_tokens: u64,
    /// Those that have instructions in the tables.
    pub(crate) timed: u64,
    /// Those that were followed from their first instruction to their end.
    whole: u64,
    strayed: u64,
    left: u64,
    trapped: u64,
    cut: u64,
}

impl Coverage {
    /// A restored wave was counted when it first started.
    pub(crate) fn of(outcome: WalkOutcome) -> Self {
        Self {
            with_tokens: (outcome.has_tokens && !outcome.is_restored).into(),
            timed: (outcome.placed > 0 && !outcome.is_restored).into(),
            whole: outcome.is_whole().into(),
            strayed: outcome.strayed.into(),
            left: outcome.left.into(),
            trapped: outcome.trapped.into(),
            cut: outcome.cut.into(),
        }
    }

    /// Whether waves stopped matching the code and none matched it to the end. Two builds of a kernel often begin alike, so
    /// what matched until then is no evidence, and is not shown.
    pub(crate) fn ran_other_code(&self) -> bool {
        self.strayed > 0 && self.whole == 0
    }
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.with_tokens += other.with_tokens;
        self.timed += other.timed;
        self.whole += other.whole;
        self.strayed += other.strayed;
        self.left += other.left;
        self.trapped += other.trapped;
        self.cut += other.cut;
    }
}

/// Something that keeps waves, or whole stages of events, out of the tables.
struct CoverageGap {
    code: DiagnosticCode,
    /// What `count` counts.
    noun: &'static str,
    count: fn(&TracedStage, &Coverage) -> u64,
    /// Follows "3 waves of event 5".
    text: &'static str,
}

const GAPS: &[CoverageGap] = &[
    CoverageGap {
        code: DiagnosticCode::WavesOffCode,
        noun: "traced wave",
        count: |_, coverage| coverage.strayed,
        text: "stopped matching the code, and the rest of each is left out of instruction timing; if no wave of a stage \
               matches to its end, all of it is. The code in the capture \
               may not be what ran, or instruction tracing began or ended in mid-wave. For a draw it can also mean that \
               waves were given to the wrong event: this is the sharpest check of that",
    },
    CoverageGap {
        code: DiagnosticCode::WavesLeftCode,
        noun: "traced wave",
        count: |_, coverage| coverage.left,
        text: "jumped to code that is not in the capture, or in a way that tokens do not show; what ran there is not timed",
    },
    CoverageGap {
        code: DiagnosticCode::TimingWithoutCode,
        noun: "shader stage",
        count: |stage, coverage| (stage.entry.is_none() && coverage.with_tokens > 0).into(),
        text: "cannot be timed by instruction, because the code is not in the file. Drivers leave out their own shaders; \
               for rocprofv3, keep the code objects beside the trace",
    },
    CoverageGap {
        code: DiagnosticCode::WavesTrapped,
        noun: "traced wave",
        count: |_, coverage| coverage.trapped,
        text: "entered the trap handler, as for a context switch; the time in it is left out of instruction timing",
    },
    CoverageGap {
        code: DiagnosticCode::WavesTimedInPart,
        noun: "traced wave",
        count: |_, coverage| coverage.cut,
        text: "could be timed only up to a lost packet, a context switch or the end of the trace",
    },
    CoverageGap {
        code: DiagnosticCode::NoInstructionTokens,
        noun: "shader stage",
        count: |stage, coverage| (stage.starts > 0 && coverage.with_tokens == 0).into(),
        text: "ran on the traced SIMD and left no instruction tokens: instruction tracing was off then, or on that engine",
    },
    CoverageGap {
        code: DiagnosticCode::NoTracedWave,
        noun: "shader stage",
        count: |stage, _| (stage.starts == 0).into(),
        text: "went untimed, because no wave reached the traced SIMD. Only one in each engine is traced, and small work can miss it",
    },
];

const TRACING_OFF: &str = "instruction tracing was off: the traced SIMD ran waves, but they left no instruction tokens. \
                           Capture again with instruction timing on";

/// The profilers always ask for instruction tokens.
const NO_TOKENS_IN_PROFILE: &str = "the waves left no instruction tokens. Check that the profiler's target CU and SIMD mask name \
                                    a unit on which the kernel runs";

impl CoverageGap {
    fn describe(&self, stages: &[&(TracedStage, Coverage)]) -> Option<(u64, String)> {
        describe(stages, self.count, self.noun, self.text)
    }
}

/// The sum of `count`, and a sentence without its full stop that names the events. `None` if that sum is 0.
fn describe(
    stages: &[&(TracedStage, Coverage)],
    count: fn(&TracedStage, &Coverage) -> u64,
    noun: &str,
    text: &str,
) -> Option<(u64, String)> {
    const NAMED: usize = 3;
    let counts = stages.iter().map(|(stage, coverage)| (stage.event, count(stage, coverage)));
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
    Some((count, format!("{} of {events} {text}", units::counted(count, noun))))
}

fn has_tokens(stages: &[&(TracedStage, Coverage)]) -> bool {
    stages.iter().any(|(_, coverage)| coverage.with_tokens > 0)
}

/// A capture without instruction tokens is a normal one, of which there is nothing to report.
pub(crate) fn diagnose(stages: &[(TracedStage, Coverage)], diagnostics: &mut Diagnostics) {
    let stages: Vec<_> = stages.iter().collect();
    if !has_tokens(&stages) {
        return;
    }
    for gap in GAPS {
        if let Some((count, text)) = gap.describe(&stages) {
            diagnostics.add(gap.code, None, count, text + ".");
        }
    }
}

/// What the tables lack of the selected events, and why.
pub(crate) fn notes(stages: &[(TracedStage, Coverage)], selection: &Selection) -> Vec<String> {
    let stages: Vec<_> = stages.iter().filter(|(stage, _)| selection.keeps(EventNumber::new(stage.event))).collect();
    if !has_tokens(&stages) && stages.iter().any(|(stage, _)| stage.starts > 0) && !selection.is_filtered() {
        let note = if selection.timeline.container == Container::Att { NO_TOKENS_IN_PROFILE } else { TRACING_OFF };
        return vec![note.into()];
    }
    GAPS.iter().filter_map(|gap| gap.describe(&stages)).map(|(_, text)| text).collect()
}

/// How many of the selected events' waves have instructions and yet are left out of the tables that need whole waves.
pub(crate) fn note_of_partial_waves(stages: &[(TracedStage, Coverage)], selection: &Selection) -> Option<String> {
    let stages: Vec<_> = stages.iter().filter(|(stage, _)| selection.keeps(EventNumber::new(stage.event))).collect();
    let text = "could not be followed through the code from start to end. This table leaves such waves out whole";
    describe(&stages, |_, coverage| coverage.timed.saturating_sub(coverage.whole), "traced wave", text)
        .map(|(_, note)| note)
}
