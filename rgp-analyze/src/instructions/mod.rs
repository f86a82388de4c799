//! Instruction timing: each traced wave is walked through its code, one instruction for each token.
//!
//! The [`plan`] finds the traced waves among those already known. The [`reader`] goes through their tokens, [`slots`]
//! sorts these by wave into [`queues`] of [`beat`]s, and the [`walk`] places each beat in a [`routine`]. A [`tally`] adds
//! up their [`costs`] for the [`listings`].

mod beat;
mod census;
mod costs;
mod data;
mod gcn;
mod labels;
mod listings;
mod meaning;
mod plan;
mod queues;
mod reader;
mod routine;
pub(crate) mod rows;
mod slots;
mod spread;
mod steps;
mod tally;
mod timing;
mod waits;
mod walk;

use std::sync::{Arc, Mutex, OnceLock};

use rows::{Instruction, Mix, ShaderData, Step};

use crate::analysis::diagnostics::Diagnostics;
use crate::tables::{Selection, register};
use crate::{Capture, Error, Query, TableOption, Takes};

const BY: &[TableOption] = &[TableOption::new(
    "by",
    Takes::Choice(&["event", "shader"]),
    "`shader` merges the events that ran a shader; the default is `event`",
)];

register! {
    instructions: Instruction = listings::instructions, BY;
    mix: Mix = listings::mix, BY;
    steps: Step = steps::build, steps::OPTIONS;
    shader_data: ShaderData = data::build;
}

/// Adds what the `diagnostics` table should say about these tables.
pub(crate) fn diagnose(capture: &Capture, diagnostics: &mut Diagnostics) -> Result<(), Error> {
    // Either grouping counts the same waves, and that by shader needs less memory.
    let by_shader = capture.instructions.whole[0].get().is_none();
    let (source, everything) = (reader::Source::new(capture)?, Selection::new(capture, &Query::default())?);
    census::diagnose(&listings::timing(source, &everything, by_shader, |_| {})?.samples, diagnostics);
    Ok(())
}

/// What a capture keeps between calls.
#[derive(Default)]
pub(crate) struct Cache {
    routines: OnceLock<Box<[OnceLock<routine::Routine>]>>,
    /// The timing of all events: by event, and by shader.
    whole: [OnceLock<Arc<timing::Timing>>; 2],
    texts: Mutex<labels::Texts>,
}
