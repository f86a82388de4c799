//! `rgp reference`, which is also `docs/tables.md`.

use rgp_analyze::budget::Check;
use rgp_analyze::compare::{Change, ChangePart, CounterChange, LastingChange, ListingLine, SeriesPoint, TallyRow};
use rgp_analyze::{Column, Row, TableOption, Takes, Type, tables};

const INTRODUCTION: &str = "\
# Tables

`rgp reference` prints this page from the columns' declarations.

Each table is a subcommand of `rgp`, and a method of `Capture` in Rust and in Python.

- `*_ns` is nanoseconds on one time line, whose zero is the start of the trace. `*_cycles` is shader clocks.
- What the capture does not say is null. Any column can be.
- A `share` is a fraction from 0 to 1. A hash is `0x` and 16 digits.
- An `enum` is one of a few words, and a `name` is text that is stored once. Both are Arrow dictionaries.
- Several captures give one table, with a first column `capture`.
- Later releases may add columns, words and tables. Those here keep their names and meanings.

Every table takes these filters. They choose rows, and do not cut an event's times to the window.
";

pub(super) fn markdown() -> String {
    let mut text = format!("{INTRODUCTION}\n{}", options(TableOption::FILTERS));
    for info in tables::all() {
        text += &section(info.name, info.about, info.columns);
        if !info.options.is_empty() {
            text += &format!("\n{}", options(info.options));
        }
    }
    text + "\n# Tables of several captures\n\n`compare`, `trend` and `check` give these.\n"
        + &[
            of::<Change>(),
            of::<ChangePart>(),
            of::<CounterChange>(),
            of::<TallyRow>(),
            of::<ListingLine>(),
            of::<LastingChange>(),
            of::<SeriesPoint>(),
            of::<Check>(),
        ]
        .concat()
}

fn of<R: Row>() -> String {
    section(R::TABLE, R::ABOUT, R::COLUMNS)
}

fn section(name: &str, about: &str, columns: &[Column]) -> String {
    let row = |column: &Column| {
        let words = if let Type::Enum(words) = column.kind() {
            format!(" One of `{}`.", words.join("`, `"))
        } else {
            String::new()
        };
        let unit = column.unit().map_or("", |unit| unit.name());
        format!("| `{}` | {} | {unit} | {}{words} |\n", column.name(), column.kind().name(), column.description())
    };
    format!(
        "\n## `{name}`\n\n{about}\n\n| Column | Type | Unit | Meaning |\n|---|---|---|---|\n{}",
        columns.iter().map(row).collect::<String>()
    )
}

fn options(options: &[TableOption]) -> String {
    let row = |option: &TableOption| {
        let words =
            if let Takes::Choice(words) = option.takes { format!(": `{}`", words.join("`, `")) } else { String::new() };
        format!("| `--{}`{words} | {} |\n", option.name, option.help)
    };
    format!("| Option | Effect |\n|---|---|\n{}", options.iter().map(row).collect::<String>())
}
