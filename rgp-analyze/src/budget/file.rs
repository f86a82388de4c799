//! Reading and writing a budget's file.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::budget::parse;
use crate::budget::rule::BudgetRule;
use crate::error::{Error, ErrorKind};

const MAX_BYTES: u64 = 4 << 20;

/// Limits for the frame, and for the rows of other tables by pattern. It has at least one.
#[derive(Clone, Debug)]
pub struct Budget {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) rules: Vec<BudgetRule>,
    pub(super) notes: Vec<String>,
}

impl Budget {
    /// Reads a budget file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().to_string_lossy();
        let refuse = |kind, message: &str| Err(Error::new(kind, &name, message));
        let mut bytes = Vec::new();
        if let Err(cause) = File::open(&path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            if cause.kind() == io::ErrorKind::NotFound {
                return refuse(ErrorKind::NotFound, "there is no such budget; `rgp check --init` writes one");
            }
            return refuse(ErrorKind::Io, &format!("cannot read the budget: {cause}"));
        }
        if bytes.len() as u64 > MAX_BYTES {
            return refuse(ErrorKind::Limit, "a budget may have 4 MiB at most; name the TOML file");
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed || text.contains('\0') {
            return refuse(ErrorKind::Usage, "it is not UTF-8 text; name the TOML file, and save it as UTF-8");
        }
        Self::parse(&name, &text)
    }

    /// Reads the text of a budget. `name` stands for it in messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self { name: name.into(), text: text.into(), rules: parse::rules(name, text)?, notes: Vec::new() })
    }

    /// Its TOML, comments included.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What [`starting_from`](Self::starting_from) has to say of its runs, such as which it left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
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
