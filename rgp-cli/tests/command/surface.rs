//! Any change to the command's flags must show in a committed file.

use crate::{assert_is_committed, rgp};

#[test]
fn the_command_line_is_as_promised() {
    let help = rgp(&["-h"]).1;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names =
        listed.lines().filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let mut text = String::new();
    for name in names.filter(|&name| name != "help") {
        let help = rgp(&[name, "-h"]).1;
        text += help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
        text += "\n";
        // An option's help may go on over lines that are indented further.
        let unwrapped = help.replace("\n        ", " ");
        for option in unwrapped.lines().map(str::trim).filter(|line| line.starts_with('-') && line.contains("  ")) {
            let words = option.split_whitespace().collect::<Vec<_>>().join(" ");
            let choices = words.find("[possible values").map_or("", |at| &words[at..]);
            text += format!("    {} {choices}", option.split("  ").next().unwrap()).trim_end();
            text += "\n";
        }
    }
    assert_is_committed("tests/surface/command.txt", &text);
}
