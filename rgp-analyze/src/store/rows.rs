//! The rows that the chosen captures of a store have in one table.

use std::collections::HashSet;

use crate::batch;
use crate::columns::{Row, Table};
use crate::error::{Error, ErrorKind};
use crate::query::Query;
use crate::store::catalogue::{self, KeyColumns, StoredCapture, table_name};
use crate::store::reader::StoreReader;
use crate::store::run_files::open_run;
use crate::store::selector::Selector;
use crate::store::shader_rows::row_hashes;
use crate::store::stored_run::replaced_runs;
use crate::store::stored_tables::{OncePer, STORED_TABLES, index_of};
use crate::tables::Shader;
use crate::units;

/// A store, and which of its captures a selector chooses.
pub(super) struct ChosenCaptures {
    reader: StoreReader,
    captures: Vec<StoredCapture>,
    /// For each of `captures`.
    chosen: Vec<bool>,
}

impl ChosenCaptures {
    pub(super) fn of(selector: &Selector) -> Result<Self, Error> {
        let (reader, captures) = StoreReader::open(&selector.store)?;
        let mut chosen = selector.choose(&captures.iter().map(|one| (&*one.run, &one.tags)).collect::<Vec<_>>())?;
        let replaced = replaced_runs(&captures);
        for (is_chosen, capture) in chosen.iter_mut().zip(&captures) {
            *is_chosen &= !replaced.contains(&capture.entry.run_id);
        }
        Ok(Self { reader, captures, chosen })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &StoredCapture> {
        self.captures.iter().zip(&self.chosen).filter_map(|(capture, &is_chosen)| is_chosen.then_some(capture))
    }

    /// Whether any was ingested with the table at this index of [`all_tables`](catalogue::all_tables).
    pub(super) fn have(&self, table: usize) -> bool {
        self.iter().any(|capture| capture.has_table(table))
    }

    /// The rows in the table at this index, behind the keys and tags.
    pub(super) fn rows(&self, table: usize) -> Result<Table, Error> {
        let rows = match STORED_TABLES.get(table).map(|table| table.once) {
            None | Some(OncePer::Capture) => self.rows_of(&self.chosen, table)?,
            Some(OncePer::Shader | OncePer::ShaderAndBuild) => self.shader_rows(table)?,
        };
        let rows = match rows {
            Some(rows) => rows,
            None => self.without_rows(table)?,
        };
        let rows = rows.empty_because(|| "none of these captures has any such rows".into());
        let lacking = self.iter().filter(|capture| !capture.has_table(table)).count() as u64;
        if lacking == 0 {
            return Ok(rows);
        }
        let captures = units::counted(lacking, "capture");
        Ok(rows.with_note(format!("it leaves out {captures}, ingested without `{}`", table_name(table))))
    }

    fn without_rows(&self, table: usize) -> Result<Table, Error> {
        let name = table_name(table);
        Ok(match self.reader.without_rows(table)? {
            Some(empty) => catalogue::to_table(name, &empty, KeyColumns::All),
            None => Table::from_arrays(name, crate::tables::find(STORED_TABLES[table].source)?.columns.into(), []),
        })
    }

    /// `wanted` has an answer for each capture.
    fn rows_of(&self, wanted: &[bool], table: usize) -> Result<Option<Table>, Error> {
        let captures: Vec<_> = self.captures.iter().zip(wanted.iter().copied()).collect();
        let mut parts: Vec<_> = captures.chunk_by(|(a, _), (b, _)| a.part == b.part).collect();
        parts.retain(|part| part.iter().any(|&(capture, is_wanted)| is_wanted && capture.rows_in(table) > 0));
        let read = |part: &&[(&StoredCapture, bool)]| {
            let count = part.iter().map(|(capture, _)| capture.rows_in(table)).sum();
            let batch = self.reader.read(part[0].0.part, table, count)?;
            catalogue::to_table(table_name(table), &batch, KeyColumns::All).filter(
                part.iter().flat_map(|&(capture, is_wanted)| std::iter::repeat_n(is_wanted, capture.rows_in(table))),
            )
        };
        Ok(Table::concat(&batch::map(&parts, read).into_iter().collect::<Result<Vec<_>, _>>()?))
    }

    /// The rows of the shaders that the chosen captures have, whichever capture they came with.
    fn shader_rows(&self, table: usize) -> Result<Option<Table>, Error> {
        let shaders_table = index_of(Shader::TABLE).expect("shaders are stored");
        let Some(shaders) = self.rows_of(&self.chosen, shaders_table)? else { return Ok(None) };
        let mut hashes = row_hashes(&shaders);
        let mut wanted = HashSet::new();
        let mut is_owner = vec![false; self.captures.len()];
        for capture in self.iter() {
            for hash in hashes.by_ref().take(capture.rows_in(shaders_table)).flatten() {
                if let Some(owner) = self.reader.owner(capture, table, hash) {
                    wanted.insert((owner.capture, hash));
                    is_owner[owner.capture] = true;
                }
            }
        }
        let Some(rows) = self.rows_of(&is_owner, table)? else { return Ok(None) };
        let owners = (0..self.captures.len()).filter(|&number| is_owner[number]);
        let owners = owners.flat_map(|number| std::iter::repeat_n(number, self.captures[number].rows_in(table)));
        let is_wanted = |(owner, hash): (usize, Option<_>)| hash.is_some_and(|hash| wanted.contains(&(owner, hash)));
        rows.filter(owners.zip(row_hashes(&rows)).map(is_wanted)).map(Some)
    }

    /// A table that is made from the captures' own files, behind the keys and tags. `lack` says why the store cannot
    /// give it.
    pub(super) fn rows_from_files(&self, table: &str, query: &Query, lack: &Error) -> Result<Table, Error> {
        let mut files = Vec::new();
        for capture in self.iter() {
            let Some(path) = capture.unchanged_path() else {
                let message = format!(
                    "{}, and {} is gone or changed; name the captures, or choose runs that still have theirs",
                    lack.message(),
                    capture.entry.path
                );
                return Err(Error::new(lack.kind(), lack.subject(), message));
            };
            files.push((capture, path));
        }
        let tables = batch::map(&files, |(capture, path)| Ok(capture.with_keys(&open_run(path)?.table(table, query)?)));
        let none = || Error::new(ErrorKind::NotFound, lack.subject(), "it stands for no capture");
        Table::concat(&tables.into_iter().collect::<Result<Vec<_>, Error>>()?).ok_or_else(none)
    }
}
