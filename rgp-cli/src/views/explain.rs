//! Findings as paragraphs.

use console::Style;
use rgp_analyze::tables::{Finding, Rule};
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::{Screen, printable};

const INDENT: usize = 3;
const ABOUT_STAKES: &str =
    "\"Up to\" is the most that removing the cause could save. Findings overlap, so they do not add up.";

pub(super) fn render(request: &Request) -> Result<Option<String>, Error> {
    let (findings, screen) = (request.table.clone().rows::<Finding>()?.to_vec(), request.screen);
    let mut paragraphs: Vec<_> = findings.iter().map(|finding| paragraph(finding, screen)).collect();
    if findings.iter().any(|finding| stake(finding).is_some()) {
        paragraphs.push(painted(screen, Style::new().dim(), ABOUT_STAKES, 0));
    }
    Ok(Some(paragraphs.join("\n")))
}

fn paragraph(finding: &Finding, screen: Screen) -> String {
    let heading = if finding.share.is_some() { Style::new().bold() } else { Style::new().yellow().bold() };
    let events = finding.event.map(|event| match finding.events {
        Some(count @ 2..) => format!("event {event} and {} more", units::count(count - 1)),
        _ => format!("event {event}"),
    });
    let region = finding.region.as_deref().map(String::from);
    let place: Vec<_> =
        [stake(finding), events, region, Some(finding.rule.to_string())].into_iter().flatten().collect();
    [
        painted(screen, heading, &finding.title, INDENT).replacen(
            &" ".repeat(INDENT),
            &format!("{}. ", finding.rank),
            1,
        ),
        painted(screen, Style::new().cyan(), &place.join(" · "), INDENT),
        painted(screen, Style::new(), &finding.evidence, INDENT),
        painted(screen, Style::new(), &format!("Try: {}", finding.advice), INDENT),
    ]
    .concat()
}

/// A hotspot has no cause to remove, and its title has its share.
fn stake(finding: &Finding) -> Option<String> {
    let share = units::percent(finding.share.filter(|_| finding.rule != Rule::Hotspot)?);
    Some(finding.at_stake_ns.map_or(format!("up to {share}"), |ns| format!("up to {} ({share})", units::duration(ns))))
}

fn painted(screen: Screen, style: Style, text: &str, indent: usize) -> String {
    // No-break spaces keep a quoted command on one line, so that it can be copied.
    let tie = |(index, part): (usize, &str)| if index % 2 == 1 { part.replace(' ', "\u{a0}") } else { part.into() };
    let tied: Vec<_> = printable(text).split('`').enumerate().map(tie).collect();
    screen.paint(style, screen.wrap(&tied.join("`"), indent).replace('\u{a0}', " ").trim_end()) + "\n"
}
