//! Runs, and the store.

mod format;
mod ingest;
mod reading;
mod runs;
mod writers;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rgp_analyze::arrow_array::RecordBatch;
use rgp_analyze::store::{self, Ingested, Run, TABLES, Tags};
use rgp_analyze::{Table, TextFormat, Value};

/// A folder for one test.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// Writes one of six different captures.
    fn capture(&self, name: &str, which: usize) -> PathBuf {
        self.write(name, fs::read(rgp_synth::testdata(&format!("runs/before/run-{}.rgp", which % 6 + 1))).unwrap())
    }

    /// Ingests into `store`, and gives the captures stored, skipped and failed.
    fn ingest(&self, name: &str, with: &[(&str, &str)]) -> (u64, u64, usize) {
        let Ingested { stored, skipped, failed, .. } =
            store::ingest(&[self.path(name)], self.path("store"), &tags(with)).unwrap();
        (stored, skipped, failed.len())
    }

    fn runs(&self, name: &str) -> Vec<Run> {
        store::runs(self.path(name)).unwrap()
    }

    /// The names of runs, from the sandbox on.
    fn names(&self, name: &str) -> Vec<String> {
        let inside =
            |run: &Run| Path::new(run.name()).strip_prefix(&self.0).unwrap().to_str().unwrap().replace('\\', "/");
        self.runs(name).iter().map(inside).collect()
    }
}

fn tags(pairs: &[(&str, &str)]) -> Tags {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

fn csv(table: &Table) -> String {
    let mut text = Vec::new();
    table.write_text(TextFormat::Csv, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn read_file(path: &Path) -> Table {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let schema = builder.schema().clone();
    let batches: Vec<RecordBatch> = builder.build().unwrap().map(Result::unwrap).collect();
    Table::from_batches("file", &schema, batches).unwrap()
}

/// The rows of each capture in a table, as another tool sees them: in every file of its folder, which must all have the
/// same columns.
fn rows_seen_directly(store: &Path, table: &str) -> BTreeMap<String, i64> {
    let files: Vec<_> =
        fs::read_dir(store.join(table)).unwrap().map(|entry| read_file(&entry.unwrap().path())).collect();
    assert!(
        files.iter().all(|file| file.schema() == files[0].schema()),
        "the files of {table} differ in their columns"
    );
    let mut counts = BTreeMap::new();
    for id in files.iter().flat_map(|file| file.values("capture_id").unwrap()) {
        *counts.entry(format!("{id:?}")).or_default() += 1;
    }
    counts
}

/// Every table must have just the rows that the catalogue counts, of so many captures, each of them once.
fn assert_is_sound(store: &Path, captures: usize) {
    assert_eq!(rows_seen_directly(store, "captures").into_values().collect::<Vec<_>>(), vec![1; captures]);
    let files = fs::read_dir(store.join("captures")).unwrap().map(|entry| read_file(&entry.unwrap().path()));
    let catalogue = Table::concat(&files.collect::<Vec<_>>()).unwrap();
    for table in TABLES {
        let counts = catalogue.values("capture_id").unwrap().zip(catalogue.values(&format!("{table}_rows")).unwrap());
        let counted = counts.filter_map(|pair| match pair {
            (id, Value::Int(count @ 1..)) => Some((format!("{id:?}"), count)),
            _ => None,
        });
        assert_eq!(rows_seen_directly(store, table), counted.collect(), "{table}");
    }
}
