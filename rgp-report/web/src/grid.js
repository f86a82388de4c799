// A table that sorts and searches. Only the rows on screen exist, so its length costs nothing.

import { button, div, element, fill } from "#dom";
import * as format from "#format";

/** @import { Column, Table } from "#table" */

/** As in `page.css`. */
const ROW_HEIGHT = 27;
const USUAL_HEIGHT = 14;
const SPARE_ROWS = 6;
const WIDEST_TEXT = 56;

/**
 * @typedef {object} GridOptions
 * @property {string} label
 * @property {number[]} [rows] All, unless stated.
 * @property {string[]} [first] The columns to show first.
 * @property {string[]} [hidden]
 * @property {string} [bar] The column that is also drawn as bars.
 * @property {number} [height] In rows.
 * @property {(row: number, isOpened: boolean) => void} [onPick] Opening is by Enter or a double click.
 * @property {Record<string, (row: number) => Node | string>} [cells] Columns that are drawn in their own way.
 * @property {Record<string, number>} [widths] In characters, for those columns.
 */

export class Grid {
  #body = element("tbody");
  /** @type {{column: Column, isDescending: boolean} | null} */
  #order = null;
  #query = "";
  /** Each row's text in lower case, made at the first search. @type {Map<number, string> | undefined} */
  #texts;
  #chosen = -1;

  /** @param {Table} table @param {GridOptions} options */
  constructor(table, options) {
    const { first = [], hidden = [], height = USUAL_HEIGHT } = options;
    this.table = table;
    this.options = options;
    this.all = options.rows ?? table.rows();
    /** The rows that match the search, in order. */
    this.shown = this.all;
    this.columns = [...new Set([...first, ...table.columns.keys()])]
      .flatMap((name) => (hidden.includes(name) ? [] : (table.columns.get(name) ?? [])))
      .filter(({ values }) => this.all.some((row) => values[row] !== null));
    this.longestBar = this.all.reduce((most, row) => Math.max(most, table.number(options.bar ?? "", row) ?? 0), 0);
    this.heads = this.columns.map((column) => this.#head(column));
    const head = element("thead", {}, element("tr", { "aria-rowindex": 1 }, ...this.heads));
    this.grid = element("table", { role: "grid", "aria-label": options.label, tabindex: 0 }, head, this.#body);
    this.element = div("grid", this.grid);
    this.element.style.maxHeight = `${(height + 1.6) * ROW_HEIGHT}px`;
    this.element.addEventListener("scroll", () => this.#render());
    this.grid.addEventListener("keydown", (event) => this.#press(event));
    this.#body.addEventListener("click", (event) => {
      const row = event.target instanceof Element && event.target.closest("tr")?.dataset.row;
      if (row) this.#pick(Number(row), event.detail > 1);
    });
    this.#render();
  }

  /** Keeps the rows that have every word of the query. @param {string} query */
  search(query) {
    this.#query = query.toLowerCase();
    this.#arrange();
  }

  /** Marks a row, and scrolls to it. With -1, none is marked. @param {number} row */
  choose(row) {
    this.#chosen = row;
    const top = this.shown.indexOf(row) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.element;
    if (top >= 0) this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + 2 * ROW_HEIGHT + 2 - clientHeight));
    this.#render();
  }

  /** Puts the row with the longest bar in the middle, once the table is on the page. */
  showLongestBar() {
    const { bar = "", height = USUAL_HEIGHT } = this.options;
    const index = this.shown.findIndex((row) => this.table.number(bar, row) === this.longestBar);
    queueMicrotask(() => this.element.scrollTo(0, (index - Math.floor(height / 2)) * ROW_HEIGHT));
  }

  /** @param {Column} column */
  #head(column) {
    const { name, values, isText, description } = column;
    const heading = format.heading(column);
    const longest = (/** @type {number} */ most, /** @type {number} */ row) =>
      Math.max(most, isText ? String(values[row]).length : format.cell(column, values[row]).length);
    const stride = isText ? 1 : Math.ceil(this.all.length / 100);
    const content = this.all.filter((_, index) => index % stride === 0).reduce(longest, 0);
    const room = Math.max(
      heading.length + (name === this.options.bar ? 9 : 1),
      Math.min(content, WIDEST_TEXT) + (name === this.options.bar ? 10 : 1),
    );
    const sort = () => {
      // Costs are read from the greatest, and names and places from the first.
      const startsDescending = !isText && !/^(event|offset|start_ns|end_ns)$/.test(name);
      const wasDescending = this.#order?.column === column ? this.#order.isDescending : null;
      const isThirdPress = wasDescending === !startsDescending;
      this.#order = isThirdPress
        ? null
        : { column, isDescending: wasDescending === null ? startsDescending : !wasDescending };
      this.#arrange();
    };
    const style = `width: ${(this.options.widths?.[name] ?? room) + 2}ch`;
    return element(
      "th",
      { scope: "col", class: isText ? "text" : name === this.options.bar ? "bar" : "", style },
      button(heading, sort, { title: description }),
    );
  }

  #arrange() {
    const words = this.#query.split(/\s+/).filter(Boolean);
    if (words.length) {
      const searched = this.columns.filter(({ isText, name }) => isText || name === "event");
      const text = (/** @type {number} */ row) => searched.map(({ values }) => values[row] ?? "").join("\n");
      this.#texts ??= new Map(this.all.map((row) => [row, text(row).toLowerCase()]));
    }
    this.shown = this.all.filter((row) => words.every((word) => this.#texts?.get(row)?.includes(word)));
    const order = this.#order;
    if (order) this.shown.sort(comparer(order.column, order.isDescending));
    this.heads.forEach((head, index) => {
      const isSorted = order?.column === this.columns[index];
      head.ariaSort = isSorted ? (order.isDescending ? "descending" : "ascending") : null;
    });
    this.element.scrollTop = 0;
    this.#render();
  }

  #render() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const visible = this.shown.slice(first, first + (this.options.height ?? USUAL_HEIGHT) + 2 * SPARE_ROWS);
    /** @param {number} rows */
    const spacer = (rows) =>
      rows > 0 && element("tr", { "aria-hidden": "true", style: `height: ${rows * ROW_HEIGHT}px` });
    const rows = visible.map((row, index) => {
      const state = { "data-row": row, "aria-rowindex": first + index + 2, "aria-selected": `${row === this.#chosen}` };
      return element("tr", state, ...this.columns.map((column) => this.#cell(column, row)));
    });
    this.grid.ariaRowCount = String(this.shown.length + 1);
    fill(this.#body, spacer(first), ...rows, spacer(this.shown.length - first - visible.length));
  }

  /** @type {(column: Column, row: number) => HTMLElement} */
  #cell(column, row) {
    const value = column.values[row];
    const content = this.options.cells?.[column.name]?.(row) ?? format.cell(column, value);
    const cell = element("td", { "data-column": column.name, title: format.exact(column, value) }, content);
    cell.classList.toggle("text", column.isText);
    cell.classList.toggle("unknown", value === null);
    if (column.name === this.options.bar) {
      cell.classList.add("bar");
      cell.style.setProperty("--share", String(Number(value) / (this.longestBar || 1)));
    }
    return cell;
  }

  /** @type {(row: number, isOpened: boolean) => void} */
  #pick(row, isOpened) {
    // What a pick shows can lie above the table, which should stay under the pointer.
    const before = this.element.getBoundingClientRect().top;
    this.choose(row);
    this.options.onPick?.(row, isOpened);
    if (!isOpened) scrollBy(0, this.element.getBoundingClientRect().top - before);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const page = this.options.height ?? USUAL_HEIGHT;
    /** @type {Record<string, number>} */
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    if (event.target !== this.grid || !(event.key in moves) || this.shown.length === 0) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(this.shown.indexOf(this.#chosen) + moves[event.key], this.shown.length - 1));
    this.#pick(this.shown[index], event.key === "Enter");
  }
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
