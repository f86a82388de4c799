// Tables as `src/page/columns.rs` writes them.

/** @typedef {number | bigint | string | boolean | null} Value */

/**
 * @typedef {object} ColumnData
 * @property {string} name
 * @property {string | null} unit
 * @property {string} description
 * @property {string[] | null} texts For text, what `values` are numbers of.
 * @property {(number | string | boolean | null)[]} values A string is an integer too large for a number.
 */

/** @typedef {{columns: ColumnData[], notes: string[], leftOut?: number[]}} TableData */
/** @typedef {{name: string, unit: string | null, description: string, isText: boolean, values: Value[]}} Column */

/** @type {(data: ColumnData) => Column} */
export function readColumn({ name, unit, description, texts, values }) {
  /** @type {(value: ColumnData["values"][number]) => Value} */
  const read = (value) => {
    if (typeof value === "string") return BigInt(value);
    return texts && typeof value === "number" ? texts[value] : value;
  };
  return { name, unit, description, isText: texts !== null, values: values.map(read) };
}

/** A column without any value is absent, and reads as null. */
export class Table {
  /** @param {TableData} data */
  constructor(data) {
    this.columns = new Map(data.columns.map((column) => [column.name, readColumn(column)]));
    this.length = data.columns[0]?.values.length ?? 0;
    /** Such as why it is empty. */
    this.notes = data.notes;
    /** The events whose rows the page had no room for. */
    this.leftOut = new Set(data.leftOut);
  }

  /** The numbers of its rows. */
  rows() {
    return Array.from({ length: this.length }, (_, row) => row);
  }

  /** @type {(name: string, row: number) => Value} */
  get(name, row) {
    return this.columns.get(name)?.values[row] ?? null;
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
    return this.rows().filter((row) => this.get(name, row) === value);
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

  /** A column of another table, with a value for each of our rows. @type {(column: Column) => void} */
  add(column) {
    if (this.length > 0) this.columns.set(column.name, column);
  }
}
