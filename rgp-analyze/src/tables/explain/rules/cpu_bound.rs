//! The GPU waits to be given work.

use crate::tables::explain::candidate::{Candidate, Found, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::tables::submits;
use crate::tables::submits::{Submit, SubmitKind};
use crate::timeline::submits::Bound;
use crate::units::{percent, ratio};

/// The viewer's threshold, used here where there are no presents for it to apply to.
const MAX_IDLE: f64 = 0.05;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Found {
    // Idle time belongs to no region or event.
    if facts.query.is_filtered() {
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(match facts.summary.bound {
        Some(Bound::Cpu | Bound::Display) => {
            by_presents(facts, &read(facts.context, facts.query, submits::build)?.to_vec())
        }
        Some(Bound::Gpu) => None,
        None => between_submissions(facts).or_else(|| by_logged_frames(facts)),
    }))
}

fn by_presents(facts: &Facts, submits: &[Submit]) -> Option<Candidate> {
    let (idle, frame_ns) = (facts.summary.gpu_idle?, facts.summary.frame_ns);
    let presents = submits.iter().filter(|row| row.kind == Some(SubmitKind::Present)).count() as i64;
    let (elapsed_ns, measured) = match frame_ns {
        Some(ns) => {
            let (idle_time, frame) = (facts.time(idle * ns as f64), facts.time(ns as f64));
            // The queues can be timed over more frames than were traced, and only the traced ones are at stake.
            let traced = ratio(facts.summary.span_ns.unwrap_or(0), ns).unwrap_or(0.0).ceil() as i64;
            (ns.saturating_mul(traced.min(presents - 1).max(1)), format!("the time: {idle_time} of a frame's {frame}"))
        }
        None => {
            let times = submits.iter().flat_map(|row| [row.start_ns, row.end_ns]).flatten();
            (times.clone().max()? - times.min()?, "the part of the frame that was captured".into())
        }
    };
    Some(Candidate {
        stake: Some(Stake::idle(idle, elapsed_ns)),
        title: "The frame is CPU-bound, or waits for the display".into(),
        evidence: format!("No command buffer ran for {} of {measured}.", percent(idle)),
        advice: "Turn vsync off and capture again. If the gaps stay, profile the CPU and submit earlier; until then, \
                 faster shaders may not raise the frame rate. `rgp submits` shows the gaps."
            .into(),
    })
}

fn between_submissions(facts: &Facts) -> Option<Candidate> {
    let (idle_ns, span_ns) = (facts.summary.idle_submit_ns?, facts.summary.span_ns?);
    let idle = ratio(idle_ns, span_ns).filter(|&idle| idle > MAX_IDLE)?;
    let (idle_time, span) = (facts.time(idle_ns as f64), facts.time(span_ns as f64));
    Some(Candidate {
        stake: Some(Stake::idle(idle, span_ns)),
        title: "The GPU waits between submissions".into(),
        evidence: format!("No command buffer ran for {idle_time} of the {span} from the first wave to the last."),
        advice:
            "Submit more work at a time, and submit the next before waiting for the last. `rgp submits` shows the gaps."
                .into(),
    })
}

/// An `INTEL_MEASURE` log has frames but no queue events, and does not time all that the GPU does.
fn by_logged_frames(facts: &Facts) -> Option<Candidate> {
    let (frame_ns, span_ns) = (facts.summary.frame_ns?, facts.summary.span_ns?);
    let idle = ratio(facts.summary.idle_ns?, span_ns).filter(|&idle| idle > 0.25 && facts.summary.submits.is_none())?;
    let frame = facts.time(frame_ns as f64);
    Some(Candidate {
        stake: Some(Stake::idle(idle, span_ns)),
        title: "The frames may be CPU-bound, or wait for the display".into(),
        evidence: format!("A frame lasts {frame}, and for {} of the time none of the logged work ran.", percent(idle)),
        advice: "Turn vsync off and measure again. If the gaps stay, look for work that the log leaves out, and \
                 profile the CPU."
            .into(),
    })
}
