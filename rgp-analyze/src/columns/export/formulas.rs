//! Keeping a spreadsheet from running text as a formula.

use std::borrow::Cow;

/// Spreadsheets in Japanese and Chinese take the full-width forms too.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
/// A spreadsheet that splits at semicolons or tabs does not see our quotes, so a cell can begin after any of these.
const CELL_BREAKS: [char; 4] = [';', '\t', '\n', '\r'];

/// `text` with an apostrophe wherever a spreadsheet would begin a formula. All CSV is written this way.
///
/// ```
/// assert_eq!(rgp_analyze::without_formulas("=1+1"), "'=1+1");
/// assert_eq!(rgp_analyze::without_formulas("a-b"), "a-b");
/// ```
pub fn without_formulas(text: &str) -> Cow<'_, str> {
    let begins_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA_STARTS);
    if !begins_formula && !text.contains(CELL_BREAKS) {
        return text.into();
    }
    let mut safe = String::from(if begins_formula { "'" } else { "" });
    for (index, cell) in text.split_inclusive(CELL_BREAKS).enumerate() {
        if index > 0 && cell.trim_start_matches('"').starts_with(FORMULA_STARTS) {
            safe.push('\'');
        }
        safe += cell;
    }
    safe.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_begin_a_formula_gets_an_apostrophe() {
        for text in ["=A1", "+1+1", "-2+3", "@SUM(A1)", "  =A1", "＝A1", "\tx"] {
            assert_eq!(without_formulas(text), format!("'{text}"));
        }
        assert_eq!(without_formulas("a;=A1\n@b\t\"+c"), "a;'=A1\n'@b\t'\"+c");
        for text in ["", "Frame/Post-FX", "a = b", "it is cut; --strict refuses it", "0x1f"] {
            assert_eq!(without_formulas(text), text);
        }
    }
}
