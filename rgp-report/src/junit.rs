//! JUnit XML, which CI systems show as tests, and a comparison as that.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use rgp_analyze::compare::{Change, Level, SuiteComparison, Verdict};

use crate::plain_text::printable;

pub(crate) struct TestCase {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) ns: i64,
    /// `failure` or `skipped`, if it did not pass.
    pub(crate) mark: Option<&'static str>,
    pub(crate) message: String,
}

/// Writes a comparison as JUnit XML. The first test is the job's own result, which `fails` gives; then each region and
/// pipeline of each benchmark is a test. Events are left out unless slower: their numbers shift from build to build, and CI systems
/// follow a test by its name.
pub fn write_suite_junit(suite: &SuiteComparison, fails: bool, out: &mut dyn Write) -> io::Result<()> {
    let overall = TestCase {
        class: "rgp.compare".into(),
        name: "no regression".into(),
        ns: 0,
        mark: fails.then_some("failure"),
        message: suite.headline(),
    };
    let mut cases = vec![overall];
    for benchmark in suite.unmatched() {
        let class = format!("rgp.{}.capture", benchmark.name);
        cases.push(TestCase {
            class,
            name: "capture".into(),
            ns: 0,
            mark: Some("skipped"),
            message: benchmark.message(),
        });
    }
    for benchmark in suite.benchmarks() {
        let prefix = benchmark.name.as_ref().map_or("rgp".into(), |name| format!("rgp.{name}"));
        let rows = benchmark.comparison.rows().iter();
        cases.extend(
            rows.filter(|row| row.level != Level::Event || row.verdict == Verdict::Slower)
                .map(|row| case(&prefix, row)),
        );
    }
    write_cases("rgp compare", &cases, &suite.warnings(), out)
}

pub(crate) fn write_cases(name: &str, cases: &[TestCase], warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    let warnings: Vec<_> = warnings.iter().map(|warning| text(warning)).collect();
    let count = |mark| cases.iter().filter(|case| case.mark == Some(mark)).count().to_string();
    let tests = cases.len().to_string();
    let failures = count("failure");
    let skipped = count("skipped");
    let totals = [("name", name), ("tests", &tests), ("failures", &failures), ("errors", "0")];

    let mut out = io::BufWriter::new(out);
    let mut xml = Writer::new_with_indent(&mut out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals).with_attribute(("skipped", &*skipped));
        suite.write_inner_content(|xml| {
            for case in cases {
                write_case(case, xml)?;
            }

            xml.create_element("system-err").write_text_content(BytesText::new(&warnings.join("\n"))).map(drop)
        })?;
        Ok(())
    })?;
    writeln!(out)?;
    out.flush()
}

fn case(prefix: &str, row: Change) -> TestCase {
    let [base, new] = row.times().describe().map(|time| time.unwrap_or("none".into()));
    let change = row.change.map(|change| format!(" ({:+.1} %)", change * 100.0)).unwrap_or_default();
    let cause = row.cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    TestCase {
        class: format!("{prefix}.{}", row.level),
        name: row.key.to_string(),
        ns: row.new_ns.unwrap_or(0),
        mark: match row.verdict {
            Verdict::Slower => Some("failure"),
            Verdict::Unsure => Some("skipped"),
            _ => None,
        },
        message: format!("{}, {base} → {new}{change}{cause}", row.verdict),
    }
}

fn write_case(case: &TestCase, xml: &mut Writer<impl Write>) -> io::Result<()> {
    let name = text(&case.name);
    let seconds = format!("{:.9}", case.ns as f64 / 1e9);
    let message = text(&case.message);
    let class = text(&case.class);
    let attributes = [("classname", &*class), ("name", &name), ("time", &seconds)];
    xml.create_element("testcase").with_attributes(attributes).write_inner_content(|xml| {
        let element = xml.create_element(case.mark.unwrap_or("system-out"));
        element
            .with_attributes(case.mark.map(|_| ("message", &*message)))
            .write_text_content(BytesText::new(&message))
            .map(drop)
    })?;
    Ok(())
}

/// XML 1.0 has no way to write control characters, or these two.
fn text(text: &str) -> String {
    printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
