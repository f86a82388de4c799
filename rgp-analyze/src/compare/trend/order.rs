//! Putting the runs of a history in order, and the repeats of each build together.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::batch;
use crate::compare::suite::names::{is_named_as_repeat, unknown_tag};
use crate::compare::trend::git::commit_places;
use crate::error::{Error, ErrorKind};
use crate::store::{ORDERED_VALUES, Run, order_keys};

const COMMIT_TAG: &str = "commit";
/// The tags that order a history unasked, the surest first. A backfilled commit can have a late date.
const ORDER_TAGS: [&str; 6] = [COMMIT_TAG, "revision", "version", "build", "date", "night"];

/// How the runs of a history are put in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HistoryOrder {
    /// By the tag `commit`, if the git repository of the working folder has every commit. Otherwise by the first of the
    /// tags `commit`, `revision`, `version`, `build`, `date` and `night` that varies and can be ordered. Otherwise as
    /// given.
    #[default]
    Automatic,
    /// As they are given, which for a store is the order of ingestion.
    Given,
    /// By the dates that the captures state.
    Captured,
    /// By a tag whose values are numbers, versions or dates.
    Tag(String),
    /// By the history of a git repository.
    Git {
        /// A folder in the repository.
        repository: PathBuf,
        /// The tag that names each run's commit.
        tag: String,
    },
}

impl HistoryOrder {
    /// Reads `given`, `captured`, `git`, `git:TAG` or the name of a tag. A `repository` alone stands for `git`.
    pub fn parse(order: Option<&str>, repository: Option<&Path>) -> Result<Self, Error> {
        let git = |tag: &str| Self::Git { repository: repository.unwrap_or(Path::new(".")).into(), tag: tag.into() };
        let Some(order) = order.map(|order| order.trim().to_lowercase()) else {
            return Ok(if repository.is_some() { git(COMMIT_TAG) } else { Self::Automatic });
        };
        if let Some(tag) = order.strip_prefix("git:") {
            return Ok(git(tag));
        }
        match order.as_str() {
            "git" => Ok(git(COMMIT_TAG)),
            _ if repository.is_some() => {
                Err(Error::new(ErrorKind::Usage, &order, "this order takes no repository; order by git, or name none"))
            }
            "given" => Ok(Self::Given),
            "captured" => Ok(Self::Captured),
            _ => Ok(Self::Tag(order)),
        }
    }
}

/// A run in its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlacedRun<'a> {
    pub(super) run: &'a Run,
    /// Its own place in the history, from 0.
    pub(super) place: usize,
    /// The place of its build, which its repeats share.
    pub(super) build: usize,
}

pub(super) struct OrderedHistory<'a> {
    pub(super) runs: Vec<PlacedRun<'a>>,
    /// The tag that gave the order.
    pub(super) tag: Option<String>,
    /// The order that was chosen unasked.
    pub(super) note: Option<String>,
    pub(super) warning: Option<String>,
}

pub(super) fn put_in_order<'a>(runs: &'a [Run], order: &HistoryOrder) -> Result<OrderedHistory<'a>, Error> {
    let history = match order {
        HistoryOrder::Automatic => automatic(runs),
        HistoryOrder::Given => OrderedHistory::of_sequence(runs.iter().collect()),
        HistoryOrder::Captured => {
            let dates: Vec<_> = batch::map(runs, Run::capture_date).into_iter().collect::<Result<_, _>>()?;
            let mut dated: Vec<_> = dates.into_iter().zip(runs).collect();
            dated.sort_by(|a, b| a.0.cmp(&b.0));
            OrderedHistory::of_sequence(dated.into_iter().map(|(_, run)| run).collect())
        }
        HistoryOrder::Tag(tag) => {
            let advice = format!("a tag's order takes {ORDERED_VALUES}; for commits, order by git");
            let keys = order_keys(&tag_values(runs, tag)?).map_err(|cause| unordered(tag, &cause, &advice))?;
            OrderedHistory::of_keys(runs, &keys, Some(tag))
        }
        HistoryOrder::Git { repository, tag } => {
            let advice = "name the repository of these commits, with its whole history fetched";
            let places =
                commit_places(repository, &tag_values(runs, tag)?).map_err(|cause| unordered(tag, &cause, advice))?;
            OrderedHistory::of_keys(runs, &places, Some(tag))
        }
    };
    Ok(history)
}

fn automatic(runs: &[Run]) -> OrderedHistory<'_> {
    let mut doubt = None;
    for tag in ORDER_TAGS {
        if runs.iter().filter_map(|run| run.tags().get(tag)).collect::<HashSet<_>>().len() < 2 {
            continue;
        }
        let Ok(values) = tag_values(runs, tag) else {
            doubt = doubt.or(Some(format!("some lack the tag `{tag}`")));
            continue;
        };
        if tag == COMMIT_TAG
            && let Ok(places) = commit_places(Path::new("."), &values)
        {
            let note = Some("the runs are in the order of their commits in this git repository".into());
            return OrderedHistory { note, ..OrderedHistory::of_keys(runs, &places, Some(tag)) };
        }
        match order_keys(&values) {
            Ok(keys) => {
                let note = Some(format!("the runs are in the order of their tag `{tag}`"));
                return OrderedHistory { note, ..OrderedHistory::of_keys(runs, &keys, Some(tag)) };
            }
            Err(cause) => doubt = doubt.or(Some(format!("the tag `{tag}` cannot be ordered: {cause}"))),
        }
    }
    let warning = doubt.map(|doubt| {
        format!(
            "the runs are in the order in which they were given or ingested, since {doubt}. An old commit that was \
             ingested late would look like a change; name the git repository, or an order"
        )
    });
    OrderedHistory { warning, ..OrderedHistory::of_sequence(runs.iter().collect()) }
}

fn tag_values<'a>(runs: &'a [Run], tag: &str) -> Result<Vec<&'a str>, Error> {
    if !runs.iter().any(|run| run.tags().contains_key(tag)) {
        return Err(unknown_tag(tag, runs.iter().flat_map(|run| run.tags().keys()).collect()));
    }
    let value = |run: &'a Run| {
        let lacking = || {
            unordered(
                tag,
                &format!("{} lacks it", run.name()),
                &format!("choose those that have it, as in STORE#{tag}=?*"),
            )
        };
        run.tags().get(tag).map(String::as_str).ok_or_else(lacking)
    };
    runs.iter().map(value).collect()
}

fn unordered(tag: &str, cause: &str, advice: &str) -> Error {
    Error::new(
        ErrorKind::Usage,
        &format!("tag `{tag}`"),
        format!("the runs cannot be ordered by it: {cause}; {advice}"),
    )
}

/// What the repeats of one build have in common.
#[derive(PartialEq, Eq, Hash)]
enum BuildIdentity<'a> {
    Commit(&'a str),
    Folder(&'a Path),
    /// A run that is alone, by its index.
    Run(usize),
}

impl<'a> OrderedHistory<'a> {
    /// Runs with equal keys are the repeats of one build, unless they are of different commits.
    fn of_keys(runs: &'a [Run], keys: &[impl Ord], tag: Option<&str>) -> Self {
        let mut first_of_commit = HashMap::new();
        let mut builds = Vec::new();
        for (index, (run, key)) in runs.iter().zip(keys).enumerate() {
            // Two names of one commit have the same key already.
            let commit = if tag == Some(COMMIT_TAG) { None } else { run.tags().get(COMMIT_TAG) };
            builds.push((key, *first_of_commit.entry(commit).or_insert(index)));
        }
        Self { tag: tag.map(String::from), ..Self::of_builds(runs.iter().collect(), &builds) }
    }

    /// Each build stands where its first run does.
    fn of_sequence(runs: Vec<&'a Run>) -> Self {
        let mut first_of_build = HashMap::new();
        let mut builds = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let path = Path::new(run.name());
            let build = if let Some(commit) = run.tags().get(COMMIT_TAG) {
                BuildIdentity::Commit(commit)
            } else if let Some(folder) = path.parent().filter(|_| run.path().is_some() && is_named_as_repeat(run)) {
                BuildIdentity::Folder(folder)
            } else {
                BuildIdentity::Run(index)
            };
            builds.push(*first_of_build.entry(build).or_insert(index));
        }
        Self::of_builds(runs, &builds)
    }

    fn of_builds(runs: Vec<&'a Run>, builds: &[impl Ord]) -> Self {
        let mut sorted: Vec<_> = builds.iter().zip(runs).collect();
        sorted.sort_by_key(|(build, _)| *build);
        let mut placed = Vec::new();
        for (build, repeats) in sorted.chunk_by(|a, b| a.0 == b.0).enumerate() {
            for &(_, run) in repeats {
                placed.push(PlacedRun { run, place: placed.len(), build });
            }
        }
        Self { runs: placed, tag: None, note: None, warning: None }
    }
}
