//! What to ask of a table.

use crate::error::{Error, ErrorKind};
use crate::units;

/// Filters and options for [`Capture::table`](crate::Capture::table). The default asks for the whole table.
///
/// ```
/// let query = rgp_analyze::Query::default().region("Frame/Post*").from_ns(1_000_000);
/// assert_eq!(query, rgp_analyze::Query::default().set("region", "Frame/Post*")?.set("from", "1ms")?);
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    pub(crate) region: Option<String>,
    pub(crate) from_ns: Option<i64>,
    pub(crate) to_ns: Option<i64>,
    pub(crate) event: Option<u32>,
    pub(crate) kernel: Option<String>,
    pub(crate) frame: Option<u64>,
    pub(crate) queue: Option<String>,
    pub(crate) pipeline: Option<String>,
    /// See [`in_ticks`](Self::in_ticks).
    pub(crate) wants_ticks: bool,
    /// The options of particular tables, by name, as text.
    options: std::collections::BTreeMap<String, String>,
}

/// An option that a table takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableOption {
    /// Its name, which is also the command's flag and Python's keyword.
    pub name: &'static str,
    /// What it takes.
    pub takes: Takes,
    /// What it does.
    pub help: &'static str,
}

/// The values of a [`TableOption`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Takes {
    /// `true` or `false`.
    Flag,
    /// A whole number from 0.
    Number,
    /// A time such as `1.5ms`, or nanoseconds.
    Time,
    /// A pattern with `*` and `?`.
    Pattern,
    /// A hash in hexadecimal, or its first digits.
    Hash,
    /// One of these words.
    Choice(&'static [&'static str]),
}

impl TableOption {
    pub(crate) const fn new(name: &'static str, takes: Takes, help: &'static str) -> Self {
        Self { name, takes, help }
    }

    /// The filters, which every table takes.
    pub const FILTERS: &'static [Self] = &[
        Self::new(
            "region",
            Takes::Pattern,
            "Only work inside a label whose path or name matches, such as 'Frame/Post*'",
        ),
        Self::new("from", Takes::Time, "Only what lasts until this time or later, such as 1.5ms"),
        Self::new("to", Takes::Time, "Only what has begun by this time"),
        Self::new("event", Takes::Number, "Only this event"),
        Self::new(
            "kernel",
            Takes::Pattern,
            "Only work that ran a kernel or shader whose name matches, such as '*gemm*'",
        ),
        Self::new("frame", Takes::Number, "Only this frame, counting presents from 0"),
        Self::new("queue", Takes::Pattern, "Only work on a hardware queue whose name or kind matches, such as compute"),
        Self::new("pipeline", Takes::Hash, "Only work of the pipeline with this hash, or its first digits"),
    ];
}

impl Query {
    /// Only work inside a label whose path or own name matches `pattern`, in any letter case.
    /// `*` stands for any text and `?` for any character.
    pub fn region(self, pattern: impl Into<String>) -> Self {
        Self { region: Some(pattern.into()), ..self }
    }

    /// Only what lasts until this time or later.
    pub fn from_ns(self, ns: i64) -> Self {
        Self { from_ns: Some(ns), ..self }
    }

    /// Only what has begun by this time.
    pub fn to_ns(self, ns: i64) -> Self {
        Self { to_ns: Some(ns), ..self }
    }

    /// Only this event.
    pub fn event(self, event: u32) -> Self {
        Self { event: Some(event), ..self }
    }

    /// Only work that ran a kernel or shader whose name matches `pattern`: its whole name, its short one or its symbol.
    /// Patterns are as for [`region`](Self::region).
    pub fn kernel(self, pattern: impl Into<String>) -> Self {
        Self { kernel: Some(pattern.into()), ..self }
    }

    /// Only this frame, as the column `frame` of `events` counts them.
    pub fn frame(self, frame: u64) -> Self {
        Self { frame: Some(frame), ..self }
    }

    /// Only work on a hardware queue whose name matches `pattern`, such as `compute 1.0`, or whose kind does: `graphics`
    /// or `compute`. Patterns are as for [`region`](Self::region).
    pub fn queue(self, pattern: impl Into<String>) -> Self {
        Self { queue: Some(pattern.into()), ..self }
    }

    /// Only work of the pipeline with this [`Hash`](crate::Hash), or of those whose hash begins with these hexadecimal digits.
    pub fn pipeline(self, hash: impl ToString) -> Self {
        Self { pipeline: Some(hash.to_string()), ..self }
    }

    /// Sets a filter or one of a table's [`options`](crate::tables::TableInfo::options) by name, as in
    /// `set("by", "region")`. Whether the table takes the option is checked when it is asked for.
    pub fn set(mut self, option: &str, value: impl ToString) -> Result<Self, Error> {
        let value = value.to_string();
        Ok(match option {
            "region" => self.region(value),
            "kernel" => self.kernel(value),
            "queue" => self.queue(value.trim()),
            "pipeline" => self.pipeline(value),
            "frame" => self.frame(value.trim().parse().map_err(|_| refuse(option, &value, "a whole number from 0"))?),
            "from" => self.from_ns(units::parse_duration(&value)?),
            "to" => self.to_ns(units::parse_duration(&value)?),
            "event" => self.event(value.trim().parse().map_err(|_| refuse(option, &value, "a whole number from 0"))?),
            _ => {
                self.options.insert(option.into(), value.trim().to_lowercase());
                self
            }
        })
    }

    /// Whether any filter is set.
    pub fn is_filtered(&self) -> bool {
        self.region.is_some() || self.from_ns.is_some() || self.to_ns.is_some() || self.chooses_events()
    }

    /// Whether a filter other than those of labels and times is set.
    pub(crate) fn chooses_events(&self) -> bool {
        self.event.is_some()
            || self.kernel.is_some()
            || self.frame.is_some()
            || self.queue.is_some()
            || self.pipeline.is_some()
    }

    /// The value of a table's option, in lower case.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// The options that are set, with their values.
    pub(crate) fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Only the filters, to ask of another table.
    pub(crate) fn filters(&self) -> Self {
        Self { options: Default::default(), ..self.clone() }
    }

    /// Asks for the ticks of the time line in place of nanoseconds, so that a capture without a clock has times too.
    /// Whoever asks must not pass them on under a name that says nanoseconds.
    pub(crate) fn in_ticks(&self) -> Self {
        Self { wants_ticks: true, ..self.clone() }
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.option(name) == Some("true")
    }

    pub(crate) fn number(&self, name: &str) -> Option<u64> {
        self.option(name)?.parse().ok()
    }

    /// Refuses options that `table` does not take, and values that they do not.
    pub(crate) fn check(&self, table: &str, options: &[TableOption]) -> Result<(), Error> {
        if self.from_ns.zip(self.to_ns).is_some_and(|(from, to)| from > to) {
            return Err(Error::new(
                ErrorKind::Usage,
                table,
                "the time window ends before it begins; swap `from` and `to`",
            ));
        }
        for (name, value) in &self.options {
            let Some(option) = options.iter().find(|option| option.name == name) else {
                let known: Vec<_> = options.iter().chain(TableOption::FILTERS).map(|option| option.name).collect();
                return Err(Error::new(
                    ErrorKind::Usage,
                    table,
                    format!("there is no option `{name}`; choose from {}", known.join(", ")),
                ));
            };
            match option.takes {
                Takes::Flag if value.parse::<bool>().is_err() => return Err(refuse(name, value, "true or false")),
                Takes::Number if value.parse::<u64>().is_err() => {
                    return Err(refuse(name, value, "a whole number from 0"));
                }
                Takes::Choice(words) if !words.contains(&value.as_str()) => {
                    return Err(refuse(name, value, &words.join(" or ")));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn refuse(option: &str, value: &str, wanted: &str) -> Error {
    Error::new(ErrorKind::Usage, option, format!("`{value}` will not do; give {wanted}"))
}

/// The first digits of a hash, as [`Query::pipeline`] takes them.
pub(crate) struct HashPrefix {
    value: u64,
    digits: u32,
}

impl HashPrefix {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase();
        let digits = lower.strip_prefix("0x").unwrap_or(&lower);
        let is_hash = digits.len() <= 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        match u64::from_str_radix(digits, 16) {
            Ok(value) if is_hash => Ok(Self { value, digits: digits.len() as u32 }),
            _ => Err(refuse(
                "pipeline",
                text,
                "a hash as `pipelines` lists it, or its first digits; `kernel` takes a name",
            )),
        }
    }

    /// Other tools print a whole hash without its leading zeros.
    pub(crate) fn matches(&self, hash: u64) -> bool {
        hash >> (64 - 4 * self.digits) == self.value || hash == self.value
    }
}

/// A pattern of [`Query::region`].
pub(crate) struct RegionPattern(wildmatch::WildMatch);

impl RegionPattern {
    pub(crate) fn new(pattern: &str) -> Self {
        Self(wildmatch::WildMatch::new_case_insensitive(pattern))
    }

    /// Whether this very label matches.
    pub(crate) fn matches(&self, path: &str, name: &str) -> bool {
        self.0.matches(path) || self.0.matches(name)
    }
}
