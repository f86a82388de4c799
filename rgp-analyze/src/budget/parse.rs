//! From TOML to rules. Whatever is not understood is refused, since a limit that is passed over guards nothing.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::budget::messages::{did_you_mean, error_at};
use crate::budget::quantity;
use crate::budget::rule::{BudgetRule, Limit, LimitKind, PatternKind, RowPattern, TotalScope};
use crate::budget::section::{self, BudgetSection};
use crate::columns::{Column, Type};
use crate::error::{Error, ErrorKind};
use crate::named_enum::NamedEnum;

/// The format that this release writes, and the newest that it reads.
pub(super) const VERSION: i64 = 1;
const SKIP_NULL: &str = "skip_null";
const PER: &str = "per";

type TomlNode<'a> = Spanned<DeValue<'a>>;

/// The rules of a budget, in the order of its lines.
pub(super) fn rules(name: &str, text: &str) -> Result<Vec<BudgetRule>, Error> {
    let parser = BudgetParser { name, text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let document = DeTable::parse(text).map_err(|error| parser.syntax_error(&error))?.into_inner();
    let (versions, sections): (Vec<_>, Vec<_>) = entries(&document).partition(|(key, ..)| is(key, "version"));
    parser.check_version(versions.first().map(|&(.., node)| node))?;
    let mut rules = Vec::new();
    for (heading, at, node) in sections {
        let section =
            BudgetSection::ALL.iter().find(|section| is(heading, section.heading) || is(heading, section.table));
        let section = section.or(is(heading, "frames").then_some(&BudgetSection::FRAME));
        let section =
            section.ok_or_else(|| parser.unknown(at, heading, BudgetSection::ALL.iter().map(|one| one.heading)))?;
        for node in node.get_ref().as_array().map_or(std::slice::from_ref(node), |nodes| nodes) {
            rules.push(parser.rule(section, node)?);
        }
    }
    if rules.is_empty() {
        let message = r#"it has no limits; add one such as `frame.busy_ns.max = "12ms"`, or start with --init"#;
        return Err(Error::new(ErrorKind::Usage, name, message));
    }
    rules.sort_by_key(|rule| rule.line);
    Ok(rules)
}

fn is(typed: &str, key: &str) -> bool {
    typed.trim().eq_ignore_ascii_case(key)
}

/// Each key with its place in the text and its value, in the order of the text.
fn entries<'a, 'i>(table: &'a DeTable<'i>) -> impl Iterator<Item = (&'a str, usize, &'a TomlNode<'i>)> {
    let mut entries: Vec<_> = table.iter().map(|(key, node)| (&**key.get_ref(), key.span().start, node)).collect();
    entries.sort_by_key(|&(_, at, _)| at);
    entries.into_iter()
}

struct BudgetParser<'a> {
    name: &'a str,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl BudgetParser<'_> {
    fn line(&self, at: usize) -> u32 {
        self.line_ends.partition_point(|&end| end < at) as u32 + 1
    }

    fn error(&self, at: usize, message: impl AsRef<str>) -> Error {
        error_at(self.name, self.line(at), message)
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let at = error.span().map_or(0, |span| span.start);
        let line = self.text.lines().nth(self.line(at) as usize - 1).unwrap_or_default();
        let advice = if line.contains(['“', '”', '‘', '’', '\u{a0}']) {
            "; use plain quotes and spaces"
        } else if line.contains('\r') {
            "; end lines with LF or CR LF"
        } else if line.trim_start().starts_with('[') {
            "; a section that comes twice needs two brackets, as in [[regions]]"
        } else if line.contains('=') {
            r#"; patterns and values with units need quotes, as in max = "12ms""#
        } else {
            ""
        };
        let shown: String = line.trim().chars().take(60).collect();
        self.error(at, format!("`{shown}` is not TOML: {}{advice}", error.message().trim_end()))
    }

    fn unknown<'k>(&self, at: usize, key: &str, known: impl Iterator<Item = &'k str> + Clone) -> Error {
        let advice = did_you_mean(key, known.clone());
        let advice = advice.unwrap_or_else(|| format!("choose from {}", known.collect::<Vec<_>>().join(", ")));
        self.error(at, format!("the key `{key}` is unknown here; {advice}"))
    }

    fn check_version(&self, node: Option<&TomlNode>) -> Result<(), Error> {
        let Some(node) = node else {
            let message = format!("it does not state its format; put `version = {VERSION}` above the first section");
            return Err(Error::new(ErrorKind::Usage, self.name, message));
        };
        let stated = node.get_ref().as_integer().map(|version| version.as_str()).or(node.get_ref().as_str());
        match stated.and_then(|version| version.parse().ok()) {
            Some(1..=VERSION) => Ok(()),
            Some(newer @ 1..) => {
                let message = format!("it has format {newer}, and this release reads up to {VERSION}; update rgp");
                Err(Error::new(ErrorKind::Unsupported, self.name, message))
            }
            _ => Err(self.error(node.span().start, format!("there is no such format; write `version = {VERSION}`"))),
        }
    }

    fn rule(&self, section: &'static BudgetSection, node: &TomlNode) -> Result<BudgetRule, Error> {
        let at = node.span().start;
        let heading = section.heading;
        let table = node.get_ref().as_table();
        let table = table.ok_or_else(|| self.error(at, format!("`{heading}` is a section; write [[{heading}]]")))?;
        let mut rule = BudgetRule::new(self.line(at), section, Vec::new());
        for (key, at, node) in entries(table) {
            if is(key, PER) {
                rule.scope = self.scope(section, at, node)?;
                continue;
            }
            let column = section.columns().find(|column| is(key, column.name()));
            let column = column.ok_or_else(|| self.unknown_column(section, at, key))?;
            match column.kind() {
                Type::Enum(_) | Type::Name | Type::Text => rule.patterns.extend(self.patterns(column, at, node)?),
                _ => rule.limits.extend(self.limits(section, column, at, node)?),
            }
        }
        if rule.limits.is_empty() {
            return Err(self.error(at, format!("this `{heading}` section has no limits; add one, or remove it")));
        }
        Ok(rule)
    }

    fn unknown_column(&self, section: &BudgetSection, at: usize, key: &str) -> Error {
        if !section.is_frame() && ["count", "forbid", "forbidden"].iter().any(|word| is(key, word)) {
            let advice = "write `rows.max = 40` to count the rows that match, or `rows.max = 0` to forbid them";
            return self.error(at, format!("the key `{key}` is unknown here; {advice}"));
        }
        self.unknown(at, key, section.columns().map(Column::name))
    }

    fn scope(&self, section: &BudgetSection, at: usize, node: &TomlNode) -> Result<TotalScope, Error> {
        let heading = section.heading;
        if section.is_frame() {
            return Err(self.error(at, "in `frame`, `max` limits each frame and `max_total` the run; remove `per`"));
        }
        match node.get_ref().as_str() {
            Some(word) if is(word, "run") => Ok(TotalScope::Run),
            Some(word) if is(word, "frame") && section.event_column().is_some() => Ok(TotalScope::Frame),
            Some(word) if is(word, "frame") => {
                Err(self
                    .error(at, format!("a row of `{heading}` is about all frames; remove `per`, or limit `events`")))
            }
            _ => Err(self.error(at, r#"write per = "frame" or per = "run""#)),
        }
    }

    fn patterns(&self, column: &'static Column, at: usize, node: &TomlNode) -> Result<Vec<RowPattern>, Error> {
        let name = column.name();
        let misuse = || {
            let forms = format!(r#"{name} = "pattern*", {name}.exactly = "text" or {name}.except = ["a", "b*"]"#);
            self.error(at, format!("`{name}` is text, and chooses rows; write {forms}"))
        };
        let pattern = |kind, at, node: &TomlNode| {
            let items = node.get_ref().as_array().map_or(std::slice::from_ref(node), |items| items);
            let texts: Option<Vec<_>> = items.iter().map(|item| item.get_ref().as_str().map(String::from)).collect();
            let texts = texts.filter(|texts| !texts.is_empty()).ok_or_else(misuse)?;
            Ok(RowPattern::new(self.line(at), column, kind, texts))
        };
        let Some(table) = node.get_ref().as_table().filter(|table| !table.is_empty()) else {
            return Ok(vec![pattern(PatternKind::Like, at, node)?]);
        };
        let kinds = [("like", PatternKind::Like), ("exactly", PatternKind::Exactly), ("except", PatternKind::Except)];
        let of_entry = |(key, at, node)| {
            let (_, kind) = kinds.into_iter().find(|(word, _)| is(key, word)).ok_or_else(misuse)?;
            pattern(kind, at, node)
        };
        entries(table).map(of_entry).collect()
    }

    fn limits(
        &self,
        section: &BudgetSection,
        column: &'static Column,
        at: usize,
        node: &TomlNode,
    ) -> Result<Vec<Limit>, Error> {
        let name = column.name();
        let limit = |at, bound: LimitKind, node: &TomlNode| {
            // The total of a boolean is a number of rows.
            let written_as = if column.kind() == Type::Bool && bound.is_total() { &section::ROWS } else { column };
            let value = quantity::read(node.get_ref(), written_as).map_err(|advice| {
                let typed = self.text.get(node.span()).unwrap_or_default();
                self.error(at, format!("{typed} is no limit for `{name}`; {advice}"))
            })?;
            Ok::<_, Error>(Limit { line: self.line(at), column, bound, value, skips_null: false })
        };
        let no_bound = || self.error(at, format!("`{name}` needs a bound; write {name}.max = … or {name}.min = …"));
        let DeValue::Table(table) = node.get_ref() else {
            if column.kind() != Type::Bool {
                return Err(no_bound());
            }
            // `true` asks for at least 1, and `false` for at most 0.
            let bound = if node.get_ref().as_bool() == Some(true) { LimitKind::Min } else { LimitKind::Max };
            return Ok(vec![limit(at, bound, node)?]);
        };
        let mut limits = Vec::new();
        let mut skips_null = false;
        for (key, at, node) in entries(table) {
            match LimitKind::VALUES.iter().find(|bound| is(key, bound.name())) {
                Some(bound) if bound.is_total() && !section.adds_up(column) => {
                    return Err(self.error(at, format!("`{name}` does not add up over rows; use max or min")));
                }
                Some(&bound) => limits.push(limit(at, bound, node)?),
                None if is(key, SKIP_NULL) => {
                    let truth = node.get_ref().as_bool();
                    skips_null = truth.ok_or_else(|| self.error(at, format!("`{SKIP_NULL}` is true or false")))?;
                }
                None => return Err(self.unknown(at, key, LimitKind::WORDS.iter().copied().chain([SKIP_NULL]))),
            }
        }
        let stated = |bound| limits.iter().find(|limit| limit.bound == bound).map(|limit| limit.value);
        for (lower, upper) in [(LimitKind::Min, LimitKind::Max), (LimitKind::MinTotal, LimitKind::MaxTotal)] {
            if stated(lower).zip(stated(upper)).is_some_and(|(lower, upper)| lower > upper) {
                return Err(self.error(at, format!("the {lower} of `{name}` is above its {upper}; swap them")));
            }
        }
        for limit in &mut limits {
            limit.skips_null = skips_null;
        }
        if limits.is_empty() { Err(no_bound()) } else { Ok(limits) }
    }
}
