//! Text for people: safe to print, fitted to the screen, in colour where that is wanted.

pub(crate) mod chart;
pub(crate) mod grid;

use std::io::Write;
use std::path::Path;

use console::{Style, Term};
pub(crate) use rgp_report::printable;

const MIN_WIDTH: usize = 40;
const MAX_WIDTH: usize = 1000;

/// Where text for people goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Screen {
    pub(crate) width: usize,
    /// Text is cut only to fit a terminal, or a width that `COLUMNS` gives. A pipe or a file gets all of it.
    cuts_text: bool,
    has_colour: bool,
}

impl Screen {
    /// Stdout, or the file at `output`.
    pub(crate) fn of(output: Option<&Path>) -> Self {
        let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || Term::stdout().size_checked().filter(|_| output.is_none()).map(|(_, columns)| columns.into());
        let width: Option<usize> = asked.or_else(measured);
        Self {
            width: width.unwrap_or(160).clamp(MIN_WIDTH, MAX_WIDTH),
            cuts_text: width.is_some(),
            has_colour: output.is_none() && console::colors_enabled(),
        }
    }

    /// One of this width that shows colours, such as a notebook's cell.
    pub(crate) fn in_colour(width: usize) -> Self {
        Self { width: width.clamp(MIN_WIDTH, MAX_WIDTH), cuts_text: true, has_colour: true }
    }

    /// The cells that text may take in a line of which `used` are taken.
    pub(crate) fn room_after(self, used: usize) -> usize {
        if self.cuts_text { self.width.saturating_sub(used) } else { MAX_WIDTH }
    }

    /// Whether a person is watching the output as it is written.
    pub(crate) fn is_terminal(output: Option<&Path>) -> bool {
        output.is_none() && Term::stdout().is_term()
    }

    pub(crate) fn paint(self, style: Style, text: &str) -> String {
        style.force_styling(self.has_colour).apply_to(text).to_string()
    }

    pub(crate) fn bold(self, text: &str) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub(crate) fn dim(self, text: &str) -> String {
        self.paint(Style::new().dim(), text)
    }

    /// `text` in lines that fit, each beginning with `indent` spaces.
    pub(crate) fn wrap(self, text: &str, indent: usize) -> String {
        let indent = " ".repeat(indent);
        textwrap::fill(
            text,
            // A label or an option stays whole, so that it can be copied.
            textwrap::Options::new(self.width.min(120))
                .word_splitter(textwrap::WordSplitter::NoHyphenation)
                .initial_indent(&indent)
                .subsequent_indent(&indent),
        ) + "\n"
    }
}

/// Printable text in at most `width` cells. The middle is left out, since paths and names differ at both ends.
pub(crate) fn fit(text: &str, width: usize) -> String {
    if console::measure_text_width(text) <= width {
        return text.into();
    }
    let head = console::truncate_str(text, width / 3, "");
    let reversed: String = text.chars().rev().collect();
    let tail = console::truncate_str(&reversed, width.saturating_sub(console::measure_text_width(&head) + 1), "");
    format!("{head}…{}", tail.chars().rev().collect::<String>())
}

/// Each of these prints a line on stderr, and makes it [`printable`] first.
pub(crate) fn error(message: &str) {
    say(Style::new().red().bold(), "error", message);
}

pub(crate) fn warning(message: &str) {
    say(Style::new().yellow().bold(), "warning", message);
}

pub(crate) fn note(message: &str) {
    say(Style::new().bold(), "note", message);
}

fn say(style: Style, kind: &str, message: &str) {
    // With stderr closed there is no one left to tell.
    writeln!(std::io::stderr(), "{}: {}", style.for_stderr().apply_to(kind), printable(message)).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(printable("a\x1b[2Jb\n\u{202E}測"), "a\\u{1b}[2Jb\\n\\u{202e}測");
    }

    #[test]
    fn long_text_loses_its_middle() {
        assert_eq!(
            [fit("Frame/Post/Bloom", 16), fit("Frame/Post/Bloom", 10), fit("測定測定測定", 7)],
            ["Frame/Post/Bloom", "Fra…/Bloom", "測…測定"]
        );
    }
}
