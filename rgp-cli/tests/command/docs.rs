//! The commands in the README and the docs work as written.

use std::path::Path;

use rgp_format::diagnostic::DiagnosticCode;

use crate::{assert_is_committed, command, finished, rgp, root};

/// The lines of a page's `sh` blocks that run `rgp`, as their arguments.
fn commands(page: &str) -> Vec<Vec<String>> {
    let blocks = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap().replace("\\\n", " "));
    let lines = blocks.flat_map(|block| block.lines().map(str::to_owned).collect::<Vec<_>>());
    let arguments = |line: String| {
        let words = shlex::split(line.strip_prefix("rgp ").or(line.strip_prefix("cargo run --release -- "))?).unwrap();
        Some(words.into_iter().take_while(|word| !["|", ">", "&&", "||"].contains(&word.as_str())).collect())
    };
    lines.filter_map(arguments).collect()
}

pub(crate) fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Commands that name `testdata/`, or what an earlier one on their page made, are run. The others need a GPU or the
/// reader's own files, so only their options are checked.
#[test]
fn commands_in_the_docs_run() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut run = 0;
    for page in pages.filter(|path| path.is_file()).chain([root().join("README.md")]) {
        let folder = tempfile::tempdir().unwrap();
        copy_folder(&root().join("testdata"), &folder.path().join("testdata"));
        for words in commands(&std::fs::read_to_string(&page).unwrap()) {
            let mut args: Vec<_> = words.iter().map(String::as_str).collect();
            let exists = |word: &&str| {
                word.split('#').next().is_some_and(|path| !path.is_empty() && folder.path().join(path).exists())
            };
            let can_run = args.iter().any(exists) && !["capture", "watch"].contains(&args[0]);
            if !can_run {
                args.insert(args.iter().position(|&word| word == "--").unwrap_or(args.len()), "--help");
            }
            let (status, _, errors) = finished(command(&args).current_dir(&folder).output().unwrap());
            let may_find_something = ["compare", "check"].contains(&args[0]);
            assert!(
                status == 0 || status == 1 && may_find_something,
                "{}: rgp {words:?} gave {status}: {errors}",
                page.display()
            );
            run += usize::from(can_run);
        }
    }
    assert!(run > 15, "only {run} commands were run");
}

#[test]
fn the_table_reference_is_current() {
    assert_is_committed("docs/tables.md", &rgp(&["reference"]).1);
}

const ABOUT_DIAGNOSTICS: &str = "\
# Diagnostics

`rgp diagnostics FILE` counts what a capture lost, what had to be assumed, and the self-checks that failed. Each row's message
says what to do. If a sound capture fails a check, send us the output of `rgp diagnostics --report FILE`, which has none of your
code or labels.

| Severity | Meaning |
|---|---|
| error | Work is missing. `complete` is false, `--strict` exits with 3, and `compare` and `check` refuse the capture |
| warning | Some numbers are approximate or suspect |
| info | The numbers hold |
";

#[test]
fn the_list_of_diagnostics_is_current() {
    let mut page = ABOUT_DIAGNOSTICS.to_owned();
    for (topic, codes) in DiagnosticCode::BY_TOPIC {
        page += &format!("\n## {topic}\n\n| Code | Severity | Meaning |\n|---|---|---|\n");
        for code in *codes {
            page += &format!("| `{}` | {} | {} |\n", code.name(), code.severity(), code.meaning());
        }
    }
    assert_is_committed("docs/diagnostics.md", &page);
}
