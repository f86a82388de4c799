//! The folder of a store.
//!
//! ```text
//! rgp-store.json              says what the folder is, and its format
//! captures/00000001.parquet   the catalogue of part 1: the part is stored once this file exists
//! events/00000001.parquet     its events, and so on for each table in which it has rows
//! ```

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind};
use crate::source::listing::STORE_MARKER;

/// The format that this release writes, and the newest that it reads. Adding a column or a table does not change it.
const VERSION: u64 = 1;
/// What a folder may hold and still count as empty, besides a marker that is being written.
const CLUTTER: &[&str] = &["lost+found", ".DS_Store", ".gitkeep"];
const DRAFT_PREFIX: &str = ".rgp-store-";

/// The number of a part, from 1. A part holds the captures that were stored at once.
pub(super) type PartNumber = u64;

#[derive(Clone, Debug)]
pub(super) struct StoreFolder(PathBuf);

impl StoreFolder {
    pub(super) fn is_at(path: &Path) -> bool {
        path.join(STORE_MARKER).is_file()
    }

    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let marker = path.join(STORE_MARKER);
        let text = fs::read(&marker).map_err(failed("read", &marker))?;
        let version = serde_json::from_slice::<serde_json::Value>(&text).ok().and_then(|json| json["version"].as_u64());
        match version {
            Some(1..=VERSION) => Ok(Self(path.into())),
            Some(newer @ 1..) => {
                let message =
                    format!("the store has format {newer}, and this release reads up to {VERSION}; update rgp");
                Err(Error::new(ErrorKind::Unsupported, &path.to_string_lossy(), message))
            }
            _ => Err(damaged(&marker, "it states no version")),
        }
    }

    /// Opens the store, or makes one of a folder that is absent or empty. Others may be doing the same.
    pub(super) fn create(path: &Path) -> Result<Self, Error> {
        let refuse = |what| {
            let message = format!("it is {what}, not a store; name a store, or a folder that is new or empty");
            Err(Error::new(ErrorKind::Usage, &path.to_string_lossy(), message))
        };
        if path.exists() && !path.is_dir() {
            return refuse("a file");
        }
        fs::create_dir_all(path).map_err(failed("create", path))?;
        let is_empty = names_in(path)?.iter().all(|name| CLUTTER.contains(&&**name) || name.starts_with(DRAFT_PREFIX));
        // The marker comes before anything else, so what another writer has put here is told by looking for it last.
        if !Self::is_at(path) {
            if !is_empty {
                return refuse("a folder with other things in it");
            }
            write_marker(path).map_err(failed("write", &path.join(STORE_MARKER)))?;
        }
        Self::open(path)
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn file(&self, table: &str, part: PartNumber) -> PathBuf {
        self.0.join(table).join(format!("{part:08}.parquet"))
    }

    /// The parts that have a file of this table, in order.
    pub(super) fn parts(&self, table: &str) -> Result<Vec<PartNumber>, Error> {
        let folder = self.0.join(table);
        let names = if folder.exists() { names_in(&folder)? } else { Vec::new() };
        let number = |name: &String| {
            let part = name.strip_suffix(".parquet")?.parse::<u32>().ok()?.into();
            self.file(table, part).ends_with(name).then_some(part)
        };
        let mut parts: Vec<_> = names.iter().filter_map(number).collect();
        parts.sort_unstable();
        Ok(parts)
    }
}

fn names_in(folder: &Path) -> Result<Vec<String>, Error> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    fs::read_dir(folder).and_then(|entries| entries.map(name).collect()).map_err(failed("list", folder))
}

fn write_marker(folder: &Path) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |path| File::create_new(path))?;
    writeln!(draft, r#"{{"format": "rgp-store", "version": {VERSION}}}"#)?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(folder.join(STORE_MARKER)) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

pub(super) fn failed<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| {
        let kind = if cause.kind() == io::ErrorKind::NotFound { ErrorKind::NotFound } else { ErrorKind::Io };
        Error::new(kind, &path.to_string_lossy(), format!("cannot {action} it: {cause}"))
    }
}

pub(super) fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    let message = format!("the store is damaged: {cause}; restore this file, or ingest the captures into a new store");
    Error::new(ErrorKind::Damaged, &file.to_string_lossy(), message)
}
