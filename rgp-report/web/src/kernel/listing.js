// A shader's instructions with their shares, loops and source lines, and a link from each wait to what it awaited.

import { button, element, span } from "#dom";
import * as format from "#format";
import { Grid } from "#grid";
import { meter, plainTable } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { Table, Value } from "#table" */

const FIRST_COLUMNS = ["offset", "share", "loop", "text", "awaited", "source", "hits", "stall_cycles", "live_vgprs"];
const HIDDEN_COLUMNS = [
  ...["capture", "event", "shader", "stage", "waves", "file", "line", "loop_header"],
  ...["awaited_mnemonic", "awaited_function", "waits_for_count"],
];
const HEIGHT = 15;
const MAX_SOURCE_LINES = 6;

/** It sends `choose` when the reader picks an instruction, and `open` when they ask to see it in the waves. */
export class Listing extends EventTarget {
  /** The row of the instruction that is chosen. @type {number | null} */
  chosen = null;
  /** @type {Map<string, number>} */
  #rowsByPlace = new Map();

  /**
   * Each table has the rows of this stage alone.
   * @param {string} label
   * @param {{instructions: Table, loops: Table, lines: Table}} tables
   */
  constructor(label, { instructions, loops, lines }) {
    super();
    this.table = instructions;
    this.loops = loops;
    this.lines = lines;
    for (const row of instructions.rows()) {
      this.#rowsByPlace.set(placeKey(instructions.get("function", row), instructions.get("offset", row)), row);
    }
    this.#addShares();
    this.#addLoops();
    this.#addSources();
    const loopWidth = 11 + Math.max(0, ...loops.words("depth").map(Number));
    const longest = instructions.words("text").reduce((most, text) => Math.max(most, text.length), 0);
    // The source should be on the screen too.
    const textWidth = Math.min(longest, lines.length > 0 ? 44 : 80);
    this.grid = new Grid(instructions, {
      label,
      first: FIRST_COLUMNS,
      hidden: HIDDEN_COLUMNS,
      bar: "share",
      height: HEIGHT,
      widths: { loop: loopWidth, text: textWidth, awaited: 23 },
      cells: {
        loop: (row) => this.#loopCell(row),
        awaited: (row) => this.#awaitedCell(row),
        source: (row) => this.#sourceCell(row),
      },
      onPick: (row, isOpened) => this.#pick(row, isOpened),
    });
    this.grid.grid.addEventListener("keydown", ({ key }) => {
      if (key.toLowerCase() === "g" && this.chosen !== null) this.#jumpTo(this.#awaitedRow(this.chosen));
    });
    queueMicrotask(() => this.grid.scrollTo(this.chosen ?? this.#hottest(instructions.rows())));
  }

  /** @type {(name: Value, offset: Value) => number | null} */
  rowAt(name, offset) {
    return this.#rowsByPlace.get(placeKey(name, offset)) ?? null;
  }

  /** Marks an instruction, and tells nobody. @param {number | null} row */
  mark(row) {
    this.chosen = row;
    this.grid.choose(row ?? -1);
  }

  /** @param {number} row */
  describe(row) {
    return `${this.table.shown("offset", row)} ${this.table.text("text", row)}`;
  }

  loopTable() {
    const { loops } = this;
    const rows = loops.rows().map((row) => {
      const header = this.rowAt(loops.get("function", row), loops.get("header", row));
      const indent = "· ".repeat(loops.number("depth", row) ?? 0);
      const trips = (loops.number("iterations", row) ?? 0) / (loops.number("entries", row) || 1);
      return [
        span("", indent, this.#link(loops.shown("header", row) ?? "", header)),
        meter(loops.number("share", row) ?? 0),
        format.number(trips),
        loops.shown("cycles_per_iteration", row),
      ];
    });
    return rows.length > 0 && plainTable("Its loops", ["Loop at", "Share", "Iterations", "Cycles each"], rows);
  }

  /** The source lines that take the most time. */
  lineTable() {
    const { lines, table } = this;
    const share = (/** @type {number} */ row) => lines.number("share", row) ?? 0;
    const hottest = lines.rows().sort((a, b) => share(b) - share(a));
    const rows = hottest.slice(0, MAX_SOURCE_LINES).map((row) => {
      const ofLine = table.where("line", lines.get("line", row));
      const instructions = ofLine.filter((at) => table.get("file", at) === lines.get("file", row));
      return [
        this.#link(sourcePlace(lines, row), instructions.length > 0 ? this.#hottest(instructions) : null),
        meter(share(row)),
        element("code", {}, lines.text("source", row)?.trim()),
      ];
    });
    return rows.length > 0 && plainTable("Its hottest lines", ["Line", "Share", "Source"], rows);
  }

  /** @type {(row: number, isOpened: boolean) => void} */
  #pick(row, isOpened) {
    this.chosen = row;
    this.dispatchEvent(new Event("choose"));
    if (isOpened) this.dispatchEvent(new Event("open"));
  }

  /** @param {number | null} row */
  #jumpTo(row) {
    if (row === null) return;
    this.mark(row);
    this.#pick(row, false);
    this.grid.element.scrollIntoView({ block: "nearest" });
    this.grid.focus();
  }

  /** @type {(text: string, row: number | null, attributes?: Record<string, string>) => Child} */
  #link(text, row, attributes = {}) {
    return row === null ? text : button(text, () => this.#jumpTo(row), { class: "link", ...attributes });
  }

  /** @param {number[]} rows */
  #hottest(rows) {
    const share = (/** @type {number} */ row) => this.table.number("share", row) ?? 0;
    return rows.reduce((best, row) => (share(row) > share(best) ? row : best), rows[0] ?? -1);
  }

  /** @param {number} row */
  #awaitedRow(row) {
    return this.rowAt(this.table.get("awaited_function", row), this.table.get("awaited", row));
  }

  /** @type {(name: string, description: string, values: Value[], unit?: string) => void} */
  #addColumn(name, description, values, unit) {
    this.table.add({ name, description, values, unit: unit ?? null, isText: !unit });
  }

  /** Without a wave that was followed to its end, the intervals are all there is. */
  #addShares() {
    const column = this.table.column("attributed_cycles") ?? this.table.column("interval_cycles");
    const cycles = column?.values.map(Number) ?? [];
    const total = cycles.reduce((sum, more) => sum + more, 0) || 1;
    const description = `Its part of all ${column && format.heading(column).toLowerCase()}. ${column?.description}`;
    this.#addColumn(
      "share",
      description,
      cycles.map((own) => own / total),
      "share",
    );
  }

  #addLoops() {
    const { table } = this;
    const values = table
      .rows()
      .map((row) =>
        table.get("loop_header", row) === null ? null : `in the loop at ${table.shown("loop_header", row)}`,
      );
    this.#addColumn("loop", "The loops that it lies in. A loop's first instruction has the loop's share.", values);
  }

  #addSources() {
    const { table, lines } = this;
    const key = (/** @type {Table} */ of, /** @type {number} */ row) => `${of.get("line", row)} ${of.get("file", row)}`;
    const texts = new Map(lines.rows().map((row) => [key(lines, row), lines.text("source", row)?.trim()]));
    const isOneFile = table.words("file").length === 1 && lines.column("source") !== undefined;
    const values = table.rows().map((row) => {
      if (!table.get("line", row)) return null;
      return [isOneFile ? table.text("line", row) : sourcePlace(table, row), texts.get(key(table, row))]
        .filter(Boolean)
        .join("  ");
    });
    this.#addColumn("source", "The source line that it was compiled from.", values);
  }

  /** @param {number} row */
  #loopCell(row) {
    const { table, loops } = this;
    const header = table.get("loop_header", row);
    const ofHeader = loops.where("header", header);
    const loop = ofHeader.find((at) => loops.get("function", at) === table.get("function", row)) ?? ofHeader[0];
    if (loop === undefined) return "";
    const rails = Array.from({ length: (loops.number("depth", loop) ?? 0) + 1 }, () => span("rail"));
    return span("rails", ...rails, header === table.get("offset", row) && `loop ${loops.shown("share", loop)}`);
  }

  /** The grid is one stop of the Tab key, so the link has a key instead. @param {number} row */
  #awaitedCell(row) {
    const { table } = this;
    if (table.get("awaited", row) === null) return "";
    const text = `${table.shown("awaited", row)} ${table.text("awaited_mnemonic", row) ?? ""}`;
    return this.#link(text, this.#awaitedRow(row), { tabindex: "-1" });
  }

  /** A line stands out where it begins. @param {number} row */
  #sourceCell(row) {
    const text = this.table.text("source", row) ?? "";
    return span(text === this.table.text("source", row - 1) ? "faint" : "", text);
  }
}

/** @type {(name: Value, offset: Value) => string} */
function placeKey(name, offset) {
  return `${offset} ${name}`;
}

/** @type {(table: Table, row: number) => string} */
function sourcePlace(table, row) {
  return `${table.text("file", row)?.split(/[/\\]/).at(-1)}:${table.text("line", row)}`;
}
