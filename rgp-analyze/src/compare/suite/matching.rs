//! Which runs of two builds are of the same benchmark.

use std::collections::{BTreeMap, HashSet};

use crate::compare::difference::joined;
use crate::compare::options::Options;
use crate::compare::suite::names::{
    WorkGroup, check_benchmark_tags, is_named_as_repeat, name_by_path, name_by_tags, name_groups, stem,
};
use crate::compare::suite::work::group_by_work;
use crate::error::{Error, ErrorKind};
use crate::store::{Run, runs};

/// The runs of one benchmark in the base and in the new build. One side may have none.
#[derive(Clone, Debug, Default)]
pub(super) struct BenchmarkRuns {
    /// `None` if all the runs are of this one, and nothing names it.
    pub(super) name: Option<String>,
    pub(super) base: Vec<Run>,
    pub(super) new: Vec<Run>,
}

impl BenchmarkRuns {
    pub(super) fn has_both_sides(&self) -> bool {
        !self.base.is_empty() && !self.new.is_empty()
    }
}

type RunsByName = BTreeMap<String, Vec<Run>>;

/// The benchmarks that tags or paths name. Where they name none, all the runs are one benchmark.
pub(super) fn match_by_name(base: &[Run], new: &[Run], options: &Options) -> Result<Vec<BenchmarkRuns>, Error> {
    let all = || base.iter().chain(new);
    check_benchmark_tags(all(), options)?;
    let tagged: HashSet<_> = all().filter_map(|run| name_by_tags(run, options)).collect();
    let [base_groups, new_groups] = [base, new].map(|runs| group_by_name(runs, &tagged, options));
    let has_common_name = base_groups.keys().any(|name| new_groups.contains_key(name));
    let is_suite = base_groups.len() > 1 || new_groups.len() > 1;
    // `a.rgp`, `b.rgp` and `c.rgp` may as well be repeats, and only their work can tell.
    let has_repeats = |groups: &RunsByName| groups.values().all(|runs| runs.len() > 1 || is_named_as_repeat(&runs[0]));
    if has_common_name && is_suite && (!tagged.is_empty() || has_repeats(&base_groups) || has_repeats(&new_groups)) {
        return Ok(matched(base_groups, new_groups));
    }
    let is_tagged_suite = |groups: &RunsByName| groups.keys().filter(|name| tagged.contains(*name)).count() > 1;
    if is_tagged_suite(&base_groups) || is_tagged_suite(&new_groups) {
        return Err(nothing_in_common(&matched(base_groups, new_groups)));
    }
    Ok(vec![BenchmarkRuns { name: None, base: base.to_vec(), new: new.to_vec() }])
}

pub(super) fn nothing_in_common(benchmarks: &[BenchmarkRuns]) -> Error {
    let (new, base): (Vec<_>, Vec<_>) = benchmarks.iter().partition(|runs| runs.base.is_empty());
    let [base, new] = [base, new].map(|side| listed(side.iter().map(|runs| runs.name.as_deref().unwrap_or_default())));
    let message = format!(
        "the sides have no benchmark in common: the base has {base}, and the new build {new}; name or tag them alike"
    );
    Error::new(ErrorKind::Usage, "compare", message)
}

fn group_by_name(runs: &[Run], tagged: &HashSet<String>, options: &Options) -> RunsByName {
    let mut groups = RunsByName::new();
    for run in runs {
        // The number in `gemm-512.rgp` counts no repeats if a tag has it too.
        let by_path = if tagged.contains(stem(run)) { stem(run) } else { name_by_path(run) };
        let name = name_by_tags(run, options).unwrap_or_else(|| by_path.into());
        groups.entry(name).or_default().push(run.clone());
    }
    groups
}

fn matched(base: RunsByName, mut new: RunsByName) -> Vec<BenchmarkRuns> {
    let mut benchmarks = Vec::new();
    for (name, base) in base {
        benchmarks.push(BenchmarkRuns { new: new.remove(&name).unwrap_or_default(), name: Some(name), base });
    }
    benchmarks.extend(new.into_iter().map(|(name, new)| BenchmarkRuns { name: Some(name), base: Vec::new(), new }));
    benchmarks
}

/// A benchmark for each kind of work that the runs of `mixed` hold.
pub(super) fn match_by_work(mixed: &BenchmarkRuns, options: &Options) -> Result<Vec<BenchmarkRuns>, Error> {
    let base = group_by_work(&mixed.base, options)?;
    let new = group_by_work(&mixed.new, options)?;
    if base.len() == 1 && new.len() == 1 {
        return Ok(vec![mixed.clone()]);
    }
    let names = name_groups(&[&base, &new]);
    let mut sides = [RunsByName::new(), RunsByName::new()];
    for ((side, groups), names) in sides.iter_mut().zip([base, new]).zip(names) {
        for (group, name) in groups.into_iter().zip(names) {
            let name = match &mixed.name {
                Some(outer) if !name.starts_with(outer) => format!("{outer}/{name}"),
                _ => name,
            };
            side.insert(name, repeats_in(&group, options)?);
        }
    }
    let [base, new] = sides;
    Ok(matched(base, new))
}

/// A benchmark's only folder holds its repeats if they are all the same work, whatever their names.
fn repeats_in(group: &WorkGroup, options: &Options) -> Result<Vec<Run>, Error> {
    if let [only] = group.runs[..]
        && let Some(folder) = only.path().filter(|path| path.is_dir())
    {
        let inside = runs(folder)?;
        if inside.len() > 1 && group_by_work(&inside, options)?.len() == 1 {
            return Ok(inside);
        }
    }
    Ok(group.runs.iter().copied().cloned().collect())
}

/// Some names, for a message.
pub(super) fn listed(names: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    const MAX_LISTED: usize = 8;
    let unlisted = names.len().saturating_sub(MAX_LISTED);
    let text = joined(names.take(MAX_LISTED).map(|name| format!("`{name}`")), ", ");
    if unlisted == 0 { text } else { format!("{text} and {unlisted} more") }
}
