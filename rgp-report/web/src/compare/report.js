// Two builds as `src/page/comparison.rs` describes them: the answer, the changes ranked, and both frames.

import { Changes, WHOLE } from "#compare/changes";
import { SIDES } from "#compare/matching";
import { doubts, headline } from "#compare/notices";
import { ranking } from "#compare/ranking";
import { shaderSection } from "#compare/shaders";
import { Sides } from "#compare/sides";
import { div, element, section } from "#dom";
import * as format from "#format";
import { machineOf } from "#frame/overview";
import { Table } from "#table";
import { Tabs } from "#tabs";
import { empty, header, remark, tile, tiles } from "#widgets";

/** @import { Answer } from "#compare/notices" */
/** @import { ShadersData } from "#compare/shaders" */
/** @import { Child } from "#dom" */
/** @import { TimeUnit } from "#format" */
/** @import { FrameData } from "#frame/model" */
/** @import { TableData } from "#table" */

/**
 * @typedef {object} ComparisonDetails
 * @property {string[]} names Of the median run of each side.
 * @property {TimeUnit} unit
 * @property {number} threshold
 * @property {number} leastTime
 * @property {string[]} notes
 * @property {number[]} ranking The highlighted rows of `changes`, in order.
 * @property {TableData} changes
 * @property {TableData} parts
 * @property {TableData} counters
 * @property {FrameData[] | null} [frames] Those runs. Null if they cannot be drawn, and absent late in a suite.
 * @property {ShadersData} [shaders]
 */
/** @typedef {Answer & ComparisonDetails} ComparisonData */

const MAX_RANKED = 12;
const TABLE_COLUMNS = [
  ...["key", "verdict", "lost_ns", "change", "cause"],
  ...["base_ns", "new_ns", "change_low", "change_high", "p_value"],
];

/** @type {(data: ComparisonData) => Child[]} */
export function comparisonReport(data) {
  const { machines, parts } = comparisonView(data, new Changes(data));
  return [header(data.names.join(" → "), machines), ...parts];
}

/** @type {(data: ComparisonData, changes: Changes) => {machines: string, parts: Child[]}} */
export function comparisonView(data, changes) {
  const sides = new Sides(data, changes);
  const parts = [
    headline(data, changes.get("verdict", WHOLE) !== "unsure", changes.criteria()),
    doubts(data),
    totals(changes),
    section("Changes", wholeCause(changes), ...ranked(data, changes, sides), ...data.notes.map(remark)),
    data.shaders && shaderSection(data.shaders),
    ...sides.sections,
    section("Tables", tables(data, changes, sides)),
  ];
  return { machines: [...new Set(sides.frames.map(machineOf))].join(" → "), parts };
}

/** @param {Changes} changes */
function totals(changes) {
  const sides = SIDES.map((side) => {
    const runs = changes.number(`${side}_runs`, WHOLE) ?? 0;
    const note = runs > 1 ? `busy, the median of ${runs} runs` : "busy, in one run";
    return tile(format.capital(side), changes.time(side, WHOLE), note);
  });
  const interval = changes.interval(WHOLE);
  const amount = format.dotted(changes.lostText(WHOLE), changes.whyItDoesNotCount(WHOLE));
  return tiles(
    ...sides,
    tile("Change", changes.shown("change"), interval ? `95 % interval: ${interval}` : "no interval without repeats"),
    tile("The whole", changes.text("verdict", WHOLE), amount),
  );
}

/** @param {Changes} changes */
function wholeCause(changes) {
  const cause = changes.cause(WHOLE);
  return cause.some(Boolean) && div("card whole-cause", element("b", {}, "The whole capture"), div("cause", ...cause));
}

/** @type {(data: ComparisonData, changes: Changes, sides: Sides) => Child[]} */
function ranked(data, changes, sides) {
  const all = data.ranking.filter((row) => row !== WHOLE);
  if (all.length === 0) return [empty("no region, pipeline or event stands out")];
  const entries = all.slice(0, MAX_RANKED).map((row) => ({
    changes,
    row,
    name: changes.shown("key", row) ?? "",
    place: format.dotted(changes.text("level", row), changes.text("region", row), changes.doubt(row)?.name),
    cause: changes.cause(row),
    open: () => sides.pick(row, true),
  }));
  const rest = all.length - MAX_RANKED;
  return [ranking("What", entries), rest > 0 && remark(`the tables below have ${format.counted(rest, "more change")}`)];
}

/** @type {(data: ComparisonData, changes: Changes, sides: Sides) => HTMLElement} */
function tables(data, changes, sides) {
  const ofLevels = ["region", "pipeline", "event"].map((level) => ({
    label: format.capital(`${level}s`),
    table: changes,
    rows: changes.byWeight(changes.where("level", level)),
    first: TABLE_COLUMNS,
    hidden: ["level", "highlight", "depth"],
    cells: { verdict: changes.verdict.bind(changes), [`lost_${changes.unit}`]: changes.lostText.bind(changes) },
    widths: { verdict: 11 },
    onPick: sides.pick.bind(sides),
    chosen: () => sides.chosen ?? -1,
  }));
  const filled = ofLevels.filter(({ rows }) => rows.length > 0);
  const tabs = new Tabs([...filled, { label: "Counters", table: new Table(data.counters), hidden: ["level"] }]);
  sides.addEventListener("choose", () => tabs.mark());
  return tabs.element;
}
