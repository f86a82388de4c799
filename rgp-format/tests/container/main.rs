//! Every container, from inputs built field by field and from the corpus.

mod archive;
mod att;
mod build;
mod corpus;
mod counters;
mod intel;
mod legacy;
#[cfg(unix)]
mod mapping;
mod mutation;
mod rdf;

use rgp_format::container::{ContainerError, Profile, Source};

fn source(bytes: impl AsRef<[u8]>) -> Source {
    Source::from_bytes("test", bytes.as_ref().to_vec()).unwrap()
}

fn try_profile(bytes: impl AsRef<[u8]>) -> Result<Profile, ContainerError> {
    Source::from_bytes("test", bytes.as_ref().to_vec())?.profile()
}

fn profile(bytes: impl AsRef<[u8]>) -> Profile {
    try_profile(bytes).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> ContainerError {
    try_profile(bytes).unwrap_err()
}

/// Each problem's code, and whether it loses work.
fn problems(profile: &Profile) -> Vec<(&'static str, bool)> {
    profile.problems.iter().map(|problem| (problem.code.name(), problem.loses_work)).collect()
}

fn is_complete(profile: &Profile) -> bool {
    profile.problems.iter().all(|problem| !problem.loses_work)
}
