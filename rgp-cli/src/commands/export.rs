use crate::outcome::{Failure, Outcome};

/// Not available yet
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Outcome {
    Err(Failure::new("`export` is not available yet"))
}
