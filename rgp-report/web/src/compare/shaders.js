// The two versions of a shader: a tally of what differs, and the listings side by side.

import * as address from "#address";
import { SIDES } from "#compare/matching";
import { button, div, element, fill, section, span } from "#dom";
import * as format from "#format";
import { Grid } from "#grid";
import { Table } from "#table";
import { empty, meter, part, plainTable, remark } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { TableData } from "#table" */

/** @typedef {{name: string, stage: string, isChanged: boolean, listings: TableData, tally: TableData, notes: string[]}} ShaderData */
/** `notes` say what is left out, and why. @typedef {{all: ShaderData[], notes: string[]}} ShadersData */

const COLUMNS = [
  ...["base_offset", "base_spent_cycles", "base_text", "difference", "new_text", "new_spent_cycles", "new_offset"],
  ...["base_hits", "new_hits", "base_source", "new_source"],
];
/** In characters. Both sides should be on the screen. */
const MAX_TEXT_WIDTH = 46;

/** @type {(data: ShadersData) => Child} */
export function shaderSection({ all, notes }) {
  if (all.length === 0) return notes.length > 0 && section("Shaders", empty(notes[0]));
  const body = div("");
  let chosen = 0;
  /** @param {number} index */
  const show = (index) => {
    chosen = index;
    for (const [place, each] of buttons.entries()) each.ariaPressed = String(place === index);
    fill(body, ...shaderView(all[index]));
    address.changed();
  };
  /** @type {HTMLElement[]} */
  const buttons = all.map(({ name, stage }, index) => button(`${name} (${stage})`, () => show(index)));
  const choices = element("div", { class: "toolbar choices", role: "group", "aria-label": "Shader" }, ...buttons);
  const made = section("Shaders", div("card shaders", choices, body), ...notes.map(remark));
  address.bind("shader", {
    get: () => (chosen ? String(chosen) : ""),
    set: (text) => show(address.readIndex(text, all.length) ?? 0),
    isPlace: true,
    anchor: made,
  });
  show(0);
  return made;
}

/** @type {(shader: ShaderData) => Child[]} */
function shaderView({ name, stage, isChanged, listings, tally, notes }) {
  return [
    element("h3", {}, name, " ", span("faint", `${stage} · ${isChanged ? "its code changed" : "the same code"}`)),
    part("What differs", tallyTable(new Table(tally))),
    part("Listings", listingGrid(new Table(listings)).element),
    ...notes.map(remark),
  ];
}

/** @param {Table} tally */
function tallyTable(tally) {
  /** @type {(name: string, row: number) => string} */
  const both = (name, row) => [...new Set(SIDES.map((side) => tally.shown(`${side}_${name}`, row)))].join(" → ");
  const hasCosts = tally.column("lost_cycles") !== undefined;
  const rows = tally.rows().map((row) => {
    const name = tally.get("by", row) === "shader" ? element("b", {}, "The whole shader") : tally.text("key", row);
    const lost = format.signed("cycles", tally.number("lost_cycles", row) ?? 0);
    return [name, both("instructions", row), ...(hasCosts ? [both("hits", row), both("cycles", row), lost] : [])];
  });
  const costHeads = hasCosts ? ["Executions a wave", "Cycles a wave", "Lost"] : [];
  return plainTable("The tally", ["Kind, loop or line", "Instructions", ...costHeads], rows);
}

/** @param {Table} lines */
function listingGrid(lines) {
  /** @type {(side: string, row: number) => number} */
  const spent = (side, row) => lines.number(`${side}_spent_cycles`, row) ?? 0;
  const most = lines.rows().reduce((most, row) => Math.max(most, spent("base", row), spent("new", row)), 1);
  /** @type {Record<string, (row: number) => Child>} */
  const cells = { difference: (row) => lines.text("difference", row)?.replace("same", "") };
  /** @type {Record<string, number>} */
  const widths = {};
  for (const side of SIDES) {
    /** A side without the line stays blank. @type {(name: string, draw: (row: number) => Child) => void} */
    const addCell = (name, draw) => {
      cells[`${side}_${name}`] = (row) => (lines.get(`${side}_text`, row) === null ? "" : draw(row));
    };
    for (const name of ["offset", "hits", "source"]) addCell(name, (row) => lines.shown(`${side}_${name}`, row) ?? "");
    addCell("text", (row) => span(`line ${side} ${lines.text("difference", row)}`, lines.text(`${side}_text`, row)));
    addCell("spent_cycles", (row) => meter(spent(side, row) / most, format.number(spent(side, row))));
    const longest = lines.words(`${side}_text`).reduce((most, text) => Math.max(most, text.length), 12);
    widths[`${side}_text`] = Math.min(longest, MAX_TEXT_WIDTH);
    widths[`${side}_spent_cycles`] = 17;
  }
  const hidden = ["base_cycles", "new_cycles"];
  const grid = new Grid(lines, { label: "Both listings", first: COLUMNS, hidden, cells, widths });
  /** Without costs, the first line that differs leads. @param {number} row */
  const weight = (row) =>
    Math.abs(spent("new", row) - spent("base", row)) + Number(lines.get("difference", row) !== "same");
  const leading = lines.rows().reduce((best, row) => (weight(row) > weight(best) ? row : best), 0);
  queueMicrotask(() => grid.scrollTo(leading));
  return grid;
}
