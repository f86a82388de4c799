//! The names that a run's tags and path give to its benchmark.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::compare::difference::joined;
use crate::compare::options::Options;
use crate::compare::suite::work::WorkSignature;
use crate::error::{Error, ErrorKind};
use crate::store::{Run, capture_stem, is_repeat_name};

/// The tag that names a run's benchmark, unless the options say otherwise.
const BENCHMARK_TAG: &str = "benchmark";

/// The tags that tell benchmarks apart.
pub(in crate::compare) fn benchmark_tags(options: &Options) -> Vec<&str> {
    if options.by_tags.is_empty() {
        return vec![BENCHMARK_TAG];
    }
    options.by_tags.iter().map(String::as_str).collect()
}

/// Refuses to tell benchmarks apart by a tag that no run has.
pub(in crate::compare) fn check_benchmark_tags<'a>(
    runs: impl Iterator<Item = &'a Run>,
    options: &Options,
) -> Result<(), Error> {
    let known: BTreeSet<_> = runs.flat_map(|run| run.tags().keys()).collect();
    match options.by_tags.iter().find(|tag| !known.contains(tag)) {
        Some(tag) => Err(unknown_tag(tag, known)),
        None => Ok(()),
    }
}

pub(in crate::compare) fn unknown_tag(tag: &str, known: BTreeSet<&String>) -> Error {
    let advice = if known.is_empty() {
        "give a store, or take tags from the paths".into()
    } else {
        format!("choose from {}", joined(known, ", "))
    };
    Error::new(ErrorKind::Usage, &format!("tag `{tag}`"), format!("no run has it; {advice}"))
}

pub(in crate::compare) fn name_by_tags(run: &Run, options: &Options) -> Option<String> {
    let values: Vec<_> = benchmark_tags(options).into_iter().filter_map(|tag| run.tags().get(tag)).collect();
    (!values.is_empty()).then(|| joined(values, "/"))
}

/// Its file's or folder's name, without the extensions of a capture.
pub(in crate::compare) fn stem(run: &Run) -> &str {
    capture_stem(Path::new(run.name()))
}

/// Whether it is named as one of the repeats in its folder, as `run-3` or `3.rgp` is.
pub(in crate::compare) fn is_named_as_repeat(run: &Run) -> bool {
    is_repeat_name(stem(run)) || stem(run).chars().all(|c| c.is_ascii_digit())
}

/// `gemm`, for each of `night/gemm/run-3`, `night/gemm-3.rgp` and `night/gemm.rgp`.
pub(in crate::compare) fn name_by_path(run: &Run) -> &str {
    if is_named_as_repeat(run) {
        let folder = Path::new(run.name()).parent().and_then(Path::file_name);
        return folder.and_then(|name| name.to_str()).unwrap_or_default();
    }
    match stem(run).rsplit_once(['-', '_', '.', ' ']) {
        Some((name, last)) if is_repeat_name(last) || last.chars().all(|c| c.is_ascii_digit()) => name,
        _ => stem(run),
    }
}

/// A way to name a group of runs that hold the same work.
enum Naming<'a> {
    Tag(&'a str),
    Path,
    Stem,
    FirstWork,
}

/// Runs that hold the same work.
pub(in crate::compare) struct WorkGroup<'a> {
    pub(in crate::compare) runs: Vec<&'a Run>,
    pub(in crate::compare) work: WorkSignature,
}

impl Naming<'_> {
    /// `None` unless all the group's runs agree.
    fn name(&self, group: &WorkGroup) -> Option<String> {
        let names: BTreeSet<Option<&str>> = match self {
            Self::Tag(tag) => group.runs.iter().map(|run| run.tags().get(*tag).map(String::as_str)).collect(),
            Self::Path => group.runs.iter().map(|run| Some(name_by_path(run))).collect(),
            Self::Stem => group.runs.iter().map(|run| (!is_named_as_repeat(run)).then(|| stem(run))).collect(),
            Self::FirstWork => return group.work.first_work.clone(),
        };
        if names.len() == 1 { names.first().copied()?.map(String::from) } else { None }
    }

    /// `None` unless each group gets a name of its own.
    fn names(&self, groups: &[WorkGroup]) -> Option<Vec<String>> {
        let names: Vec<_> = groups.iter().map(|group| self.name(group)).collect::<Option<_>>()?;
        (names.iter().collect::<HashSet<_>>().len() == names.len()).then_some(names)
    }
}

/// A name for each group of each side, in the first way that tells them apart and gives the sides a name in common.
pub(in crate::compare) fn name_groups(sides: &[&[WorkGroup]]) -> Vec<Vec<String>> {
    let tags = sides[0][0].runs[0].tags().keys().map(|tag| Naming::Tag(tag));
    for naming in tags.chain([Naming::Path, Naming::Stem, Naming::FirstWork]) {
        let Some(names) = sides.iter().map(|groups| naming.names(groups)).collect::<Option<Vec<_>>>() else { continue };
        if names[0].iter().any(|name| names.iter().all(|side| side.contains(name))) {
            return names;
        }
    }
    name_by_partners(sides)
}

/// Where no names agree, only their work can pair the groups. One takes the name of its partner on the first side.
fn name_by_partners(sides: &[&[WorkGroup]]) -> Vec<Vec<String>> {
    let mut taken = HashSet::new();
    let mut own_name = |group: &WorkGroup| {
        let name = group.work.first_work.clone().filter(|name| !taken.contains(name));
        let name = name.unwrap_or_else(|| format!("benchmark {}", taken.len() + 1));
        taken.insert(name.clone());
        name
    };
    let mut names = vec![sides[0].iter().map(&mut own_name).collect::<Vec<_>>()];
    for groups in &sides[1..] {
        let mut free: Vec<_> = sides[0].iter().zip(&names[0]).collect();
        let mut partners = vec![None; groups.len()];
        for is_partner in [WorkSignature::is_repeat_of, WorkSignature::is_build_of] {
            for (group, partner) in groups.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
                let place = free.iter().position(|(first, _)| is_partner(&group.work, &first.work));
                *partner = place.map(|place| free.remove(place).1.clone());
            }
        }
        names.push(groups.iter().zip(partners).map(|(group, name)| name.unwrap_or_else(|| own_name(group))).collect());
    }
    names
}

/// The remarks of each benchmark behind its name. One that all make is given once, without a name.
pub(in crate::compare) fn merged_remarks(benchmarks: &[(Option<&str>, &[String])]) -> Vec<String> {
    let mut merged = Vec::new();
    for (name, remarks) in benchmarks {
        for remark in *remarks {
            let is_common = benchmarks.iter().all(|(_, others)| others.contains(remark));
            match name {
                Some(name) if !is_common => merged.push(format!("{name}: {remark}")),
                _ if merged.contains(remark) => {}
                _ => merged.push(remark.clone()),
            }
        }
    }
    merged
}
