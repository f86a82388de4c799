// The changes that each tell something of their own, with their intervals and causes.

import { button, div, element } from "#dom";
import * as format from "#format";

/** @import { Changes } from "#compare/changes" */
/** @import { Child } from "#dom" */

const HEADS = [["Verdict", "figure"], ["Time", "figure"], ["Change", "figure"], ["95 % interval", "wide"], ["Cause"]];

/**
 * @typedef {object} Entry
 * @property {Changes} changes
 * @property {number} row
 * @property {string} name
 * @property {string} place What stands under the name.
 * @property {Child[]} cause
 * @property {() => void} open
 */

/** `subject` heads the names. @type {(subject: string, entries: Entry[]) => HTMLElement} */
export function ranking(subject, entries) {
  const plot = intervalPlot(entries);
  /** @type {(kind: string, main: Child, note?: string | null) => HTMLElement} */
  const cell = (kind, main, note) => element("td", { class: kind }, main, note && div("faint", note));
  const body = entries.map((entry) => {
    const { changes, row } = entry;
    const needed = changes.number("runs_needed", row);
    const p = changes.shown("p_value", row);
    const times = `${changes.time("base", row) ?? "none"} → ${changes.time("new", row) ?? "none"}`;
    return element(
      "tr",
      { "data-row": row },
      cell("subject", button(entry.name, entry.open, { class: "link" }), entry.place),
      cell("figure", changes.verdict(row), needed ? `needs ${format.counted(needed, "run")}` : p && `p ${p}`),
      cell("figure", changes.lostText(row), times),
      cell("figure", changes.shown("change", row), changes.interval(row)),
      cell("figure wide", plot(entry)),
      element("td", { class: "cause" }, ...entry.cause),
    );
  });
  const head = element(
    "tr",
    {},
    ...[[subject], ...HEADS].map(([name, kind = ""]) => element("th", { scope: "col", class: kind }, name)),
  );
  return div("card changes", element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}

/** Draws a change and its interval against zero, on one scale for all. @type {(entries: Entry[]) => (entry: Entry) => Child} */
function intervalPlot(entries) {
  /** @param {Entry} entry */
  const valuesOf = ({ changes, row }) =>
    ["change_low", "change", "change_high"].map((name) => changes.number(name, row));
  const values = entries.flatMap(valuesOf).map((value) => value ?? 0);
  const least = Math.min(-0.02, ...values);
  const most = Math.max(0.02, ...values);
  /** @param {number} value */
  const at = (value) => 4 + (92 * (value - least)) / (most - least);
  return (entry) => {
    const { changes, row } = entry;
    const [low, change, high] = valuesOf(entry);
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
