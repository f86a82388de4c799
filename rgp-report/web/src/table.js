// Tables as `src/page/columns.rs` writes them.

import * as format from "#format";

/** @typedef {number | bigint | string | boolean | null} Value */

/**
 * @typedef {object} ColumnData
 * @property {string} name
 * @property {string | null} unit
 * @property {string} description
 * @property {string[] | null} texts For text, what `values` are numbers of.
 * @property {[whole: string, short: string][]} [shortTexts] The kernels' names that are shown shorter.
 * @property {string} values The JSON of `Cell[]`.
 */

/** A string is an integer too large for a number. @typedef {number | string | boolean | null} Cell */
/** @typedef {{columns: ColumnData[], notes: string[], leftOut?: number[]}} TableData */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string | null} unit
 * @property {string} description
 * @property {boolean} isText
 * @property {Value[]} values
 * @property {Map<string, string>} [shortTexts]
 */

/** @type {(data: ColumnData) => Column} */
export function readColumn({ name, unit, description, texts, shortTexts, values }) {
  /** @type {(value: Cell) => Value} */
  const read = (value) => {
    if (typeof value === "string") return BigInt(value);
    return texts && typeof value === "number" ? texts[value] : value;
  };
  return {
    name,
    unit,
    description,
    isText: texts !== null,
    values: JSON.parse(values).map(read),
    shortTexts: new Map(shortTexts),
  };
}

const INCOMPLETE = { name: "incomplete", sign: "!", meaning: "It may have lost waves." };
const APPROXIMATE = { name: "approximate", sign: "≈", meaning: "Its waves may be another event's." };

/** A column without any value is absent, and reads as null. */
export class Table {
  /** @param {TableData} data */
  constructor(data = { columns: [], notes: [] }) {
    this.columns = new Map(data.columns.map((column) => [column.name, readColumn(column)]));
    this.length = [...this.columns.values()][0]?.values.length ?? 0;
    /** Such as why it is empty. */
    this.notes = data.notes;
    /** The events whose rows the page had no room for. */
    this.leftOut = new Set(data.leftOut);
  }

  /** The numbers of its rows. */
  rows() {
    return Array.from({ length: this.length }, (_, row) => row);
  }

  /** Where there is no clock, `start_cycles` answers to `start_ns`, and so on. @param {string} name */
  column(name) {
    return (
      this.columns.get(name) ?? (name.endsWith("_ns") ? this.columns.get(`${name.slice(0, -3)}_cycles`) : undefined)
    );
  }

  /** @type {(name: string, row: number) => Value} */
  get(name, row) {
    return this.column(name)?.values[row] ?? null;
  }

  /** A cell as people read it, or null. @type {(name: string, row?: number) => string | null} */
  shown(name, row = 0) {
    const column = this.column(name);
    const value = this.get(name, row);
    return column && value !== null ? format.cell(column, value) : null;
  }

  /** Why a row's numbers are in doubt, if they are. @param {number} row */
  doubt(row) {
    if (this.get("complete", row) === false) return INCOMPLETE;
    return this.get("approximate", row) === true ? APPROXIMATE : null;
  }

  /** @type {(name: string, row: number) => number | null} */
  number(name, row) {
    const value = this.get(name, row);
    return value === null ? null : Number(value);
  }

  /** @type {(name: string, row: number) => string | null} */
  text(name, row) {
    return this.get(name, row)?.toString() ?? null;
  }

  /** @type {(name: string, value: Value) => number[]} */
  where(name, value) {
    const values = this.column(name)?.values ?? [];
    return this.rows().filter((row) => (values[row] ?? null) === value);
  }

  /** A column's words, each once. @type {(name: string) => string[]} */
  words(name) {
    return [...this.groups(name).keys()].flatMap((value) => (value === null ? [] : [String(value)]));
  }

  /** Its rows by their value in a column, in order of first appearance. @param {string} name */
  groups(name, rows = this.rows()) {
    /** @type {Map<Value, number[]>} */
    const groups = new Map();
    for (const row of rows) {
      const value = this.get(name, row);
      if (!groups.get(value)?.push(row)) groups.set(value, [row]);
    }
    return groups;
  }

  /** A table of its own with these rows. @param {number[]} rows */
  subset(rows) {
    const made = new Table();
    made.length = rows.length;
    for (const column of this.columns.values()) {
      const values = rows.map((row) => column.values[row]);
      if (values.some((value) => value !== null)) made.add({ ...column, values });
    }
    return made;
  }

  /** A column from elsewhere, with a value for each of our rows. @type {(column: Column) => void} */
  add(column) {
    if (this.length > 0) this.columns.set(column.name, column);
  }

  /** @type {(name: string, newName: string) => void} */
  rename(name, newName) {
    const column = this.columns.get(name);
    this.columns.delete(name);
    if (column) this.add({ ...column, name: newName });
  }
}
