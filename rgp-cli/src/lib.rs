//! The `rgp` command as a library, so that the Python wheel ships the very same one.

mod commands;
mod input;
mod outcome;
mod output;
mod terminal;
mod views;

use std::ffi::OsString;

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
