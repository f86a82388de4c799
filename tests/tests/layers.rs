//! The modules of `rgp-analyze` import only from lower layers. `docs/architecture.md` says what each one is for.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up. Modules of the first layer may import each other; neighbours on a higher one may not.
const LAYERS: &[&[&str]] = &[
    &["diagnostics", "error", "ids", "monitor", "named_enum", "parallel", "query", "span", "time", "units"],
    &["columns", "source"],
    &["decode"],
    &["timeline"],
    &["code", "selection"],
    &["counters", "graphics", "ledger", "timing"],
    &["context"],
    &["tables"],
    &["capture"],
    &["batch"],
    &["store"],
    &["budget", "compare"],
];

/// These layers give plain structs, and know nothing of tables.
const PLAIN_LAYERS: std::ops::RangeInclusive<usize> = 2..=5;

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

/// Each file below `folder`, by its path from `root`, with its code but not its comments.
fn sources(root: &Path, folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(sources(root, &path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            found.push((path.strip_prefix(root).unwrap().to_owned(), code.join("\n")));
        }
    }
    found
}

fn analyze_sources() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../rgp-analyze/src");
    sources(&root, &root)
}

fn first_word(text: &str) -> &str {
    let text = text.trim_start();
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The first name of each path that follows `prefix`, as in `crate::a::B` and `crate::{a::B, c}`.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix) {
        let rest = &code[at + prefix.len()..];
        if !rest.starts_with('{') {
            names.push(first_word(rest));
            continue;
        }
        let mut depth = 0;
        for (index, c) in rest.char_indices() {
            match c {
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                break;
            }
            if depth == 1 && (c == '{' || c == ',') {
                names.push(first_word(&rest[index + 1..]));
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn faults(path: &Path, code: &str) -> Vec<String> {
    let top = path.with_extension("");
    let module = top.iter().next().unwrap().to_str().unwrap();
    let Some(layer) = layer_of(module) else {
        return vec![format!("`{module}` is on no layer")];
    };
    // As many `super` as the module is deep lead to the root of the crate too.
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let outside_tests = code.split("#[cfg(test)]").next().unwrap();
    let mut imported = names_after("crate::", code);
    imported.extend(names_after(&"super::".repeat(depth), outside_tests));

    let mut faults = Vec::new();
    for name in imported {
        let fault = match layer_of(name) {
            None => "is a re-export; name the module that defines it",
            Some(_) if name == module => continue,
            Some(other) if other > layer => "is on a higher layer",
            Some(other) if other == layer && layer > 0 => "is on the same layer",
            Some(_) if name == "columns" && PLAIN_LAYERS.contains(&layer) => "is for tables, and this layer has none",
            Some(_) => continue,
        };
        faults.push(format!("{}: `{name}` {fault}", path.display()));
    }
    faults
}

#[test]
fn imports_point_down() {
    let sources = analyze_sources();
    let modules = sources.iter().filter(|(path, _)| path != Path::new("lib.rs"));
    let faults: Vec<_> = modules.flat_map(|(path, code)| faults(path, code)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_listed_module_exists() {
    let sources = analyze_sources();
    for module in LAYERS.concat() {
        assert!(sources.iter().any(|(path, _)| path.with_extension("").starts_with(module)), "{module}");
    }
}

#[test]
fn a_mod_file_only_lists_its_modules() {
    const ITEMS: [&str; 9] = ["fn", "struct", "enum", "impl", "const", "static", "type", "trait", "macro_rules!"];
    let mut sources = analyze_sources();
    sources
        .retain(|(path, code)| path.ends_with("mod.rs") && code.split_whitespace().any(|word| ITEMS.contains(&word)));
    let with_items: Vec<_> = sources.iter().map(|(path, _)| path).collect();
    assert!(with_items.is_empty(), "{with_items:?}");
}

#[test]
fn each_kind_of_wrong_import_is_found() {
    let count = |path: &str, code| faults(Path::new(path), code).len();
    assert_eq!(count("timeline/join.rs", "use crate::{decode::{a, tables}, span::Span}; use super::event;"), 0);
    assert_eq!(count("timeline/join.rs", "use crate::{decode::Trace, tables::Event};"), 1);
    assert_eq!(count("timeline/join.rs", "use super::super::tables::Event;"), 1);
    assert_eq!(count("timeline/join.rs", "use crate::columns::Table;"), 1);
    assert_eq!(count("timeline/join.rs", "use crate::Error;"), 1);
    assert_eq!(count("budget/check.rs", "fn f() { crate::compare::compare() }"), 1);
    assert_eq!(count("unlisted.rs", ""), 1);
}

/// `rgp-synth` is left out: it describes the same formats in its own words, on purpose.
#[test]
fn no_two_types_share_a_name() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut declared = BTreeMap::<String, Vec<PathBuf>>::new();
    for name in ["rgp-format", "rgp-analyze", "rgp-report", "rgp-capture", "rgp-cli", "rgp-py"] {
        for (path, code) in sources(&root, &root.join(name).join("src")) {
            if path.iter().any(|part| part == "tests" || part == "tests.rs") {
                continue;
            }
            let words: Vec<_> = code.split("#[cfg(test)]\nmod tests {").next().unwrap().split_whitespace().collect();
            for window in words.windows(3) {
                let name = match window {
                    ["struct" | "enum" | "trait", name, _] => first_word(name),
                    [row, "in", table] if table.starts_with('"') => first_word(row),
                    _ => continue,
                };
                if name.starts_with(char::is_uppercase) {
                    declared.entry(name.into()).or_default().push(path.clone());
                }
            }
        }
    }
    assert!(declared.contains_key("Capture") && declared.contains_key("Dispatch"));
    declared.retain(|_, paths| paths.len() > 1);
    assert!(declared.is_empty(), "{declared:#?}");
}
