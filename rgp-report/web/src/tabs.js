// Tables behind tabs, with one search box.

import { button, div, element, fill, prose, span } from "#dom";
import * as format from "#format";
import { Grid } from "#grid";

/** @import { Frame, Thing } from "#frame" */
/** @import { GridOptions } from "#grid" */
/** @import { Table } from "#table" */

/** `chosen` gives the row to mark, or -1. @typedef {GridOptions & {table: Table, chosen?: () => number}} Tab */

export class Tabs {
  #panel = element("div", { role: "tabpanel" });
  #search = element("input", { type: "search", placeholder: "Search", "aria-label": "Search the table" });
  #count = element("output", { class: "faint" });
  /** @type {Map<Tab, Grid>} */
  #grids = new Map();

  /** @param {Tab[]} tabs */
  constructor(tabs) {
    this.tabs = tabs;
    this.current = tabs[0];
    this.buttons = tabs.map((tab) => {
      const made = button(tab.label, () => this.#open(tab), { role: "tab" });
      made.append(" ", span("faint", format.number(tab.rows?.length ?? tab.table.length)));
      return made;
    });
    const list = element("div", { role: "tablist" }, ...this.buttons);
    list.addEventListener("keydown", ({ key }) => {
      const move = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
      const next = this.buttons.at((tabs.indexOf(this.current) + move) % tabs.length);
      if (move === 0) return;
      next?.focus();
      next?.click();
    });
    this.#search.addEventListener("input", () => this.#filter());
    this.element = div("card tabs", div("toolbar", list, div("controls", this.#count, this.#search)), this.#panel);
    this.#open(tabs[0]);
  }

  /** Marks what is selected elsewhere. */
  mark() {
    if (this.current.chosen) this.#grids.get(this.current)?.choose(this.current.chosen());
  }

  /** @param {Tab} tab */
  #open(tab) {
    this.current = tab;
    this.buttons.forEach((each, index) => {
      each.ariaSelected = String(this.tabs[index] === tab);
      each.tabIndex = this.tabs[index] === tab ? 0 : -1;
    });
    const grid = this.#grids.get(tab) ?? new Grid(tab.table, tab);
    this.#grids.set(tab, grid);
    const isEmpty = grid.all.length === 0;
    const notes = isEmpty && !tab.table.notes.length ? ["there are none"] : tab.table.notes;
    const said = notes.map((note) =>
      element("p", { class: isEmpty ? "empty" : "help" }, ...prose(format.sentence(note))),
    );
    fill(this.#panel, !isEmpty && grid.element, ...said);
    this.#filter();
    this.mark();
  }

  #filter() {
    const grid = this.#grids.get(this.current);
    if (!grid) return;
    grid.search(this.#search.value);
    const isSearching = this.#search.value.trim() !== "";
    this.#count.value = isSearching ? `${format.number(grid.shown.length)} of ${format.number(grid.all.length)}` : "";
  }
}

/** A frame's tables, linked to its selection. @type {(frame: Frame, showTimeline: () => void) => HTMLElement} */
export function frameTables(frame, showTimeline) {
  const { tables } = frame;
  /** @type {(name: string, options: Omit<GridOptions, "label">) => Tab} */
  const tab = (name, options) => {
    const table = tables[name];
    /** @type {(row: number) => Thing} */
    const thingAt = (row) =>
      name === "barriers" ? { table: "events", row: table.number("event", row) ?? 0 } : { table: name, row };
    const chosen = () => {
      const { selected } = frame;
      if (name === "barriers" && selected?.table === "events") return table.where("event", selected.row)[0] ?? -1;
      return selected?.table === name ? selected.row : -1;
    };
    /** @type {GridOptions["onPick"]} */
    const onPick = (row, isOpened) => {
      frame.select(thingAt(row), isOpened ? "zoom" : "reveal");
      if (isOpened) showTimeline();
    };
    return { label: name[0].toUpperCase() + name.slice(1), table, onPick, chosen, ...options };
  };
  const costs = ["attributed_ns", "duration_ns", "start_ns", "occupancy", "waves"];
  const tabs = new Tabs([
    tab("events", { first: ["event", "title", "kind", "region", ...costs], bar: "attributed_ns" }),
    tab("regions", { first: ["region", ...costs], hidden: ["name", "depth"], bar: "attributed_ns" }),
    tab("pipelines", { first: ["name", "pipeline", "attributed_ns"], bar: "attributed_ns" }),
    tab("barriers", { first: ["event", "reason", "region", "exposed_ns"], bar: "exposed_ns" }),
    { label: "Shaders", table: tables.shaders },
    { label: "Diagnostics", table: tables.diagnostics, widths: { message: 160 } },
  ]);
  frame.onSelect(() => tabs.mark());
  return tabs.element;
}
