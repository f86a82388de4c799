//! What a redacted page may hold. Text passes only if a list here names its column, so a new column cannot leak.

use std::collections::HashMap;

use rgp_analyze::{Column, Type};

/// Text that the driver, the hardware or this library chose.
const PUBLIC_TEXT: &[&str] = &[
    "api",
    "api_stage",
    "api_stages",
    "call",
    "changed",
    "code",
    "color_formats",
    "container",
    "counter",
    "depth_format",
    "driver",
    "flushes",
    "format",
    "gfx",
    "gpu",
    "invalidates",
    "producer",
    "queue",
    "reason",
    "stage_vgprs",
    "stages",
    "state",
    "target",
    "targets",
    "transitions",
    "unit",
    "waits",
];
/// Numbers that tell of the program's source, or of the machine.
const PRIVATE_NUMBERS: &[&str] = &["line", "cpu_origin"];

/// What becomes of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    Keep,
    /// Each name is replaced by this word and a number.
    Alias(&'static str),
    LeaveOut,
}

pub(super) fn treatment(table: &str, column: &Column) -> Treatment {
    let name = column.name();
    if !matches!(column.kind(), Type::Name | Type::Text) {
        return if PRIVATE_NUMBERS.contains(&name) { Treatment::LeaveOut } else { Treatment::Keep };
    }
    match name {
        "label" if table == "compare_parts" => Treatment::Keep,
        "region" | "label" => Treatment::Alias("label"),
        "name" if table == "regions" => Treatment::Alias("label"),
        "name" | "kernel" | "key" => Treatment::Alias("name"),
        "pipeline" | "base_pipeline" | "new_pipeline" | "code_hash" => Treatment::Alias("hash"),
        "capture" => Treatment::Alias("file"),
        "benchmark" => Treatment::Alias("benchmark"),
        _ if PUBLIC_TEXT.contains(&name) => Treatment::Keep,
        _ => Treatment::LeaveOut,
    }
}

/// Stand-ins such as `label 3`, numbered by first use. The same text has the same one throughout a page.
#[derive(Default)]
pub(super) struct Aliases {
    by_text: HashMap<String, String>,
    counts: HashMap<&'static str, usize>,
}

impl Aliases {
    /// A path keeps its shape.
    pub(super) fn of(&mut self, kind: &'static str, path: &str) -> String {
        let parts: Vec<_> = path.split('/').map(|part| self.of_part(kind, part)).collect();
        parts.join("/")
    }

    fn of_part(&mut self, kind: &'static str, text: &str) -> String {
        let next = || {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            format!("{kind} {count}")
        };
        self.by_text.entry(text.into()).or_insert_with(next).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_text_has_the_same_alias() {
        let mut aliases = Aliases::default();
        assert_eq!(aliases.of("label", "Post/Bloom"), "label 1/label 2");
        assert_eq!(aliases.of("name", "Bloom"), "label 2");
        assert_eq!(aliases.of("name", "blur"), "name 1");
    }
}
