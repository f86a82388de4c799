// Tables behind tabs, with one search box.

import * as address from "#address";
import { button, div, element, fill, span } from "#dom";
import * as format from "#format";
import { Grid } from "#grid";
import { empty, remark } from "#widgets";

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
    const list = element("div", { role: "tablist", "aria-label": "Tables" }, ...this.buttons);
    list.addEventListener("keydown", ({ key }) => {
      const move = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
      if (move === 0) return;
      const next = this.buttons.at((tabs.indexOf(this.current) + move) % tabs.length);
      next?.focus();
      next?.click();
    });
    this.#search.addEventListener("input", () => this.#filter());
    this.element = div("card tabs", div("toolbar", list, div("controls", this.#count, this.#search)), this.#panel);
    this.#open(tabs[0]);

    address.bind("tab", {
      get: () => (this.current === tabs[0] ? "" : this.current.label.toLowerCase()),
      set: (name) => this.#open(tabs.find(({ label }) => label.toLowerCase() === name) ?? tabs[0]),
      isPlace: true,
      anchor: this.element,
    });
    address.bind("search", {
      get: () => this.#search.value,
      set: (query) => {
        this.#search.value = query;
        this.#filter();
      },
      anchor: this.element,
    });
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
    const { notes } = tab.table;
    this.#panel.ariaLabel = tab.label;
    if (grid.all.length > 0) fill(this.#panel, grid.element, ...notes.map(remark));
    else fill(this.#panel, empty(notes[0] ?? `there are no ${tab.label.toLowerCase()}`));
    this.mark();
    this.#filter();
  }

  #filter() {
    const grid = this.#grids.get(this.current);
    if (!grid) return;
    grid.search(this.#search.value);
    const isSearching = this.#search.value.trim() !== "";
    this.#count.value = isSearching ? `${format.number(grid.shown.length)} of ${format.number(grid.all.length)}` : "";
    address.changed();
  }
}
