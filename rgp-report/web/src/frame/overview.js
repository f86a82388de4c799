// The top of the page: what the capture is, what is wrong with it, its totals and its findings.

import { button, div, element, prose, section, span } from "#dom";
import * as format from "#format";
import { ledgerOfEvents } from "#frame/ledger";
import { eventThing } from "#frame/model";
import { empty, notice, remark, tile, tiles } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { Frame } from "#frame/model" */

const FIRST_FINDINGS = 3;
/** The rules whose findings the notice tells. */
const CAVEAT_RULES = ["incomplete", "approximate"];

/** @param {Frame} frame */
export function machineOf({ tables: { summary, events } }) {
  const engines = summary.number("traced_engines", 0);
  const clock = summary.shown("shader_clock_hz");
  const files = events.words("capture").length;
  return format.dotted(
    summary.shown("gpu"),
    summary.shown("target") ?? summary.shown("gfx"),
    engines !== null && `${format.counted(engines, "engine")} traced`,
    clock && `${clock} measured`,
    ...["api", "producer", "driver"].map((name) => summary.shown(name)),
    summary.get("container", 0) === "intel-measure" && "INTEL_MEASURE log: times only, no waves",
    files > 1 && `a run with work in ${format.number(files)} files`,
  );
}

/** Why the numbers cannot be taken as they stand, if anything. @type {(frame: Frame) => Child} */
export function caveats({ tables: { summary, events, warnings } }) {
  /** @param {number} row */
  const messageOf = (row) => {
    const code = warnings.text("code", row) ?? "";
    if (code === "no_clock") return "the capture has no clock, so this page counts time in shader clocks";
    return warnings.text("message", row) ?? format.spaced(code);
  };
  const approximate = events.where("approximate", true).length;
  const some = `the waves of ${format.number(approximate)} of ${format.counted(events.length, "event")}`;
  if (summary.get("complete", 0) === false) {
    // That warning is written for a capture that is otherwise whole.
    const messages = warnings
      .rows()
      .filter((row) => warnings.get("code", row) !== "approximate_attribution")
      .map(messageOf);
    if (approximate > 0) messages.push(`${some} may be another's. Those that lost none are marked ≈`);
    const marks = events.where("complete", false).length > 0 ? " Rows marked ! may have lost waves." : "";
    return notice(
      `This capture is incomplete: work is missing, so its totals cannot be trusted.${marks}`,
      messages,
      true,
    );
  }
  const messages = warnings.rows().map(messageOf);
  if (approximate > 0) return notice(`This capture is approximate: ${some}, marked ≈, may be another's.`, messages);
  return messages.length > 0 && notice("This capture has warnings.", messages);
}

/** @param {Frame} frame */
export function totals(frame) {
  const { summary, events } = frame.tables;
  /** @type {(name: string, column: string, note: string | false) => Child} */
  const total = (name, column, note) => {
    const value = summary.number(column, 0);
    const text =
      value !== null && column.endsWith("_ns") ? format.durationIn(frame.unit, value) : summary.shown(column);
    return tile(name, text, note || "", summary.column(column)?.description);
  };
  /** @type {(column: string, noun: string) => string | false} */
  const count = (column, noun) => !!summary.get(column, 0) && format.counted(summary.number(column, 0) ?? 0, noun);
  /** @type {(column: string, words: string) => string | false} */
  const amount = (column, words) => !!summary.get(column, 0) && `${summary.shown(column)} ${words}`;
  const [busy, length, period] = ["busy_ns", "span_ns", "frame_ns"].map((name) => summary.number(name, 0));
  const bound = summary.text("bound", 0)?.replace(/^[cg]pu$/, (word) => word.toUpperCase());
  const rate = frame.unit === "ns" && !!period && `${format.number(1e9 / period)} fps`;
  const ledger = ledgerOfEvents(frame);
  return div(
    "totals",
    tiles(
      total("Frame", "frame_ns", format.dotted(rate, bound && `${bound}-bound`)),
      total(
        "Busy",
        "busy_ns",
        !!busy && !!length && `${format.percent(busy / length)} of ${format.durationIn(frame.unit, length)}`,
      ),
      total("Idle", "idle_ns", amount("idle_barrier_ns", "in barriers") || amount("idle_submit_ns", "between submits")),
      total("Occupancy", "occupancy", "while busy"),
      total("Waves", "waves", amount("wave_slots", "fit at once")),
      tile(
        "Events",
        format.number(events.length),
        format.dotted(count("draws", "draw"), count("dispatches", "dispatch")),
      ),
    ),
    ledger && div("card whole-ledger", span("faint", "Wave slots"), ledger),
    ...(ledger ? frame.tables.ledger.notes.map(remark) : []),
  );
}

/** The findings of `explain`, but for those that the notice above them tells. @type {(frame: Frame) => Child} */
export function findings(frame) {
  const { explain, events } = frame.tables;
  const rows = explain.rows().filter((row) => !CAVEAT_RULES.includes(explain.text("rule", row) ?? ""));
  if (rows.length === 0)
    return events.length > 0 && section("Findings", empty(explain.notes[0] ?? "nothing stands out"));
  /** @param {number[]} some */
  const list = (some) => element("ol", { class: "findings" }, ...some.map((row) => findingCard(frame, row)));
  const rest = rows.splice(FIRST_FINDINGS);
  const more = element(
    "details",
    { class: "more" },
    element("summary", {}, format.counted(rest.length, "more finding")),
  );
  // A large frame can have thousands.
  more.addEventListener("toggle", () => more.append(list(rest)), { once: true });
  return section("Findings", list(rows), rest.length > 0 && more);
}

/** @type {(frame: Frame, row: number) => HTMLElement} */
function findingCard(frame, row) {
  const { explain } = frame.tables;
  const event = explain.number("event", row);
  const time = explain.number("at_stake_ns", row);
  const stake = format.dotted(time !== null && format.durationIn(frame.unit, time), explain.shown("share", row));
  const about = { class: "stake", tabindex: 0, title: explain.column("at_stake_ns")?.description ?? "" };
  /** @type {(name: string, attributes?: Record<string, string>) => Child} */
  const paragraph = (name, attributes = {}) => {
    const text = explain.text(name, row);
    return text && element("p", attributes, ...prose(text));
  };
  // A redacted page has no sentences, since they name things.
  const title = explain.text("title", row) ?? format.capital(format.spaced(explain.text("rule", row) ?? ""));
  return element(
    "li",
    { class: "card" },
    div(
      "top",
      stake ? element("span", about, `up to ${stake}`) : span("stake", "caveat"),
      event !== null && button(`Show event ${event}`, () => frame.open(eventThing(event)), { class: "link" }),
    ),
    element("h3", {}, ...prose(title)),
    paragraph("evidence"),
    paragraph("advice", { class: "faint" }),
  );
}
