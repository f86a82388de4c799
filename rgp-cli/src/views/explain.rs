//! Findings as paragraphs.

use console::Style;
use rgp_analyze::tables::{Finding, Rule};
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::grid::{Strip, or_dash, side_by_side};
use crate::terminal::{Screen, printable};

const INDENT: usize = 3;
/// Caveats do not count. Of the findings after these, so many get a line each.
const MAX_IN_FULL: usize = 10;
const MAX_LESSER: usize = 15;
const ABOUT_STAKES: &str =
    "\"Up to\" is the most that removing the cause could save. Findings overlap, so they do not add up.";

pub(super) fn render(request: &Request) -> Result<Option<String>, Error> {
    let findings = request.table.clone().rows::<Finding>()?.to_vec();
    let screen = request.screen;
    let caveats = findings.iter().filter(|finding| finding.share.is_none()).count();
    let (in_full, lesser) = findings.split_at(findings.len().min(caveats + MAX_IN_FULL));
    let mut paragraphs: Vec<_> = in_full.iter().map(|finding| paragraph(finding, screen)).collect();
    if !lesser.is_empty() {
        paragraphs.push(list(lesser, screen));
    }
    if findings.iter().any(|finding| stake(finding).is_some()) {
        paragraphs.push(painted(screen, Style::new().dim(), ABOUT_STAKES, 0));
    }
    Ok(Some(paragraphs.join("\n")))
}

fn list(lesser: &[Finding], screen: Screen) -> String {
    let shown = &lesser[..lesser.len().min(MAX_LESSER)];
    let stake = |finding: &Finding| finding.at_stake_ns.map(units::duration).or(finding.share.map(units::percent));
    let strips = [
        Strip::numbers("up to", shown.iter().map(stake).map(or_dash)),
        Strip::numbers("event", shown.iter().map(|finding| or_dash(finding.event.map(|event| event.to_string())))),
        Strip::text("lesser findings", shown.iter().map(|finding| &finding.title)),
    ];
    let more = match (lesser.len() - shown.len()) as u64 {
        0 => String::new(),
        more => format!("And {} more. ", units::count(more)),
    };
    let footer = format!("{more}--event N or --format json gives them in full.");
    side_by_side(&strips, screen) + &painted(screen, Style::new().dim(), &footer, 0)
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
