//! `rgp ingest` and `rgp check`, as a CI job runs them.

use std::fs;
use std::path::Path;
use std::process::Command;

use rgp_synth::testdata;

/// A folder with `before`, `after` and `budget.toml` from `testdata`.
fn sandbox() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for side in ["before", "after"] {
        fs::create_dir(folder.path().join(side)).unwrap();
        for name in ["run-1.rgp", "run-2.rgp"] {
            fs::copy(testdata("runs").join(side).join(name), folder.path().join(side).join(name)).unwrap();
        }
    }
    fs::copy(testdata("budget.toml"), folder.path().join("budget.toml")).unwrap();
    folder
}

/// Runs a command that must end with `status`, and gives its stdout and stderr.
#[track_caller]
fn rgp(folder: impl AsRef<Path>, line: &str, status: i32) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgp"));
    command.args(line.split(' ')).current_dir(folder).env("COLUMNS", "140").env_remove("CLICOLOR_FORCE");
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}{errors}");
    (out, errors)
}

fn cut_short(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() * 2 / 3]).unwrap();
}

#[test]
fn the_exit_status_of_check_says_what_was_found() {
    let folder = sandbox();
    assert!(
        rgp(&folder, "check before -b budget.toml", 0).0.ends_with("Within the budget: 11 limits kept in 2 runs.\n")
    );
    let (text, _) = rgp(&folder, "check before after -b budget.toml", 1);
    let first: Vec<_> = text.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(
        [&first[..3], &first[5..9]].concat(),
        ["broken", "22", "deferred_lighting", "vgprs", "104", "max", "64"]
    );
    assert!(text.ends_with("Over the budget: 2 of 11 limits broken, in 2 of 4 runs.\n"), "{text}");
    // What is shown does not change what was found.
    rgp(&folder, "check after -b budget.toml --top 1 --format csv", 1);

    cut_short(&folder.path().join("after/run-2.rgp"));
    assert!(rgp(&folder, "check after -b budget.toml", 3).1.contains("run-2.rgp: the capture is incomplete"));
    assert!(rgp(&folder, "check before absent.rgp -b budget.toml", 2).0.contains("1 run could not be checked"));
    assert!(rgp(&folder, "check before -b absent.toml", 2).1.contains("--init"));
    assert!(rgp(&folder, "check before -b budget.toml -o ./budget.toml", 2).1.contains("this is the budget"));
}

#[test]
fn init_writes_a_budget_once() {
    let folder = sandbox();
    rgp(&folder, "check before/run-1.rgp --budget new.toml --init --margin 10%", 0);
    let written = fs::read(folder.path().join("new.toml")).unwrap();
    rgp(&folder, "check before --budget new.toml", 0);
    rgp(&folder, "check after --budget new.toml", 1);
    assert!(rgp(&folder, "check after --budget new.toml --init", 2).1.contains("it exists"));
    assert_eq!(fs::read(folder.path().join("new.toml")).unwrap(), written);
}

#[test]
fn a_store_is_checked_as_its_captures_are() {
    let folder = sandbox();
    assert_eq!(rgp(&folder, "ingest before -o store -t commit=a", 0).0, "store: 2 captures stored\n");
    rgp(&folder, "ingest after -o store -t Commit=b", 0);
    let direct = rgp(&folder, "check after -b budget.toml -f json", 1);
    fs::remove_dir_all(folder.path().join("after")).unwrap();
    assert_eq!(rgp(&folder, "check store#commit=b -b budget.toml -f json", 1), direct);
    let (rows, _) = rgp(&folder, "dispatches store#commit=b --region Lighting --columns commit,vgprs -f csv", 0);
    assert_eq!(rows, "commit,vgprs\nb,104\nb,104\n");
    assert!(rgp(&folder, "waves store", 2).1.contains("a store has no table `waves`, and "));
    rgp(&folder, "explain store#commit=a", 0);
    assert!(rgp(&folder, "shaders store --extract code", 2).1.contains("a store holds only tables"));
    assert!(rgp(&folder, "report store#commit=a -o a.html", 2).1.contains("it is a store"));
    rgp(&folder, "check store#commit=a -b budget.toml", 0);
    rgp(&folder, "check store#commit=c -b budget.toml", 2);
}

#[test]
fn causes_and_listings_outlast_the_captures() {
    let folder = sandbox();
    for side in ["before", "after"] {
        fs::remove_file(folder.path().join(side).join("run-2.rgp")).unwrap();
        rgp(&folder, &format!("ingest {side} -o store -t commit={side}"), 0);
        rgp(&folder, &format!("ingest {side} -o untimed -t commit={side} --no-instructions"), 0);
    }
    let compare = |sides: &str, what: &str| rgp(&folder, &format!("compare {sides} --allow-unsure -f csv{what}"), 0).0;
    let outputs = ["", " --parts", " --shader"];
    let direct = outputs.map(|what| compare("before after", what));
    for side in ["before", "after"] {
        fs::remove_dir_all(folder.path().join(side)).unwrap();
    }
    assert_eq!(outputs.map(|what| compare("store#commit=before store#commit=after", what)), direct);
    assert!(compare("untimed#commit=before untimed#commit=after", " --shader").contains("s_endpgm"));
}

#[test]
fn ingest_accounts_for_every_file() {
    let folder = sandbox();
    rgp(&folder, "ingest before -o store", 0);
    fs::write(folder.path().join("after/run-1.rgp"), "").unwrap();
    cut_short(&folder.path().join("after/run-2.rgp"));
    let (text, errors) = rgp(&folder, "ingest before after -o store", 2);
    assert_eq!(text, "store: 1 capture stored, 2 there already, 1 unreadable\n");
    assert!(errors.contains("run-1.rgp: it is empty") && errors.contains("1 capture stored as incomplete"), "{errors}");
    rgp(&folder, "ingest after/run-2.rgp -o other --strict", 3);
    rgp(&folder, "check other -b budget.toml", 3);
    assert!(rgp(&folder, "events other --strict", 3).1.contains("work is missing from 1 of its captures"));
    assert!(rgp(&folder, "ingest before -o store -t a=1 -t a=2", 2).1.contains("given twice"));
}
