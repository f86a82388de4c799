//! Folded stacks, the input of flame graph tools.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rgp_analyze::tables::{Event, Summary};
use rgp_analyze::{Capture, Error};

use crate::event_limit::require_few_enough_events;
use crate::source::TableSource;
use crate::{times, titles};

/// A line for each region and event name, with its attributed nanoseconds: `Post;Bloom;bloom_down 85900`.
///
/// The numbers add up to the capture's `busy_ns`; without a clock they are cycles. flamegraph.pl, inferno and speedscope
/// read this form. It has no way to quote, so in a name `;` becomes `:` and a control character becomes a space.
pub fn folded_stacks(capture: &Capture) -> Result<String, Error> {
    require_few_enough_events(capture, "an export")?;
    // A label can hold a `/`, so a path is taken apart by its region's own name.
    let mut prefixes: HashMap<Arc<str>, String> = HashMap::new();
    for region in capture.regions()? {
        let parent = region.region.strip_suffix(&*region.name).and_then(|path| path.strip_suffix('/'));
        let outer = parent.and_then(|parent| prefixes.get(parent)).map_or("", String::as_str);
        let prefix = format!("{outer}{};", frame(&region.name));
        prefixes.entry(region.region).or_insert(prefix);
    }
    let mut stacks: BTreeMap<String, i64> = BTreeMap::new();
    let events = capture.events()?;
    let attributed = times::column(&capture.timed::<Event>()?, "attributed")?;
    for ((event, title), time) in events.iter().zip(titles::of_events(capture)?).zip(attributed) {
        let prefix = event.region.and_then(|path| prefixes.get(&path)).map_or("", String::as_str);
        *stacks.entry(format!("{prefix}{}", leaf(&title.text))).or_default() += time.unwrap_or(0);
    }
    let busy = times::column(&capture.timed::<Summary>()?, "busy")?[0].unwrap_or(0);
    let unowned = busy - stacks.values().sum::<i64>();
    *stacks.entry("(waves of no event)".into()).or_default() += unowned;
    Ok(stacks.iter().filter(|&(_, &time)| time > 0).map(|(stack, time)| format!("{stack} {time}\n")).collect())
}

fn frame(name: &str) -> String {
    let name = name.replace(';', ":").replace(|letter: char| letter.is_control(), " ");
    if name.trim().is_empty() { "(unnamed)".into() } else { name.trim().into() }
}

/// The tools read a line that ends in two numbers as a before and an after, so a no-break space holds on to the first.
fn leaf(name: &str) -> String {
    let name = frame(name);
    match name.rsplit_once(' ') {
        Some((words, number)) if number.parse::<f64>().is_ok() => format!("{words}\u{A0}{number}"),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_add_a_frame_a_line_or_a_count() {
        let leaves = ["a;b", "a\nb\u{1B}[0m", " \t", "blur 2", "blur 2 px"].map(leaf);
        assert_eq!(leaves, ["a:b", "a b [0m", "(unnamed)", "blur\u{A0}2", "blur 2 px"]);
    }
}
