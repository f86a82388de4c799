//! The order of commits in a git repository.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

/// The place of each commit in the repository's history: parents first, and otherwise by the date of committing.
/// Two names of one commit have the same place. The error says why there is no order.
pub(super) fn commit_places(repository: &Path, names: &[&str]) -> Result<Vec<usize>, String> {
    let unknown = |name: &str| format!("the repository at {} has no commit `{name}`", repository.display());
    let distinct: BTreeSet<_> = names.iter().copied().collect();
    if let Some(name) = distinct.iter().find(|name| name.contains(char::is_control)) {
        return Err(unknown(name));
    }
    let questions: String = distinct.iter().map(|name| format!("{name}^{{commit}}\n")).collect();
    let answers = git(repository, &["cat-file", "--batch-check=%(objectname)"], &questions)?;
    let mut hashes = HashMap::new();
    for (name, answer) in distinct.iter().zip(answers.lines()) {
        if !answer.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(unknown(name));
        }
        hashes.insert(*name, answer);
    }
    let history = git(repository, &["rev-list", "--date-order", "--reverse", "--stdin"], &answers)?;
    let wanted: HashSet<_> = hashes.values().copied().collect();
    let places: HashMap<_, _> = history.lines().filter(|hash| wanted.contains(hash)).zip(0..).collect();
    let place = |name: &&str| hashes.get(name).and_then(|hash| places.get(hash)).copied().ok_or_else(|| unknown(name));
    names.iter().map(place).collect()
}

/// Tags reach git on its standard input alone, where none can be taken for an option.
fn git(repository: &Path, arguments: &[&str], input: &str) -> Result<String, String> {
    let run = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        let mut command = Command::new("git");
        // A partial clone would otherwise ask its server about each name that it lacks.
        command.arg("-C").arg(repository).args(arguments).env("GIT_NO_LAZY_FETCH", "1");
        command.stdin(Stdio::from(file)).output()
    };
    let output = run().map_err(|cause: io::Error| format!("git cannot be run ({cause})"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("git cannot read {} ({})", repository.display(), said.lines().next().unwrap_or_default()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
