//! The `rgp` command as a library, so that the Python wheel ships the very same one.

mod commands;
mod input;
mod outcome;
mod output;
mod terminal;
mod views;

use std::ffi::OsString;

use rgp_analyze::{Capture, Error, Query};

/// What `rgp instructions` shows on a terminal of `width` cells, colours included, and its notes. `shows_all` is `--all`.
pub fn listing(
    capture: &Capture,
    query: &Query,
    width: usize,
    shows_all: bool,
) -> Result<(String, Vec<String>), Error> {
    let table = capture.table("instructions", query)?;
    let request =
        views::Request { capture, query, table: &table, screen: terminal::Screen::in_colour(width), shows_all };
    Ok((views::listing::overview::render(&request)?, table.notes().to_vec()))
}

/// Runs the command with `args`, the first of which is the program's name, and gives its exit status.
///
/// ```
/// assert_eq!(rgp_cli::run(["rgp", "summary", "../testdata/demo.rgp", "--format", "json"]), 0);
/// ```
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    match commands::definition().try_get_matches_from(args.into_iter().map(Into::into)) {
        Ok(matches) => commands::run(&matches).unwrap_or_else(outcome::Failure::report).code(),
        Err(usage) => {
            // Help that cannot be printed, as to a closed pipe, is not worth a second message.
            usage.print().ok();
            usage.exit_code() as u8
        }
    }
}
