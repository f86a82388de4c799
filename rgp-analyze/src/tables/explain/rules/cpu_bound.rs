//! The GPU waits to be given work.

use crate::error::Error;
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::tables::submits;
use crate::tables::submits::{Submit, SubmitKind};
use crate::timeline::submits::Bound;
use crate::units::{percent, ratio};

/// The viewer's threshold, used here where there are no presents for it to apply to.
const MAX_IDLE: f64 = 0.05;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    // Idle time belongs to no region or event.
    if facts.query.is_filtered() {
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(match facts.summary.bound {
        Some(Bound::Cpu) => by_presents(facts)?.map(|(stake, evidence)| Candidate {
            stake: Some(stake),
            title: "The frame is CPU-bound".into(),
            evidence: evidence + " The frames keep to no usual display's period.",
            advice: "Profile the CPU and submit earlier, or lift a frame limiter; until then, faster shaders may not \
                     raise the frame rate. `rgp submits` shows the gaps."
                .into(),
        }),
        Some(Bound::Gpu | Bound::Display) => None,
        None => between_submissions(facts).or_else(|| by_logged_frames(facts)),
    }))
}

pub(in crate::tables::explain) fn display(facts: &Facts) -> Candidates {
    if facts.query.is_filtered() || facts.summary.bound != Some(Bound::Display) {
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(by_presents(facts)?.map(|(stake, evidence)| {
        Candidate {
            stake: Some(stake),
            title: "The frame is display-bound: it waits for vsync or a frame limiter".into(),
            evidence: evidence + " The frames keep to a display's period.",
            advice:
                "Nothing, if that is the rate you want. To see what else limits the frame, turn vsync off and capture \
                 again; a GPU that idles also lowers its clock."
                    .into(),
        }
    })))
}

/// The idle time of the frames, and the evidence for it.
fn by_presents(facts: &Facts) -> Result<Option<(Stake, String)>, Error> {
    let Some((idle, frame_ns)) = facts.summary.gpu_idle.zip(facts.summary.frame_ns) else { return Ok(None) };
    let submits = read::<Submit>(facts.context, facts.query, submits::build)?;
    let presents = submits.iter().filter(|row| row.kind == Some(SubmitKind::Present)).count() as i64;
    // The queues can be timed over more frames than were traced, and only the traced ones are at stake.
    let traced = ratio(facts.summary.span_ns.unwrap_or(0), frame_ns).unwrap_or(0.0).ceil() as i64;
    let elapsed_ns = frame_ns.saturating_mul(traced.min(presents - 1).max(1));
    let evidence = format!(
        "No command buffer ran for {} of the time: {} of a frame's {}.",
        percent(idle),
        facts.time(idle * frame_ns as f64),
        facts.time(frame_ns as f64)
    );
    Ok(Some((Stake::idle(idle, elapsed_ns), evidence)))
}

fn between_submissions(facts: &Facts) -> Option<Candidate> {
    let idle_ns = facts.summary.idle_submit_ns?;
    let span_ns = facts.summary.span_ns?;
    let idle = ratio(idle_ns, span_ns).filter(|&idle| idle > MAX_IDLE)?;
    let idle_time = facts.time(idle_ns as f64);
    let span = facts.time(span_ns as f64);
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
    let frame_ns = facts.summary.frame_ns?;
    let span_ns = facts.summary.span_ns?;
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
