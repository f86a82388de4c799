// A table that sorts and searches. Only the rows on screen exist, so its length costs nothing.

import { button, div, element, fill } from "#dom";
import * as format from "#format";
import { hideHint, showHint } from "#hints";
import { floorIndex } from "#plot/steps";
import { search } from "#search";

/** @import { Child } from "#dom" */
/** @import { Column, Table } from "#table" */

/** In pixels, as in `tables.css`. */
const ROW_HEIGHT = 27;
const LINE_HEIGHT = 19;
const USUAL_HEIGHT = 14;
const SPARE_ROWS = 6;
/** In characters. */
const MAX_TEXT_WIDTH = 56;
/** These columns are sentences, which wrap. Other text is cut. */
const SENTENCES = new Set(["cause", "message", "overlapped"]);

/**
 * @typedef {object} GridOptions
 * @property {string} label
 * @property {number[]} [rows] All, unless stated.
 * @property {string[]} [first] The columns to show first.
 * @property {string[]} [hidden]
 * @property {string} [bar] The column that is also drawn as bars.
 * @property {number} [height] In rows.
 * @property {(row: number, isOpened: boolean) => void} [onPick] Opening is by Enter or a double click.
 * @property {Record<string, (row: number) => Child>} [cells] Columns that are drawn in their own way.
 * @property {Record<string, number>} [widths] In characters, for those columns.
 */

let gridCount = 0;

export class Grid {
  #body = element("tbody");
  /** @type {{column: Column, isDescending: boolean} | null} */
  #order = null;
  #query = "";
  /** Each row's text in lower case, made at the first search. @type {string[]} */
  #texts = [];
  /** Where each row that is shown begins, and where the last ends. */
  #tops = new Float64Array(1);
  #chosen = -1;
  /** The column that the arrow keys have reached. */
  #cursor = -1;
  #cursorId = `cursor-${gridCount++}`;
  #sentenceWidth = Math.min(MAX_TEXT_WIDTH, Math.floor(innerWidth / 10));

  /** @param {Table} table @param {GridOptions} options */
  constructor(table, options) {
    const { first = [], hidden = [], height = USUAL_HEIGHT } = options;
    this.table = table;
    this.options = options;
    this.all = options.rows ?? table.rows();
    /** The rows that match the search, in order. */
    this.shown = this.all;
    const unwanted = hidden.map((name) => table.column(name));
    this.columns = [
      ...new Set([...first.flatMap((name) => table.column(name) ?? []), ...table.columns.values()]),
    ].filter((column) => !unwanted.includes(column) && this.all.some((row) => column.values[row] !== null));
    this.bar = table.column(options.bar ?? "");
    this.longestBar = this.all.reduce((most, row) => Math.max(most, Number(this.bar?.values[row] ?? 0)), 0);
    this.heads = this.columns.map((column) => this.#head(column));
    const head = element("thead", {}, element("tr", { "aria-rowindex": 1 }, ...this.heads));
    this.grid = element("table", { role: "grid", "aria-label": options.label, tabindex: 0 }, head, this.#body);
    this.element = div("grid", this.grid);
    this.element.style.maxHeight = `${(height + 1.6) * ROW_HEIGHT}px`;
    this.element.addEventListener("scroll", () => this.#render());
    this.grid.addEventListener("keydown", (event) => this.#press(event));
    this.#body.addEventListener("click", (event) => {
      const row = event.target instanceof Element && event.target.closest("tr")?.dataset.row;
      if (row && !event.target.closest("button")) this.#pick(Number(row), event.detail > 1);
    });
    this.#measure();
    this.#render();
  }

  /** @param {string} query */
  search(query) {
    this.#query = query.trim();
    this.#arrange();
  }

  /** Marks a row, and scrolls as little as brings it into view. With -1, none is marked. @param {number} row */
  choose(row) {
    this.#chosen = row;
    const index = this.shown.indexOf(row);
    if (index >= 0) {
      const least = this.#tops[index + 1] + ROW_HEIGHT + 2 - this.element.clientHeight;
      this.element.scrollTop = Math.min(this.#tops[index], Math.max(this.element.scrollTop, least));
    }
    this.#render();
  }

  /** Puts a row in the middle. @param {number} row */
  scrollTo(row) {
    this.element.scrollTop = (this.#tops[this.shown.indexOf(row)] ?? 0) - this.element.clientHeight / 2 + ROW_HEIGHT;
    this.#render();
  }

  focus() {
    this.grid.focus({ preventScroll: true });
  }

  /** @param {Column} column */
  #head(column) {
    const style = `width: ${(this.options.widths?.[column.name] ?? this.#widthOf(column)) + 2}ch`;
    return element(
      "th",
      {
        scope: "col",
        "data-column": column.name,
        class: column.isText ? "text" : column === this.bar ? "bar" : "",
        style,
      },
      button(format.heading(column), () => this.#sortBy(column), { title: column.description }),
    );
  }

  /** In characters. Of numbers, a sample will do. @param {Column} column */
  #widthOf(column) {
    const stride = column.isText ? 1 : Math.ceil(this.all.length / 100);
    let content = 0;
    for (let index = 0; index < this.all.length; index += stride) {
      content = Math.max(content, widthOf(format.cell(column, column.values[this.all[index]])));
    }
    content = Math.min(content, SENTENCES.has(column.name) ? this.#sentenceWidth : MAX_TEXT_WIDTH);
    const forMark = column === this.columns[0] ? 2 : 0;
    return Math.max(format.heading(column).length, content + forMark) + (column === this.bar ? 10 : 1);
  }

  /** A second press reverses the order, and a third brings back the table's own. @param {Column} column */
  #sortBy(column) {
    // Costs are read from the greatest, and names and places from the first.
    const startsDescending = !column.isText && !/^(event|pass|target|offset|(start|end)_\w+)$/.test(column.name);
    if (this.#order?.column !== column) this.#order = { column, isDescending: startsDescending };
    else if (this.#order.isDescending === startsDescending) this.#order.isDescending = !startsDescending;
    else this.#order = null;
    this.#arrange();
  }

  #arrange() {
    const searched = this.columns.filter(({ isText, name }) => isText || name === "event");
    /** @param {number} row */
    const textOf = (row) => {
      this.#texts[row] ??= searched.map(({ values }) => String(values[row] ?? "").toLowerCase()).join("\n");
      return this.#texts[row];
    };
    this.shown = search(this.all, textOf, this.#query);
    const order = this.#order;
    const isAskedFor = (/** @type {number} */ row) => Number(this.table.text("event", row) === this.#query);
    if (order) this.shown.sort(comparer(order.column, order.isDescending));
    else if (this.#query) this.shown.sort((a, b) => isAskedFor(b) - isAskedFor(a));
    this.heads.forEach((head, index) => {
      const isSorted = order?.column === this.columns[index];
      head.ariaSort = isSorted ? (order.isDescending ? "descending" : "ascending") : null;
    });
    this.#measure();
    // The rows must have their new height before the table can scroll to one.
    this.#render();
    this.scrollTo(this.#chosen);
  }

  /** Letters are narrower than `ch` on average, which leaves room for the ends of lines. */
  #measure() {
    const sentences = this.columns.filter(({ name }) => SENTENCES.has(name));
    this.#tops = new Float64Array(this.shown.length + 1);
    this.shown.forEach((row, index) => {
      const letters = Math.max(1, ...sentences.map(({ values }) => String(values[row] ?? "").length));
      const moreLines = Math.ceil(letters / this.#sentenceWidth) - 1;
      this.#tops[index + 1] = this.#tops[index] + ROW_HEIGHT + moreLines * LINE_HEIGHT;
    });
  }

  #render() {
    const tops = this.#tops;
    const first = Math.max(0, floorIndex(tops, this.element.scrollTop) - SPARE_ROWS);
    const visible = this.shown.slice(first, first + (this.options.height ?? USUAL_HEIGHT) + 2 * SPARE_ROWS);
    /** @param {number} height */
    const spacer = (height) => height > 0 && element("tr", { "aria-hidden": "true", style: `height: ${height}px` });
    const rows = visible.map((row, index) => {
      const attributes = {
        "data-row": row,
        "aria-rowindex": first + index + 2,
        "aria-selected": `${row === this.#chosen}`,
        style: `height: ${tops[first + index + 1] - tops[first + index]}px`,
      };
      return element("tr", attributes, ...this.columns.map((_, column) => this.#cell(column, row)));
    });
    this.grid.ariaRowCount = String(this.shown.length + 1);
    fill(this.#body, spacer(tops[first]), ...rows, spacer(tops[this.shown.length] - tops[first + visible.length]));
    if (this.#cursorCell()) this.grid.setAttribute("aria-activedescendant", this.#cursorId);
    else this.grid.removeAttribute("aria-activedescendant");
  }

  /** @type {(index: number, row: number) => HTMLElement} */
  #cell(index, row) {
    const column = this.columns[index];
    const value = column.values[row];
    const content = this.options.cells?.[column.name]?.(row) ?? format.cell(column, value);
    const attributes = { "data-column": column.name, title: format.exact(column, value) };
    const cell = element("td", attributes, index === 0 && markOf(this.table, row), content);
    cell.classList.toggle("text", column.isText);
    cell.classList.toggle("sentence", SENTENCES.has(column.name));
    cell.classList.toggle("unknown", value === null);
    if (column === this.bar) {
      cell.classList.add("bar");
      cell.style.setProperty("--share", String(Number(value) / (this.longestBar || 1)));
    }
    if (row === this.#chosen && index === this.#cursor) cell.id = this.#cursorId;
    return cell;
  }

  #cursorCell() {
    return this.#body.querySelector(`#${this.#cursorId}`);
  }

  /** @type {(row: number, isOpened: boolean) => void} */
  #pick(row, isOpened) {
    // What a pick shows can lie above the table, which should stay under the pointer.
    const before = this.element.getBoundingClientRect().top;
    this.choose(row);
    this.options.onPick?.(row, isOpened);
    if (isOpened) return;
    const moved = this.element.getBoundingClientRect().top - before;
    // A short page has no room to scroll that far.
    if (moved > 0) document.body.style.minHeight = `${scrollY + moved + innerHeight}px`;
    scrollBy(0, moved);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.grid || this.shown.length === 0 || event.altKey) return;
    const page = this.options.height ?? USUAL_HEIGHT;
    /** @type {Record<string, number>} */
    const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity, Enter: 0 };
    /** @type {Record<string, number>} */
    const across = { ArrowLeft: -1, ArrowRight: 1, Escape: -Infinity };
    const index = this.shown.indexOf(this.#chosen);
    if (event.key in down) {
      const next = Math.max(0, Math.min(index + down[event.key], this.shown.length - 1));
      this.#pick(this.shown[next], event.key === "Enter");
    } else if (event.key in across) {
      this.#cursor = Math.max(-1, Math.min(this.#cursor + across[event.key], this.columns.length - 1));
      if (index < 0 && this.#cursor >= 0) this.#pick(this.shown[0], false);
      else this.choose(this.#chosen);
    } else return;
    event.preventDefault();
    this.#explainCursor();
  }

  /** Says what the pointer would learn from the cell and its heading. */
  #explainCursor() {
    const cell = this.#cursorCell();
    if (!cell || document.activeElement !== this.grid) return hideHint();
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
    const column = this.columns[this.#cursor];
    const value = format.exact(column, column.values[this.#chosen]);
    showHint(cell, `${format.heading(column)}: ${value}\n${column.description}`);
  }
}

/** In characters. Capitals are wider than most. @param {string} text */
function widthOf(text) {
  return text.length + Math.ceil((text.match(/[A-Z]/g)?.length ?? 0) / 4);
}

/** The sign of a row whose numbers are in doubt. @type {(table: Table, row: number) => Child} */
function markOf(table, row) {
  const doubt = table.doubt(row);
  return doubt && element("b", { class: `mark ${doubt.name}`, role: "img", "aria-label": doubt.name }, doubt.sign);
}

/** Nulls come last either way. @type {(column: Column, isDescending: boolean) => (a: number, b: number) => number} */
function comparer({ values }, isDescending) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return (first, second) => {
    const [a, b] = [values[first], values[second]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const isWords = typeof a === "string" && !a.startsWith("0x");
    const order = isWords ? compare(a, String(b)) : Number(a > b) - Number(a < b);
    return isDescending ? -order : order;
  };
}
