//! Budgets: limits on the columns of a run's tables, kept in a TOML file.
//!
//! ```
//! use rgp_analyze::budget::{Budget, Verdict};
//! use rgp_analyze::store::Run;
//!
//! let text = r#"
//!     version = 1
//!     frame.busy_ns.max = "12ms"
//!
//!     [[shaders]]
//!     name = "*lighting"
//!     vgprs.max = 64
//! "#;
//! let checks = Budget::parse("frame.toml", text)?.check(&Run::at("../testdata/runs/after/run-1.rgp"))?;
//! let broken: Vec<_> = checks.iter().filter(|check| check.verdict == Verdict::Broken).collect();
//! assert_eq!((&*broken[0].column, broken[0].value), ("vgprs", 104.0));
//! # Ok::<(), rgp_analyze::Error>(())
//! ```

mod check;
mod parse;
mod quantity;
mod rule;
mod start;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub use check::{Check, Verdict};
pub use rule::Bound;
use rule::Rule;

use crate::{Error, ErrorKind};

/// The format that this release writes, and the newest that it reads.
const VERSION: i64 = 1;
const MOST_BYTES: u64 = 4 << 20;

/// Limits for the frame, and for the rows of other tables by pattern. It has at least one.
#[derive(Clone, Debug)]
pub struct Budget {
    name: String,
    text: String,
    rules: Vec<Rule>,
}

impl Budget {
    /// Reads a budget file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (name, mut bytes) = (path.as_ref().to_string_lossy(), Vec::new());
        let refuse = |kind, message: &str| Err(Error::new(kind, &name, message));
        match File::open(&path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return refuse(ErrorKind::NotFound, "there is no such budget; `rgp check --init` writes one");
            }
            Err(cause) => return refuse(ErrorKind::Io, &format!("cannot read the budget: {cause}")),
            Ok(size) if size as u64 > MOST_BYTES => {
                return refuse(ErrorKind::Limit, "a budget may have 4 MiB at most; name the TOML file");
            }
            Ok(_) => {}
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) if !text.contains('\0') => Self::parse(&name, &text),
            _ => refuse(ErrorKind::Usage, "it is not UTF-8 text; name the TOML file, and save it as UTF-8"),
        }
    }

    /// Reads the text of a budget. `name` stands for it in messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self { name: name.into(), text: text.into(), rules: parse::rules(name, text)? })
    }

    /// Its TOML, comments included.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Writes it to a new file, whole or not at all. A file that exists is never replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let write = || {
            let path = std::path::absolute(&path)?;
            let folder = path.parent().unwrap_or(&path);
            let mut file = tempfile::Builder::new().prefix(".rgp-").make_in(folder, |path| File::create_new(path))?;
            file.write_all(self.text.as_bytes())?;
            file.persist_noclobber(&path).map(drop).map_err(|error| error.error)
        };
        let name = path.as_ref().to_string_lossy();
        write().map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => {
                Error::new(ErrorKind::Usage, &name, "it exists, and would be lost; remove it, or choose another name")
            }
            kind => Error::new(ErrorKind::Io, &name, format!("cannot write the budget: {kind}")),
        })
    }
}

/// An error about one line of a budget.
fn error_at(budget: &str, line: u32, message: impl AsRef<str>) -> Error {
    Error::new(ErrorKind::Usage, budget, format!("line {line}: {}", message.as_ref()))
}

/// A question about the candidate that is most like `typed`, if any is like it.
fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    // Likeness takes time by the product of the lengths.
    let head = |text: &str| text.chars().take(200).collect::<String>().to_lowercase();
    let typed = head(typed);
    let rated = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&typed, &head(candidate)), candidate));
    let (likeness, best) = rated.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (likeness > 0.75).then(|| format!("did you mean `{best}`?"))
}
