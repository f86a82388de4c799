//! What two versions of a shader hold and cost, by kind of instruction, by loop and by source line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::columns::table;
use crate::compare::shader::lines::{LineChange, LinePair, mnemonic};
use crate::compare::shader::run_code::ListedInstruction;
use crate::named_enum::named_enum;
use crate::units;

named_enum! {
    /// What the instructions are tallied by.
    TallyBy {
        /// The whole shader, in one row.
        Shader = "shader",
        /// Their `category`.
        Kind = "kind",
        /// The innermost loop that they lie in.
        Loop = "loop",
        /// Their source line.
        Line = "line",
        /// The two mnemonics of those that only changed width. The others have no row.
        Width = "width",
    }
}

table! {
    /// Two versions of a shader, tallied. By `by`, then the largest change first. The rows by `kind`, by `loop` and by
    /// `line` each add up to the `shader`; code without loops or line tables has none by those.
    TallyRow in "compare_tally" {
        /// What it is tallied by.
        by: TallyBy,
        /// A category; a loop's header, with the base's first if it moved; a file and line; or two mnemonics.
        key: Arc<str>,
        /// Its instructions in the base's code. With instruction timing, only those that ran.
        base_instructions: u64,
        /// The same in the new code.
        new_instructions: u64,
        /// Their executions in the base, per traced wave.
        base_hits: Option<f64>,
        /// The same in the new build.
        new_hits: Option<f64>,
        /// Their `base_spent_cycles`, as in `compare_listings`.
        base_cycles: Option<f64> [Cycles],
        /// Their `new_spent_cycles`.
        new_cycles: Option<f64> [Cycles],
        /// `new_cycles - base_cycles`.
        lost_cycles: Option<f64> [Cycles],
    }
}

impl TallyRow {
    /// The headings of what [`describe`](Self::describe) gives.
    pub const HEADINGS: [&str; 4] = ["instructions", "runs per wave", "clocks per wave", "lost"];

    /// Its instructions and, with instruction timing, its executions, clocks and clocks lost, in words.
    pub fn describe(&self) -> Vec<String> {
        let both = |base: f64, new: f64| {
            let [base, new] = [base, new].map(units::mean_count);
            if base == new { base } else { format!("{base} → {new}") }
        };
        let mut cells = vec![both(self.base_instructions as f64, self.new_instructions as f64)];
        cells.extend(self.base_hits.zip(self.new_hits).map(|(base, new)| both(base, new)));
        cells.extend(self.base_cycles.zip(self.new_cycles).map(|(base, new)| both(base, new)));
        cells.extend(
            self.lost_cycles
                .map(|lost| format!("{}{}", if lost >= 0.5 { "+" } else { "" }, units::count(lost.round() as i64))),
        );
        cells
    }
}

#[derive(Clone, Copy, Default)]
struct InstructionSums {
    instructions: u64,
    hits: f64,
    cycles: f64,
}

impl InstructionSums {
    fn add(&mut self, line: &ListedInstruction) {
        self.instructions += 1;
        if let Some(cost) = line.cost {
            self.hits += cost.hits;
            self.cycles += cost.spent_cycles;
        }
    }
}

/// The sums of the base and of the new code.
#[derive(Default)]
struct TallySums(BTreeMap<(TallyBy, Arc<str>), [InstructionSums; 2]>);

impl TallySums {
    fn add(&mut self, by: TallyBy, key: impl Into<Arc<str>>, side: usize, line: &ListedInstruction) {
        self.0.entry((by, key.into())).or_default()[side].add(line);
    }
}

pub(super) fn tally(pairs: &[LinePair], is_timed: bool) -> Vec<TallyRow> {
    let loops = loop_names(pairs);
    let has_loops = loops.iter().any(|names| !names.is_empty());
    let has_sources = pairs.iter().flat_map(|pair| [pair.base, pair.new]).flatten().any(|line| line.source.is_some());
    let mut sums = TallySums::default();
    for pair in pairs {
        let widths = pair.base.zip(pair.new).filter(|_| pair.change() == LineChange::Width);
        for (side, line) in [pair.base, pair.new].into_iter().enumerate() {
            let Some(line) = line else { continue };
            sums.add(TallyBy::Shader, "all", side, line);
            sums.add(TallyBy::Kind, line.category.map_or("unknown", |category| category.name()), side, line);
            if has_loops {
                let name = line.loop_header.map_or("outside loops", |header| &loops[side][&header]);
                sums.add(TallyBy::Loop, name, side, line);
            }
            if has_sources {
                sums.add(TallyBy::Line, line.source.as_deref().unwrap_or("no source line"), side, line);
            }
            if let Some((base, new)) = widths {
                sums.add(TallyBy::Width, format!("{} → {}", mnemonic(&base.text), mnemonic(&new.text)), side, line);
            }
        }
    }
    let if_timed = |value: f64| is_timed.then_some(value);
    let row = |((by, key), [base, new]): (_, [InstructionSums; 2])| TallyRow {
        by,
        key,
        base_instructions: base.instructions,
        new_instructions: new.instructions,
        base_hits: if_timed(base.hits),
        new_hits: if_timed(new.hits),
        base_cycles: if_timed(base.cycles),
        new_cycles: if_timed(new.cycles),
        lost_cycles: if_timed(new.cycles - base.cycles),
    };
    let mut rows: Vec<_> = sums.0.into_iter().map(row).collect();
    rows.sort_by_key(|row| {
        let moved_cycles = row.lost_cycles.map(|lost| lost.abs() as u64);
        (row.by, Reverse((moved_cycles, row.base_instructions.abs_diff(row.new_instructions))))
    });
    rows
}

/// For each side, the name of the loop at each header. Loops that share the most instructions are one.
fn loop_names(pairs: &[LinePair]) -> [HashMap<u32, String>; 2] {
    let mut shared: BTreeMap<(u32, u32), usize> = BTreeMap::new();
    let mut headers = [HashSet::new(), HashSet::new()];
    for pair in pairs {
        let [base, new] = [pair.base, pair.new].map(|line| line?.loop_header);
        headers[0].extend(base);
        headers[1].extend(new);
        if let Some(both) = base.zip(new) {
            *shared.entry(both).or_default() += 1;
        }
    }
    let mut shared: Vec<_> = shared.into_iter().collect();
    shared.sort_by_key(|&(_, count)| Reverse(count));
    let mut names = [HashMap::new(), HashMap::new()];
    for ((base, new), _) in shared {
        if !names[0].contains_key(&base) && !names[1].contains_key(&new) {
            let name =
                if base == new { format!("loop at {new:#x}") } else { format!("loop at {base:#x} → {new:#x}") };
            names[0].insert(base, name.clone());
            names[1].insert(new, name);
        }
    }
    for ((names, headers), fate) in names.iter_mut().zip(headers).zip(["removed", "new"]) {
        for header in headers {
            names.entry(header).or_insert_with(|| format!("{fate} loop at {header:#x}"));
        }
    }
    names
}
