//! Which instructions of two versions of a shader are the same.

use std::sync::Arc;

use crate::columns::table;
use crate::compare::run_profile::digest;
use crate::compare::shader::run_code::ListedInstruction;
use crate::compare::subsequence::{KeyedIndex, common_subsequence};
use crate::named_enum::named_enum;

named_enum! {
    /// What became of an instruction.
    LineChange {
        /// Its text is the same.
        Same = "same",
        /// It has other operands.
        Operands = "operands",
        /// It is the same operation on wider or narrower data.
        Width = "width",
        /// Only the new code has it.
        Added = "added",
        /// Only the base's has it.
        Removed = "removed",
    }
}

table! {
    /// The instructions of two versions of a shader, in order. Those in the same place share a row if they have one
    /// mnemonic, or differ only in width.
    ListingLine in "compare_listings" {
        /// Its offset in the base's code; null if only the new code has it.
        base_offset: Option<u32> [Address],
        /// Its text there.
        base_text: Option<Arc<str>>,
        /// Its executions there, per traced wave.
        base_hits: Option<f64>,
        /// The clocks from its issue to the wave's next, per traced wave.
        base_cycles: Option<f64> [Cycles],
        /// Its offset in the new code; null if only the base's has it.
        new_offset: Option<u32> [Address],
        /// Its text there.
        new_text: Option<Arc<str>>,
        /// Its executions there, per traced wave.
        new_hits: Option<f64>,
        /// The clocks from its issue to the wave's next, per traced wave.
        new_cycles: Option<f64> [Cycles],
        /// What became of it.
        difference: LineChange,
        /// Its `idle_cycles` and `latency_cycles` in the base, per traced wave. These charge a stall to the instruction
        /// that stalled, and not to the one before.
        base_spent_cycles: Option<f64> [Cycles],
        /// The same in the new build.
        new_spent_cycles: Option<f64> [Cycles],
        /// Its file's name and its line in the base, if the code object has line tables.
        base_source: Option<Arc<str>>,
        /// The same in the new code.
        new_source: Option<Arc<str>>,
    }
}

/// An instruction on one side, or on both.
#[derive(Clone, Copy)]
pub(super) struct LinePair<'a> {
    pub(super) base: Option<&'a ListedInstruction>,
    pub(super) new: Option<&'a ListedInstruction>,
}

impl LinePair<'_> {
    pub(super) fn change(self) -> LineChange {
        match (self.base, self.new) {
            (None, _) => LineChange::Added,
            (_, None) => LineChange::Removed,
            (Some(base), Some(new)) if base.text == new.text => LineChange::Same,
            (Some(base), Some(new)) if mnemonic(&base.text) == mnemonic(&new.text) => LineChange::Operands,
            _ => LineChange::Width,
        }
    }

    pub(super) fn to_row(self) -> ListingLine {
        let [base_cost, new_cost] = [self.base, self.new].map(|line| line?.cost);
        ListingLine {
            base_offset: self.base.map(|line| line.offset),
            base_text: self.base.map(|line| line.text.clone()),
            base_hits: base_cost.map(|cost| cost.hits),
            base_cycles: base_cost.map(|cost| cost.interval_cycles),
            new_offset: self.new.map(|line| line.offset),
            new_text: self.new.map(|line| line.text.clone()),
            new_hits: new_cost.map(|cost| cost.hits),
            new_cycles: new_cost.map(|cost| cost.interval_cycles),
            difference: self.change(),
            base_spent_cycles: base_cost.map(|cost| cost.spent_cycles),
            new_spent_cycles: new_cost.map(|cost| cost.spent_cycles),
            base_source: self.base.and_then(|line| line.source.clone()),
            new_source: self.new.and_then(|line| line.source.clone()),
        }
    }
}

/// The instruction's name, without that of its encoding.
pub(super) fn mnemonic(text: &str) -> &str {
    let name = text.split_whitespace().next().unwrap_or_default();
    name.strip_suffix("_e32").or(name.strip_suffix("_e64")).unwrap_or(name)
}

/// A mnemonic without the width of its data: `global_load_dword` and `global_load_dwordx2` are one operation, and so
/// are `ds_read_b32` and `ds_read2_b64`, or `v_add_f32` and `v_add_f16`.
fn operation(mnemonic: &str) -> String {
    const WIDTHS: [&str; 11] =
        ["dword", "byte", "ubyte", "sbyte", "short", "ushort", "sshort", "x", "xy", "xyz", "xyzw"];
    const ACCESSES: [&str; 4] = ["read", "write", "load", "store"];
    let mut words = Vec::new();
    let mut is_access = false;
    for word in mnemonic.split('_') {
        let stem = word.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
        let is_typed = stem.len() < word.len() && ["b", "u", "i", "f", "bf"].contains(&stem);
        if ACCESSES.contains(&stem) {
            is_access = true;
            words.push(stem);
        } else if is_access && (is_typed || WIDTHS.contains(&word) || ["dwordx", "d", ""].contains(&stem)) {
            // Such as `b64`, `dwordx4`, `d16` and `2addr`.
        } else {
            words.push(if is_typed { stem } else { word });
        }
    }
    words.join("_")
}

/// Both listings in order. Lines are paired by mnemonic, since a change renames most registers; and then, in the gaps
/// that this leaves, by operation.
pub(super) fn pair_lines<'a>(base: &'a [ListedInstruction], new: &'a [ListedInstruction]) -> Vec<LinePair<'a>> {
    let mut pairs = Vec::new();
    let by_operation = |base, new, pairs: &mut Vec<LinePair<'a>>| {
        interleave(base, new, |text| digest(operation(mnemonic(text))), pairs, &leave_unpaired);
    };
    interleave(base, new, |text| digest(mnemonic(text)), &mut pairs, &by_operation);
    pairs
}

/// Adds the lines that `key` pairs, and has `fill_gap` add those between them.
fn interleave<'a>(
    base: &'a [ListedInstruction],
    new: &'a [ListedInstruction],
    key: fn(&str) -> u64,
    pairs: &mut Vec<LinePair<'a>>,
    fill_gap: &impl Fn(&'a [ListedInstruction], &'a [ListedInstruction], &mut Vec<LinePair<'a>>),
) {
    let keys = |lines: &[ListedInstruction]| -> Vec<KeyedIndex> {
        lines.iter().map(|line| key(&line.text)).enumerate().collect()
    };
    let mut next_base = 0;
    let mut next_new = 0;
    for (in_base, in_new) in common_subsequence(&keys(base), &keys(new)) {
        fill_gap(&base[next_base..in_base], &new[next_new..in_new], pairs);
        pairs.push(LinePair { base: Some(&base[in_base]), new: Some(&new[in_new]) });
        next_base = in_base + 1;
        next_new = in_new + 1;
    }
    fill_gap(&base[next_base..], &new[next_new..], pairs);
}

fn leave_unpaired<'a>(base: &'a [ListedInstruction], new: &'a [ListedInstruction], pairs: &mut Vec<LinePair<'a>>) {
    pairs.extend(base.iter().map(|line| LinePair { base: Some(line), new: None }));
    pairs.extend(new.iter().map(|line| LinePair { base: None, new: Some(line) }));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(base: &[&str], new: &[&str]) -> Vec<&'static str> {
        let line = |text: &&str| ListedInstruction {
            offset: 0,
            text: (*text).into(),
            category: None,
            loop_header: None,
            source: None,
            cost: None,
        };
        let [base, new] = [base, new].map(|texts| texts.iter().map(line).collect::<Vec<_>>());
        pair_lines(&base, &new).into_iter().map(|pair| pair.change().name()).collect()
    }

    #[test]
    fn instructions_that_only_changed_width_are_paired() {
        for (base, new) in [
            ("global_load_dword v0, v[2:3], off", "global_load_dwordx2 v[0:1], v[2:3], off"),
            ("buffer_store_b32", "buffer_store_b128"),
            ("global_load_u8", "global_load_b32"),
            ("buffer_load_ubyte", "buffer_load_dwordx4"),
            ("buffer_load_format_x", "buffer_load_format_xyzw"),
            ("ds_read_b32", "ds_read2_b64"),
            ("ds_load_b32", "ds_load_2addr_b32"),
            ("s_load_dwordx2", "s_load_dwordx16"),
            ("v_add_f32_e32", "v_add_f16_e64"),
        ] {
            assert_eq!(changes(&[base], &[new]), ["width"], "{base}");
        }
        for (base, new) in
            [("global_load_b32", "global_store_b32"), ("v_add_f32", "v_add_u32"), ("v_add3_u32", "v_add_u32")]
        {
            assert_eq!(changes(&[base], &[new]), ["removed", "added"], "{base}");
        }
    }

    #[test]
    fn the_same_mnemonic_goes_before_another_width() {
        let new = ["global_load_b128 v[4:7]", "global_load_b32 v1", "s_endpgm"];
        assert_eq!(changes(&["global_load_b32 v0", "s_endpgm"], &new), ["added", "operands", "same"]);
    }
}
