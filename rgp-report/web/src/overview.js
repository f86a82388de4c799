// The top of the page: what the capture is, what is wrong with it, its totals and its findings.

import { button, div, element, prose, section, span } from "#dom";
import * as format from "#format";
import { themeButton } from "#palette";

/** @import { Child } from "#dom" */
/** @import { Frame } from "#frame" */
/** @import { Table } from "#table" */

const FIRST_FINDINGS = 3;

/** A cell as text, or null. @type {(table: Table, name: string, row?: number) => string | null} */
export function shown(table, name, row = 0) {
  const [column, value] = [table.columns.get(name), table.get(name, row)];
  return column && value !== null ? format.cell(column, value) : null;
}

/** @type {(...parts: (string | null | false)[]) => string} */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @type {(title: string, subtitle: string) => HTMLElement} */
export function header(title, subtitle) {
  document.title = `${title} · rgp`;
  return element("header", {}, div("", element("h1", {}, title), element("p", {}, subtitle)), themeButton());
}

/** @param {Frame} frame */
export function machineOf({ tables: { summary } }) {
  const [engines, clock] = [summary.number("traced_engines", 0), shown(summary, "shader_clock_hz")];
  return dotted(
    shown(summary, "gpu"),
    shown(summary, "gfx"),
    engines !== null && `${format.counted(engines, "engine")} traced`,
    clock && `${clock} measured`,
    ...["api", "producer", "driver"].map((name) => shown(summary, name)),
    summary.get("container", 0) === "intel-measure" && "INTEL_MEASURE log: times only, no waves",
  );
}

/** @type {(title: string, messages: string[], isError?: boolean) => HTMLElement} */
export function notice(title, messages, isError = false) {
  const items = messages.map((message) => element("li", {}, ...prose(format.sentence(message))));
  const attributes = { class: isError ? "caveat error" : "caveat", role: "alert" };
  return element("div", attributes, element("b", {}, title), element("ul", {}, ...items));
}

/** Why the numbers cannot be taken as they stand, if anything. @type {(frame: Frame) => Child} */
export function caveats({ tables: { summary, events, warnings } }) {
  const messages = warnings.rows().map((row) => warnings.text("message", row) ?? "");
  if (summary.get("complete", 0) === false) {
    const marks = events.where("complete", false).length > 0 ? " Events marked ! may have lost waves." : "";
    return notice(
      `This capture is incomplete: work is missing, so its totals cannot be trusted.${marks}`,
      messages,
      true,
    );
  }
  const count = events.where("approximate", true).length;
  if (count > 0) {
    const some = `${format.number(count)} of ${format.counted(events.length, "event")}`;
    return notice(`This capture is approximate: the waves of ${some}, marked ≈, may be another's.`, messages);
  }
  return messages.length > 0 && notice("This capture has warnings.", messages);
}

/** @type {(name: string, value: string | null, note: string, about?: string) => Child} */
export function tile(name, value, note, about = "") {
  const parts = [element("dt", {}, name), element("dd", {}, value), element("dd", { class: "faint" }, note)];
  return value !== null && element("div", { class: "card", title: about }, ...parts);
}

/** @param {Frame} frame */
export function totals({ tables: { summary, events } }) {
  /** @type {(name: string, column: string, note: string) => Child} */
  const total = (name, column, note) =>
    tile(name, shown(summary, column), note, summary.columns.get(column)?.description);
  /** @type {(column: string, noun: string) => string | false} */
  const count = (column, noun) => !!summary.get(column, 0) && format.counted(summary.number(column, 0) ?? 0, noun);
  /** @type {(column: string, words: string) => string | false} */
  const amount = (column, words) => !!summary.get(column, 0) && `${shown(summary, column)} ${words}`;
  const [busy, length, frame] = ["busy_ns", "span_ns", "frame_ns"].map((name) => summary.number(name, 0));
  const bound = summary.text("bound", 0)?.toUpperCase();
  return element(
    "dl",
    { class: "tiles", "aria-label": "Summary" },
    total("Frame", "frame_ns", dotted(!!frame && `${format.number(1e9 / frame)} fps`, !!bound && `${bound}-bound`)),
    total("Busy", "busy_ns", busy && length ? `${format.percent(busy / length)} of ${format.duration(length)}` : ""),
    total(
      "Idle",
      "idle_ns",
      amount("idle_barrier_ns", "in barriers") || amount("idle_submit_ns", "between submits") || "",
    ),
    total("Occupancy", "occupancy", "while busy"),
    total("Waves", "waves", amount("wave_slots", "fit at once") || ""),
    tile("Events", format.number(events.length), dotted(count("draws", "draw"), count("dispatches", "dispatch"))),
  );
}

/** The findings of `explain`, but for those that the notice above them tells. @type {(frame: Frame, showTimeline: () => void) => Child} */
export function findings(frame, showTimeline) {
  const { explain, events } = frame.tables;
  const rows = explain.rows().filter((row) => !/^(incomplete|approximate)$/.test(explain.text("rule", row) ?? ""));
  const cards = rows.map((row) => {
    const [event, stake] = [explain.number("event", row), shown(explain, "at_stake_ns", row)];
    /** @param {string} name */
    const text = (name) => prose(explain.text(name, row) ?? "");
    const open = () => {
      frame.select({ table: "events", row: event ?? 0 }, "zoom");
      showTimeline();
    };
    const about = { class: "stake", title: explain.columns.get("at_stake_ns")?.description ?? "" };
    return element(
      "li",
      { class: "card" },
      div(
        "top",
        stake
          ? element("span", about, `up to ${dotted(stake, shown(explain, "share", row))}`)
          : span("stake", "caveat"),
        event !== null && button(`Show event ${event}`, open, { class: "link" }),
      ),
      element("h3", {}, ...text("title")),
      element("p", {}, ...text("evidence")),
      element("p", { class: "faint" }, ...text("advice")),
    );
  });
  if (cards.length === 0) {
    const reason = format.sentence(explain.notes[0] ?? "nothing stands out");
    return events.length > 0 && section("Findings", element("p", { class: "empty" }, ...prose(reason)));
  }
  const rest = cards.splice(FIRST_FINDINGS);
  const more = element("summary", {}, format.counted(rest.length, "more finding"));
  return section(
    "Findings",
    element("ol", { class: "findings" }, ...cards),
    rest.length > 0 && element("details", { class: "more" }, more, element("ol", { class: "findings" }, ...rest)),
  );
}
