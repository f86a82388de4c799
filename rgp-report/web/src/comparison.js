// Two builds as `src/page/comparison.rs` describes them: the answer, the changes ranked, and both frames.

import { details } from "#details";
import { button, div, element, prose, section, span } from "#dom";
import * as format from "#format";
import { dotted, header, machineOf, notice, shown, tile } from "#overview";
import { Table } from "#table";
import { Tabs } from "#tabs";
import { timelines } from "#timeline";

/** @import { Child } from "#dom" */
/** @import { Frame, Thing } from "#frame" */
/** @import { TableData } from "#table" */

/**
 * @typedef {object} ComparisonData
 * @property {string} headline
 * @property {boolean} hasRegression
 * @property {boolean} mayHaveRegression
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {number[]} captures How many each median run has.
 * @property {TableData} changes
 * @property {TableData} counters
 */

const SIDES = ["base", "new"];
const SIDE_NAMES = ["Base", "New"];
/** The row of the whole capture. */
const WHOLE = 0;
const MOST_RANKED = 12;
/** @type {Record<string, string>} */
const SIGNS = { slower: "▲", faster: "▼", same: "=", unsure: "?", added: "+", removed: "−" };

/** @type {(data: ComparisonData, frames: Frame[]) => Child[]} */
export function comparisonReport(data, frames) {
  const changes = new Table(data.changes);
  /** @param {Frame} frame */
  const captionOf = (frame) => {
    const side = frames.indexOf(frame);
    const about = dotted(
      frame.name,
      (changes.number(`${SIDES[side]}_runs`, WHOLE) ?? 0) > 1 && "the median run",
      data.captures[side] > 1 && `one of its ${data.captures[side]} captures`,
      `busy ${shown(frame.tables.summary, "busy_ns") ?? format.UNKNOWN}`,
      !frame.hasCapture && "no occupancy, as only its tables were kept",
    );
    return div("caption", element("b", {}, SIDE_NAMES[side]), " ", span("faint", about));
  };
  const pair = div("pair", ...frames.map((frame, side) => details(frame, SIDE_NAMES[side])));
  const timeline = section("Time lines", timelines(frames, captionOf), pair);
  /** @type {(row: number, isOpened: boolean) => void} */
  const pick = (row, isOpened) => {
    frames.forEach((frame, side) => {
      frame.select(thingOf(changes, row, SIDES[side], frame, data.captures[side] === 1), "reveal");
    });
    if (isOpened) timeline.scrollIntoView({ block: "start" });
  };
  const isSettled = changes.get("verdict", WHOLE) !== "unsure" && !data.mayHaveRegression;
  const tone = data.hasRegression ? "error" : isSettled ? "good" : "";
  return [
    header(`${frames[0].name} → ${frames[1].name}`, [...new Set(frames.map(machineOf))].join(" → ")),
    element("div", { class: `caveat headline ${tone}`, role: "status" }, element("b", {}, data.headline)),
    data.warnings.length > 0 && notice("There is reason to doubt this.", data.warnings),
    totals(changes),
    section(
      "Changes",
      ranking(changes, pick),
      ...data.notes.map((note) => element("p", { class: "help" }, ...prose(note))),
    ),
    timeline,
    section("Tables", tables(changes, new Table(data.counters), pick)),
  ];
}

/** @type {(changes: Table, row: number) => string} */
function intervalOf(changes, row) {
  const low = shown(changes, "change_low", row);
  return low ? `${low} to ${shown(changes, "change_high", row)}` : "";
}

/** @type {(changes: Table, row: number) => string} */
function lostOf(changes, row) {
  const lost = changes.number("lost_ns", row) ?? 0;
  return `${lost < 0 ? "−" : "+"}${format.duration(Math.abs(lost))}`;
}

/** @type {(changes: Table, row: number) => HTMLElement} */
function verdictOf(changes, row) {
  const verdict = changes.text("verdict", row) ?? "";
  return span(`verdict ${verdict}`, `${SIGNS[verdict] ?? ""} ${verdict}`);
}

/** @param {Table} changes */
function totals(changes) {
  const sides = SIDES.map((side, index) => {
    const runs = changes.number(`${side}_runs`, WHOLE) ?? 0;
    return tile(
      SIDE_NAMES[index],
      shown(changes, `${side}_ns`),
      runs > 1 ? `busy, the median of ${runs} runs` : "busy, in one run",
    );
  });
  const interval = intervalOf(changes, WHOLE);
  return element(
    "dl",
    { class: "tiles", "aria-label": "Summary" },
    ...sides,
    tile("Change", shown(changes, "change"), interval ? `95 % interval: ${interval}` : "no interval without repeats"),
    tile("The whole", changes.text("verdict", WHOLE), lostOf(changes, WHOLE)),
  );
}

/** The rows that each tell something of their own, by time lost. @type {(changes: Table, pick: (row: number, isOpened: boolean) => void) => Child} */
function ranking(changes, pick) {
  const all = changes.where("highlight", true).filter((row) => row !== WHOLE);
  if (all.length === 0) return element("p", { class: "empty" }, changes.text("cause", WHOLE) ?? "Nothing stands out.");
  const size = (/** @type {number} */ row) => Math.abs(changes.number("lost_ns", row) ?? 0);
  const largest = new Set(all.toSorted((a, b) => size(b) - size(a)).slice(0, MOST_RANKED));
  const rows = all.filter((row) => largest.has(row));
  const plot = intervalPlot(changes, rows);
  /** @type {(kind: string, main: Child, note?: string | null) => HTMLElement} */
  const cell = (kind, main, note) => element("td", { class: kind }, main, note && div("faint", note));
  const body = rows.map((row) => {
    const time = (/** @type {string} */ side) => shown(changes, `${side}_ns`, row) ?? "none";
    const [needed, p] = [changes.number("runs_needed", row), shown(changes, "p_value", row)];
    const place = dotted(
      changes.text("level", row),
      changes.text("region", row),
      !!changes.get("approximate", row) && "approximate",
    );
    return element(
      "tr",
      { "data-row": row },
      cell(
        "subject",
        button(changes.text("key", row) ?? "", () => pick(row, true), { class: "link" }),
        place,
      ),
      cell("figure", verdictOf(changes, row), needed ? `needs ${needed} runs` : p && `p ${p}`),
      cell("figure", lostOf(changes, row), `${time("base")} → ${time("new")}`),
      cell("figure", shown(changes, "change", row), intervalOf(changes, row)),
      cell("figure", plot(row)),
      cell("", changes.text("cause", row)),
    );
  });
  const heads = [
    ["What"],
    ...["Verdict", "Time", "Change"].map((name) => [name, "figure"]),
    ["95 % interval"],
    ["Cause"],
  ];
  const head = element(
    "tr",
    {},
    ...heads.map(([name, kind = ""]) => element("th", { scope: "col", class: kind }, name)),
  );
  const rest = all.length - rows.length;
  return div(
    "card changes",
    element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)),
    rest > 0 && element("p", { class: "help" }, `The tables below have ${format.counted(rest, "smaller change")} too.`),
  );
}

/** Draws a change and its interval against zero, on one scale for all `rows`. @type {(changes: Table, rows: number[]) => (row: number) => Child} */
function intervalPlot(changes, rows) {
  /** @param {number} row */
  const valuesOf = (row) => ["change_low", "change", "change_high"].map((name) => changes.number(name, row));
  const values = rows.flatMap(valuesOf).map((value) => value ?? 0);
  const [least, most] = [Math.min(-0.02, ...values), Math.max(0.02, ...values)];
  /** @param {number} value */
  const at = (value) => 4 + (92 * (value - least)) / (most - least);
  return (row) => {
    const [low, change, high] = valuesOf(row);
    return element(
      "div",
      { class: `interval ${changes.text("verdict", row)}`, style: `--zero: ${at(0)}%`, "aria-hidden": "true" },
      low !== null &&
        high !== null &&
        element("i", { class: "whisker", style: `left: ${at(low)}%; right: ${100 - at(high)}%` }),
      change !== null && element("i", { class: "point", style: `left: ${at(change)}%` }),
    );
  };
}

/** @type {(changes: Table, counters: Table, onPick: (row: number, isOpened: boolean) => void) => HTMLElement} */
function tables(changes, counters, onPick) {
  const ofLevels = ["Regions", "Pipelines", "Events"].map((label) => ({
    label,
    table: changes,
    rows: changes.where("level", label.slice(0, -1).toLowerCase()),
    first: [
      "key",
      "verdict",
      "lost_ns",
      "base_ns",
      "new_ns",
      "change",
      "change_low",
      "change_high",
      "p_value",
      "cause",
    ],
    hidden: ["level", "highlight"],
    cells: { verdict: verdictOf.bind(null, changes), lost_ns: lostOf.bind(null, changes) },
    widths: { verdict: 11 },
    onPick,
  }));
  const filled = ofLevels.filter(({ rows }) => rows.length > 0);
  return new Tabs([...filled, { label: "Counters", table: counters, hidden: ["level"] }]).element;
}

/** What a row stands for in one frame; for a label that is pushed many times, the costliest. @type {(changes: Table, row: number, side: string, frame: Frame, isWholeRun: boolean) => Thing | null} */
function thingOf(changes, row, side, { tables: { events, regions, pipelines } }, isWholeRun) {
  const [level, key, hash] = ["level", "key", `${side}_pipeline`].map((name) => changes.text(name, row));
  if (changes.get(`${side}_runs`, row) === 0) return null;
  if (level === "event") {
    // The number is from the side's first run, so it is trusted only where this run agrees.
    const event = changes.number(`${side}_event`, row);
    return event !== null && isWholeRun && event < events.length && events.get("pipeline", event) === hash
      ? { table: "events", row: event }
      : null;
  }
  if (level === "pipeline") {
    const ofHash = pipelines.where("pipeline", hash);
    const found = ofHash.length === 1 ? ofHash[0] : ofHash.find((at) => pipelines.get("name", at) === key);
    return found === undefined ? null : { table: "pipelines", row: found };
  }
  const pattern = new RegExp(`^${key?.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replaceAll("#", "(?:#|\\d+)")}$`);
  const cost = (/** @type {number} */ at) => regions.number("attributed_ns", at) ?? 0;
  const [found] = regions
    .rows()
    .filter((at) => pattern.test(regions.text("region", at) ?? ""))
    .sort((a, b) => cost(b) - cost(a));
  return found === undefined ? null : { table: "regions", row: found };
}
