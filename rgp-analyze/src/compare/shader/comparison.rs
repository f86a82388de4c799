//! One shader of two builds, compared.

use std::collections::HashSet;

use rgp_format::Stage;

use crate::columns::{Hash, Rows, Table};
use crate::compare::comparison::Comparison;
use crate::compare::shader::lines::{LinePair, ListingLine, pair_lines};
use crate::compare::shader::pairs::ShaderPair;
use crate::compare::shader::run_code::RunCode;
use crate::compare::shader::tally::{TallyBy, TallyRow, tally};
use crate::error::{Error, ErrorKind};
use crate::query::RegionPattern;

/// Rows of one group of the tally that people are shown.
const MAX_SHOWN_ROWS: usize = 6;
/// A row whose instructions and executions are the same is shown if it has this share of the clocks that moved.
const MIN_SHOWN_SHARE: f64 = 0.02;

/// The two versions of a shader, from the median runs, with what each instruction cost if both traced instructions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShaderComparison {
    /// Its kernel's short name, or else its label or hash.
    pub name: String,
    /// Its hardware stage.
    pub stage: Stage,
    /// The `code_hash` of the base's version and of the new one.
    pub code_hashes: [Hash; 2],
    /// The table `compare_listings`.
    pub listings: Rows<ListingLine>,
    /// The table `compare_tally`.
    pub tally: Rows<TallyRow>,
    /// What a reader should know, such as why there are no costs.
    pub notes: Vec<String>,
}

/// The rows of one group of a tally that are worth showing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TallyHighlights {
    /// What they are tallied by.
    pub by: TallyBy,
    /// Those that changed the most.
    pub rows: Vec<TallyRow>,
    /// The rows that changed too, but by less.
    pub left_out: usize,
}

impl ShaderComparison {
    /// Which shader it is, and whether its code changed.
    pub fn title(&self) -> String {
        let [base, new] = self.code_hashes;
        let code = if base == new { "the same code".into() } else { format!("code {base} → {new}") };
        format!("{} ({}), {code}", self.name, self.stage.name())
    }

    /// The whole shader, and then each group of the tally in which something changed.
    pub fn highlights(&self) -> Vec<TallyHighlights> {
        let mut groups = Vec::new();
        for rows in self.tally.to_vec().chunk_by(|a, b| a.by == b.by) {
            let by = rows[0].by;
            let moved: f64 = rows.iter().filter_map(|row| row.lost_cycles).map(f64::abs).sum();
            let has_changed = |row: &&TallyRow| {
                row.base_instructions != row.new_instructions
                    || row.base_hits.zip(row.new_hits).is_some_and(|(base, new)| (new - base).abs() >= 0.5)
                    || row.lost_cycles.is_some_and(|lost| lost.abs() >= (MIN_SHOWN_SHARE * moved).max(0.5))
            };
            let is_always_shown = matches!(by, TallyBy::Shader | TallyBy::Width);
            let mut rows: Vec<_> = rows.iter().filter(|row| is_always_shown || has_changed(row)).cloned().collect();
            let left_out = rows.len().saturating_sub(MAX_SHOWN_ROWS);
            rows.truncate(MAX_SHOWN_ROWS);
            if !rows.is_empty() {
                groups.push(TallyHighlights { by, rows, left_out });
            }
        }
        groups
    }

    fn of(pair: &ShaderPair, [base_code, new_code]: &mut [RunCode; 2]) -> Result<Self, Error> {
        let [base_hash, new_hash] = pair.code_hashes;
        let mut base = base_code.executed(base_hash)?;
        let mut new = new_code.executed(new_hash)?;
        let is_timed = !base.is_empty() && !new.is_empty();
        let mut notes = Vec::new();
        if !is_timed {
            base = base_code.listed(base_hash)?;
            new = new_code.listed(new_hash)?;
            notes.push(
                "no wave of it was traced on both sides, so there are no costs; capture with instruction tracing"
                    .into(),
            );
        } else if base_code.is_from_store(base_hash) || new_code.is_from_store(new_hash) {
            notes.push("the captures are gone, so the costs are those of the first stored run of each build".into());
        }
        let pairs = pair_lines(&base, &new);
        Ok(Self {
            name: pair.name.clone(),
            stage: pair.stage,
            code_hashes: pair.code_hashes,
            listings: pairs.iter().copied().map(LinePair::to_row).collect(),
            tally: tally(&pairs, is_timed).into_iter().collect(),
            notes,
        })
    }
}

impl Comparison {
    /// One shader of both builds. It is read from the median runs' files, or if those are gone from their store.
    ///
    /// `pattern` is a label, a kernel's name or a hash, with `*` and `?` as wildcards. Of the shaders that it matches,
    /// one whose code changed is taken, and of those the one that lost the most time.
    pub fn shader(&self, pattern: &str) -> Result<ShaderComparison, Error> {
        let wanted = RegionPattern::new(pattern);
        let is_wanted = |pair: &&ShaderPair| pair.names.iter().any(|name| wanted.matches(name, name));
        let Some(pair) = self.shader_pairs.iter().find(is_wanted) else {
            let some: Vec<_> = self.shader_pairs.iter().take(5).map(|pair| format!("`{}`", pair.name)).collect();
            let message = if some.is_empty() {
                "the captures hold no code of a shader that both builds ran".into()
            } else {
                format!("no shader of both builds has this label, name or hash; try {}", some.join(", "))
            };
            return Err(Error::new(ErrorKind::Usage, pattern, message));
        };
        ShaderComparison::of(pair, &mut self.run_code()?)
    }

    /// The shaders whose code changed, by time lost. Each is read as it is asked for, and each run is opened once.
    pub fn changed_shaders(&self) -> Result<impl Iterator<Item = Result<ShaderComparison, Error>>, Error> {
        let mut code = self.run_code()?;
        let mut seen = HashSet::new();
        let pairs = self.shader_pairs.iter().filter(move |pair| pair.is_changed() && seen.insert(pair.code_hashes));
        Ok(pairs.map(move |pair| ShaderComparison::of(pair, &mut code)))
    }

    /// The listings of [`shader`](Self::shader) alone. The table's notes say which shader it is.
    pub fn listings(&self, pattern: &str) -> Result<Rows<ListingLine>, Error> {
        let shader = self.shader(pattern)?;
        let table = shader.listings.clone().into_table().with_note(shader.title());
        Ok(Rows::trusting(shader.notes.into_iter().fold(table, Table::with_note)))
    }

    fn run_code(&self) -> Result<[RunCode<'_>; 2], Error> {
        Ok([RunCode::new(self.base_run())?, RunCode::new(self.new_run())?])
    }
}
