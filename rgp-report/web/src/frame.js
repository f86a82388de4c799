// One capture as `src/page/frame.rs` describes it, and what is selected in it.

import { Axis } from "#axis";
import { accumulated, Steps } from "#steps";
import { readColumn, Table } from "#table";

/** @import { Span } from "#axis" */
/** @import { ColumnData, TableData } from "#table" */

/**
 * What is optional is absent for a stored run whose capture is gone.
 * @typedef {object} FrameData
 * @property {string} name
 * @property {Record<string, TableData>} tables
 * @property {ColumnData} titles What to call each event.
 * @property {Span[]} [busy] The times in which anything runs, with only long gaps between them.
 * @property {{edges: number[], stages: {stage: string | null, waves: number[]}[]}} [occupancy]
 * @property {{name: string, unit: string, merged: number, edges: number[], values: (number | null)[]}[]} [counters]
 */

/** A row of `events`, `regions`, `pipelines` or `submits`. @typedef {{table: string, row: number}} Thing */

/** How the time line should follow a selection. @typedef {"stay" | "reveal" | "zoom"} Follow */

/** It sends `select`, with a `Follow` as its detail. */
export class Frame extends EventTarget {
  /** @type {Thing | null} */
  selected = null;
  /** The events of what is selected. @type {Set<number>} */
  selectedEvents = new Set();

  /** @param {FrameData} data */
  constructor(data) {
    super();
    const { busy = [], occupancy = { edges: [], stages: [] }, counters = [] } = data;
    this.name = data.name;
    this.hasCapture = data.occupancy !== undefined;
    const absent = { columns: [], notes: ["only the tables of this run were kept, not its capture"] };
    const tables = { instructions: absent, counters: absent, ...data.tables };
    this.tables = Object.fromEntries(Object.entries(tables).map(([name, table]) => [name, new Table(table)]));
    this.tables.events.add(readColumn(data.titles));
    const edges = accumulated(occupancy.edges);
    this.stages = occupancy.stages.map(({ stage, waves }) => ({
      name: stage ?? "unknown",
      steps: new Steps(edges, waves),
    }));
    this.counters = counters.map(({ name, unit, merged, edges, values }) => ({
      name,
      unit,
      merged,
      steps: new Steps(accumulated(edges), values),
    }));

    const { events } = this.tables;
    /** Null if nothing has a time. */
    this.extent = hull([...busy, ...events.rows().map((row) => spanOf(events, row))]);
    const extent = this.extent ?? [0, 0];
    const bounds = [extent[0], ...busy.flat(), extent[1]];
    const gaps = bounds.flatMap((time, index) => (index % 2 ? [/** @type {Span} */ ([bounds[index - 1], time])] : []));
    this.axes = { true: new Axis(extent, []), shortened: new Axis(extent, busy.length ? gaps : []) };
  }

  /** @type {(thing: Thing | null, follow?: Follow) => void} */
  select(thing, follow = "stay") {
    this.selected = thing;
    this.selectedEvents = new Set(thing ? this.eventsOf(thing) : []);
    this.dispatchEvent(new CustomEvent("select", { detail: follow }));
  }

  /** @type {(listener: (follow: Follow) => void) => void} */
  onSelect(listener) {
    this.addEventListener("select", (event) => listener(/** @type {CustomEvent<Follow>} */ (event).detail));
  }

  /** @param {Thing} thing */
  titleOf({ table, row }) {
    const names = ["title", "name", "pipeline", "kind"].map((name) => this.tables[table].text(name, row));
    return names.find((name) => name !== null) ?? "Other work";
  }

  /** @type {(thing: Thing) => Span | null} */
  spanOf(thing) {
    if (thing.table !== "pipelines") return spanOf(this.tables[thing.table], thing.row);
    return hull(this.eventsOf(thing).map((event) => spanOf(this.tables.events, event)));
  }

  /** @type {(thing: Thing) => number[]} */
  eventsOf({ table, row }) {
    const { events, regions } = this.tables;
    if (table === "pipelines") return this.#eventsOfPipeline(row);
    if (table !== "regions") return table === "events" ? [row] : [];
    const [first, last] = [regions.number("first_event", row), regions.number("last_event", row)];
    if (first === null || last === null) return [];
    return events.where("queue", regions.get("queue", row)).filter((event) => first <= event && event <= last);
  }

  /** The kernels of one module share a hash, and then differ by name. @param {number} row */
  #eventsOfPipeline(row) {
    const { events, pipelines, dispatches } = this.tables;
    const hash = pipelines.get("pipeline", row);
    const ofHash = events.where("pipeline", hash).filter((event) => events.get("waves", event) !== 0);
    if (pipelines.where("pipeline", hash).length === 1) return ofHash;
    const names = new Map(dispatches.rows().map((at) => [dispatches.get("event", at), dispatches.get("name", at)]));
    return ofHash.filter((event) => (names.get(event) ?? null) === pipelines.get("name", row));
  }
}

/** Without an end, it is an instant. @type {(table: Table, row: number) => Span | null} */
export function spanOf(table, row) {
  const start = table.number("start_ns", row);
  return start === null ? null : [start, table.number("end_ns", row) ?? start];
}

/** @type {(spans: (Span | null)[]) => Span | null} */
function hull(spans) {
  return spans.reduce((a, b) => (a && b ? [Math.min(a[0], b[0]), Math.max(a[1], b[1])] : (a ?? b)), null);
}
